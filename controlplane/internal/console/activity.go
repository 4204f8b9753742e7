package console

import (
	"context"
	"math"
	"slices"
	"strconv"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	// maxCharted is the most that the audit gives at once. On a busy fleet, it decides the span.
	maxCharted  = 10_000
	longestSpan = time.Hour
	// The charts are drawn in these units, and stretched to fit.
	chartBars, chartHeight = 30, 40
)

// spans are the stretches of time that a chart may cover, each with its words.
var spans = []struct {
	length time.Duration
	words  string
}{{time.Minute, "minute"}, {5 * time.Minute, "5 minutes"}, {15 * time.Minute, "15 minutes"}, {longestSpan, "hour"}}

// untroubled are the decisions that count as neither an error nor a refusal.
var untroubled = []string{"ok", "asked", "cancelled"}

type activity struct {
	Span   string
	Charts []chart
}

type chart struct {
	Title, Figure, Tone string
	Bars                []bar
}

type bar struct {
	X, Y, Height float64
	Label        string
}

func (c *Console) activity(ctx context.Context, server string) (activity, error) {
	now := time.Now()
	found, err := c.admin.ListAudit(ctx, &beaverv1.ListAuditRequest{
		Kind: "call", Server: server, Since: timestamppb.New(now.Add(-longestSpan)), Limit: maxCharted,
	})
	calls := slices.DeleteFunc(found.GetRecords(), func(r *beaverv1.AuditRecord) bool { return r.GetKind() != "call" })
	return summarise(calls, now, len(found.GetRecords()) == maxCharted), err
}

// summarise charts calls, which are oldest first. If there were earlier ones, the
// span is just theirs, so that no bar looks empty for want of records.
func summarise(calls []*beaverv1.AuditRecord, now time.Time, cut bool) activity {
	var age time.Duration
	if len(calls) > 0 {
		age = max(now.Sub(calls[0].GetTime().AsTime()), time.Second)
	}
	span := spans[len(spans)-1]
	for _, candidate := range slices.Backward(spans) {
		if len(calls) > 0 && candidate.length >= age {
			span = candidate
		}
	}
	if cut {
		span.length, span.words = age, age.Round(time.Second).String()
	}

	var buckets [chartBars][]*beaverv1.AuditRecord
	for _, call := range calls {
		back := int(now.Sub(call.GetTime().AsTime()) * chartBars / span.length)
		at := chartBars - 1 - min(max(back, 0), chartBars-1)
		buckets[at] = append(buckets[at], call)
	}
	draw := func(title, tone, unit string, measure func([]*beaverv1.AuditRecord) float64) chart {
		label := func(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) + unit }
		values := make([]float64, chartBars)
		for i, bucket := range buckets {
			values[i] = measure(bucket)
		}
		c := chart{Title: title, Tone: tone, Figure: label(measure(calls))}
		for i, value := range values {
			if value > 0 {
				height := max(value/slices.Max(values)*chartHeight, 1)
				c.Bars = append(c.Bars, bar{X: float64(i), Y: chartHeight - height, Height: height, Label: label(value)})
			}
		}
		return c
	}
	return activity{Span: "Last " + span.words, Charts: []chart{
		draw("Calls", "plain", "", func(calls []*beaverv1.AuditRecord) float64 { return float64(len(calls)) }),
		draw("Errors and refusals", "bad", "", troubled),
		draw("Latency, 95th percentile", "calm", " ms", percentile95),
	}}
}

func troubled(calls []*beaverv1.AuditRecord) (count float64) {
	for _, call := range calls {
		if !slices.Contains(untroubled, call.GetDecision()) {
			count++
		}
	}
	return count
}

func percentile95(calls []*beaverv1.AuditRecord) float64 {
	if len(calls) == 0 {
		return 0
	}
	durations := make([]float64, len(calls))
	for i, call := range calls {
		durations[i] = call.GetDurationMs()
	}
	slices.Sort(durations)
	return math.Round(durations[(len(durations)*95+99)/100-1]*10) / 10
}
