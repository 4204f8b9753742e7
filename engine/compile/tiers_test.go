package compile_test

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/mcp-beaver/mcp-beaver/engine/compile"
)

const base = `
rate-limit "10/1s"
forward-header "X-User" required=#true
confirm "delete_issue" message="Sure?"
withhold "delete_team" { reason "No."; alternative "get_repo" }
app "card" uri="ui://card" file="ui/card.html" { tool "get_repo" }
wrap base {
	base-url "api.example"; auth none; header "X-Tier" "base"
	restrict owner matches "acme-*"
	can get repo { path "/repos/{owner}" }
	can delete issue { path "/issues/{id}" }
	never delete repo
}`

func tier(inside, siblings string) string {
	return "wrap tier {\ninherit \"common/base.mcp.kdl\"\n" + inside + "\n}\n" + siblings
}

func TestTiers(t *testing.T) {
	const inherited = "delete_issue delete_team get_repo"
	for source, want := range map[string]string{
		tier(``, ``): inherited,
		tier(`restrict owner matches "acme-a*" "acme-b"`, ``):              inherited,
		tier(`restrict owner matches "*"`, ``):                             "error: override restrict",
		tier(`override restrict owner matches "*"`, ``):                    inherited,
		tier(`can get repo { path "/repos/{owner}"; query "page" }`, ``):   inherited,
		tier(`can get repo { path "/admin/{owner}" }`, ``):                 "error: write `override can get repo`",
		tier(`override can get repo { path "/admin/{owner}" }`, ``):        inherited,
		tier(`can delete repo { path "/x/{owner}" }`, ``):                  "error: is denied at",
		tier(`can remove repos { path "/x/{owner}" }`, ``):                 "error: is denied at",
		tier(`can wipe it { method "DELETE"; path "/repos/{owner}" }`, ``): "error: is denied at",
		tier(`override can delete repo { path "/repos/{owner}" }`, ``):     "delete_issue delete_repo delete_team get_repo",
		tier(`can delete label { path "/repos/{owner}/labels/{id}" }`, ``): "delete_issue delete_label delete_team get_repo",
		tier(`can delete site { path "/repos/acme-site" }`, ``):            "error: is denied at",
		tier(`can get site { path "/repos/acme-site" }`, ``):               "delete_issue delete_team get_repo get_site",
		tier(`can get rival { path "/repos/rival" }`, ``):                  "error: would not bind it",
		tier(`can edit any { path "/repos/{who}" }`, ``):                   "error: would not bind it",
		tier(`never delete "*"`, ``):                                       "delete_team get_repo",
		tier(`never view repo`, ``):                                        "delete_issue delete_team",
		tier(`can remove team { path "/teams/{id}" }`, ``):                 "error: reaches what is withheld",
		tier(`can delete team { path "/teams/{id}" }`, ``):                 "error: cannot be withheld",
		tier(``, `confirm "delete_issue"`):                                 "error: already stated",
		tier(``, `rate-limit "5/1s"`):                                      inherited,
		tier(``, `rate-limit "10/100ms"`):                                  "error: override rate-limit",
		tier(``, `override rate-limit "100/1s"`):                           inherited,
		tier(`inherit "common/../common/base.mcp.kdl"`, ``):                "error: already inherited",
		tier(`inherit "tier.mcp.kdl"`, ``):                                 "error: break the cycle",
		tier(`inherit "none.mcp.kdl"`, ``):                                 "error: cannot read",
	} {
		path := write(t.TempDir(), "tier.mcp.kdl", source, "common/base.mcp.kdl", base, "common/ui/card.html", "<p>")
		result, err := compile.File(path, compile.Options{})
		if words, fails := strings.CutPrefix(want, "error: "); fails {
			if !strings.Contains(fmt.Sprint(err), words) {
				t.Errorf("%s\ngave %v, want %q", source, err, words)
			}
		} else if _, _, flatErr := compile.Flatten(path, compile.Options{}); err != nil || flatErr != nil || toolNames(result.Policy) != want+" mcp_beaver_info" {
			t.Errorf("%s\ngave %v, %v, %s; want %s", source, err, flatErr, toolNames(result.Policy), want)
		}
	}
}

