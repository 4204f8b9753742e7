package mcpclient

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Tool is a tool as its upstream defines it.
type Tool struct {
	Name string
	// JSON is the whole definition, as it was sent.
	JSON []byte
	// Fingerprint covers all of it, since all of it reaches a model or a host.
	Fingerprint *beaverv1.Fingerprint
}

// The parts of a definition that a change is reported by. The last is everything else.
var (
	partKeys  = []string{"title", "description", "inputSchema", "outputSchema", "annotations"}
	partNames = []string{"title", "description", "input schema", "output schema", "hints", "other fields"}
)

func newTool(definition []byte) *Tool {
	canonical := rawjson.Canonical(definition)
	parts := make([]call.Arguments, len(partNames))
	for name, value := range rawjson.Members(canonical) {
		at := slices.Index(partKeys, string(name))
		if at < 0 {
			at = len(partKeys)
		}
		parts[at] = append(parts[at], call.Argument{Name: string(name), JSON: value})
	}
	short := make([]string, len(parts))
	for i, part := range parts {
		short[i] = hash(part.AppendObject(nil))[:4]
	}
	tool := &Tool{JSON: definition, Fingerprint: &beaverv1.Fingerprint{Sha256: hash(canonical), Parts: strings.Join(short, ".")}}
	if name := rawjson.Member(definition, "name"); rawjson.Kind(name) == '"' {
		tool.Name = rawjson.Text(name)
	}
	return tool
}

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Description returns the tool's description, if it has one.
func (t *Tool) Description() string { return rawjson.Text(rawjson.Member(t.JSON, "description")) }

// ReadOnlyHint returns nil when the upstream does not say.
func (t *Tool) ReadOnlyHint() *bool {
	hint := rawjson.Kind(rawjson.Member(rawjson.Member(t.JSON, "annotations"), "readOnlyHint"))
	if hint != 't' && hint != 'f' {
		return nil
	}
	return new(hint == 't')
}

// Drift says what differs from the accepted definition, or returns "" if nothing does.
func (t *Tool) Drift(accepted *beaverv1.Fingerprint) string {
	if accepted.GetSha256() == t.Fingerprint.GetSha256() {
		return ""
	}
	var changed []string
	before, after := strings.Split(accepted.GetParts(), "."), strings.Split(t.Fingerprint.GetParts(), ".")
	for i := range after {
		if len(before) == len(after) && before[i] != after[i] {
			changed = append(changed, partNames[i])
		}
	}
	if changed == nil {
		return "definition"
	}
	return strings.Join(changed, " and ")
}
