package gateway

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

type files map[string]string

func (f files) compile(t *testing.T) (*Result, error) {
	dir := t.TempDir()
	for name, text := range f {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return Directory(dir, 1<<20)
}

func compiled(t *testing.T, f files) *Result {
	t.Helper()
	result, err := f.compile(t)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

var whole = files{
	"config.yaml": `org: ${GATEWAY_TEST_ORG}
vault: {keys: ["${GATEWAY_TEST_KEY}"]}
mcp:
  a: &a {url: "https://a.example.com/$${x}", headers: {authorization: "Bearer ${KEY}"}, gated: []}
  b: {<<: *a, cost: {usd: 0.002}, timeout: 1.5}
oauth: {providers: {p: {issuer: "https://id.example.com", client_id: x, client_secret: "${SECRET}"}}}
`,
	"env":             "# Keys.\nGATEWAY_TEST_ORG=loses\nexport KEY = \"file \\\"$x\\\"\" # a comment\nSECRET=a#b c # d\nUNUSED=\n",
	"agents/desk.md":  "---\nuser: ops1\nmodel: any\ntools: [a/*]\npolicy: p\n---\n\nBe brief.\n\n---\nVery.\n",
	"policies/p.yaml": "budget: {usd: 5}\n",
}

func TestReferencesStayOutOfTheIR(t *testing.T) {
	t.Setenv("GATEWAY_TEST_ORG", "acme")
	t.Setenv("GATEWAY_TEST_KEY", "from the environment")
	t.Setenv("KEY", "from the environment")
	result := compiled(t, whole)
	desk, b := result.Gateway.GetAgents()[0], result.Gateway.GetServers()[1]
	got := fmt.Sprintf("%s %q %d %v %q %d", desk.GetId(), desk.GetInstructions(), b.GetCostMicros(), b.GetTimeout().AsDuration(), result.Environment, len(result.Warnings))
	if want := `acme/@ops1/desk "Be brief.\n\n---\nVery." 2000 1.5s map["KEY":"file \"$x\"" "SECRET":"a#b c"] 1`; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	if ir := fmt.Sprint(result.Gateway); strings.Contains(ir+fmt.Sprint(result.Sources), "from the environment") || strings.Contains(ir, "a#b") || !strings.Contains(ir, "header:KEY") {
		t.Errorf("a value was compiled in or sent: %s", ir)
	}
	if sent, err := Sources(result.Sources); err != nil || !proto.Equal(sent.Gateway, result.Gateway) {
		t.Errorf("it compiles differently once sent: %v", err)
	}
}

func TestFilesReadTheSameHoweverTheyWereSaved(t *testing.T) {
	clean := compiled(t, whole)
	for name, save := range map[string]func(string) string{
		"CRLF and a BOM":    func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
		"CR":                func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		"no final line end": strings.TrimSpace,
		"trailing spaces":   func(text string) string { return strings.Replace(text, "\n", "  \n", 5) },
		"UTF-16":            func(text string) string { return "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00" },
	} {
		saved := files{"agents/.#desk.md": "---"}
		for file, text := range whole {
			saved[file] = save(text)
		}
		if got := compiled(t, saved); !proto.Equal(got.Gateway, clean.Gateway) || !maps.Equal(got.Environment, clean.Environment) {
			t.Errorf("%s: got %v", name, got.Gateway)
		}
	}
}

func TestAnEmptiedListOfToolsDoesNotTakeTheDefault(t *testing.T) {
	result := compiled(t, files{"config.yaml": "defaults: {tools: ['*']}", "agents/a.md": "---\ntools:\n# - x/*\n---", "agents/b.md": ""})
	if agents := result.Gateway.GetAgents(); agents[0].GetTools() != nil || agents[1].GetTools() == nil {
		t.Error(agents)
	}
}

func TestAnEmptyPolicyDrawsAWarning(t *testing.T) {
	if got := fmt.Sprint(compiled(t, files{"policies/p.yaml": "# deny: [s/t]"}).Warnings); !strings.Contains(got, "p.yaml: it has no rules") {
		t.Error(got)
	}
}

func TestFaultsHaveAPlaceAndShowNoCredential(t *testing.T) {
	const config, policy, desk = "config.yaml", "policies/p.yaml", "agents/desk.md"
	for _, c := range [][3]string{
		{config, "mcp:\n  a: {url: 'http://a', header: {x: hunter2}}", ":2:24: mcp.a.header: unknown key; did you mean `headers`?"},
		{config, "mcp:\n  a:\n    headers: {x: hunter2: [}", ":3:"},
		{config, "mcp: {a: {url: 'http://u:hunter2@a'}}", ":1:16: mcp.a.url: this URL cannot be used"},
		{config, "mcp: {a: {url: 'http://a', env: {policy: hunter2}}}", ":1:28: mcp.a.env: `env` goes only with a command"},
		{config, "mcp: {a: {url: 'http://a', command: b}}", ":1:7: mcp.a: a server needs exactly one"},
		{config, "mcp: {a: {command: b, credential: c}}", ":1:23: mcp.a.credential: a command needs `credential_env`"},
		{config, "mcp: {a: {command: b, args: ['${hunter2']}}", ":1:30: mcp.a.args.0: a reference is"},
		{config, "mcp: {a_: {command: b}}", "cannot name a server"},
		{config, "mcp: {a: {command: b}, c: {command: b, prefix: a}}", ":1:24: mcp.c: `a` has the prefix"},
		{config, "mcp: {a: {command: b, cost: 0.0000001}}", "at most six decimals"},
		{config, "mcp: {a: {command: b, gated: write}}", "true or false"},
		{config, "mcp: {a: {command: b, gated: [a/write]}}", ":1:30: mcp.a.gated: `a/write` would match no tool"},
		{config, "mcp: {a: {command: b, except: [p__drop], prefix: p}}", "write `drop`"},
		{config, "mcp:\n  a:\n    command: b\n    only:\n    # - read", ":4:5: mcp.a.only: an empty `only`"},
		{config, "mcp: {a: {headers: {x: &k hunter2}, url: 'http://a', prefix: *k, b: c}}", "unknown key"},
		{config, "mcp: {a: {headers: {x: *hunter2}}}", "an alias has no anchor"},
		{config, "mcp: &m {<<: *m}", "contains itself"},
		{config, "org: a\norg: b", ":2:1: org: is already given"},
		{config, "org: deployment", "cannot name an org"},
		{config, "org: ${GATEWAY_TEST_UNSET}", "is unset"},
		{config, "orgs: {a: {mcp: [b]}}", ":1:18: orgs.a.mcp.0: `mcp` has no such server"},
		{config, "orgs: {a: {policy: strict}}", ":1:20: orgs.a.policy: policies/ has no such file"},
		{config, "oauth: {providers: {p: {issuer: 'https://i', authorization_params: {State: x}}}}", "sets `State` itself"},
		{policy, "deny: [s__t]", "this pattern is not SERVER/TOOL"},
		{policy, "deny: [purge_*]", ":1:8: "},
		{policy, "deny: ['s/t(a: 1)']", "is not a condition"},
		{policy, "deny:\n  - s/t(a: 1)", ":2:5: deny.0: this is a mapping"},
		{policy, "deny: ['s/t(a == 1)']", "is not a condition"},
		{policy, "deny: [s/t(a = 1, b = 2)]", "no closing"},
		{policy, "deny: ['s/t(a\u00a0= b)']", "an unusual space"},
		{policy, "deny: ['s/t(a = “b”)']", "a curly quote"},
		{policy, "deny: ['s/t(a < b)']", "compares numbers"},
		{policy, "allow: []\n---\ndeny: [s/t]", "a second starts here"},
		{policy, "default: block", "one of"},
		{desk, "---\ntools: [a/*]\npolcy: x\n---", ":3:1: polcy: unknown key; did you mean `policy`?"},
		{desk, "---\norg: acme\n---", ":2:6: org: `orgs` in config.yaml does not declare"},
		{desk, "---\ntools: [a]\n---", "grants no tool"},
		{desk, "---\npolicy: {}", "never ends"},
		{desk, "tools: []\n---\nBe brief.", "no front matter"},
		{"env", "A=1\nB='hunter2", ":2:1: this line is not NAME=value"},
		{"notes.txt", "", "is not a config directory"},
	} {
		if _, err := (files{c[0]: c[1]}).compile(t); err == nil || !strings.Contains(err.Error(), c[2]) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s\ngot %v\nwant %s", c[1], err, c[2])
		}
	}
}

// Each text is read as every kind of file.
func FuzzSources(f *testing.F) {
	for _, text := range whole {
		f.Add(text)
	}
	f.Add("{orgs: {a: }, mcp: {a: {only: [~], gated: {}, args: [[]]}, b: 1}, oauth: {providers: {p: []}}, deny: {a/b: []}, ask: [~], budget: 1}")
	f.Fuzz(func(t *testing.T, text string) {
		file := func(name string) *beaverv1.File { return &beaverv1.File{Name: name, Content: []byte(text)} }
		for _, sources := range []*beaverv1.Sources{
			{Entry: file(ConfigFile)}, {Attachments: []*beaverv1.File{file("policies/p.yaml")}}, {Attachments: []*beaverv1.File{file("agents/a.md")}},
		} {
			if result, err := Sources(sources); err == nil {
				if _, err := proto.Marshal(result.Gateway); err != nil {
					t.Error(err)
				}
			}
		}
	})
}
