//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

var buildClients = sync.OnceValue(func() error {
	for _, args := range [][]string{
		// Unlike `npm ci`, this is quick when the locked versions are there already.
		{"install", "--no-save", "--ignore-scripts"},
		{"run", "build"},
	} {
		cmd := component.Npm.Command(context.Background(), args...)
		cmd.Dir = "clients"
		if _, err := component.Output(cmd); err != nil {
			return err
		}
	}
	return nil
})

// A driver is a session held by clients/driver.ts, which has the commands' shapes.
type driver struct {
	commands *json.Encoder
	answers  *json.Decoder
}

func dialTypeScript(generation int) func(*testing.T, target, string) (session, string) {
	return func(t *testing.T, to target, version string) (session, string) {
		t.Helper()
		d := startDriver(t)
		negotiated, err := ask[string](d, args{"do": "connect", "generation": generation, "target": to, "modern": version == modern})
		if err != nil {
			t.Fatal(err)
		}
		return d, *negotiated
	}
}

func startDriver(t *testing.T) driver {
	t.Helper()
	if err := buildClients(); err != nil {
		t.Fatal(err)
	}
	cmd := component.Node.Command(t.Context(), "clients/dist/driver.js")
	cmd.Stderr = t.Output()
	stdin, stdinErr := cmd.StdinPipe()
	stdout, stdoutErr := cmd.StdoutPipe()
	if err := errors.Join(stdinErr, stdoutErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // The end of the test's context kills it.
	return driver{commands: json.NewEncoder(stdin), answers: json.NewDecoder(stdout)}
}

func (d driver) ListTools(context.Context, *mcp.ListToolsParams) (*mcp.ListToolsResult, error) {
	return ask[mcp.ListToolsResult](d, args{"do": "list"})
}

func (d driver) CallTool(_ context.Context, params *mcp.CallToolParams) (*mcp.CallToolResult, error) {
	return ask[mcp.CallToolResult](d, args{"do": "call", "call": params})
}

func ask[T any](d driver, command args) (*T, error) {
	if err := d.commands.Encode(command); err != nil {
		return nil, err
	}
	var answer struct {
		Result T
		Error  string
	}
	if err := d.answers.Decode(&answer); err != nil {
		return nil, err
	}
	if answer.Error != "" {
		return nil, errors.New(answer.Error)
	}
	return &answer.Result, nil
}
