package acceptance

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mcp-beaver/mcp-beaver/dataplane"
	"github.com/mcp-beaver/mcp-beaver/engine/ir"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient"
	"github.com/mcp-beaver/mcp-beaver/engine/mcpclient/mcptest"
	"github.com/mcp-beaver/mcp-beaver/engine/pipeline"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const commandToken = "first-line-7f3a9c\nsecond-line-7f3a9c"

// The test binary is also the command that these tests run.
func init() {
	if os.Getenv("ACT_AS_MCP_COMMAND") == "" {
		return
	}
	fmt.Println("A banner, which is no message.")
	fmt.Fprintln(os.Stderr, "starting with", os.Getenv("TOKEN"))
	upstream := notes(mcptest.Legacy)
	upstream.Handle = func(r *mcptest.Request) bool {
		switch {
		case r.Params.Name == "a":
			replyOfSize(r)
		case string(r.Params.Arguments) == `{"x":"die"}`:
			os.Exit(3)
		case r.Params.Name == "b":
			r.Reply(fmt.Sprintf(`{"content":[{"type":"text","text":%q}]}`, os.Getenv("TOKEN")+"|"+os.Getenv("BEAVER_TOKEN")))
		default:
			return false
		}
		return true
	}
	upstream.ServeLines(os.Stdin, os.Stdout)
	os.Exit(0)
}

var withCommands = configured(func(c *dataplane.Config) { c.Commands = new(mcpclient.Commands) })

// loadCommand allows a and b of a shell script, in which $0 is the server. The script
// runs in dir.
func (r *rig) loadCommand(dir, script string) {
	r.t.Helper()
	self, _ := os.Executable()
	text := ir.Text
	token := &beaverv1.Template{Parts: []*beaverv1.TemplatePart{{Kind: &beaverv1.TemplatePart_Value{Value: ir.Value("literal", commandToken)}}}}
	command := &beaverv1.McpCommand{
		Program: text("sh"), Arguments: []*beaverv1.Template{text("-c"), text(script), text(self)}, Directory: text(dir),
		Environment: []*beaverv1.NamedTemplate{{Name: "ACT_AS_MCP_COMMAND", Value: text("1")}, {Name: "GORACE", Value: text("atexit_sleep_ms=0")}, {Name: "TOKEN", Value: token}},
	}
	policy := &beaverv1.Policy{Upstreams: []*beaverv1.Upstream{
		{Name: "u", Kind: &beaverv1.Upstream_Mcp{Mcp: &beaverv1.McpUpstream{Transport: &beaverv1.McpUpstream_Command{Command: command}}}},
	}}
	for _, name := range []string{"a", "b"} {
		policy.Tools = append(policy.Tools, &beaverv1.Tool{Name: name, Action: &beaverv1.Tool_Mcp{Mcp: &beaverv1.McpCall{Upstream: "u", Name: name}}})
	}
	server, err := r.worker.Load(dataplane.Definition{Definition: pipeline.Definition{Name: "test", Policy: policy}, Public: true})
	if err != nil {
		r.t.Fatal(err)
	}
	r.worker.Swap(dataplane.State{Servers: map[string]*dataplane.Server{"test": server}, Root: "test"})
}

func notedPids(dir string) []string {
	pids, _ := os.ReadFile(filepath.Join(dir, "pids"))
	return strings.Fields(string(pids))
}

// anyRuns takes an orphan that only waits for init to reap it as gone. A child of ours must be reaped.
func anyRuns(pids []string) bool {
	return slices.ContainsFunc(pids, func(pid string) bool {
		number, _ := strconv.Atoi(pid)
		stat, _ := os.ReadFile("/proc/" + pid + "/stat")
		orphan := bytes.Contains(stat, []byte(") Z ")) && !bytes.Contains(stat, fmt.Appendf(nil, ") Z %d ", os.Getpid()))
		return syscall.Kill(number, 0) == nil && !orphan
	})
}

func TestACommandNeedsPermission(t *testing.T) {
	r, dir := serve(t, twoTools, ok), t.TempDir()
	r.loadCommand(dir, `echo $$ >> pids`)
	r.fails("a", `{}`, 503, "runs no commands")
	equal(t, len(notedPids(dir)), 0)
}

func TestACommandIsBoundedMaskedAndRestarted(t *testing.T) {
	t.Setenv("BEAVER_TOKEN", "our own")
	r, dir := serve(t, twoTools, ok, withCommands, withSmallReplies), t.TempDir()
	r.loadCommand(dir, `echo $$ >> pids; exec "$0"`)
	r.boundsReplies()
	equal(t, r.succeeds("b", `{}`).text(), "<redacted>|")
	equal(t, len(notedPids(dir)), 1)

	r.fails("b", `{"x":"die"}`, 502, "may still have acted: its command has ended (exit status 3)")
	r.succeeds("b", `{}`)
	equal(t, len(notedPids(dir)), 2)
	holds(t, r.logged(), "starting with")
	lacks(t, r.logged(), "7f3a9c")
}

func TestCallsDoNotHurryACommandsRestart(t *testing.T) {
	t.Parallel()
	r, dir, start := serve(t, twoTools, ok, withCommands), t.TempDir(), time.Now()
	r.loadCommand(dir, `echo $$ >> pids; test -e mended && exec "$0"; exit 7`)
	for range 20 {
		r.fails("b", `{}`, 503, "no call was sent")
	}
	if starts := len(notedPids(dir)); starts > 1+int(time.Since(start).Seconds()) {
		t.Errorf("it was started %d times in %v", starts, time.Since(start))
	}
	r.fails("b", `{}`, 503, "exit status 7")
	if err := os.WriteFile(filepath.Join(dir, "mended"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	comesTrue(t, "it recovers", func() bool { return !r.call("b", `{}`).IsError })
}

func TestTwentyReloadsLeaveNothingBehind(t *testing.T) {
	r, dir := serve(t, twoTools, notes(mcptest.Legacy).ServeHTTP, withCommands), t.TempDir()
	// The first ignores the end of its input and SIGTERM. Each has a child that does too.
	for i := range 20 {
		script := fmt.Sprintf(`trap '' TERM; sleep 600 & echo $$ $! >> pids; "$0" %d; test %[1]d = 0 && wait`, i)
		for range 2 {
			r.loadCommand(dir, script)
			r.succeeds("b", `{}`)
		}
	}
	equal(t, len(notedPids(dir)), 2*20)
	equal(t, anyRuns(notedPids(dir)), true)
	for i := range 20 {
		r.load(strings.Replace(twoTools, "/mcp", "/"+strconv.Itoa(i), 1))
		r.succeeds("b", `{}`)
	}
	r.worker.Swap(dataplane.State{})
	comesTrue(t, "every process is gone", func() bool { return !anyRuns(notedPids(dir)) })
	comesTrue(t, "every goroutine is gone", func() bool {
		var stacks bytes.Buffer
		_ = pprof.Lookup("goroutine").WriteTo(&stacks, 1)
		return !strings.Contains(stacks.String(), "engine/mcpclient") && !strings.Contains(stacks.String(), "backend/proxy")
	})
}
