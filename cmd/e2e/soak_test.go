//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

// soaking is set by `make soak`.
var soaking = os.Getenv("BEAVER_SOAK") != ""

func sized(quick, full int) int {
	if soaking {
		return full
	}
	return quick
}

// Each part of this revision that a caller can see carries its mark.
const marked = `wrap t {
	base-url "%s/mark%d"; auth none; header "X-Mark" "mark%[2]d"
	can get x { path "/mark%[2]d/x"; describe "mark%[2]d" }
	can get y { path "/y"; describe "mark%[2]d" }
}`

var marks = regexp.MustCompile(`mark\d+`)

// wholeRevision posts a message, and fails unless the reply has that many marks, all alike.
func wholeRevision(client *http.Client, url, message string, count int) error {
	response, err := client.Post(url, "application/json", strings.NewReader(message))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	found := marks.FindAllString(string(body), -1)
	if err != nil || response.StatusCode != http.StatusOK || len(found) != count || len(slices.Compact(found)) != 1 {
		return fmt.Errorf("%s: %s %s %w", url, response.Status, body, err)
	}
	return nil
}

func TestSoakNoCallFailsWhileTheFleetChanges(t *testing.T) {
	t.Parallel()
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"path":%q,"header":%q}`, r.URL.Path, r.Header.Get("X-Mark"))
	}))
	defer upstream.Close()
	fleet := startFleetOf(t, 3)
	admin, revision := fleet.adminClient(t), 0
	push := func() (accepted int) {
		revision++
		pushed, err := admin.Push(t.Context(), pushOf("s", fmt.Sprintf(marked, upstream.URL, revision)), grpc.WaitForReady(true))
		if err != nil {
			t.Fatal(err)
		}
		return len(pushed.GetDelivery().GetAccepted())
	}
	push()
	client := httpClient(run(t, fleet.beaverctl(t, "token", "create", "load", "--subject", "server:s")))

	var (
		callers sync.WaitGroup
		stopped atomic.Bool
	)
	load := &traffic{stop: func() { stopped.Store(true); callers.Wait() }}
	defer load.stop()
	for i := range sized(4, 16) {
		url := "http://" + fleet.balancer + []string{"", "/pooled"}[i%2] + "/servers/s/mcp"
		callers.Go(func() {
			for !stopped.Load() {
				if err := errors.Join(
					wholeRevision(client, url, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_x"}}`, 6),
					wholeRevision(client, url, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, 2),
				); err != nil {
					t.Error(err)
					stopped.Store(true)
				}
				load.calls.Add(1)
			}
		})
	}

	for range sized(20, 100) {
		if load.flow(t); push() != 3 {
			t.Errorf("revision %d did not reach every worker", revision)
		}
	}
	for range sized(1, 5) {
		for i, w := range fleet.workers {
			w.Stop()
			fleet.workers[i] = fleet.startWorkerAt(t, w.addr)
			load.flow(t)
		}
	}
	for range sized(1, 5) {
		fleet.control.Kill()
		load.flow(t)
		fleet.startControl(t)
		eventually(t, func() error {
			if accepted := push(); accepted != 3 {
				return fmt.Errorf("%d workers are back", accepted)
			}
			return nil
		})
		load.flow(t)
	}

	load.stop()
	t.Logf("%d calls and as many lists crossed %d revisions", load.calls.Load(), revision)
	eventually(t, func() error {
		if audited := countAudited(t, admin); audited != load.calls.Load() {
			return fmt.Errorf("the audit has %d of %d calls", audited, load.calls.Load())
		}
		return nil
	})
}

func countAudited(t *testing.T, admin beaverv1.AdminServiceClient) (calls int64) {
	for request := (&beaverv1.ListAuditRequest{Decision: "ok", Cursor: "start", Limit: 10_000}); ; {
		page, err := admin.ListAudit(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		if calls, request.Cursor = calls+int64(len(page.GetRecords())), page.GetCursor(); !page.GetMore() {
			return calls
		}
	}
}
