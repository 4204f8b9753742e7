package diff

import (
	"slices"

	"google.golang.org/protobuf/proto"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func (r report) request(old, now *beaverv1.HttpRequest) {
	if old.GetMethod() != now.GetMethod() || old.GetPath() != now.GetPath() {
		r.add(Widens, "now sends %s %s, not %s %s", now.GetMethod(), now.GetPath(), old.GetMethod(), old.GetPath())
	}
	if old.GetUpstream() != now.GetUpstream() {
		r.add(Widens, "now goes to upstream %s, not %s", now.GetUpstream(), old.GetUpstream())
	}
	for name, v := range match(old.GetQuery(), now.GetQuery(), (*beaverv1.QueryParameter).GetName) {
		if !proto.Equal(v.old, v.now) {
			r.add(Widens, "query parameter %q %s", name, fate(v))
		}
	}
	r.body(old.GetBody(), now.GetBody())
	for _, route := range without(old.GetExcludedPaths(), now.GetExcludedPaths()) {
		r.guard(true, false, "keeps clear of the route "+route)
	}
	for _, route := range without(now.GetExcludedPaths(), old.GetExcludedPaths()) {
		r.guard(false, true, "keeps clear of the route "+route)
	}
	r.rest(old, now, "method", "path", "upstream", "query", "body", "excluded_paths")
}

func (r report) body(old, now *beaverv1.Expression) {
	if proto.Equal(old, now) {
		return
	}
	a, b := old.GetObject(), now.GetObject()
	if a == nil || b == nil {
		r.add(Widens, "the request's body %s", fate(versions[beaverv1.Expression]{old, now}))
		return
	}
	for name, v := range match(a.GetMembers(), b.GetMembers(), (*beaverv1.Member).GetName) {
		if !proto.Equal(v.old, v.now) {
			r.add(Widens, "what the body holds under %q %s", name, fate(v))
		}
	}
	r.within("its body").rest(a, b, "members")
	r.rest(old, now, "object")
}

// withoutArguments returns a tool's request, less the parts that only carry an
// argument or a pin which the other version lacks. Those are judged as such.
func withoutArguments(tool, other *beaverv1.Tool) *beaverv1.HttpRequest {
	lacking := map[string]bool{}
	for _, name := range without(argumentNames(tool), argumentNames(other)) {
		lacking[name] = true
	}
	carries := func(e *beaverv1.Expression) bool {
		keys := e.GetArgument().GetKeys()
		return len(keys) > 0 && lacking[keys[0]]
	}
	parameterCarries := func(p *beaverv1.Parameter) bool { return carries(p.GetValue()) }

	request := proto.CloneOf(tool.GetHttp())
	request.Query = slices.DeleteFunc(request.Query, func(p *beaverv1.QueryParameter) bool { return carries(p.GetValue()) })
	request.Headers = slices.DeleteFunc(request.Headers, parameterCarries)
	request.Cookies = slices.DeleteFunc(request.Cookies, parameterCarries)
	if object := request.GetBody().GetObject(); object != nil {
		object.Members = slices.DeleteFunc(object.Members, func(m *beaverv1.Member) bool { return carries(m.GetValue()) })
		if len(object.Members) == 0 && object.GetAbsentWhenEmpty() {
			request.Body = nil
		}
	}
	return request
}

func argumentNames(tool *beaverv1.Tool) (names []string) {
	for _, property := range tool.GetInput().GetProperties() {
		names = append(names, property.GetName())
	}
	for _, pin := range tool.GetControls().GetPins() {
		names = append(names, pin.GetArgument())
	}
	return names
}
