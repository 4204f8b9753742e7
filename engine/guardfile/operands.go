package guardfile

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mcp-beaver/mcp-beaver/engine/kdl"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/schema"
)

// The methods here read a node's arguments and properties. After a fault they
// return a zero value, and the node is marked as failed.

const unbounded = math.MaxInt

// words returns between least and most arguments, all of them non-empty strings.
// usage shows what should follow the node's name.
func (n *node) words(least, most int, usage string) []string {
	n.readArgs = true
	if len(n.Args) < least || len(n.Args) > most {
		n.errorf("`%s` has the wrong number of arguments; write `%s %s`", n.Name, n.Name, usage)
		return nil
	}
	words := make([]string, len(n.Args))
	for i, arg := range n.Args {
		if words[i] = n.nonEmpty(arg); words[i] == "" {
			return nil
		}
	}
	return words
}

// word returns the node's one argument.
func (n *node) word(usage string) string {
	if words := n.words(1, 1, usage); words != nil {
		return words[0]
	}
	return ""
}

func (n *node) name() string { return n.word(`"NAME"`) }
func (n *node) text() string { return n.word(`"TEXT"`) }

// anyText returns the node's one argument, which may be empty.
func (n *node) anyText() string {
	if n.readArgs = true; len(n.Args) == 1 && n.Args[0].Kind == kdl.String {
		return n.Args[0].Text
	}
	return n.text()
}

func (n *node) nonEmpty(value kdl.Value) string {
	switch {
	case value.Kind != kdl.String:
		n.errorAt(value.Pos, "`%s` needs a string here, not a %v; put it in double quotes", n.Name, value.Kind)
	case strings.TrimSpace(value.Text) == "":
		n.errorAt(value.Pos, "`%s` cannot take an empty string here; fill it in", n.Name)
	default:
		return value.Text
	}
	return ""
}

// oneOf returns the value's text, if it is one of the choices.
func (n *node) oneOf(value kdl.Value, what string, choices ...string) string {
	if !slices.Contains(choices, value.Text) {
		n.unknown(value.Pos, what, value.Text, choices)
		return ""
	}
	return value.Text
}

// choice returns the node's one argument, if it is one of the choices.
func (n *node) choice(choices ...string) string {
	if n.word(strings.Join(choices, "|")) == "" {
		return ""
	}
	return n.oneOf(n.Args[0], n.Name, choices...)
}

func (n *node) prop(name string) (kdl.Value, bool) {
	if !slices.Contains(n.readProps, name) {
		n.readProps = append(n.readProps, name)
	}
	for _, p := range n.Props {
		if p.Name == name {
			return p.Value, true
		}
	}
	return kdl.Value{}, false
}

// need blames the node if it lacks a property.
func (n *node) need(name, example string) {
	if _, ok := n.prop(name); !ok {
		n.errorf("`%s` needs the property `%s`; add `%s=%s`", n.Name, name, name, example)
	}
}

// option returns a string property, or "" if it is absent.
func (n *node) option(name string) string {
	if value, ok := n.prop(name); ok {
		return n.nonEmpty(value)
	}
	return ""
}

// optionOf returns a property that must be one of the choices, or "" if it is absent.
func (n *node) optionOf(name string, choices ...string) string {
	if value, ok := n.prop(name); ok {
		return n.oneOf(value, "`"+name+"` value", choices...)
	}
	return ""
}

// tristate returns a boolean property, or nil if it is absent.
func (n *node) tristate(name string) *bool {
	value, ok := n.prop(name)
	if !ok {
		return nil
	}
	if value.Kind != kdl.Bool {
		n.errorAt(value.Pos, "`%s` must be a boolean; write `%s=#true` or `%s=#false`", name, name, name)
	}
	return new(value.Text == "true")
}

func (n *node) flag(name string) bool {
	set := n.tristate(name)
	return set != nil && *set
}

// count returns a whole-number property, or nil if it is absent.
func (n *node) count(name string, least, most uint32) *uint32 {
	if value, ok := n.prop(name); ok {
		return new(n.wholeNumber(value, name, least, most))
	}
	return nil
}

// wholeNumber takes the number bare or quoted.
func (n *node) wholeNumber(value kdl.Value, name string, least, most uint32) uint32 {
	number, err := strconv.ParseUint(value.Text, 10, 32)
	if err != nil || number < uint64(least) || number > uint64(most) {
		n.errorAt(value.Pos, "`%s` is out of range; use a whole number from %d to %d", name, least, most)
		return least
	}
	return uint32(number)
}

// number returns a numeric property as JSON, or "" if it is absent.
func (n *node) number(name string) string {
	value, ok := n.prop(name)
	if ok && (value.Kind != kdl.Number || schema.Number(value.Text) == nil) {
		n.errorAt(value.Pos, "`%s` must be a finite number; write it without quotes, as in `%s=10`", name, name)
		return ""
	}
	return value.Text
}

func (n *node) duration(at kdl.Position, text string) time.Duration {
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 {
		n.errorAt(at, "`%.40s` is not a duration above zero; write one such as `90s`, `15m` or `24h`", text)
		return 0
	}
	return duration
}

// json returns a value as JSON, keeping its KDL type.
func (n *node) json(value kdl.Value) string {
	switch {
	case value.Kind == kdl.String:
		return string(rawjson.String(value.Text))
	case value.Kind == kdl.Number && schema.Number(value.Text) == nil:
		n.errorAt(value.Pos, "JSON cannot carry this number; use a finite one, or a string")
		return "null"
	}
	return value.Text
}

// paragraph gathers `text` children, which are joined with line breaks.
type paragraph []string

func (p *paragraph) add(n *node)    { *p = append(*p, n.anyText()) }
func (p *paragraph) String() string { return strings.Join(*p, "\n") }
