package agent

import (
	"regexp"

	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// keyLength is the length from which a query's value is taken for a key, whatever its name.
const keyLength = 16

// Masking every fixed value would corrupt results that hold "production" or a path.
var (
	credentialName = regexp.MustCompile(`(?i)auth|key|token|secret|pass|cookie|credential|session|signature|jwt|dsn|(^|[-_])pat$`)
	schemed        = regexp.MustCompile(`(?is)^((?:bearer|basic|token|api-?key) +)?(.*)$`)
	queryValue     = regexp.MustCompile(`[?&]([^=&#]*)=([^&#]+)`)
)

// MaskedValue returns a header's or a variable's template. A credential that is
// written out in it becomes a value, which is masked as a referenced one is.
func MaskedValue(name string, t *beaverv1.Template) *beaverv1.Template {
	if len(t.GetParts()) != 1 || t.GetParts()[0].GetText() == "" {
		return t
	}
	parts := schemed.FindStringSubmatch(t.GetParts()[0].GetText())
	if parts[2] == "" || parts[1] == "" && !credentialName.MatchString(name) {
		return t
	}
	return ir.Template(ir.TextPart(parts[1]), ir.ValuePart(ir.Value("literal", parts[2])))
}

// MaskedURL does the same for the keys in a URL's query.
func MaskedURL(t *beaverv1.Template) *beaverv1.Template {
	masked := new(beaverv1.Template)
	for _, part := range t.GetParts() {
		text, done := part.GetText(), 0
		for _, at := range queryValue.FindAllStringSubmatchIndex(text, -1) {
			if at[5]-at[4] >= keyLength || credentialName.MatchString(text[at[2]:at[3]]) {
				masked.Parts, done = append(masked.Parts, ir.TextPart(text[done:at[4]]), ir.ValuePart(ir.Value("literal", text[at[4]:at[5]]))), at[5]
			}
		}
		if done > 0 {
			part = ir.TextPart(text[done:])
		}
		masked.Parts = append(masked.Parts, part)
	}
	return masked
}
