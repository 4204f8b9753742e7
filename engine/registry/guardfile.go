package registry

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	"github.com/mcp-beaver/mcp-beaver/engine/kdl"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const maxInstructions = 400

// access is the nodes that give a server its credential, as text.
type access struct{ clients, auth string }

func accessOf(flags compile.Upstream) (a access, _ error) {
	clients, err := flags.ClientNodes()
	if a.clients = string(kdl.Print(clients)); err != nil || len(flags.Headers) == 0 {
		return a, err
	}
	name, template, _ := strings.Cut(flags.Headers[0], "=")
	pieces, err := compile.SplitTemplate(template)
	if err != nil {
		return a, fmt.Errorf("--upstream-header: %w", err)
	}
	auth := kdl.NewNode("auth", "header-token").With(kdl.NewNode("header", name))
	if pieces[0].Provider == "" {
		auth.With(kdl.NewNode("prefix", pieces[0].Text))
		pieces = pieces[1:]
	}
	if len(flags.Headers) > 1 || len(pieces) > 1 {
		return a, errors.New("a guardfile holds one --upstream-header, of the form 'NAME=prefix{provider:address}'")
	}
	for line := range bytes.Lines(kdl.Print([]*kdl.Node{auth.With(kdl.NewNode("value", pieces[0].Provider, pieces[0].Text))})) {
		a.auth += "    " + string(line)
	}
	return a, nil
}

// quote writes text as a KDL string on one line, so it is safe in a comment too.
func quote(text string) string {
	written := strings.TrimSpace(string(kdl.Print([]*kdl.Node{kdl.NewNode(text)})))
	if written == text {
		return `"` + text + `"`
	}
	return written
}

// guardfile returns the file that fronts the server, once it is known to compile.
func (s *Server) guardfile(scope Scope, a access) ([]byte, *beaverv1.Policy, error) {
	hints := countHints(s.Tools)
	allowed, unnameable := scope.choose(s.Tools)

	file := fmt.Appendf(nil, "// %s\n// When first pulled: %d tools (%d read-only, %d writing, %d silent), %d allowed at scope %s.\n",
		quote(s.Name), len(s.Tools), hints.Reading, hints.Writing, hints.Silent, len(allowed), scope)
	if unnameable > 0 {
		file = fmt.Appendf(file, "// Left out for their names, which cannot be served: %d.\n", unnameable)
	}
	file = append(file, "// The hints are the server's own word. `mcp-beaver pull --update FILE` accepts a changed tool.\n"...)
	if description := cut(OneLine(s.Description), maxInstructions); description != "" {
		file = fmt.Appendf(file, "instructions {\n    text %s\n}\n", quote(description))
	}
	file = fmt.Appendf(file, "%smcp-upstream %s {\n    url %s\n    transport streamable-http\n    annotation-coverage %s annotated=%d silent=%d\n%s",
		a.clients, quote(s.Name), quote(s.URL), hints.Coverage(), hints.Reading+hints.Writing, hints.Silent, a.auth)
	for _, t := range allowed {
		if file = fmt.Appendf(file, "    can %s", quote(t.Name)); t.Sha256 != "" {
			file = fmt.Appendf(file, " sha256=%s parts=%s", quote(t.Sha256), quote(t.Parts))
		}
		file = append(file, '\n')
	}
	file = append(file, "}\n"...)
	policy, err := compileText("guardfile", file)
	return file, policy, err
}

func compileText(name string, text []byte) (*beaverv1.Policy, error) {
	result, err := compile.Sources(&beaverv1.Sources{Entry: &beaverv1.File{Name: name, Content: text}}, compile.Options{})
	return result.Policy, err
}
