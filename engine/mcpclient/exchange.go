package mcpclient

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
)

const (
	methodProgress = "notifications/progress"
	methodLog      = "notifications/message"
)

// Request is a request to an upstream, in neither era's form.
type Request struct {
	Method string
	Params call.Arguments
	// Meta holds members for params._meta.
	Meta call.Arguments
	// Mirrored holds the arguments that a modern upstream wants as Mcp-Param headers too.
	Mirrored []Header
	// Capabilities and LogLevel are the caller's. Only a modern upstream can be told.
	Capabilities []byte
	LogLevel     string
	// Progress asks for progress notifications.
	Progress bool
	// Secrets gathers every secret that is used to send it.
	Secrets *secret.Set

	// own is set when no caller is behind the request.
	own bool
}

// Header has its name in canonical form, and its text not yet encoded.
type Header struct{ Name, Text string }

// Exchange is a request that has been sent.
type Exchange struct {
	session *Session
	id      int64
	reply   reply
	// settled is set when there is nothing to cancel. A handshake may not be cancelled.
	settled bool
}

// Start sends a request. The exchange lives until it is closed or ctx ends.
func (s *Session) Start(ctx context.Context, r *Request) (*Exchange, error) {
	request := &outgoing{id: s.lastID.Add(1), method: r.Method, secrets: r.Secrets, own: r.own}
	request.body = s.encode(request.id, r)
	if s.modern {
		request.header = mirror(r)
	}
	x := &Exchange{session: s, id: request.id, settled: r.Method == "initialize"}
	var err error
	if x.reply, err = s.link.start(ctx, request); err != nil {
		if ctx.Err() != nil {
			x.cancel()
		}
		return nil, err
	}
	return x, nil
}

func (s *Session) encode(id int64, r *Request) []byte {
	body := strconv.AppendInt(append(make([]byte, 0, 512), `{"jsonrpc":"2.0","id":`...), id, 10)
	body = r.Params.AppendObject(append(rawjson.AppendString(append(body, `,"method":`...), r.Method), `,"params":`...))
	meta := slices.Clip(r.Meta)
	if r.Progress {
		meta = append(meta, call.Argument{Name: "progressToken", JSON: strconv.AppendInt(nil, id, 10)})
	}
	if s.modern {
		capabilities := r.Capabilities
		if capabilities == nil {
			capabilities = []byte("{}")
		}
		meta = append(meta,
			call.Argument{Name: "io.modelcontextprotocol/protocolVersion", JSON: []byte(`"` + modernVersion + `"`)},
			call.Argument{Name: "io.modelcontextprotocol/clientCapabilities", JSON: capabilities},
			call.Argument{Name: "io.modelcontextprotocol/clientInfo", JSON: s.clientInfo})
		if r.LogLevel != "" {
			meta = append(meta, call.Argument{Name: "io.modelcontextprotocol/logLevel", JSON: rawjson.String(r.LogLevel)})
		}
	}
	if len(meta) > 0 {
		body = append(meta.AppendObject(rawjson.AppendName(body[:len(body)-1], "_meta")), '}')
	}
	return rawjson.OneLine(append(body, '}'))
}

// mirror returns the headers that repeat parts of a modern request's body.
func mirror(r *Request) http.Header {
	header := make(http.Header, 8)
	header["Mcp-Protocol-Version"], header["Mcp-Method"] = []string{modernVersion}, []string{r.Method}
	if name := r.Params.Get("name"); name != nil {
		header["Mcp-Name"] = call.EncodeHeader(rawjson.Text(name))
	} else if uri := r.Params.Get("uri"); uri != nil {
		header["Mcp-Name"] = call.EncodeHeader(rawjson.Text(uri))
	}
	for _, argument := range r.Mirrored {
		header[argument.Name] = call.EncodeHeader(argument.Text)
	}
	return header
}

// Next returns the next notification, request or response that belongs to the
// exchange. It is valid until the one after, or until the claim is released.
func (x *Exchange) Next(ctx context.Context, claim *buffer.Claim) (*Message, error) {
	for {
		m, err := x.reply.next(ctx, claim)
		if err != nil || m.Method != "ping" || m.ID == nil {
			x.settled = x.settled || err == nil && m.IsResponse()
			return m, err
		}
		if err := x.Answer(ctx, m.ID, []byte("{}")); err != nil {
			return nil, err
		}
	}
}

// Answer responds to a request that the upstream made. A nil result declines it.
func (x *Exchange) Answer(ctx context.Context, id, result []byte) error {
	return x.session.link.send(ctx, response(id, result))
}

// Close ends the exchange, and cancels the request if it is still running.
func (x *Exchange) Close() {
	x.reply.close()
	x.cancel()
}

func (x *Exchange) cancel() {
	if _, overHTTP := x.session.link.(*streamable); x.settled || overHTTP && x.session.modern {
		return // In the modern era, hanging up has said it.
	}
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), farewellTimeout)
		defer cancel()
		_ = x.session.link.send(ctx, notification("notifications/cancelled", fmt.Sprintf(`"requestId":%d`, x.id))) // It is only a courtesy.
	}()
}
