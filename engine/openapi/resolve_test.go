package openapi_test

import (
	"strings"
	"testing"
)

const library = v30 + `paths:
  /loans: {get: {operationId: listLoans}, post: {operationId: lend}, delete: {operationId: purge}}
  /loans/search: {get: {operationId: findLoans}}
  /loans/{id}: {get: {operationId: getLoan}, put: {operationId: putLoan}, delete: {operationId: dropLoan}}
  /loans/{id}/notes: {get: {operationId: notes}}
  /loans/{id}/comments: {post: {operationId: remark}}
  /loans/{id}/extension: {put: {operationId: renewLoan}}
  /branches/{b}/loans/{id}: {get: {operationId: branchLoan}}
  /branches/{b}: {get: {operationId: site}}
  /stories: {get: {operationId: tales}}
  /lists/{id}/entries/{entry}: {delete: {operationId: deleteListItem}}
  /a/{a}/tags/{tag}: {get: {operationId: tagOfA}}
  /b/{b}/tags/{tag}: {get: {operationId: tagOfB}}
  /shelves/{id}: {get: {}}
`

func TestResolution(t *testing.T) {
	for sentence, want := range map[string]string{
		"get loan":               "GET /loans/{id}",
		"view Loans":             "GET /loans/{id}",
		"list loan":              "GET /loans",
		"add loan":               "POST /loans",
		"close loan":             "PUT /loans/{id}",
		"remove loan":            "DELETE /loans/{id}",
		"search loan":            "GET /loans/search",
		"list-notes loan":        "GET /loans/{id}/notes",
		"comment loan":           "POST /loans/{id}/comments",
		"create-on-loan comment": "POST /loans/{id}/comments",
		"renew loan":             "PUT /loans/{id}/extension",
		"get branche-loan":       "GET /branches/{b}/loans/{id}",
		"get branch-loan":        "GET /branches/{b}/loans/{id}",
		"get branch":             "GET /branches/{b}",
		"list story":             "GET /stories",
		"get shelf":              "GET /shelves/{id}",
		"clear all { op purge }": "DELETE /loans",
		`see it { op method="get" path="/shelves/{id}" }`: "GET /shelves/{id}",
	} {
		if _, got, _ := strings.Cut(routes(mustBuild(t, library, offline+"can "+sentence)), " "); got != want {
			t.Errorf("can %s: got %s, want %s", sentence, got, want)
		}
	}
}

func TestUnresolvedGrantShowsTheLineToWrite(t *testing.T) {
	wantError(t, library, offline+"can list item", "no such operation")
	wantError(t, library, offline+"can get laon", `can get laon { op "getLoan" }  // GET /loans/{id}`)
	wantError(t, library, offline+"can renew it { op renewLaon }", `can renew it { op "renewLoan" }`)
	wantError(t, library, offline+"can get tag", "fits 2 operations", `can get tag { op "tagOfA" }`, `can get tag { op "tagOfB" }`)
	wantError(t, library, offline+`can renew "*"`, "cannot take")
	wantError(t, library, offline+`can get "*" { op getLoan }`, "picks one operation")
	wantError(t, library, offline+"can get loan\nnever drop it { op dropLaon }", `never drop it { op "dropLoan" }`)
}

func TestWildcards(t *testing.T) {
	got := routes(mustBuild(t, library, offline+"can get \"*\"\ncan get loan { op branchLoan }"))
	if want := "get_branche GET /branches/{b}; get_loan GET /branches/{b}/loans/{id}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestDenialsBindTheOperation(t *testing.T) {
	const kept = "list_story GET /stories"
	for denial, spellings := range map[string][]string{
		`never delete "*"`:                   {"delete loan", "remove loan", "delete loans", "tidy up { op dropLoan }", "tidy up { op purge }", `remove "*"`},
		"cannot remove loans":                {"delete loan", `tidy up { op method="DELETE" path="/loans/{id}" }`},
		"never get tag":                      {"see a { op tagOfA }", "see b { op tagOfB }"},
		"never do it { op renewLoan }":       {"renew loan", "set loan-extension"},
		"never renew loan":                   {"set extension"},
		`never get "*"`:                      {"view shelf", "list it { op getLoan }"},
		"never do it\ncan do it { op lend }": {"create loan"},
	} {
		for _, spelling := range spellings {
			if got := routes(mustBuild(t, library, offline+"can list story\n"+denial+"\ncan "+spelling)); got != kept {
				t.Errorf("%s lets through: can %s (%s)", denial, spelling, got)
			}
		}
	}
	if got := routes(mustBuild(t, library, offline+"never delete \"*\"\noverride can remove loan")); got != "remove_loan DELETE /loans/{id}" {
		t.Errorf("with an override, got %s", got)
	}
	if warnings := mustBuild(t, library, offline+"can get loan\nnever delete unicorn").Warnings; len(warnings) != 1 {
		t.Errorf("a denial of nothing gave the warnings %q", warnings)
	}
}
