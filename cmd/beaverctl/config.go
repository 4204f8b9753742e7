package main

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/adrg/xdg"
	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	"github.com/mcp-beaver/mcp-beaver/engine/gateway"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// configDir returns the directory that a command was given, or else the usual one.
func configDir(args []string) string {
	return cmp.Or(strings.Join(args, ""), os.Getenv("BEAVER_CONFIG_DIR"), filepath.Join(xdg.ConfigHome, "beaver"))
}

func (c *client) reloadCommand() *cobra.Command {
	var f pushFlags
	cmd := &cobra.Command{
		Use:   "reload [DIR]",
		Short: "Push the gateway's config directory again",
		Long: `Push the gateway's config directory again, all or nothing. If a file is broken, the
last good set goes on serving. DIR defaults to $BEAVER_CONFIG_DIR, or else to
beaver in the XDG config home.`,
		Example: "  beaverctl reload\n  beaverctl reload /etc/beaver",
		Args:    cobra.MaximumNArgs(1),
		RunE:    c.run(func(s session, args []string) error { return s.pushDirectory(configDir(args), &f) }),
	}
	cmd.Flags().Int64Var(&f.compile.MaxSourceBytes, "max-source-bytes", compile.DefaultMaxSourceBytes, "largest file in the directory")
	return cmd
}

func (s session) pushDirectory(dir string, f *pushFlags) error {
	if r := &f.request; r.GetName() != "" || f.public || r.GetAdmission().GetSignIn() != nil || r.IfRevision != nil || r.GetCanaryPercent() > 0 || r.GetNoWiden() {
		return errors.New("a config directory has no revisions and is never public, so of push's options it takes only --dry-run")
	}
	compiled, err := gateway.Directory(dir, f.compile.MaxSourceBytes)
	if err != nil {
		return err
	}
	pushed, err := s.admin.PushGateway(s.ctx, &beaverv1.PushGatewayRequest{Sources: compiled.Sources, DryRun: f.request.GetDryRun()})
	if err != nil {
		return err
	}
	for _, warning := range compiled.Warnings {
		s.warnf("%s", warning)
	}
	for _, key := range compiled.Process.Keys {
		s.warnf("`%s` configures the process, so it acts only under `mcp-beaver up`", key)
	}
	return s.delivered(pushed, pushed.GetDelivery(), func() {
		verb, outcome := "now has", describeDelivery(pushed.GetDelivery())
		if f.request.GetDryRun() {
			verb, outcome = "would have", "nothing was stored"
		} else if pushed.GetUnchanged() {
			verb = "still has"
		}
		s.linef("the gateway %s %s and %s; %s", verb, count(int(pushed.GetAgents()), "agent"), count(int(pushed.GetServers()), "server"), outcome)
	})
}
