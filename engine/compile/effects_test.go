package compile_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func graphQL(words, document string) string {
	return fmt.Sprintf("can %s { method \"POST\"; path \"/graphql\"; graphql { document %q } }\n", words, document)
}

func sqlGrant(words, statement string) string {
	return fmt.Sprintf("can %s { sql { statement %q } }\n", words, statement)
}

// verdict says what becomes of a tier's tool `run_it`.
func verdict(t *testing.T, inBase, besideBase, inTier string) string {
	path := write(t.TempDir(), "tier.mcp.kdl", tier(inTier, ""),
		"common/base.mcp.kdl", wrap("database pgx { value env \"D\" }\ncan get team { path \"/teams/{id}\" }\n"+inBase)+besideBase)
	result, err := compile.File(path, compile.Options{})
	if err != nil {
		return err.Error()
	}
	if _, _, err := compile.Flatten(path, compile.Options{}); err != nil {
		t.Error(err)
	}
	tools := result.Policy.GetTools()
	if tools[slices.IndexFunc(tools, func(tool *beaverv1.Tool) bool { return tool.GetName() == "run_it" })].GetControls().GetConfirmation() != nil {
		return "served with confirm"
	}
	return "served freely"
}

func TestAGuardBindsEveryGrantWithTheSameEffect(t *testing.T) {
	guards := [][3]string{
		{"never wipe repo", "", "is denied at"},
		{"", "confirm wipe_repo", "served with confirm"},
		{"", `redact wipe_repo { path "*.pin" }`, "reaches what is redacted"},
	}
	for guarded, tiers := range map[string]map[string]bool{
		graphQL("wipe repo", "mutation { log wipe { id } }"): {
			graphQL("run it", "mutation { log wipe { name } }"):                                               true,
			graphQL("run it", "mutation { wipe { id } log }"):                                                 true,
			graphQL("run it", "mutation { wipe { id } }"):                                                     true,
			graphQL("run it", "mutation { star log x: wipe { id } }"):                                         true,
			graphQL("run it", "mutation { ... on Mutation { wipe { id } } }"):                                 true,
			graphQL("run it", "mutation { ...A } fragment A on M { ...B } fragment B on M { ...A wipe {a} }"): true,
			strings.Replace(graphQL("run it", "mutation { wipe { id } }"), "/graphql", "/GraphQL", 1):         true,
			`can run it { method "POST"; path "/graphql"; body "query" }`:                                     true,
			`can run it { method "GET"; path "/graphql/"; query "query" }`:                                    true,
			graphQL("run it", "mutation { star { wipe } }"):                                                   false,
			graphQL("run it", "query { wipe { id } }"):                                                        false,
			`can run it { method "POST"; path "/graphql/schema" }`:                                            false,
		},
		graphQL("wipe repo", "mutation { __typename ...A } fragment A on M { wipe }"): {
			graphQL("run it", "mutation { wipe }"):            true,
			graphQL("run it", "mutation { __typename star }"): false,
		},
		`can wipe repo { method "POST"; path "/graphql"; body "query" }` + "\n": {graphQL("run it", "{ me }"): true},
		sqlGrant("wipe repo", "delete from repos where stale"): {
			sqlGrant("run it", `DELETE /* all */ FROM ONLY public."repos" r`):                     true,
			sqlGrant("run it", "with gone as (delete from repos returning 1) select 1 from gone"): true,
			sqlGrant("run it", "truncate table logs, repos"):                                      true,
			sqlGrant("run it", "merge into repos using old on true when matched then delete"):     true,
			sqlGrant("run it", "delete from logs using repos where note = 'delete from repos'"):   false,
			sqlGrant("run it", "update repos set stale = true"):                                   false,
		},
		sqlGrant("wipe repo", "update repos set a = 1"): {
			sqlGrant("run it", "insert into repos values (1) on conflict (id) do update set a = 1"): true,
			sqlGrant("run it", "insert into logs select 1 from repos for update"):                   false,
		},
	} {
		for inTier, meets := range tiers {
			for _, guard := range guards {
				want := map[bool]string{true: guard[2], false: "served freely"}[meets]
				if got := verdict(t, guarded+guard[0], guard[1], inTier); !strings.Contains(got, want) {
					t.Errorf("under %s%s%s\n%s\ngave %s, want %s", guarded, guard[0], guard[1], inTier, got, want)
				}
			}
		}
	}
}

func TestRulesReadDocumentsAndStatements(t *testing.T) {
	const denied, free, owners = "is denied at", "served freely", `can get repo { path "/r/{owner}" }; restrict owner matches "acme"`
	for _, c := range [][4]string{
		{`never delete pull-request`, ``, graphQL("run it", "mutation { star deletePullRequest }"), denied},
		{`never delete "*"`, ``, graphQL("run it", "mutation { product_remove }"), denied},
		{`never edit issue`, ``, graphQL("run it", "mutation { updateIssue }"), denied},
		{`never delete issue`, ``, graphQL("run it", "mutation { deleteIssueComment }"), free},
		{``, `withhold delete_repo { reason "No." }`, graphQL("run it", "mutation { deleteRepo }"), "reaches what is withheld"},
		{`never delete order`, ``, sqlGrant("run it", "delete from shop.orders"), denied},
		{`never delete "*"`, ``, sqlGrant("run it", "drop table if exists orders"), denied},
		{`never create line-item`, ``, sqlGrant("run it", "insert into line_items default values"), denied},
		{`never edit "*"`, ``, sqlGrant("run it", "select 1 from orders for update skip locked"), free},

		{``, `redact "*" { path "*.salary" }`, graphQL("run it", "{ staff { ...A } } fragment A on S { pay: Salary }"), "renames `Salary`"},
		{``, `redact "*" { path "data.staff.salary" }`, graphQL("run it", "{ all: staff { salary } }"), "renames `staff`"},
		{``, `redact "*" { path "*.salary" "*.pay" }`, graphQL("run it", "{ all: staff { pay: salary } }"), free},

		{owners, ``, graphQL("run it", `{ repo(owner: "rival") { id } }`), "this fixes `owner`"},
		{owners, ``, graphQL("run it", `{ me { repo(where: [{owner: ["acme", "rival"]}]) { id } } }`), "this fixes `owner`"},
		{owners, ``, graphQL("run it", `query($by: [By] = [{owner: "rival"}]) { repo(by: $by) { id } }`), "this fixes `owner`"},
		{owners, ``, graphQL("run it", `{ repo(owner: null) { id } }`), "this fixes `owner`"},
		{owners, ``, graphQL("run it", `{ repo(owner: "acme") { id } }`), free},
	} {
		if got := verdict(t, c[0], c[1], c[2]); !strings.Contains(got, c[3]) {
			t.Errorf("under %s%s\n%sgave %s, want %s", c[0], c[1], c[2], got, c[3])
		}
	}
}

func TestARestrictionBindsAVariableByTheArgumentThatItFills(t *testing.T) {
	result, err := compileText(wrap(graphQL("run it", `query($who: String) { repo(by: {owner: $who}) { id } }`) + `restrict owner matches "acme"`))
	if err != nil {
		t.Fatal(err)
	}
	tool := result.Policy.GetTools()[1]
	if rules := tool.GetControls().GetRestrictions(); len(rules) != 1 || rules[0].GetArgument().GetKeys()[0] != "who" || !tool.GetInput().GetProperties()[0].GetRequired() {
		t.Errorf("got %v", tool)
	}
}
