package main

import (
	"fmt"
	"slices"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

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

// listing is the field whose inputs are numbers of tools.
const listing = "tools/list"

var scenarios = []scenario{
	ours("beaver", "", callTool("get_thing", coveredResult), serve("things.mcp.kdl")),
	theirs("mcp-go", "", callTool("get_thing", structuredResult), handWritten("mcp-go")),
	theirs("go-sdk", "", callTool("get_thing", structuredResult), handWritten("go-sdk")),
	theirs("toolbox", "", callTool("get_thing", textResult), toolbox),
	ours("reverse-proxy", "", request{method: "GET", path: "/things/${THING}", check: sameJSON}, handWritten("reverse-proxy")),

	ours("beaver-api", "", overAPI, serve("things.mcp.kdl")),
	ours("beaver-spec", "", callTool("get_thing", coveredResult), serve("spec.mcp.kdl", "things.openapi.yaml")),
	ours("beaver-manifest", "", callTool("get_thing", textResult), serve("things.yaml")),
	ours("beaver-beside-controls", "", callTool("get_thing", coveredResult), serve("controls.mcp.kdl")),
	ours("beaver-cache-hit", "", callTool("view_thing", coveredResult), serve("controls.mcp.kdl")),
	ours("beaver-pushed", "", callTool("get_thing", coveredResult).at("/servers/things/mcp"), worker("server:things", "things.mcp.kdl")),
	ours("beaver-agent", "", callTool("things__get_thing", coveredResult).at("/agents/default%2Fdesk/mcp"),
		worker("agent:default/desk", "things.mcp.kdl", "config.yaml", "agents/desk.md")),

	ours("beaver-modern", "modern", callModernTool(coveredResult), serve("things.mcp.kdl")),
	theirs("mcp-go-modern", "modern", callModernTool(structuredResult), handWritten("mcp-go")),
	theirs("go-sdk-modern", "modern", callModernTool(structuredResult), handWritten("go-sdk")),

	ours("beaver-sse", "sse", callTool("get_thing", coveredResult).over(dialSSE), serve("things.mcp.kdl")),
	theirs("mcp-go-sse", "sse", callTool("get_thing", structuredResult).over(dialSSE), handWritten("mcp-go-sse")),

	ours("beaver-stdio", "stdio", callTool("get_thing", textResult).over(dialStdio),
		server{program: component.Beaver, args: "yaml dev ${CONFIG}", files: []string{"things.yaml"}, stdio: true}),
	theirs("mcp-go-stdio", "stdio", callTool("get_thing", textResult).over(dialStdio),
		server{program: peers, args: "mcp-go-stdio - ${UPSTREAM}", stdio: true}),

	ours("beaver-tls", "tls", callTool("get_thing", coveredResult), serve("things.mcp.kdl").overTLS()),
	theirs("mcp-go-tls", "tls", callTool("get_thing", structuredResult), handWritten("mcp-go").overTLS()),

	ours("beaver-gzip", "gzip", callTool("get_thing", coveredResult), serve("things.mcp.kdl").withGzip()),
	theirs("mcp-go-gzip", "gzip", callTool("get_thing", structuredResult), handWritten("mcp-go").withGzip()),

	ours("beaver-upload", "upload", upload, handWritten("sink"), serve("upload.mcp.kdl")),
	theirs("mcp-go-upload", "upload", upload, handWritten("sink"), handWritten("mcp-go")),

	ours("beaver-proxy", "proxy", callTool("get_thing", structuredResult), handWritten("mcp-upstream"), serve("proxy.mcp.kdl")),
	theirs("go-sdk-proxy", "proxy", callTool("get_thing", structuredResult), handWritten("mcp-upstream"), handWritten("go-sdk-proxy")),

	// The peers copy Beaver's list as they start, so that all three send the same tools.
	ours("beaver-list", listing, listTools, serve(generated)),
	theirs("go-sdk-list", listing, listTools, serve(generated), handWritten("go-sdk-list")),
	theirs("mcp-go-list", listing, listTools, serve(generated), handWritten("mcp-go-list")),
}

func ours(name, field string, r request, servers ...server) scenario {
	return scenario{name: name, field: field, request: r, servers: servers}
}

func theirs(name, field string, r request, servers ...server) scenario {
	return scenario{name: name, field: field, request: r, servers: servers, peer: true}
}

func scenarioNames() (names []string) {
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	return names
}

func scenarioNamed(name string) (scenario, error) {
	if i := slices.Index(scenarioNames(), name); i >= 0 {
		return scenarios[i], nil
	}
	return scenario{}, fmt.Errorf("unknown server %q; beaver-bench calls --help lists them", name)
}
