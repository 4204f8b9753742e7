package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/mcp-beaver/mcp-beaver/engine/secret"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// redisTimeout makes a silent Redis a quick refusal.
const redisTimeout = 2 * time.Second

// reserve is LocalBucket.Reserve in microseconds, on the clock that all share.
var reserve = redis.NewScript(`
local interval, period, patience = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local time = redis.call("TIME")
local now = time[1] * 1000000 + time[2]
local backlog = math.max((tonumber(redis.call("GET", KEYS[1])) or 0) - now, 0) + interval
local wait = backlog - period
if wait <= patience then
  redis.call("SET", KEYS[1], string.format("%.0f", now + backlog), "PX", math.floor(backlog / 1000) + 1)
end
return wait`)

// The client would write plain lines into the JSON log.
var silenceRedis = sync.OnceFunc(logging.Disable)

// SharedBucket is a Bucket kept in Redis. It connects on first use.
type SharedBucket struct {
	pace
	key       string
	url       *beaverv1.Value
	providers secret.Providers

	mu     sync.Mutex
	client *redis.Client
}

// NewSharedBucket returns the named server's bucket.
func NewSharedBucket(limit *beaverv1.RateLimit, server string, providers secret.Providers) *SharedBucket {
	key := "mcp-beaver:ratelimit:" + cmp.Or(limit.GetRedisKey(), server)
	return &SharedBucket{pace: paceOf(limit), key: key, url: limit.GetRedisUrl(), providers: providers}
}

// CheckRedisURL does not repeat the URL in its error, since it may hold a password.
func CheckRedisURL(url string) error {
	if _, err := redis.ParseURL(url); err != nil {
		return errors.New("it is not a redis://, rediss:// or unix:// URL")
	}
	return nil
}

// Reserve implements Bucket.
func (b *SharedBucket) Reserve(ctx context.Context, patience time.Duration) (time.Duration, error) {
	client, err := b.connect(ctx)
	if err != nil {
		return 0, fmt.Errorf("the address of Redis: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	wait, err := reserve.Run(ctx, client, []string{b.key}, b.interval.Microseconds(), b.period.Microseconds(), patience.Microseconds()).Int64()
	if err != nil {
		var secrets secret.Set
		options := client.Options()
		host, _, _ := net.SplitHostPort(options.Addr) // A socket's path has none.
		secrets.AddForErrors(options.Username, options.Password, options.Addr, host)
		return 0, errors.New("Redis: " + secrets.MaskError(err.Error(), 200))
	}
	return time.Duration(wait) * time.Microsecond, nil
}

func (b *SharedBucket) connect(ctx context.Context) (*redis.Client, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.client != nil {
		return b.client, nil
	}
	url, err := b.providers.Resolve(ctx, b.url)
	if err != nil {
		return nil, err
	}
	options, err := redis.ParseURL(url.Text)
	if err != nil {
		return nil, CheckRedisURL(url.Text)
	}
	silenceRedis()
	options.ContextTimeoutEnabled, options.DialerRetries = true, 1
	b.client = redis.NewClient(options)
	return b.client, nil
}

// Close drops the connections.
func (b *SharedBucket) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.client == nil {
		return nil
	}
	return b.client.Close()
}
