package pipeline

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/control"
	"github.com/mcp-beaver/mcp-beaver/engine/shape"
)

// Call runs a tool under the time limit, and logs how it ended. Whatever goes
// wrong, a panic included, comes back as a result, which must be released.
func (s *Server) Call(ctx context.Context, request *Request) *call.Result {
	return s.invoke(ctx, s.tools[request.Tool], request)
}

// Read is Call for one of the policy's readers.
func (s *Server) Read(ctx context.Context, request *Request) *call.Result {
	return s.invoke(ctx, s.readers[request.Tool], request)
}

func (s *Server) invoke(ctx context.Context, tool *Tool, request *Request) (result *call.Result) {
	start, known := time.Now(), tool != nil
	ctx, cancel := control.Timeout(s.timeLimit()).Bound(ctx)
	defer cancel()
	var err error
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		if err != nil {
			result = s.failed(tool, s.failure(ctx, err))
		}
		s.report(ctx, Event{Server: s, Tool: request.Tool, Known: known, Caller: request.Caller, Start: start, Result: result}, err)
	}()

	var handed *Request
	if tool, handed, err = tool.choose(request); err != nil {
		return nil
	}
	if err = s.capacity.enter(); err != nil {
		return nil
	}
	defer s.capacity.leave()
	result, err = tool.run(ctx, handed)
	return result
}

// failure decides what the caller is told. An error that was not written for a
// caller goes to the log alone.
func (s *Server) failure(ctx context.Context, err error) *call.Failure {
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return call.Failf(call.TimedOut, "the call was cancelled at its time limit of %v; the upstream may still have acted", s.timeLimit())
	case ctx.Err() != nil:
		return call.Failf(call.Cancelled, "the call was cancelled; the upstream may still have acted")
	}
	if failure, ok := errors.AsType[*call.Failure](err); ok {
		return failure
	}
	return call.Failf(call.Internal, "the call failed inside this server; its log has the cause")
}

// timeLimit leaves room for a gateway's server to use all of its own timeout.
func (s *Server) timeLimit() time.Duration {
	if s.Borrowed != nil && s.runtime.CallTimeout > 0 {
		return max(s.runtime.CallTimeout, s.Borrowed.Timeout+admissionPatience)
	}
	return s.runtime.CallTimeout
}

func (s *Server) failed(tool *Tool, failure *call.Failure) *call.Result {
	result := &call.Result{Failure: failure}
	if s.Policy.GetPersona().GetJsonErrors() {
		result.Text = tool.jsonError(failure)
	}
	return result
}

func (t *Tool) jsonError(failure *call.Failure) *call.Text {
	var shaper *shape.Shaper
	if t != nil {
		shaper = t.shaper
	}
	return shaper.JSONError(failure)
}
