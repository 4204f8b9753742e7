package pipeline

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/control"
	"github.com/mcp-beaver/mcp-beaver/engine/owner"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const maxHeldBytes = 1 << 20

// judge holds the call to its agent's policy, if it has an agent.
func (r *Request) judge(c *call.Call) (verdict agent.Verdict, _ error) {
	if m := r.Mandate; m != nil {
		tool := m.Tool
		for _, choice := range r.choices {
			tool = tool.Member(m.Server, rawjson.Text(choice.JSON))
		}
		if verdict = m.Policy.Judge(&tool, r.withChoices(c.Arguments)); verdict.Deny != "" {
			return verdict, call.Failf(call.Refused, "%s was not run: %s", m.Tool.Names[0], verdict.Deny)
		}
	}
	return verdict, nil
}

// authorize gets the consent that a call needs: the tool's confirmation, then an
// approval. A call that needs neither, and has no price, waits for nobody.
func (t *Tool) authorize(ctx context.Context, request *Request, c *call.Call, shown call.Arguments, verdict agent.Verdict) (*beaverv1.Admitted, *call.Question, error) {
	m, r := request.Mandate, t.server.runtime
	switch resumes := control.Resumes(c); {
	case request.Awaited != "": // Whatever else it needed, it got before it was held.
		verdict.Ask = cmp.Or(verdict.Ask, "The call needs an approval.")
	case t.confirmation != nil && r.Overseer != nil && c.Answer.State == "" && !c.Client.CanAnswer(call.MethodElicit, nil):
		verdict.Ask = strings.TrimSpace(cmp.Or(t.confirmation.Message, "The tool needs a confirmation.") + " " + verdict.Ask)
	case t.confirmation != nil || m != nil && c.Answer.State != "":
		if question, err := t.seal().Check(ctx, c, shown); question != nil || err != nil || resumes {
			return nil, question, err
		}
	}
	labels := m != nil && !m.Server.GetTrusted()
	if verdict == (agent.Verdict{}) && (m == nil || m.Server.GetCostMicros() == 0 && (!labels || m.Agent.Labelled())) {
		return nil, nil, nil
	}

	// The label is stored first, since an upstream's words can reach the caller ahead of its result.
	admission := t.describe(request, c, shown)
	admission.Ask, admission.AskIfOutside, admission.Labels = verdict.Ask, verdict.AskIfOutside, labels
	admitted, failure := r.admit(ctx, admission)
	if failure != nil {
		return nil, nil, failure
	}
	return admitted, nil, nil
}

// seal returns what signs the state between a call's rounds.
func (t *Tool) seal() *control.Confirmation {
	return cmp.Or(t.confirmation, &control.Confirmation{Notary: t.server.runtime.notary, Server: t.server.Name, Policy: t.server.identity, Tool: t.name})
}

// describe binds an approval to who calls, what would run and all that would be sent.
func (t *Tool) describe(request *Request, c *call.Call, shown call.Arguments) *beaverv1.AdmitCallRequest {
	a := &beaverv1.AdmitCallRequest{
		Agent: string(owner.Deployment) + "/" + t.server.Name, Tool: t.server.Name + "/" + request.Tool, Caller: c.Caller, Awaited: request.Awaited,
	}
	who := c.Caller
	if m := request.Mandate; m != nil {
		a.Agent, a.Tool, a.CostMicros, who = m.Agent.ID(), m.Tool.Names[0], m.Server.GetCostMicros(), ""
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %x", who, t.server.identity, a.GetTool(), request.choices, control.DigestOf(c)))
	if arguments := rawjson.OneLine(request.withChoices(shown).AppendObject(nil)); len(arguments) <= maxHeldBytes {
		a.Arguments = string(arguments)
	}
	a.Digest = digest[:]
	return a
}

func (r *Runtime) admit(ctx context.Context, a *beaverv1.AdmitCallRequest) (*beaverv1.Admitted, *call.Failure) {
	answer, err := r.Overseer.Admit(ctx, a)
	switch id := answer.GetHeld(); {
	case err != nil:
		return nil, call.Failf(call.Unavailable, "%s was not run: %v", a.GetTool(), err)
	case answer.GetAdmitted() != nil:
		return answer.GetAdmitted(), nil
	case id == "":
		return nil, call.Failf(call.Refused, "%s was not run: %s", a.GetTool(), answer.GetRefused())
	default:
		held := call.Failf(call.NeedsConfirmation,
			"%s was not run yet: it is held for a person's approval, as call %s of %s. Repeat it with the same arguments once they have decided", a.GetTool(), id, a.GetAgent())
		held.Hold = &call.Hold{Approval: id, Await: r.patiently(func(ctx context.Context) bool { return r.Overseer.AwaitDecision(ctx, a.GetAgent(), id) })}
		return nil, held
	}
}

var outsideLabels = []byte(`["` + agent.Outside + `"]`)

// settle is what follows the exchange, for a call that was approved or is an agent's.
func (t *Tool) settle(ctx context.Context, m *Mandate, c *call.Call, admitted *beaverv1.Admitted, shared *call.Result, err error) (*call.Result, error) {
	overseer := t.server.runtime.Overseer
	failure, explained := errors.AsType[*call.Failure](err)
	// Whatever may have run stays charged: a caller can choose to be slow, or to ask for too much.
	if err != nil && !c.Sent && admitted != nil && m != nil && m.Server.GetCostMicros() > 0 {
		overseer.Refund(&beaverv1.RefundCallRequest{Agent: m.Agent.ID(), CostMicros: m.Server.GetCostMicros(), Charged: admitted.GetCharged()})
	}
	if err != nil && (!explained || ctx.Err() != nil) {
		return nil, err
	} else if err != nil {
		shared = t.server.failed(t, failure)
	}
	result := new(*shared) // A cache may have it too.
	if m != nil {
		// Only an approver writes a note.
		result.Meta = slices.DeleteFunc(slices.Clone(result.Meta), func(member call.Argument) bool { return member.Name == "note" })
		control.Cap(result, int(m.Server.GetMaxResultBytes()))
	}
	if m != nil && !m.Server.GetTrusted() {
		if !m.Agent.Labelled() { // It may have been cleared while the call ran.
			if answer, _ := overseer.Admit(ctx, &beaverv1.AdmitCallRequest{Agent: m.Agent.ID(), Labels: true}); answer.GetAdmitted() == nil {
				result.Release()
				return nil, call.Failf(call.Unavailable, "%s was run, but its result is withheld, since the agent's label could not be stored", m.Tool.Names[0])
			}
		}
		result.Meta = result.Meta.With("labels", outsideLabels)
	}
	if note := admitted.GetNote(); note != "" {
		result.Meta = result.Meta.With("note", rawjson.String(note))
	}
	return result, nil
}
