package main

import (
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/cli"
)

func shapingCommand() *cobra.Command {
	p := plan{pace: pace{connections: 4, repeats: 3, duration: 3 * time.Second}, scenarios: []scenario{
		ours("guardfile-plain", "", callTool("get_thing", coveredResult), serve("things.mcp.kdl")),
		ours("guardfile-shaped", "", callTool("get_thing", shapedResult(true)), serve("shaped.mcp.kdl")),
		ours("manifest-plain", "", callTool("get_thing", textResult), serve("things.yaml")),
		ours("manifest-shaped", "", callTool("get_thing", shapedResult(false)), serve("shaped.yaml")),
	}}
	var sizes []string
	cmd := &cobra.Command{
		Use:   "shaping",
		Short: "Measure what redacting and projecting add to a call",
		Long: `Measure a plain call beside one that redacts a field of every record and keeps
six of its ten, from a guardfile and from a manifest.`,
		Example: "  beaver-bench shaping --sizes 1MB,10MB",
		Args:    cli.Args(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := p.choose(nil, sizes); err != nil {
				return err
			}
			return p.run(cmd.Context(), cmd.ErrOrStderr(), func(_ *rig, all []series) error {
				writeShaping(cmd.OutOrStdout(), all)
				return nil
			})
		},
	}
	p.addFlags(cmd.Flags())
	cmd.Flags().StringSliceVar(&sizes, "sizes", []string{"1MB", "10MB"}, "sizes of the upstream's reply")
	return cmd
}

// writeShaping takes the series in pairs, with the plain call first.
func writeShaping(out io.Writer, all []series) {
	fmt.Fprintln(out, "| Reply | Call | CPU µs/call | Times plain | CPU µs/MB | Peak MB |\n| --- | --- | --- | --- | --- | --- |")
	for i, s := range all {
		cpu := cpuPerCall.median(s)
		fmt.Fprintf(out, "| %s | %s | %.0f | %.2f | %.0f | %.0f |\n",
			s.input, s.scenario.name, cpu, cpu/cpuPerCall.median(all[i-i%2]), cpu*megabyte/float64(s.input.size), peakMemory.median(s))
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
