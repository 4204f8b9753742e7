package guardfile

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// maxInstructions is in bytes. Hosts put instructions in every conversation.
const maxInstructions = 500

func (c *compiler) instructions(n *node) {
	var text paragraph
	n.read(needed(many("text", text.add)))
	switch c.policy.Instructions = strings.TrimSpace(text.String()); {
	case len(c.policy.GetInstructions()) > maxInstructions:
		n.errorf("the instructions are %d bytes, over the limit of %d; move the detail to a `resource`", len(c.policy.GetInstructions()), maxInstructions)
	case c.policy.GetInstructions() == "" && text != nil:
		n.errorf("the instructions are empty; write some, or remove the node")
	}
}

func (c *compiler) icon(n *node) {
	icon := &beaverv1.Icon{Src: n.word(`"URL"`), MimeType: n.option("mime")}
	if sizes := n.option("sizes"); sizes != "" {
		icon.Sizes = []string{sizes}
	}
	if data, ok := strings.CutPrefix(icon.GetSrc(), "data:"); ok {
		icon.MimeType = cmp.Or(icon.GetMimeType(), data[:max(strings.IndexAny(data, ";,"), 0)])
	}
	c.policy.Icons = append(c.policy.Icons, icon)
}

func (c *compiler) resource(n *node) {
	resource := &beaverv1.Resource{Name: n.name(), Title: n.option("title"), MimeType: cmp.Or(n.option("mime"), "text/plain")}
	if written := n.number("priority"); written != "" {
		priority, _ := strconv.ParseFloat(written, 64) // Out of range, it gives an infinity.
		if resource.Priority = &priority; priority < 0 || priority > 1 {
			n.errorf("`priority` is out of range; use a number from 0 to 1")
		}
	}
	var text paragraph
	n.read(
		once("description", func(n *node) { resource.Description = n.text() }),
		many("audience", func(n *node) {
			resource.Audience = n.distinct(resource.GetAudience(), "audience", "assistant", "user")
		}),
		needed(many("text", text.add)),
	)
	resource.Text = text.String()
	if !n.has("audience") {
		n.warnf("the resource `%s` has no `audience`, so many hosts will not show it to the model; add `audience \"assistant\"`", resource.GetName())
	}
	c.addResource(n, resource)
}

// distinct appends the node's arguments to list. Each is one of the choices, and new.
func (n *node) distinct(list []string, what string, choices ...string) []string {
	if n.words(1, unbounded, strings.Join(choices, "|")+"...") == nil {
		return list
	}
	for _, arg := range n.Args {
		if slices.Contains(list, arg.Text) {
			n.errorAt(arg.Pos, "`%s` is given twice; keep one", arg.Text)
		} else if n.oneOf(arg, what, choices...) != "" {
			list = append(list, arg.Text)
		}
	}
	return list
}

func (c *compiler) addResource(n *node, resource *beaverv1.Resource) {
	n.need("uri", `"scheme://name"`)
	if resource.Uri = n.option("uri"); resource.GetUri() == "" {
		return
	}
	if parsed, err := url.Parse(resource.GetUri()); err != nil || parsed.Scheme == "" {
		n.errorf("`uri` is not a URI; write one such as `docs://guide/start`")
	} else if c.claim(n, "the URI `%s`", resource.GetUri()) {
		c.policy.Resources = append(c.policy.Resources, resource)
	}
}

func (c *compiler) prompt(n *node) {
	prompt := &beaverv1.Prompt{Name: n.name(), Title: n.option("title")}
	var text paragraph
	n.read(
		once("description", func(n *node) { prompt.Description = n.text() }),
		many("argument", func(n *node) {
			a := &beaverv1.PromptArgument{Name: n.name(), Title: n.option("title"), Description: n.option("description"), Required: n.flag("required")}
			if c.claim(n, "the argument `%s` of the prompt `%s`", a.GetName(), prompt.GetName()) {
				prompt.Arguments = append(prompt.Arguments, a)
			}
		}),
		needed(many("text", text.add)),
	)
	if prompt.Text = text.String(); c.claim(n, "the prompt `%s`", prompt.GetName()) {
		c.policy.Prompts = append(c.policy.Prompts, prompt)
	}
}
