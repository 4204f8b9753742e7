package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/pflag"
)

// A pace is how hard and how long a server is measured.
type pace struct {
	connections, repeats int
	duration             time.Duration
}

// addFlags takes the pace's values as the defaults.
func (p *pace) addFlags(flags *pflag.FlagSet) {
	flags.DurationVar(&p.duration, "duration", p.duration, "length of one run, after a short warm-up")
	flags.IntVar(&p.repeats, "repeats", p.repeats, "runs of each")
	flags.IntVar(&p.connections, "connections", p.connections, "calls in flight at once")
}

func (p *pace) check() error {
	if p.connections < 1 || p.repeats < 1 || p.duration <= 0 {
		return errors.New("nothing to measure: no flag may be zero or negative")
	}
	return nil
}

// A plan is the scenarios and inputs to measure.
type plan struct {
	pace
	scenarios []scenario
	inputs    []input
}

func (p *plan) choose(names, inputs []string) error {
	for _, name := range names {
		s, err := scenarioNamed(name)
		if err != nil {
			return err
		}
		p.scenarios = append(p.scenarios, s)
	}
	for _, text := range inputs {
		in, err := parseInput(text)
		if err != nil {
			return err
		}
		p.inputs = append(p.inputs, in)
	}
	if len(p.series()) == 0 {
		return errors.New("nothing to measure: a server whose name ends in -list needs an input such as 1000tools, and any other one such as 1KB")
	}
	return p.check()
}

// series pairs each scenario with the inputs that it takes.
func (p *plan) series() (all []series) {
	for _, in := range p.inputs {
		for _, s := range p.scenarios {
			if (s.field == listing) == (in.tools > 0) {
				all = append(all, series{scenario: s, input: in})
			}
		}
	}
	return all
}

// run measures the plan, and gives the results to report while the rig still stands.
// The repeats are the outer loop, so that a slow spell of the machine does not fall on one server alone.
func (p *plan) run(ctx context.Context, progress io.Writer, report func(*rig, []series) error) error {
	if err := p.install(); err != nil {
		return err
	}
	return inRig(ctx, p.inputs, func(r *rig) error {
		all := p.series()
		for repeat := range p.repeats {
			for i := range all {
				s := &all[i]
				if err := r.with(ctx, s.scenario.servers, s.input, func(t *target) error { return s.measure(ctx, t, p.pace) }); err != nil {
					return fmt.Errorf("%s on %s: %w", s.scenario.name, s.input, err)
				}
				fmt.Fprintf(progress, "%d/%d %14s  %-22s %9.1f µs/call\n", repeat+1, p.repeats, s.input, s.scenario.name, s.samples[repeat].cpuMicros)
			}
		}
		return report(r, all)
	})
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
