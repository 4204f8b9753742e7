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
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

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
