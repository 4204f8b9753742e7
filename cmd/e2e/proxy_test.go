//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
	"github.com/mcp-beaver/mcp-beaver/dataplane"
	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// These run on standard streams only: in its HTTP modes, server-everything listens on every interface.
var (
	referenceEverything = component.NpmPackage("@modelcontextprotocol/server-everything", "2026.8.31", "dist/index.js")
	referenceFilesystem = component.NpmPackage("@modelcontextprotocol/server-filesystem", "2026.8.31", "dist/index.js")
)

// frontCommand serves an `mcp-upstream` with those rules, in front of a Node program.
// A guardfile cannot name a command, so the worker runs in this process. pid returns
// the program's latest process.
func frontCommand(t *testing.T, rules string, program component.Program, argument string) (_ target, pid func() int) {
	t.Helper()
	script, scriptErr := program()
	node, nodeErr := component.Node()
	source := &beaverv1.File{Name: "real.mcp.kdl", Content: []byte("mcp-upstream real {\nurl \"http://replaced.invalid\"\n" + rules + "\n}")}
	compiled, err := compile.Sources(&beaverv1.Sources{Entry: source}, compile.Options{})
	if err = errors.Join(err, scriptErr, nodeErr); err != nil {
		t.Fatal(err)
	}
	pidFile := filepath.Join(t.TempDir(), "pid")
	command := &beaverv1.McpCommand{Program: ir.Text("sh")}
	for _, word := range []string{"-c", `echo $$ >> "$0"; exec "$@"`, pidFile, node, script, argument} {
		command.Arguments = append(command.Arguments, ir.Text(word))
	}
	compiled.Policy.GetUpstreams()[0].GetMcp().Transport = &beaverv1.McpUpstream_Command{Command: command}

	var config dataplane.Config
	config.Commands = new(mcpclient.Commands)
	worker := dataplane.New(config)
	server, err := worker.Load(dataplane.Definition{Definition: pipeline.Definition{Name: "real", Policy: compiled.Policy}, Public: true})
	if err != nil {
		t.Fatal(err)
	}
	worker.Swap(dataplane.State{Servers: map[string]*dataplane.Server{"real": server}, Root: "real"})
	front := httptest.NewServer(worker)
	pid = func() int {
		text, _ := os.ReadFile(pidFile)
		noted := strings.TrimSpace(string(text))
		number, err := strconv.Atoi(noted[strings.LastIndexByte(noted, '\n')+1:])
		if err != nil {
			t.Fatal(err)
		}
		return number
	}
	t.Cleanup(func() {
		worker.Swap(dataplane.State{})
		front.Close()
		if err := component.Await(context.Background(), func(context.Context) error {
			if syscall.Kill(pid(), 0) == nil {
				return errors.New("the program outlives its server")
			}
			return nil
		}); err != nil {
			t.Error(err)
		}
	})
	return target{URL: front.URL + "/mcp"}, pid
}

// answersWith checks a call's result, as JSON, for the parts.
func answersWith(t *testing.T, s session, params *mcp.CallToolParams, parts ...string) {
	t.Helper()
	result, err := s.CallTool(t.Context(), params)
	encoded, _ := json.Marshal(result)
	for _, part := range parts {
		if err != nil || !strings.Contains(string(encoded), part) {
			t.Errorf("%s gave %.500s and %v, want %.100q", params.Name, encoded, err, part)
		}
	}
}

func TestProxyFrontsServerEverything(t *testing.T) {
	t.Parallel()
	allowed := []string{"echo", "get-structured-content", "get-tiny-image", "mcp_beaver_info", "trigger-elicitation-request", "trigger-long-running-operation"}
	to, pid := frontCommand(t, `can echo; can get-structured-content; can get-tiny-image; can trigger-elicitation-request
		can trigger-long-running-operation; can-prompt simple-prompt; can-read "demo://resource/dynamic/text/*"`, referenceEverything, "stdio")
	echo := &mcp.CallToolParams{Name: "echo", Arguments: args{"message": "größer"}}
	eachClient(t, allClients, to, func(t *testing.T, s session) {
		if names := toolNames(t, s); !slices.Equal(names, allowed) {
			t.Errorf("it lists %v", names)
		}
		answersWith(t, s, echo, "Echo: größer")
		answersWith(t, s, &mcp.CallToolParams{Name: "get-tiny-image"}, `"mimeType":"image/png"`)
		answersWith(t, s, &mcp.CallToolParams{Name: "get-structured-content", Arguments: args{"location": "Chicago"}}, `"structuredContent":{"`)
		answersWith(t, s, &mcp.CallToolParams{Name: "get-env"}, `"isError":true`)
	})

	first := pid()
	kill := sync.OnceFunc(func() { _ = syscall.Kill(first, syscall.SIGKILL) })
	s, err := mcp.NewClient(&mcp.Implementation{Name: "beaver-e2e"}, &mcp.ClientOptions{
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: args{"name": "Ada"}}, nil
		},
		// Progress shows that the call is running, which is the moment to kill its server.
		ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { kill() },
	}).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: to.URL}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close() //nolint:errcheck // The test is over.
	answersWith(t, s, &mcp.CallToolParams{Name: "trigger-elicitation-request"}, "Ada")
	if _, err := s.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "demo://resource/dynamic/text/1"}); err != nil {
		t.Error(err)
	}
	if prompts, err := s.ListPrompts(t.Context(), nil); err != nil || len(prompts.Prompts) != 1 {
		t.Errorf("it lists the prompts %+v, with %v", prompts, err)
	}

	answersWith(t, s, &mcp.CallToolParams{
		Name: "trigger-long-running-operation", Arguments: args{"duration": 100, "steps": 1000}, Meta: mcp.Meta{"progressToken": "p"},
	}, `"isError":true`, "may still have acted: its command has ended (signal: killed)")
	eventually(t, func() error {
		if pid() == first {
			return errors.New("the server has not been started again")
		}
		return nil
	})
	answersWith(t, s, echo, "Echo: größer")
}

func TestProxyFrontsServerFilesystem(t *testing.T) {
	t.Parallel()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	large, private := filepath.Join(dir, "large.txt"), filepath.Join(dir, "private.key")
	if err := errors.Join(os.WriteFile(large, []byte(strings.Repeat("x", 3<<20)+"END"), 0o600), os.WriteFile(private, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	to, _ := frontCommand(t, `can read_text_file; can list_allowed_directories; restrict path matches "`+dir+`/*.txt"`, referenceFilesystem, dir)
	eachClient(t, []client{goLegacy, goModern}, to, func(t *testing.T, s session) {
		answersWith(t, s, &mcp.CallToolParams{Name: "list_allowed_directories"}, dir)
		answersWith(t, s, &mcp.CallToolParams{Name: "read_text_file", Arguments: args{"path": large}}, strings.Repeat("x", 3<<20)+"END")
		answersWith(t, s, &mcp.CallToolParams{Name: "read_text_file", Arguments: args{"path": private}}, "outside this server's policy")
		answersWith(t, s, &mcp.CallToolParams{Name: "write_file", Arguments: args{"path": large, "content": ""}}, `"isError":true`)
	})
}
