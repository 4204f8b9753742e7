package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
)

// policyFlags are shared by every command that compiles a file.
type policyFlags struct {
	compile.Options
	strict bool
}

func (f *policyFlags) register(cmd *cobra.Command) {
	cli.CompileLimits(cmd.Flags(), &f.Options)
}

// compile compiles the file, and prints its warnings.
func (f *policyFlags) compile(cmd *cobra.Command, path string) (*compile.Result, error) {
	result, err := compile.File(path, f.Options)
	return result, cmp.Or(err, f.warn(cmd, result.Warnings))
}

// load also prepares the policy as a worker would, so that what passes will start.
func (f *policyFlags) load(cmd *cobra.Command, path string) (*compile.Result, *pipeline.Server, error) {
	result, err := f.compile(cmd, path)
	if err != nil {
		return nil, nil, err
	}
	server, err := pipeline.NewRuntime(pipeline.Options{Version: cli.Version}).Load(pipeline.Definition{Policy: result.Policy})
	return result, server, err
}

func (f *policyFlags) warn(cmd *cobra.Command, warnings []string) error {
	for _, warning := range warnings {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s: warning: %s\n", cmd.Root().Name(), warning)
	}
	if f.strict && len(warnings) > 0 {
		return errors.New("there are warnings, and --strict allows none")
	}
	return nil
}
