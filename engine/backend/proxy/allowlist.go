package proxy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// Allowlist is what one policy lets through to one upstream.
type Allowlist struct {
	upstream *Upstream
	accepted *Accepted
	spec     *beaverv1.McpUpstream
	tools    []*beaverv1.Tool
	readable func(uri string) bool
	latest   atomic.Pointer[View]
}

// NewAllowlist returns an allowlist that has no tools yet.
func NewAllowlist(upstream *Upstream, accepted *Accepted, spec *beaverv1.McpUpstream) *Allowlist {
	return &Allowlist{upstream: upstream, accepted: accepted, spec: spec, readable: uriMatcher(spec.GetReadableUris())}
}

// Allow adds a tool. It must not be called once the allowlist is in use.
func (a *Allowlist) Allow(tool *beaverv1.Tool) *Tool {
	a.tools = append(a.tools, tool)
	return &Tool{allowlist: a, index: len(a.tools) - 1}
}

// View is an allowlist held against one reading of the upstream's tools. It never changes.
type View struct {
	catalog *mcpclient.Catalog
	// contracts are in the order of the allowlist.
	contracts []*Contract
	// Listed holds the definition of each tool that can be called, under its name here.
	Listed call.Arguments
}

// View returns the current view. While the upstream is down, that is the last one.
func (a *Allowlist) View(ctx context.Context) (*View, error) {
	if state := a.upstream.Peek(); state.Session == nil && state.Catalog != nil {
		return a.viewOf(state.Catalog), nil
	}
	state, err := a.upstream.connected(ctx)
	if err != nil {
		if state = a.upstream.Peek(); state.Catalog == nil {
			return nil, err
		}
	}
	return a.viewOf(state.Catalog), nil
}

func (a *Allowlist) viewOf(catalog *mcpclient.Catalog) *View {
	if view := a.latest.Load(); view != nil && view.catalog == catalog {
		return view
	}
	view := &View{catalog: catalog}
	for _, tool := range a.tools {
		view.contracts = append(view.contracts, a.contract(tool, catalog.ByName[tool.GetMcp().GetName()]))
	}
	a.refuseIdleRestrictions(view.contracts)
	for i, contract := range view.contracts {
		if name := a.tools[i].GetName(); contract.refusal == nil {
			view.Listed = append(view.Listed, call.Argument{Name: name, JSON: renamed(contract.definition, name)})
		}
	}
	a.latest.Store(view)
	return view
}

func (a *Allowlist) contract(tool *beaverv1.Tool, offered *mcpclient.Tool) *Contract {
	if offered == nil {
		return &Contract{refusal: call.Failf(call.Unavailable, "%s is refused: the upstream does not offer it", tool.GetName()), missing: true}
	}
	if drift := offered.Drift(a.accepted.of(tool, offered)); drift != "" {
		return &Contract{refusal: call.Failf(call.Refused,
			"%s is refused: the upstream has changed its %s, and an operator must accept that first (`mcp-beaver pull --update`)", tool.GetName(), drift)}
	}
	return newContract(tool, offered)
}

// refuseIdleRestrictions closes the server when a restriction binds none of its tools.
// The name is then misspelt, and the real argument would go unchecked.
func (a *Allowlist) refuseIdleRestrictions(contracts []*Contract) {
	if len(contracts) == 0 || slices.ContainsFunc(contracts, func(c *Contract) bool { return c.refusal != nil }) {
		return
	}
	for _, rule := range a.tools[0].GetControls().GetRestrictions() {
		name := rule.GetArgument().GetKeys()[0]
		if !slices.ContainsFunc(contracts, func(c *Contract) bool { return c.allows(name) }) {
			for _, c := range contracts {
				c.refusal, c.missing = call.Failf(call.Unavailable, "every tool is refused: `restrict %s` names an argument that none of them has", name), true
			}
		}
	}
}

func renamed(tool *mcpclient.Tool, name string) []byte {
	definition := bytes.Clone(tool.JSON)
	if tool.Name == name {
		return definition
	}
	return mcpclient.Renamed(definition, name)
}

// Verify connects, and fails if the policy names something that the upstream lacks.
// It returns the reason for each tool that is refused because it has changed.
func (a *Allowlist) Verify(ctx context.Context) (drifted []string, err error) {
	state, err := a.upstream.connected(ctx)
	if err != nil {
		return nil, err
	}
	var missing []string
	for _, contract := range a.viewOf(state.Catalog).contracts {
		if contract.missing {
			missing = append(missing, contract.refusal.Message)
		} else if contract.refusal != nil {
			drifted = append(drifted, contract.refusal.Message)
		}
	}
	for _, message := range slices.Compact(missing) {
		err = errors.Join(err, errors.New(message))
	}
	if err != nil {
		return nil, fmt.Errorf("the policy does not fit the upstream:\n%w", err)
	}
	return drifted, nil
}

// Watch sends the name of each list that changes from now on, until ctx ends.
func (a *Allowlist) Watch(ctx context.Context, changed chan<- string) {
	_, _ = a.upstream.Await(ctx) // An upstream that is down is watched all the same.
	listed := func(state *mcpclient.State) []byte {
		if state.Catalog == nil {
			return nil
		}
		return a.viewOf(state.Catalog).Listed.AppendObject(nil)
	}
	before := a.upstream.Peek()
	go func() {
		for ctx.Err() == nil {
			select {
			case <-before.Replaced:
			case <-ctx.Done():
			}
			after := a.upstream.Peek()
			for list, differs := range map[string]bool{
				"tools":     after.Changes.Tools != before.Changes.Tools || after.Catalog != before.Catalog && !bytes.Equal(listed(before), listed(after)),
				"prompts":   after.Changes.Prompts != before.Changes.Prompts && a.spec.GetPrompts() != nil,
				"resources": after.Changes.Resources != before.Changes.Resources && a.spec.GetReadableUris() != nil,
			} {
				if differs {
					select {
					case changed <- list:
					case <-ctx.Done():
					}
				}
			}
			before = after
		}
	}()
}

// Offered returns the upstream's tools by name, as last listed, whether allowed or not.
func (a *Allowlist) Offered() map[string]*mcpclient.Tool {
	if catalog := a.upstream.Peek().Catalog; catalog != nil {
		return catalog.ByName
	}
	return nil
}
