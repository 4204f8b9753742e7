// Package call is the vocabulary that the pipeline, its backends and the
// transports share: a call, a backend's reply, a failure and a result.
package call

import (
	"context"
	"net/http"
	"slices"

	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
)

// Call is one use of a tool, on its way through the pipeline.
type Call struct {
	// Caller identifies who authenticated, or is empty.
	Caller string
	// Owner is set when an agent calls, and is whose agent it is.
	Owner  string
	Client Client
	// Answer is empty in a call's first round.
	Answer Answer
	// Arguments have passed the tool's schema.
	Arguments Arguments
	// Forwarded holds those of the caller's headers that the policy sends on.
	Forwarded http.Header
	// Accounts names the owner's credentials that it is sent with, if any.
	Accounts string
	// Sent is set once a request may have reached the upstream.
	Sent bool
	// Secrets gathers every secret used for the call, to mask them in what returns.
	Secrets secret.Set
}

// Backend performs one tool's exchange with its upstream, and nothing else.
type Backend interface {
	// Plan works out what would be sent, and touches nothing outside the process.
	// So a call that cannot be sent fails before anyone is asked to confirm it.
	Plan(*Call) (Exchange, error)
}

// Exchange is a planned request.
type Exchange interface {
	// Perform sends the request, and holds the reply's bytes under the claim.
	Perform(context.Context, *buffer.Claim) (*Reply, error)
}

// Reply is what an upstream answered to a request that succeeded.
type Reply struct {
	Body []byte
	// ContentType may be empty, and may be wrong.
	ContentType string
	// Status stands in for an empty body, as in "204 No Content".
	Status string
	// Verbatim asks for text even where the body is valid JSON.
	Verbatim bool
	// Truncated is set when the backend left part of the answer out.
	Truncated bool
	// More is set when the upstream has a further page.
	More bool
	// Total is how many records the upstream says that it has.
	Total *uint64
	// Result is set instead of the rest, by an upstream that makes results itself.
	Result *Result
}

// Argument is a named JSON value.
type Argument struct {
	Name string
	JSON []byte
}

// Arguments are in the order of the tool's schema, whatever the caller's was.
type Arguments []Argument

// MembersOf returns an object's members, and none for any other value.
func MembersOf(object []byte) (members Arguments) {
	if rawjson.Kind(object) == '{' {
		for name, value := range rawjson.Members(object) {
			members = append(members, Argument{string(name), value})
		}
	}
	return members
}

// With returns a copy in which the name has the value.
func (a Arguments) With(name string, value []byte) Arguments {
	at := slices.IndexFunc(a, func(argument Argument) bool { return argument.Name == name })
	if at < 0 {
		return append(slices.Clip(a), Argument{name, value})
	}
	return slices.Replace(slices.Clone(a), at, at+1, Argument{name, value})
}

// Get returns the named argument, or nil.
func (a Arguments) Get(name string) []byte {
	for i := range a {
		if a[i].Name == name {
			return a[i].JSON
		}
	}
	return nil
}

// At follows keys from an argument into the objects within it, or returns nil.
func (a Arguments) At(keys []string) []byte {
	if len(keys) == 0 {
		return nil
	}
	value := a.Get(keys[0])
	for _, key := range keys[1:] {
		value = rawjson.Member(value, key)
	}
	return value
}

// AppendObject appends the arguments as one JSON object.
func (a Arguments) AppendObject(dst []byte) []byte {
	return append(a.AppendMembers(append(dst, '{')), '}')
}

// AppendMembers adds the arguments to the object that dst has opened.
func (a Arguments) AppendMembers(dst []byte) []byte {
	for _, argument := range a {
		dst = append(rawjson.AppendName(dst, argument.Name), argument.JSON...)
	}
	return dst
}
