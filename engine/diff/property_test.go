package diff_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/engine/diff"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Each «a¦b» is a choice, of which the first is the likeliest. After the line of
// dashes come rules that only an API document can state, for the argument "note".
const family = `
«¦confirm "edit_loan"¦confirm "edit_loan" message="Sure?"»
«¦reject-empty-argument "edit_loan" field="note"»
«¦reject-empty "edit_loan"»
«¦forward-header "X-User"¦forward-header "X-User" required=#true»
«¦pin "edit_loan" { query "state" literal "open" }¦pin "edit_loan" { query "desk" env "UNSET_FOR_THIS_TEST" }»
«¦withhold "get_loan" { reason "No." }»
«¦limit "edit_loan" max-items=1»
wrap library {
    base-url "UPSTREAM"
    auth none
    «¦restrict branch matches "n*"¦restrict branch matches "north" "s*"¦restrict branch matches "*"¦restrict branch matches "n?rth"¦restrict branch matches "*/*"»
    «¦restrict branch matches "*h"¦restrict count matches "5"¦restrict count matches "?"¦restrict tag matches "a*"¦restrict state matches "open"»
    «¦can get loan { path "/{branch}" }»
    can edit loan {
        path "«/{branch}¦/{branch...}¦/x/{branch}»"
        query {
            field "count" type="«number¦integer¦string»" «¦minimum=0¦minimum=5» «¦maximum=5¦maximum=9¦maximum=5.5» «¦required=#true¦default=5¦required=#true default=5»
            «field "state" type="string"¦¦field "state" type="string" { enum "open" }¦field "state" type="string" { enum "open" "late" }¦field "state" type="string" required=#true¦field "state" type="string" default="open"»
            array "tag" «¦items="integer"» «¦min-items=1¦min-items=2» «¦max-items=1¦max-items=2»
            «¦mutually-exclusive "count" "tag"¦mutually-exclusive "count" "tag" "state"¦mutually-exclusive "state" "tag"»
        }
        body {
            field "note" type="string" «¦required=#true¦describe="Words."»
            «object "due" { field "day" type="integer" }¦¦object "due" raw=#true¦object "due" { field "day" type="integer" required=#true maximum=5 }¦object "due" { field "day" type="integer"; field "hour" type="integer" }»
            object "extra" keyed=#true { entry { variant on="kind" { case "a" { field "n" type="integer" «¦maximum=5¦required=#true» }; «case "b" { field "n" type="string" }¦» } } }
        }
        «¦fail-when "$note == 'bad'"¦fail-when "$count == 'x'"¦fail-when "id"»
        «¦returns "id"¦returns "absent"¦returns "id" "absent"»
    }
}
---
«¦min_length:1¦min_length:3» «¦max_length:2¦max_length:3» «¦pattern:"^o"¦pattern:"k"» «¦nullable:true»
«¦not:{enum_json:'"bad"'}¦not:{}» «¦one_of:[{max_length:3},{min_length:3}]¦one_of:[{max_length:2},{min_length:3}]»`

// Calls take one value from each list, the first being the likeliest. "" leaves the argument out.
var argumentValues = [][]string{
	{"branch", `"north"`, `"south"`, `"nest"`, `"n/h"`, ``},
	{"count", `5`, ``, `5.0`, `"5"`, `5.25`, `-1`, `7`, `10`, `"x"`, `null`},
	{"state", ``, `"open"`, `"late"`, `"all"`, `null`, `[]`},
	{"tag", ``, `["a"]`, `[]`, `["a","b"]`, `[1,2,3]`, `[1]`},
	{"note", `"ok"`, ``, `" "`, `""`, `"bad"`, `"okay"`, `null`},
	{"due", ``, `{"day":1}`, `{"day":9}`, `{}`, `{"hour":1}`, `{"day":"x"}`},
	{"extra", ``, `{"k":{"kind":"a","n":9}}`, `{"k":{"kind":"a"}}`, `{"k":{"kind":"b","n":"x"}}`},
}

var rounds = flag.Int("rounds", 4, "how many policies the property test starts from")

var choice = regexp.MustCompile(`«[^»]*»`)

