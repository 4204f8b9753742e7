package acceptance

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
	"github.com/mcp-beaver/mcp-beaver/controlplane"
	"github.com/mcp-beaver/mcp-beaver/controlplane/datadir"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient/mcptest"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// desk sets up one agent that lists the server `t`, with more settings for that server.
func (r *rig) desk(server mcpServer, settings, policy string) {
	r.configure(files{
		"config.yaml":    fmt.Sprintf("org: acme\nmcp: {t: {url: %q, %s}}", server.url, settings),
		"agents/desk.md": agentFile("tools: [t/*]", "policy: {"+policy+"}"),
	})
}

func TestAnApprovalRunsExactlyItsArgumentsOnce(t *testing.T) {
	r := newRig(t)
	server, a, b := r.mcpServer(nil), r.worker("a", impatient), r.worker("b", impatient)
	r.desk(server, "", "")
	desk := r.actor(a, "acme/desk")
	const arguments = `{"id":9007199254740993,"to":"x"}`

	holds(t, desk.call("t__write", arguments), `"isError":true`, "held", r.held().GetInterrupt().GetId())
	holds(t, desk.on(b).call("t__write", `{"to":"\u0078","id":9007199254740993}`), "held")
	held := r.held()
	equal(t, held.GetInterrupt().GetArguments(), arguments)
	lacks(t, string(must(os.ReadFile(filepath.Join(r.config.Dir, datadir.Store)))), "9007199254740993")

	r.stop()
	holds(t, desk.call("t__write", arguments), "needs the control plane")
	r.resume(2)
	approve := "/agents/acme%2Fdesk/interrupts/" + held.GetInterrupt().GetId() + "/approve"
	equal(t, r.api(desk.token, "POST", approve, "").status, 401)
	holds(t, r.api("", "POST", approve, `{"note":"Go on."}`).body, `"decision":"approved"`)
	equal(t, r.api("", "POST", approve, "").status, 409)
	holds(t, desk.call("t__write", `{"id":9007199254740992,"to":"x"}`), "held")
	equal(t, server.calls(), 0)

	var racers sync.WaitGroup
	var noted atomic.Int64
	for i := range 20 {
		racers.Go(func() {
			if strings.Contains(desk.on([]worker{a, b}[i%2]).call("t__write", arguments), `"note":"Go on."`) {
				noted.Add(1)
			}
		})
	}
	racers.Wait()
	equal(t, noted.Load(), 1)
	equal(t, server.calls(), 1)
	equal(t, string(server.Received("tools/call")[0].Params.Arguments), arguments)
}

func TestAWaitingCallFollowsTheDecisionAndTheCurrentPolicy(t *testing.T) {
	r := newRig(t)
	server, w := r.mcpServer(nil), r.worker("w")
	r.desk(server, "", "")
	desk, answers := r.actor(w, "acme/desk"), make(chan string)
	wait := func() *beaverv1.HeldCall {
		go func() { answers <- desk.call("t__write", "{}") }()
		return r.held()
	}

	r.deny(wait(), "Not today.")
	holds(t, <-answers, "denied", "Not today.")
	r.approve(wait(), "Now.") // The denial was told once.
	holds(t, <-answers, `"structuredContent"`, `"note":"Now."`)

	held := wait()
	r.desk(server, "", "deny: {t/write: Frozen.}")
	r.approve(held, "")
	holds(t, <-answers, "Frozen.")
	equal(t, server.calls(), 1)
}

func TestAnApprovalIsForOneServerAndDoesNotSurviveARestore(t *testing.T) {
	r := newRig(t)
	first, second, w := r.mcpServer(nil), r.mcpServer(nil), r.worker("w", impatient)
	r.desk(first, "", "")
	desk := r.actor(w, "acme/desk")
	desk.call("t__write", "{}")
	r.approve(r.held(), "")
	backup := write(t, filepath.Join(t.TempDir(), "backup"), r.backup())

	r.desk(second, "", "")
	holds(t, desk.call("t__write", "{}"), "held")
	r.desk(first, "", "")
	ran(t, desk.call("t__write", "{}"))

	r.stop()
	must(controlplane.Restore(r.config, backup))
	r.resume(1)
	holds(t, desk.call("t__write", "{}"), "held")
	equal(t, first.calls()+second.calls(), 1)
}

