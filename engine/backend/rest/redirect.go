package rest

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/route"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const maxRedirects = 5

// follow sends the request, and follows the redirects that stay within the grant.
func (x *exchange) follow(ctx context.Context, target *url.URL) (*http.Response, error) {
	for hops := 0; ; hops++ {
		response, err := x.send(ctx, *target)
		if err != nil || response.StatusCode/100 != 3 || response.Header.Get("Location") == "" {
			return response, err
		}
		discard(response)
		if target, err = target.Parse(response.Header.Get("Location")); err != nil {
			return nil, x.failf("was redirected (%d) to an address that is not a URL", response.StatusCode)
		}
		objection := x.objectTo(target)
		if objection == "" && hops == maxRedirects {
			objection = "there were too many redirects"
		}
		if objection != "" {
			shown := url.URL{Scheme: target.Scheme, Host: target.Host, Path: target.Path, RawPath: target.RawPath}
			return nil, x.failf("was redirected (%d) to %s, which was not followed: %s",
				response.StatusCode, x.explain(shown.String()), objection)
		}
		target.Host, target.User = x.base.host, nil
	}
}

// objectTo says why the request may not go on to target, or returns "".
func (x *exchange) objectTo(target *url.URL) string {
	path, underBase := strings.CutPrefix(target.EscapedPath(), x.base.path)
	switch method := x.request.GetMethod(); {
	case method != http.MethodGet && method != http.MethodHead:
		return "only GET and HEAD are sent again, and the upstream may already have acted"
	case origin(target.Scheme, target.Host) != origin(x.base.scheme, x.base.host):
		return "it is on another origin"
	case !underBase || path != "" && path[0] != '/' || route.Climbs(path):
		return "it is outside the base URL"
	case x.excluded.Holds(path) || x.isAnothersGuarded(path):
		return "it is a route that this tool was not granted"
	case len(x.restrictions) > 0 && !x.keepsRestrictions(path, target.RawQuery):
		return "it is outside what this tool is restricted to"
	}
	return ""
}

// isAnothersGuarded counts a route that cannot be read as guarded.
func (x *exchange) isAnothersGuarded(path string) bool {
	if guarded, err := x.upstream.guarded(); err == nil && !guarded.Holds(path) {
		return false
	}
	own, err := route.NewSet([]string{x.request.GetPath()})
	return err != nil || !own.Holds(path)
}

func origin(scheme, host string) string {
	defaultPort := ":443"
	if scheme == "http" {
		defaultPort = ":80"
	}
	return scheme + "://" + strings.TrimSuffix(strings.ToLower(host), defaultPort)
}

// keepsRestrictions reports whether a caller could have asked for the address.
func (x *exchange) keepsRestrictions(path, rawQuery string) bool {
	values, matches := x.path.Match(path)
	query, err := url.ParseQuery(rawQuery)
	if !matches || err != nil {
		return false
	}
	for name, value := range values {
		if !x.restrictions.Allow(name, value) {
			return false
		}
	}
	sent, _ := url.ParseQuery(x.query) // It was escaped here.
	for _, parameter := range x.request.GetQuery() {
		if x.restrictions.Bind(parameter.GetValue()) && !slices.Equal(valuesOf(query, parameter), valuesOf(sent, parameter)) {
			return false
		}
	}
	return true
}

// valuesOf counts name[] as name, as some upstreams do.
func valuesOf(query url.Values, parameter *beaverv1.QueryParameter) []string {
	name := strings.TrimSuffix(parameter.GetName(), "[]")
	return slices.Concat(query[name], query[name+"[]"])
}
