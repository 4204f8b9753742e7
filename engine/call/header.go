package call

import (
	"encoding/base64"
	"strings"
)

// CodeHeaderMismatch is MCP's error for a header that differs from the part of the body that it repeats.
const CodeHeaderMismatch = -32020

const wrapperStart, wrapperEnd = "=?base64?", "?="

// EncodeHeader returns an Mcp-Name or Mcp-Param header. It wraps text that could not travel as it is.
func EncodeHeader(text string) []string {
	if text != strings.TrimSpace(text) || strings.HasPrefix(text, wrapperStart) || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		text = wrapperStart + base64.StdEncoding.EncodeToString([]byte(text)) + wrapperEnd
	}
	return []string{text}
}

// DecodeHeader reverses EncodeHeader. It fails unless the header is given once.
func DecodeHeader(values []string) (text string, ok bool) {
	if len(values) != 1 {
		return "", false
	}
	if wrapped, ok := strings.CutPrefix(values[0], wrapperStart); ok && strings.HasSuffix(wrapped, wrapperEnd) {
		decoded, err := base64.StdEncoding.DecodeString(strings.TrimSuffix(wrapped, wrapperEnd))
		return string(decoded), err == nil
	}
	return values[0], true
}
