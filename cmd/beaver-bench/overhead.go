package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func overheadCommand() *cobra.Command {
	var p plan
	cmd := &cobra.Command{
		Use:   "overhead",
		Short: "Measure what authentication and audit add to a 1 KB call",
		Long: `Measure a 1 KB call on "serve", which checks no token and keeps no audit, and on
a worker, which does both. The control plane's own CPU time is counted apart.`,
		Example: "  beaver-bench overhead --repeats 9",
		Args:    cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if p.connections < 1 || p.repeats < 1 || p.duration <= 0 {
				return errors.New("nothing to measure: no flag may be zero or negative")
			}
			return inDeployment(cmd.Context(), func(d *deployment) error { return p.measureOverhead(cmd.Context(), d, cmd.OutOrStdout()) })
		},
	}
	flags := cmd.Flags()
	flags.DurationVar(&p.duration, "duration", 3*time.Second, "length of one run, after a short warm-up")
	flags.IntVar(&p.repeats, "repeats", 7, "runs of each")
	flags.IntVar(&p.connections, "connections", 32, "calls in flight at once")
	return cmd
}

func (p plan) measureOverhead(ctx context.Context, d *deployment, out io.Writer) error {
	rig, err := newRig(ctx, d.dir, []size{kilobyte})
	if err != nil {
		return err
	}
	defer rig.nginx.Stop()
	guarded, err := d.guardedScenario(ctx, rig)
	if err != nil {
		return err
	}
	all := []series{{scenario: scenarios[0], reply: kilobyte}, {scenario: guarded, reply: kilobyte}}
	before, err := usageOf(d.process.Pid())
	if err != nil {
		return err
	}
	var audited float64
	for range p.repeats {
		for i, s := range all {
			got, err := rig.measure(ctx, s.scenario, kilobyte, p.connections, p.duration)
			if err != nil {
				return fmt.Errorf("%s: %w", s.scenario.name, err)
			}
			all[i].samples = append(all[i].samples, got)
		}
		audited += all[1].samples[len(all[1].samples)-1].callsPerSecond * (p.duration + warmUp).Seconds()
	}
	after, usageErr := usageOf(d.process.Pid())
	audit, err := d.admin.ListAudit(ctx, &beaverv1.ListAuditRequest{Kind: "call", Limit: 1})
	if err := errors.Join(usageErr, err, writeReport(out, all)); err != nil {
		return err
	}
	if records := audit.GetRecords(); len(records) != 1 || records[0].GetDecision() != "ok" || records[0].GetActor() == "" {
		return fmt.Errorf("the audit ends with %v, and not with an authenticated call", records)
	}
	plain, storing := cpuPerCall.median(all[0]), (after.cpuSeconds-before.cpuSeconds)*1e6/audited
	fmt.Fprintf(out, "\nAuthentication and audit add %.1f%% on the worker. The control plane spends %.1f µs a call, or %.1f%% more.\n",
		100*(cpuPerCall.median(all[1])/plain-1), storing, 100*storing/plain)
	return nil
}

// guardedScenario pushes the policy of the first scenario, and calls it with a token.
func (d *deployment) guardedScenario(ctx context.Context, rig *rig) (scenario, error) {
	guardfile, err := configs.ReadFile("configs/things.mcp.kdl")
	if err != nil {
		return scenario{}, err
	}
	if _, err := d.push(ctx, "things", strings.ReplaceAll(string(guardfile), "${UPSTREAM}", "http://"+rig.upstream)); err != nil {
		return scenario{}, err
	}
	token, err := d.admin.CreateToken(ctx, &beaverv1.CreateTokenRequest{Name: "bench", Subject: "server:things"})
	request := scenarios[0].request
	request.path, request.headers = "/servers/things/mcp", "Authorization: Bearer "+token.GetSecret()+"\r\n"
	worker := server{program: component.Beaver, args: strings.Join(d.workerArgs(), " ") + " --http ${ADDR}"}
	return scenario{name: "beaver worker", servers: []server{worker}, request: request}, err
}
