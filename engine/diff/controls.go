package diff

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/engine/glob"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/schema"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func (r report) controls(old, now *beaverv1.Controls) {
	if proto.Equal(old, now) {
		return
	}
	r.restrictions(old.GetRestrictions(), now.GetRestrictions())
	for name, v := range match(old.GetNonEmptyArguments(), now.GetNonEmptyArguments(), argumentName) {
		r.guard(v.old != nil, v.now != nil, "refuses an empty "+name)
		r.rest(v.old, v.now, "keys")
	}

	r.guard(old.GetConfirmation() != nil, now.GetConfirmation() != nil, "needs confirmation")
	if a, b := old.GetConfirmation(), now.GetConfirmation(); a != nil && b != nil {
		r := r.within("its confirmation")
		r.rest(a, b, r.wording(a, b, "message")...)
	}

	if a, b := old.GetRateLimit(), now.GetRateLimit(); a == "" || b == "" {
		r.guard(a != "", b != "", "has a rate limit")
	} else if a != b {
		r.add(Widens, "draws on another rate limit")
	}

	if a, b := old.GetCache().GetTtl().AsDuration(), now.GetCache().GetTtl().AsDuration(); a != b {
		r.add(Neutral, "keeps results for %v, not %v", b, a)
	}
	r.within("its cache").rest(old.GetCache(), now.GetCache(), "ttl")

	header := func(h *beaverv1.ForwardedHeader) string { return http.CanonicalHeaderKey(h.GetName()) }
	for name, v := range match(old.GetForwardedHeaders(), now.GetForwardedHeaders(), header) {
		switch {
		case v.old == nil:
			r.add(Widens, "now lets the caller set the header %s", name)
		case v.now == nil:
			r.add(Widens, "no longer forwards the header %s, which may have confined the request", name)
		default:
			r.guard(v.old.GetRequired(), v.now.GetRequired(), "requires the header "+name)
			r.rest(v.old, v.now, "name", "required")
		}
	}
	r.rest(old, now, append(r.resilience(old, now),
		"restrictions", "non_empty_arguments", "pins", "cache", "confirmation", "rate_limit", "forwarded_headers")...)
}

func argumentName(path *beaverv1.ArgumentPath) string {
	quoted := make([]string, len(path.GetKeys()))
	for i, key := range path.GetKeys() {
		quoted[i] = fmt.Sprintf("%q", key)
	}
	return strings.Join(quoted, ".")
}

// globRules holds, for each restricted thing, lists of globs. One of every list must match.
type globRules map[string][][]string

func (r report) restrictions(old, now []*beaverv1.Restriction) {
	name := func(rule *beaverv1.Restriction) string { return "argument " + argumentName(rule.GetArgument()) }
	r.globs(gather(old, name), gather(now, name))
	for what, v := range match(old, now, name) {
		r := r.within("the restriction of %s", what)
		r.rest(v.old, v.now, "argument", "globs")
		r.rest(v.old.GetArgument(), v.now.GetArgument(), "keys")
	}
}

func (r report) keyRestrictions(old, now []*beaverv1.KeyRestriction) {
	name := func(rule *beaverv1.KeyRestriction) string { return fmt.Sprintf("any nested key %q", rule.GetKey()) }
	r.globs(gather(old, name), gather(now, name))
	for what, v := range match(old, now, name) {
		r.within("the restriction of %s", what).rest(v.old, v.now, "key", "globs")
	}
}

func gather[Rule interface{ GetGlobs() []string }](rules []Rule, name func(Rule) string) globRules {
	gathered := globRules{}
	for _, rule := range rules {
		gathered[name(rule)] = append(gathered[name(rule)], rule.GetGlobs())
	}
	return gathered
}

func (r report) globs(old, now globRules) {
	both := maps.Clone(old)
	maps.Copy(both, now)
	for _, what := range slices.Sorted(maps.Keys(both)) {
		a, b := old[what], now[what]
		switch {
		case a == nil || b == nil:
			r.guard(a != nil, b != nil, fmt.Sprintf("restricts %s to %s", what, describeGlobs(both[what])))
		case !slices.EqualFunc(a, b, slices.Equal):
			effect := Widens
			if implies(b, a) {
				if effect = Narrows; implies(a, b) {
					effect = Neutral
				}
			}
			r.add(effect, "%s must match %s (before: %s)", what, describeGlobs(b), describeGlobs(a))
		}
	}
}

// implies reports whether whatever passes the stricter lists passes the others.
func implies(stricter, others [][]string) bool {
	for _, outer := range others {
		if !slices.ContainsFunc(stricter, func(inner []string) bool { return glob.Within(inner, outer) }) {
			return false
		}
	}
	return true
}

func describeGlobs(lists [][]string) string {
	described := make([]string, len(lists))
	for i, globs := range lists {
		described[i] = "`" + strings.Join(globs, "` or `") + "`"
	}
	return strings.Join(described, ", and also ")
}

// pins returns the arguments that a pin has taken out of the caller's hands.
func (r report) pins(old, now *beaverv1.Tool) (taken []string) {
	for name, v := range match(old.GetControls().GetPins(), now.GetControls().GetPins(), (*beaverv1.Pin).GetArgument) {
		switch {
		case v.now == nil:
			r.add(Widens, "no longer pins %q", name)
		case v.old != nil:
			r.value(fmt.Sprintf("the pin on %q", name), v.old.GetValue(), v.now.GetValue())
			r.rest(v.old, v.now, "value")
		case couldSend(old.GetInput(), v.now):
			r.add(Narrows, "now pins %q, which was the caller's to choose", name)
			r.rest(v.old, v.now, "argument", "value")
			taken = append(taken, name)
		default:
			// As sudo=root would, or a key.
			r.add(Widens, "now pins %q to %s, which may be more than a caller could send before", name, sources(v.now.GetValue()))
		}
	}
	return taken
}

// couldSend reports whether a caller could have chosen the pin's value, or left it out.
func couldSend(input *beaverv1.Schema, pin *beaverv1.Pin) bool {
	from := pin.GetValue().GetSources()
	at := slices.IndexFunc(input.GetProperties(), func(p *beaverv1.Property) bool { return p.GetName() == pin.GetArgument() })
	if at < 0 || len(from) != 1 || from[0].GetLiteral() == "" || input.GetProperties()[at].GetRequired() || spansArguments(input) {
		return false
	}
	validator, err := schema.Compile(&beaverv1.Schema{Type: beaverv1.Type_TYPE_OBJECT, Properties: input.GetProperties()[at : at+1]})
	if err != nil {
		return false
	}
	literal := from[0].GetLiteral()
	checked, err := validator.Arguments(fmt.Appendf(nil, "{%s:%s}", rawjson.String(pin.GetArgument()), rawjson.String(literal)))
	return err == nil && rawjson.Text(checked.Get(pin.GetArgument())) == literal
}

// spansArguments reports whether one argument's presence may bear on the others.
func spansArguments(input *beaverv1.Schema) bool {
	return differing(input, new(beaverv1.Schema), "type", "description", "properties", "keywords", "exclusive", "key_restrictions", "definitions") != nil
}
