package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	"github.com/mcp-beaver/mcp-beaver/engine/compile"
)

// awsCommand is `serve` for one kind of file alone.
func awsCommand(service, short string) *cobra.Command {
	var policy policyFlags
	var worker replicaFlags
	cmd := &cobra.Command{
		Use:     "serve-" + service + " FILE",
		Short:   short,
		Long:    short + ", as `serve` would. Credentials come from the standard AWS chain.",
		Example: fmt.Sprintf("  mcp-beaver serve-%[1]s aws-%[1]s.mcp.kdl", service),
		Args:    cli.Args("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			s := fromFile(args[0], &policy)
			anyKind := s.compile
			s.compile = func() (*compile.Result, error) {
				result, err := anyKind()
				if err == nil && modeOf(result.Policy) != service {
					err = fmt.Errorf("%s has no `wrap ward mcp aws %s`; `mcp-beaver serve` takes a policy of any kind", s.path, service)
				}
				return result, err
			}
			return s.serve(cmd.Context(), &worker)
		},
	}
	policy.register(cmd)
	worker.register(cmd.Flags())
	return cmd
}