func TestABaseBindsItsTiers(t *testing.T) {
	source := tier(`header "x-tier" "own"; can purge ticket { method "DELETE"; path "/issues/{n}/" }`, `forward-header "x-user"`)
	result, err := compile.File(write(t.TempDir(), "tier.mcp.kdl", source, "common/base.mcp.kdl", base, "common/ui/card.html", "<p>"), compile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	controls := result.Policy.GetTools()[4].GetControls()
	if controls.GetConfirmation().GetMessage() != "Sure?" || !controls.GetForwardedHeaders()[0].GetRequired() {
		t.Errorf("another name for a confirmed operation has only %v", controls)
	}
	if headers := result.Policy.GetUpstreams()[0].GetHttp().GetHeaders(); len(headers) != 1 || headers[0].GetValue() != "own" {
		t.Errorf("the headers are %v", headers)
	}
}

func TestALowerTierHasTheLastWordOnAnOverride(t *testing.T) {
	path := write(t.TempDir(),
		"low.mcp.kdl", `wrap low { inherit "mid.mcp.kdl"; never remove repos }`,
		"mid.mcp.kdl", tier(`override can delete repo { path "/repos/{owner}" }`, ``),
		"common/base.mcp.kdl", base, "common/ui/card.html", "<p>")
	if result, err := compile.File(path, compile.Options{}); err != nil || strings.Contains(toolNames(result.Policy), "delete_repo") {
		t.Errorf("got %v, %s", err, toolNames(result.Policy))
	}
}

var (
	wrapLines = []string{
		`can get repo { path "/repos/{owner}" }`, `can get repo { path "/repos/{owner}"; query "page" }`, `can view repo { path "/repos/{name}" }`,
		`can delete repo { path "/repos/{owner}" }`, `can remove repos { path "/repos/{owner}" }`, `can delete team { path "/teams/{id}" }`,
		`can close issue { path "/issues/{id}"; set state="closed" }`, `can edit issue { path "/issues/{id}"; body "title" }`,
		`can list row { sql { statement "select 1" } }; database pgx { value env "D" }`, `can list issue { path "/issues"; describe "Two\nlines" }`,
		`override can delete repo { path "/repos/{owner}" }`, `override can get repo { path "/other/{owner}" }`,
		`can delete site { path "/repos/ab" }`, `override can delete site { path "/repos/ab" }`, `can get site { path "/repos/ab" }`,
		`never delete repo`, `never delete "*"`, `cannot get repo`, `never edit issue`,
		`restrict owner matches "a*"`, `restrict owner matches "ab*"`, `override restrict owner matches "*"`, `restrict id matches "[0-9]"`,
		`header "X-A" "1"`, `header "x-a" "2"`, `base-url "b.example"`, `base-url { value env "U" }`, `auth bearer { value env "K" }`,
	}
	siblingLines = []string{
		`confirm delete_repo`, `redact get_repo { path "pin" }`, `confirm close_issue message="Close?"`, `cache get_repo ttl="1m"`, `limit list_issue max-items=3`,
		`pin get_repo { query p literal "1" }`, `withhold delete_team { reason "r"; alternative get_repo }`,
		`rate-limit "5/1s"`, `rate-limit "1/1s"`, `override rate-limit "50/1s"`, `forward-header X-U`, `forward-header x-u required=#true`,
		`instructions { text "A" }`, `server-info name=about`, `server-info disabled`,
		`app a uri="ui://a" file="w.html" { tool get_repo; tool list_issue }`,
	}
)

func TestAFlatFileCompilesToTheSamePolicyAsItsChain(t *testing.T) {
	dir, compiled := t.TempDir(), 0
	rapid.Check(t, func(t *rapid.T) {
		lines := func(from []string, most int) string {
			return strings.Join(rapid.SliceOfNDistinct(rapid.SampledFrom(from), 0, most, rapid.ID).Draw(t, "lines"), "\n")
		}
		file := func(head string, most int) string {
			return "wrap t {\n" + head + "\n" + lines(wrapLines, most) + "\n}\n" + lines(siblingLines, most/2)
		}
		path := write(dir,
			"low.kdl", file(`inherit "a/mid.kdl"; inherit "side.kdl"`, 2), "a/mid.kdl", file(`inherit "b/top.kdl"`, 3), "side.kdl", file(``, 2),
			"a/b/top.kdl", file(`base-url "a.example"; auth none; can get team { path "/teams/{id}" }`, 6),
			"w.html", "low", "a/w.html", "mid", "a/b/w.html", "top")
		chain, err := compile.File(path, compile.Options{})
		if err != nil {
			return
		}
		compiled++
		flat, _, err := compile.Flatten(path, compile.Options{})
		if err != nil || strings.Contains(string(flat), "inherit") {
			t.Fatalf("%v\n%s", err, chain.Sources.GetEntry().GetContent())
		}
		if again, err := compile.File(write(dir, "flat.kdl", string(flat)), compile.Options{}); err != nil || !proto.Equal(again.Policy, chain.Policy) {
			t.Fatalf("%v\n%s", err, flat)
		}
	})
	if compiled < 50 {
		t.Errorf("only %d chains compiled, which shows too little", compiled)
	}
}

func TestATierKeepsARestrictedFilter(t *testing.T) {
	const statement = `sql { statement "select * from rows where owner = $1"; param "%s" type="string" }`
	inBase := `restrict owner matches "acme"; can get repo { path "/repos/{owner}" }; can list issue { path "/issues"; query "owner" }
		can edit issue { path "/issues/{id}"; body "owner" }; can list row { ` + fmt.Sprintf(statement, "owner") + " }\n" +
		graphQL("list pull", `query($owner: ID) { pulls(owner: $owner) { id } }`)
	for inTier, want := range map[string]string{
		`can get repo { path "/repos/{who}" }`:                             "would not bind it",
		`can list issue { path "/issues"; query "page" }`:                  "leaves out `owner`",
		`can run it { method "GET"; path "/issues" }`:                      "leaves out `owner`",
		`can list row { ` + fmt.Sprintf(statement, "who") + " }":           "leaves out `owner`",
		graphQL("run it", `{ pulls { id } }`):                              "leaves out `owner`",
		graphQL("run it", `{ pulls(owner: "acme") { id } }`):               "served freely",
		`can run it { method "GET"; path "/issues?owner=acme" }`:           "served freely",
		`can run it { method "GET"; path "/issues"; query "Owner" }`:       "served freely",
		`can run it { method "PATCH"; path "/issues/{id}"; body "title" }`: "served freely",
	} {
		if got := verdict(t, inBase, "", inTier); !strings.Contains(got, want) {
			t.Errorf("%s\ngave %s, want %s", inTier, got, want)
		}
	}
}

func TestABaseBindsTheGrantsOfAnotherBase(t *testing.T) {
	for inside, want := range map[string]string{
		`can remove team { path "/teams/{id}" }`: "reaches what is withheld",
		`can get rival { path "/repos/rival" }`:  "would not bind it",
	} {
		path := write(t.TempDir(), "tier.mcp.kdl", tier(`inherit "side.mcp.kdl"`, ``), "side.mcp.kdl", wrap(inside), "common/base.mcp.kdl", base, "common/ui/card.html", "<p>")
		if _, err := compile.File(path, compile.Options{}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s\ngave %v, want %s", inside, err, want)
		}
	}
}

func TestAGuardStaysWithAWildcardsOperationWhenATierTakesItsName(t *testing.T) {
	const document = `{"openapi":"3.0.0","paths":{"/users/{id}":{"get":{"operationId":"user"}},"/status":{"get":{"operationId":"status"}}}}`
	path := write(t.TempDir(), "tier.mcp.kdl", tier(`can get user { op "status" }; can fetch user { op "user" }`, ``), "api.json", document,
		"common/base.mcp.kdl", wrap(`spec "api.json"; can get "*"`)+`redact get_user { path "pin" }`)
	if _, err := compile.File(path, compile.Options{}); !strings.Contains(fmt.Sprint(err), "`fetch_user` reaches what is redacted") {
		t.Errorf("got %v", err)
	}
}

func TestADocumentsDeniedRouteIsKeptFromRedirects(t *testing.T) {
	const document = `{"openapi":"3.0.0","paths":{"/keys/{id}":{"get":{"operationId":"key"}},"/me":{"get":{"operationId":"me"}}}}`
	result, err := compile.File(write(t.TempDir(), "t.mcp.kdl", wrap(`spec "api.json"; can get me { op "me" }; never get key`), "api.json", document), compile.Options{})
	if err != nil || fmt.Sprint(result.Policy.GetUpstreams()[0].GetHttp().GetGuardedPaths()) != "[/keys/{x}]" {
		t.Errorf("got %v, %v", result, err)
	}
}
