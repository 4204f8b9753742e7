package guardfile

import (
	"cmp"
	"math"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const breakerName = "all"

// targets returns the grant that a node's one argument names, or all of them for "*".
func (c *compiler) targets(n *node) []*grant {
	if len(n.Args) == 1 && n.Args[0].Text == wildcard {
		n.readArgs = true
		return c.grants
	}
	if g := c.grantOf(n); g != nil {
		return []*grant{g}
	}
	return nil
}

// settings is targets for a node that may be stated once for each tool, and once for "*".
func (c *compiler) settings(n *node) []*grant {
	if grants := c.targets(n); grants != nil && c.claim(n, "`%s` for `%s`", n.Name, n.Args[0].Text) {
		return grants
	}
	return nil
}

// set lets a tool's own node win over the one for "*", whichever comes first.
func set[T any](n *node, setting **T, value *T) {
	if *setting == nil || n.Args[0].Text != wildcard {
		*setting = value
	}
}

// durationOr returns a property that is a duration, or usual if it is absent.
func (n *node) durationOr(name string, usual time.Duration) *durationpb.Duration {
	if written, ok := n.prop(name); ok {
		usual = n.duration(written.Pos, written.Text)
	}
	return durationpb.New(usual)
}

func (c *compiler) timeout(n *node) {
	n.need("after", `"10s"`)
	after := n.durationOr("after", 0)
	for _, g := range c.settings(n) {
		set(n, &g.tool.Controls.Timeout, after)
	}
}

func (c *compiler) retry(n *node) {
	attempts, backoff := *cmp.Or(n.count("attempts", 1, 10), new(uint32(3))), n.durationOr("backoff", 200*time.Millisecond)
	grants, bound := c.settings(n), false
	for _, g := range grants {
		if g.tool.GetSql() == nil && (g.reads || g.tool.GetHints().GetIdempotent()) {
			set(n, &g.tool.Controls.Retry, &beaverv1.Retry{Attempts: attempts, Backoff: backoff, Writes: !g.reads})
			bound = true
		}
	}
	if grants != nil && !bound && !n.inherited() {
		n.errorf("this names no request that is safe to send twice; `retry` is for HTTP and AWS tools that read, or that use PUT or DELETE")
	}
}

func (c *compiler) circuitBreaker(n *node) {
	c.policy.CircuitBreakers = append(c.policy.CircuitBreakers, &beaverv1.CircuitBreaker{
		Name: breakerName, Threshold: *cmp.Or(n.count("threshold", 1, math.MaxInt32), new(uint32(5))), ResetAfter: n.durationOr("reset", time.Minute),
	})
	for _, g := range c.grants {
		g.tool.Controls.CircuitBreaker = breakerName
	}
}
