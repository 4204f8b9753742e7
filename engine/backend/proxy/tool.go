package proxy

import (
	"context"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
)

// Tool is the backend of one allowed tool.
type Tool struct {
	allowlist *Allowlist
	index     int
}

// Contract returns what a call is held to, unless the tool may not be called now.
func (t *Tool) Contract(ctx context.Context) (*Contract, error) {
	state, err := t.allowlist.upstream.connected(ctx)
	if err != nil {
		return nil, err
	}
	return t.contractIn(state)
}

func (t *Tool) contractIn(state *mcpclient.State) (*Contract, error) {
	contract := t.allowlist.viewOf(state.Catalog).contracts[t.index]
	if contract.refusal != nil {
		return nil, contract.refusal
	}
	return contract, nil
}

// Plan implements call.Backend.
func (t *Tool) Plan(c *call.Call) (call.Exchange, error) {
	name := t.allowlist.tools[t.index].GetMcp().GetName()
	params := call.Arguments{{Name: "name", JSON: rawjson.String(name)}, {Name: "arguments", JSON: c.Arguments.AppendObject(nil)}}
	return &exchange{upstream: t.allowlist.upstream, call: c, method: "tools/call", name: name, params: params, tool: t}, nil
}

// admit looks at the tool again just before it is called, since the call may have
// waited for its turn, or the upstream may have restarted.
func (t *Tool) admit(state *mcpclient.State, request *mcpclient.Request, arguments call.Arguments) error {
	contract, err := t.contractIn(state)
	if err != nil {
		return err
	}
	for _, m := range contract.mirrors {
		if text, given := m.text(arguments); given {
			request.Mirrored = append(request.Mirrored, mcpclient.Header{Name: m.header, Text: text})
		}
	}
	return contract.refuseLookalikes(arguments)
}
