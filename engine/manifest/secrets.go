package manifest

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"

	"github.com/mcp-beaver/mcp-beaver/engine/diagnostic"
	"github.com/mcp-beaver/mcp-beaver/engine/internal/yamltree"
	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

var (
	secretName      = regexp.MustCompile(`^[A-Z0-9_]+$`)
	secretReference = regexp.MustCompile(`\$\{SECRETS\.([A-Z0-9_]+)\}`)
	// nearReference matches whatever was meant as a reference, however it is misspelt.
	nearReference = regexp.MustCompile(`(?i)\$\{[\s{]*secrets?\s*\.[^}]*\}?`)
)

func (c *compiler) declareSecret(v *yamltree.Value) {
	form := v.AsBlock("label", "type", "required", "sensitive", "description", "placeholder", "group", "docs_url")
	form.Need("label").AsString()
	form.Need("type").AsOneOf("string", "api_key", "token", "email", "url", "password", "oauth_token", "custom")
	form.Get("sensitive").AsFlag(false)
	for _, key := range []string{"description", "placeholder", "group"} {
		form.Get(key).AsString()
	}
	if link := form.Get("docs_url"); link.Expect(yamltree.String) {
		if parsed, err := url.Parse(link.Text); err != nil || parsed.Scheme == "" {
			link.Errorf("is not a URL; write one such as `https://example.com/keys`")
		}
	}
	if !secretName.MatchString(v.Name) {
		v.Warnf("nothing can refer to this secret; name it with A-Z, 0-9 and `_`")
	}
	declared := &beaverv1.DeclaredSecret{Name: v.Name, Value: secretValue(v.Name), Required: form.Get("required").AsFlag(false)}
	c.secrets[v.Name], c.Policy.Secrets = declared, append(c.Policy.Secrets, declared)
}

// secretValue is the environment variable of that name or, in a fleet, the vault's secret.
func secretValue(name string) *beaverv1.Value {
	return &beaverv1.Value{Sources: slices.Concat(ir.Value("env", name).GetSources(), ir.Value("vault", name).GetSources())}
}

func (c *compiler) checkSecretReferences(v *yamltree.Value) {
	for _, written := range []string{v.Name, v.Text} {
		for _, near := range nearReference.FindAllString(written, -1) {
			switch match := secretReference.FindStringSubmatch(near); {
			case match == nil || match[0] != near:
				c.refuse(v, "`%.60s` is not a reference to a secret; write `${SECRETS.NAME}`, with only A-Z, 0-9 and `_` in the name", near)
			case c.secrets[match[1]] == nil:
				c.refuse(v, "the secret `%.100s` is not declared under `secrets`; %s", match[1], diagnostic.SuggestKey(&c.references, match[1], c.secrets))
			}
		}
	}
}

// prose returns a string that clients get to read.
func prose(v *yamltree.Value) string {
	public(v)
	return v.AsString()
}

// public refuses a reference to a secret anywhere in a value that clients get to read.
func public(whole *yamltree.Value) {
	for v := range whole.All {
		if secretReference.MatchString(v.Text) {
			v.Errorf("clients read this, so it cannot hold a secret; remove the reference")
		}
	}
}

// withSecrets returns the value of text that may refer to secrets. A server does
// not start without those, since every request through it would fail.
func (c *compiler) withSecrets(written string, base64 bool) *beaverv1.Value {
	template := &beaverv1.Template{Base64: base64}
	for _, p := range split(written, secretReference) {
		part := ir.TextPart(p.literal)
		if declared := c.secrets[p.secret]; declared != nil && p.secret != "" {
			part, declared.Required = ir.ValuePart(declared.GetValue()), true
		}
		template.Parts = append(template.Parts, part)
	}
	if parts := template.GetParts(); len(parts) == 1 && !base64 {
		return cmp.Or(parts[0].GetValue(), ir.Value("literal", written))
	}
	return &beaverv1.Value{Sources: []*beaverv1.Source{{From: &beaverv1.Source_Template{Template: template}}}}
}
