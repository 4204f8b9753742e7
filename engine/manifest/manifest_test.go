package manifest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/engine/internal/corpustest"
	"github.com/mcp-beaver/mcp-beaver/engine/manifest"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func compiled(t *testing.T, source string) *beaverv1.Policy {
	t.Helper()
	output, err := manifest.Compile("vurb.yaml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return output.Policy
}

func wantSameHoweverSaved(t *testing.T, clean string) {
	t.Helper()
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	for _, saved := range []string{windows, "\uFEFF" + clean, "\uFEFF" + windows, wide, "# é\n---\n" + clean + "\n# end\n---\n", "%YAML 1.2\n---\n" + clean + "...\n"} {
		if !proto.Equal(compiled(t, saved), compiled(t, clean)) {
			t.Errorf("saved as %.40q, it differs", saved)
		}
	}
}

func TestCorpus(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(corpustest.Dir(t, "vurb"), "*.yaml"))
	if len(paths) == 0 {
		t.Fatal("the corpus has no manifests")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if !strings.HasPrefix(filepath.Base(path), "invalid-") {
				wantSameHoweverSaved(t, string(source))
			} else if _, err := manifest.Compile(path, source); err == nil {
				t.Error("it compiled")
			}
		})
	}
}

func TestTheExampleIsTheSameHoweverSaved(t *testing.T) {
	source, err := os.ReadFile("../../examples/gitea/vurb.yaml")
	if err != nil {
		t.Fatal(err)
	}
	wantSameHoweverSaved(t, string(source))
}

func TestAnchorsMeanWhatTheyRepeat(t *testing.T) {
	plain := head + `tools:
  - {name: a, description: D, execute: {connection: api, method: GET, path: /a, query: {n: 1}}}
  - {name: b, description: D, execute: {connection: api, method: PUT, path: /b, query: {n: 1}, body: [31, 7, 0.5, 1, -2e3, "1_0", "no"]}}`
	anchored := head + `x-shared:
  get: &get {connection: api, method: GET, query: &query {n: 1}}
  put: &put {method: PUT, path: /never}
tools:
  - {name: a, description: &words D, execute: {<<: *get, path: /a}} # A comment.
  - name: b
    description: *words
    execute: {path: /b, <<: [*put, *get], query: *query, body: [0x1F, 007, .5, +1., -2e3, 1_0, no]}`
	if got, want := compiled(t, anchored), compiled(t, plain); !proto.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

const head = "version: '1.0'\nserver: {name: s}\nsecrets: {KEY: {label: L, type: token}}\nconnections: {api: {type: rest, base_url: 'https://h.example'}}\n"

func tool(keys, execute string) string {
	return head + fmt.Sprintf("tools: [{name: t, description: D, %s execute: {connection: api, %s}}]\n", keys, execute)
}

func connection(keys string) string {
	return strings.Replace(head, "base_url: 'https://h.example'", keys, 1)
}

func resource(keys string) string { return head + "resources: [{name: R, " + keys + "}]\n" }

func TestFaultsAreNamedAndPlaced(t *testing.T) {
	const get, at = "method: GET, path: /x", "base_url: 'https://h.example', "
	bomb := head + "x-0: &a0 [aaaaaaaa]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	for source, words := range map[string]string{
		"":                    "the file is empty",
		"- a":                 "1:1: a manifest is a mapping",
		"a:\n\tb: c":          "not tabs",
		"a:\u00a0b\nc: d":     "a no-break space",
		"```yaml\na: b\n```":  "remove the lines",
		"a: b: c":             "1:5: this is not valid YAML",
		head + "---\nb: 1":    "6:1: this is not valid YAML: a file is one document",
		head + "server: {}":   "5:1: server: is already given at vurb.yaml:2:1",
		head + "x-a: &a [*a]": "alias contains itself",
		head + "x-a: 1":       "x-a: unknown key",
		bomb:                  "aliases repeat more than the limit",
		strings.Repeat("[", 200) + strings.Repeat("]", 200):                                 "128 levels",
		"version: 1.0\nserver: {name: s}":                                                   `1:10: version: must be the string "1.0"`,
		"version: '1.0'":                                                                    "server: is required",
		"version: '1.0'\nserver: {name: ''}":                                                "1 to 128 characters",
		head + "settings: {dpl: {}}":                                                        "5:12: settings.dpl: unknown key; did you mean `dlp`?",
		head + "settings: {dlp: {enabled: no}}":                                             "must be a boolean",
		head + "settings: {dlp: {patterns: ['a[']}}":                                        "settings.dlp.patterns.0: is not a pattern",
		head + "settings: {dlp: {patterns: ['$.a']}}":                                       "is not a pattern",
		head + "settings: {finops: {max_payload_bytes: 1023}}":                              "from 1024",
		head + "prompts: [{name: p, messages: []}]":                                         "is empty",
		head + "prompts: [{name: p, messages: [{role: user, content: '{{__NOW_ISO__}}'}]}]": "not one of the prompt's arguments",
		head + "prompts: [{name: p, messages: [{role: user, content: '${SECRETS.KEY}'}]}]":  "clients read this",

		tool("", "method: get, path: /x"):                                                              "tools.0.execute.method: is not an allowed value; did you mean `GET`?",
		tool("", get+", body: {}"):                                                                     "a GET has no body",
		tool("", get+", query: {a: {{b}}}"):                                                            "quote any value that starts with `{{`",
		tool("", get+", query: {a: '{{b}}'}"):                                                          "neither declared nor built in",
		tool("", get+", query: {a: '${SECRETS.key}'}"):                                                 "is not a reference to a secret",
		tool("", get+", query: {a: '${SECRETS.KYE}'}"):                                                 "the secret `KYE` is not declared",
		tool("", "method: GET, path: 'https://x.example/'"):                                            "is a full URL",
		tool("", "method: GET, path: /a/../b"):                                                         "`..` segment",
		tool("parameters: {a: {type: string}},", "method: GET, path: '/{{a}}'"):                        "may be left out",
		tool("parameters: {a: {type: number, default: '1'}},", get):                                    "a.default: does not fit",
		tool("parameters: {a: {type: string, enum: [x, 1]}},", get):                                    "a.enum.1: does not fit",
		tool("parameters: {a: {type: string, enum: [x], default: y}},", get):                           "must be one of",
		tool("parameters: {SECRETS.KEY: {type: string}},", get):                                        "cannot start with",
		tool("response: {extract: [a.b, a_b]},", get):                                                  "`a_b` twice",
		tool("response: {extract: ['a[].{b,}']},", get):                                                "cannot be extracted",
		tool("response: {rename: {a: c, b: c}},", get):                                                 "gets this name too",
		strings.Replace(tool("", get), "name: t", "name: a b", 1):                                      "is not a tool name",
		tool("tag: g, parameters: {action: {type: string}},", get) + "settings: {exposition: grouped}": "chooses among",

		connection("base_url: h.example"):                   "does not start with http",
		connection("base_url: 'ftp://${SECRETS.KEY}'"):      "does not start with http",
		connection(at + "auth: {type: bearer}"):             "auth.token: is required",
		connection(at + "auth: {type: bearer, token: ''}"):  "is empty",
		connection(at + "auth: {type: basic, password: p}"): "auth.username: is required",
		connection(at + "auth: {type: custom_header}"):      "auth.header_value: is required",
		connection(at + "headers: {Host: x}"):               "follows from the request",
		connection(at + "timeout_ms: 999"):                  "from 1000",
		connection(at + "retry: {max_attempts: 2.5}"):       "from 1 to 10",

		resource("uri: 'd://a', execute: {type: static}"):                                 "content: is required",
		resource("uri: 'd://a', execute: {type: connection, connection: apj}"):            "did you mean `api`?",
		resource("uri: 'd://{a}', execute: {type: fetch, url: 'https://{a}.example/'}"):   "must not choose the host",
		resource("uri: 'd://{a}', execute: {type: fetch, url: 'https://h.example{{a}}'}"): "must not choose the host",
		resource("uri: 'd://a', execute: {type: fetch, url: 'file:///etc/hosts'}"):        "does not start with http",
		resource("uri: 'd://{+a}', execute: {type: static, content: x}"):                  "neither a URI nor a template",
	} {
		if _, err := manifest.Compile("vurb.yaml", []byte(source)); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%.400s\ngave %v\nwant %q", source, err, words)
		}
	}
}

