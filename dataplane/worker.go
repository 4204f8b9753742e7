// Package dataplane is the worker: it serves compiled policies over HTTP. It
// keeps nothing on disk, and nothing that a later request needs.
package dataplane

import (
	"cmp"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/agents"
	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/mcp"
	"github.com/mcp-beaver/mcp-beaver/dataplane/internal/signin"
	"github.com/mcp-beaver/mcp-beaver/dataplane/relay"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
	"github.com/mcp-beaver/mcp-beaver/engine/token"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// The default limits on request bodies.
const (
	DefaultMaxAPIBytes = 1 << 20
	DefaultMaxMCPBytes = 4 << 20
)

const defaultListTTL = time.Minute

// Config configures a Worker. The zero value has the defaults.
type Config struct {
	pipeline.Options
	MaxAPIBytes, MaxMCPBytes int64
	// ListTTL is how long clients may keep a list.
	ListTTL time.Duration

	// AllowedOrigins are the web origins whose pages may call the worker.
	AllowedOrigins []string
	// AllowedHosts are names, beside loopback ones, that a loopback listener answers to.
	AllowedHosts []string
	// OpenAdmin lets peers that are not on loopback reach /admin.
	OpenAdmin bool
	// Reload, when set, is what POST /admin/reload does.
	Reload func() error

	// PublicURL is where callers reach the worker, with no final slash. Sign-in needs it.
	PublicURL string
	// Relay is nil for a process with no peers.
	Relay *relay.Relay
	// DrainDelay is how long a stopping worker still takes calls, while balancers notice.
	DrainDelay time.Duration
	// DrainTimeout is how long calls then have to finish.
	DrainTimeout time.Duration
	// Control is nil for a process with no control plane, which has no agents.
	Control agents.Control
	// OwnerIdle defaults to DefaultOwnerIdle.
	OwnerIdle time.Duration
}

// Worker is an http.Handler for any number of servers.
type Worker struct {
	config  Config
	runtime *pipeline.Runtime
	mcp     *mcp.Handler
	agents  *agents.Gateway

	state    atomic.Pointer[State]
	swapping sync.Mutex
	ready    chan struct{} // closed by the first Swap
	issuers  sync.Map      // of *signin.Issuer, by URL
	streams  openStreams
	draining atomic.Bool
	// exposed is set when the listener is not confined to loopback.
	exposed atomic.Bool
}

// Definition is one revision of a server.
type Definition struct {
	pipeline.Definition
	// SpecPath is the path of the policy's file, if it is on this machine.
	SpecPath string
	// Public servers take calls without a token.
	Public bool
	// SignIn, when set, admits an issuer's tokens beside caller tokens.
	SignIn *beaverv1.SignIn
}

// Server is a Definition that is ready to serve.
type Server struct {
	definition Definition
	endpoint   *mcp.Endpoint
	issuer     *signin.Issuer
	// dormancy is set for a stand-in, which has no endpoint and no policy.
	dormancy *dormancy
}

// Caller is the holder of a token.
type Caller struct {
	ID string
	// Servers are those that the token opens.
	Servers []string
	// Agent is the one that it acts as instead.
	Agent string
	// Expires is zero for a token that does not expire.
	Expires time.Time
}

func (c Caller) expired() bool { return !c.Expires.IsZero() && !time.Now().Before(c.Expires) }

// State is everything that a worker serves. A request sees one State throughout.
type State struct {
	Servers map[string]*Server
	// Root names the server that is also mounted at /.
	Root    string
	Callers map[token.Hash]Caller
	// Gateway has the items that agents are made from.
	Gateway []*beaverv1.SyncItem
}

// New returns a Worker that is not ready until its first Swap.
func New(config Config) *Worker {
	config.Overseer = config.Control
	runtime := pipeline.NewRuntime(config.Options)
	config.Options = runtime.Options
	config.MaxAPIBytes = cmp.Or(config.MaxAPIBytes, DefaultMaxAPIBytes)
	config.MaxMCPBytes = cmp.Or(config.MaxMCPBytes, DefaultMaxMCPBytes)
	config.ListTTL = cmp.Or(config.ListTTL, defaultListTTL)
	config.DrainTimeout = cmp.Or(config.DrainTimeout, defaultDrainTimeout)
	var peers mcp.Relay = mcp.Alone{}
	if config.Relay != nil {
		peers = config.Relay
	}
	w := &Worker{config: config, runtime: runtime, mcp: mcp.NewHandler(config.Log, config.MaxMCPBytes, config.MaxBytesInFlight, peers), ready: make(chan struct{})}
	w.agents = w.newGateway()
	return w
}

// Load prepares a server for Swap, or says why this worker cannot enforce its policy.
func (w *Worker) Load(d Definition) (*Server, error) {
	issuer, err := w.issuerFor(d.SignIn)
	if err != nil {
		return nil, err
	}
	loaded, err := w.runtime.Load(d.Definition)
	if err != nil {
		return nil, err
	}
	endpoint, err := mcp.NewEndpoint(loaded, mcp.EndpointOptions{Version: w.config.Version, ListTTL: w.config.ListTTL, Public: d.Public})
	if err != nil {
		loaded.Release()
		return nil, err
	}
	return &Server{definition: d, endpoint: endpoint, issuer: issuer}, nil
}

// Swap replaces the state in one step, and keeps its maps. Calls under way finish
// on the revision that they began with. A Server that leaves the state cannot come back.
func (w *Worker) Swap(next State) {
	w.swapping.Lock()
	defer w.swapping.Unlock()
	previous := w.state.Swap(&next)
	w.agents.Set(next.Gateway, maps.Keys(next.Servers))
	if previous == nil {
		close(w.ready)
		return
	}
	for name, old := range previous.Servers {
		if successor := next.Servers[name]; successor != old {
			w.supersede(old.retire(), successor)
		}
	}
}

// Reconnected tells the worker that its control plane may have restarted.
func (w *Worker) Reconnected() { w.agents.Reconnected() }

// supersede hands a loaded server's streams, connections and buckets to its
// successor. Either may be nil.
func (w *Worker) supersede(old, successor *Server) {
	if old == nil {
		return
	}
	var next *mcp.Endpoint
	if successor != nil {
		if woken, err := w.wake(successor); err == nil {
			next = woken.endpoint
		}
	}
	old.endpoint.Supersede(next)
	old.endpoint.Release()
}
