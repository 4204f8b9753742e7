package acceptance

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/controlplane"
)

const confirmed = `confirm "get_x" message="Really?"; wrap t { base-url "UPSTREAM"; auth none; can get x { path "/x" } }`

// callModern calls get_x, with an acceptance if there is a state.
func (w worker) callModern(token, state string) string {
	answer := ""
	if state != "" {
		answer = `"requestState":"` + state + `","inputResponses":{"mcp-beaver/confirm":{"action":"accept"}},`
	}
	return send("POST", w.url+"/servers/s/mcp", token, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_x","arguments":{},`+answer+
		`"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}}}`,
		"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", "get_x").body
}

func (w worker) ask(token string) string {
	var answer struct{ Result struct{ RequestState string } }
	if body := w.callModern(token, ""); json.Unmarshal([]byte(body), &answer) != nil || answer.Result.RequestState == "" {
		panic(body)
	}
	return answer.Result.RequestState
}

func TestAConfirmationBegunOnOneWorkerEndsOnAnotherOnce(t *testing.T) {
	r := newRig(t)
	all := r.workers(2)
	r.push(confirmed)
	token, another := r.token("server:s").GetSecret(), r.token("server:s").GetSecret()

	state := all[0].ask(token)
	holds(t, all[1].callModern(another, state), "not valid")
	holds(t, all[1].callModern(token, state), `"path":"/x"`)
	holds(t, all[0].callModern(token, state), "already been used")

	raced := all[0].ask(token)
	var racers sync.WaitGroup
	for i := range 20 {
		racers.Go(func() { all[i%2].callModern(token, raced) })
	}
	racers.Wait()
	equal(t, r.upstreamCalls.Load(), 2)

	pending := all[0].ask(token)
	r.stop()
	closed := all[1].callModern(token, pending)
	holds(t, closed, "was not run", "needs the control plane")
	equal(t, strings.Contains(closed, r.grpcAddr), false)

	r.resume(2)
	fresh := r.worker("new")
	holds(t, fresh.callModern(token, state), "already been used")
	holds(t, fresh.callModern(token, pending), `"path":"/x"`)
	holds(t, all[0].callModern(token, pending), "already been used")
	equal(t, r.upstreamCalls.Load(), 3)
}

func TestARestoreDoesNotReviveASpentConfirmation(t *testing.T) {
	r := newRig(t)
	w := r.worker("w")
	r.push(confirmed, public)
	state, backup := w.ask(""), write(t, filepath.Join(t.TempDir(), "backup"), r.backup())
	holds(t, w.callModern("", state), `"path":"/x"`)

	r.stop()
	must(controlplane.Restore(r.config, backup))
	r.resume(1)
	holds(t, w.callModern("", state), "not valid")
	holds(t, w.callModern("", w.ask("")), `"path":"/x"`)
}
