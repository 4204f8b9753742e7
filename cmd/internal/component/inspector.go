package component

import (
	"context"
	"os/exec"
)

var (
	// GitHubDocument is the OpenAPI document of GitHub's REST API. It is a file to read, not to run.
	GitHubDocument = NpmPackage("@octokit/openapi", "24.0.0", "generated/api.github.com.json")

	inspector = NpmPackage("@modelcontextprotocol/inspector", "2.19.0", "../../.bin/mcp-inspector")
)

// Inspector prepares the MCP Inspector's command line to run.
func Inspector(ctx context.Context, args ...string) *exec.Cmd {
	script, err := inspector()
	cmd := Node24.Command(ctx, append([]string{script, "--cli"}, args...)...)
	if err != nil {
		cmd.Err = err
	}
	return cmd
}
