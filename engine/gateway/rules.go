package gateway

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/diagnostic"
	"github.com/mcp-beaver/mcp-beaver/engine/internal/yamltree"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func (v value) policy(name string) *beaverv1.Rules {
	r := &beaverv1.Rules{Name: name}
	v.read(fields{
		"allow": func(v value) { r.Allow = v.rules() },
		"ask":   func(v value) { r.Ask = v.rules() },
		"deny":  func(v value) { r.Deny = v.rules() },
		"allow_after": func(v value) {
			v.read(fields{agent.Outside: func(v value) { r.AllowAfterOutside = v.rules() }})
		},
		"default": func(v value) {
			r.Default = beaverv1.Effect(beaverv1.Effect_value["EFFECT_"+strings.ToUpper(v.choice("allow", "ask", "deny"))])
		},
		"budget": func(v value) { r.Budget = v.budget() },
	})
	return r
}

func (v value) budget() *beaverv1.Budget {
	b := &beaverv1.Budget{Per: beaverv1.Period_PERIOD_DAY}
	v.read(fields{
		"usd": func(v value) { b.LimitMicros = v.millionths() },
		"per": func(v value) {
			b.Per = beaverv1.Period(beaverv1.Period_value["PERIOD_"+strings.ToUpper(v.choice("day", "week", "month", "total"))])
		},
		"on_exhausted": func(v value) { b.Deny = v.choice("ask", "deny") == "deny" },
		"grant":        func(v value) { b.GrantMicros = v.dollars() },
	})
	if !v.has("usd") && v.Is(yamltree.Mapping) {
		v.KeyErrorf("a budget needs `usd`")
	}
	if !v.has("grant") {
		b.GrantMicros = b.GetLimitMicros()
	}
	return b
}

// rules reads a list of patterns, or a mapping of each to its message.
func (v value) rules() (rules []*beaverv1.Rule) {
	add := func(at diagnostic.Place, pattern, message string) {
		if rule, err := parseRule(pattern); err != nil {
			v.Blame(&v.faults, at, "%v", err)
		} else {
			rule.Message, rules = message, append(rules, rule)
		}
	}
	if v.Is(yamltree.Mapping) {
		for _, member := range v.members() {
			add(member.KeyPlace, member.Name, member.text())
		}
		return rules
	}
	for _, item := range v.items() {
		if item.Is(yamltree.Mapping) {
			item.Errorf("this is a mapping, not a pattern; write a condition as `name = value`, and quote a pattern that has commas")
		} else {
			add(item.Place, item.text(), "")
		}
	}
	return rules
}

var (
	// Without a slash, purge_* would be about servers' names, though it reads as being about tools'.
	toolPattern   = regexp.MustCompile(`^(?:[\w*-]+/[^\s()"]+|\*[\w*.-]*)$`)
	conditionForm = regexp.MustCompile(`(?s)^([^\s=!<>:"(),]+)\s*(!=|<=|>=|=|<|>)\s*(?:"([^"]*)"|([^"=<>\s][^"]*))$`)
	operators     = []string{"=", "!=", "<", "<=", ">", ">="} // In the order of their numbers.
)

// parseRule reads SERVER/TOOL(CONDITION, ...).
func parseRule(text string) (*beaverv1.Rule, error) {
	text = strings.TrimSpace(text)
	pattern, rest, conditional := strings.Cut(text, "(")
	rule := &beaverv1.Rule{Pattern: strings.TrimSpace(pattern), Text: text}
	server, _, _ := strings.Cut(rule.GetPattern(), "/")
	if !toolPattern.MatchString(rule.GetPattern()) || strings.Contains(server, agent.Separator) || server == "servers" {
		return nil, errors.New("this pattern is not SERVER/TOOL; write one such as `crm/purge_*` or `*/purge_*`")
	}
	rest, closed := strings.CutSuffix(rest, ")")
	if conditional && !closed {
		return nil, errors.New("the conditions have no closing `)`; inside [ ], quote a pattern that has commas")
	}
	for start, quoted, i := 0, false, 0; conditional && i <= len(rest); i++ {
		if i < len(rest) && (rest[i] != ',' || quoted) {
			quoted = quoted != (rest[i] == '"')
			continue
		}
		condition, err := parseCondition(strings.TrimSpace(rest[start:i]))
		if err != nil {
			return nil, err
		}
		rule.Conditions, start = append(rule.Conditions, condition), i+1
	}
	return rule, nil
}

func parseCondition(text string) (*beaverv1.Condition, error) {
	parts := conditionForm.FindStringSubmatch(text)
	if parts == nil {
		return nil, fmt.Errorf("`%.100s` is not a condition; write `name = value`, with one of %s", text, strings.Join(operators, " "))
	}
	c := &beaverv1.Condition{
		Keys: strings.Split(parts[1], "."), Operand: parts[3] + parts[4],
		Operator: beaverv1.Condition_Operator(slices.Index(operators, parts[2]) + 1),
	}
	switch {
	case slices.Contains(c.GetKeys(), "") || strings.ContainsAny(parts[1], "*[]"):
		return nil, fmt.Errorf("`%.100s` is not an argument; write its name, with `.` before each key within it", parts[1])
	case strings.ContainsFunc(parts[1]+parts[4], func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune("“”‘", r) }):
		return nil, fmt.Errorf("%.100q has a curly quote or an unusual space, so it would match nothing; retype it, or put the value in double quotes", text)
	case len(parts[4]) > 1 && parts[4][0] == '\'' && strings.HasSuffix(parts[4], "'"):
		return nil, errors.New("single quotes would be part of the value; use double quotes")
	case c.GetOperator() > beaverv1.Condition_OPERATOR_NOT_EQUAL && agent.Number(c.GetOperand()) == nil:
		return nil, fmt.Errorf("`%s` compares numbers, and `%.100s` is not one", parts[2], c.GetOperand())
	}
	return c, nil
}
