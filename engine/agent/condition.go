package agent

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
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

// member also looks at keys that differ in case, which many servers take for the same.
func (t test) member(members call.Arguments, keys []string) bool {
	for _, member := range members {
		if strings.EqualFold(member.Name, keys[0]) && t.value(member.JSON, keys[1:]) == t.restricts {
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
	return t.compare(rawjson.Text(value), rawjson.Kind(value) == '0')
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
		if isNumber && left == nil {
			return t.restricts
		}
		wanted := operator == beaverv1.Condition_OPERATOR_EQUAL
		// A server may or may not read "5.0" as 5, so that counts only against the call.
		sameNumber := numeric && order == 0 && (isNumber || wanted == t.restricts)
		return (sameNumber || Match(strings.ToLower(t.GetOperand()), strings.ToLower(text))) == wanted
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
