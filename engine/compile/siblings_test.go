package compile_test

import (
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/compile"
)

func ssm(inside string) string { return "wrap ward mcp aws ssm {\n" + inside + "\n}\n" }

func s3(inside string) string {
	return "wrap ward mcp aws s3 {\nbucket \"b\"; base-url \"https://cdn.example\"\n" + inside + "\n}\n"
}

func TestShapingAndAWSFaultsAreNamed(t *testing.T) {
	const proxy = `mcp-upstream "m" { url "https://m.example"; can "t" }; `
	reader := ssm(`parameter "/p"; can get parameter`)
	for source, words := range map[string]string{
		beside(`redact "get_x"`):                                                 "needs a `path`",
		beside(`redact { path "a" }`):                                            "wrong number of arguments",
		beside(`redact "get_y" { path "a" }`):                                    "unknown tool",
		beside(`redact "*" { path "a..b" }`):                                     "where a key should be",
		beside(`redact "*" { path "pass*" }`):                                    "whole key",
		beside(`select "get_x" { path "a.b" "a_b" }`):                            "`a_b` twice",
		beside(`select "get_x" { path "rows[].{id" }`):                           "it ends where",
		beside(`retry "create_x"`):                                               "safe to send twice",
		beside(`retry "get_x" attempts=11`):                                      "from 1 to 10",
		beside(`timeout "get_x"`):                                                "needs the property `after`",
		beside(`timeout "*" after="1s"; timeout "*" after="2s"`):                 "already stated",
		beside(`circuit-breaker reset="soon"`):                                   "not a duration",
		proxy + `redact "t" { path "a" }`:                                        "free text",
		proxy + `retry "t"`:                                                      "unknown node `retry`",
		ssm(`can get parameter`):                                                 "needs a `parameter`",
		ssm(`parameter "/p"`):                                                    "needs a `can`",
		ssm(`parameter "/p/*"; can get parameter`):                               "exact name",
		ssm(`parameter "/p"; can put parameter`):                                 "only be read",
		ssm(`parameter "/p"; can get a-b; can get a_b`):                          "already stated",
		ssm(`parameter "/p"; can get parameter { path "/x" }`):                   "takes no block",
		ssm(`parameter "/p"; region "evil.example/"; can get parameter`):         "name of a region",
		reader + `forward-header "X-A"`:                                          "would do nothing",
		reader + `limit "get_parameter" max-items=1`:                             "would do nothing",
		reader + `pin "get_parameter" { query "a" literal "b" }`:                 "no query to pin",
		s3(`can put object`):                                                     "no upload would be allowed",
		s3(`can delete object`):                                                  "unknown grant",
		s3(`can list objects; prefix "a/../b"`):                                  "`..`",
		s3(`can list objects; max-bytes 0`):                                      "out of range",
		s3(`can put object; content-type "Text/HTML; charset=utf-8"`):            "would run the scripts",
		s3(`can put object; content-type "application/atom+xml"`):                "would run the scripts",
		s3(`can put object; content-type "image/*"`):                             "one exact media type",
		s3(`can put object; content-type "image/png"`) + `retry "*"`:             "safe to send twice",
		s3(`can put object; content-type "a/b"`) + `cache "put_object" ttl="1m"`: "may write",
	} {
		if _, err := compileText(source); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%s\ngave %v\nwant %q", source, err, words)
		}
	}
}

func TestATierCannotDodgeARedaction(t *testing.T) {
	base := wrap(`can get x { path "/x" }`) + `redact "get_x" { path "*.pay" }`
	compileTier := func(tier string) (*compile.Result, error) {
		return compile.File(write(t.TempDir(), "tier.mcp.kdl", tier, "base.mcp.kdl", base), compile.Options{})
	}
	if _, err := compileTier(`wrap t { inherit "base.mcp.kdl"; can view x { path "/x" } }`); err == nil || !strings.Contains(err.Error(), "under another name") {
		t.Errorf("an alias gave %v", err)
	}
	result, err := compileTier(`wrap t { inherit "base.mcp.kdl" }; redact "get_x" { path "pin" }`)
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(result.Policy.GetTools()[0].GetShaping().GetRedactions(), " "); got != "*.pay pin" {
		t.Errorf("the tier redacts %s", got)
	}
}
