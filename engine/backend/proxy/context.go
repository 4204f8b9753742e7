package proxy

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/route"
)

// ErrNotOffered is the failure of a request for a resource or a prompt that the
// policy does not name. It reads the same whether or not the upstream has it.
var ErrNotOffered = call.Failf(call.Refused, "this server does not offer that")

// plan is a call.Backend.
type plan func(*call.Call) (call.Exchange, error)

func (p plan) Plan(c *call.Call) (call.Exchange, error) { return p(c) }

// Methods returns a backend for each MCP method, beside tools/call, that the policy
// opens. A call's arguments are that method's params.
func (a *Allowlist) Methods() map[string]call.Backend {
	methods := map[string]call.Backend{}
	readable := a.readable
	isPrompt := func(name string) bool { return slices.Contains(a.spec.GetPrompts(), name) }
	if len(a.spec.GetReadableUris()) > 0 {
		methods["resources/list"] = a.list("resources", "resources/list", "resources", "uri", readable)
		methods["resources/templates/list"] = a.list("resources", "resources/templates/list", "resourceTemplates", "uriTemplate", readable)
		methods["resources/read"] = a.pass("resources/read", "uri", readable)
	}
	if len(a.spec.GetPrompts()) > 0 {
		methods["prompts/list"] = a.list("prompts", "prompts/list", "prompts", "name", isPrompt)
		methods["prompts/get"] = a.pass("prompts/get", "name", isPrompt)
	}
	if len(methods) > 0 {
		methods["completion/complete"] = plan(func(c *call.Call) (call.Exchange, error) {
			return a.complete(c, map[string]reference{"ref/prompt": {"name", isPrompt}, "ref/resource": {"uri", readable}})
		})
	}
	return methods
}

// uriMatcher reads * as any text. A URI that climbs matches nothing, since the
// upstream could resolve it to one outside the glob.
func uriMatcher(globs []string) func(string) bool {
	alternatives := make([]string, len(globs))
	for i, glob := range globs {
		alternatives[i] = strings.ReplaceAll(regexp.QuoteMeta(glob), `\*`, `[^\x00-\x1f]*`)
	}
	expression := regexp.MustCompile("^(?:" + strings.Join(alternatives, "|") + ")$")
	return func(uri string) bool {
		path, _, _ := strings.Cut(strings.ReplaceAll(uri, "#", "?"), "?")
		return uri != "" && expression.MatchString(uri) && !route.Climbs(uri) && !route.Climbs(strings.TrimSpace(path))
	}
}

// Readable reports whether the policy lets a resource be read.
func (a *Allowlist) Readable(uri string) bool { return a.readable(uri) }

// MayAnnounce reports false if the upstream is known not to announce updates to its resources.
func (a *Allowlist) MayAnnounce(ctx context.Context) bool {
	state, err := a.upstream.connected(ctx)
	return err != nil || state.Session.AnnouncesUpdates()
}

// Follow calls updated whenever a readable resource may have changed, until it is stopped.
func (a *Allowlist) Follow(uri string, updated func()) (stop func()) {
	return a.upstream.Follow(uri, updated)
}

func (a *Allowlist) pass(method, key string, allowed func(string) bool) call.Backend {
	return plan(func(c *call.Call) (call.Exchange, error) {
		name := rawjson.Text(c.Arguments.Get(key))
		if !allowed(name) {
			return nil, ErrNotOffered
		}
		return &exchange{upstream: a.upstream, call: c, method: method, name: name, params: c.Arguments}, nil
	})
}

// reference is a kind of thing whose arguments can be completed.
type reference struct {
	key     string
	allowed func(string) bool
}

// complete writes the reference afresh, so that the upstream sees only the part that was checked.
func (a *Allowlist) complete(c *call.Call, kinds map[string]reference) (call.Exchange, error) {
	ref := call.MembersOf(c.Arguments.Get("ref"))
	kind, known := kinds[rawjson.Text(ref.Get("type"))]
	if !known || !kind.allowed(rawjson.Text(ref.Get(kind.key))) {
		return nil, ErrNotOffered
	}
	checked := call.Arguments{{Name: "type", JSON: ref.Get("type")}, {Name: kind.key, JSON: ref.Get(kind.key)}}
	return &exchange{upstream: a.upstream, call: c, method: "completion/complete", params: c.Arguments.With("ref", checked.AppendObject(nil))}, nil
}

// listing reads one of the upstream's lists whole, and keeps the allowed entries.
type listing struct {
	upstream                       *Upstream
	capability, method, key, field string
	allowed                        func(string) bool
}

func (a *Allowlist) list(capability, method, key, field string, allowed func(string) bool) call.Backend {
	l := &listing{a.upstream, capability, method, key, field, allowed}
	return plan(func(*call.Call) (call.Exchange, error) { return l, nil })
}

func (l *listing) Perform(ctx context.Context, _ *buffer.Claim) (*call.Reply, error) {
	state, err := l.upstream.connected(ctx)
	if err != nil {
		return nil, err
	}
	var entries [][]byte
	if state.Session.Offers(l.capability) {
		if entries, err = state.Session.List(ctx, l.method, l.key); err != nil {
			return nil, call.Failf(call.UpstreamFailed, "the upstream could not be listed: %v", err)
		}
	}
	entries = slices.DeleteFunc(entries, func(entry []byte) bool { return !l.allowed(rawjson.Text(rawjson.Member(entry, l.field))) })
	list := slices.Concat([]byte("["), bytes.Join(entries, []byte(",")), []byte("]"))
	return &call.Reply{Result: &call.Result{Relayed: call.Arguments{{Name: l.key, JSON: list}}}}, nil
}
