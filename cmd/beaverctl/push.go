package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	"github.com/mcp-beaver/mcp-beaver/engine/gateway"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

type pushFlags struct {
	request    beaverv1.PushRequest
	public     bool
	signIn     beaverv1.SignIn
	ifRevision uint32
	canary     string
	compile    compile.Options
}

func (c *client) pushCommand() *cobra.Command {
	var f pushFlags
	cmd := &cobra.Command{
		Use:   "push PATH",
		Short: "Make a policy a server's next revision",
		Long: `Make a policy a server's next revision, and print how it changes what the server allows.

It returns once every connected worker has answered. Callers need a caller token,
unless --public or --issuer says otherwise; those are part of the revision, so
give them with each push.

A directory is the gateway's config, and replaces the last one whole.`,
		Example: `  beaverctl push forgejo.mcp.kdl
  beaverctl push forgejo.mcp.kdl --dry-run
  beaverctl push forgejo.mcp.kdl --no-widen --if-revision 4
  beaverctl push forgejo.mcp.kdl --canary 10%
  beaverctl push forgejo.mcp.kdl --issuer https://id.example.com --scope issues`,
		Args: cli.Args("PATH"),
	}
	flags := cmd.Flags()
	cmd.RunE = c.run(func(s session, args []string) error {
		if err := f.complete(flags); err != nil {
			return err
		}
		return s.push(args[0], &f)
	})
	flags.StringVar(&f.request.Name, "name", "", "the server's `name` (default: the file's, without its extensions)")
	flags.BoolVar(&f.public, "public", false, "let anyone call, with no token")
	flags.StringVar(&f.signIn.Issuer, "issuer", "", "also admit the JWTs of the OpenID Connect issuer at this `URL`")
	flags.StringSliceVar(&f.signIn.Scopes, "scope", nil, "a `scope` that those JWTs must have; repeatable")
	flags.StringVar(&f.signIn.Audience, "audience", "", "an `audience` to accept in them, beside the server's own URLs")
	flags.Uint32Var(&f.ifRevision, "if-revision", 0, "fail unless the server is at this `revision`; 0 means that it is new")
	flags.StringVar(&f.canary, "canary", "", "give it to this `share` of the workers, such as 10%")
	flags.BoolVar(&f.request.DryRun, "dry-run", false, "print the change, and store nothing")
	flags.BoolVar(&f.request.NoWiden, "no-widen", false, "fail if it allows anything that the current revision does not")
	cli.CompileLimits(flags, &f.compile)
	return cmd
}

// complete fills in the parts of the request that no one flag sets.
func (f *pushFlags) complete(flags *pflag.FlagSet) error {
	f.request.Admission = &beaverv1.Admission{Public: f.public}
	if flags.Changed("issuer") {
		f.request.Admission.SignIn = &f.signIn
	} else if flags.Changed("scope") || flags.Changed("audience") {
		return errors.New("--scope and --audience need --issuer")
	}
	if flags.Changed("if-revision") {
		f.request.IfRevision = &f.ifRevision
	}
	if flags.Changed("canary") {
		percent, err := strconv.ParseUint(strings.TrimSuffix(f.canary, "%"), 10, 32)
		if err != nil || percent < 1 || percent > 99 {
			return fmt.Errorf("--canary takes a share from 1%% to 99%%, not %q", f.canary)
		}
		f.request.CanaryPercent = uint32(percent)
	}
	return nil
}

func (s session) push(path string, f *pushFlags) error {
	if gateway.IsDirectory(path) {
		return s.pushDirectory(path, f)
	}
	compiled, err := compile.File(path, f.compile)
	if err != nil {
		return err
	}
	f.request.Sources = compiled.Sources
	pushed, err := s.admin.Push(s.ctx, &f.request)
	if err != nil {
		return err
	}
	for _, warning := range slices.Concat(compiled.Warnings, pushed.GetNotes()) {
		s.warnf("%s", warning)
	}
	server, rollout := pushed.GetServer(), pushed.GetRollout()
	err = s.delivered(pushed, pushed.GetDelivery(), func() {
		s.lines(pushed.GetDiff().GetText())
		switch {
		case f.request.GetDryRun():
			s.linef("%s: a dry run, so nothing was stored; it %s", server.GetName(), cmp.Or(widensText(pushed.GetDiff()), "widens nothing"))
		case rollout.GetState() == beaverv1.RolloutState_ROLLOUT_STATE_ABORTED:
			s.linef("%s: %s", server.GetName(), describeRollout(rollout))
		case rollout != nil:
			s.linef("%s: %s; `beaverctl rollout status %[1]s` follows it", server.GetName(), describeRollout(rollout))
		default:
			s.linef("%s; %s", describeRevision(server, pushed.GetUnchanged()), describeDelivery(pushed.GetDelivery()))
		}
	})
	return cmp.Or(err, failIfAborted(rollout))
}

func widensText(diff *beaverv1.AuthorityDiff) string {
	if diff.GetWidens() {
		return "widens what the server allows"
	}
	return ""
}

func describeRevision(revision *beaverv1.Revision, unchanged bool) string {
	verb := "is now"
	if unchanged {
		verb = "is still"
	}
	return fmt.Sprintf("%s %s at revision %d (%s, %s)", revision.GetName(), verb, revision.GetRevision(),
		count(len(revision.GetTools()), "tool"), describeAccess(revision))
}

func describeAccess(revision *beaverv1.Revision) string {
	switch admission := revision.GetAdmission(); {
	case admission.GetPublic():
		return "public"
	case admission.GetPublicLocally():
		return "public under up"
	case admission.GetSignIn() != nil:
		return "token or sign-in"
	}
	return "token needed"
}
