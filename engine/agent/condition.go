package agent

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/route"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// test is a condition in a rule. Doubt goes against the call: a rule that
// restricts matches if any reading of the arguments would, and one that allows
// only if all would.
type test struct {
	*beaverv1.Condition
	restricts bool
}

func holds(rule *beaverv1.Rule, arguments call.Arguments, restricts bool) bool {
	for _, condition := range rule.GetConditions() {
		if len(condition.GetKeys()) == 0 || !(test{condition, restricts}).member(arguments, condition.GetKeys()) {
			return false
		}
	}
	return true
}

// member also looks at keys that differ in case, which many servers take for the
// same, and at one that has the dots in it.
func (t test) member(members call.Arguments, keys []string) bool {
	for _, member := range members {
		taken := min(strings.Count(member.Name, ".")+1, len(keys))
		if strings.EqualFold(member.Name, strings.Join(keys[:taken], ".")) && t.value(member.JSON, keys[taken:]) == t.restricts {
			return t.restricts
		}
	}
	return !t.restricts && members.Get(keys[0]) != nil
}

func (t test) value(value []byte, keys []string) bool {
	switch kind := rawjson.Kind(value); {
	case kind == 'n':
		return false
	case kind == '[':
		return t.elements(value, keys)
	case kind == '{' && len(keys) > 0:
		return t.member(call.MembersOf(value), keys)
	case kind == '{' || len(keys) > 0:
		return t.restricts
	}
	text := rawjson.Text(value)
	if t.mendedGoesAgainst(text) {
		return t.restricts
	}
	return t.compare(text, rawjson.Kind(value) == '0')
}

// mendedGoesAgainst reads a string as servers do that forgive a model's slips: without
// the space around it, and as a list if that is what it holds.
func (t test) mendedGoesAgainst(text string) bool {
	trimmed := strings.TrimSpace(text)
	if trimmed != text && t.compare(trimmed, false) == t.restricts {
		return true
	}
	return strings.HasPrefix(trimmed, "[") && rawjson.Check([]byte(trimmed)) == nil && t.elements([]byte(trimmed), nil) == t.restricts
}

// elements looks at one element if the next key is its index, and else at each.
func (t test) elements(list []byte, keys []string) bool {
	index, count := -1, 0
	if len(keys) > 0 {
		if number, err := strconv.ParseUint(keys[0], 10, 31); err == nil {
			index = int(number)
		}
	}
	for element := range rawjson.Elements(list) {
		if count == index {
			return t.value(element, keys[1:])
		}
		if count++; index < 0 && t.value(element, keys) == t.restricts {
			return t.restricts
		}
	}
	return !t.restricts && index < 0 && count > 0
}

func (t test) compare(text string, isNumber bool) bool {
	left, right := Number(text), Number(t.GetOperand())
	numeric, order := left != nil && right != nil, 0
	if numeric {
		order = left.Cmp(right)
	}
	switch operator := t.GetOperator(); {
	case operator == beaverv1.Condition_OPERATOR_EQUAL, operator == beaverv1.Condition_OPERATOR_NOT_EQUAL:
		// "/data/../etc" fits "/data/*", and lies outside it. A server may read 1 or "yes" as true.
		if isNumber && left == nil || isBoolean(t.GetOperand()) && !isBoolean(text) || strings.Contains(t.GetOperand(), "/") && route.Climbs(text) {
			return t.restricts
		}
		// A server may or may not read "5.0" as 5, or "İ" as "i", so that counts only against the call.
		wanted := operator == beaverv1.Condition_OPERATOR_EQUAL
		loosely := wanted == t.restricts
		sameNumber := numeric && order == 0 && (isNumber || loosely)
		return (sameNumber || Match(fold(t.GetOperand(), loosely), fold(text, loosely))) == wanted
	case !numeric:
	case operator == beaverv1.Condition_OPERATOR_LESS:
		return order < 0
	case operator == beaverv1.Condition_OPERATOR_AT_MOST:
		return order <= 0
	case operator == beaverv1.Condition_OPERATOR_GREATER:
		return order > 0
	case operator == beaverv1.Condition_OPERATOR_AT_LEAST:
		return order >= 0
	}
	return t.restricts
}

func isBoolean(text string) bool {
	return strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
}

// fold lowers case. Unless loosely, it joins only letters that are each other's case:
// gİthub.com is another domain than github.com.
func fold(text string, loosely bool) string {
	return strings.Map(func(r rune) rune {
		if lower := unicode.ToLower(unicode.ToUpper(r)); loosely || unicode.ToUpper(lower) == r {
			return lower
		}
		return r
	}, text)
}

// decimal is bounded, since an exact comparison costs as much as the number is long.
var decimal = regexp.MustCompile(`^[-+]?(\d{1,100}(\.\d{0,100})?|\.\d{1,100})([eE][-+]?\d{1,3})?$`)

// Number reads a decimal number exactly, or returns nil.
func Number(text string) *big.Rat {
	if !decimal.MatchString(text) {
		return nil
	}
	number, _ := new(big.Rat).SetString(text)
	return number
}
