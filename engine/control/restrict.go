// Package control holds the rules that a policy can put on a call. Each is
// written once, and the pipeline applies it to every backend.
package control

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/route"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Restrictions confine arguments to globs. All of them must hold.
type Restrictions []*beaverv1.Restriction

// Check refuses a call unless every restricted value is there and allowed. An
// absent value or an empty list is refused, since upstreams read both as "all".
func (all Restrictions) Check(arguments call.Arguments) error {
	for _, r := range all {
		keys, allowed := r.GetArgument().GetKeys(), false
		for value := range rawjson.Each(arguments.At(keys)) {
			kind := rawjson.Kind(value)
			if allowed = kind != '{' && kind != '[' && kind != 'n' && matches(r, rawjson.Text(value)); !allowed {
				break
			}
		}
		if !allowed {
			return call.Failf(call.Refused, "argument %q is outside this server's policy: it must match %s",
				strings.Join(keys, "."), strings.Join(r.GetGlobs(), " or ")).By(RuleOf(r))
		}
	}
	return nil
}

// RuleOf identifies a restriction among its tool's rules.
func RuleOf(r *beaverv1.Restriction) call.Rule {
	return call.Rule{Kind: call.RestrictRule, Subject: fmt.Sprintf("%q %q", r.GetArgument().GetKeys(), r.GetGlobs())}
}

// Allow reports whether a top-level argument may have the value.
func (all Restrictions) Allow(argument, value string) bool {
	return !slices.ContainsFunc(all, func(r *beaverv1.Restriction) bool {
		return slices.Equal(r.GetArgument().GetKeys(), []string{argument}) && !matches(r, value)
	})
}

// Bind reports whether the expression uses a restricted argument.
func (all Restrictions) Bind(expression *beaverv1.Expression) bool {
	if text := expression.GetText(); text != nil {
		return slices.ContainsFunc(text.GetParts(), all.Bind)
	}
	return slices.ContainsFunc(all, func(r *beaverv1.Restriction) bool {
		return slices.Equal(r.GetArgument().GetKeys(), expression.GetArgument().GetKeys())
	})
}

// matches refuses a value that climbs: "/data/.." fits "/data/*", and lies outside it.
func matches(r *beaverv1.Restriction, value string) bool {
	return !route.Climbs(value) && slices.ContainsFunc(r.GetGlobs(), func(glob string) bool {
		matched, _ := path.Match(glob, value) // A malformed glob matches nothing.
		return matched
	})
}
