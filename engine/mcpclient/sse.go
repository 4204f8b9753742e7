package mcpclient

import (
	"context"
	"errors"
	"net/http"

	"github.com/mcp-beaver/mcp-beaver/engine/secret"
)

// openSSE starts the HTTP+SSE transport: one GET that stays open, and a POST for each message.
func openSSE(ctx context.Context, e *endpoint) (_ *shared, err error) {
	s := newShared()
	life, stop := context.WithCancel(context.Background())
	defer context.AfterFunc(ctx, stop)()
	defer func() {
		if err = masked(err, &s.secrets); err != nil {
			stop()
		}
	}()

	response, err := e.do(life, http.MethodGet, e.url, http.Header{}, nil, &s.secrets) // Ending life closes its body.
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		failed, _ := refusal(response)
		return nil, failed
	}
	events := newFrames(nil, e.MaxReplyBytes)
	events.readEvents(response.Body)
	name, address, err := events.event()
	if err != nil || name != "endpoint" {
		return nil, errors.New("it is not an MCP server: its stream does not start with an endpoint")
	}
	target, err := e.url.Parse(string(address))
	if err != nil || target.Scheme != e.url.Scheme || target.Host != e.url.Host {
		return nil, errors.New("it asks for messages at another origin, where its credentials may not go")
	}

	s.stop = stop
	s.write = func(ctx context.Context, message []byte, secrets *secret.Set) error {
		return e.deliver(ctx, http.MethodPost, target, http.Header{}, message, secrets)
	}
	go s.pump(events.message, func(error) error { return errors.New("its event stream has ended") })
	return s, nil
}
