package diff

import (
	"cmp"
	"fmt"
	"math/big"
	"net/http"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/rest"
	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func (r report) upstream(old, now *beaverv1.Upstream, tools []*beaverv1.Tool) {
	switch {
	case now == nil:
		r.add(Narrows, "removed")
	case old == nil && now.GetHttp() != nil:
		r.add(Widens, "new, at %s", address(now.GetHttp().GetBaseUrl()))
		r.credentials(nil, now.GetHttp().GetCredentials(), tools)
	case old == nil && now.GetDatabase() != nil:
		r.add(Widens, "new database, from %s", sources(now.GetDatabase().GetConnectionString()))
	case old == nil:
		r.add(Widens, "new")
	case old.GetHttp() != nil && now.GetHttp() != nil:
		r.api(old.GetHttp(), now.GetHttp(), tools)
		r.rest(old, now, "http")
	case old.GetDatabase() != nil && now.GetDatabase() != nil:
		r.value("the connection string", old.GetDatabase().GetConnectionString(), now.GetDatabase().GetConnectionString())
		r.rest(old.GetDatabase(), now.GetDatabase(), "connection_string")
		r.rest(old, now, "database")
	case old.GetMcp() != nil && now.GetMcp() != nil:
		r.mcpServer(old.GetMcp(), now.GetMcp())
		r.rest(old, now, "mcp")
	case old.GetS3() != nil && now.GetS3() != nil:
		r.bucket(old.GetS3(), now.GetS3())
		r.rest(old, now, "s3")
	case old.GetSsm() != nil && now.GetSsm() != nil:
		r.rest(old.GetSsm(), now.GetSsm())
		r.rest(old, now, "ssm")
	default:
		r.rest(old, now)
	}
}

func (r report) api(old, now *beaverv1.HttpUpstream, tools []*beaverv1.Tool) {
	if from, to := address(old.GetBaseUrl()), address(now.GetBaseUrl()); from != to {
		r.add(Widens, "moves from %s to %s", from, to)
	} else if !proto.Equal(old.GetBaseUrl(), now.GetBaseUrl()) {
		r.add(Widens, "the path of its base URL changed")
	}
	header := func(h *beaverv1.FixedHeader) string { return http.CanonicalHeaderKey(h.GetName()) }
	for name, v := range match(old.GetHeaders(), now.GetHeaders(), header) {
		if v.old == nil || v.now == nil || v.old.GetValue() != v.now.GetValue() {
			r.add(Widens, "the fixed header %s %s", name, fate(v))
		}
		r.rest(v.old, v.now, "name", "value")
	}
	r.credentials(old.GetCredentials(), now.GetCredentials(), tools)
	if lost := without(old.GetGuardedPaths(), now.GetGuardedPaths()); len(lost) > 0 {
		for _, route := range without(lost, readRoutes(tools)) {
			r.guard(true, false, "keeps redirects from the route "+route)
		}
	}
	for _, route := range without(now.GetGuardedPaths(), old.GetGuardedPaths()) {
		r.guard(false, true, "keeps redirects from the route "+route)
	}
	r.rest(old, now, "base_url", "headers", "credentials", "guarded_paths")
}

// readRoutes are judged with their tools, which say if they have lost a guard.
func readRoutes(tools []*beaverv1.Tool) (paths []string) {
	for _, tool := range tools {
		if request := tool.GetHttp(); request.GetMethod() == http.MethodGet {
			paths = append(paths, request.GetPath())
		}
	}
	return paths
}

func (r report) credentials(old, now []*beaverv1.Credential, tools []*beaverv1.Tool) {
	place := func(c *beaverv1.Credential) string {
		if name := c.GetQuery(); name != "" {
			return fmt.Sprintf("the credential in query parameter %q", name)
		}
		return "the credential in header " + http.CanonicalHeaderKey(c.GetHeader())
	}
	for what, v := range match(old, now, place) {
		switch {
		case v.old == nil:
			r.add(Widens, "now sends %s, from %s", what, sources(v.now.GetValue()))
		case v.now != nil:
			r.value(what, v.old.GetValue(), v.now.GetValue())
			r.rest(v.old, v.now, "value")
		// One credential may confine another, or keep callers from sending their own.
		case len(now) > 0 || slices.ContainsFunc(tools, sends(cmp.Or(v.old.GetQuery(), v.old.GetHeader()))):
			r.add(Widens, "no longer sends %s, and what that allows cannot be told", what)
		default:
			r.add(Narrows, "no longer sends %s", what)
		}
	}
}

// sends tests whether a tool has a query parameter or a header of that name.
func sends(name string) func(*beaverv1.Tool) bool {
	return func(tool *beaverv1.Tool) bool {
		request := tool.GetHttp()
		return slices.ContainsFunc(request.GetQuery(), func(p *beaverv1.QueryParameter) bool { return p.GetName() == name }) ||
			slices.ContainsFunc(request.GetHeaders(), func(p *beaverv1.Parameter) bool { return strings.EqualFold(p.GetName(), name) })
	}
}

func (r report) bucket(old, now *beaverv1.Bucket) {
	if from, to := old.GetPrefix(), now.GetPrefix(); from != to {
		r.add(Widens, "its prefix goes from %q to %q", from, to)
	}
	r.ceiling("max-bytes", old.GetMaxBytes(), now.GetMaxBytes())
	r.allowed("its content types", old.GetContentTypes(), now.GetContentTypes())
	r.rest(old, now, "prefix", "max_bytes", "content_types")
}

func (r report) oauthClient(old, now *beaverv1.OAuthClient) {
	switch {
	case now == nil:
		r.add(Narrows, "removed")
		return
	case old == nil:
		r.add(Widens, "new, at %s", origin(now.GetTokenUrl()))
		return
	case old.GetTokenUrl() != now.GetTokenUrl():
		r.add(Widens, "its token URL changed, and is at %s", origin(now.GetTokenUrl()))
	}
	r.value("its secret", old.GetClientSecret(), now.GetClientSecret())
	if from, to := old.GetScopes(), now.GetScopes(); (len(from) == 0) != (len(to) == 0) {
		r.add(Widens, "its scopes go from %q to %q; with none, the issuer chooses", from, to)
	} else {
		r.allowed("its scopes", from, to)
	}
	r.rest(old, now, append(r.wording(old, now, "credentials_in_body"), "token_url", "client_secret", "scopes")...)
}

// rateLimit leaves it to each tool to say that it has gained or lost one.
func (r report) rateLimit(old, now *beaverv1.RateLimit) {
	if old == nil || now == nil {
		return
	}
	pace := func(l *beaverv1.RateLimit) string {
		return fmt.Sprintf("%d calls in %v", l.GetCalls(), l.GetPeriod().AsDuration())
	}
	rate := func(l *beaverv1.RateLimit) *big.Rat {
		return big.NewRat(int64(l.GetCalls()), max(int64(l.GetPeriod().AsDuration()), 1))
	}
	loosened := -1
	if now.GetCalls() > old.GetCalls() || rate(now).Cmp(rate(old)) > 0 {
		loosened = 1
	}
	r.bound("the budget", pace(old), pace(now), loosened)
	if old.GetRedisUrl() == nil || now.GetRedisUrl() == nil {
		r.guard(old.GetRedisUrl() != nil, now.GetRedisUrl() != nil, "is shared between processes")
	} else {
		r.value("the address of Redis", old.GetRedisUrl(), now.GetRedisUrl())
		if old.GetRedisKey() != now.GetRedisKey() {
			r.add(Widens, "draws on another shared bucket")
		}
	}
	r.rest(old, now, "calls", "period", "redis_url", "redis_key")
}

// value judges where a string comes from. Another string may open other doors.
func (r report) value(what string, old, now *beaverv1.Value) {
	if from, to := sources(old), sources(now); from != to {
		r.add(Widens, "%s comes from %s, not %s", what, to, from)
	} else if !proto.Equal(old, now) {
		r.add(Widens, "%s has another value", what)
	}
}

func sources(value *beaverv1.Value) string {
	return describeSources(value, func(string) string { return "a literal" })
}

func address(baseURL *beaverv1.Value) string { return describeSources(baseURL, origin) }

func describeSources(value *beaverv1.Value, literal func(string) string) string {
	var all []string
	for _, source := range value.GetSources() {
		text := "another kind of source"
		switch from := source.GetFrom().(type) {
		case *beaverv1.Source_Literal:
			text = literal(from.Literal)
		case *beaverv1.Source_Env:
			text = "env " + from.Env
		case *beaverv1.Source_File:
			text = "file " + from.File
		case *beaverv1.Source_Vault:
			text = "vault " + from.Vault
		case *beaverv1.Source_Account:
			text = "the caller's account " + from.Account
		case *beaverv1.Source_Oauth2:
			text = "oauth2 " + from.Oauth2
		case *beaverv1.Source_Template:
			var parts []string
			for _, part := range from.Template.GetParts() {
				parts = append(parts, sources(cmp.Or(part.GetValue(), ir.Value("literal", part.GetText()))))
			}
			text = "(" + strings.Join(parts, ") + (") + ")"
		}
		all = append(all, text)
	}
	return cmp.Or(strings.Join(all, " or else "), "nowhere")
}

func origin(url string) string {
	url, _, _ = strings.Cut(url, "?")
	parsed, err := rest.ParseBaseURL(url)
	if err != nil {
		return "an unusable address"
	}
	return parsed.Scheme + "://" + parsed.Host
}

func fate[T any](v versions[T]) string {
	switch {
	case v.old == nil:
		return "is new"
	case v.now == nil:
		return "is gone"
	}
	return "changed"
}
