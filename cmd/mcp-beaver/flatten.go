package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	"github.com/mcp-beaver/mcp-beaver/engine/compile"
)

func flattenCommand() *cobra.Command {
	var policy policyFlags
	var output string
	var check bool
	cmd := &cobra.Command{
		Use:   "flatten FILE",
		Short: "Write a guardfile and all that it inherits as one file",
		Example: `  mcp-beaver flatten reader.mcp.kdl -o deploy/reader.mcp.kdl
  mcp-beaver flatten reader.mcp.kdl -o deploy/reader.mcp.kdl --check`,
		Args: cli.Args("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if check && output == "" {
				return errors.New("--check compares with a file; name it with -o")
			}
			flat, read, err := compile.Flatten(args[0], policy.Options)
			switch {
			case err != nil:
				return err
			case output == "":
				_, err = cmd.OutOrStdout().Write(flat)
				return err
			case check:
				return checkCurrent(output, flat)
			case slices.ContainsFunc(read, func(path string) bool { return sameFile(path, output) }):
				return fmt.Errorf("%s is one of the sources, and would be overwritten; choose another -o", output)
			}
			return renameio.WriteFile(output, flat, 0o644)
		},
	}
	policy.register(cmd)
	cmd.Flags().StringVarP(&output, "output", "o", "", "`path` to write, instead of stdout")
	cmd.Flags().BoolVar(&check, "check", false, "write nothing, and fail unless the output file is current")
	return cmd
}

func checkCurrent(path string, want []byte) error {
	have, err := os.ReadFile(path)
	if err == nil && !bytes.Equal(have, want) {
		return fmt.Errorf("%s is out of date; run flatten again without --check", path)
	}
	return err
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
