//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

func TestProcessesShareOneBudgetThroughValkey(t *testing.T) {
	t.Parallel()
	eachDeployment(t, func(t *testing.T, deploy func(string, ...string) deployment) {
		const password, budget = "valkey-password", 5
		addr := freeAddr(t)
		startValkey := func() *component.Process {
			valkey, err := component.StartValkey(t.Context(), t.TempDir(), addr, password)
			if err != nil {
				t.Fatal(err)
			}
			stopAtEnd(t, "Valkey", valkey)
			return valkey
		}
		valkey := startValkey()
		var sent atomic.Int32
		upstream := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { sent.Add(1) }))
		t.Cleanup(upstream.Close)
		d := deploy(fmt.Sprintf(`
			rate-limit "%d/24h" { store redis env "REDIS_URL" }
			wrap x { base-url %q; auth none; can get thing { path "/" } }`, budget, upstream.URL),
			"REDIS_URL=redis://:"+password+"@"+addr)

		var limited atomic.Int32
		var calls sync.WaitGroup
		for range budget {
			for _, api := range []toolAPI{d.a, d.b} {
				calls.Go(func() {
					if status, _ := api.post(t, "get_thing", "{}"); status == http.StatusTooManyRequests {
						limited.Add(1)
					}
				})
			}
		}
		calls.Wait()
		if sent.Load() != budget || limited.Load() != budget {
			t.Errorf("%d calls were sent and %d limited, want %d of each", sent.Load(), limited.Load(), budget)
		}

		valkey.Kill()
		status, body := d.a.post(t, "get_thing", "{}")
		if status != http.StatusServiceUnavailable || sent.Load() != budget {
			t.Errorf("with Valkey down: %d %s, and %d calls sent", status, body, sent.Load())
		}
		startValkey()
		d.a.answers(t, "get_thing", http.StatusOK)
		if shown := body + d.logs(); strings.Contains(shown, password) || strings.Contains(shown, addr) {
			t.Errorf("Valkey's URL was shown:\n%s", shown)
		}
	})
}
