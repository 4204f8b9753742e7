package mcptest

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// listener is an open stream of events.
type listener struct {
	messages chan string
	// cut ends it, and gone says that it has ended.
	cut, gone chan struct{}
}

func writeEvent(w http.ResponseWriter, name, data string) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "event: %s\ndata: %s\n\n", name, strings.ReplaceAll(data, "\n", "\ndata: "))
	_ = http.NewResponseController(w).Flush() // The client may have left.
}

func (s *Server) listen(w http.ResponseWriter, r *http.Request, name, greeting string) {
	l := &listener{make(chan string), make(chan struct{}), make(chan struct{})}
	defer close(l.gone)
	s.mu.Lock()
	s.listeners = append(s.listeners, l)
	s.mu.Unlock()
	for writeEvent(w, name, greeting); ; {
		select {
		case message := <-l.messages:
			writeEvent(w, "message", message)
		case <-l.cut:
			return
		case <-r.Context().Done():
			return
		}
	}
}

// Broadcast sends a message on every stream that belongs to no request.
func (s *Server) Broadcast(message string) {
	s.mu.Lock()
	listeners := slices.Clone(s.listeners)
	s.mu.Unlock()
	for _, l := range listeners {
		select {
		case l.messages <- message:
		case <-l.gone:
		}
	}
}

// Announce says that the tools have changed.
func (s *Server) Announce() {
	s.Broadcast(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`)
}

// Restart forgets the session, and ends those streams.
func (s *Server) Restart() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.listeners {
		close(l.cut)
	}
	s.life, s.listeners = s.life+1, nil
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // A part of one has no method.
	request := read(body)
	request.HTTP, request.Writer = r, w
	request.Send = func(message string) { writeEvent(w, "message", message) }
	s.mu.Lock()
	session := "session-" + strconv.Itoa(s.life)
	s.mu.Unlock()

	switch given := r.Header.Get("Mcp-Session-Id"); {
	case s.Kind == SSE && r.Method == http.MethodGet:
		s.listen(w, r, "endpoint", "?"+session)
	case s.Kind == SSE && r.URL.RawQuery != session, given != "" && given != session:
		http.NotFound(w, r)
	case s.Kind == SSE:
		request.Send, request.Writer = s.Broadcast, nil
		w.WriteHeader(http.StatusAccepted)
		go s.answer(request)
	case s.Kind == Legacy && r.Method == http.MethodGet && r.Header.Get("Last-Event-ID") == "":
		s.listen(w, r, "ping", "hello")
	default:
		if s.Kind == Legacy && request.Method == "initialize" {
			w.Header().Set("Mcp-Session-Id", session)
		} else if s.Kind == ModernJSON {
			request.Send = func(message string) { fmt.Fprint(w, message) }
		}
		s.answer(request)
	}
}
