// Package proxy is the backend for other MCP servers. It lets through only what a
// policy names, and only while it is as an operator accepted it.
package proxy

import (
	"context"
	"errors"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Upstream is the part of a proxy that outlives a policy. So a reload does not reconnect.
type Upstream struct {
	*mcpclient.Upstream
	held heldCalls
}

// NewUpstream reads no secret and opens no connection.
func NewUpstream(spec *beaverv1.McpUpstream, o mcpclient.Options) *Upstream {
	return &Upstream{Upstream: mcpclient.NewUpstream(spec, o)}
}

// Close gives up the calls that wait for an answer, and ends the session.
func (u *Upstream) Close() error {
	u.held.abandonAll()
	return u.Upstream.Close()
}

// connected returns a state that has a session.
func (u *Upstream) connected(ctx context.Context) (*mcpclient.State, error) {
	state, err := u.Await(ctx)
	if err == nil && state.Session == nil {
		err = state.Err
	}
	if err == nil {
		return state, nil
	}
	return nil, &DownError{call.Failf(call.Unavailable, "the upstream cannot be used, so no call was sent: %v", err), err}
}

// DownError is the failure of a call that found the upstream unusable.
type DownError struct {
	failure *call.Failure
	cause   error
}

func (e *DownError) Error() string   { return e.failure.Error() }
func (e *DownError) Unwrap() []error { return []error{e.failure, e.cause} }

// Passing reports whether an error may go away by itself, as when a server is still starting.
func Passing(err error) bool {
	_, down := errors.AsType[*DownError](err)
	_, unreadable := errors.AsType[*mcpclient.CredentialError](err)
	return down && !unreadable
}
