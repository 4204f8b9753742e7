// Package scaffold writes a first guardfile for an API document.
package scaffold

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/rest"
	"github.com/mcp-beaver/mcp-beaver/engine/kdl"
	"github.com/mcp-beaver/mcp-beaver/engine/openapi"
)

// Options say what the guardfile is for, and what it grants.
type Options struct {
	// Name is the server's, and Spec is the document's file name.
	Name, Spec string
	// BaseURL replaces the document's server.
	BaseURL string
	Filter
}

// Result is a guardfile.
type Result struct {
	Text    []byte
	Granted int
	// LeftOut names each chosen operation that cannot be served, with the reason.
	LeftOut []string
	// Variables are those of the environment that serving it needs.
	Variables []string
}

// draft is a guardfile that is being written.
type draft struct {
	Result
	document *openapi.Document
	options  Options
	// prefix starts the name of each variable.
	prefix string
}

var notInVariable = regexp.MustCompile(`[^A-Z0-9]+`)

func variableName(text string) string {
	return strings.Trim(notInVariable.ReplaceAllString(strings.ToUpper(text), "_"), "_")
}

// Write returns a guardfile with one grant for each operation that the filter chooses.
func Write(document *openapi.Document, o Options) (*Result, error) {
	chosen, err := o.choose(document.Operations)
	if err != nil {
		return nil, err
	}
	d := &draft{document: document, options: o, prefix: cmp.Or(strings.TrimLeft(variableName(o.Name), "0123456789_"), "API")}
	d.comment(0, "What an agent may do with "+cmp.Or(document.Title, "this API")+".")
	d.comment(0, "Each `can` is one tool. Delete those that it does not need.")
	d.line(0, "wrap ward mcp %s {", quote(o.Name))
	d.line(1, "spec %s", quote(o.Spec))
	base := d.baseURL()
	d.auth(chosen)
	d.restriction(chosen)
	d.grants(chosen, base)
	d.line(0, "}")
	if d.Granted == 0 {
		return nil, fmt.Errorf("none of the chosen operations can be granted:\n%s", strings.Join(d.LeftOut, "\n"))
	}
	return &d.Result, nil
}

// baseURL returns the URL if it is known.
func (d *draft) baseURL() string {
	url := d.options.BaseURL
	if servers := d.document.Servers(); url == "" && len(servers) > 0 {
		if _, err := rest.ParseBaseURL(servers[0]); err == nil {
			url = servers[0]
		}
	}
	if url != "" {
		d.line(1, "base-url %s", quote(url))
		return url
	}
	d.comment(1, "The document names no server. Set this to a URL such as https://HOST"+d.document.BasePath())
	d.line(1, "base-url { %s }", d.fromEnvironment("URL"))
	return ""
}

func (d *draft) fromEnvironment(suffix string) string {
	name := d.prefix + "_" + suffix
	d.Variables = append(d.Variables, name)
	return "value env " + quote(name)
}

// restriction suggests a rule for the parameter that leads the most paths.
func (d *draft) restriction(chosen []*openapi.Operation) {
	counts, commonest := map[string]int{}, ""
	for _, o := range chosen {
		for _, segment := range o.Segments {
			if openapi.IsParameter(segment) {
				if counts[segment]++; counts[segment] > counts[commonest] {
					commonest = segment
				}
				break
			}
		}
	}
	if commonest != "" {
		d.line(0, "")
		d.comment(1, "To confine every tool that takes this parameter:")
		d.comment(1, "restrict "+quote(strings.Trim(commonest, "{}"))+` matches "example-*"`)
	}
}

func (d *draft) line(depth int, format string, args ...any) {
	d.Text = fmt.Appendf(d.Text, strings.Repeat("    ", depth)+format+"\n", args...)
}

func (d *draft) comment(depth int, text string) { d.line(depth, "// %s", oneLine(text)) }

// oneLine keeps a document's words from ending a comment, or steering a terminal.
func oneLine(text string) string {
	const most = 300
	return fmt.Sprintf("%.*s", most, strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " "))
}

// quote returns text as a KDL string.
func quote(text string) string {
	const name = "n"
	printed := kdl.Print([]*kdl.Node{{Name: name, Args: []kdl.Value{{Kind: kdl.String, Text: text}}}})
	return strings.TrimSpace(string(printed[len(name):]))
}
