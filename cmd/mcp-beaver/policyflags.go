package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	"github.com/mcp-beaver/mcp-beaver/engine/compile"
)

// policyFlags are shared by every command that compiles a file.
type policyFlags struct{ compile.Options }

func (f *policyFlags) register(cmd *cobra.Command) {
	cli.CompileLimits(cmd.Flags(), &f.Options)
}

// compile compiles the file, and prints its warnings.
func (f *policyFlags) compile(cmd *cobra.Command, path string) (*compile.Result, error) {
	result, err := compile.File(path, f.Options)
	for _, warning := range result.Warnings {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s: warning: %s\n", cmd.Root().Name(), warning)
	}
	return result, err
}
