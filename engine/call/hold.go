package call

import "context"

// Hold is on the failure of a call that waits for a person. The wait is not part
// of the call: it holds no connection, and the call then starts afresh, under the
// policy as it is by then.
type Hold struct {
	// Approval is the id of the approval, or is empty for a sign-in.
	Approval string
	// Await reports whether the person acted before its patience ran out.
	Await func(context.Context) bool
}

// Hold returns nil unless the call is held.
func (r *Result) Hold() *Hold {
	if r.Failure == nil {
		return nil
	}
	return r.Failure.Hold
}
