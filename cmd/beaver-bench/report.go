package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

// A measure is one column of the report.
type measure struct {
	heading, format string
	of              func(sample) float64
	cost            bool // less is better, and the column compares with the best peer
}

var (
	cpuPerCall = measure{"CPU µs/call", "%.1f", func(s sample) float64 { return s.cpuMicros }, true}
	p99        = measure{"p99 ms", "%.1f", func(s sample) float64 { return s.p99Millis }, true}
	peakMemory = measure{"Peak MB", "%.0f", func(s sample) float64 { return s.peakMegabytes }, true}

	measures = []measure{
		cpuPerCall,
		{"Calls/s", "%.0f", func(s sample) float64 { return s.callsPerSecond }, false},
		p99,
		peakMemory,
		{"Core busy", "%.0f%%", func(s sample) float64 { return s.busyPercent }, false},
	}
)

const legend = `Medians. In brackets: how many times less than the best peer (*) that does the same job on that input.
CPU spread is the range of the repeats over their median.`

// A table is written in Markdown, with its columns lined up, when it is flushed.
type table struct{ *tabwriter.Writer }

func newTable(out io.Writer, headings ...string) table {
	t := table{tabwriter.NewWriter(out, 0, 0, 1, ' ', 0)}
	t.row(headings...)
	t.row(slices.Repeat([]string{"---"}, len(headings))...)
	return t
}

func (t table) row(cells ...string) { fmt.Fprintf(t, "| %s\t|\n", strings.Join(cells, "\t| ")) }

// writeReport prints a row for each series.
func writeReport(out io.Writer, all []series) error {
	headings := []string{"Input", "Server"}
	for _, m := range measures {
		headings = append(headings, m.heading)
	}
	t := newTable(out, append(headings, "CPU spread")...)
	for _, s := range all {
		name := s.scenario.name
		if s.scenario.peer {
			name += " *"
		}
		cells := []string{s.input.String(), name}
		for _, m := range measures {
			cells = append(cells, m.cell(s, all))
		}
		cpu := cpuPerCall.sorted(s)
		t.row(append(cells, fmt.Sprintf("%.0f%%", 100*(cpu[len(cpu)-1]-cpu[0])/cpuPerCall.median(s)))...)
	}
	fmt.Fprintf(t, "\n%s\n\n", legend)
	return t.Flush()
}

func (m measure) cell(s series, all []series) string {
	cell := fmt.Sprintf(m.format, m.median(s))
	if lead := m.lead(s, all); m.cost && lead > 0 {
		cell += fmt.Sprintf(" (%.2fx)", lead)
	}
	return cell
}

// lead is how many times less the series costs than its best peer, or 0 if it has none.
func (m measure) lead(s series, all []series) float64 {
	var peers []float64
	for _, other := range all {
		if other.scenario.peer && other.input == s.input && other.scenario.field == s.scenario.field {
			peers = append(peers, m.median(other))
		}
	}
	if peers == nil {
		return 0
	}
	return slices.Min(peers) / m.median(s)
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
