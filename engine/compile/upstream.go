package compile

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	"github.com/mcp-beaver/mcp-beaver/engine/kdl"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Upstream is a proxy as a command line describes it. No error repeats a flag's
// value where that could be a secret.
type Upstream struct {
	URL                                string
	Tools, Headers, OAuthClients, Pins []string
}

// Compile writes the guardfile that says the same, and compiles that.
func (u Upstream) Compile() (*Result, error) {
	if _, err := mcpclient.ParseURL(u.URL); u.URL == "" {
		return nil, errors.New("name the server with --upstream URL, or give an `mcp-upstream` file")
	} else if err != nil {
		return nil, fmt.Errorf("--upstream cannot be used: %w", err)
	}
	nodes, err := u.ClientNodes()
	if err != nil {
		return nil, err
	}
	proxy := kdl.NewNode("mcp-upstream", "upstream").With(kdl.NewNode("url", u.URL))
	allowed := map[string]bool{}
	for _, name := range u.Tools {
		if name = strings.TrimSpace(name); name == "" || allowed[name] {
			return nil, fmt.Errorf("--tool %q is empty, or is given twice", name)
		}
		allowed[name] = true
		proxy.With(kdl.NewNode("can", name))
	}
	result, err := Sources(&beaverv1.Sources{Entry: &beaverv1.File{Name: "flags", Content: kdl.Print(append(nodes, proxy))}}, Options{})
	if err != nil {
		return nil, err
	}
	if proxiedBy(result.Policy).GetEndpoint().Headers, err = u.templates(result.Policy); err != nil {
		return nil, err
	}
	return result, u.Pin(result.Policy)
}

func proxiedBy(policy *beaverv1.Policy) *beaverv1.McpUpstream {
	return policy.GetUpstreams()[0].GetMcp()
}

// ClientNodes returns an `oauth2-client` node for each client.
func (u Upstream) ClientNodes() (nodes []*kdl.Node, _ error) {
	for _, flag := range u.OAuthClients {
		node := kdl.NewNode("oauth2-client")
		for pair := range strings.SplitSeq(flag, ",") {
			key, value, _ := strings.Cut(pair, "=")
			switch key = strings.TrimSpace(key); key {
			case "name":
				node.Args = append(node.Args, kdl.Value{Text: value})
			case "token-url", "client-id", "auth-style":
				node.With(kdl.NewNode(key, value))
			case "scope":
				node.With(kdl.NewNode(key, strings.Fields(value)...))
			case "client-secret":
				pieces, err := SplitTemplate(value)
				if err != nil || len(pieces) != 1 {
					return nil, errors.New("--oauth2-client: write the secret as a reference, such as client-secret={env:NAME}")
				}
				node.With(kdl.NewNode(key, pieces[0].Provider, pieces[0].Text))
			default:
				return nil, errors.New("--oauth2-client takes only name, token-url, client-id, client-secret, scope and auth-style, each as KEY=VALUE")
			}
		}
		nodes = append(nodes, node)
	}
	return nodes, nil
}

// Piece is part of a header's template: text, or with a Provider, an address.
type Piece struct{ Provider, Text string }

// SplitTemplate takes apart text with at least one {provider:address} in it.
func SplitTemplate(template string) (pieces []Piece, _ error) {
	for template != "" {
		text, rest, opened := strings.Cut(template, "{")
		reference, rest, closed := strings.Cut(rest, "}")
		provider, address, _ := strings.Cut(reference, ":")
		if strings.Contains(text, "}") || opened && (!closed || strings.Contains(reference, "{")) {
			return nil, errors.New("its braces do not pair up")
		}
		if text != "" {
			pieces = append(pieces, Piece{Text: text})
		}
		if opened && (address == "" || !slices.Contains([]string{"env", "file", "literal", "oauth2"}, provider)) {
			return nil, errors.New("a reference is {env:NAME}, {file:PATH}, {literal:TEXT} or {oauth2:CLIENT}")
		} else if opened {
			pieces = append(pieces, Piece{provider, address})
		}
		template = rest
	}
	if !slices.ContainsFunc(pieces, func(p Piece) bool { return p.Provider != "" }) {
		return nil, errors.New("it needs a reference such as {env:NAME}, so that no secret stands on a command line")
	}
	return pieces, nil
}

func (u Upstream) templates(policy *beaverv1.Policy) (headers []*beaverv1.NamedTemplate, _ error) {
	for _, flag := range u.Headers {
		name, template, _ := strings.Cut(flag, "=")
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(template) {
			return nil, errors.New("--upstream-header takes NAME=TEMPLATE on one line, with no space or `:` in the name")
		}
		header := &beaverv1.NamedTemplate{Name: http.CanonicalHeaderKey(name), Value: new(beaverv1.Template)}
		pieces, err := SplitTemplate(template)
		if slices.ContainsFunc(headers, func(other *beaverv1.NamedTemplate) bool { return other.GetName() == header.GetName() }) {
			err = errors.New("it is given twice")
		}
		for _, piece := range pieces {
			isClient := func(client *beaverv1.OAuthClient) bool { return client.GetName() == piece.Text }
			if piece.Provider == "oauth2" && !slices.ContainsFunc(policy.GetOauthClients(), isClient) {
				err = fmt.Errorf("there is no --oauth2-client named %q", piece.Text)
			}
			header.Value.Parts = append(header.Value.Parts, piece.part())
		}
		if err != nil {
			return nil, fmt.Errorf("--upstream-header: %w", err)
		}
		headers = append(headers, header)
	}
	return headers, nil
}

func (p Piece) part() *beaverv1.TemplatePart {
	if p.Provider == "" {
		return ir.TextPart(p.Text)
	}
	return ir.ValuePart(ir.Value(p.Provider, p.Text))
}

// Pin adds the pins to a proxy's policy, unless it has its own.
func (u Upstream) Pin(policy *beaverv1.Policy) error {
	if u.Pins != nil && slices.ContainsFunc(policy.GetTools(), func(t *beaverv1.Tool) bool { return t.GetControls().GetPins() != nil }) {
		return errors.New("the file has `pin` nodes; put every pin there, and drop --pin")
	}
	given := map[string]string{}
	for _, flag := range u.Pins {
		target, value, _ := strings.Cut(flag, "=")
		name, argument, _ := strings.Cut(target, ".")
		at := slices.IndexFunc(policy.GetTools(), func(t *beaverv1.Tool) bool { return t.GetName() == name && t.GetMcp() != nil })
		switch earlier := given[target]; {
		case name == "" || argument == "" || value == "":
			return errors.New("--pin takes TOOL.ARG=VALUE, with none of the three empty")
		case at < 0:
			return fmt.Errorf("--pin names the tool %q, which is not allowed", name)
		case earlier == "":
			controls := policy.GetTools()[at].GetControls()
			given[target], controls.Pins = value, append(controls.Pins, &beaverv1.Pin{Argument: argument, Value: ir.Value("literal", value)})
		case earlier != value:
			return fmt.Errorf("--pin gives %s two different values", target)
		}
	}
	return nil
}
