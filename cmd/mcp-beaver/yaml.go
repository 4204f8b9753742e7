package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/engine/compile"
)

const defaultDevPort = 3001

func yamlCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "yaml",
		Short: "Check or serve a vurb.yaml manifest",
		Example: `  mcp-beaver yaml validate
  mcp-beaver yaml dev`,
	}
	cmd.AddCommand(validateCommand(), devCommand())
	return cmd
}

// manifestPath returns the file that was named, or else the one in this folder.
func manifestPath(args []string) (string, error) {
	if len(args) > 0 {
		return args[0], nil
	}
	for _, name := range []string{"vurb.yaml", "vurb.yml"} {
		if _, err := os.Stat(name); err == nil {
			return name, nil
		}
	}
	return "", errors.New("there is no vurb.yaml or vurb.yml in this folder; name a file")
}

func validateCommand() *cobra.Command {
	policy := policyFlags{Options: compile.Options{Manifest: true}}
	cmd := &cobra.Command{
		Use:   "validate [FILE]",
		Short: "Check a manifest, and say what it defines",
		Long:  "Check a manifest, and say on stderr what it defines. It reads no secret and uses no network.",
		Example: `  mcp-beaver yaml validate
  mcp-beaver yaml validate examples/gitea/vurb.yaml`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := manifestPath(args)
			if err != nil {
				return err
			}
			result, _, err := policy.load(cmd, path)
			if err != nil {
				return err
			}
			return summarize(cmd.ErrOrStderr(), path, result)
		},
	}
	policy.register(cmd)
	return cmd
}

func summarize(out io.Writer, path string, result *compile.Result) error {
	persona, summary := result.Policy.GetPersona(), result.Manifest
	fmt.Fprintf(out, "%s is valid\nserver: %s\n", path, oneLine(persona.GetName()))
	if description := oneLine(persona.GetDescription()); description != "" {
		fmt.Fprintf(out, "description: %s\n", description)
	}
	fmt.Fprintf(out, "tools: %d, resources: %d, prompts: %d, connections: %d, secrets: %d\n",
		len(summary.Tools), summary.Resources, summary.Prompts, summary.Connections, summary.Secrets)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, tool := range summary.Tools {
		tag := ""
		if tool.Tag != "" {
			tag = "[" + oneLine(tool.Tag) + "]"
		}
		fmt.Fprintf(table, "  %s\t%s\t%s\n", tool.Name, tag, oneLine(tool.Description))
	}
	return table.Flush()
}

// oneLine also keeps a file's text from steering the terminal.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

func devCommand() *cobra.Command {
	policy := policyFlags{Options: compile.Options{Manifest: true}}
	var worker replicaFlags
	var transport string
	var port uint16
	cmd := &cobra.Command{
		Use:   "dev [FILE]",
		Short: "Serve a manifest over stdio or HTTP",
		Long: `Serve a manifest until interrupted. Its secrets are read from the environment.
Over HTTP it answers at /mcp, on 127.0.0.1 unless --http says otherwise.`,
		Example: `  mcp-beaver yaml dev
  mcp-beaver yaml dev depot.yaml --transport http --port 3001`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch hasPort, hasAddress := cmd.Flags().Changed("port"), cmd.Flags().Changed("http"); {
			case transport != "stdio" && transport != "http":
				return fmt.Errorf("--transport is stdio or http, not %q", transport)
			case transport == "stdio" && (hasPort || hasAddress):
				return errors.New("stdio listens on no port; add --transport http")
			case hasPort && hasAddress:
				return errors.New("--port and --http each say where to listen; give one")
			case !hasAddress:
				worker.address = net.JoinHostPort("127.0.0.1", strconv.Itoa(int(port)))
			}
			path, err := manifestPath(args)
			if err != nil {
				return err
			}
			s := fromFile(path, &policy)
			s.stdio = transport == "stdio"
			return s.serve(cmd.Context(), &worker)
		},
	}
	policy.register(cmd)
	worker.register(cmd.Flags())
	cmd.Flags().Lookup("http").DefValue = ""
	cmd.Flags().StringVarP(&transport, "transport", "t", "stdio", "stdio or http")
	cmd.Flags().Uint16VarP(&port, "port", "p", defaultDevPort, "`port` to answer on, over HTTP")
	return cmd
}
