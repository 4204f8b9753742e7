package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	"github.com/mcp-beaver/mcp-beaver/engine/backend/proxy"
	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// upstreamFlags say which MCP server to front, by a file or without one.
type upstreamFlags struct {
	policy policyFlags
	compile.Upstream
	connectTimeout time.Duration
}

func (f *upstreamFlags) register(cmd *cobra.Command) {
	f.policy.register(cmd)
	registerUpstreamAccess(cmd, &f.Upstream)
	cmd.Flags().StringArrayVar(&f.Tools, "tool", nil, "`name` of a tool to allow; repeatable")
	cmd.Flags().DurationVar(&f.connectTimeout, "connect-timeout", 0, "how long to keep trying the upstream (default: one attempt)")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		return cli.Args("FILE")(cmd, append(args, "")[:max(len(args), 1)])
	}
}

func registerUpstreamAccess(cmd *cobra.Command, u *compile.Upstream) {
	flags := cmd.Flags()
	flags.StringVar(&u.URL, "upstream", "", "`URL` of the MCP server")
	flags.StringArrayVar(&u.Headers, "upstream-header", nil, "`header` to send, as 'X-Key=Token {env:NAME}'; repeatable")
	flags.StringArrayVar(&u.OAuthClients, "oauth2-client", nil, "`client`, as 'name=N,token-url=URL,client-id=ID,client-secret={env:NAME}'; repeatable")
}

func (f *upstreamFlags) compile(args []string) (*compile.Result, error) {
	if f.connectTimeout < 0 {
		return nil, errors.New("--connect-timeout cannot be negative")
	}
	if len(args) == 0 {
		return f.Compile()
	}
	if f.URL != "" || f.Tools != nil || f.Headers != nil || f.OAuthClients != nil {
		return nil, errors.New("the file says all of --upstream, --tool, --upstream-header and --oauth2-client; give the file or the flags")
	}
	result, err := compile.File(args[0], f.policy.Options)
	switch {
	case err != nil:
		return nil, err
	case proxied(result.Policy) == nil:
		return nil, fmt.Errorf("%s has no `mcp-upstream`; use `serve` or `lint` for it", args[0])
	}
	return result, f.Pin(result.Policy)
}

// proxied returns the MCP server that a policy fronts, or nil.
func proxied(policy *beaverv1.Policy) *beaverv1.McpUpstream {
	for _, upstream := range policy.GetUpstreams() {
		if upstream.GetMcp() != nil {
			return upstream.GetMcp()
		}
	}
	return nil
}

func allowlist(policy *beaverv1.Policy) (names []string) {
	for _, tool := range policy.GetTools() {
		if tool.GetMcp() != nil {
			names = append(names, tool.GetName())
		}
	}
	return names
}

func checkAllowlist(policy *beaverv1.Policy) error {
	if upstream := proxied(policy); upstream != nil && allowlist(policy) == nil && upstream.GetReadableUris() == nil && upstream.GetPrompts() == nil {
		return errors.New("the allowlist is empty; allow a tool with `can \"NAME\"` or --tool")
	}
	return nil
}

// untilConnected repeats verify every second while the upstream is away, for as long as patience.
func untilConnected(ctx context.Context, patience time.Duration, verify func(context.Context) ([]string, error)) ([]string, error) {
	for deadline := time.Now().Add(patience); ; {
		drifted, err := verify(ctx)
		if !proxy.Passing(err) || !time.Now().Before(deadline) {
			return drifted, err
		}
		select {
		case <-time.After(min(time.Second, time.Until(deadline))):
		case <-ctx.Done():
			return nil, err
		}
	}
}

func serveUpstreamCommand() *cobra.Command {
	var upstream upstreamFlags
	var worker replicaFlags
	var name string
	cmd := &cobra.Command{
		Use:   "serve-upstream [FILE]",
		Short: "Serve an exact allowlist of another MCP server's tools",
		Example: `  mcp-beaver serve-upstream notes.mcp.kdl
  mcp-beaver serve-upstream --upstream https://notes.example.com/mcp --tool find_note \
      --upstream-header 'Authorization=Bearer {env:NOTES_TOKEN}' --pin find_note.notebook=public`,
		RunE: func(cmd *cobra.Command, args []string) error {
			s := &standalone{name: cmp.Or(name, "mcp-beaver-upstream"), connectTimeout: upstream.connectTimeout}
			if len(args) > 0 {
				s.name, s.path = cmp.Or(name, compile.ServerName(args[0])), args[0]
			}
			s.compile = func() (*compile.Result, error) { return upstream.compile(args) }
			return s.serve(cmd.Context(), &worker)
		},
	}
	upstream.register(cmd)
	worker.register(cmd.Flags())
	cmd.Flags().StringVar(&name, "name", "", "the server's name (default: the file's, or mcp-beaver-upstream)")
	cmd.Flags().StringArrayVar(&upstream.Pins, "pin", nil, "fix an argument, as `TOOL.ARG=VALUE`; repeatable")
	return cmd
}
