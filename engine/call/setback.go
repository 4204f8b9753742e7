package call

import (
	"errors"
	"net"
	"net/http"
	"strconv"
	"time"
)

// Setback is what became of a request that failed on its way or at its upstream.
type Setback struct {
	// Status is the upstream's HTTP status, or zero if no whole answer came.
	Status int
	// Unsent is set when no connection was made.
	Unsent     bool
	RetryAfter time.Duration

	// Words are the upstream's own, neither masked nor redacted. They follow Lead
	// in the failure's message. Shown is what a caller may see of them.
	Lead, Words, Shown string
}

// Unanswered describes a request that ended in a network error.
func Unanswered(cause error) *Setback {
	operation, ok := errors.AsType[*net.OpError](cause)
	return &Setback{Unsent: ok && operation.Op == "dial"}
}

// Answered describes a request that an HTTP upstream refused.
func Answered(response *http.Response) *Setback {
	s := &Setback{Status: response.StatusCode}
	wait := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(wait, 10, 31); err == nil || errors.Is(err, strconv.ErrRange) {
		s.RetryAfter = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(wait); err == nil {
		s.RetryAfter = time.Until(at)
	}
	return s
}

// After records the setback behind the failure.
func (f *Failure) After(setback *Setback) *Failure {
	f.Setback = setback
	return f
}

// SetbackOf returns the setback behind an error, or nil.
func SetbackOf(err error) *Setback {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure.Setback
	}
	return nil
}
