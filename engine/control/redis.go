package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/gomodule/redigo/redis"

	"github.com/mcp-beaver/mcp-beaver/engine/secret"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	// redisTimeout makes a silent Redis a quick refusal.
	redisTimeout        = 2 * time.Second
	maxRedisConnections = 32
	// trustedIdle is how long a connection may rest before it is tested again.
	trustedIdle = 100 * time.Millisecond
)

// reserve is LocalBucket.Reserve in microseconds, on the clock that all share.
var reserve = redis.NewScript(1, `
local interval, period, patience = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local time = redis.call("TIME")
local now = time[1] * 1000000 + time[2]
local backlog = math.max((tonumber(redis.call("GET", KEYS[1])) or 0) - now, 0) + interval
local wait = backlog - period
if wait <= patience then
  redis.call("SET", KEYS[1], string.format("%.0f", now + backlog), "PX", math.floor(backlog / 1000) + 1)
end
return wait`)

// SharedBucket is a Bucket kept in Redis. It connects on first use.
type SharedBucket struct {
	pace
	key       string
	url       *beaverv1.Value
	providers secret.Providers
	pool      redis.Pool
}

// NewSharedBucket returns the named server's bucket.
func NewSharedBucket(limit *beaverv1.RateLimit, server string, providers secret.Providers) *SharedBucket {
	key := "mcp-beaver:ratelimit:" + cmp.Or(limit.GetRedisKey(), server)
	b := &SharedBucket{pace: paceOf(limit), key: key, url: limit.GetRedisUrl(), providers: providers}
	b.pool = redis.Pool{
		DialContext: b.dial, TestOnBorrowContext: testRested,
		MaxIdle: maxRedisConnections, MaxActive: maxRedisConnections, Wait: true, IdleTimeout: 5 * time.Minute,
	}
	return b
}

// CheckRedisURL does not repeat the URL in its error, since it may hold a password.
func CheckRedisURL(text string) error {
	if parsed, err := url.Parse(text); err != nil || !slices.Contains([]string{"redis", "rediss", "valkey", "valkeys"}, parsed.Scheme) {
		return errors.New("it is not a redis:// or rediss:// URL")
	}
	return nil
}

// Reserve implements Bucket.
func (b *SharedBucket) Reserve(ctx context.Context, patience time.Duration) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	conn, err := b.pool.GetContext(ctx)
	var wait int64
	if err == nil {
		wait, err = redis.Int64(reserve.DoContext(ctx, conn, b.key, b.interval.Microseconds(), b.period.Microseconds(), patience.Microseconds()))
		_ = conn.Close() // This only gives it back.
	}
	if err != nil {
		return 0, errors.New("Redis: " + b.mask(ctx, err))
	}
	return time.Duration(wait) * time.Microsecond, nil
}

// dial reads the URL each time, so that a new password needs no restart.
func (b *SharedBucket) dial(ctx context.Context) (redis.Conn, error) {
	address, err := b.providers.Resolve(ctx, b.url)
	if err == nil {
		err = CheckRedisURL(address.Text)
	}
	if err != nil {
		return nil, fmt.Errorf("its address cannot be used: %w", err)
	}
	return redis.DialURLContext(ctx, address.Text, redis.DialReadTimeout(redisTimeout), redis.DialWriteTimeout(redisTimeout))
}

func testRested(ctx context.Context, conn redis.Conn, lastUsed time.Time) (err error) {
	if time.Since(lastUsed) > trustedIdle {
		_, err = redis.DoContext(conn, ctx, "PING")
	}
	return err
}

func (b *SharedBucket) mask(ctx context.Context, failure error) string {
	var secrets secret.Set
	address, _ := b.providers.Resolve(ctx, b.url) // Without one, there is nothing to hide.
	if parsed, err := url.Parse(address.Text); err == nil {
		password, _ := parsed.User.Password()
		secrets.AddForErrors(password, parsed.User.Username(), parsed.Host, parsed.Hostname())
	}
	return secrets.MaskError(failure.Error(), 200)
}

// Close drops the connections.
func (b *SharedBucket) Close() error { return b.pool.Close() }
