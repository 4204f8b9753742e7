package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
	"github.com/mcp-beaver/mcp-beaver/controlplane/datadir"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func commandsCommand() *cobra.Command {
	var (
		sizes   []int
		repeats int
	)
	cmd := &cobra.Command{
		Use:     "commands",
		Short:   "Time the commands and the gRPC API, on small and large policies",
		Long:    "Time the commands and the gRPC API, on a generated guardfile of each size. A figure is the median wait, in milliseconds.",
		Example: "  beaver-bench commands --tools 20,2000",
		Args:    cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if len(sizes) == 0 || repeats < 1 {
				return errors.New("nothing to measure: no flag may be empty, zero or negative")
			}
			return timeCommands(cmd.Context(), cmd.OutOrStdout(), sizes, repeats)
		},
	}
	cmd.Flags().IntSliceVar(&sizes, "tools", []int{20, 2000, 20_000}, "tools in each guardfile")
	cmd.Flags().IntVar(&repeats, "repeats", 5, "runs of each")
	return cmd
}

func timeCommands(ctx context.Context, out io.Writer, sizes []int, repeats int) error {
	headings, rows := []string{"ms"}, [][]string(nil)
	for _, tools := range sizes {
		headings = append(headings, input{tools: tools}.String())
		err := inDeployment(ctx, func(d *deployment) error {
			commands, err := d.commandsOn(ctx, tools)
			for i, c := range commands {
				got, err := c.millis(ctx, repeats)
				if err != nil {
					return err
				}
				if i == len(rows) {
					rows = append(rows, []string{c.name})
				}
				rows[i] = append(rows[i], fmt.Sprintf("%.1f", got))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	t := newTable(out, headings...)
	for _, row := range rows {
		t.row(row...)
	}
	return t.Flush()
}

// commandsOn returns the commands to time, in an order in which each has what it needs.
func (d *deployment) commandsOn(ctx context.Context, tools int) ([]command, error) {
	before, after := filepath.Join(d.dir, "before.mcp.kdl"), filepath.Join(d.dir, "s0.mcp.kdl")
	_, pushErr := d.push(ctx, "s0", guardfileOf(tools, 0, 0))
	_, ctlErr := component.Beaverctl()
	if err := errors.Join(pushErr, ctlErr, os.WriteFile(before, []byte(guardfileOf(tools+1, 0, 0)), 0o600),
		os.WriteFile(after, []byte(guardfileOf(tools, 0, 1)), 0o600)); err != nil {
		return nil, err
	}
	ctl := func(name string, args ...string) command {
		args = append(append(strings.Fields(name), args...), "--control", d.addr, "--token-file", filepath.Join(d.dir, datadir.AdminToken))
		return program("beaverctl "+name, component.Beaverctl, args)
	}
	revision := 1
	return []command{
		beaver("lint", after), beaver("flatten", after), beaver("diff", before, after),
		beaver("explain", after, toolNames(1)[0], `{"org":"acme-1"}`), firstAnswer(after),
		ctl("push", after), ctl("ls"), ctl("get", "s0"), ctl("history", "s0"), ctl("diff", "s0", "2", "1"), ctl("rollback", "s0", "1"),
		ctl("workers"), ctl("token ls"), ctl("audit"),
		remote("Push", func(ctx context.Context) (*beaverv1.PushResponse, error) {
			revision++
			return d.push(ctx, "s0", guardfileOf(tools, 0, revision))
		}),
		remote("GetServer", func(ctx context.Context) (*beaverv1.GetServerResponse, error) {
			return d.admin.GetServer(ctx, &beaverv1.GetServerRequest{Name: "s0"})
		}),
		remote("ListServers", func(ctx context.Context) (*beaverv1.ListServersResponse, error) {
			return d.admin.ListServers(ctx, new(beaverv1.ListServersRequest))
		}),
		remote("CreateToken", func(ctx context.Context) (string, error) { return d.newToken(ctx, "server:s0") }),
	}, nil
}

func remote[Response any](method string, call func(context.Context) (Response, error)) command {
	return command{"gRPC " + method, func(ctx context.Context, done func()) error {
		defer done()
		_, err := call(ctx)
		return err
	}}
}
