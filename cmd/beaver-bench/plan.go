package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
)

// A plan is what the flags ask for.
type plan struct {
	scenarios   []scenario
	sizes       []size
	connections int
	repeats     int
	duration    time.Duration
}

func scenarioNames() []string {
	var names []string
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	return names
}

func (p *plan) choose(names, sizes []string) error {
	for _, name := range names {
		i := slices.Index(scenarioNames(), name)
		if i < 0 {
			return fmt.Errorf("unknown server %q; choose from %s", name, strings.Join(scenarioNames(), ", "))
		}
		p.scenarios = append(p.scenarios, scenarios[i])
	}
	for _, text := range sizes {
		s, err := parseSize(text)
		if err != nil {
			return err
		}
		p.sizes = append(p.sizes, s)
	}
	if len(names) == 0 || len(sizes) == 0 || p.connections < 1 || p.repeats < 1 || p.duration <= 0 {
		return errors.New("nothing to measure: no flag may be empty, zero or negative")
	}
	return nil
}

// run measures every scenario at every size. The repeats are the outer loop, so
// that a slow spell of the machine does not fall on one server alone.
func (p *plan) run(ctx context.Context, progress io.Writer) ([]series, error) {
	if err := p.install(); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "beaver-bench")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // A leftover temporary folder spoils no result.
	rig, err := newRig(ctx, dir, p.sizes)
	if err != nil {
		return nil, err
	}
	defer rig.nginx.Stop()

	var all []series
	for _, reply := range p.sizes {
		for _, s := range p.scenarios {
			all = append(all, series{scenario: s, reply: reply})
		}
	}
	for repeat := range p.repeats {
		for i, s := range all {
			got, err := rig.measure(ctx, s.scenario, s.reply, p.connections, p.duration)
			if err != nil {
				return nil, fmt.Errorf("%s at %s: %w", s.scenario.name, s.reply, err)
			}
			all[i].samples = append(all[i].samples, got)
			fmt.Fprintf(progress, "%d/%d %6s  %-22s %9.1f µs/call\n", repeat+1, p.repeats, s.reply, s.scenario.name, got.cpuMicros)
		}
	}
	return all, nil
}

// install builds and fetches every program while all cores are still ours, and
// before minutes are spent on a run that could not finish.
func (p *plan) install() error {
	for _, s := range p.scenarios {
		for _, server := range s.servers {
			if _, err := server.program(); err != nil {
				return err
			}
		}
	}
	return nil
}
