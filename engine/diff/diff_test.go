package diff_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	"github.com/mcp-beaver/mcp-beaver/engine/diff"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func compiled(guardfile string) (*beaverv1.Policy, error) {
	result, err := compile.Sources(&beaverv1.Sources{Entry: &beaverv1.File{Name: "test.mcp.kdl", Content: []byte(guardfile)}}, compile.Options{})
	if err != nil {
		return nil, err
	}
	return result.Policy, nil
}

func mustCompile(t *testing.T, guardfile string) *beaverv1.Policy {
	t.Helper()
	policy, err := compiled(guardfile)
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

const library = `
confirm "close_loan"
rate-limit "10/1m"
limit "list_loan" max-items=20
pin "close_loan" { query "desk" literal "HIDDEN-pin" }
oauth2-client "sso" { token-url "https://sso.example.com/HIDDEN-url"; client-id "me"; client-secret literal "HIDDEN-secret"; scope "read" "write" }
// siblings
wrap library {
    base-url "https://library.example.com/HIDDEN-path"
    auth bearer { value literal "HIDDEN-token" }
    header "X-Key" "HIDDEN-header"
    database pgx { value literal "postgres://me:HIDDEN-password@db/books" }
    restrict branch matches "north-*"
    can list loan {
        describe "Loans."
        path "/{branch}/loans"
        query { field "limit" type="integer" maximum=50; field "state" type="string" { enum "open" "late" } }
        returns "id" "due"
    }
    can close loan { path "/{branch}/loans/{id}"; set note="HIDDEN-constant" }
    can list book { sql { statement "select * from books"; max-rows 10 } }
    // grants
}`

func TestChangesInAnOperatorsWords(t *testing.T) {
	old := mustCompile(t, library)
	for _, c := range []struct{ from, to, want, undone string }{
		{`"north-*"`, `"north-*" "south-*"`, "widens   close_loan, list_loan: argument \"branch\" must match `north-*` or `south-*` (before: `north-*`)", "narrows"},
		{`"north-*"`, `"north-*" "north-1"`, "neutral  close_loan, list_loan: argument \"branch\" must match `north-*` or `north-1` (before: `north-*`)", "neutral"},
		{`// grants`, `can delete loan { path "/loans/{id}" }`, "widens   delete_loan: new tool: DELETE /loans/{id}", "narrows"},
		{`/{branch}/loans"`, `/{branch}/members"`, "widens   list_loan: now sends GET /{branch}/members, not GET /{branch}/loans", "widens"},
		{`confirm "close_loan"`, ``, "widens   close_loan: no longer needs confirmation", "narrows"},
		{`maximum=50`, `maximum=20`, `narrows  list_loan: argument "limit": the maximum goes from 50 to 20`, "widens"},
		{`field "limit" type="integer" maximum=50;`, ``, `narrows  list_loan: argument "limit": removed`, "widens"},
		{`"open" "late"`, `"open"`, `narrows  list_loan: argument "state": its values no longer include "late"`, "widens"},
		{`"id" "due"`, `"id" "due" "member"`, "widens   list_loan: now returns member", "narrows"},
		{`max-items=20`, `max-items=5`, "narrows  list_loan: the limit on items goes from 20 to 5", "widens"},
		{`"10/1m"`, `"20/1h"`, "widens   rate limit: the budget goes from 10 calls in 1m0s to 20 calls in 1h0m0s", "widens"},
		{`"10/1m"`, `"10/1h"`, "narrows  rate limit: the budget goes from 10 calls in 1m0s to 10 calls in 1h0m0s", "widens"},
		{`max-rows 10`, `max-rows 99`, "widens   list_book: max-rows goes from 10 to 99", "narrows"},
		{`from books`, `from members`, "widens   list_book: runs another SQL statement", "widens"},
		{`"read" "write"`, `"read"`, "narrows  OAuth client sso: its scopes no longer include write", "widens"},
		{`"Loans."`, `"All loans."`, "neutral  list_loan: its description changed", "neutral"},
		{`// siblings`, `cache "list_loan" ttl="1m"`, "neutral  list_loan: keeps results for 1m0s, not 0s", "neutral"},
		{`// siblings`, `withhold "delete_loan" { reason "No." }`, "neutral  delete_loan: the note that it is withheld is new", "neutral"},
		{`// siblings`, `pin "list_loan" { query "sudo" literal "root" }`, `widens   list_loan: now pins "sudo" to a literal, which may be more than a caller could send before`, "widens"},
		{`library.example.com`, `other.example.com`, "widens   upstream api: moves from https://library.example.com to https://other.example.com", "widens"},
		{`literal "HIDDEN-token"`, `env "ADMIN"`, "widens   upstream api: the credential in header Authorization comes from env ADMIN, not a literal", "widens"},
		{`bearer { value literal "HIDDEN-token" }`, `none`, "narrows  upstream api: no longer sends the credential in header Authorization", "widens"},
	} {
		now := mustCompile(t, strings.Replace(library, c.from, c.to, 1))
		if got := diff.Compare(old, now).String(); got != c.want+"\n" {
			t.Errorf("%s to %s:\n got %s\nwant %s", c.from, c.to, got, c.want)
		}
		if got := diff.Compare(now, old).String(); !strings.HasPrefix(got, c.undone) {
			t.Errorf("%s back to %s: got %s, want %s", c.to, c.from, got, c.undone)
		}
	}
	if changes := diff.Compare(old, mustCompile(t, library)); changes != nil {
		t.Errorf("a policy differs from itself: %s", changes)
	}
}

func TestPinningWhatWasTheCallersNarrows(t *testing.T) {
	old := mustCompile(t, library)
	for value, widens := range map[string]bool{`literal "open"`: false, `literal "all"`: true, `env "STATE"`: true} {
		now := mustCompile(t, strings.NewReplacer(`field "state" type="string" { enum "open" "late" }`, "",
			"// siblings", `pin "list_loan" { query "state" `+value+` }`).Replace(library))
		if changes := diff.Compare(old, now); changes.Widens() != widens || len(changes) == 0 {
			t.Errorf("pinned to %s:\n%s", value, changes)
		}
	}
}

func TestNoSecretIsShown(t *testing.T) {
	old := mustCompile(t, library)
	shown := diff.Compare(nil, old).String() + diff.Compare(old, nil).String()
	for _, what := range []string{"pin", "url", "secret", "path", "token", "header", "password", "constant"} {
		changes := diff.Compare(old, mustCompile(t, strings.Replace(library, "HIDDEN-"+what, "HIDDEN-other", 1)))
		if shown += changes.String(); !changes.Widens() {
			t.Errorf("another %s does not widen:\n%s", what, changes)
		}
	}
	if strings.Contains(shown, "HIDDEN") {
		t.Error(shown)
	}
}

// A field that no rule names must widen, in whichever message it appears.
func TestUnknownFieldsWiden(t *testing.T) {
	old := mustCompile(t, strings.Replace(library, "// siblings", `cache "list_loan" ttl="1m"; forward-header "X-User"; prompt "p" { text "t" }`, 1))
	now := proto.CloneOf(old)
	_ = protorange.Range(now.ProtoReflect(), func(at protopath.Values) error {
		message, ok := at.Index(-1).Value.Interface().(protoreflect.Message)
		if !ok || message.Descriptor().ParentFile().Package() != "beaver.v1" {
			return nil
		}
		message.SetUnknown(protowire.AppendVarint(protowire.AppendTag(nil, 999, protowire.VarintType), 1))
		if !diff.Compare(old, now).Widens() {
			t.Errorf("a new field in %v is overlooked", at.Path)
		}
		message.SetUnknown(nil)
		return nil
	})
}

func TestPartsThatNoGuardfileHas(t *testing.T) {
	const (
		group  = `tools { name: "g" group { members { name: "a" http {} shaping { redactions: "ssn" } } %s } }`
		bucket = `upstreams { name: "b" s3 { max_bytes: 9 content_types: "image/png" %s } }`
		server = `upstreams { name: "m" mcp { readable_uris: "a://*" %s } }`
		reader = `readers { name: "r" http {} shaping { %s } }`
	)
	for _, c := range []struct{ policy, addition, want string }{
		{group, `members { name: "b" http { method: "GET" path: "/b" } }`, "widens   g.b: new tool: GET /b"},
		{bucket, `content_types: "text/plain"`, "widens   upstream b: its content types now include text/plain"},
		{bucket, `name: "other"`, "widens   upstream b: its name changed, and what that allows cannot be told"},
		{server, `endpoint { url { parts { text: "HIDDEN" } } }`, "widens   upstream m: its URL, protocol or headers changed"},
		{reader, `redactions: "ssn"`, "narrows  reader r: now hides ssn"},
	} {
		var old, now beaverv1.Policy
		if err := errors.Join(prototext.Unmarshal(fmt.Appendf(nil, c.policy, ""), &old), prototext.Unmarshal(fmt.Appendf(nil, c.policy, c.addition), &now)); err != nil {
			t.Fatal(err)
		}
		if got := diff.Compare(&old, &now).String(); got != c.want+"\n" {
			t.Errorf("got %swant %s", got, c.want)
		}
	}
}

func TestANameCannotForgeALine(t *testing.T) {
	now := &beaverv1.Policy{Tools: []*beaverv1.Tool{{Name: "a\x1b[2K\nneutral"}}}
	if got := diff.Compare(nil, now).String(); strings.Count(got, "\n") != 1 || strings.Contains(got, "\x1b") {
		t.Errorf("got %q", got)
	}
}

func TestChangesThatReachPastTheirOwnTool(t *testing.T) {
	const (
		me   = `wrap t { base-url "a.example"; auth none; can get me { path "/me" }; `
		both = me + `can get user { path "/users/{id}" } }; `
	)
	for _, c := range []struct {
		old, now string
		widens   bool
	}{
		{both + `confirm get_user`, me + `}`, true},
		{both + `confirm get_user`, both[:len(both)-3] + `; never get user }`, false},
		{both + `redact get_user { path "pin" }`, both + `redact "*" { path "pin" }`, false},
		{both + `limit get_me max-items=3`, both + `limit get_me max-items=3; select get_me { path "rows.50" }`, true},
		{both, both + `select get_me { path "rows.50" }`, false},
	} {
		if changes := diff.Compare(mustCompile(t, c.old), mustCompile(t, c.now)); changes.Widens() != c.widens {
			t.Errorf("from %s\nto %s\n%v", c.old, c.now, changes)
		}
	}
}
