package mcpclient

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// link carries messages to one upstream.
type link interface {
	// start sends a request. Whatever belongs to it comes through the reply.
	start(context.Context, *outgoing) (reply, error)
	// send sends a notification or a response.
	send(ctx context.Context, message []byte) error
	// listen passes on what belongs to no request, until ctx ends or the stream does.
	// It calls open once nothing more can be missed.
	listen(ctx context.Context, open func(), heard func(*Message)) error
	// close ends the link, and returns once nothing of it is left.
	close()
}

// reply is the messages that belong to one request, the last being its response.
type reply interface {
	// next returns a message that is valid until the one after, or until the claim is released.
	next(context.Context, *buffer.Claim) (*Message, error)
	close()
}

// outgoing is an encoded request.
type outgoing struct {
	id     int64
	method string
	body   []byte
	// header holds the headers that mirror a modern request's body.
	header  http.Header
	secrets *secret.Set
	own     bool
}

var (
	// ErrNotRun marks a failure that certainly came before the upstream acted.
	ErrNotRun = errors.New("the request was not run")
	// errSessionLost means that the upstream has forgotten us, and must be greeted again.
	errSessionLost = notRun(errors.New("it has lost the session"))
	// errNoStream means that the upstream does not announce changes.
	errNoStream = errors.New("it offers no stream of notifications")
)

func notRun(cause error) error { return fmt.Errorf("%w, so %w", cause, ErrNotRun) }

// StatusError is an HTTP answer that holds no JSON-RPC response.
type StatusError struct {
	Code   int
	Header http.Header
	words  string
}

func (e *StatusError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("it answered HTTP %d %s: %s", e.Code, http.StatusText(e.Code), e.words), ": ")
}

// passing reports whether the same request may fare better later.
func (e *StatusError) passing() bool {
	return e.Code >= http.StatusInternalServerError || e.Code == http.StatusTooManyRequests
}

// answered reports whether an error is the upstream's own answer, and so shows that it is there.
func answered(err error) bool {
	_, status := errors.AsType[*StatusError](err)
	_, rpc := errors.AsType[*Error](err)
	return status || rpc
}

// dismiss answers a request of the upstream's that is for no caller. It waits, so
// that an upstream which asks without end cannot pile up goroutines.
func dismiss(l link, request *Message) {
	var result []byte
	if request.Method == "ping" {
		result = []byte("{}")
	}
	ctx, cancel := context.WithTimeout(context.Background(), farewellTimeout)
	defer cancel()
	_ = l.send(ctx, response(request.ID, result)) // If the link has failed, its stream ends too.
}

// filled is a template with its secrets in place.
type filled struct {
	text string
	// minted holds the values that can be renewed.
	minted []secret.Resolved
}

// fill resolves a template, and adds its secrets to the set.
func fill(ctx context.Context, providers secret.Providers, template *beaverv1.Template, secrets *secret.Set) (f filled, err error) {
	f.text, err = providers.Fill(ctx, template, func(value secret.Resolved) {
		secrets.AddCredential(template.GetParts()[0].GetText(), value.Text)
		// A command's stderr is masked line by line.
		for line := range strings.Lines(value.Text) {
			if line = strings.TrimSpace(line); line != value.Text && len(line) >= secret.MinResultLength {
				secrets.AddForErrors(line)
			}
		}
		if value.Source.GetOauth2() != "" || value.Source.GetAccount() != "" {
			f.minted = append(f.minted, value)
		}
	})
	if err != nil {
		return filled{}, &CredentialError{err}
	}
	return f, nil
}

// CredentialError means that a value which the upstream needs cannot be read.
type CredentialError struct{ error }

func (e *CredentialError) Error() string {
	return "a credential for it cannot be read: " + e.error.Error()
}

func (e *CredentialError) Unwrap() error { return e.error }
