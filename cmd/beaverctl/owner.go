package main

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/engine/owner"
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

// id is given, or else the deployment.
func (f *ownerFlags) id() string { return cmp.Or(f.given(), string(owner.Deployment)) }
