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

// Part is one of those, with the members of the definition that make it up.
type Part struct {
	Name    string
	Members call.Arguments
}

func partsOf(definition []byte) []Part {
	parts := make([]Part, len(partNames))
	for i, name := range partNames {
		parts[i].Name = name
	}
	for name, value := range rawjson.Members(definition) {
		at := slices.Index(partKeys, string(name))
		if at < 0 {
			at = len(partKeys)
		}
		parts[at].Members = append(parts[at].Members, call.Argument{Name: string(name), JSON: value})
	}
	return parts
}

func newTool(definition []byte) *Tool {
	canonical := rawjson.Canonical(definition)
	var short []string
	for _, part := range partsOf(canonical) {
		short = append(short, hash(part.Members.AppendObject(nil))[:4])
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

// Changes returns the parts that differ from the accepted definition, as they are
// now. Where there is no telling which, the one part is the whole definition.
func (t *Tool) Changes(accepted *beaverv1.Fingerprint) (changed []Part) {
	if accepted.GetSha256() == t.Fingerprint.GetSha256() {
		return nil
	}
	before, after := strings.Split(accepted.GetParts(), "."), strings.Split(t.Fingerprint.GetParts(), ".")
	for i, part := range partsOf(t.JSON) {
		if len(before) == len(after) && before[i] != after[i] {
			changed = append(changed, part)
		}
	}
	if changed == nil {
		return []Part{{"definition", call.MembersOf(t.JSON)}}
	}
	return changed
}

// Drift says what differs from the accepted definition, or returns "" if nothing does.
func (t *Tool) Drift(accepted *beaverv1.Fingerprint) string {
	var names []string
	for _, part := range t.Changes(accepted) {
		names = append(names, part.Name)
	}
	return strings.Join(names, " and ")
}
