package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	watchInterval = 500 * time.Millisecond
	barWidth      = 20
)

func (c *client) rolloutCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollout",
		Short: "Follow and end a canary",
		Example: `  beaverctl push forgejo.mcp.kdl --canary 10%
  beaverctl rollout status forgejo
  beaverctl rollout promote forgejo`,
	}
	cmd.AddCommand(c.statusCommand(), &cobra.Command{
		Use:               "promote NAME",
		Short:             "Give the canary to every worker",
		Example:           "  beaverctl rollout promote forgejo",
		Args:              cli.Args("NAME"),
		ValidArgsFunction: c.complete(serverNames),
		RunE: c.run(func(s session, args []string) error {
			ended, err := s.admin.PromoteRollout(s.ctx, &beaverv1.PromoteRolloutRequest{Name: args[0]})
			if err != nil {
				return err
			}
			return s.delivered(ended, ended.GetDelivery(), func() { s.showEnd(ended.GetRollout(), ended.GetDelivery()) })
		}),
	}, &cobra.Command{
		Use:               "abort NAME",
		Short:             "Take the canary back",
		Example:           "  beaverctl rollout abort forgejo",
		Args:              cli.Args("NAME"),
		ValidArgsFunction: c.complete(serverNames),
		RunE: c.run(func(s session, args []string) error {
			ended, err := s.admin.AbortRollout(s.ctx, &beaverv1.AbortRolloutRequest{Name: args[0]})
			if err != nil {
				return err
			}
			return s.delivered(ended, ended.GetDelivery(), func() { s.showEnd(ended.GetRollout(), ended.GetDelivery()) })
		}),
	})
	return cmd
}

func (s session) showEnd(rollout *beaverv1.Rollout, delivery *beaverv1.Delivery) {
	s.linef("%s: %s; %s", rollout.GetCanary().GetName(), describeRollout(rollout), describeDelivery(delivery))
}

func (c *client) statusCommand() *cobra.Command {
	var watch bool
	cmd := &cobra.Command{
		Use:   "status NAME",
		Short: "Compare the canary's errors and refusals with the rest",
		Long: `Compare the canary's errors and refusals with the rest. It fails if the canary was aborted.

On a terminal it keeps the figures current until the rollout ends, or Ctrl-C.`,
		Example:           "  beaverctl rollout status forgejo\n  beaverctl rollout status forgejo --watch=false",
		Args:              cli.Args("NAME"),
		ValidArgsFunction: c.complete(serverNames),
	}
	cmd.RunE = c.run(func(s session, args []string) error {
		live := isTerminal(s.out) && !s.json
		return s.rolloutStatus(args[0], watch || live && !cmd.Flags().Changed("watch"), live)
	})
	cmd.Flags().BoolVar(&watch, "watch", false, "go on until the rollout ends (the default on a terminal)")
	return cmd
}

// rolloutStatus redraws a live terminal, and elsewhere prints only the end.
func (s session) rolloutStatus(name string, watch, live bool) error {
	for drawn := 0; ; {
		status, err := s.admin.GetRollout(s.ctx, &beaverv1.GetRolloutRequest{Name: name})
		if err != nil {
			return err
		}
		last := !watch || status.GetRollout().GetState() != beaverv1.RolloutState_ROLLOUT_STATE_RUNNING
		if drawn > 0 {
			fmt.Fprintf(s.out, "\x1b[%dF\x1b[J", drawn)
		}
		if last {
			return cmp.Or(s.show(status, func() { s.drawRollout(status) }), failIfAborted(status.GetRollout()))
		}
		if live {
			drawn = s.drawRollout(status)
		}
		select {
		case <-time.After(watchInterval):
		case <-s.ctx.Done():
			return nil
		}
	}
}

// drawRollout returns how many lines it printed.
func (s session) drawRollout(status *beaverv1.GetRolloutResponse) (lines int) {
	canary, baseline := status.GetCanary(), status.GetBaseline()
	s.linef("%s: %s", status.GetRollout().GetCanary().GetName(), describeRollout(status.GetRollout()))
	workers := len(canary.GetWorkers()) + len(baseline.GetWorkers())
	row := func(name string, cohort *beaverv1.Cohort) []string {
		share := ""
		if members := len(cohort.GetWorkers()); workers > 0 {
			filled := (members*barWidth + workers - 1) / workers
			share = fmt.Sprintf("%s%s %d", strings.Repeat("█", filled), strings.Repeat("░", barWidth-filled), members)
		}
		return []string{name, decimal(cohort.GetRevision()), share, decimal(cohort.GetCalls()), rate(cohort.GetErrors(), cohort.GetCalls()), rate(cohort.GetRefusals(), cohort.GetCalls())}
	}
	rows := [][]string{row("canary", canary), row("rest", baseline)}
	s.table("GROUP REVISION WORKERS CALLS ERRORS REFUSALS", rows)
	return 2 + len(rows)
}

func rate(hits, calls uint64) string {
	return fmt.Sprintf("%d (%.1f%%)", hits, 100*float64(hits)/float64(max(calls, 1)))
}

func describeRollout(rollout *beaverv1.Rollout) string {
	revision := rollout.GetCanary().GetRevision()
	switch rollout.GetState() {
	case beaverv1.RolloutState_ROLLOUT_STATE_PROMOTED:
		return fmt.Sprintf("revision %d was promoted", revision)
	case beaverv1.RolloutState_ROLLOUT_STATE_ABORTED:
		return fmt.Sprintf("revision %d was aborted: %s", revision, rollout.GetReason())
	}
	return fmt.Sprintf("revision %d is a canary on %d%% of the workers", revision, rollout.GetPercent())
}

func failIfAborted(rollout *beaverv1.Rollout) error {
	if rollout.GetState() == beaverv1.RolloutState_ROLLOUT_STATE_ABORTED {
		return errors.New("the canary was aborted")
	}
	return nil
}
