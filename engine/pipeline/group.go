package pipeline

import (
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// choose returns the tool that is to run a request, and the request as that tool
// sees it. t is nil for a name that the server does not have.
func (t *Tool) choose(request *Request) (*Tool, *Request, error) {
	switch {
	case t == nil:
		return nil, nil, noSuchTool(request)
	case t.group == nil:
		return t, request, nil
	}
	if err := rawjson.Check(request.Arguments); err != nil && request.Arguments != nil {
		return nil, nil, call.Failf(call.BadArguments, "invalid arguments: %v", err)
	}
	arguments, chooser := call.MembersOf(request.Arguments), t.group.GetArgument()
	member := t.members[rawjson.Text(arguments.Get(chooser))]
	if member == nil {
		var names []string
		for _, definition := range t.group.GetMembers() {
			names = append(names, definition.GetName())
		}
		return nil, nil, call.Failf(call.BadArguments, "argument %q must be one of %s", chooser, strings.Join(names, ", "))
	}
	handed := *request
	handed.choices = request.choices.With(chooser, rawjson.String(member.name))
	handed.Arguments = slices.DeleteFunc(arguments, func(a call.Argument) bool { return a.Name == chooser }).AppendObject(nil)
	return member.choose(&handed)
}
