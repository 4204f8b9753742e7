package fleet

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/mcp-beaver/mcp-beaver/dataplane"
	"github.com/mcp-beaver/mcp-beaver/engine/compile"
	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	"github.com/mcp-beaver/mcp-beaver/engine/token"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// fromTheFuture is a field that no message has.
var fromTheFuture = protowire.AppendVarint(protowire.AppendTag(nil, 999, protowire.VarintType), 1)

func newTestMirror() *mirror {
	b := new(broker)
	config := Config{}
	config.Worker.Fleet = b
	return newMirror(config, dataplane.New(config.Worker), b)
}

// serverItem has one tool, which is named after the revision.
func serverItem(t *testing.T, name, id string, revision uint32) *beaverv1.SyncItem {
	guardfile := fmt.Appendf(nil, `wrap t { base-url "https://api.example.com"; auth none; can get v%d { path "/x" } }`, revision)
	compiled, err := compile.Sources(&beaverv1.Sources{Entry: &beaverv1.File{Name: "t.kdl", Content: guardfile}}, compile.Options{})
	if err != nil {
		t.Fatal(err)
	}
	policy, _ := ir.Encode(compiled.Policy)
	return &beaverv1.SyncItem{Key: "server/" + name, Hash: fmt.Sprint(id, revision), Body: &beaverv1.SyncItem_Server{Server: &beaverv1.SyncServer{
		Name: name, Id: id, Revision: revision, Policy: policy, Admission: &beaverv1.Admission{Public: true},
	}}}
}

func (m *mirror) put(items ...*beaverv1.SyncItem) []*beaverv1.SyncRefusal {
	return m.apply(&beaverv1.SyncResponse{Items: items})
}

func (m *mirror) list(name string) string {
	request := httptest.NewRequest(http.MethodPost, "/servers/"+name+"/mcp", strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
	request.Header.Set("Content-Type", "application/json")
	reply := httptest.NewRecorder()
	m.worker.ServeHTTP(reply, request)
	return reply.Body.String()
}

func TestWhatANewerVersionAddedIsRejected(t *testing.T) {
	for where, add := range map[string]func(*beaverv1.SyncServer){
		"policy":    func(s *beaverv1.SyncServer) { s.Policy = append(s.Policy, fromTheFuture...) },
		"admission": func(s *beaverv1.SyncServer) { s.Admission.ProtoReflect().SetUnknown(fromTheFuture) },
	} {
		m := newTestMirror()
		m.put(serverItem(t, "s", "first", 1))
		newer, namesake := serverItem(t, "s", "first", 2), serverItem(t, "s", "second", 1)
		add(newer.GetServer())
		add(namesake.GetServer())

		refused := m.put(newer, serverItem(t, "other", "other", 1))
		if len(refused) != 1 || refused[0].GetKeptRevision() != 1 || !strings.Contains(m.list("s"), "get_v1") || !strings.Contains(m.list("other"), "get_v1") {
			t.Errorf("%s: refused %v, and lists %s", where, refused, m.list("s"))
		}
		// The server was removed and made again, so its old revision is not one to keep.
		if refused = m.put(namesake); refused[0].GetKeptRevision() != 0 || !strings.Contains(m.list("s"), "no server here") {
			t.Errorf("%s: refused %v, and lists %s", where, refused, m.list("s"))
		}
	}
}

func TestATokenThatIsRejectedStopsWorking(t *testing.T) {
	m, hash := newTestMirror(), token.HashOf("secret")
	caller := func(version string, unknown []byte) *beaverv1.SyncItem {
		body := &beaverv1.SyncCaller{SecretHash: hash[:]}
		body.ProtoReflect().SetUnknown(unknown)
		return &beaverv1.SyncItem{Key: "token/t", Hash: version, Body: &beaverv1.SyncItem_Caller{Caller: body}}
	}
	if m.put(caller("1", nil)); len(m.state.Callers) != 1 {
		t.Fatal("the token was not taken")
	}
	if refused := m.put(caller("2", fromTheFuture)); len(refused) != 1 || len(m.state.Callers) != 0 {
		t.Errorf("refused %v, and holds %v", refused, m.state.Callers)
	}
}

func TestDormantServersWakeWhileTheyAreReplaced(t *testing.T) {
	m := newTestMirror()
	fleetAt := func(revision uint32) (items []*beaverv1.SyncItem) {
		for i := range manyServers + 1 {
			items = append(items, serverItem(t, fmt.Sprint(i), "id", revision))
		}
		return items
	}
	m.put(fleetAt(1)...)
	if m.state.Servers["0"].Awake() || !strings.Contains(m.list("0"), "get_v1") || !m.state.Servers["0"].Awake() {
		t.Fatal("a server must be dormant until its first request")
	}

	second := fleetAt(2)
	var callers sync.WaitGroup
	for chunk := range slices.Chunk(slices.Clone(second[:manyServers]), 10) {
		callers.Go(func() {
			for _, item := range chunk {
				if list := m.list(strings.TrimPrefix(item.GetKey(), "server/")); !strings.Contains(list, "get_v") {
					t.Error(list)
				}
			}
		})
	}
	m.put(second...)
	callers.Wait()
	if !m.state.Servers["0"].Awake() || m.state.Servers[fmt.Sprint(manyServers)].Awake() {
		t.Error("a successor must be awake only if its predecessor was")
	}
	for name := range m.state.Servers {
		if list := m.list(name); !strings.Contains(list, "get_v2") {
			t.Error(list)
		}
	}
}
