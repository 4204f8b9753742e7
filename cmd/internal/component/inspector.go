package component

import (
	"context"
	"os/exec"
	"path/filepath"
	"sync"
)

var (
	// Node24 is for the MCP project's tools, which do not run on the Node that PATH may hold.
	Node24 Program = sync.OnceValues(func() (string, error) {
		dir, err := installOnce(filepath.Join("conda", "nodejs-24"), func(dir string) *exec.Cmd {
			return exec.Command("micromamba", "create", "--quiet", "--yes", "--prefix", dir,
				"--override-channels", "--channel", "conda-forge", "nodejs=24")
		})
		return filepath.Join(dir, "bin", "node"), err
	})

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
