package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

const (
	// trialsPerLevel stops alternatives that contain themselves with no value in between.
	trialsPerLevel = 4
	// trialCost is what a trial spends beside its value's bytes.
	trialCost = 16
)

// try checks a value on the side. It returns the value or its first problem.
func (v *Validator) try(value []byte, at *place, exact bool, found *problems) (checked []byte, problem string) {
	found.effort -= trialCost + len(value)
	found.exhausted = found.exhausted || found.effort < 0 || found.trials == trialsPerLevel*rawjson.MaxDepth
	messages, wasExact := found.messages, found.exact
	found.messages, found.exact = nil, exact
	found.trials++
	checked = v.value(value, at, found)
	if len(found.messages) > 0 {
		problem = found.messages[0]
	}
	found.trials--
	found.messages, found.exact = messages, wasExact
	return checked, problem
}

// alternative returns the value as the form that it fits. A form that takes it
// unchanged goes before one that would convert it.
func (v *Validator) alternative(value []byte, at *place, found *problems) []byte {
	fits, reasons := v.tryForms(value, at, true, found)
	if fits == nil && !found.exact {
		fits, reasons = v.tryForms(value, at, false, found)
	}
	switch {
	case len(fits) == 1:
		return fits[0]
	case len(fits) > 1:
		found.add(at, "fits more than one of its forms, and must fit exactly one")
	default:
		found.add(at, "fits none of its forms (%s)", strings.Join(reasons, "; or "))
	}
	return nil
}

func (v *Validator) tryForms(value []byte, at *place, exact bool, found *problems) (fits [][]byte, reasons []string) {
	forms, enough := v.anyOf, 1
	if forms == nil {
		forms, enough = v.oneOf, 2
	}
	for _, form := range forms {
		checked, problem := form.try(value, at, exact, found)
		if checked != nil {
			if fits = append(fits, checked); len(fits) == enough {
				break
			}
		} else if reason := fmt.Sprintf("%.300s", problem); len(reasons) < maxProblems && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	return fits, reasons
}

func (v *Validator) obeysRules(value []byte, at *place, found *problems) bool {
	for _, rule := range v.allOf {
		if checked, problem := rule.try(value, at, true, found); checked == nil {
			if !found.settled() {
				found.record(at, problem)
			}
			return false
		}
	}
	if v.not != nil {
		if checked, _ := v.not.try(value, at, true, found); checked != nil {
			found.add(at, "has a form that is not allowed")
			return false
		}
	}
	return true
}
