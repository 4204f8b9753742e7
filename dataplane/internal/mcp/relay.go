package mcp

import (
	"crypto/rand"
	"net/http"
)

// Relay lets any worker take a message for a stream that is open on another.
type Relay interface {
	// NewID returns an id that cannot be guessed, names this worker and is safe in a URL.
	NewID() string
	// Forward has the worker that id names answer the request, whose body has been
	// read. It reports false, having done nothing, if id names no other worker.
	Forward(w http.ResponseWriter, r *http.Request, body []byte, id string) bool
	// TryForward is Forward for a GET, but also reports false if that worker gives no answer.
	TryForward(w http.ResponseWriter, r *http.Request, id string) bool
}

// Alone is the Relay of a process with no peers.
type Alone struct{}

// NewID implements Relay.
func (Alone) NewID() string { return rand.Text() }

// Forward implements Relay.
func (Alone) Forward(http.ResponseWriter, *http.Request, []byte, string) bool { return false }

// TryForward implements Relay.
func (Alone) TryForward(http.ResponseWriter, *http.Request, string) bool { return false }
