package shape

import (
	"errors"
	"net/http"

	json "github.com/goccy/go-json/v2"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// maxErrorBody is how many bytes of an upstream's words a JSON error repeats.
const maxErrorBody = 16 << 10

// Failure holds what an upstream said, when it refused a request, to the tool's redactions.
func (s *Shaper) Failure(c *call.Call, err error) error {
	failure, ok := errors.AsType[*call.Failure](err)
	if !ok || failure.Setback == nil || failure.Setback.Words == "" {
		return err
	}
	words, changed := s.redaction.text([]byte(failure.Setback.Words))
	if changed {
		failure.Message = failure.Setback.Lead + ": " + c.Secrets.MaskError(string(words), MaxExplanation)
	}
	failure.Setback.Words, failure.Setback.Shown = "", c.Secrets.MaskError(string(words), maxErrorBody)
	return failure
}

// JSONError writes a failure as one JSON object, within the tool's limit on bytes.
// s is nil for a tool that has no shaper.
func (s *Shaper) JSONError(failure *call.Failure) *call.Text {
	report := struct {
		Error      bool    `json:"error"`
		Status     int     `json:"status,omitzero"`
		StatusText *string `json:"statusText,omitzero"`
		Body       *string `json:"body,omitzero"`
		Message    string  `json:"message,omitzero"`
	}{Error: true, Message: failure.Message}
	if setback := failure.Setback; setback != nil && setback.Status != 0 {
		report.Status, report.StatusText = setback.Status, new(http.StatusText(setback.Status))
		report.Body, report.Message = &setback.Shown, ""
	}
	text := new(call.Text)
	text.Body, _ = json.Marshal(report, rawjson.Lenient...) // Strings and numbers always encode.
	if s != nil {
		s.limit.fit(text, new(cuts))
	}
	return text
}
