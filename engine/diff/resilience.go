package diff

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// resilience judges how a tool meets a failing upstream, and returns the fields that say so.
func (r report) resilience(old, now *beaverv1.Controls) []protoreflect.Name {
	if a, b := old.GetRetry(), now.GetRetry(); !proto.Equal(a, b) {
		effect := Neutral
		if a.GetWrites() && !b.GetWrites() && b != nil { // It would repeat what may have been done.
			effect = Widens
		}
		r.add(effect, "its rule for retries %s", fate(versions[beaverv1.Retry]{a, b}))
		r.within("its retries").rest(a, b, "attempts", "backoff", "writes")
	}
	if a, b := old.GetCircuitBreaker(), now.GetCircuitBreaker(); a == "" || b == "" {
		r.guard(a != "", b != "", "has a circuit breaker")
	} else if a != b {
		r.add(Neutral, "shares another circuit breaker")
	}
	return append(r.wording(old, now, "timeout"), "retry", "circuit_breaker")
}

// upkeep judges the parts of a policy that bind no one tool, and returns their fields.
func (r report) upkeep(old, now *beaverv1.Policy) []protoreflect.Name {
	for _, v := range match(old.GetCircuitBreakers(), now.GetCircuitBreakers(), (*beaverv1.CircuitBreaker).GetName) {
		if r := r.about("circuit breaker"); v.old != nil && v.now != nil {
			r.rest(v.old, v.now, r.wording(v.old, v.now, "threshold", "reset_after")...)
		}
	}
	for name, v := range match(old.GetSecrets(), now.GetSecrets(), (*beaverv1.DeclaredSecret).GetName) {
		r := r.about("secret " + name)
		if r.guard(v.old != nil, v.now != nil, "is masked in every result"); v.old != nil && v.now != nil {
			r.value("it", v.old.GetValue(), v.now.GetValue())
			r.rest(v.old, v.now, append(r.wording(v.old, v.now, "required"), "value")...)
		}
	}
	a, b := old.GetCapacity(), now.GetCapacity()
	r.ceiling("the limit on calls at once", a.GetMaxCallsInFlight(), b.GetMaxCallsInFlight())
	r.rest(a, b, append(r.wording(a, b, "idle_timeout"), "max_calls_in_flight")...)
	return []protoreflect.Name{"circuit_breakers", "secrets", "capacity"}
}
