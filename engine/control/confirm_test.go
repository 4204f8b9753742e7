package control_test

import (
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/control"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// A confirmation is good once, unaltered, for the caller and the arguments that it was asked for.
func FuzzConfirmationState(f *testing.F) {
	f.Add("ann", "1", uint8(0), uint8(0), "")
	f.Add("bob", "1", uint8(0), uint8(0), "")
	f.Add("ann", "2", uint8(0), uint8(0), "")
	f.Add("ann", "1", uint8(32), uint8(1), "B")
	f.Add("ann", "1", uint8(9), uint8(0), "\n")
	f.Fuzz(func(t *testing.T, caller, argument string, at, removed uint8, inserted string) {
		confirmation := control.Confirmation{Notary: control.NewLocalNotary(), Tool: "t"}
		check := func(caller, argument, state string) (*call.Question, error) {
			return confirmation.Check(t.Context(), &call.Call{
				Caller: caller, Arguments: call.Arguments{{Name: "a", JSON: rawjson.String(argument)}},
				Client: call.Client{Capabilities: []byte(`{"elicitation":{}}`)},
				Answer: call.Answer{State: state, Responses: []byte(`{"mcp-beaver/confirm":{"action":"accept"}}`)},
			}, nil)
		}
		runs := func(question *call.Question, err error) bool { return question == nil && err == nil }
		question, _ := check("ann", "1", "")
		issued := question.State
		from := min(int(at), len(issued))
		state := issued[:from] + inserted + issued[min(from+int(removed), len(issued)):]

		same := state == issued && caller == "ann" && argument == "1"
		if runs(check(caller, argument, state)) != same {
			t.Fatalf("%q was issued, and for %q the call should run: %v", issued, state, same)
		}
		if runs(check("ann", "1", issued)) == same {
			t.Errorf("after %q, the true answer should run: %v", state, !same)
		}
	})
}
