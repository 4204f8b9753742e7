package pipeline

import (
	"slices"

	json "github.com/goccy/go-json/v2"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// fixedResult returns the answer of a tool that has no upstream, or nil.
func (l *loader) fixedResult(definition *beaverv1.Tool) *call.Result {
	switch action := definition.GetAction().(type) {
	case *beaverv1.Tool_ServerInfo:
		return l.info()
	case *beaverv1.Tool_Withheld:
		return withheld(action.Withheld)
	}
	return nil
}

func (l *loader) info() *call.Result {
	info := struct {
		Status        string   `json:"status"`
		Server        string   `json:"server"`
		Spec          string   `json:"spec,omitzero"`
		Mode          string   `json:"mode"`
		ToolCount     int      `json:"toolCount"`
		Tools         []string `json:"tools"`
		ResourceCount int      `json:"resourceCount"`
		PromptCount   int      `json:"promptCount"`
	}{
		Status: "ok", Server: l.Name, Spec: ir.Stem(l.Spec), Mode: "spec",
		ToolCount: len(l.Policy.GetTools()), Tools: l.ToolNames(), PromptCount: len(l.Policy.GetPrompts()),
	}
	if l.Proxies != nil {
		info.Mode = "upstream"
	}
	for _, resource := range l.Policy.GetResources() {
		if resource.GetApp() == nil {
			info.ResourceCount++
		}
	}
	encoded, _ := json.Marshal(info) // Strings and numbers always encode.
	return &call.Result{Structured: [3][]byte{encoded}}
}

func withheld(rule *beaverv1.Withheld) *call.Result {
	detail, _ := json.Marshal(struct { // Strings always encode.
		Error       string `json:"error"`
		Reason      string `json:"reason"`
		Alternative string `json:"alternative,omitzero"`
	}{"verb_withheld", rule.GetReason(), rule.GetAlternative()})
	return &call.Result{Failure: &call.Failure{Kind: call.Refused, Message: "withheld: " + rule.GetReason(), Detail: detail}}
}

// ToolNames returns the names of all tools, sorted.
func (s *Server) ToolNames() []string {
	names := make([]string, len(s.Policy.GetTools()))
	for i, tool := range s.Policy.GetTools() {
		names[i] = tool.GetName()
	}
	slices.Sort(names)
	return names
}
