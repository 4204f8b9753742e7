package manifest

import (
	"math"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/mcp-beaver/mcp-beaver/engine/internal/yamltree"
	"github.com/mcp-beaver/mcp-beaver/engine/shape"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const unbounded = math.MaxInt32

// settings are what the file asks of all its tools and resources. Zero means no bound.
type settings struct {
	redactions         []string
	maxItems, maxBytes uint32
	toon               bool
	// breaker has no name, and is copied for each connection.
	breaker    *beaverv1.CircuitBreaker
	exposition string
}

func (c *compiler) readSettings(v *yamltree.Value) {
	all, s := v.AsBlock("dlp", "finops", "circuit_breaker", "lifecycle", "exposition"), &c.settings
	s.exposition = all.Get("exposition").AsOneOf("flat", "grouped", "auto")

	dlp, enabled := switched(all, "dlp", "patterns")
	for _, pattern := range dlp.Get("patterns").AsList() {
		if err := shape.CheckRedaction(pattern.AsString()); err != nil && pattern.Is(yamltree.String) {
			pattern.Errorf("is not a pattern, since %v; write one such as `*.salary` or `staff[*].pin`", err)
		}
		if enabled {
			s.redactions = append(s.redactions, pattern.Text)
		}
	}

	finops, enabled := switched(all, "finops", "max_array_items", "max_payload_bytes", "toon_compression")
	items, bytes := finops.Get("max_array_items").AsCount(0, 1, unbounded), finops.Get("max_payload_bytes").AsCount(0, 1024, unbounded)
	if toon := finops.Get("toon_compression").AsFlag(false); enabled {
		s.maxItems, s.maxBytes, s.toon = items, bytes, toon
	}

	breaker, enabled := switched(all, "circuit_breaker", "threshold", "reset_seconds")
	threshold, reset := breaker.Get("threshold").AsCount(5, 1, unbounded), duration(breaker.Get("reset_seconds"), 60, 1, time.Second)
	if enabled {
		s.breaker = &beaverv1.CircuitBreaker{Threshold: threshold, ResetAfter: reset}
	}

	lifecycle := all.Get("lifecycle").AsBlock("idle_timeout_minutes", "max_connections")
	idle, most := duration(lifecycle.Get("idle_timeout_minutes"), 0, 1, time.Minute), lifecycle.Get("max_connections").AsCount(0, 1, unbounded)
	if idle != nil || most > 0 {
		c.Policy.Capacity = &beaverv1.Capacity{IdleTimeout: idle, MaxCallsInFlight: most}
	}
}

// switched returns a block that is on when it is there at all, unless it says `enabled: false`.
func switched(b *yamltree.Value, key string, keys ...string) (_ *yamltree.Value, enabled bool) {
	inner := b.Get(key).AsBlock(append(keys, "enabled")...)
	return inner, inner.Get("enabled").AsFlag(b.Member(key) != nil)
}

// duration reads a number of units. It returns nil for none.
func duration(v *yamltree.Value, usual, least uint32, unit time.Duration) *durationpb.Duration {
	count := v.AsCount(usual, least, uint32(min(unbounded, time.Duration(1<<63-1)/unit)))
	if count == 0 {
		return nil
	}
	return durationpb.New(time.Duration(count) * unit)
}

// shaping joins a `response` to the settings.
func (c *compiler) shaping(v *yamltree.Value, presentation beaverv1.Presentation) *beaverv1.Shaping {
	response := v.AsBlock("extract", "rename", "max_items")
	shaping := &beaverv1.Shaping{Redactions: c.settings.redactions, Presentation: presentation}
	var selections shape.Selections
	for _, entry := range response.Get("extract").AsList() {
		if err := selections.Add(entry.AsString()); err != nil && entry.Is(yamltree.String) {
			entry.Errorf("cannot be extracted, since %v; write a path such as `page.next` or `rows[].{id, to.city}`", err)
		}
		shaping.Selections = append(shaping.Selections, entry.Text)
	}
	taken := map[string]string{}
	for _, entry := range response.Get("rename").AsEntries() {
		to := prose(entry)
		if from, clash := taken[to]; clash && entry.Is(yamltree.String) {
			entry.Errorf("`%.100s` gets this name too; choose another", from)
		}
		taken[to], shaping.Renames = entry.Name, append(shaping.Renames, &beaverv1.Rename{From: entry.Name, To: to})
	}
	items := response.Get("max_items").AsCount(c.settings.maxItems, 1, unbounded)
	if c.settings.maxItems > 0 {
		items = min(items, c.settings.maxItems)
	}
	if items > 0 || c.settings.maxBytes > 0 {
		shaping.Limit = &beaverv1.Limit{MaxItems: items, MaxBytes: c.settings.maxBytes}
	}
	return shaping
}
