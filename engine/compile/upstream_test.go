package compile_test

import (
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/compile"
)

func TestBadUpstreamFlagsAreRefusedWithoutRepeatingASecret(t *testing.T) {
	const client = "name=n,token-url=https://id.invalid/t,client-id=c,"
	list := func(values ...string) []string { return values }
	for _, c := range []struct {
		flags compile.Upstream
		want  string
	}{
		{compile.Upstream{URL: "notes.invalid/hunter2"}, "not an absolute"},
		{compile.Upstream{URL: "https://me:hunter2@notes.invalid"}, "password"},
		{compile.Upstream{Tools: list(" a ")}, "given twice"},
		{compile.Upstream{Tools: list(" ")}, "is empty"},
		{compile.Upstream{Tools: list("get_*")}, "named exactly"},
		{compile.Upstream{Headers: list("X-Key=hunter2")}, "needs a reference"},
		{compile.Upstream{Headers: list("X-Key: hunter2={env:A}")}, "NAME=TEMPLATE"},
		{compile.Upstream{Headers: list("X-Key=hunter2\n{env:A}")}, "one line"},
		{compile.Upstream{Headers: list("X-Key=hunter2}{env:A}")}, "braces"},
		{compile.Upstream{Headers: list("X-Key={hunter2}")}, "a reference is"},
		{compile.Upstream{Headers: list("X-Key={env:A}", "x-key={env:B}")}, "twice"},
		{compile.Upstream{Headers: list("X-Key={oauth2:n}")}, "no --oauth2-client"},
		{compile.Upstream{OAuthClients: list(client + "client-secret=hunter2")}, "as a reference"},
		{compile.Upstream{OAuthClients: list(client + "client-secret={literal:hunter2},auth-style=x")}, "basic"},
		{compile.Upstream{OAuthClients: list(client + "hunter2")}, "takes only"},
		{compile.Upstream{Pins: list("a=hunter2")}, "TOOL.ARG=VALUE"},
		{compile.Upstream{Pins: list("a.x=hunter2", "a.x=other")}, "two different values"},
	} {
		if c.flags.Tools = append(c.flags.Tools, "a"); c.flags.URL == "" {
			c.flags.URL = "https://notes.invalid/hunter2"
		}
		if _, err := c.flags.Compile(); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v gave %v, want %q", c.flags, err, c.want)
		}
	}
}
