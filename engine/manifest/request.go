package manifest

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/internal/yamltree"
	"github.com/mcp-beaver/mcp-beaver/engine/route"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

var methods = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

// send makes a request through a connection the tool's action. The tool's hints must be final.
func (s *scope) send(k *connection, method string) *beaverv1.HttpRequest {
	request := &beaverv1.HttpRequest{Upstream: k.name, Method: method}
	s.tool.Action = &beaverv1.Tool_Http{Http: request}
	controls, hints := s.tool.GetControls(), s.tool.GetHints()
	controls.Timeout, controls.CircuitBreaker = k.timeout, k.breaker
	if k.retry.GetAttempts() > 1 && (hints.GetIdempotent() || isIdempotent(method)) {
		controls.Retry = &beaverv1.Retry{Attempts: k.retry.GetAttempts(), Backoff: k.retry.GetBackoff(), Writes: !hints.GetReadOnly()}
	}
	return request
}

func isIdempotent(method string) bool {
	return method == http.MethodGet || method == http.MethodPut || method == http.MethodDelete
}

// hintsOf is what a method implies. Clients are not told, but reviews and approvals go by it.
func hintsOf(method string) *beaverv1.Hints {
	return &beaverv1.Hints{ReadOnly: method == http.MethodGet, Idempotent: isIdempotent(method), Destructive: method == http.MethodDelete, OpenWorld: true}
}

var (
	fullURL = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*:)?//`)
	braces  = strings.NewReplacer("{", "%7B", "}", "%7D")
)

// address sets the request's path, and any query that is written after it. Errors blame v.
func (s *scope) address(request *beaverv1.HttpRequest, v *yamltree.Value, prefix, written string) {
	if fullURL.MatchString(written) {
		v.Errorf("is a full URL; write only what follows the connection's `base_url`")
		return
	}
	path, query, _ := strings.Cut(written, "?")
	if path != "" && path[0] != '/' {
		path = "/" + path
	}
	for _, p := range split(prefix+path, reference) {
		switch parameter := s.parameters[p.name]; {
		case p.literal != "":
			request.Path += braces.Replace(p.literal)
		case p.secret != "": // The operator's own, and it may be several segments, as a webhook's is.
			request.Path += "{" + s.argument(v, p) + "...}"
		case parameter != nil && !parameter.GetRequired() && parameter.GetSchema().GetDefaultJson() == "" && builtIns[p.name] == 0:
			s.refuse(v, "`{{%s}}` may be left out, and a path cannot; make it required, or give it a default", p.name)
		default:
			request.Path += "{" + s.argument(v, p) + "}"
		}
	}
	if _, err := route.Parse(request.GetPath()); err != nil {
		v.Errorf("cannot be used, since %v", err)
	}
	for field := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		name, text, _ := strings.Cut(field, "=")
		pieces := split(text, reference)
		for i := range pieces {
			pieces[i].literal = unescape(v, pieces[i].literal)
		}
		s.addQuery(request, v, unescape(v, name), pieces)
	}
}

func unescape(v *yamltree.Value, escaped string) string {
	text, err := url.QueryUnescape(escaped)
	if err != nil || strings.Contains(escaped, "#") {
		v.Errorf("its query holds a `#`, or a `%%` that starts no escape; write them as `%%23` and `%%25`")
	}
	return text
}

// query replaces the keys that the path has too.
func (s *scope) query(request *beaverv1.HttpRequest, v *yamltree.Value) {
	entries, replaced := v.AsEntries(), map[string]bool{}
	for _, entry := range entries {
		replaced[entry.Name] = true
	}
	request.Query = slices.DeleteFunc(request.Query, func(p *beaverv1.QueryParameter) bool { return replaced[p.GetName()] })
	for _, entry := range entries {
		s.addQuery(request, entry, entry.Name, split(entry.AsScalar(), reference))
	}
	slices.SortStableFunc(request.Query, func(a, b *beaverv1.QueryParameter) int { return cmp.Compare(a.GetName(), b.GetName()) })
}

func (s *scope) addQuery(request *beaverv1.HttpRequest, v *yamltree.Value, name string, pieces []piece) {
	parameter := &beaverv1.QueryParameter{Name: name, Value: s.expression(v, pieces)}
	// Spread out, an object's keys would be parameters of the caller's choosing.
	if len(pieces) == 1 && pieces[0].name != "" && s.parameters[pieces[0].name].GetSchema().GetType() == beaverv1.Type_TYPE_OBJECT {
		parameter.Style = &beaverv1.Style{Layout: beaverv1.Layout_LAYOUT_JSON}
	}
	request.Query = append(request.Query, parameter)
}
