package gateway

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func judge(t *testing.T, gated bool, arguments string, layers ...string) string {
	t.Helper()
	var policy agent.Policy
	for _, text := range layers {
		policy = append(policy, agent.Layer{Rules: compiled(t, files{"policies/p.yaml": text}).Gateway.GetPolicies()[0]})
	}
	switch v := policy.Judge(&agent.Subject{Names: []string{"s/t", "prefix/t"}, Gated: gated}, call.MembersOf([]byte(arguments))); {
	case v.Deny != "":
		return "deny"
	case v.Ask != "":
		return "ask"
	case v.AskIfOutside:
		return "ask if outside"
	}
	return "run"
}

func TestLayersOnlyNarrow(t *testing.T) {
	const after = "allow_after: {outside: [s/t]}"
	for _, c := range []struct{ org, own, gated, ungated string }{
		{"", "", "ask", "run"},
		{"default: allow", "", "ask", "run"},
		{"", "allow: [prefix/*]", "ask if outside", "run"},
		{"", after, "run", "run"},
		{"allow: [s/t]", after, "ask if outside", "run"},
		{"allow: [s/t]\n" + after, "", "run", "run"},
		{"default: ask", after, "ask", "ask"},
		{"default: deny", "allow: ['*']", "deny", "deny"},
		{"ask: [s/t]\nallow: [s/t]", "", "ask", "ask"},
		{"ask: [s/t]", "deny: ['*/t']", "deny", "deny"},
		{"allow: [s/t]\ndefault: deny", "deny: [s/tt, ss/t]", "ask if outside", "run"},
	} {
		if gated, ungated := judge(t, true, "{}", c.org, c.own), judge(t, false, "{}", c.org, c.own); gated != c.gated || ungated != c.ungated {
			t.Errorf("%+v: got %s and %s", c, gated, ungated)
		}
	}
}

func TestDoubtGoesAgainstTheCall(t *testing.T) {
	for _, c := range []struct {
		condition, arguments string
		denies, allows       bool
	}{
		{"n <= 50", `{"n":50}`, true, true},
		{"n <= 50", `{"n":"5e1"}`, true, true},
		{"n <= 50", `{"n":50.0000000000000000001}`, false, false},
		{"n > 9007199254740992", `{"n":9007199254740993}`, true, true},
		{"n < 5", `{"n":"few"}`, true, false},
		{"n < 5", `{"n":1e999999999}`, true, false},
		{"n < 5", `{"n":{"v":1}}`, true, false},
		{"n < 5", `{"n":1,"N":9}`, true, false},
		{"n < 5", `{"N":1}`, true, false},
		{"n = 5", `{"n":5.0}`, true, true},
		{"n = 5", `{"n":"5.0"}`, true, false},
		{"n != 5", `{"n":"5.0"}`, true, false},
		{"to = *@Example.com", `{"to":"A@example.COM"}`, true, true},
		{"to != *@example.com", `{"to":["a@example.com","b@else.org"]}`, true, false},
		{"to = *@github.com", `{"to":"a@gİthub.com"}`, true, false},
		{"to != *@github.com", `{"to":"a@gİthub.com"}`, true, false},
		{"to = secret", `{"to":"ſecret"}`, true, false},
		{"to = é", `{"to":"É"}`, true, true},
		{"path = /data/*", `{"path":"/data/a..b"}`, true, true},
		{"path = /data/*", `{"path":"/data/../etc/passwd"}`, true, false},
		{"path = /etc/*", `{"path":"/data/%2e%2e/etc/passwd"}`, true, false},
		{"to = *@rival.com", `{"to":"[\"a@rival.com\"]"}`, true, false},
		{"to != *@rival.com", `{"to":"[\"a@rival.com\"]"}`, true, false},
		{"to = *@rival.com", `{"to":"a@rival.com\n"}`, true, false},
		{"to != root", `{"to":" root"}`, true, false},
		{"title = [bug]*", `{"title":"[bug] leak"}`, true, true},
		{"force = true", `{"force":1}`, true, false},
		{"force != true", `{"force":"yes"}`, true, false},
		{"force = true", `{"force":"False"}`, false, false},
		{"a.b = 1", `{"a.b":1}`, true, false},
		{"a.b = 1", `{"a":{"b":1},"a.b":2}`, true, false},
		{"to != x", `{}`, false, false},
		{"to != x", `{"to":null}`, false, false},
		{"to != x", `{"to":[]}`, false, false},
		{"a.b = 1", `{"a":[{"b":1},{"b":[1]}]}`, true, true},
		{"a.b = 1", `{"a":[{"b":1},{}]}`, true, false},
		{"a.b = 1", `{"a":"{\"b\":1}"}`, true, false},
		{"a.1 = y", `{"a":["x","y"]}`, true, true},
		{`a = "x, (y)", b = true`, `{"a":"x, (y)","b":true}`, true, true},
		{`a = "", b = true`, `{"a":"","b":false}`, false, false},
	} {
		rule := fmt.Sprintf("[%q]", "s/t("+c.condition+")")
		denies, allows := judge(t, false, c.arguments, "deny: "+rule) == "deny", judge(t, false, c.arguments, "default: deny\nallow: "+rule) == "run"
		if denies != c.denies || allows != c.allows {
			t.Errorf("%+v: denies is %v, allows is %v", c, denies, allows)
		}
	}
}

// Whatever a rule would allow, the same rule would deny.
func FuzzConditions(f *testing.F) {
	f.Add(`s/t(a.b <= 50, to != "x,*")`, `{"a":[{"b":"7"}],"to":["y"]}`)
	f.Add(`*(n = 5, m != 1e3)`, `{"n":"5.0","N":5,"m":[[1000]]}`)
	f.Add(`s/*(a: 1)`, `{}`)
	f.Fuzz(func(t *testing.T, text, arguments string) {
		rule, err := parseRule(text)
		if err != nil || rawjson.Check([]byte(arguments)) != nil {
			return
		}
		if strings.Contains(text, "(") != (rule.GetConditions() != nil) {
			t.Fatalf("%q has the conditions %v", text, rule.GetConditions())
		}
		verdict := func(rules *beaverv1.Rules) agent.Verdict {
			return agent.Policy{{Rules: rules}}.Judge(&agent.Subject{Names: []string{"s/t"}, Gated: true}, call.MembersOf([]byte(strings.TrimSpace(arguments))))
		}
		one := []*beaverv1.Rule{rule}
		if verdict(&beaverv1.Rules{Allow: one}).Ask == "" && verdict(&beaverv1.Rules{Deny: one}).Deny == "" {
			t.Errorf("%q allows %s, and does not deny it", text, arguments)
		}
	})
}
