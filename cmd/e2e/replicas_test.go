//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

// balance puts round-robin nginx in front of the addresses, and returns its own.
func balance(t *testing.T, addrs ...string) string {
	t.Helper()
	addr := freeAddr(t)
	nginx, err := component.StartNginx(t.Context(), t.TempDir(), addr, fmt.Sprintf(balancerDirectives, "server "+strings.Join(addrs, "; server ")+";", addr))
	if err != nil {
		t.Fatal(err)
	}
	stopAtEnd(t, "nginx", nginx)
	return addr
}

// deleteAt makes one round of a modern client's call. more adds to its params.
func deleteAt(addr, more string) (string, error) {
	request, _ := http.NewRequest(http.MethodPost, "http://"+addr+"/mcp", strings.NewReader(
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"delete_x","arguments":{"id":"7"},`+more+
			`"_meta":{"io.modelcontextprotocol/protocolVersion":"`+modern+`","io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}}}`))
	request.Header = http.Header{"Content-Type": {"application/json"}, "Mcp-Protocol-Version": {modern}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {"delete_x"}}
	request.Close = true
	return bodyOf(http.DefaultClient.Do(request))
}

func askAt(t *testing.T, addr string) (state string) {
	t.Helper()
	body, err := deleteAt(addr, "")
	if err != nil {
		t.Fatal(err)
	}
	return decoded[struct{ Result struct{ RequestState string } }](t, []byte(body)).Result.RequestState
}

func acceptAt(addr, state string) string {
	return fmt.Sprint(deleteAt(addr, `"requestState":"`+state+`","inputResponses":{"mcp-beaver/confirm":{"action":"accept"}},`))
}

func TestReplicasTakeEachOthersRequestsAndAConfirmationOnlyOnce(t *testing.T) {
	t.Parallel()
	var deleted atomic.Int64
	large := strings.Repeat("x", 300<<10)
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		deleted.Add(1)
		_, _ = io.WriteString(w, `{"large":"`+large+`"}`)
	}))
	t.Cleanup(upstream.Close)
	dir := t.TempDir()
	key := placeFile(t, filepath.Join(dir, "seal.key"), []byte(strings.Repeat("k", 32)+"\n"))
	file := placeFile(t, filepath.Join(dir, "guarded.mcp.kdl"),
		fmt.Appendf(nil, `confirm "delete_x"; wrap t { base-url %q; auth none; can delete x { path "/x/{id}" } }`, upstream.URL))
	replica := func(addr string) *component.Process {
		cmd := component.Beaver.Command(t.Context(), "serve", file, "--http", addr, "--seal-key-file", key)
		return start(t, "replica "+addr, cmd, component.Answers("http://"+addr+"/healthz"))
	}
	a, b := freeAddr(t), freeAddr(t)
	first := replica(a)
	replica(b)

	url := "http://" + balance(t, a, b)
	for name, s := range map[string]session{
		"sse":        legacyClients[1].connect(t, target{URL: url + "/sse", SSE: true}),
		"streamable": legacyClients[1].connect(t, target{URL: url + "/mcp"}),
		"modern":     modernClients[1].connect(t, target{URL: url + "/mcp"}),
	} {
		t.Run(name, func(t *testing.T) { confirmSome(t, s.(driver), &deleted) })
	}

	deleted.Store(0)
	relayed := askAt(t, a)
	wantWords(t, acceptAt(b, relayed), `"structuredContent"`, large+`"}`)
	wantWords(t, acceptAt(a, relayed), "already been used")
	wantWords(t, acceptAt(b, relayed), "already been used")
	// A caller who cuts off the part that names the replica gains no second use.
	wantWords(t, acceptAt(b, relayed[strings.LastIndex(relayed, " ")+1:]), "not valid")

	raced := askAt(t, a)
	var racers sync.WaitGroup
	for _, addr := range []string{a, b, a, b, a, b} {
		racers.Go(func() { acceptAt(addr, raced) })
	}
	racers.Wait()

	first.Kill()
	wantWords(t, acceptAt(b, raced), "call afresh")
	replica(a)
	for _, addr := range []string{a, b} {
		wantWords(t, acceptAt(addr, raced), "call afresh")
		wantWords(t, acceptAt(addr, raced[strings.LastIndex(raced, " ")+1:]), "not valid")
	}
	if ran := deleted.Load(); ran != 2 {
		t.Errorf("two confirmations ran %d calls", ran)
	}
}
