package acceptance

import (
	"fmt"
	"slices"
	"testing"

	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

func TestACallToAServerThatIsDownIsAudited(t *testing.T) {
	r := newRig(t)
	r.configure(files{
		"config.yaml":    `mcp: {unset: {url: "${GATEWAY_TEST_UNSET}"}, gone: {pushed: absent}, mail: {url: "http://127.0.0.1/mcp", credential: mail}}`,
		"agents/desk.md": agentFile("tools: ['*']"),
	})
	desk := r.actor(r.worker("w", impatient), "default/desk")
	holds(t, desk.call("unset__typed-by-the-caller", "{}"), "is down")
	holds(t, desk.call("gone__read", "{}"), "is down")
	holds(t, desk.call("mail__connect", "{}"), "holds no secret")
	var got []string
	r.eventually("all three are recorded", func() bool {
		got = nil
		for _, record := range r.audit(&beaverv1.ListAuditRequest{Kind: "call"}) {
			got = append(got, fmt.Sprintf("%s:%s:%s:%t", record.GetServer(), record.GetAction(), record.GetDecision(), record.GetActor() != ""))
		}
		return len(got) == 3
	})
	slices.Sort(got)
	equal(t, fmt.Sprint(got), "[absent::unavailable:true mail:connect:refused:true unset::unavailable:true]")
}

func TestARuleFollowsAToolIntoItsGroup(t *testing.T) {
	r := newRig(t)
	api := r.mcpServer(nil)
	manifest := fmt.Sprintf("version: '1.0'\nserver: {name: depot}\nsettings: {exposition: grouped}\nconnections: {api: {type: rest, base_url: %q}}\ntools:", api.url)
	for _, name := range []string{"denied", "barred", "asked", "gated", "dropped", "free"} {
		manifest += fmt.Sprintf("\n- {name: %s, tag: all, description: D, execute: {connection: api, method: GET, path: /}}", name)
	}
	must(r.admin.Push(t.Context(), &beaverv1.PushRequest{Sources: &beaverv1.Sources{Entry: &beaverv1.File{Name: "vurb.yaml", Content: []byte(manifest)}}}))
	r.configure(files{
		"config.yaml":    "mcp: {d: {pushed: depot, gated: [gated], except: [dropped]}}",
		"agents/desk.md": agentFile("tools: [d/*]", "policy: {deny: [d/denied, depot/barred], ask: [d/asked]}"),
	})
	desk := r.actor(r.worker("w", impatient), "default/desk")
	for action, words := range map[string]string{"denied": "policy denies", "barred": "policy denies", "asked": "held", "gated": "held", "dropped": "not offered"} {
		holds(t, desk.call("d__all", `{"action":"`+action+`"}`), words)
	}
	lacks(t, desk.call("d__all", `{"action":"free"}`), "was not run")

	r.configure(files{"config.yaml": "mcp: {d: {pushed: depot}}", "agents/desk.md": agentFile("tools: [d/*]", "policy: {deny: [depot/all]}")})
	holds(t, desk.call("d__all", `{"action":"free"}`), "policy denies")
}
