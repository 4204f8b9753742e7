package beaver_test

import (
	"context"
	"log"
	"os"
	"strings"

	beaver "github.com/mcp-beaver/mcp-beaver"
)

func Example() {
	policy, err := beaver.Compile("vurb.yaml", []byte(`{version: "1.0", server: {name: depot},
		resources: [{name: Hours, uri: "depot://hours/{site}", mime_type: text/plain,
		             execute: {type: static, content: "{site} opens at 9"}}]}`))
	if err != nil {
		log.Fatal(err)
	}
	server, err := beaver.NewServer(context.Background(), policy, beaver.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()
	// server is also an http.Handler: http.ListenAndServe("127.0.0.1:8080", server)
	client := strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"resources/read","params":{"uri":"depot://hours/Oslo"}}`)
	_ = server.ServeStdio(context.Background(), client, os.Stdout)
	// Output: {"jsonrpc":"2.0","id":1,"result":{"contents":[{"uri":"depot://hours/Oslo","mimeType":"text/plain","text":"Oslo opens at 9"}],"ttlMs":60000,"cacheScope":"public"}}
}
