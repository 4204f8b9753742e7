package call

import "fmt"

// Kind says why a call failed. Each transport reports it in its own way.
type Kind int

// The kinds of failure.
const (
	BadArguments Kind = iota + 1
	Refused
	NeedsConfirmation
	RateLimited
	UpstreamFailed
	Unavailable
	Overloaded
	TimedOut
	Cancelled
	Internal
)

// Failure is an error that is written for the caller to read.
type Failure struct {
	Kind    Kind
	Message string
	// Detail, when set, is a JSON object that the caller gets instead of Message.
	Detail []byte
	Rule   Rule
	// Code and Data are those of a JSON-RPC error, which is the upstream's if Kind is UpstreamFailed.
	Code int
	Data []byte
	// Setback is set when a request was tried, and did not succeed.
	Setback *Setback
	// Hold is set when the call waits for a person.
	Hold *Hold
}

func (f *Failure) Error() string { return f.Message }

// Failf returns a Failure.
func Failf(kind Kind, format string, args ...any) *Failure {
	return &Failure{Kind: kind, Message: fmt.Sprintf(format, args...)}
}
