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
)

// A fleetPlan is what the flags of the fleet command ask for.
type fleetPlan struct {
	servers, tools, clients, pushes, starts int
}

func fleetCommand() *cobra.Command {
	var p fleetPlan
	cmd := &cobra.Command{
		Use:   "fleet",
		Short: "Measure a push's fan-out, and a new worker's start",
		Long: `Measure, on a control plane that holds many servers, how long a new worker takes
to be ready, and how long a push takes to be accepted by many sync clients.

A push is timed as its caller sees it: compiled, stored, sent and answered. Each
sync client has a connection of its own, and answers without loading the policy.`,
		Example: "  beaver-bench fleet\n  beaver-bench fleet --servers 100 --clients 50",
		Args:    cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if min(p.servers, p.tools, p.clients, p.pushes, p.starts) < 1 {
				return errors.New("nothing to measure: no flag may be zero or negative")
			}
			return inDeployment(cmd.Context(), func(d *deployment) error { return p.run(cmd.Context(), d, cmd.OutOrStdout()) })
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&p.servers, "servers", 1000, "servers that the control plane holds")
	flags.IntVar(&p.tools, "tools", 20, "tools of each server")
	flags.IntVar(&p.clients, "clients", 1000, "connected sync clients")
	flags.IntVar(&p.pushes, "pushes", 200, "pushes to time, with and without a stalled client")
	flags.IntVar(&p.starts, "starts", 5, "worker starts to time")
	return cmd
}

func (p fleetPlan) run(ctx context.Context, d *deployment, out io.Writer) error {
	for server := range p.servers {
		if _, err := d.push(ctx, fmt.Sprint("s", server), guardfileOf(p.tools, server, 0)); err != nil {
			return err
		}
	}
	fmt.Fprintf(out, "%d servers of %d tools, and %d sync clients.\n\n| Measure | Median | p99 | Most |\n| --- | --- | --- | --- |\n", p.servers, p.tools, p.clients)
	row := func(name string, values []float64) {
		fmt.Fprintf(out, "| %s | %.1f | %.1f | %.1f |\n", name, percentile(values, 0.5), percentile(values, 0.99), percentile(values, 1))
	}

	var starts workerStarts
	for range p.starts {
		if err := p.startWorker(ctx, d, &starts); err != nil {
			return err
		}
	}
	row("New worker ready, ms", starts.readyMillis)
	row("Its peak memory by then, MB", starts.readyMegabytes)
	row("Its first request to a server, ms", starts.firstMillis)
	row("Its peak memory once every server has had one, MB", starts.usedMegabytes)

	crowd, err := connectCrowd(ctx, d, p.clients)
	if err != nil {
		return err
	}
	answered, _, err := p.timePushes(ctx, d, crowd, 1)
	if err != nil {
		return err
	}
	row("Push accepted by all, ms", answered)

	if err := crowd.addStalled(ctx, d); err != nil {
		return err
	}
	answered, reached, err := p.timePushes(ctx, d, crowd, 1+p.pushes)
	if err != nil {
		return err
	}
	row("With one stalled: push reaches the others, ms", reached)
	row("With one stalled: push returns, ms", answered)
	used, err := usageOf(d.process.Pid())
	row("Control plane's peak memory, MB", []float64{used.peakMegabytes})
	return err
}

type workerStarts struct {
	readyMillis, readyMegabytes, firstMillis, usedMegabytes []float64
}

func (p fleetPlan) startWorker(ctx context.Context, d *deployment, into *workerStarts) error {
	names := make([]string, p.servers)
	for i := range names {
		names[i] = fmt.Sprint("s", i)
	}
	token, err := d.newToken(ctx, "server:"+strings.Join(names, ","))
	if err != nil {
		return err
	}
	began := time.Now()
	worker, addr, err := d.startWorker(ctx)
	if err != nil {
		return err
	}
	defer worker.Stop()
	into.readyMillis = append(into.readyMillis, time.Since(began).Seconds()*1e3)
	ready, readyErr := usageOf(worker.Pid())
	for _, name := range names {
		began = time.Now()
		list, err := actor{addr, "/servers/" + name + "/mcp", token}.ask("tools/list", "{}")
		if err != nil || strings.Count(list, "as of revision") != p.tools {
			return errors.Join(err, fmt.Errorf("the new worker lists %.300s", list))
		}
		into.firstMillis = append(into.firstMillis, time.Since(began).Seconds()*1e3)
	}
	used, err := usageOf(worker.Pid())
	into.readyMegabytes = append(into.readyMegabytes, ready.peakMegabytes)
	into.usedMegabytes = append(into.usedMegabytes, used.peakMegabytes)
	return errors.Join(readyErr, err)
}

// timePushes returns how long each push took to return, and to reach the last of the crowd.
func (p fleetPlan) timePushes(ctx context.Context, d *deployment, crowd *crowd, firstRevision int) (answered, reached []float64, err error) {
	for i := range p.pushes {
		guardfile, began := guardfileOf(p.tools, i%p.servers, firstRevision+i), time.Now()
		pushed, err := d.push(ctx, fmt.Sprint("s", i%p.servers), guardfile)
		if err != nil {
			return nil, nil, err
		}
		answered = append(answered, time.Since(began).Seconds()*1e3)
		if accepted := len(pushed.GetDelivery().GetAccepted()); accepted != p.clients || crowd.items.Swap(0) != int64(p.clients) {
			return nil, nil, fmt.Errorf("%d of %d clients accepted a push", accepted, p.clients)
		}
		reached = append(reached, crowd.lastItem.Load().Sub(began).Seconds()*1e3)
	}
	return answered, reached, nil
}
