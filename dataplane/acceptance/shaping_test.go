package acceptance

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestFailWhen(t *testing.T) {
	for _, c := range []struct {
		expression, reply string
		fails             bool
	}{
		{"errors", `{"errors":[{"message":"no"}]}`, true},
		{"errors", `{"errors":[]}`, false},
		{"errors", ``, false},
		{"count", `{"count":0}`, true},
		{"state != $state || id != $id || mode != $mode", `{"state":"closed","id":9007199254740993,"mode":"m"}`, false},
		{"id != $id", `{"id":9007199254740992}`, true},
		{"length(id)", `{"id":1}`, true},
	} {
		r := serve(t, `pin "edit_x" { query "mode" literal "m" }; `+
			wrap(`can edit x { path "/x"; body { field "id" type="integer" }; set state="closed"; fail-when "`+c.expression+`" }`), answering(c.reply))
		if o := r.call("edit_x", `{"id":9007199254740993}`); o.IsError != c.fails {
			t.Errorf("%s on %s gave %s", c.expression, c.reply, o.body)
		}
	}
}

func TestReturnsKeepsWhatItNames(t *testing.T) {
	const rules = `returns "id"
		returns {
			object "user" { field "name" type="string" }
			object "extra" raw=#true
			object "parts" keyed=#true { entry { variant on="kind" { case "a" { field "x" type="integer" } } } }
		}`
	for reply, want := range map[string]string{
		`{"secret":1,"id":{"a":9007199254740993},"user":{"name":"n","email":"e"},"extra":{"k":1}}`: `{"id":{"a":9007199254740993},"user":{"name":"n"},"extra":{"k":1}}`,
		`[{"id":1,"secret":2},{"secret":3},4]`:                                                     `[{"id":1},{},4]`,
		`{"parts":{"p":{"kind":"a","x":1,"y":2},"q":{"kind":"b","y":2}}}`:                          `{"parts":{"p":{"kind":"a","x":1},"q":{"kind":"b","y":2}}}`,
		`"text"`: `"text"`,
	} {
		equal(t, serve(t, wrap(`can get x { path "/x"; `+rules+` }`), answering(reply)).succeeds("get_x", `{}`).part("result"), want)
	}
}

func TestLimitCutsBetweenRows(t *testing.T) {
	rows := `{"tags":["a"],"rows":[` + strings.Repeat(`{"n":"]"},`, 39_999) + `{"n":"]"}],"next":"c"}`
	grant := wrap(`can list x { path "/x"; query "page" }`)

	o := serve(t, `limit "list_x" max-items=2; `+grant, answering(rows)).succeeds("list_x", `{}`)
	equal(t, o.part("result"), `{"tags":["a"],"rows":[{"n":"]"},{"n":"]"}],"next":"c"}`)
	holds(t, o.part("coverage"), `{"truncated":true,`, `"cut":{"rows":{"shown":2,"total":40000}}`, "use: page.")

	o = serve(t, `limit "list_x" max-bytes=50; `+grant, answering(rows)).succeeds("list_x", `{}`)
	equal(t, o.part("result"), `{"tags":["a"],"rows":[{"n":"]"}],"next":"c"}`)

	o = serve(t, `limit "list_x" max-items="2" max-bytes=50; `+grant, answering(`[1,2]`)).succeeds("list_x", `{}`)
	equal(t, o.part("coverage"), `{"truncated":false,"bytes":5,"over_budget":false,"items":{"result":2}}`)

	o = serve(t, `limit "list_x" max-bytes=4; `+grant, replying("text/plain", "caféteria")).succeeds("list_x", `{}`)
	equal(t, o.part("result"), `"caf"`)
}

func TestLimitCutsTheLongTextsOfAnObject(t *testing.T) {
	const characters = `é\"\u00e9\ud83d\ude00x`
	id := strings.Repeat("i", 250)
	reply := answering(`{"id":"` + id + `","page":{"body":"` + strings.Repeat(characters, 1000) + `"},"tags":["a","b"],"n":1}`)
	for most := 1000; most < 1000+len(characters); most++ {
		o := serve(t, fmt.Sprintf(`limit "get_x" max-bytes=%d; `, most)+getX, reply).succeeds("get_x", `{}`)
		var got struct {
			ID   string
			Page struct{ Body string }
			Tags []string
			N    int
		}
		if err := json.Unmarshal([]byte(o.part("result")), &got); err != nil || len(o.part("result")) > most || len(o.part("result")) < most-12 {
			t.Fatalf("%v in %s", err, o.part("result"))
		}
		equal(t, fmt.Sprint(got.ID, got.Tags, got.N), id+"[a b] 1")
		equal(t, got.Page.Body, strings.Repeat(`é"é😀x`, 1000)[:len(got.Page.Body)])
		holds(t, o.part("coverage"), `"truncated":true`, fmt.Sprintf(`"cut":{"page.body":{"shown":%d,"total":10000}}`, len(got.Page.Body)))
	}
}

func TestRejectEmpty(t *testing.T) {
	for reply, rejected := range map[string]bool{``: true, `null`: true, `" "`: true, `[ ]`: true, `{}`: true, `0`: false, `false`: false, `[null]`: false} {
		equal(t, serve(t, `reject-empty "get_x"; `+getX, answering(reply)).call("get_x", `{}`).IsError, rejected)
	}
}

func TestExtractReadsAFeed(t *testing.T) {
	const feed = `<rss><channel><title>News</title><item><title> One </title><description>long</description></item><item><title>Two</title></item></channel></rss>`
	guardfile := `extract "get_x" as="feed-entries" max-items="1"; ` + wrap(`can get x { path "/x"; raw-response }`)
	o := serve(t, guardfile, replying("application/rss+xml", feed)).succeeds("get_x", `{}`)
	equal(t, o.part("result"), `{"title":"News","entries":[{"title":"One"}]}`)
	holds(t, o.part("coverage"), `"truncated":true`, `"entries":{"shown":1,"total":2}`)
	serve(t, guardfile, replying("text/html", "<html>Sign in</html>")).fails("get_x", `{}`, 502, "could not be read")
}
