package main

import (
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

func shapingCommand() *cobra.Command {
	var p plan
	var sizes []string
	cmd := &cobra.Command{
		Use:   "shaping",
		Short: "Measure what redacting and projecting add to a call",
		Long: `Measure a plain call beside one that redacts a field of every record and keeps
six of its ten, from a guardfile and from a manifest.`,
		Example: "  beaver-bench shaping --sizes 1MB,10MB",
		Args:    cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := p.choose([]string{"beaver"}, sizes); err != nil {
				return err
			}
			p.scenarios = []scenario{
				serving("guardfile-plain", "things.mcp.kdl", coveredResult), serving("guardfile-shaped", "shaped.mcp.kdl", shapedResult(true)),
				serving("manifest-plain", "things.yaml", textResult), serving("manifest-shaped", "shaped.yaml", shapedResult(false)),
			}
			all, err := p.run(cmd.Context(), cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			writeShaping(cmd.OutOrStdout(), all)
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&sizes, "sizes", []string{"1MB", "10MB"}, "sizes of the upstream's reply")
	flags.DurationVar(&p.duration, "duration", 3*time.Second, "length of one run, after a short warm-up")
	flags.IntVar(&p.repeats, "repeats", 3, "runs of each at each size")
	flags.IntVar(&p.connections, "connections", 4, "calls in flight at once")
	return cmd
}

// writeShaping takes the series in pairs, with the plain call first.
func writeShaping(out io.Writer, all []series) {
	peak := measure{of: func(s sample) float64 { return s.peakMegabytes }}
	fmt.Fprintln(out, "| Reply | Call | CPU µs/call | Times plain | CPU µs/MB | Peak MB |\n| --- | --- | --- | --- | --- | --- |")
	for i, s := range all {
		cpu := cpuPerCall.median(s)
		fmt.Fprintf(out, "| %s | %s | %.0f | %.2f | %.0f | %.0f |\n",
			s.reply, s.scenario.name, cpu, cpu/cpuPerCall.median(all[i-i%2]), cpu*float64(megabyte)/float64(s.reply), peak.median(s))
	}
}

func serving(name, config string, check check) scenario {
	return scenario{
		name:    name,
		servers: []server{{program: component.Beaver, args: "serve ${CONFIG} --http ${ADDR}", config: config}},
		request: callGetThing(check),
	}
}

func shapedResult(enveloped bool) check {
	return func(reply, payload []byte) error {
		text, _, err := decodeToolResult(reply)
		if err != nil {
			return err
		}
		if enveloped {
			var envelope struct{ Result json.RawMessage }
			if err := json.Unmarshal(text, &envelope); err != nil {
				return err
			}
			text = envelope.Result
		}
		want, err := shapedPage(payload)
		if err != nil {
			return err
		}
		return sameJSON(text, want)
	}
}

// shapedPage does by hand what the two configurations ask for.
func shapedPage(payload []byte) ([]byte, error) {
	var whole page
	if err := json.Unmarshal(payload, &whole); err != nil {
		return nil, err
	}
	type row struct {
		Number    int       `json:"number"`
		Title     string    `json:"title"`
		Body      string    `json:"body"`
		Author    author    `json:"user"`
		Labels    []string  `json:"labels.name"`
		CreatedAt time.Time `json:"created_at"`
	}
	var rows []row
	for _, r := range whole.Issues {
		names := []string{}
		for _, l := range r.Labels {
			names = append(names, l.Name)
		}
		rows = append(rows, row{r.Number, r.Title, r.Body, author{r.Author.ID, "[REDACTED]"}, names, r.CreatedAt})
	}
	return json.Marshal(struct {
		Total  int   `json:"total_count"`
		Issues []row `json:"issues"`
	}{whole.Total, rows})
}
