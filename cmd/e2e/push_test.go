//go:build e2e

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

const readOnly = "testdata/forgejo-read-only.mcp.kdl"

var readOnlyTools = []string{"get_issue", "get_repo"}

// pushExample starts Gitea and a fleet, and pushes the example to it.
func pushExample(t *testing.T) (forge, *fleet, pushedServer) {
	t.Helper()
	forge := startForge(t)
	fleet := startFleet(t, forge.env()...)
	return forge, fleet, fleet.push(t, example, exampleServer)
}

func withInfo(granted []string) []string { return append(slices.Clone(granted), "mcp_beaver_info") }

// wantTools asks each worker itself, once, which granted tools it offers.
func wantTools(t *testing.T, server pushedServer, workers []worker, want []string) {
	t.Helper()
	for _, w := range workers {
		offered := toolNames(t, goLegacy.connect(t, server.at(w.addr)))
		if !slices.Equal(offered, withInfo(want)) {
			t.Fatalf("worker %s offers %v, want %v", w.addr, offered, want)
		}
	}
}

func TestFleetWorksIssuesWithEveryClient(t *testing.T) {
	t.Parallel()
	forge, fleet, server := pushExample(t)

	eachClient(t, allClients, server.at(fleet.balancer), forge.workAnIssue)

	for _, w := range fleet.workers {
		eventually(t, func() error {
			if !strings.Contains(w.Log(), `_issue"`) {
				return fmt.Errorf("worker %s has logged no call", w.addr)
			}
			return nil
		})
	}
}

func TestPushedServerNeedsItsCallerToken(t *testing.T) {
	t.Parallel()
	fleet := startFleet(t)
	server := fleet.push(t, example, exampleServer)

	for token, want := range map[string]int{
		server.token:       http.StatusOK,
		server.token + "x": http.StatusUnauthorized,
		"":                 http.StatusUnauthorized,
	} {
		list := strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)
		resp, err := httpClient(token).Post(server.at(fleet.balancer).URL, "application/json", list)
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
		if resp.StatusCode != want {
			t.Errorf("token %q: got %s, want %d", token, resp.Status, want)
		}
	}
}

func TestOwnerOutsideRestrictNeverReachesGitea(t *testing.T) {
	t.Parallel()
	forge, fleet, server := pushExample(t)
	// Beaver's own token creates these, so Gitea would allow every call below.
	forge.addOwner(t, "rival")
	forge.addOwner(t, "acme-labs")

	calls := map[string]args{
		"create_issue":  {"title": "unwanted"},
		"get_issue":     {"index": "1"},
		"list_issue":    {},
		"comment_issue": {"index": "1", "body": "unwanted"},
		"close_issue":   {"index": "1"},
	}
	eachClient(t, allClients, server.at(fleet.balancer), func(t *testing.T, s session) {
		seen := forge.requestsDuring(t, func() {
			for tool, arguments := range calls {
				for _, owner := range []string{"rival", "acmex", "acme-labs/../rival"} {
					outside := widgets(arguments)
					outside["owner"] = owner
					_, err := tryCall[issue](t.Context(), s, tool, outside)
					if refusal, ok := errors.AsType[toolError](err); !ok || !strings.Contains(string(refusal), "owner") {
						t.Errorf("%s for %s: got %v, want a refusal that names the owner argument", tool, owner, err)
					}
				}
			}
			// An allowed call shows that the log does record what Beaver sends.
			call[issue](t, s, "get_issue", widgets(args{"owner": "acme-labs", "index": "1"}))
		})
		if want := []string{"GET /api/v1/repos/acme-labs/widgets/issues/1"}; !slices.Equal(seen, want) {
			t.Errorf("Gitea saw %q, want only %q", seen, want)
		}
	})
}

