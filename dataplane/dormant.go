package dataplane

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/mcp-beaver/mcp-beaver/engine/ir"
)

// errReplaced means that a dormant server left the state before it could be woken.
var errReplaced = errors.New("the server has been replaced")

// dormancy holds a server as its encoded policy, which is some thirty times
// smaller, until a request needs it.
type dormancy struct {
	woken atomic.Pointer[Server]

	mu     sync.Mutex
	policy []byte // nil once woken or replaced
}

// Dormant returns a stand-in for a server that Load has just accepted, which is
// loaded again at its first request. encoded is its policy. A server that keeps
// connections to other MCP servers is returned as it is.
func (s *Server) Dormant(encoded []byte) *Server {
	if s.endpoint.Proxies != nil {
		return s
	}
	s.endpoint.Release()
	standIn := &Server{definition: s.definition, issuer: s.issuer, dormancy: &dormancy{policy: encoded}}
	standIn.definition.Policy = nil
	return standIn
}

// Awake reports whether a server, which may be nil, is loaded.
func (s *Server) Awake() bool {
	return s != nil && (s.dormancy == nil || s.dormancy.woken.Load() != nil)
}

// wake returns the loaded form of a server.
func (w *Worker) wake(s *Server) (*Server, error) {
	d := s.dormancy
	if d == nil {
		return s, nil
	}
	if woken := d.woken.Load(); woken != nil {
		return woken, nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if woken := d.woken.Load(); woken != nil {
		return woken, nil
	}
	if d.policy == nil {
		return nil, errReplaced
	}
	definition := s.definition
	var err error
	if definition.Policy, err = ir.Decode(d.policy); err != nil {
		return nil, err
	}
	woken, err := w.Load(definition)
	if err == nil {
		d.policy = nil
		d.woken.Store(woken)
	}
	return woken, err
}

// retire returns the loaded form of a server, or else nil, and then it never wakes.
func (s *Server) retire() *Server {
	d := s.dormancy
	if d == nil {
		return s
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.policy = nil
	return d.woken.Load()
}