func TestOutsideContentHoldsAllowedWritesOnEveryWorker(t *testing.T) {
	r := newRig(t)
	web, own, a, b := r.mcpServer(nil), r.mcpServer(nil), r.worker("a", impatient), r.worker("b", impatient)
	r.configure(files{
		"config.yaml":    fmt.Sprintf("mcp: {web: {url: %q}, own: {url: %q, trusted: true}}", web.url, own.url),
		"agents/desk.md": agentFile(`tools: ["*"]`, `policy: {allow: [own/write], allow_after: {outside: ["own/write(draft = true)"]}}`),
	})
	desk := r.actor(a, "default/desk")

	lacks(t, desk.call("own__read", "{}"), "outside")
	ran(t, desk.call("own__write", "{}"))
	holds(t, desk.call("web__read", "{}"), `"_meta":{"labels":["outside"]}`)
	holds(t, desk.on(b).call("own__write", "{}"), "held")
	holds(t, r.held().GetInterrupt(), "read outside content")
	ran(t, desk.on(b).call("own__write", `{"draft":true}`))

	equal(t, r.api("", "DELETE", "/agents/desk/conversation", "").status, 409)
	r.deny(r.held(), "")
	r.token("agent:desk") // It returns once the workers have the label too.
	r.stop()
	ran(t, desk.call("web__read", "{}")) // A labelled agent reads on without the control plane.
	r.resume(2)
	equal(t, r.api("", "DELETE", "/agents/desk/conversation", "").status, 200)
	ran(t, desk.call("own__write", `{"n":2}`))

	r.stop()
	holds(t, desk.call("web__read", "{}"), "needs the control plane")
	equal(t, web.calls(), 2)
}

func TestOnlyOneCallCrossesABudget(t *testing.T) {
	r := newRig(t)
	server := r.mcpServer(func(call *mcptest.Request) bool {
		if strings.Contains(call.Body, "hang up") {
			panic(http.ErrAbortHandler)
		}
		return false
	})
	a, b := r.worker("a", impatient), r.worker("b", impatient)
	configure := func(budget string) {
		r.configure(files{
			"config.yaml":       fmt.Sprintf("orgs: {default: {policy: org}}\ndefaults: {tools: [t/*]}\nmcp: {t: {url: %q, cost: 0.4}}", server.url),
			"policies/org.yaml": "budget: " + budget, "agents/one.md": "", "agents/two.md": "",
		})
	}
	configure("{usd: 1, per: total, grant: {usd: 0.5}}")
	one, two := r.actor(a, "default/one"), r.actor(b, "default/two")
	holds(t, one.call("t__read", `{"do":"hang up"}`), "gave no result")
	equal(t, r.agent("one").GetSpend()[3].GetSpentMicros(), 400_000) // It may have run.

	var racers sync.WaitGroup
	for range 10 {
		racers.Go(func() { one.call("t__read", "{}") })
	}
	racers.Wait()
	equal(t, r.agent("one").GetSpend()[3].GetSpentMicros(), 1_200_000)
	r.deny(r.held(), "")

	holds(t, two.call("t__read", "{}"), "held") // The org's budget is shared.
	holds(t, r.held().GetInterrupt().GetMessage(), "$1.00 in total", "adds $0.50")
	r.approve(r.held(), "")
	ran(t, two.call("t__read", "{}"))
	configure("{usd: 1, per: total, on_exhausted: deny}")
	holds(t, two.call("t__read", "{}"), "used up")
	configure("{usd: 1.2, per: total, on_exhausted: deny}") // With the grant, that leaves ten cents.
	ran(t, two.call("t__read", "{}"))
}

