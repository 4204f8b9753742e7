package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	"github.com/mcp-beaver/mcp-beaver/engine/openapi"
	"github.com/mcp-beaver/mcp-beaver/engine/scaffold"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// manyTools is where hosts begin to drop tools, and models to choose badly.
const manyTools = 40

type initFlags struct {
	scaffold.Options
	limits compile.Options
	output string
	force  bool
}

func initCommand() *cobra.Command {
	var f initFlags
	cmd := &cobra.Command{
		Use:   "init DOCUMENT",
		Short: "Write a guardfile from an OpenAPI or Swagger document",
		Long:  "Write a guardfile beside an OpenAPI or Swagger document. It grants only what reads, unless --method says otherwise.",
		Example: `  mcp-beaver init library.openapi.yaml
  mcp-beaver init gitea.json --tag issue --method get,post -o triage.mcp.kdl`,
		Args: cli.Args("DOCUMENT"),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&f.Tags, "tag", nil, "grant only operations with one of these `tags`")
	flags.StringSliceVar(&f.Paths, "path", nil, "grant only operations at or below these `paths`; * stands for one segment")
	flags.StringSliceVar(&f.Methods, "method", nil, "grant these `methods`, or all (default get,head)")
	flags.StringVar(&f.BaseURL, "base-url", "", "the API's `URL`, instead of the document's server")
	flags.StringVarP(&f.output, "output", "o", "", "`path` to write, or - for stdout (default NAME.mcp.kdl beside the document)")
	flags.BoolVar(&f.force, "force", false, "replace the output file if it exists")
	cli.CompileLimits(flags, &f.limits)
	return cmd
}

func (f *initFlags) run(cmd *cobra.Command, path string) error {
	content, err := readDocument(path, f.limits.MaxDocumentBytes)
	if err != nil {
		return err
	}
	document, err := openapi.Load(content, f.limits.MaxDocumentBytes)
	if err != nil {
		return fmt.Errorf("%s cannot be read as an API document: %w", path, err)
	}
	f.Spec = filepath.Base(path)
	f.Name, _, _ = strings.Cut(strings.TrimLeft(f.Spec, "."), ".")
	output := cmp.Or(f.output, filepath.Join(filepath.Dir(path), f.Name+".mcp.kdl"))
	if output != "-" {
		f.Name = compile.ServerName(output)
		if err := f.checkOutput(output, path); err != nil {
			return err
		}
	}
	result, err := scaffold.Write(document, f.Options)
	if err != nil {
		return err
	}
	sources := &beaverv1.Sources{
		Entry:       &beaverv1.File{Name: f.Name + ".mcp.kdl", Content: result.Text},
		Attachments: []*beaverv1.File{{Name: f.Spec, Content: content}},
	}
	if _, err := compile.Sources(sources, f.limits); err != nil {
		return fmt.Errorf("the guardfile would not compile, so it was not written:\n%w", err)
	}
	if output == "-" {
		_, err = cmd.OutOrStdout().Write(result.Text)
	} else {
		err = renameio.WriteFile(output, result.Text, 0o644)
	}
	if err == nil {
		reportInit(cmd, output, result)
	}
	return err
}

func readDocument(path string, maxBytes int64) ([]byte, error) {
	if strings.Contains(path, "://") {
		return nil, errors.New("the document must be a file, since the guardfile refers to it; download it first")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, maxBytes+1))
}

func (f *initFlags) checkOutput(output, document string) error {
	switch _, err := os.Lstat(output); {
	case sameFile(output, document):
		return fmt.Errorf("%s is the document itself; choose another -o", output)
	case !sameFile(filepath.Join(filepath.Dir(output), f.Spec), document):
		return fmt.Errorf("a guardfile must lie beside its document; write it in %s, or move the document", filepath.Dir(document))
	case !errors.Is(err, fs.ErrNotExist) && !f.force:
		return fmt.Errorf("%s exists; choose another -o, or replace it with --force", output)
	}
	return nil
}

func reportInit(cmd *cobra.Command, output string, result *scaffold.Result) {
	stderr, program := cmd.ErrOrStderr(), cmd.Root().Name()
	for _, reason := range result.LeftOut {
		fmt.Fprintf(stderr, "%s: warning: left out %s\n", program, reason)
	}
	if result.Granted > manyTools {
		fmt.Fprintf(stderr, "%s: warning: %d tools are more than hosts handle well; choose fewer with --tag or --path\n", program, result.Granted)
	}
	if output == "-" {
		return
	}
	fmt.Fprintf(stderr, "Wrote %s. Grants: %d. Read it, then run:\n ", output, result.Granted)
	for _, variable := range result.Variables {
		fmt.Fprintf(stderr, " %s=...", variable)
	}
	fmt.Fprintf(stderr, " %s serve %s\n", program, output)
}
