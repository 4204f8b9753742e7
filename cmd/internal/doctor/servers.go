package doctor

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
	"github.com/mcp-beaver/mcp-beaver/engine/secret"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const patience = 30 * time.Second

// servers makes a real handshake with each, some at a time.
func (e *examination) servers(ctx context.Context) {
	runtime := pipeline.NewRuntime(pipeline.Options{Version: e.Version, Commands: new(mcpclient.Commands)})
	defer runtime.Close()
	each := make([]examination, len(e.Gateway.GetServers()))
	var checks errgroup.Group
	checks.SetLimit(16)
	for i, server := range e.Gateway.GetServers() {
		each[i] = examination{Result: e.Result, vault: e.vault}
		checks.Go(func() error { each[i].server(ctx, runtime, server); return nil })
	}
	_ = checks.Wait() // Each has its own findings.
	for _, one := range each {
		e.findings = append(e.findings, one.findings...)
		maps.Copy(e.listed, one.listed)
	}
}

func (e *examination) server(ctx context.Context, runtime *pipeline.Runtime, server *beaverv1.GatewayServer) {
	subject := "server " + server.GetName()
	if server.GetPushed() != "" {
		e.add(OK, subject, "it stands for the pushed server %s, which `mcp-beaver lint` checks", server.GetPushed())
		return
	}
	var locked atomic.Bool
	providers := secret.Providers{
		Vault: func(reference string) (string, error) {
			if value := e.Environment[reference[strings.IndexByte(reference, ':')+1:]]; value != "" {
				return value, nil
			} else if e.vault == nil {
				locked.Store(true)
				return "", nil
			}
			return e.vault(reference)
		},
		// No owner's credential is used, so the most to learn is that the server asks for one.
		Account: func(context.Context, string, string) (string, error) { return "doctor-has-no-credential", nil },
	}
	upstream := runtime.Connect(pipeline.Connection{Name: server.GetName(), Spec: server.GetUpstream(), Providers: providers, Withheld: server.GetWithheld()})
	defer upstream.Close() //nolint:errcheck // It never fails.
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	state, err := upstream.Await(ctx)
	if err == nil && state.Session == nil {
		err = state.Err
	}
	switch refusal, answered := errors.AsType[*mcpclient.StatusError](err); {
	case err == nil:
		e.add(OK, subject, "it lists %d tools", len(state.Catalog.Tools))
		e.listed = map[string][]*mcpclient.Tool{server.GetName(): state.Catalog.Tools}
		e.patterns(subject, server, state.Catalog.Tools)
	case locked.Load():
		e.add(Warn, subject, "it was not tried, since only the running control plane can read its secret; `beaverctl agent show` has its state")
	case errors.Is(err, context.DeadlineExceeded):
		e.add(Fail, subject, "%v", mcpclient.ErrSilent)
	case server.GetAccount() != "" && answered && (refusal.Code == http.StatusUnauthorized || refusal.Code == http.StatusForbidden):
		e.add(OK, subject, "it answers, and asks for each owner's %s", server.GetAccount())
	default:
		e.add(Fail, subject, "%v", err)
	}
}

func (e *examination) patterns(subject string, server *beaverv1.GatewayServer, tools []*mcpclient.Tool) {
	for i, patterns := range [][]string{server.GetOnly().GetPatterns(), server.GetExcept(), server.GetGated().GetPatterns()} {
		for _, pattern := range patterns {
			if !slices.ContainsFunc(tools, func(t *mcpclient.Tool) bool { return agent.Match(pattern, t.Name) }) {
				e.add(Warn, subject, "`%s` has %s, which matches no tool", []string{"only", "except", "gated"}[i], pattern)
			}
		}
	}
	var ungated []string
	for _, t := range tools {
		if reads := t.ReadOnlyHint(); (reads == nil || !*reads) && agent.Keeps(server, t.Name) && !agent.Gates(server, t.Name, false) {
			ungated = append(ungated, t.Name)
		}
	}
	if ungated != nil && server.GetGated().GetPatterns() != nil {
		e.add(Warn, subject, "`gated` leaves out these, which may write: %s", strings.Join(ungated, ", "))
	}
}
