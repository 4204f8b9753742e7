package pipeline

import (
	"errors"
	"fmt"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/proxy"
	"github.com/mcp-beaver/mcp-beaver/engine/control"
	"github.com/mcp-beaver/mcp-beaver/engine/schema"
	"github.com/mcp-beaver/mcp-beaver/engine/shape"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func (l *loader) loadTools(into map[string]*Tool, definitions []*beaverv1.Tool) (err error) {
	for _, definition := range definitions {
		if into[definition.GetName()], err = l.loadTool(definition); err != nil {
			return fmt.Errorf("tool %s: %w", definition.GetName(), err)
		}
	}
	return nil
}

func (l *loader) loadTool(definition *beaverv1.Tool) (t *Tool, err error) {
	controls := definition.GetControls()
	t = &Tool{server: l.Server, name: definition.GetName(), definition: definition, controls: controls}
	if group := definition.GetGroup(); group != nil {
		t.group, t.members = group, map[string]*Tool{}
		return t, l.loadTools(t.members, group.GetMembers())
	}
	if t.input, err = schema.Compile(definition.GetInput()); err != nil {
		return nil, err
	}
	if t.fixed = l.fixedResult(definition); t.fixed != nil {
		return t, nil
	}
	if t.backend, err = l.backend(definition); err != nil {
		return nil, err
	}
	if len(l.upstreams) > 1 {
		t.upstream = upstreamOf(definition)
	}
	if t.proxied, _ = t.backend.(*proxy.Tool); t.proxied != nil && definition.GetShaping().GetRedactions() != nil {
		return nil, errors.New("its results are its upstream's own, and cannot be redacted")
	}
	if t.shaper, err = shape.Compile(definition); err != nil {
		return nil, err
	}
	if name := controls.GetRateLimit(); name != "" {
		if t.bucket = l.buckets[name]; t.bucket == nil {
			return nil, fmt.Errorf("there is no rate limit %q", name)
		}
	}
	if name := controls.GetCircuitBreaker(); name != "" {
		if t.breaker = l.breakers[name]; t.breaker == nil {
			return nil, fmt.Errorf("there is no circuit breaker %q", name)
		}
	}
	t.timeout, t.terse = control.Timeout(controls.GetTimeout().AsDuration()), t.proxied != nil || definition.GetSql() != nil
	if cache := controls.GetCache(); cache != nil {
		t.cache = control.NewCache(cache.GetTtl().AsDuration())
		l.capacity.mind(t.cache)
	}
	if confirmation := controls.GetConfirmation(); confirmation != nil {
		t.confirmation = &control.Confirmation{
			Notary: l.runtime.notary, Message: confirmation.GetMessage(),
			Server: l.Name, Policy: l.identity, Tool: t.name,
		}
	}
	return t, nil
}
