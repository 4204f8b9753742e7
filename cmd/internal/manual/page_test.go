package manual

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// page is a Markdown file, as far as it can be wrong.
type page struct {
	// path starts at the repository's root.
	path         string
	anchors      map[string]bool
	links, spans []excerpt
	blocks       []block
	faults       []string
}

type excerpt struct {
	line int
	text string
}

type block struct {
	excerpt
	language string
	options  map[string]string
}

func (p *page) faultf(line int, format string, args ...any) {
	p.faults = append(p.faults, fmt.Sprintf("%s:%d: %s", p.path, line, fmt.Sprintf(format, args...)))
}

func parsePage(path string, source []byte) *page {
	p := &page{path: path, anchors: map[string]bool{}}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		line := 1 + bytes.Count(source[:max(node.Pos(), 0)], []byte("\n"))
		switch node := node.(type) {
		case *ast.Heading:
			p.addAnchor(words(node, source))
		case *ast.Link:
			p.links = append(p.links, excerpt{line, string(node.Destination)})
		case *ast.Image:
			p.links = append(p.links, excerpt{line, string(node.Destination)})
		case *ast.CodeSpan:
			p.spans = append(p.spans, excerpt{line, words(node, source)})
		case *ast.CodeBlock:
			p.faultf(line, "an indented block cannot be checked; fence it")
		case *ast.FencedCodeBlock:
			b := block{excerpt{line, string(node.Lines().Value(source))}, string(node.Language(source)), map[string]string{}}
			if node.Info != nil {
				for _, option := range strings.Fields(string(node.Info.Value(source)))[1:] {
					name, value, _ := strings.Cut(option, "=")
					b.options[name] = value
				}
			}
			p.blocks = append(p.blocks, b)
		}
		return ast.WalkContinue, nil
	})
	return p
}

func words(node ast.Node, source []byte) string {
	if leaf, isText := node.(*ast.Text); isText {
		return strings.ReplaceAll(string(leaf.Value(source)), "\n", " ")
	}
	var all strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all.WriteString(words(child, source))
	}
	return all.String()
}

var notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

// addAnchor names a heading as GitHub does.
func (p *page) addAnchor(heading string) {
	plain := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	anchor := plain
	for n := 1; p.anchors[anchor]; n++ {
		anchor = fmt.Sprintf("%s-%d", plain, n)
	}
	p.anchors[anchor] = true
}

// code returns the spans and the shell commands.
func (p *page) code() []excerpt {
	code := slices.Clone(p.spans)
	for _, b := range p.blocks {
		for _, s := range b.steps() {
			code = append(code, s.excerpt)
		}
	}
	return code
}

// step is one command of a shell block.
type step struct {
	excerpt
	// shown is the output that a console block gives for it.
	shown string
}

func (b block) steps() (steps []step) {
	if b.language != "sh" && b.language != "console" {
		return nil
	}
	for i, line := range strings.Split(strings.TrimSpace(b.text), "\n") {
		command, prompted := strings.CutPrefix(line, "$ ")
		switch last := len(steps) - 1; {
		case last >= 0 && strings.HasSuffix(steps[last].text, `\`):
			steps[last].text = strings.TrimSuffix(steps[last].text, `\`) + line
		case last >= 0 && b.language == "console" && !prompted:
			steps[last].shown += line + "\n"
		default:
			steps = append(steps, step{excerpt: excerpt{b.line + 1 + i, command}})
		}
	}
	return steps
}
