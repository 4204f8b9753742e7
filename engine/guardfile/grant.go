package guardfile

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// grant is a tool in the making.
type grant struct {
	*sentence
	// resource is the sentence's, or what its wildcard stands for.
	resource string
	tool     *beaverv1.Tool
	// operation is the same for two grants that do the same thing upstream.
	operation string
	effects   []effect
	// restates are the inherited grants of its name that it stands in place of.
	restates []*grant
	// document is nil unless the grant is for GraphQL.
	document *graphQLDocument
	// reads is set when the operation changes nothing, so that it may be cached.
	reads bool

	inputs map[string]*node
	// sentAs finds arguments by a name that they go by, here or upstream.
	sentAs map[string][]*beaverv1.ArgumentPath
	// mapped is set when `map` builds the body.
	mapped   bool
	failWhen *node
}

func newGrant(s *sentence, resource string) *grant {
	name := s.verb + "_" + resource
	return &grant{
		sentence: s, resource: resource, inputs: map[string]*node{}, sentAs: map[string][]*beaverv1.ArgumentPath{},
		tool: &beaverv1.Tool{
			Name:        name,
			Title:       titleOf(name),
			Description: titleOf(name) + ".",
			Hints:       &beaverv1.Hints{OpenWorld: true, Destructive: methodOf(s.verb) == http.MethodDelete},
			Input:       &beaverv1.Schema{Type: beaverv1.Type_TYPE_OBJECT},
			Controls:    new(beaverv1.Controls),
			Shaping:     new(beaverv1.Shaping),
		},
	}
}

// send makes an HTTP request the grant's action. Its method and path must be final.
func (g *grant) send(request *beaverv1.HttpRequest) {
	g.tool.Action = &beaverv1.Tool_Http{Http: request}
	method, hints := request.GetMethod(), g.tool.GetHints()
	hints.ReadOnly = method == http.MethodGet || method == http.MethodHead
	hints.Idempotent = hints.GetReadOnly() || method == http.MethodPut || method == http.MethodDelete
	hints.Destructive = hints.GetDestructive() || method == http.MethodDelete
	g.reads = hints.GetReadOnly() || method == http.MethodPost && methodOf(g.verb) == http.MethodGet
	g.operation = operationOf(method, request.GetPath())
}

var placeholder = regexp.MustCompile(`\{[^}]*\}`)

// operationOf ignores what a route's parameters are called.
func operationOf(method, path string) string {
	return method + " " + strings.TrimRight(placeholder.ReplaceAllString(path, "{}"), "/")
}

// declare adds a top-level input, which n states.
func (c *compiler) declare(g *grant, n *node, input *beaverv1.Property) {
	name := input.GetName()
	if first := g.inputs[name]; first != nil {
		n.errorf("`%s` is already an input, stated at %v; rename one (a query field can keep its name upstream with `upstream=`)", name, first.place())
	} else if name != "" {
		g.inputs[name] = n
		g.tool.Input.Properties = append(g.tool.Input.Properties, input)
		g.alias(name, name)
		c.note(n, g.tool, call.Rule{Kind: call.InputRule, Subject: name})
	}
}

// alias records that `restrict name` binds the argument at keys.
func (g *grant) alias(name string, keys ...string) {
	if !slices.ContainsFunc(g.sentAs[name], func(known *beaverv1.ArgumentPath) bool { return slices.Equal(known.GetKeys(), keys) }) {
		g.sentAs[name] = append(g.sentAs[name], &beaverv1.ArgumentPath{Keys: keys})
	}
}

// methodOf returns the method that a verb stands for, or "" if it is not a known verb.
func methodOf(verb string) string {
	switch {
	case strings.HasPrefix(verb, "list-"):
		return http.MethodGet
	case strings.HasPrefix(verb, "create-on-"):
		return http.MethodPost
	}
	return verbMethods[verb]
}

var verbMethods = map[string]string{
	"get": http.MethodGet, "view": http.MethodGet, "list": http.MethodGet, "search": http.MethodGet,
	"create": http.MethodPost, "add": http.MethodPost, "comment": http.MethodPost, "pin": http.MethodPost,
	"edit": http.MethodPatch, "close": http.MethodPatch, "reopen": http.MethodPatch, "archive": http.MethodPatch, "unarchive": http.MethodPatch,
	"set":    http.MethodPut,
	"delete": http.MethodDelete, "remove": http.MethodDelete,
}

var spaces = strings.NewReplacer("_", " ", "-", " ")

func titleOf(name string) string {
	first, width := utf8.DecodeRuneInString(name)
	return spaces.Replace(fmt.Sprintf("%c%s", unicode.ToUpper(first), name[width:]))
}

var portableName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

func checkToolName(n *node, name string) {
	switch {
	case strings.ContainsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }):
		n.errorf("a tool's name cannot hold a space or a control character; use `-` or `_`")
	case !portableName.MatchString(name):
		n.warnf("many hosts refuse the tool name `%.100s`; keep to 64 letters, digits, `_` and `-`", name)
	}
}

func sortQuery(request *beaverv1.HttpRequest) {
	slices.SortStableFunc(request.Query, func(a, b *beaverv1.QueryParameter) int { return cmp.Compare(a.GetName(), b.GetName()) })
}
