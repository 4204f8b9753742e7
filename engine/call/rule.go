package call

// RuleKind is a sort of rule that can refuse a call.
type RuleKind int

// The kinds of rule. The zero kind stands for the tool as a whole.
const (
	InputRule RuleKind = iota + 1
	RestrictRule
	NonEmptyRule
	HeaderRule
	ConfirmRule
)

// Rule identifies one of a tool's rules, so that a refusal can be traced to the
// line that states it.
type Rule struct {
	Kind    RuleKind
	Subject string
}

// ToolRule names one rule of one tool. The zero Rule stands for the tool itself.
type ToolRule struct {
	Tool string
	Rule Rule
}

// By records the rule that caused the failure.
func (f *Failure) By(rule Rule) *Failure {
	f.Rule = rule
	return f
}
