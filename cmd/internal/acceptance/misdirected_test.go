package acceptance

import (
	"net/http"
	"testing"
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
