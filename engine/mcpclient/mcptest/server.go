// Package mcptest is an MCP server for tests. Unlike one built on an SDK, it sends
// exactly the bytes that it is given, and can be made to misbehave.
package mcptest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Kind is an era and a way of framing replies.
type Kind string

// The kinds of server. ServeLines makes a Legacy one speak on standard streams.
const (
	Modern     Kind = "modern"
	ModernJSON Kind = "modern-json"
	Legacy     Kind = "legacy"
	SSE        Kind = "sse"
)

// Kinds lists them all.
var Kinds = []Kind{Modern, ModernJSON, Legacy, SSE}

// Server answers a call with its arguments, and lists two tools to a page.
type Server struct {
	Kind Kind
	// Handle, when set, sees each message first, and reports whether it has dealt with it.
	Handle func(*Request) bool

	mu        sync.Mutex
	tools     []string
	received  []*Request
	listeners []*listener
	// life names the session, and counts restarts.
	life int
}

// Request is a message from the client.
type Request struct {
	ID     json.RawMessage
	Method string
	Params struct {
		Name, URI, Cursor string
		Arguments         json.RawMessage
	}
	// Body is all of it, as it came.
	Body string `json:"-"`
	// HTTP and Writer are nil on standard streams.
	HTTP   *http.Request       `json:"-"`
	Writer http.ResponseWriter `json:"-"`
	// Send sends a message where the response is awaited.
	Send func(message string) `json:"-"`
}

// Reply sends the response.
func (r *Request) Reply(result string) {
	r.Send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, r.ID, result))
}

// Refuse sends an error.
func (r *Request) Refuse(code int, message string) {
	r.Send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`, r.ID, code, message))
}

// Tool returns the definition of a tool that takes the arguments.
func Tool(name string, arguments ...string) string {
	properties := make([]string, len(arguments))
	for i, argument := range arguments {
		properties[i] = fmt.Sprintf(`%q:{"type":"string"}`, argument)
	}
	return fmt.Sprintf(`{"name":%q,"description":"A tool.","inputSchema":{"type":"object","properties":{%s}}}`, name, strings.Join(properties, ","))
}

// Offer replaces the tools' definitions, and tells nobody.
func (s *Server) Offer(definitions ...string) *Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tools = definitions
	return s
}

// Received returns the messages so far that have the method.
func (s *Server) Received(method string) []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.received), func(r *Request) bool { return r.Method != method })
}

// Sessions counts how often a client has greeted the server in its own era.
func (s *Server) Sessions() int {
	if s.modern() {
		return len(s.Received("server/discover"))
	}
	return len(s.Received("initialize"))
}

func (s *Server) modern() bool { return s.Kind == Modern || s.Kind == ModernJSON }

func read(body []byte) *Request {
	r := &Request{Body: string(body)}
	_ = json.Unmarshal(body, r) // Then it has no method, and gets no answer.
	return r
}

func (s *Server) answer(r *Request) {
	s.mu.Lock()
	s.received = append(s.received, r)
	tools := s.tools
	s.mu.Unlock()
	const capabilities = `"capabilities":{"tools":{"listChanged":true},"prompts":{},"resources":{}}`
	switch {
	case s.Handle != nil && s.Handle(r), r.ID == nil, r.Method == "":
	case r.Method == "server/discover" && s.modern():
		r.Reply(`{"supportedVersions":["2026-07-28"],` + capabilities + `}`)
	case r.Method == "initialize" && !s.modern():
		r.Reply(`{"protocolVersion":"2025-11-25",` + capabilities + `}`)
	case r.Method == "subscriptions/listen" && s.modern():
		s.listen(r.Writer, r.HTTP, "message", `{"jsonrpc":"2.0","method":"notifications/subscriptions/acknowledged","params":{}}`)
	case r.Method == "tools/list":
		from, _ := strconv.Atoi(r.Params.Cursor)
		next := ""
		if from+2 < len(tools) {
			next = fmt.Sprintf(`,"nextCursor":"%d"`, from+2)
		}
		r.Reply(`{"tools":[` + strings.Join(tools[min(from, len(tools)):min(from+2, len(tools))], ",") + `]` + next + `}`)
	case r.Method == "tools/call":
		r.Reply(fmt.Sprintf(`{"content":[],"structuredContent":%s}`, r.Params.Arguments))
	default:
		r.Refuse(-32601, "no such method")
	}
}

// ServeLines serves on a pair of streams, until in ends.
func (s *Server) ServeLines(in io.Reader, out io.Writer) {
	var writing sync.Mutex
	for lines := bufio.NewReader(in); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		r := read(line)
		r.Send = func(message string) {
			writing.Lock()
			defer writing.Unlock()
			fmt.Fprintln(out, message)
		}
		go s.answer(r)
	}
}
