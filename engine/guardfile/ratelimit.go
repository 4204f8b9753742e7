package guardfile

import (
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/mcp-beaver/mcp-beaver/engine/control"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const rateLimitName = "all"

func (c *compiler) rateLimit(n *node) {
	calls, period := rate(n)
	limit := &beaverv1.RateLimit{Name: rateLimitName, Calls: calls, Period: durationpb.New(period)}
	n.read(
		once("store", func(n *node) {
			limit.RedisUrl = c.sourceAfter(n, 1, `redis PROVIDER "ADDRESS"`, storedProviders)
			if n.failed || n.oneOf(n.Args[0], "store", "redis") == "" {
				return
			}
			if url := limit.GetRedisUrl().GetSources()[0].GetLiteral(); url != "" {
				if err := control.CheckRedisURL(url); err != nil {
					n.errorf("this address cannot be used, since %v; write one such as `redis://host:6379`", err)
				}
			}
		}),
		once("bucket", func(bucket *node) {
			if limit.RedisKey = bucket.name(); !n.has("store") {
				bucket.errorf("`bucket` names a key in a store, and there is none; add `store redis env \"REDIS_URL\"`")
			}
		}),
	)
	c.policy.RateLimits = append(c.policy.RateLimits, limit)
	for _, g := range c.grants {
		g.tool.Controls.RateLimit = rateLimitName
	}
}

func rate(n *node) (calls uint32, period time.Duration) {
	written := n.word(`"10/1s"`)
	if written == "" {
		return 0, 0
	}
	count, duration, _ := strings.Cut(written, "/")
	number, err := strconv.ParseUint(strings.TrimSpace(count), 10, 32)
	if err != nil || number == 0 {
		n.errorAt(n.Args[0].Pos, "a rate is a number of calls above zero, then a duration; write one such as `10/1s` or `500/24h`")
		return 0, 0
	}
	return uint32(number), n.duration(n.Args[0].Pos, strings.TrimSpace(duration))
}

// loosensRateLimit reports whether later allows a larger burst or a faster pace than
// base, or leaves the bucket that base shares.
func loosensRateLimit(later, base *node) bool {
	calls, period := rate(later)
	baseCalls, basePeriod := rate(base)
	if later.failed || base.failed {
		return false
	}
	faster := float64(calls)*basePeriod.Seconds() > float64(baseCalls)*period.Seconds()
	return calls > baseCalls || faster || base.has("store") && string(later.print()) != string(base.print())
}
