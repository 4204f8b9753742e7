package main

import (
	"cmp"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// pageRecords is how many records are asked for at once, after a cursor.
const pageRecords = 5000

func (c *client) auditCommand() *cobra.Command {
	var (
		request     beaverv1.ListAuditRequest
		since       span
		all, follow bool
	)
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Show changes and calls",
		Long: `Show the latest changes and calls, oldest first. With --json, each line is one record.

A record of a call never holds its arguments. One of kind "dropped" counts calls
that a worker had no room to remember while the control plane was away.`,
		Example: `  beaverctl audit --kind change
  beaverctl audit --server forgejo --decision refused --since 1h
  beaverctl audit --follow --json`,
		Args: cli.Args(),
		RunE: c.run(func(s session, _ []string) error {
			if since > 0 {
				request.Since = timestamppb.New(time.Now().Add(-time.Duration(since)))
			}
			if all {
				request.Cursor, request.Limit = "start", pageRecords
			}
			return s.audit(&request, follow)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&request.Kind, "kind", "", "only records of this `kind`: change, call or dropped")
	flags.StringVar(&request.Server, "server", "", "only this `server`")
	flags.StringVar(&request.Actor, "actor", "", "only this caller or admin, or a token's `name` or id")
	flags.StringVar(&request.Action, "tool", "", "only calls of this `tool`")
	flags.StringVar(&request.Action, "action", "", "only changes of this `action`, such as push")
	flags.StringVar(&request.Decision, "decision", "", "only calls with this `decision`, such as ok, refused or upstream_failed")
	flags.Var(&since, "since", "only records this recent, such as 90m or 7d")
	flags.Uint32Var(&request.Limit, "limit", 100, "how many of the latest records to show")
	flags.BoolVar(&all, "all", false, "show every record that is kept")
	flags.BoolVarP(&follow, "follow", "f", false, "go on showing records as they arrive")
	cmd.MarkFlagsMutuallyExclusive("all", "limit")
	cmd.MarkFlagsMutuallyExclusive("tool", "action")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("server", c.completeFlag(serverNames)))
	return cmd
}

func (s session) audit(request *beaverv1.ListAuditRequest, follow bool) error {
	for {
		// Once it is following, it waits out a restart of the control plane.
		page, err := s.admin.ListAudit(s.ctx, request, grpc.WaitForReady(request.GetWait()))
		switch {
		case s.ctx.Err() != nil:
			return nil //nolint:nilerr // Ctrl-C is how following ends.
		case request.GetWait() && status.Code(err) == codes.Unavailable:
			time.Sleep(watchInterval)
			continue
		case err != nil:
			return err
		}
		for _, record := range page.GetRecords() {
			if err := s.show(record, func() { s.linef("%s", describeRecord(record)) }); err != nil {
				return err
			}
		}
		if !page.GetMore() && !follow {
			return nil
		}
		request.Cursor, request.Limit, request.Wait = page.GetCursor(), pageRecords, follow
	}
}

func describeRecord(r *beaverv1.AuditRecord) string {
	subject := cmp.Or(r.GetServer(), "-")
	if r.GetRevision() > 0 {
		subject += fmt.Sprintf("@%d", r.GetRevision())
	}
	detail := r.GetDetail()
	switch r.GetKind() {
	case "call":
		detail = fmt.Sprintf("%s in %.1f ms on %s", r.GetDecision(), r.GetDurationMs(), r.GetWorker())
	case "dropped":
		detail = fmt.Sprintf("%d calls on %s went unrecorded", r.GetDropped(), r.GetWorker())
	}
	return fmt.Sprintf("%s  %-7s %-24s %-14s %-16s %s", localTime(r.GetTime()), r.GetKind(), cmp.Or(r.GetActor(), "-"), subject, cmp.Or(r.GetAction(), "-"), detail)
}
