package main

import "github.com/mcp-beaver/mcp-beaver/cmd/internal/component"

// A scenario is one row of the report: a server, and the request that it is sent.
type scenario struct {
	name string
	peer bool // whether it competes for "best peer"
	// field names the scenarios that do the same job, and so are compared.
	field string

	// Each server's upstream is the one before it, and the first one's is nginx.
	// The last is the one measured.
	servers []server
	request request
}

// A server says how to run a program. In args and in the config file, ${ADDR},
// ${PORT}, ${UPSTREAM}, ${CONFIG} and ${THINGS_TOKEN} stand for the values of the run.
type server struct {
	program component.Program
	args    string
	config  string // a file in the configs folder
}

// A request is sent over and over. In path and body, ${THING} names the payload,
// and ${ID} is a number that differs in every call.
type request struct {
	method, path, body string
	headers            string // whole lines
	check              check
}

var (
	peers   = component.Go("cmd/beaver-bench/peers", ".", "beaver-bench-peers")
	toolbox = component.NpmPackage("@toolbox-sdk/server-linux-x64", "1.12.0", "bin/toolbox")
)

var scenarios = []scenario{
	{
		name:    "beaver",
		servers: []server{{program: component.Beaver, args: "serve ${CONFIG} --http ${ADDR}", config: "things.mcp.kdl"}},
		request: callGetThing(coveredResult),
	},
	{
		name:    "mcp-go",
		peer:    true,
		servers: []server{handWritten("mcp-go")},
		request: callGetThing(structuredResult),
	},
	{
		name:    "go-sdk",
		peer:    true,
		servers: []server{handWritten("go-sdk")},
		request: callGetThing(structuredResult),
	},
	{
		name: "toolbox",
		peer: true,
		servers: []server{{
			program: toolbox,
			args:    "--config ${CONFIG} --address 127.0.0.1 --port ${PORT} --disable-version-check --disable-reload --log-level ERROR",
			config:  "toolbox.yaml",
		}},
		request: callGetThing(textResult),
	},
	{
		name:    "reverse-proxy",
		servers: []server{handWritten("reverse-proxy")},
		request: request{method: "GET", path: "/things/${THING}", check: sameJSON},
	},
}

func handWritten(kind string) server {
	return server{program: peers, args: kind + " ${ADDR} ${UPSTREAM}"}
}

func callGetThing(check check) request {
	return request{
		method: "POST",
		path:   "/mcp",
		body:   `{"jsonrpc":"2.0","id":${ID},"method":"tools/call","params":{"name":"get_thing","arguments":{"id":"${THING}"}}}`,
		check:  check,
	}
}
