package gateway

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// wantMatch checks a condition on the argument v, in a rule that allows and in one that denies.
// A value that a server might read in another way may also count against the call, but never for it.
func wantMatch(t *testing.T, condition string, value []byte, want, doubtful bool) {
	t.Helper()
	rule, err := parseRule("s/t(" + condition + ")")
	if err != nil {
		t.Fatal(err)
	}
	judge := func(rules *beaverv1.Rules) agent.Verdict {
		return agent.Policy{{Rules: rules}}.Judge(&agent.Subject{Names: []string{"s/t"}, Gated: true}, call.Arguments{{Name: "v", JSON: value}})
	}
	one := []*beaverv1.Rule{rule}
	if allows, denies := judge(&beaverv1.Rules{Allow: one}).Ask == "", judge(&beaverv1.Rules{Deny: one}).Deny != ""; allows && !want || !denies && want || allows != denies && !doubtful {
		t.Errorf("%s with %s: allows is %v and denies is %v, want %v", condition, value, allows, denies, want)
	}
}

var plainText = regexp.MustCompile(`^(?:[\w*](?:[\w*,(). ]*[\w*.])?)?$`)

// Conditions agree with Go's comparisons, and with a regular expression for a pattern.
func FuzzComparisons(f *testing.F) {
	f.Add(50.0, 5e1, "a*, (b)*", "A, (B).")
	f.Add(1.0, 2.0, " ", " ")
	f.Add(-1e-9, 1e21, "*", "")
	f.Fuzz(func(t *testing.T, given, bound float64, pattern, text string) {
		if !math.IsNaN(given-given) && !math.IsNaN(bound-bound) {
			order := cmp.Compare(given, bound)
			for operator, want := range map[string]bool{"=": order == 0, "!=": order != 0, "<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0} {
				wantMatch(t, fmt.Sprintf("v %s %v", operator, bound), strconv.AppendFloat(nil, given, 'e', -1, 64), want, false)
			}
		}
		if strings.Contains(pattern, `"`) || !utf8.ValidString(pattern) || !utf8.ValidString(text) || agent.Number(text) != nil {
			return
		}
		expression := strings.ReplaceAll(regexp.QuoteMeta(strings.ToLower(pattern)), `\*`, ".*")
		want := regexp.MustCompile("(?s)^" + expression + "$").MatchString(strings.ToLower(text))
		doubtful := !plainText.MatchString(text) || !plainText.MatchString(pattern) || slices.Contains([]string{"true", "false"}, strings.ToLower(pattern))
		wantMatch(t, `v = "`+pattern+`"`, rawjson.String(text), want, doubtful)
		wantMatch(t, `v != "`+pattern+`"`, rawjson.String(text), !want, doubtful)
	})
}
