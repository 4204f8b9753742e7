package mcpclient

import (
	"context"
	"errors"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
)

// watch tells heard of the upstream's notifications, until ctx ends or the stream does.
func (s *Session) watch(ctx context.Context, open func(), heard func(*Message)) error {
	hear := func(m *Message) {
		if m.ID == nil {
			heard(m)
			return
		}
		if !m.IsResponse() {
			dismiss(s.link, m)
		}
	}
	if _, overHTTP := s.link.(*streamable); s.modern && overHTTP {
		return s.subscribe(ctx, everyList, open, hear)
	}
	if s.modern {
		go func() { _ = s.subscribe(ctx, everyList, func() {}, hear) }() // On a shared link, listen hears of its end.
	}
	return s.link.listen(ctx, open, hear)
}

const everyList = `{"toolsListChanged":true,"promptsListChanged":true,"resourcesListChanged":true}`

// subscribe holds a modern upstream's stream of the notifications that the filter names.
func (s *Session) subscribe(ctx context.Context, filter string, open func(), hear func(*Message)) error {
	claim, err := ownRequests.Admit(ctx)
	if err != nil {
		return err
	}
	defer claim.Release()
	wanted := call.Arguments{{Name: "notifications", JSON: []byte(filter)}}
	x, err := s.Start(ctx, &Request{Method: "subscriptions/listen", Params: wanted, Secrets: new(secret.Set), own: true})
	if status, ok := errors.AsType[*StatusError](err); ok && !status.passing() {
		return errNoStream
	} else if err != nil {
		return err
	}
	defer x.Close()
	if _, shares := s.link.(*shared); shares { // There, the acknowledgement goes to whoever listens.
		open()
	}
	for {
		switch m, err := x.Next(ctx, claim); {
		case err != nil:
			return err
		case m.Error != nil:
			return errNoStream
		case m.IsResponse():
			return nil
		case m.Method == "notifications/subscriptions/acknowledged":
			open()
		case m.ID == nil:
			hear(m)
		}
	}
}
