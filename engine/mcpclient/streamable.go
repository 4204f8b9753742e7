package mcpclient

import (
	"bufio"
	"context"
	"errors"
	"maps"
	"net"
	"net/http"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/secret"
)

// farewellTimeout bounds what is sent on the way out: a cancellation, or the end of a session.
const farewellTimeout = 2 * time.Second

// noSession fits the words of servers that answer a forgotten session with 400, where 404 is due.
var noSession = regexp.MustCompile(`(?i)session|not initiali[sz]ed`)

// streamable is the Streamable HTTP transport. Each request is a POST of its own.
type streamable struct {
	*endpoint
	// session holds the headers of a legacy session. It is final once the handshake is over.
	session http.Header
	// streams is set once a response has come on a stream. Until then, requests do
	// without the context that draining one needs.
	streams atomic.Bool
}

func (s *streamable) start(ctx context.Context, request *outgoing) (reply, error) {
	header := request.header
	if header == nil {
		header = make(http.Header, 8)
	}
	maps.Copy(header, s.session)
	cancel, drains := context.CancelFunc(func() {}), s.streams.Load()
	if drains {
		ctx, cancel = context.WithCancel(ctx)
	}
	response, err := s.do(ctx, http.MethodPost, s.url, header, request.body, request.secrets)
	if err != nil {
		cancel()
		_, unreadable := errors.AsType[*CredentialError](err)
		if network, ok := errors.AsType[*net.OpError](err); unreadable || ok && network.Op == "dial" {
			return nil, notRun(err)
		}
		return nil, err
	}
	r := &httpReply{link: s, request: request, response: response, life: ctx, cancel: cancel, drains: drains}
	if response.StatusCode/100 != 2 {
		defer cancel()
		failed, body := refusal(response)
		m, err := parse(body)
		ours := err == nil && m.Error != nil && requestID(m.ID) == request.id
		switch {
		case s.session["Mcp-Session-Id"] != nil && (failed.Code == http.StatusNotFound ||
			failed.Code == http.StatusBadRequest && !ours && noSession.Match(body)):
			return nil, errSessionLost
		case !ours:
			return nil, failed
		}
		r.refusal = m
	}
	if id := response.Header["Mcp-Session-Id"]; id != nil && request.method == "initialize" {
		s.session["Mcp-Session-Id"] = id
	}
	return r, nil
}

func (s *streamable) send(ctx context.Context, message []byte) error {
	var secrets secret.Set
	return masked(s.deliver(ctx, http.MethodPost, s.url, s.session.Clone(), message, &secrets), &secrets)
}

// stream opens the session's own stream of events, or with lastID, the rest of another.
func (s *streamable) stream(ctx context.Context, lastID string, secrets *secret.Set) (*http.Response, error) {
	header := s.session.Clone()
	if lastID != "" {
		header.Set("Last-Event-ID", lastID)
	}
	response, err := s.do(ctx, http.MethodGet, s.url, header, nil, secrets)
	if err != nil || response.StatusCode == http.StatusOK && isEventStream(response) {
		return response, err
	}
	response.Body.Close()
	if failed := (&StatusError{Code: response.StatusCode}); failed.passing() {
		return nil, failed
	}
	return nil, errNoStream
}

func (s *streamable) listen(ctx context.Context, open func(), heard func(*Message)) error {
	response, err := s.stream(ctx, "", new(secret.Set))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	open()
	events := &frames{in: bufio.NewReader(nil), limit: s.MaxReplyBytes}
	events.readEvents(response.Body)
	for messages := new(inbox); ; {
		data, err := messages.next(events.message)
		if err != nil {
			return err
		}
		if m, err := parse(data); err == nil {
			heard(m)
		}
	}
}

func (s *streamable) close() {
	if s.session["Mcp-Session-Id"] != nil {
		ctx, cancel := context.WithTimeout(context.Background(), farewellTimeout)
		defer cancel()
		_ = s.deliver(ctx, http.MethodDelete, s.url, s.session.Clone(), nil, new(secret.Set)) // It expires anyway.
	}
}
