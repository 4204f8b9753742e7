package acceptance

import "testing"

func TestAPathValueCannotSpellAGuardedRoute(t *testing.T) {
	r := serve(t, `confirm "get_export"; redact "get_me" { path "pin" }; `+wrap(`
		can get user { path "/users/{id}" }
		can get me { path "/users/me" }
		can get export { path "/users/export" }
		can get admin { path "/users/admins" }
		can edit user { path "/users/{id}" }
		can get file { path "/files/{path...}" }
		can delete file { path "/files/{path...}" }
		never get admin
		never get key { op method="GET" path="/files/keys/{name...}" }
		never delete pair { op method="DELETE" path="/files/{a}/{b}" }`), answering(`{}`))
	for _, id := range []string{"me", "export", "admins", "Admins"} {
		r.fails("get_user", `{"id":"`+id+`"}`, 403, "spells another route")
	}
	r.fails("get_file", `{"path":"keys/a/b"}`, 403, "spells another route")
	r.fails("delete_file", `{"path":"a/b"}`, 403, "spells another route")
	r.none()
	r.succeeds("get_user", `{"id":"ann"}`)
	r.succeeds("edit_user", `{"id":"admins"}`)
	r.succeeds("get_file", `{"path":"a/b"}`)
	r.succeeds("get_me", `{}`)
}

func TestAValueWrittenIntoAPathEscapesNoGuard(t *testing.T) {
	r := serve(t, `confirm "edit_repo"; redact "get_repo" { path "pin" }; confirm "create_hook"; `+wrap(`
		can get repo { path "/repos/{owner}/{repo}" }
		can edit repo { path "/repos/{owner}/{repo}" }
		can create hook { path "/repos/{owner}/site/hooks" }
		never delete repo
		never purge cache { op method="POST" path="/caches/{name}.db" }
		can get secret { path "/repos/acme/secret" }
		can edit secret { path "/Repos/acme/{name}/" }
		can delete secret { path "/%72epos/acme/secret" }
		can create purge { path "/caches/all.db" }
		can create tool { path "/repos/acme/{repo}/{kind}" }
		override can delete sandbox { path "/repos/acme/sandbox" }`), answering(`{"pin":1234}`))
	r.fails("edit_secret", `{"name":"secret"}`, 428, "confirm")
	holds(t, r.call("delete_secret", `{}`).body, "no tool named")
	holds(t, r.call("create_purge", `{}`).body, "no tool named")
	r.fails("create_tool", `{"repo":"site","kind":"hooks"}`, 403, "spells another route")
	r.none()
	holds(t, r.succeeds("get_secret", `{}`).part("result"), "REDACTED")
	r.succeeds("create_tool", `{"repo":"site","kind":"labels"}`)
	r.succeeds("delete_sandbox", `{}`)
}

func TestRestrictBindsEverySpellingOfAName(t *testing.T) {
	r := serve(t, wrap(`
		restrict owner matches "acme"
		can create repo { path "/repos"; body "Owner" }
		can list repo { path "/repos"; query "owner[]" }
		can create form { path "/forms"; body { object "f" raw=#true } }`), answering(`{}`))
	r.fails("create_repo", `{"Owner":"rival"}`, 403, "must match acme")
	r.fails("list_repo", `{"owner[]":"rival"}`, 403, "must match acme")
	r.fails("create_form", `{"f":{"owner[]":"rival"}}`, 403, "must match acme")
	r.fails("create_form", `{"f":{"repo[owner]":"rival"}}`, 403, "must match acme")
	r.none()
	r.succeeds("create_repo", `{"Owner":"acme"}`)
}

func TestAHiddenKeyInsideOtherTextWithholdsIt(t *testing.T) {
	result := func(body string) string {
		return serve(t, `redact "*" { path "*.pay" }; `+getX, replying("text/plain", body)).succeeds("get_x", `{}`).part("result")
	}
	for _, body := range []string{
		"data: {\"pay\":7}\n\n", "\x1e{\"Pay\" : 7}\n", `cb({"pay":7})`, `failed: {"pay":7}`,
		"\xff\xfe{\x00\"\x00p\x00a\x00y\x00\"\x00:\x007\x00}\x00",
	} {
		holds(t, result(body), "[REDACTED: ")
	}
	holds(t, result(`data: {"name":"pay"}`), "name")
}