// member builds the policy that the picks choose, or nil if it does not compile.
func member(t *testing.T, picks []int, upstream string) (*beaverv1.Policy, string) {
	text := choice.ReplaceAllStringFunc(family, func(choices string) (picked string) {
		options := strings.Split(strings.Trim(choices, "«»"), "¦")
		picked, picks = options[picks[0]%len(options)], picks[1:]
		return picked
	})
	guardfile, noteRules, _ := strings.Cut(strings.Replace(text, "UPSTREAM", upstream, 1), "---")
	policy, err := compiled(guardfile)
	if err != nil {
		return nil, text
	}
	var rules beaverv1.Schema
	if err := prototext.Unmarshal([]byte(noteRules), &rules); err != nil {
		t.Fatal(err)
	}
	for _, property := range policy.GetTools()[0].GetInput().GetProperties() {
		if property.GetName() == "note" {
			proto.Merge(property.GetSchema(), &rules)
		}
	}
	return policy, text
}

// generateCalls returns the likeliest call, each that differs from it in one value, and some others.
func generateCalls(random *rand.Rand) []pipeline.Request {
	build := func(pick func(argument int) int, users ...string) pipeline.Request {
		var members []string
		for i, values := range argumentValues {
			if value := values[1+pick(i)%(len(values)-1)]; value != "" {
				members = append(members, fmt.Sprintf("%q:%s", values[0], value))
			}
		}
		return pipeline.Request{Tool: "edit_loan", Arguments: []byte("{" + strings.Join(members, ",") + "}"), Header: http.Header{"X-User": users}}
	}
	likeliest := func(int) int { return 0 }
	calls := []pipeline.Request{
		build(likeliest), build(likeliest, "ada"), build(likeliest, "ada", "bo"),
		{Tool: "get_loan", Arguments: []byte(`{"branch":"north"}`)},
	}
	for varied, values := range argumentValues {
		for value := 1; value < len(values)-1; value++ {
			calls = append(calls, build(func(argument int) int {
				if argument == varied {
					return value
				}
				return 0
			}, "ada"))
		}
	}
	for range 15 {
		calls = append(calls, build(func(int) int { return mostlyZero(random, 3) }, "ada"))
	}
	return calls
}

func mostlyZero(random *rand.Rand, oneIn int) int {
	if random.IntN(oneIn) > 0 {
		return 0
	}
	return random.Int()
}

// A trial is a policy, and which of the calls its pipeline allowed.
type trial struct {
	policy  *beaverv1.Policy
	text    string
	allowed []bool
}

// Each round takes a policy, and tries every option of every choice in it. It
// compares those of one choice with each other, and some at random.
func TestWhatDoesNotWidenAllowsNoNewCall(t *testing.T) {
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"id":1}`) }))
	defer upstream.Close()
	runtime := pipeline.NewRuntime(pipeline.Options{})
	defer runtime.Close()
	random := rand.New(rand.NewPCG(4, 4))
	calls, choices := generateCalls(random), choice.FindAllString(family, -1)

	try := func(policy *beaverv1.Policy) (allowed []bool) {
		server, err := runtime.Load(pipeline.Definition{Policy: policy})
		if err != nil {
			t.Fatal(err)
		}
		defer server.Release()
		for _, request := range calls {
			result := server.Call(t.Context(), &request)
			allowed = append(allowed, result.Failure == nil && result.Question == nil)
			result.Release()
		}
		return allowed
	}
	narrowings := 0
	check := func(old, now trial) {
		if slices.Equal(old.allowed, now.allowed) {
			return
		}
		changes := diff.Compare(old.policy, now.policy)
		if changes.Widens() {
			return
		}
		narrowings++
		for i, call := range calls {
			if now.allowed[i] && !old.allowed[i] {
				t.Fatalf("%s %s is newly allowed, yet diff says:\n%s\nOld:%s\nNew:%s", call.Tool, call.Arguments, changes, old.text, now.text)
			}
		}
	}

	picks := make([]int, len(choices))
	for range *rounds {
		var all []trial
		for varied, options := range choices {
			first, changed := len(all), slices.Clone(picks)
			for changed[varied] = range strings.Count(options, "¦") + 1 {
				if policy, text := member(t, changed, upstream.URL); policy != nil {
					all = append(all, trial{policy, text, try(policy)})
				}
			}
			for _, old := range all[first:] {
				check(old, all[random.IntN(len(all))])
				for _, now := range all[first:] {
					check(old, now)
				}
			}
		}
		for i := range picks {
			picks[i] = mostlyZero(random, 5)
		}
	}
	if narrowings < 50 {
		t.Errorf("only %d changes refused more calls and were found not to widen", narrowings)
	}
}
