package acceptance

import (
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/control"
	"github.com/mcp-beaver/mcp-beaver/dataplane/fleet"
)

func TestAnAgentAtTheWrongAddressIsToldItsOwn(t *testing.T) {
	r := newRig(t)
	w := r.worker("w")
	r.configure(files{"config.yaml": "org: acme", "agents/desk.md": agentFile(`tools: ["*"]`)})
	token := r.token("agent:desk").GetSecret()
	for _, id := range []string{"desk", "acme/desk", "acme%2Fother"} {
		got := send(http.MethodPost, w.url+"/agents/"+id+"/mcp", token, "{}")
		equal(t, got.status, http.StatusForbidden)
		holds(t, got, "/agents/acme%2Fdesk/")
	}
}

type lastLine struct{ atomic.Value }

func (l *lastLine) Write(line []byte) (int, error) { l.Store(string(line)); return len(line), nil }

func TestAWorkerThatCannotReachItsControlPlaneLogsWhatToCheck(t *testing.T) {
	r, logged := newRig(t), new(lastLine)
	r.worker("w", func(c *fleet.Config) {
		c.Explain, c.Worker.Log = control.Explain, slog.New(slog.NewTextHandler(logged, nil))
	})
	r.stop()
	r.eventually("the log names the flag", func() bool { return strings.Contains(logged.Load().(string), "--control gives its address") })
}
