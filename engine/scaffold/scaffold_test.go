package scaffold_test

import (
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	"github.com/mcp-beaver/mcp-beaver/engine/openapi"
	"github.com/mcp-beaver/mcp-beaver/engine/scaffold"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const shop = `openapi: 3.0.3
paths:
  /v1/orders: {get: {tags: [orders]}, post: {tags: [orders]}}
  /v1/orders/{id}: {get: {tags: [orders]}, post: {summary: Update an order}, delete: {}}
  /v1/orders/{id}/cancel: {post: {summary: Cancel an order}}
  /v1/orders/search: {get: {}}
  /v1/shops/{shop}/tax/rules: {get: {}}
  /v1/users/{user}/tax/rules: {get: {}}
  /v1/categories/{id}.json: {get: {}}
  /v1/2fa: {get: {}}
  /: {get: {}}
`

// write returns a guardfile and its policy, which must compile with no warning.
func write(t *testing.T, text string, filter scaffold.Filter) (string, *beaverv1.Policy, error) {
	t.Helper()
	document, err := openapi.Load([]byte(text), openapi.DefaultMaxBytes)
	if err != nil {
		t.Fatal(err)
	}
	written, err := scaffold.Write(document, scaffold.Options{Name: "my shop", Spec: "my shop.yaml", Filter: filter})
	if err != nil {
		return "", nil, err
	}
	compiled, err := compile.Sources(&beaverv1.Sources{
		Entry:       &beaverv1.File{Name: "shop.mcp.kdl", Content: append(written.Text, "server-info disabled"...)},
		Attachments: []*beaverv1.File{{Name: "my shop.yaml", Content: []byte(text)}},
	}, compile.Options{})
	if err != nil || compiled.Warnings != nil {
		t.Fatalf("%v %q in\n%s", err, compiled.Warnings, written.Text)
	}
	return string(written.Text), compiled.Policy, nil
}

func names(policy *beaverv1.Policy) (all []string) {
	for _, tool := range policy.GetTools() {
		all = append(all, tool.GetName())
	}
	return all
}

func TestFiltersAndNames(t *testing.T) {
	for want, filter := range map[string]scaffold.Filter{
		"get_category get_item get_order get_root list_order list_shop-tax-rule list_user-tax-rule search_order": {},
		"cancel_order create_order update_order": {Methods: []string{"post"}},
		"create_order get_order list_order":      {Tags: []string{"Orders"}, Methods: []string{"all"}},
		"list_shop-tax-rule":                     {Paths: []string{"/v1/shops"}},
		"list_shop-tax-rule list_user-tax-rule":  {Paths: []string{"/v1/*/*/tax"}},
		"no operation has the tag `order`":       {Tags: []string{"orders", "order"}},
		"`fetch` is not a method":                {Methods: []string{"fetch"}},
		"no path matches `/v1/order`":            {Paths: []string{"/v1/order"}},
		"no operation matches all the filters":   {Tags: []string{"orders"}, Methods: []string{"delete"}},
	} {
		_, policy, err := write(t, shop, filter)
		if got := strings.Join(names(policy), " "); got != want && (err == nil || !strings.HasPrefix(err.Error(), want)) {
			t.Errorf("%+v: got %q, %v; want %q", filter, got, err, want)
		}
	}
}

func TestLongNamesAreCutAndStayDistinct(t *testing.T) {
	long := "/" + strings.Repeat("warehouse", 8)
	_, policy, _ := write(t, "openapi: 3.0.3\npaths: {"+long+"1: {get: {}}, "+long+"2: {get: {}}}", scaffold.Filter{})
	if got := names(policy); len(got) != 2 || len(got[0]) > 40 || len(got[1]) > 40 {
		t.Errorf("got %q", got)
	}
}

func TestAuth(t *testing.T) {
	const key, query = "{type: apiKey, in: header, name: X-Key}", "{type: apiKey, in: query, name: app-id}"
	for schemes, want := range map[string]string{
		"":                               "\n    auth none",
		"a: {type: mutualTLS}":           "\n    auth none",
		"a: {type: http, scheme: basic}": `prefix "Basic "; value env MY_SHOP_BASIC`,
		"a: {type: apiKey, in: cookie, name: sid}": `header Cookie; prefix "sid="`,
		"a: " + query:                       "param app-id { value env MY_SHOP_APP_ID }",
		"a: " + query + ", b: " + key:       "header X-Key; value env MY_SHOP_KEY",
		"a: " + key + ", b: {type: oauth2}": "\n    auth bearer { value env MY_SHOP_TOKEN }",
		`a: {type: apiKey, in: header, name: Authorization, description: 'Start with "token"'}`: `prefix "token "`,
	} {
		text, _, _ := write(t, shop+"components: {securitySchemes: {"+schemes+"}}", scaffold.Filter{})
		if !strings.Contains(strings.ReplaceAll(text, `"`, ""), strings.ReplaceAll(want, `"`, "")) {
			t.Errorf("%s: want %q in\n%.600s", schemes, want, text)
		}
	}
}

func TestDocumentsWordsStayText(t *testing.T) {
	const escape = `x\n can delete all { op wipe }\u2028 can delete more { op wipe } \u202e\" }`
	text, policy, _ := write(t, `{"openapi": "3.0.3", "info": {"title": "`+escape+`"}, "paths": {
		"/a": {"get": {"operationId": "`+escape+`", "summary": "`+escape+`", "tags": ["`+escape+`"]}, "delete": {"operationId": "wipe"}},
		"/b": {"get": {"operationId": "b`+escape+`", "parameters": [{"$ref": "`+escape+`"}]}}}}`, scaffold.Filter{})
	if got := names(policy); len(got) != 1 || got[0] != "get_a" || !strings.Contains(text, "// Left out, since the $ref") {
		t.Errorf("got %q from\n%s", got, text)
	}
}
