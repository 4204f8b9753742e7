package call

import "github.com/mcp-beaver/mcp-beaver/engine/rawjson"

// Text is an answer that has no structured content.
type Text struct {
	// Notice says what was cut. It goes first, since hosts drop the end of a long result.
	Notice string
	Body   []byte
	// Binary is set for a resource's content that is not text.
	Binary bool
}

func (r *Result) appendText(dst []byte, spill rawjson.Spill) []byte {
	const block = `{"type":"text","text":`
	dst = append(dst, `"content":[`...)
	if r.Text.Notice != "" {
		dst = append(rawjson.AppendString(append(dst, block...), r.Text.Notice), "},"...)
	}
	dst = append(spill.AppendEscaped(append(dst, block+`"`...), r.Text.Body), `"}`...)
	if r.Attachment != nil {
		dst = spill.Append(append(dst, ','), r.Attachment)
	}
	if dst = append(dst, ']'); r.Failure != nil {
		dst = append(dst, `,"isError":true`...)
	}
	return dst
}
