package manifest

import (
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/mcp-beaver/mcp-beaver/engine/shape"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// settings are what the file asks of all its tools and resources. Zero means no bound.
type settings struct {
	redactions         []string
	maxItems, maxBytes uint32
	toon               bool
	// breaker has no name, and is copied for each connection.
	breaker    *beaverv1.CircuitBreaker
	exposition string
}

func (c *compiler) readSettings(v *value) {
	all, s := v.mapping("dlp", "finops", "circuit_breaker", "lifecycle", "exposition"), &c.settings
	s.exposition = all.get("exposition").oneOf("flat", "grouped", "auto")

	dlp, enabled := all.switched("dlp", "patterns")
	for _, pattern := range dlp.get("patterns").list() {
		if err := shape.CheckRedaction(pattern.string()); err != nil && pattern.is(text) {
			pattern.errorf("is not a pattern, since %v; write one such as `*.salary` or `staff[*].pin`", err)
		}
		if enabled {
			s.redactions = append(s.redactions, pattern.text)
		}
	}

	finops, enabled := all.switched("finops", "max_array_items", "max_payload_bytes", "toon_compression")
	items, bytes := finops.get("max_array_items").count(0, 1, unbounded), finops.get("max_payload_bytes").count(0, 1024, unbounded)
	if toon := finops.get("toon_compression").flag(false); enabled {
		s.maxItems, s.maxBytes, s.toon = items, bytes, toon
	}

	breaker, enabled := all.switched("circuit_breaker", "threshold", "reset_seconds")
	threshold, reset := breaker.get("threshold").count(5, 1, unbounded), breaker.get("reset_seconds").duration(60, 1, time.Second)
	if enabled {
		s.breaker = &beaverv1.CircuitBreaker{Threshold: threshold, ResetAfter: reset}
	}

	lifecycle := all.get("lifecycle").mapping("idle_timeout_minutes", "max_connections")
	idle, most := lifecycle.get("idle_timeout_minutes").duration(0, 1, time.Minute), lifecycle.get("max_connections").count(0, 1, unbounded)
	if idle != nil || most > 0 {
		c.Policy.Capacity = &beaverv1.Capacity{IdleTimeout: idle, MaxCallsInFlight: most}
	}
}

// switched returns a block that is on when it is there at all, unless it says `enabled: false`.
func (b block) switched(key string, keys ...string) (_ block, enabled bool) {
	inner := b.get(key).mapping(append(keys, "enabled")...)
	return inner, inner.get("enabled").flag(b.member(key) != nil)
}

// duration reads a number of units. It returns nil for none.
func (v *value) duration(usual, least uint32, unit time.Duration) *durationpb.Duration {
	count := v.count(usual, least, uint32(min(unbounded, time.Duration(1<<63-1)/unit)))
	if count == 0 {
		return nil
	}
	return durationpb.New(time.Duration(count) * unit)
}

// shaping joins a `response` to the settings.
func (c *compiler) shaping(v *value, presentation beaverv1.Presentation) *beaverv1.Shaping {
	response := v.mapping("extract", "rename", "max_items")
	shaping := &beaverv1.Shaping{Redactions: c.settings.redactions, Presentation: presentation}
	var selections shape.Selections
	for _, entry := range response.get("extract").list() {
		if err := selections.Add(entry.string()); err != nil && entry.is(text) {
			entry.errorf("cannot be extracted, since %v; write a path such as `page.next` or `rows[].{id, to.city}`", err)
		}
		shaping.Selections = append(shaping.Selections, entry.text)
	}
	taken := map[string]string{}
	for _, entry := range response.get("rename").entries() {
		to := entry.prose()
		if from, clash := taken[to]; clash && entry.is(text) {
			entry.errorf("`%.100s` gets this name too; choose another", from)
		}
		taken[to], shaping.Renames = entry.name, append(shaping.Renames, &beaverv1.Rename{From: entry.name, To: to})
	}
	items := response.get("max_items").count(c.settings.maxItems, 1, unbounded)
	if c.settings.maxItems > 0 {
		items = min(items, c.settings.maxItems)
	}
	if items > 0 || c.settings.maxBytes > 0 {
		shaping.Limit = &beaverv1.Limit{MaxItems: items, MaxBytes: c.settings.maxBytes}
	}
	return shaping
}
