package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Effect is what a change does to an agent's authority.
type Effect int

// The effects, gravest first.
const (
	Widens Effect = iota
	Narrows
	Neutral
)

func (e Effect) String() string { return [...]string{"widens", "narrows", "neutral"}[e] }

// Change is one difference between two policies.
type Change struct {
	Effect Effect
	// Subject is a tool's name, or a phrase such as "upstream api".
	Subject string
	Text    string
}

// Changes are sorted by effect.
type Changes []Change

// Widens reports whether the new policy may allow something that the old does not.
func (all Changes) Widens() bool {
	return slices.ContainsFunc(all, func(c Change) bool { return c.Effect == Widens })
}

// String gives a line to each change, and one line to a change that several tools
// share. With no change it is empty.
func (all Changes) String() string {
	var order []Change
	subjects := map[Change][]string{}
	for _, c := range all {
		shared := Change{Effect: c.Effect, Text: c.Text}
		if subjects[shared] == nil {
			order = append(order, shared)
		}
		subjects[shared] = append(subjects[shared], c.Subject)
	}
	var text strings.Builder
	for _, c := range order {
		line := fmt.Sprintf("%-7s  %s: %s", c.Effect, strings.Join(subjects[c], ", "), c.Text)
		text.WriteString(strings.Map(printable, line) + "\n")
	}
	return text.String()
}

// printable keeps a name in a policy from forging or erasing a line of its review.
func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return unicode.ReplacementChar
}

func (all Changes) sort() {
	slices.SortStableFunc(all, func(a, b Change) int { return cmp.Compare(a.Effect, b.Effect) })
}
