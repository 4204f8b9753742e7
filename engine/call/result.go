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
	// so that a large reply is not copied to wrap it.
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
	// Scratch, when set, holds an answer that was rewritten.
	Scratch *buffer.Buffer
}

// Size estimates from above how many bytes AppendMembers usually adds.
func (r *Result) Size() int {
	size := len(r.Structured[0]) + len(r.Structured[1]) + len(r.Structured[2])
	size = size + rawjson.EscapedRoom(size) + len(r.Attachment) + 128
	if r.Text != nil {
		size += rawjson.EscapedRoom(len(r.Text.Notice) + len(r.Text.Body))
	}
	for _, member := range r.Relayed {
		size += len(member.Name) + len(member.JSON) + 4
	}
	return size
}

// AppendMembers appends the members of an MCP CallToolResult, without braces.
// more holds further members for its _meta.
func (r *Result) AppendMembers(dst, more []byte, spill rawjson.Spill) []byte {
	switch {
	case r.Relayed != nil:
		for _, member := range r.Relayed {
			dst = spill.Append(rawjson.AppendName(dst, member.Name), member.JSON)
		}
	case r.Text != nil:
		dst = r.appendText(dst, spill)
	default:
		dst = r.appendContent(dst, spill)
	}
	if r.Meta == nil && more == nil {
		return dst
	}
	return append(r.Meta.AppendMembers(append(append(rawjson.AppendComma(dst), `"_meta":{`...), more...)), '}')
}

// appendContent gives an answer twice, as text and as structured content.
func (r *Result) appendContent(dst []byte, spill rawjson.Spill) []byte {
	dst = append(dst, `"content":[{"type":"text","text":"`...)
	pieces := r.Structured[:]
	if r.Failure != nil {
		if r.Failure.Detail == nil {
			return append(spill.AppendEscaped(dst, []byte(r.Failure.Message)), `"}],"isError":true`...)
		}
		pieces = [][]byte{r.Failure.Detail}
	}
	for _, piece := range pieces {
		dst = spill.AppendEscaped(dst, piece)
	}
	dst = append(dst, `"}`...)
	if r.Attachment != nil {
		dst = spill.Append(append(dst, ','), r.Attachment)
	}
	dst = append(dst, `],"structuredContent":`...)
	for _, piece := range pieces {
		dst = spill.Append(dst, piece)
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
	if r.Scratch != nil {
		r.Scratch.Release()
		r.Scratch = nil
	}
}
