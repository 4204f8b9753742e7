package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

// A series holds the repeats of one scenario at one size.
type series struct {
	scenario scenario
	reply    size
	samples  []sample
}

// A measure is one column of the report.
type measure struct {
	heading, format string
	of              func(sample) float64
	cost            bool // less is better, and the column compares with the best peer
}

var (
	cpuPerCall = measure{"CPU µs/call", "%.1f", func(s sample) float64 { return s.cpuMicros }, true}

	measures = []measure{
		cpuPerCall,
		{"Calls/s", "%.0f", func(s sample) float64 { return s.callsPerSecond }, false},
		{"p99 ms", "%.1f", func(s sample) float64 { return s.p99Millis }, true},
		{"Peak MB", "%.0f", func(s sample) float64 { return s.peakMegabytes }, true},
		{"Core busy", "%.0f%%", func(s sample) float64 { return s.busyPercent }, false},
	}
)

const legend = `Medians. In brackets: how many times less than the best peer (*) at that size and measure.
CPU spread is the range of the repeats over their median.`

// writeReport prints a Markdown table with a row for each series.
func writeReport(out io.Writer, all []series) error {
	table := tabwriter.NewWriter(out, 0, 0, 1, ' ', 0)
	row := func(cells []string) { fmt.Fprintf(table, "| %s\t|\n", strings.Join(cells, "\t| ")) }

	headings := []string{"Reply", "Server"}
	for _, m := range measures {
		headings = append(headings, m.heading)
	}
	headings = append(headings, "CPU spread")
	row(headings)
	row(slices.Repeat([]string{"---"}, len(headings)))

	for _, s := range all {
		name := s.scenario.name
		if s.scenario.peer {
			name += " *"
		}
		cells := []string{s.reply.String(), name}
		for _, m := range measures {
			cells = append(cells, m.cell(s, all))
		}
		cpu := cpuPerCall.sorted(s)
		row(append(cells, fmt.Sprintf("%.0f%%", 100*(cpu[len(cpu)-1]-cpu[0])/cpuPerCall.median(s))))
	}
	fmt.Fprintf(table, "\n%s\n", legend)
	return table.Flush()
}

func (m measure) cell(s series, all []series) string {
	var peers []float64
	for _, other := range all {
		if other.scenario.peer && other.reply == s.reply && other.scenario.field == s.scenario.field {
			peers = append(peers, m.median(other))
		}
	}
	cell := fmt.Sprintf(m.format, m.median(s))
	if m.cost && len(peers) > 0 {
		cell += fmt.Sprintf(" (%.2fx)", slices.Min(peers)/m.median(s))
	}
	return cell
}

func (m measure) median(s series) float64 {
	values := m.sorted(s)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func (m measure) sorted(s series) []float64 {
	values := make([]float64, len(s.samples))
	for i, sample := range s.samples {
		values[i] = m.of(sample)
	}
	slices.Sort(values)
	return values
}
