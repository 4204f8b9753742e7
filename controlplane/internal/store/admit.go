package store

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	holdLifetime = 24 * time.Hour
	// maxHolds bounds one agent's pending calls, and apart from them its decided ones.
	// So one in a loop fills neither the disk nor its approver's list.
	maxHolds = 100
)

// admission is one call being decided. Since that is one transaction, an approval
// is used once however many workers race for it, and only one call crosses a budget.
type admission struct {
	*write
	*beaverv1.AdmitCallRequest
	command *beaverv1.AdmitCommand
	now     time.Time
	// key is that of the call's hold, and earlier is that hold if there is one.
	key     string
	earlier *beaverv1.StoredHold
}

func (w *write) admit(command *beaverv1.AdmitCommand) (err error) {
	a := admission{write: w, AdmitCallRequest: command.GetCall(), command: command, now: command.GetNow().AsTime()}
	a.key, w.Verdict = a.GetAgent()+" "+hex.EncodeToString(a.GetDigest()), new(beaverv1.AdmitCallResponse)
	if a.earlier, err = holds.Get(w.tx, a.key); a.earlier != nil && expiredAt(a.now)(a.earlier) {
		a.earlier, err = nil, w.dropHold(a.key, a.earlier)
	}
	if err == nil {
		err = a.judge()
	}
	if err != nil || w.Verdict.GetHeld() == command.GetId() {
		return err
	}
	return sealed.Delete(w.tx, HoldLabel(command.GetId()))
}

func (a *admission) judge() error {
	standing, err := getStanding(a.tx, a.GetAgent())
	exhausted, budgetErr := a.exhausted()
	if err := errors.Join(err, budgetErr); err != nil {
		return err
	}
	reasons, overBudget := []string{a.GetAsk()}, []string(nil)
	if a.GetAskIfOutside() && standing.GetOutside() {
		reasons = append(reasons, "The agent has read outside content, which may have steered this call.")
	}
	for _, layer := range exhausted {
		words := fmt.Sprintf("budget of %s (%s) is used up", layer.GetSubject(), agent.DescribeBudget(layer.GetBudget()))
		if layer.GetBudget().GetDeny() {
			return a.refuse("the "+words, errUnchanged)
		}
		reasons = append(reasons, "The "+words+"; approving adds "+agent.Dollars(layer.GetBudget().GetGrantMicros())+".")
		overBudget = append(overBudget, layer.GetLayer())
	}
	switch message := strings.TrimSpace(strings.Join(reasons, " ")); {
	case a.GetAwaited() != "" && a.GetAwaited() != a.earlier.GetInterrupt().GetId():
		return a.refuse("an identical call has used the decision that it waited for, or that has expired", errUnchanged)
	case a.earlier.GetDecision() == Rejected:
		return a.refuse(strings.TrimSuffix("the approver denied it: "+a.earlier.GetRemark(), ": "), a.dropHold(a.key, a.earlier))
	case a.earlier.GetDecision() == Approved && slices.ContainsFunc(overBudget, func(layer string) bool { return !slices.Contains(a.earlier.GetOverBudget(), layer) }):
		// Its approver was not told of that budget.
		return cmp.Or(a.dropHold(a.key, a.earlier), a.hold(message, standing, overBudget))
	case a.earlier.GetDecision() == Approved, message == "":
		return a.run(standing, exhausted)
	case a.earlier != nil:
		a.Verdict.Verdict = &beaverv1.AdmitCallResponse_Held{Held: a.earlier.GetInterrupt().GetId()}
		return errUnchanged
	default:
		return a.hold(message, standing, overBudget)
	}
}

func (a *admission) refuse(reason string, outcome error) error {
	a.Verdict.Verdict = &beaverv1.AdmitCallResponse_Refused{Refused: reason}
	return outcome
}

func (a *admission) exhausted() (layers []*beaverv1.LayerBudget, _ error) {
	for _, layer := range a.command.GetBudgets() {
		standing, err := getStanding(a.tx, layer.GetSubject())
		if err != nil {
			return nil, err
		}
		tally := TallyAt(standing, layer.GetBudget().GetPer(), a.now)
		if tally.GetSpentMicros() >= layer.GetBudget().GetLimitMicros()+tally.GetGrantedMicros()[layer.GetLayer()] {
			layers = append(layers, layer)
		}
	}
	return layers, nil
}

func (a *admission) hold(message string, standing *beaverv1.Standing, overBudget []string) error {
	if err := a.dropHolds(a.GetAgent()+" ", expiredAt(a.now)); err != nil {
		return err
	}
	all, err := holds.List(a.tx, a.GetAgent()+" ")
	if err != nil {
		return err
	}
	decided := slices.DeleteFunc(slices.Clone(all), func(h *beaverv1.StoredHold) bool { return h.GetDecision() == "" })
	if len(decided) > maxHolds {
		slices.SortFunc(decided, Oldest)
		stale := func(h *beaverv1.StoredHold) bool {
			return h.GetDecision() != "" && Oldest(h, decided[len(decided)-maxHolds]) < 0
		}
		if err := a.dropHolds(a.GetAgent()+" ", stale); err != nil {
			return err
		}
	}
	if len(all)-len(decided) >= maxHolds {
		return a.refuse(fmt.Sprintf("it needs a person, and the limit of %d calls are held already", maxHolds), errUnchanged)
	}
	if !sealed.Has(a.tx, HoldLabel(a.command.GetId())) {
		return a.refuse("it needs an approval, and its arguments are over the limit of 1 MiB for that", errUnchanged)
	}
	interrupt := &beaverv1.Interrupt{
		Id: a.command.GetId(), Reason: NeedsApproval, Message: message, Tool: a.GetTool(), Caller: a.GetCaller(), Labels: Labels(standing),
		Created: a.command.GetNow(), Expires: timestamppb.New(a.now.Add(holdLifetime)),
	}
	if a.GetSignIn() != "" {
		interrupt.Reason = NeedsSignIn
	}
	a.Verdict.Verdict = &beaverv1.AdmitCallResponse_Held{Held: interrupt.GetId()}
	return holds.Put(a.tx, a.key, &beaverv1.StoredHold{Agent: a.GetAgent(), Interrupt: interrupt, SignIn: a.GetSignIn(), OverBudget: overBudget})
}

func (a *admission) run(standing *beaverv1.Standing, exhausted []*beaverv1.LayerBudget) (err error) {
	a.Verdict.Verdict = &beaverv1.AdmitCallResponse_Admitted{Admitted: &beaverv1.Admitted{Note: a.earlier.GetRemark(), Charged: a.command.GetNow()}}
	labels := a.GetLabels() && !standing.GetOutside()
	if a.earlier == nil && !labels && a.GetCostMicros() == 0 {
		return errUnchanged
	}
	if labels {
		standing.Outside, a.Standings = true, append(a.Standings, a.GetAgent())
		err = standings.Put(a.tx, a.GetAgent(), standing)
	}
	for _, layer := range exhausted {
		err = errors.Join(err, a.grant(layer, a.now))
	}
	if a.earlier != nil {
		err = errors.Join(err, a.dropHold(a.key, a.earlier))
	}
	return errors.Join(err, a.charge(a.GetAgent(), a.GetCostMicros(), a.now))
}