func TestPushChangesToolsWithNoFailedCall(t *testing.T) {
	t.Parallel()
	_, fleet, server := pushExample(t)
	load := startTraffic(t, server.at(fleet.balancer))
	defer load.stop()
	load.flow(t)

	// One swap is over in an instant; several give calls a fair chance to meet one.
	for range 3 {
		run(t, fleet.beaverctl(t, "push", readOnly, "--name", server.name))
		wantTools(t, server, fleet.workers, readOnlyTools)
		s := goModern.connect(t, server.at(fleet.balancer))
		if repo := call[struct{ Name string }](t, s, "get_repo", widgets(nil)); repo.Name != "widgets" {
			t.Errorf("the new tool gave %+v", repo)
		}
		if created, err := tryCall[issue](t.Context(), s, "create_issue", widgets(args{"title": "unwanted"})); err == nil {
			t.Errorf("the removed tool gave %+v", created)
		}
		load.flow(t)

		run(t, fleet.beaverctl(t, "push", example))
		wantTools(t, server, fleet.workers, exampleTools)
		load.flow(t)
	}
}

type revision struct {
	Name     string
	Revision int
	Tools    []string
}

// admin calls a method of the admin API through grpcurl.
func admin[Reply any](t *testing.T, f *fleet, method, request string) (reply Reply) {
	t.Helper()
	out := run(t, f.grpcurl(t, "-d", request, f.grpcAddr, "beaver.v1.AdminService/"+method))
	if err := json.Unmarshal([]byte(out), &reply); err != nil {
		t.Fatalf("%s: %v\n%s", method, err, out)
	}
	return reply
}

func TestControlPlaneCrashLosesNoCallAndNoRevision(t *testing.T) {
	t.Parallel()
	_, fleet, server := pushExample(t)
	load := startTraffic(t, server.at(fleet.balancer))
	defer load.stop()
	run(t, fleet.beaverctl(t, "push", readOnly, "--name", server.name))

	fleet.control.Kill()
	load.flow(t)
	wantTools(t, server, fleet.workers, readOnlyTools)

	fleet.startControl(t)
	for number, tools := range map[int][]string{1: exampleTools, 2: readOnlyTools} {
		request := fmt.Sprintf(`{"name":%q,"revision":%d}`, server.name, number)
		got := admin[struct{ Server revision }](t, fleet, "GetServer", request).Server
		if diff := cmp.Diff(revision{server.name, number, withInfo(tools)}, got); diff != "" {
			t.Errorf("after the restart (-want +got):\n%s", diff)
		}
	}
	// A new worker can have the policy and the caller's token only from the store.
	workers := append([]worker{fleet.startWorker(t)}, fleet.workers...)
	wantTools(t, server, workers, readOnlyTools)

	eventually(t, func() error {
		if connected := admin[struct{ Workers []struct{} }](t, fleet, "ListWorkers", "{}").Workers; len(connected) != len(workers) {
			return fmt.Errorf("%d of %d workers are connected", len(connected), len(workers))
		}
		return nil
	})
	run(t, fleet.beaverctl(t, "push", example))
	wantTools(t, server, workers, exampleTools)
	load.flow(t)
}

func TestGrpcurlListsServicesAndServers(t *testing.T) {
	t.Parallel()
	fleet := startFleet(t)
	fleet.push(t, example, exampleServer)

	services := strings.Fields(run(t, fleet.grpcurl(t, fleet.grpcAddr, "list")))
	for _, want := range []string{"beaver.v1.AdminService", "grpc.health.v1.Health"} {
		if !slices.Contains(services, want) {
			t.Errorf("%s is not among the services %v", want, services)
		}
	}

	servers := admin[struct{ Servers []revision }](t, fleet, "ListServers", "{}").Servers
	if diff := cmp.Diff([]revision{{exampleServer, 1, withInfo(exampleTools)}}, servers); diff != "" {
		t.Errorf("servers (-want +got):\n%s", diff)
	}

	tokenless := component.Grpcurl.Command(t.Context(), "-plaintext", fleet.grpcAddr, "beaver.v1.AdminService/ListServers")
	if out, err := component.Output(tokenless); err == nil || !strings.Contains(err.Error(), "Unauthenticated") {
		t.Errorf("without the admin token: got %q, %v", out, err)
	}
}
