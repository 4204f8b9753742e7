package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	modernVersion = "2026-07-28"
	legacyVersion = "2025-11-25"

	// legacyCapabilities are declared for all callers at once, and a request that a
	// caller cannot answer is declined. Roots are left out, since a server may take
	// them in place of the folders that its operator gave it.
	legacyCapabilities = `{"elicitation":{"form":{},"url":{}},"sampling":{}}`

	maxExplanation       = 2048
	defaultMaxReplyBytes = 16 << 20
)

// Options say how to reach upstreams.
type Options struct {
	Transport     http.RoundTripper
	Providers     secret.Providers
	Version       string
	MaxReplyBytes int64
	Log           *slog.Logger
	// Commands is nil where no command may run.
	Commands *Commands
}

// Session is a connection to an upstream that has been greeted. Any number of
// requests may use it at once.
type Session struct {
	link   link
	modern bool
	// capabilities are the upstream's.
	capabilities []byte
	clientInfo   []byte
	lastID       atomic.Int64
	// life ends when the session is closed.
	life context.Context
	end  context.CancelFunc
}

// Dial connects to an upstream, in the newest era that it speaks.
func Dial(ctx context.Context, spec *beaverv1.McpUpstream, o Options) (*Session, error) {
	o.Log, o.Version = cmp.Or(o.Log, slog.New(slog.DiscardHandler)), cmp.Or(o.Version, "dev")
	o.MaxReplyBytes = cmp.Or(o.MaxReplyBytes, defaultMaxReplyBytes)
	s := &Session{clientInfo: fmt.Appendf(nil, `{"name":"mcp-beaver","version":%s}`, rawjson.String(o.Version))}
	s.life, s.end = context.WithCancel(context.Background())
	if spec.GetCommand() != nil {
		command, err := startCommand(ctx, spec.GetCommand(), &o)
		if err != nil {
			return nil, err
		}
		// The handshake comes first here, since some programs exit at a request that they do not know.
		return s, s.greet(ctx, command, s.initialize, s.discover)
	}
	e, err := newEndpoint(ctx, spec.GetEndpoint(), &o)
	if err != nil {
		return nil, err
	}
	protocol := spec.GetEndpoint().GetProtocol()
	if protocol != beaverv1.McpEndpoint_PROTOCOL_SSE {
		err = s.greet(ctx, &streamable{endpoint: e, session: http.Header{}}, s.discover, s.initialize)
		if status, ok := errors.AsType[*StatusError](err); protocol == beaverv1.McpEndpoint_PROTOCOL_STREAMABLE || !ok ||
			!slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}, status.Code) {
			return s, err
		}
	}
	stream, sseErr := openSSE(ctx, e)
	if sseErr != nil {
		return nil, cmp.Or(err, sseErr)
	}
	return s, s.greet(ctx, stream, s.initialize)
}

// greet tries each way of opening a session in turn, and closes the link if none works.
func (s *Session) greet(ctx context.Context, l link, ways ...func(context.Context) error) (err error) {
	s.link = l
	for _, way := range ways {
		if err = way(ctx); err == nil {
			return nil
		}
	}
	l.close()
	return err
}

func (s *Session) discover(ctx context.Context) error {
	s.modern = true
	result, err := s.Ask(ctx, "server/discover", nil)
	if err != nil {
		return err
	}
	for version := range rawjson.Each(result.Get("supportedVersions")) {
		if rawjson.Text(version) == modernVersion {
			s.capabilities = result.Get("capabilities")
			return nil
		}
	}
	return errors.New("it speaks no protocol revision that we do")
}

func (s *Session) initialize(ctx context.Context) error {
	s.modern = false
	result, err := s.Ask(ctx, "initialize", call.Arguments{
		{Name: "protocolVersion", JSON: rawjson.String(legacyVersion)},
		{Name: "capabilities", JSON: []byte(legacyCapabilities)},
		{Name: "clientInfo", JSON: s.clientInfo},
	})
	if err != nil {
		return err
	}
	version := rawjson.Text(result.Get("protocolVersion"))
	if _, err := time.Parse(time.DateOnly, version); err != nil || version > legacyVersion {
		return errors.New("it speaks no protocol revision that we do")
	}
	if overHTTP, ok := s.link.(*streamable); ok {
		overHTTP.session.Set("Mcp-Protocol-Version", version)
	}
	s.capabilities = result.Get("capabilities")
	if err := s.link.send(ctx, notification("notifications/initialized", "")); err != nil {
		return err
	}
	if s.Offers("logging") {
		_, _ = s.Ask(ctx, "logging/setLevel", call.Arguments{{Name: "level", JSON: []byte(`"info"`)}}) // Calls work without logs.
	}
	return nil
}

// Offers reports whether the upstream declared a capability.
func (s *Session) Offers(capability string) bool {
	return rawjson.Member(s.capabilities, capability) != nil
}

// Modern reports whether the session speaks revision 2026-07-28.
func (s *Session) Modern() bool { return s.modern }

// Close ends the session.
func (s *Session) Close() {
	s.end()
	s.link.close()
}

// ownRequests is the budget of what we ask on our own behalf, which has none.
var ownRequests = buffer.NewBudget(math.MaxInt64, 0)

// Ask makes a request on our own behalf, and returns a result that owns its memory.
func (s *Session) Ask(ctx context.Context, method string, params call.Arguments) (call.Arguments, error) {
	claim, err := ownRequests.Admit(ctx)
	if err != nil {
		return nil, err
	}
	defer claim.Release()
	var secrets secret.Set
	x, err := s.Start(ctx, &Request{Method: method, Params: params, Secrets: &secrets, own: true})
	if err != nil {
		return nil, masked(err, &secrets)
	}
	defer x.Close()
	for {
		m, err := x.Next(ctx, claim)
		switch {
		case err != nil:
			return nil, masked(err, &secrets)
		case m.Error != nil:
			return nil, masked(m.Error, &secrets)
		case m.IsResponse():
			for i := range m.Result {
				m.Result[i].JSON = slices.Clone(secrets.MaskResult(m.Result[i].JSON))
			}
			return m.Result, nil
		case m.ID != nil:
			_ = x.Answer(ctx, m.ID, nil) // If the link has failed, the next read says so.
		}
	}
}

// maskedError is an error whose words are safe to repeat.
type maskedError struct {
	error
	words string
}

func (e maskedError) Error() string { return e.words }
func (e maskedError) Unwrap() error { return e.error }

func masked(err error, secrets *secret.Set) error {
	if err == nil {
		return nil
	}
	return maskedError{err, secrets.MaskError(err.Error(), maxExplanation)}
}