func TestAConfirmationFallsBackToAnApproval(t *testing.T) {
	r := newRig(t)
	w := r.worker("w", impatient)
	r.push(confirmed)
	token, another := r.token("server:s").GetSecret(), r.token("server:s").GetSecret()

	equal(t, w.getX(token).status, 428)
	held := r.held()
	holds(t, held, "deployment/s", "Really?")
	r.approve(held, "")
	equal(t, w.getX(another).status, 428)
	equal(t, w.getX(token).status, 200)
	equal(t, w.getX(token).status, 428)
	equal(t, r.upstreamCalls.Load(), 1)
}

func TestAnApprovedCallCanAnswerItsUpstreamsQuestionOnce(t *testing.T) {
	r := newRig(t)
	server := r.mcpServer(func(call *mcptest.Request) bool {
		asks := call.Method == "tools/call" && !strings.Contains(call.Body, `"requestState":"theirs"`)
		if asks {
			call.Reply(`{"resultType":"input_required","requestState":"theirs"}`)
		}
		return asks
	})
	w := r.worker("w", impatient)
	r.desk(server, "cost: 1", "")
	desk := r.actor(w, "acme/desk")
	call := func(state string) string {
		return send("POST", desk.endpoint()+"/mcp", desk.token, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"t__write","arguments":{},"requestState":"`+state+
			`","_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`,
			"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", "t__write").body
	}

	holds(t, call("theirs"), "not valid")
	holds(t, call(""), "held")
	r.approve(r.held(), "")
	state := regexp.MustCompile(`"requestState":"([^"]+)"`).FindStringSubmatch(call(""))[1]
	ran(t, call(state))
	holds(t, call(state), "already been used")
	equal(t, r.agent("desk").GetSpend()[3].GetSpentMicros(), 1e6)
}

func TestOnlyACallThatWasNotSentIsRefunded(t *testing.T) {
	r := newRig(t)
	slow, w := r.mcpServer(func(call *mcptest.Request) bool {
		if call.Method == "tools/call" {
			<-call.HTTP.Context().Done()
		}
		return false
	}), r.worker("w")
	r.push(fmt.Sprintf(`wrap t { base-url "http://%s"; auth none; can get x { path "/x" } }`, must(component.FreeAddr())))
	r.configure(files{
		"config.yaml":    fmt.Sprintf("mcp: {slow: {url: %q, cost: 1, timeout: 0.2}, closed: {pushed: s, cost: 10}}", slow.url),
		"agents/desk.md": agentFile("tools: ['*']"),
	})
	desk := r.actor(w, "default/desk")
	holds(t, desk.call("slow__read", "{}"), "time limit")
	holds(t, desk.call("closed__get_x", "{}"), `"isError":true`)
	equal(t, r.agent("desk").GetSpend()[3].GetSpentMicros(), 1e6)
}

func TestAnApprovalDoesNotPassABudgetThatItsApproverNeverSaw(t *testing.T) {
	r := newRig(t)
	server, w := r.mcpServer(nil), r.worker("w", impatient)
	r.desk(server, "cost: 1", "budget: {usd: 1, per: total}")
	desk := r.actor(w, "acme/desk")
	desk.call("t__write", "{}")
	r.approve(r.held(), "")
	ran(t, desk.call("t__read", "{}"))

	holds(t, desk.call("t__write", "{}"), "held")
	holds(t, r.held().GetInterrupt().GetMessage(), "is used up")
	r.approve(r.held(), "")
	ran(t, desk.call("t__write", "{}"))
}

func TestOneAgentsLargeCallsHideNoOthers(t *testing.T) {
	r := newRig(t)
	w := r.worker("w", impatient)
	r.configure(files{"config.yaml": fmt.Sprintf("defaults: {tools: ['*']}\nmcp: {t: {url: %q}}", r.mcpServer(nil).url), "agents/big.md": "", "agents/small.md": ""})
	big := r.actor(w, "default/big")
	for i := range 4 {
		big.call("t__write", fmt.Sprintf(`{"text":"%01000000d"}`, i))
	}
	r.actor(w, "default/small").call("t__write", "{}")
	list := must(r.admin.ListInterrupts(t.Context(), nil))
	equal(t, fmt.Sprint(len(list.GetInterrupts()), list.GetMore(), " ", list.GetInterrupts()[3].GetAgent().GetId()), "4 true default/small")
}
