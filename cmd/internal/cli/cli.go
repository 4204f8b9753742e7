// Package cli gives every Beaver command the same manners.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

// Version is the release. A build stamps it with
// -ldflags "-X github.com/mcp-beaver/mcp-beaver/cmd/internal/cli.Version=1.2.3".
var Version = "dev"

// Exit ends a command with that status and no message. It is for an answer that
// scripts act on, which the command has already printed.
type Exit int

func (e Exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// Main runs root on the process's arguments and returns the exit status. Every
// failure prints "NAME: reason" on stderr and returns 1. The command's context
// ends at SIGINT or SIGTERM; a second signal kills the process.
func Main(root *cobra.Command) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)

	root.SilenceErrors = true
	root.SilenceUsage = true
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.InitDefaultCompletionCmd()
	root.SetHelpCommand(helpCommand(root))
	eachCommand(root, requireSubcommand)
	root.SetArgs(doubleDashes(root, os.Args[1:]))

	err := root.ExecuteContext(ctx)
	if status, ok := errors.AsType[Exit](err); ok {
		return int(status)
	}
	if err != nil {
		fmt.Fprintf(root.ErrOrStderr(), "%s: %s\n", root.Name(), strings.TrimRight(err.Error(), "\n"))
		return 1
	}
	return 0
}

// Args accepts exactly the named positional arguments, and names the one that
// is missing.
func Args(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("missing %s; usage: %s", names[len(args)], cmd.UseLine())
		case len(args) > len(names):
			return fmt.Errorf("unexpected argument %q; usage: %s", args[len(names)], cmd.UseLine())
		}
		return nil
	}
}

// requireSubcommand makes a command that only groups others fail when it is run
// itself. Cobra would print its help and report success.
func requireSubcommand(cmd *cobra.Command) {
	if cmd.Runnable() {
		return
	}
	cmd.Args = cobra.ArbitraryArgs
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("no command given; see `%s --help`", cmd.CommandPath())
		}
		return unknownCommand(cmd, args[0])
	}
}

func unknownCommand(parent *cobra.Command, name string) error {
	parent.SuggestionsMinimumDistance = 2
	if likely := parent.SuggestionsFor(name); len(likely) > 0 {
		return fmt.Errorf("unknown command %q; did you mean %q?", name, likely[0])
	}
	return fmt.Errorf("unknown command %q; see `%s --help`", name, parent.CommandPath())
}

// helpCommand is cobra's own, except that an unknown topic is a failure.
func helpCommand(root *cobra.Command) *cobra.Command {
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	if help == root {
		return nil
	}
	help.Args = func(_ *cobra.Command, topic []string) error {
		if cmd, rest, _ := root.Find(topic); len(rest) > 0 {
			return unknownCommand(cmd, rest[0])
		}
		return nil
	}
	return help
}

func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, child := range cmd.Commands() {
		eachCommand(child, visit)
	}
}