func TestAStageReportsAllItsFaultsAndHidesTheNext(t *testing.T) {
	_, err := manifest.Compile("vurb.yaml", []byte(strings.Replace(tool("tag: 1,", "path: /x"), "connection: api", "connection: other", 1)))
	if got := fmt.Sprint(err); strings.Count(got, "vurb.yaml:5:") != 2 || strings.Contains(got, "no connection") {
		t.Error(got)
	}
}

func TestACredentialInTheFileIsNeverShown(t *testing.T) {
	for _, keys := range []string{
		`auth: {type: bearer, token: PLANTED, é: x}`,
		`auth: {type: bearer, tokn: "PLANTED"}`,
		`auth: {type: basic, username: u, password: "PLAN\x54ED"}, x: y`,
		`auth: {type: bearer, token: *PLANTED}`,
		`auth: {type: bearer, token: !PLANTED }`,
		`auth: {type: bearer, token: "PLANTED}`,
		`auth: PLANTED`,
		`headers: {X-Api-Key: &k PLANTED, Other: *k, Host: h}`,
		`base_url: "https://u:PLANTED@h.example/hook/PLANTED"`,
	} {
		source := []byte("# \u2028 é\r\n" + connection(keys))
		if _, err := manifest.Compile("vurb.yaml", source); err == nil || strings.Contains(err.Error(), "PLAN") {
			t.Errorf("%s gave %v", keys, err)
		}
		if shown := string(manifest.Redact(source)); strings.Contains(shown, "PLAN") && !strings.Contains(keys, "!") || !strings.Contains(shown, "server: {name: s}") {
			t.Errorf("%s is shown as %s", keys, shown)
		}
	}
	if source := connection(`base_url: "${SECRETS.KEY}", headers: {Authorization: "Bearer ${SECRETS.KEY}"}`); string(manifest.Redact([]byte(source))) != source {
		t.Error("a reference was hidden")
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(tool("parameters: {a: {type: string, default: x}}, tag: g, response: {extract: ['a[].{b}']},", "method: PUT, path: '/{{a}}?b=c', body: ['{{a}}']") + "settings: {exposition: grouped}")
	f.Add(resource("uri: 'd://{a}', execute: {type: fetch, url: 'https://h.example/{a}', headers: {A: '${SECRETS.KEY}'}}"))
	f.Fuzz(func(t *testing.T, source string) {
		manifest.Redact([]byte(source))
		if output, err := manifest.Compile("vurb.yaml", []byte(source)); err == nil {
			if _, err := proto.Marshal(output.Policy); err != nil {
				t.Error(err)
			}
		}
	})
}
