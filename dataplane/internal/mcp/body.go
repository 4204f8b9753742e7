package mcp

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/wire"
	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
)

const (
	// smallBody costs about as much as its connection does, and is not counted.
	smallBody = 64 << 10
	// bodyPatience is how long a large body waits for room.
	bodyPatience = 5 * time.Second
)

// Room is what a large request holds of the worker's memory. A nil one holds nothing.
type Room struct {
	io.ReadCloser
	request *http.Request
	budget  *buffer.Budget
	tenant  []string

	read, covered int64
	claim         *buffer.Claim
	// refused is set if there was no room.
	refused error
}

// ReadBody is wire.ReadJSON, but leaves a large body unread until its sender has room
// for it. The caller releases the room once the request has been answered.
func (h *Handler) ReadBody(w http.ResponseWriter, r *http.Request, e *Endpoint, caller string, limit int64) (*buffer.Buffer, *Room, *wire.Problem) {
	var room *Room
	if r.ContentLength < 0 || r.ContentLength > smallBody {
		room = &Room{ReadCloser: r.Body, request: r, budget: h.bodies, tenant: []string{string(agent.OwnerOf(e.Name)), e.Name, caller}}
		r = r.WithContext(r.Context()) // net/http needs to find its own body in the original.
		r.Body = room
	}
	body, problem := wire.ReadJSON(w, r, limit+e.UploadBytes)
	if problem == nil {
		return body, room, nil
	}
	if room.Release(); room != nil && room.refused != nil {
		problem = &wire.Problem{Status: http.StatusServiceUnavailable, Message: "the request was not read, because too many large ones are in flight; try again shortly"}
	}
	return nil, nil, problem
}

func (r *Room) Read(p []byte) (int, error) {
	if size := max(r.read, r.request.ContentLength); size > max(r.covered, smallBody) {
		if r.refused = r.cover(size); r.refused != nil {
			return 0, r.refused
		}
		r.covered = size
	}
	n, err := r.ReadCloser.Read(p)
	r.read += int64(n)
	return n, err
}

func (r *Room) cover(size int64) (err error) {
	ctx, cancel := context.WithTimeout(r.request.Context(), bodyPatience)
	defer cancel()
	if r.claim == nil {
		if r.claim, err = r.budget.Admit(ctx, r.tenant...); err != nil {
			return err
		}
	}
	return r.claim.Grow(ctx, size)
}

// Release gives the room back.
func (r *Room) Release() {
	if r != nil && r.claim != nil {
		r.claim.Release()
	}
}
