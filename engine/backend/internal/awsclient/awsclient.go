// Package awsclient holds what the backends for AWS services share.
package awsclient

import (
	"context"
	"errors"
	"net/http"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	json "github.com/goccy/go-json/v2"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/shape"
)

// Lazy makes a service's client at its first use, so that loading a policy reads
// no AWS setting.
type Lazy[Client any] struct {
	Region   string
	MaxReply int64
	New      func(aws.Config) *Client

	mu          sync.Mutex
	client      *Client
	credentials aws.CredentialsProvider
}

// Get returns the client, and marks its credentials as secret.
func (l *Lazy[Client]) Get(ctx context.Context, c *call.Call) (*Client, error) {
	if err := l.load(ctx); err != nil {
		return nil, call.Failf(call.Unavailable, "the AWS configuration cannot be read: %v", err)
	}
	credentials, err := l.credentials.Retrieve(ctx)
	if err != nil {
		// The cause is not repeated, since it may quote what a credential process printed.
		return nil, call.Failf(call.Unavailable, "the standard AWS chain gave no credentials; `aws sts get-caller-identity` shows why")
	}
	c.Secrets.Add(credentials.SecretAccessKey)
	c.Secrets.Add(credentials.SessionToken)
	c.Secrets.AddForErrors(credentials.AccessKeyID)
	return l.client, nil
}

func (l *Lazy[Client]) load(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.client != nil {
		return nil
	}
	settings, err := config.LoadDefaultConfig(ctx, config.WithRegion(l.Region), config.WithLogger(logging.Nop{}))
	if err != nil {
		return err
	}
	// Whether a request is sent again is for the policy to say. Fetching credentials keeps the SDK's retries.
	settings.Retryer, settings.RetryMaxAttempts = func() aws.Retryer { return aws.NopRetryer{} }, 0
	settings.APIOptions = append(settings.APIOptions, boundReplies(l.MaxReply))
	l.client, l.credentials = l.New(settings), settings.Credentials
	return nil
}

// Failure explains an error of the SDK to a caller.
func Failure(c *call.Call, operation string, err error) error {
	if over, ok := errors.AsType[tooLargeError](err); ok {
		return call.Failf(call.UpstreamFailed, "%s was answered, but %v", operation, over)
	}
	refusal, refused := errors.AsType[smithy.APIError](err)
	answer, answered := errors.AsType[*smithyhttp.ResponseError](err)
	if !refused || !answered {
		cause := err
		if sending, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok {
			cause = errors.Unwrap(sending)
		}
		return call.Failf(call.UpstreamFailed, "%s failed: %s", operation, c.Secrets.MaskError(cause.Error(), shape.MaxExplanation)).After(call.Unanswered(err))
	}
	setback := call.Answered(answer.Response.Response)
	if refusal.ErrorCode() == "ThrottlingException" { // Which comes with status 400.
		setback.Status = http.StatusTooManyRequests
	}
	words := refusal.ErrorCode()
	if message := refusal.ErrorMessage(); message != "" {
		words += ": " + message
	}
	return call.Failf(call.UpstreamFailed, "%s answered %d: %s", operation, answer.HTTPStatusCode(), c.Secrets.MaskError(words, shape.MaxExplanation)).After(setback)
}

// Reply encodes a struct as a backend's answer.
func Reply(answer any) (*call.Reply, error) {
	body, err := json.Marshal(answer, rawjson.Lenient...)
	return &call.Reply{Body: body, ContentType: "application/json"}, err
}
