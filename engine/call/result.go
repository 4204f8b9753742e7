package call

import (
	"bytes"

	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// Result is how a call ended: in a failure, in a question, or in an answer.
type Result struct {
	Failure  *Failure
	Question *Question

	// Structured is the answer: one JSON object on one line. It is kept in pieces
	// so that a large reply is copied only once, into the response.
	Structured [3][]byte
	// Text, when set, stands for Structured, or for the words of a Failure.
	Text *Text
	// Attachment, when set, is one more content block, as JSON.
	Attachment []byte
	// Relayed, when set, holds the members of an upstream's own result, and stands for
	// all of the above. Failure then only says that it is an error.
	Relayed Arguments
	// Meta holds members for the result's _meta.
	Meta Arguments

	// Claim, when set, owns the memory behind the answer.
	Claim *buffer.Claim
}

// Size estimates from above how many bytes AppendMembers usually adds.
func (r *Result) Size() int {
	size := len(r.Structured[0]) + len(r.Structured[1]) + len(r.Structured[2])
	size = size + rawjson.EscapedRoom(size) + len(r.Attachment) + 128
	if r.Text != nil {
		size += len(r.Text.Notice) + len(r.Text.Body)*3/2
	}
	for _, member := range r.Relayed {
		size += len(member.Name) + len(member.JSON) + 4
	}
	return size
}

// AppendMembers appends the members of an MCP CallToolResult, without braces.
// more holds further members for its _meta.
func (r *Result) AppendMembers(dst, more []byte) []byte {
	switch {
	case r.Relayed != nil:
		dst = r.Relayed.AppendMembers(dst)
	case r.Text != nil:
		dst = r.appendText(dst)
	default:
		dst = r.appendContent(dst)
	}
	if r.Meta == nil && more == nil {
		return dst
	}
	return append(r.Meta.AppendMembers(append(append(rawjson.AppendComma(dst), `"_meta":{`...), more...)), '}')
}

// appendContent gives an answer twice, as text and as structured content.
func (r *Result) appendContent(dst []byte) []byte {
	dst = append(dst, `"content":[{"type":"text","text":"`...)
	pieces := r.Structured[:]
	if r.Failure != nil {
		if r.Failure.Detail == nil {
			return append(rawjson.AppendEscaped(dst, []byte(r.Failure.Message)), `"}],"isError":true`...)
		}
		pieces = [][]byte{r.Failure.Detail}
	}
	for _, piece := range pieces {
		dst = rawjson.AppendEscaped(dst, piece)
	}
	dst = append(dst, `"}`...)
	if r.Attachment != nil {
		dst = append(append(dst, ','), r.Attachment...)
	}
	dst = append(dst, `],"structuredContent":`...)
	for _, piece := range pieces {
		dst = append(dst, piece...)
	}
	if r.Failure != nil {
		dst = append(dst, `,"isError":true`...)
	}
	return dst
}

// Detach returns an answer that owns its memory, and releases r.
func (r *Result) Detach() *Result {
	defer r.Release()
	owned := &Result{Structured: [3][]byte{bytes.Join(r.Structured[:], nil)}, Attachment: r.Attachment}
	if t := r.Text; t != nil {
		owned.Text = &Text{Notice: t.Notice, Body: bytes.Clone(t.Body), Binary: t.Binary}
	}
	return owned
}

// Release must be called once the result has been written.
func (r *Result) Release() {
	if r.Claim != nil {
		r.Claim.Release()
		r.Claim = nil
	}
}
