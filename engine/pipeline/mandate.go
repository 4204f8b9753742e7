package pipeline

import (
	"context"
	"errors"

	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Mandate is what a gateway adds to the call of one of its agents. The tool keeps its own controls.
type Mandate struct {
	Agent  Agent
	Policy agent.Policy
	Tool   agent.Subject
	// Server has the cost, the trust and the cap.
	Server *beaverv1.GatewayServer
}

func (m *Mandate) owner() string {
	if m == nil {
		return ""
	}
	return string(agent.OwnerOf(m.Agent.ID()))
}

// Agent is who a gateway's caller acts as.
type Agent interface {
	ID() string
	// Labelled reports whether the agent is known to have the outside label.
	Labelled() bool
	// Holding names the owner's present credential for an account, or is empty.
	Holding(account string) string
	// Credential returns it, unless that is the one rejected and there is another.
	Credential(ctx context.Context, account, rejected string) (string, error)
	// AwaitHolding reports whether the owner has it before ctx ends.
	AwaitHolding(ctx context.Context, account string) bool
}

// Overseer keeps approvals, labels and spend for a whole fleet.
type Overseer interface {
	Admit(context.Context, *beaverv1.AdmitCallRequest) (*beaverv1.AdmitCallResponse, error)
	Refund(*beaverv1.RefundCallRequest)
	// AwaitDecision reports whether the held call was decided before ctx ended.
	AwaitDecision(ctx context.Context, agent, id string) bool
}

type agentKey struct{}

// callersCredential is the provider of `value account`. Only what is resolved
// afresh for each call is given it, so no owner's credential outlives their call.
func callersCredential(ctx context.Context, account, rejected string) (string, error) {
	caller, isAgent := ctx.Value(agentKey{}).(Agent)
	if !isAgent {
		return "", errors.New("only an agent's call has an owner")
	}
	return caller.Credential(ctx, account, rejected)
}

// noteSources finds the accounts that a policy calls with, and the variables that commands must not see.
func (l *loader) noteSources() {
	for _, upstream := range l.Policy.GetUpstreams() {
		for _, credential := range upstream.GetHttp().GetCredentials() {
			ir.EachSource(credential, func(source *beaverv1.Source) {
				if name := source.GetAccount(); name != "" {
					l.accounts = append(l.accounts, account{name, len(credential.GetValue().GetSources()) == 1})
				}
			})
		}
	}
	if l.runtime.Commands != nil {
		ir.EachSource(l.Policy, func(source *beaverv1.Source) { l.runtime.policyVariables.Store(source.GetEnv(), nil) })
	}
}

// account is one that a policy's requests carry. It is needed unless the value has other sources.
type account struct {
	name   string
	needed bool
}

// actAsOwner has the call use its agent's owner's accounts, or holds it until they have them.
func (t *Tool) actAsOwner(ctx context.Context, m *Mandate, c *call.Call) (context.Context, error) {
	if m == nil || t.server.accounts == nil {
		return ctx, nil
	}
	for _, a := range t.server.accounts {
		holding := m.Agent.Holding(a.name)
		if holding == "" && a.needed {
			return ctx, t.server.runtime.HoldForSignIn(ctx, m.Agent, c.Caller, m.Tool.Names[0], a.name)
		}
		c.Accounts += holding + "\n"
	}
	return context.WithValue(ctx, agentKey{}, m.Agent), nil
}

// HoldForSignIn returns the failure of a call whose agent's owner lacks an account.
// It never has the link, which is for the owner and not for a model.
func (r *Runtime) HoldForSignIn(ctx context.Context, a Agent, caller, tool, account string) *call.Failure {
	_, failure := r.admit(ctx, &beaverv1.AdmitCallRequest{Agent: a.ID(), Caller: caller, Tool: tool, Arguments: "{}", SignIn: account})
	if failure != nil && failure.Hold == nil {
		return failure
	}
	failure = call.Failf(call.NeedsConfirmation, "%s was not run: %s must sign in first, with `beaverctl connection connect`. Repeat the call once they have", tool, agent.OwnerOf(a.ID()))
	failure.Hold = &call.Hold{Await: r.patiently(func(ctx context.Context) bool { return a.AwaitHolding(ctx, account) })}
	return failure
}

func (r *Runtime) patiently(await func(context.Context) bool) func(context.Context) bool {
	return func(ctx context.Context) bool {
		ctx, cancel := context.WithTimeout(ctx, r.ApprovalWait)
		defer cancel()
		return await(ctx)
	}
}
