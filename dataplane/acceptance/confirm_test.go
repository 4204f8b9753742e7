package acceptance

import (
	"context"
	"encoding/json"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var confirmed = `confirm "delete_x" message="Really?"; confirm "delete_y"; ` + wrap(`can delete x { path "/x/{id}" }; can delete y { path "/y/{id}" }`)

// ask returns the state that comes with the question.
func (r *rig) ask(tool, arguments string) string {
	r.t.Helper()
	var answer struct {
		Result struct{ ResultType, RequestState string }
	}
	_ = json.Unmarshal([]byte(r.modern("tools/call", tool, `"name":"`+tool+`","arguments":`+arguments+`,`).body), &answer)
	equal(r.t, answer.Result.ResultType, "input_required")
	return answer.Result.RequestState
}

func (r *rig) answer(tool, arguments, state, action string) string {
	r.t.Helper()
	return r.modern("tools/call", tool, `"name":"`+tool+`","arguments":`+arguments+`,"requestState":"`+state+
		`","inputResponses":{"mcp-beaver/confirm":{"action":"`+action+`"}},`).body
}

func TestAConfirmationIsGoodForOneCall(t *testing.T) {
	r := serve(t, confirmed, ok)
	holds(t, r.modern("tools/call", "delete_x", `"name":"delete_x","arguments":{"id":"7\u202e"},`).body,
		`"mcp-beaver/confirm":{"method":"elicitation/create"`, `Really?`, `\"id\": \"7\\u202e\"`)

	state := r.ask("delete_x", `{"id":"7"}`)
	holds(t, r.answer("delete_x", `{"id":"7"}`, "", "accept"), "input_required")
	holds(t, r.answer("delete_x", `{"id":"8"}`, state, "accept"), "not valid")
	holds(t, r.answer("delete_y", `{"id":"7"}`, state, "accept"), "not valid")
	holds(t, r.answer("delete_x", `{"id":"7"}`, "forged", "accept"), "not valid")
	for i := range len(state) - 1 {
		flipped := state[:i] + map[bool]string{true: "B", false: "A"}[state[i] == 'A'] + state[i+1:]
		holds(t, r.answer("delete_x", `{"id":"7"}`, flipped, "accept"), "not valid")
	}
	holds(t, serve(t, confirmed, ok).answer("delete_x", `{"id":"7"}`, state, "accept"), "not valid")
	r.rpc("tools/call", `{"name":"delete_x","arguments":{"id":"7"},"inputResponses":{"mcp-beaver/confirm":{"action":"accept"}}}`)
	r.fails("delete_x", `{"id":"7"}`, 428, "needs a person's confirmation")
	r.none()

	var racers sync.WaitGroup
	for range 10 {
		racers.Go(func() { r.answer("delete_x", `{"id":7}`, state, "accept") })
	}
	racers.Wait()
	equal(t, r.only().line, "DELETE /v1/x/7")
	holds(t, r.answer("delete_x", `{"id":"7"}`, state, "accept"), "already been used")
}

func TestARefusalCannotBecomeAnAcceptance(t *testing.T) {
	r := serve(t, confirmed, ok)
	state := r.ask("delete_x", `{"id":"7"}`)
	holds(t, r.answer("delete_x", `{"id":"7"}`, state, "decline"), "did not confirm")
	holds(t, r.answer("delete_x", `{"id":"7"}`, state, "accept"), "already been used")
	r.none()
}

func TestAConfirmationDoesNotOutliveItsPolicy(t *testing.T) {
	r := serve(t, confirmed, ok)
	state := r.ask("delete_x", `{"id":"7"}`)
	r.load(strings.Replace(confirmed, "/x/", "/everything/", 1))
	holds(t, r.answer("delete_x", `{"id":"7"}`, state, "accept"), "not valid")
	r.none()
}

func TestEveryClientCanConfirm(t *testing.T) {
	forEachClient(t, confirmed, func(t *testing.T, r *rig, connect connector) {
		for action, requests := range map[string]int{"accept": 1, "decline": 0, "cancel": 0} {
			session := connect(&mcp.ClientOptions{ElicitationHandler: func(_ context.Context, question *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				holds(t, question.Params.Message, "Really?", `"id": "7"`)
				return &mcp.ElicitResult{Action: action}, nil
			}})
			equal(t, callTool(t, session, "delete_x", `{"id":"7"}`).IsError, requests == 0)
			equal(t, len(r.take()), requests)
		}
		equal(t, callTool(t, connect(nil), "delete_x", `{"id":"7"}`).IsError, true)
		r.none()
	})
}
