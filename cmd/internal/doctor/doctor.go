// Package doctor checks a gateway's files and servers, with no control plane.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/controlplane"
	"github.com/mcp-beaver/mcp-beaver/engine/agent"
	"github.com/mcp-beaver/mcp-beaver/engine/gateway"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// The statuses of a finding.
const (
	OK   = "ok"
	Warn = "warn"
	Fail = "FAIL"
)

// Finding is the outcome of one check.
type Finding struct {
	Status  string `json:"status"`
	Subject string `json:"subject"`
	Detail  string `json:"detail"`
}

// Options say where the config directory and the data directory are.
type Options struct {
	Dir, Data, Version string
	MaxSourceBytes     int64
}

type examination struct {
	Options
	*gateway.Result
	findings []Finding
	// listed has the tools of each server that answered.
	listed map[string][]*mcpclient.Tool
	// vault is nil while a control plane has it open.
	vault func(name string) (string, error)
}

// Examine runs every check.
func Examine(ctx context.Context, o Options) []Finding {
	e := &examination{Options: o, listed: map[string][]*mcpclient.Tool{}}
	sound := e.files()
	defer e.store()()
	if sound {
		e.servers(ctx)
		e.grants()
		e.rules()
	}
	return e.findings
}

func (e *examination) add(status, subject, format string, args ...any) {
	e.findings = append(e.findings, Finding{status, subject, fmt.Sprintf(format, args...)})
}

func (e *examination) files() (sound bool) {
	var err error
	if e.Result, err = gateway.Directory(e.Dir, e.MaxSourceBytes); err != nil && e.Sources == nil {
		e.add(Fail, "config", "%v", err)
		return false
	}
	for _, part := range []struct{ subject, path, detail string }{
		{"env file", gateway.EnvFile, fmt.Sprintf("%d in use", len(e.Environment))},
		{"config", "config.y", fmt.Sprintf("the org is %s", e.Gateway.GetOrg())},
		{"policies", "policies", fmt.Sprintf("%d found", len(e.Gateway.GetPolicies()))},
		{"agents", "agents", fmt.Sprintf("%d found", len(e.Gateway.GetAgents()))},
	} {
		if faults := faultsUnder(err, filepath.Join(e.Dir, part.path)); faults != "" {
			e.add(Fail, part.subject, "%s", faults)
		} else {
			e.add(OK, part.subject, "%s", part.detail)
		}
	}
	for _, warning := range e.Warnings {
		e.add(Warn, "agents", "%s", warning)
	}
	return err == nil
}

// faultsUnder picks from a compiler's report the faults of the paths with a prefix.
func faultsUnder(report error, prefix string) string {
	var faults strings.Builder
	within := false
	for line := range strings.Lines(fmt.Sprint(report)) {
		if excerpt := strings.Contains(line[:min(len(line), 8)], " | "); !excerpt {
			within = strings.HasPrefix(line, prefix)
		}
		if within {
			faults.WriteString(line)
		}
	}
	return strings.TrimSpace(faults.String())
}

func (e *examination) store() (done func()) {
	inspection, err := controlplane.Inspect(controlplane.Config{Dir: e.Data, VaultKeys: cmp.Or(e.Process.VaultKeys, os.Getenv("BEAVER_VAULT_KEY"))})
	e.vault = func(string) (string, error) { return "", nil }
	switch {
	case errors.Is(err, fs.ErrNotExist):
		e.add(OK, "store", "%s has none yet; the first start makes one", e.Data)
		e.add(OK, "vault", "there is none yet")
	case errors.Is(err, controlplane.ErrRunning):
		e.vault = nil
		e.add(OK, "store", "a running control plane has it open")
		e.add(OK, "vault", "that control plane has opened it")
	case err != nil:
		e.add(Fail, "store", "%v", err)
		e.add(Fail, "vault", "it is in the store")
	default:
		e.vault = inspection.Reference
		if e.add(OK, "store", "every record is sound"); inspection.VaultErr != nil {
			e.add(Fail, "vault", "%v", inspection.VaultErr)
		} else {
			e.add(OK, "vault", "its key opens it")
		}
		return func() { _ = inspection.Close() } // Every write has ended.
	}
	return func() {}
}

// grants warns of the entries of `tools` that no file provides for.
func (e *examination) grants() {
	directory := agent.Directory{Config: agent.NewConfig(e.Gateway)}
	for _, a := range e.Gateway.GetAgents() {
		reach := directory.Reach(agent.OwnerOf(a.GetId()))
		for _, entry := range a.GetTools() {
			name, _, _ := strings.Cut(entry, "/")
			named := func(server *beaverv1.GatewayServer) bool { return server.GetName() == name }
			switch {
			case agent.CheckServerName(name) != nil || slices.ContainsFunc(reach, named):
			case slices.ContainsFunc(e.Gateway.GetServers(), named):
				e.add(Warn, "agent "+a.GetId(), "%s does not serve the org %s", name, agent.OrgOf(a.GetId()))
			default:
				e.add(Warn, "agent "+a.GetId(), "config.yaml has no server %s, so it must be pushed or added", name)
			}
		}
	}
}
