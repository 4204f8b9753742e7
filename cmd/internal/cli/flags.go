package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// doubleDashes rewrites -flag as --flag, since pflag reads the former as a run
// of one-letter flags. It leaves alone flags' values and whatever follows "--".
func doubleDashes(root *cobra.Command, args []string) []string {
	takesValue := map[string]bool{}
	note := func(flag *pflag.Flag) {
		takesValue[flag.Name] = flag.NoOptDefVal == ""
		if flag.Shorthand != "" {
			takesValue[flag.Shorthand] = flag.NoOptDefVal == ""
		}
	}
	eachCommand(root, func(cmd *cobra.Command) {
		cmd.Flags().VisitAll(note)
		cmd.PersistentFlags().VisitAll(note)
	})

	args = slices.Clone(args)
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		if !strings.HasPrefix(args[i], "-") {
			continue
		}
		name, _, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		if len(name) > 1 && !strings.HasPrefix(args[i], "--") {
			args[i] = "-" + args[i]
		}
		if takesValue[name] && !hasValue {
			i++
		}
	}
	return args
}
