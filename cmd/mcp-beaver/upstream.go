package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	"github.com/mcp-beaver/mcp-beaver/engine/backend/proxy"
	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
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

func lintUpstreamCommand() *cobra.Command {
	var upstream upstreamFlags
	var readOnly string
	cmd := &cobra.Command{
		Use:   "lint-upstream [FILE]",
		Short: "Check an allowlist of another MCP server's tools, and print it",
		Long:  "Check an allowlist, and print it. It connects only for --upstream or --read-only strict, and calls no tool.",
		Example: `  mcp-beaver lint-upstream notes.mcp.kdl --read-only strict
  mcp-beaver lint-upstream --tool find_note --read-only heuristic`,
		RunE: func(cmd *cobra.Command, args []string) error {
			connects := upstream.URL != "" || readOnly == "strict"
			switch {
			case !slices.Contains([]string{"", "off", "heuristic", "strict"}, readOnly):
				return errors.New("--read-only is `heuristic` or `strict`")
			case len(args) == 0 && upstream.URL == "" && connects:
				return errors.New("--read-only strict asks the server; name it with --upstream, or give a file")
			case len(args) == 0 && upstream.URL == "":
				upstream.URL = "https://upstream.invalid" // It is never dialled.
			}
			result, err := upstream.compile(args)
			if err != nil {
				return err
			}
			names := allowlist(result.Policy)
			if err = checkAllowlist(result.Policy); err == nil && readOnly == "heuristic" {
				err = refuseAny("by their names, these tools may write", names, proxy.SoundsLikeAWrite)
			}
			if err == nil && connects {
				err = inspect(cmd.Context(), result.Policy, upstream.connectTimeout, readOnly == "strict")
			}
			if err != nil {
				return err
			}
			for _, name := range names {
				fmt.Fprintln(cmd.OutOrStdout(), name)
			}
			return nil
		},
	}
	upstream.register(cmd)
	cmd.Flags().StringVar(&readOnly, "read-only", "", "fail if a tool may write: `heuristic` goes by its name, strict by the server's hint")
	return cmd
}

// inspect fails unless the upstream has every allowed tool, as it was accepted.
func inspect(ctx context.Context, policy *beaverv1.Policy, patience time.Duration, readOnly bool) error {
	runtime := pipeline.NewRuntime(pipeline.Options{Version: cli.Version})
	defer runtime.Close()
	server, err := runtime.Load(pipeline.Definition{Policy: policy})
	if err != nil {
		return err
	}
	drifted, err := untilConnected(ctx, patience, server.Proxies[0].Verify)
	switch {
	case err != nil:
		return err
	case drifted != nil:
		return errors.New(strings.Join(drifted, "\n"))
	case !readOnly:
		return nil
	}
	offered := server.Proxies[0].Offered()
	return refuseAny("the upstream does not mark these tools as read-only", allowlist(policy), func(name string) bool {
		return offered[name] == nil || !*cmp.Or(offered[name].ReadOnlyHint(), new(false))
	})
}

func refuseAny(reason string, names []string, refused func(string) bool) error {
	if names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !refused(name) }); len(names) > 0 {
		return fmt.Errorf("%s: %s", reason, strings.Join(names, ", "))
	}
	return nil
}
