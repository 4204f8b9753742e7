package registry

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/mcp-beaver/mcp-beaver/engine/guardfile"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
)

// maxDescription keeps one server from filling the memory of a sweep. It is in bytes.
const maxDescription = 4096

// Server is what is known of one server.
type Server struct {
	Name        string `json:"name"`
	URL         string `json:"url"`
	Description string `json:"description,omitempty"`
	Published   string `json:"published,omitempty"`
	Repository  string `json:"repository,omitempty"`
	// State is "ok", or why it did not answer.
	State string `json:"state"`
	Tools []Tool `json:"tools,omitempty"`
}

const stateOK = "ok"

// Tool is as much of a tool as a guardfile and a reader need.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	ReadOnly    *bool  `json:"readOnlyHint,omitzero"`
	Sha256      string `json:"sha256,omitempty"`
	Parts       string `json:"parts,omitempty"`
}

func summarize(offered []*mcpclient.Tool) (tools []Tool) {
	for _, t := range offered {
		tools = append(tools, Tool{t.Name, cut(t.Description(), maxDescription), t.ReadOnlyHint(), t.Fingerprint.GetSha256(), t.Fingerprint.GetParts()})
	}
	return tools
}

// Hints counts tools by what they say of themselves.
type Hints struct{ Reading, Writing, Silent int }

func countHints(tools []Tool) (h Hints) {
	for _, t := range tools {
		switch {
		case t.ReadOnly == nil:
			h.Silent++
		case *t.ReadOnly:
			h.Reading++
		default:
			h.Writing++
		}
	}
	return h
}

// Coverage is the kind that `annotation-coverage` records.
func (h Hints) Coverage() string { return guardfile.Coverage(h.Reading+h.Writing, h.Silent) }

// Scope says which tools a guardfile allows.
type Scope string

// The scopes, each wider than the last.
const (
	ReadOnly  Scope = "read-only"
	ReadWrite Scope = "read-write"
	All       Scope = "all"
)

// Check fails for a scope that does not exist.
func (s Scope) Check() error {
	if s != ReadOnly && s != ReadWrite && s != All {
		return errors.New("the scope is one of read-only, read-write and all")
	}
	return nil
}

// choose returns the tools within the scope, and how many more are but have a name that cannot be served.
func (s Scope) choose(tools []Tool) (allowed []Tool, unnameable int) {
	within := slices.DeleteFunc(slices.Clone(tools), func(t Tool) bool {
		return s != All && (t.ReadOnly == nil || s == ReadOnly && !*t.ReadOnly)
	})
	allowed = slices.DeleteFunc(within, func(t Tool) bool { return !guardfile.CanProxy(t.Name) })
	return allowed, len(within) - len(allowed)
}

// OneLine makes a stranger's text safe for a terminal or a line of a file.
func OneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}

// cut shortens text to limit bytes, at a word if it has one.
func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	if space := strings.LastIndexByte(text[:limit+1], ' '); space > 0 {
		limit = space
	}
	return strings.Clone(strings.ToValidUTF8(text[:limit], ""))
}
