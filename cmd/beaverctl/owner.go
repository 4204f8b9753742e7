package main

import (
	"strings"

	"github.com/spf13/cobra"
)

// ownerFlags pick whose things a command is about.
type ownerFlags struct{ org, user string }

// register adds the flags to each subcommand that the command has so far.
func (f *ownerFlags) register(cmd *cobra.Command, otherwise string) {
	for _, sub := range cmd.Commands() {
		sub.Flags().StringVar(&f.org, "org", "", "act for this `org` (default: "+otherwise+")")
		sub.Flags().StringVar(&f.user, "user", "", "act for this `user` of that org, or of the deployment's")
	}
}

// given leaves out what the flags do, for the control plane to fill in.
func (f *ownerFlags) given() string {
	if f.user == "" {
		return f.org
	}
	return strings.TrimPrefix(f.org+"/@"+strings.TrimPrefix(f.user, "@"), "/")
}

// describe names something of the owner's, as far as the flags say whose it is.
func (f *ownerFlags) describe(name string) string {
	if f.given() == "" {
		return name
	}
	return name + " of " + f.given()
}
