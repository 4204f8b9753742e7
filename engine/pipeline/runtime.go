// Package pipeline loads a policy into tools that are ready to call, and runs
// every call of every backend through the same steps. Tool.run lists them.
package pipeline

import (
	"cmp"
	"log/slog"
	"math"
	"net/http"
	"runtime/debug"
	"sync"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/rest"
	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
	"github.com/mcp-beaver/mcp-beaver/engine/control"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	"github.com/mcp-beaver/mcp-beaver/engine/netguard"
	"github.com/mcp-beaver/mcp-beaver/engine/oauth"
	"github.com/mcp-beaver/mcp-beaver/engine/transport"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// The default limits.
const (
	DefaultCallTimeout   = 60 * time.Second
	DefaultApprovalWait  = 30 * time.Second
	DefaultMaxReplyBytes = 16 << 20
	defaultBytesInFlight = 256 << 20
)

// admissionPatience is how long a call queues for room before it is turned away.
const admissionPatience = 5 * time.Second

// Options configure a Runtime. The zero value has the defaults.
type Options struct {
	Log     *slog.Logger
	Version string
	// CallTimeout is turned off by a negative value.
	CallTimeout   time.Duration
	MaxReplyBytes int64
	// MaxBytesInFlight defaults to 256 MiB, or an eighth of the memory limit if that is less.
	MaxBytesInFlight int64
	// Fleet is nil for a process that stands alone.
	Fleet Fleet
	// Overseer is nil there too, and then no call is held.
	Overseer Overseer
	// ApprovalWait is how long a held call waits before it is answered. A negative one does not wait.
	ApprovalWait time.Duration
	// Env, when set, stands in for the environment wherever a policy names a variable.
	Env func(name string) string
	// Commands is nil unless a policy may start programs.
	Commands *mcpclient.Commands
	// Observe, when set, is told of every call as it ends, and must not block.
	Observe func(Event)
	// Monitor is nil when telemetry is off. The Runtime closes it.
	Monitor Monitor
}

// Fleet is what a worker leaves to its control plane.
type Fleet interface {
	control.Notary
	// Tokens returns the source of the tokens of one of a server's OAuth clients.
	Tokens(server string, client *beaverv1.OAuthClient) oauth.Source
	// Secret returns the vault's secret of that name, if the server may use it.
	Secret(server, name string) (string, error)
}

// Runtime holds what outlives any one policy: connections, buckets and tokens.
type Runtime struct {
	Options
	transport *transport.Transport
	budget    *buffer.Budget
	notary    control.Notary
	shared    pool

	publicOnly *http.Transport
	// policyVariables names the variables that any policy has read.
	policyVariables sync.Map
}

// NewRuntime returns a Runtime with no policy loaded.
func NewRuntime(o Options) *Runtime {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	o.Version = cmp.Or(o.Version, "dev")
	o.CallTimeout = cmp.Or(o.CallTimeout, DefaultCallTimeout)
	o.MaxReplyBytes = min(cmp.Or(o.MaxReplyBytes, DefaultMaxReplyBytes), math.MaxInt64/8)
	o.MaxBytesInFlight = cmp.Or(o.MaxBytesInFlight, min(defaultBytesInFlight, debug.SetMemoryLimit(-1)/8))
	o.ApprovalWait = cmp.Or(o.ApprovalWait, DefaultApprovalWait)
	r := &Runtime{
		publicOnly: netguard.Transport(rest.NewTransport()),
		Options:    o,
		transport:  transport.New(rest.NewTransport()),
		budget:     buffer.NewBudget(o.MaxBytesInFlight, admissionPatience),
		notary:     control.NewLocalNotary(),
	}
	if o.Fleet != nil {
		r.notary = o.Fleet
	}
	return r
}

// Close drops every upstream connection, and returns once every command has ended.
func (r *Runtime) Close() {
	r.shared.close()
	r.transport.CloseIdleConnections()
	r.publicOnly.CloseIdleConnections()
	if r.Monitor != nil {
		r.Monitor.Close()
	}
}
