package fleet

import (
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/dataplane"
	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
	"github.com/mcp-beaver/mcp-beaver/engine/token"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// manyServers is the size of fleet above which a server that nobody has called stays dormant.
const manyServers = 50

// mirror turns updates into the worker's state. One goroutine uses it.
type mirror struct {
	config Config
	worker *dataplane.Worker
	broker *broker

	// held has the items in use, by key. Servers' policies are left out.
	held  map[string]*beaverv1.SyncItem
	state dataplane.State
	// orphans are the keys of servers whose every revision so far was rejected, by server id.
	orphans map[string]string
}

func newMirror(config Config, worker *dataplane.Worker, broker *broker) *mirror {
	return &mirror{
		config: config, worker: worker, broker: broker,
		held: map[string]*beaverv1.SyncItem{}, orphans: map[string]string{},
		state: dataplane.State{Root: config.Root, Servers: map[string]*dataplane.Server{}},
	}
}

func (m *mirror) hashes() map[string]string {
	hashes := make(map[string]string, len(m.held))
	for key, item := range m.held {
		hashes[key] = item.GetHash()
	}
	return hashes
}

// prepared is an item that is ready for use, or the reason why it is not.
type prepared struct {
	server *dataplane.Server
	err    error
}

// apply takes a whole update in one swap, and returns what it refused.
func (m *mirror) apply(update *beaverv1.SyncResponse) (refused []*beaverv1.SyncRefusal) {
	items := slices.DeleteFunc(update.GetItems(), func(item *beaverv1.SyncItem) bool { return item.GetHash() == m.held[item.GetKey()].GetHash() })
	results := make([]prepared, len(items))
	crowded := len(m.state.Servers)+countServers(items) > manyServers
	var loaders errgroup.Group
	loaders.SetLimit(runtime.GOMAXPROCS(0))
	for i, item := range items {
		loaders.Go(func() error { results[i] = m.prepare(item, crowded); return nil })
	}
	_ = loaders.Wait() // Each has its own result.

	m.state.Servers = maps.Clone(m.state.Servers)
	for _, key := range update.GetRemovedKeys() {
		m.drop(key)
	}
	for i, item := range items {
		if err := results[i].err; err != nil {
			m.reject(item)
			refused = append(refused, &beaverv1.SyncRefusal{Key: item.GetKey(), Reason: strings.ToValidUTF8(fmt.Sprintf("%.1000s", err), "")})
		} else {
			m.hold(item, results[i].server)
		}
	}
	m.adoptFallbacks()
	for _, refusal := range refused {
		refusal.KeptRevision = m.held[refusal.GetKey()].GetServer().GetRevision()
	}
	m.publish()
	return refused
}

func countServers(items []*beaverv1.SyncItem) (count int) {
	for _, item := range items {
		if item.GetServer() != nil {
			count++
		}
	}
	return count
}

// prepare loads a server even if it is to be dormant, since only that shows that it can be.
func (m *mirror) prepare(item *beaverv1.SyncItem, crowded bool) (result prepared) {
	defer func() { // One policy must not take down every worker at once.
		if cause := recover(); cause != nil {
			result.err = fmt.Errorf("loading it failed: %v", cause)
		}
	}()
	if err := ir.RefuseUnknown(item); err != nil {
		return prepared{err: err}
	}
	if caller := item.GetCaller(); caller != nil && len(caller.GetSecretHash()) != len(token.Hash{}) {
		return prepared{err: errors.New("its hash is not SHA-256")}
	}
	pushed := item.GetServer()
	if pushed == nil {
		return prepared{}
	}
	policy, err := ir.Decode(pushed.GetPolicy())
	if err != nil {
		return prepared{err: err}
	}
	admission := pushed.GetAdmission()
	result.server, result.err = m.worker.Load(dataplane.Definition{
		Definition: pipeline.Definition{Name: pushed.GetName(), Spec: pushed.GetSpec(), Revision: pushed.GetRevision(), Policy: policy},
		Public:     admission.GetPublic() || admission.GetPublicLocally() && slices.Contains(m.config.PublicLocally, pushed.GetName()),
		SignIn:     admission.GetSignIn(),
	})
	if result.err == nil && crowded && !m.state.Servers[pushed.GetName()].Awake() {
		result.server = result.server.Dormant(pushed.GetPolicy())
	}
	return result
}

func (m *mirror) hold(item *beaverv1.SyncItem, server *dataplane.Server) {
	m.drop(item.GetKey())
	m.held[item.GetKey()] = item
	if pushed := item.GetServer(); pushed != nil {
		m.state.Servers[pushed.GetName()], pushed.Policy = server, nil
	}
}

func (m *mirror) drop(key string) {
	delete(m.state.Servers, m.held[key].GetServer().GetName())
	delete(m.held, key)
	maps.DeleteFunc(m.orphans, func(_, orphan string) bool { return orphan == key })
}

// reject keeps a server's last good revision. Anything else goes, since its old
// form might allow what its new one does not.
func (m *mirror) reject(item *beaverv1.SyncItem) {
	id := item.GetServer().GetId()
	if id != "" && id == m.held[item.GetKey()].GetServer().GetId() {
		return
	}
	if m.drop(item.GetKey()); id != "" {
		m.orphans[id] = item.GetKey()
	}
}

// adoptFallbacks serves, in place of nothing, the revision that older workers kept.
func (m *mirror) adoptFallbacks() {
	if len(m.orphans) == 0 {
		return
	}
	for _, item := range slices.Collect(maps.Values(m.held)) {
		key, orphaned := m.orphans[item.GetFallback().GetId()]
		if !orphaned {
			continue
		}
		standIn := &beaverv1.SyncItem{Key: key, Hash: item.GetHash(), Body: &beaverv1.SyncItem_Server{Server: proto.CloneOf(item.GetFallback())}}
		if result := m.prepare(standIn, false); result.err == nil {
			m.hold(standIn, result.server)
		}
	}
}

// publish gives the secrets out first, so that no revision runs without its own.
func (m *mirror) publish() {
	private := &privateState{secrets: map[string]string{}}
	m.state.Callers = make(map[token.Hash]dataplane.Caller, len(m.state.Callers))
	m.state.Gateway = nil
	for _, item := range m.held {
		switch body := item.GetBody().(type) {
		case *beaverv1.SyncItem_Caller:
			caller := body.Caller
			m.state.Callers[token.Hash(caller.GetSecretHash())] = dataplane.Caller{ID: caller.GetId(), Servers: caller.GetServers(), Agent: caller.GetAgent(), Expires: caller.GetExpires().AsTime()}
		case *beaverv1.SyncItem_Secret:
			private.secrets[body.Secret.GetName()] = body.Secret.GetValue()
		case *beaverv1.SyncItem_SealKey:
			private.sealKey = body.SealKey
		case *beaverv1.SyncItem_Server, *beaverv1.SyncItem_Fallback:
		default:
			m.state.Gateway = append(m.state.Gateway, item)
		}
	}
	m.broker.set(private)
	m.worker.Swap(m.state)
}
