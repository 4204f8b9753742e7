package manifest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/internal/yamltree"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/schema"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	actionArgument = "action"
	// maxFlatTools is how many tools `auto` leaves ungrouped.
	maxFlatTools = 20
)

// expose lists the tools in file order. A group stands where its first member would.
func (c *compiler) expose(tools []*tool) {
	grouped := c.settings.exposition == "grouped" || c.settings.exposition == "auto" && len(tools) > maxFlatTools
	members, flat := map[string][]*tool{}, map[string]bool{}
	for _, t := range tools {
		if grouped && t.tag.Is(yamltree.String) {
			members[t.tag.Text] = append(members[t.tag.Text], t)
		} else {
			flat[t.GetName()] = true
		}
	}
	for _, t := range tools {
		switch {
		case !grouped || !t.tag.Is(yamltree.String):
			c.Policy.Tools = append(c.Policy.Tools, t.Tool)
		case members[t.tag.Text][0] != t:
		case !toolName.MatchString(t.tag.Text):
			c.refuse(t.tag, "names a group, and is not a tool name; use 1 to 128 letters, digits, `_`, `.` and `-`")
		case flat[t.tag.Text]:
			c.refuse(t.tag, "names a group, and the untagged tool `%s` has that name; rename one", t.tag.Text)
		default:
			c.Policy.Tools = append(c.Policy.Tools, c.group(t.tag, members[t.tag.Text]))
		}
	}
}

func (c *compiler) group(tag *yamltree.Value, members []*tool) *beaverv1.Tool {
	group := &beaverv1.Group{Argument: actionArgument}
	action := &beaverv1.Schema{Type: beaverv1.Type_TYPE_STRING, Description: "What to do."}
	s := c.newScope(tag.Text)
	s.declare(&beaverv1.Property{Name: actionArgument, Schema: action, Required: true})
	hints := &beaverv1.Hints{ReadOnly: true, Idempotent: true}
	paragraphs := []string{"Choose one of these with `action`, and give only its arguments."}
	for _, member := range members {
		group.Members = append(group.Members, member.Tool)
		action.EnumJson = append(action.EnumJson, string(rawjson.String(member.GetName())))
		paragraphs = append(paragraphs, fmt.Sprintf("%s(%s): %s", member.GetName(), s.admit(member), member.GetDescription()))
		own := member.GetHints()
		hints.ReadOnly, hints.Idempotent = hints.GetReadOnly() && own.GetReadOnly(), hints.GetIdempotent() && own.GetIdempotent()
		hints.Destructive, hints.OpenWorld = hints.GetDestructive() || own.GetDestructive(), hints.GetOpenWorld() || own.GetOpenWorld()
	}
	c.Places[call.ToolRule{Tool: tag.Text}] = tag.Place
	return &beaverv1.Tool{
		Name: tag.Text, Description: strings.Join(paragraphs, "\n\n"), Hints: hints, Action: &beaverv1.Tool_Group{Group: group},
		Listing: listing(s.tool.GetInput(), sharedAnnotations(members), call.Arguments{{Name: "tag", JSON: rawjson.String(tag.Text)}}),
	}
}

// admit adds a member's parameters to its group's, and returns them as a signature.
func (s *scope) admit(member *tool) string {
	var signature []string
	for i, p := range member.GetInput().GetProperties() {
		written, name := member.source.Get("parameters").Items[i], p.GetName()
		switch shared := s.parameters[name].GetSchema(); {
		case name == actionArgument:
			s.refuse(written, "`%s` chooses among a group's tools; rename the parameter", actionArgument)
		case shared == nil:
			s.declare(&beaverv1.Property{Name: name, Schema: proto.CloneOf(p.GetSchema())})
		case shared.GetType() != p.GetSchema().GetType():
			s.refuse(written, "has the type %s in another tool of the group `%s`; give both one type, or rename one", schema.TypeName(shared.GetType()), s.tool.GetName())
		default:
			widen(shared, p.GetSchema())
		}
		if !p.GetRequired() || p.GetSchema().GetDefaultJson() != "" {
			name += "?"
		}
		signature = append(signature, name)
	}
	return strings.Join(signature, ", ")
}

// widen makes a published parameter allow all that another of its name does.
func widen(shared, other *beaverv1.Schema) {
	if shared.GetDefaultJson() != other.GetDefaultJson() {
		shared.DefaultJson = ""
	}
	if shared.GetDescription() == "" {
		shared.Description = other.GetDescription()
	}
	if other.GetEnumJson() == nil {
		shared.EnumJson = nil
	}
	for _, choice := range other.GetEnumJson() {
		if shared.GetEnumJson() != nil && !slices.Contains(shared.GetEnumJson(), choice) {
			shared.EnumJson = append(shared.EnumJson, choice)
		}
	}
}

// sharedAnnotations makes a promise only if every member does, and gives a warning
// if any does.
func sharedAnnotations(members []*tool) (shared call.Arguments) {
	for _, hint := range []struct {
		name    string
		promise bool
	}{{"readOnlyHint", true}, {"destructiveHint", false}, {"idempotentHint", true}, {"openWorldHint", false}} {
		promises, denials := 0, 0
		for _, member := range members {
			if written := member.annotations.Get(hint.name); string(written) == strconv.FormatBool(hint.promise) {
				promises++
			} else if written != nil {
				denials++
			}
		}
		if promises+denials > 0 {
			shared = shared.With(hint.name, strconv.AppendBool(nil, (promises == len(members)) == hint.promise))
		}
	}
	return shared
}
