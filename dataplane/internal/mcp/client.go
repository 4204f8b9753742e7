package mcp

import (
	"crypto/rand"
	"strings"

	"github.com/goccy/go-json/jsontext"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/wire"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// sessionPrefix starts the only session ids that Streamable HTTP issues. Such an id
// just remembers what an older client can answer, so any worker can read it, and
// forging one gains nothing that a handshake would not. It may end in its home's id.
const sessionPrefix = "can-"

// abilities are the requests that a client may be able to answer, each with its letter in a session id.
var abilities = []struct {
	letter, method, params string
}{
	{"f", call.MethodElicit, `{}`},
	{"u", call.MethodElicit, `{"mode":"url"}`},
	{"s", "sampling/createMessage", `{}`},
	{"r", "roots/list", `{}`},
}

// newSessionID returns "" for a client that can neither answer nor subscribe, and so needs none.
func (h *Handler) newSessionID(e *Endpoint, capabilities []byte) string {
	client, letters := call.Client{Capabilities: capabilities}, ""
	for _, ability := range abilities {
		if client.CanAnswer(ability.method, []byte(ability.params)) {
			letters += ability.letter
		}
	}
	switch {
	case e.Relays("resources/read"):
		return sessionPrefix + letters + "-" + h.relay.NewID()
	case letters == "":
		return ""
	}
	return sessionPrefix + letters + "-" + rand.Text()
}

func homeOf(session string) string {
	_, home, _ := strings.Cut(strings.TrimPrefix(session, sessionPrefix), "-")
	return home
}

// capabilitiesIn reverses newSessionID. It returns nil for an id that is not ours.
func capabilitiesIn(session string) []byte {
	rest, ours := strings.CutPrefix(session, sessionPrefix)
	if !ours {
		return nil
	}
	letters, _, _ := strings.Cut(rest, "-")
	declare := func(members call.Arguments, letter, name string) call.Arguments {
		if strings.Contains(letters, letter) {
			return members.With(name, []byte("{}"))
		}
		return members
	}
	declared := declare(declare(nil, "s", "sampling"), "r", "roots")
	if modes := declare(declare(nil, "f", "form"), "u", "url"); modes != nil {
		declared = declared.With("elicitation", modes.AppendObject(nil))
	}
	return declared.AppendObject(nil)
}

// client describes the sender of a request to the pipeline.
func (p *peer) client(meta *meta) call.Client {
	c := call.Client{Capabilities: p.capabilities}
	if !p.endpoint.relaysCalls() {
		return c // The rest is only ever passed on.
	}
	if p.modern {
		c.Mirrors = p.header
	}
	for name, value := range map[string]string{"traceparent": meta.Traceparent, "tracestate": meta.Tracestate} {
		if value != "" {
			c.Trace = c.Trace.With(name, rawjson.String(value))
		}
	}
	if !p.streams {
		return c
	}
	if isID(meta.ProgressToken) {
		c.ProgressToken = meta.ProgressToken
	}
	if c.LogLevel = meta.LogLevel; !p.modern {
		c.LogLevel = "info" // What an older client asked for is not remembered.
	}
	c.Notify = func(method string, params []byte) {
		_ = p.send(outgoing[jsontext.Value]{JSONRPC: "2.0", Method: method, Params: params}) // A client that has gone ends the call.
	}
	return c
}

func (p *peer) send(message any) error {
	return p.stream.Event("message", wire.Encoded(encode(message)))
}
