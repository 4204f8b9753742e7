package awsclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
)

type claimKey struct{}

// Under returns the context for a call's requests, whose replies the claim then holds.
func Under(ctx context.Context, claim *buffer.Claim) context.Context {
	return context.WithValue(ctx, claimKey{}, claim)
}

// tooLargeError is the limit that a reply passed.
type tooLargeError int64

func (e tooLargeError) Error() string {
	return fmt.Sprintf("its reply is over the limit of %d bytes", int64(e))
}

// boundReplies reads each reply before the SDK does, which would take one of any size.
func boundReplies(limit int64) func(*middleware.Stack) error {
	bound := func(ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler) (middleware.DeserializeOutput, middleware.Metadata, error) {
		out, metadata, err := next.HandleDeserialize(ctx, in)
		response, answered := out.RawResponse.(*smithyhttp.Response)
		claim, ours := ctx.Value(claimKey{}).(*buffer.Claim)
		if err != nil || !answered || !ours || response.Request.Method == http.MethodHead {
			return out, metadata, err
		}
		body, err := claim.ReadAll(ctx, response.Body, response.ContentLength, limit)
		response.Body.Close()
		if response.Body = io.NopCloser(bytes.NewReader(body)); errors.Is(err, buffer.ErrTooLarge) {
			err = tooLargeError(limit)
		}
		return out, metadata, err
	}
	return func(stack *middleware.Stack) error {
		if stack.ID() == "CreateSession" { // S3 Express renews one in the background, past the call and its claim.
			return nil
		}
		return stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc("BoundReply", bound), middleware.After)
	}
}
