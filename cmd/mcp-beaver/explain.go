package main

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	"github.com/mcp-beaver/mcp-beaver/engine/diagnostic"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func explainCommand() *cobra.Command {
	var policy policyFlags
	var headers []string
	cmd := &cobra.Command{
		Use:   "explain FILE TOOL JSON",
		Short: "Show the request that a call would send, or the rule that refuses it",
		Long: `Take one call through a policy, and print the request that would go out, with
secrets masked. A refused call prints its rule and source line, and exits 1.
It reads no secret and sends nothing.`,
		Example: `  mcp-beaver explain forgejo.mcp.kdl get_issue '{"owner":"acme","repo":"site","index":7}'`,
		Args:    cli.Args("FILE", "TOOL", "JSON"),
		RunE: func(cmd *cobra.Command, args []string) error {
			request := &pipeline.Request{Tool: args[1], Arguments: bytes.TrimSpace([]byte(args[2])), Header: http.Header{}}
			for _, header := range headers {
				name, value, ok := strings.Cut(header, ":")
				if !ok {
					return errors.New("--header takes 'Name: value'")
				}
				request.Header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
			}
			result, server, err := policy.load(cmd, args[0])
			if err != nil {
				return err
			}
			described, err := server.Explain(cmd.Context(), request)
			if server.Tool(request.Tool) == nil {
				return fmt.Errorf("%w; %s", err, diagnostic.Suggest(request.Tool, server.ToolNames()))
			} else if err != nil {
				return traced(err, request.Tool, result)
			}
			fmt.Fprintln(cmd.OutOrStdout(), strings.TrimRight(described, "\n")+conditions(request.Tool, result.Policy))
			return nil
		},
	}
	policy.register(cmd)
	cmd.Flags().StringArrayVarP(&headers, "header", "H", nil, "one of the caller's headers, as 'Name: value'; repeatable")
	return cmd
}

// traced adds the place of the rule that caused a refusal, or else of the tool.
func traced(err error, tool string, result *compile.Result) error {
	refusal, ok := errors.AsType[*call.Failure](err)
	if !ok {
		return err
	}
	for _, rule := range []call.Rule{refusal.Rule, {}} {
		if place, found := result.Places[call.ToolRule{Tool: tool, Rule: rule}]; found {
			return fmt.Errorf("refused: %w\n%v%s", err, place, place.Excerpt())
		}
	}
	return fmt.Errorf("refused: %w", err)
}

// conditions says what else stands between an allowed call and its upstream.
func conditions(name string, policy *beaverv1.Policy) (notes string) {
	for _, tool := range policy.GetTools() {
		if tool.GetName() != name {
			continue
		}
		if tool.GetMcp() != nil {
			notes += "\nThe upstream's own schema has not been checked."
		}
		if tool.GetControls().GetConfirmation() != nil {
			notes += "\nA person must confirm it first."
		}
		if cache := tool.GetControls().GetCache(); cache != nil {
			notes += fmt.Sprintf("\nIts answer is reused for %v.", cache.GetTtl().AsDuration())
		}
		if tool.GetControls().GetRateLimit() != "" {
			notes += "\nIt waits its turn under the rate limit."
		}
	}
	if notes == "" {
		return ""
	}
	return "\n" + notes
}
