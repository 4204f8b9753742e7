package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"mcp-beaver": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("GORACE", "atexit_sleep_ms=0") // The race detector otherwise adds a second to every command.
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"freeaddr": freeAddr, "upstream": echoUpstream, "post": post, "await": await, "hangup": hangUp,
		},
	})
}

// freeaddr VAR sets a variable to a loopback address that is not in use.
func freeAddr(ts *testscript.TestScript, _ bool, args []string) {
	addr, err := component.FreeAddr()
	ts.Check(err)
	ts.Setenv(args[0], addr)
}

// upstream VAR starts a server that answers with each request's line and body.
func echoUpstream(ts *testscript.TestScript, _ bool, args []string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_ = json.NewEncoder(w).Encode(strings.TrimSpace(r.Method + " " + r.RequestURI + " " + string(body)))
	}))
	ts.Defer(server.Close)
	ts.Setenv(args[0], server.URL)
}

func send(url, body string) (string, error) {
	response, err := http.Post(url, "application/json", strings.NewReader(body))
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s\n", response.StatusCode, reply), err
}

// post URL BODY prints the status and the body of the reply.
func post(ts *testscript.TestScript, _ bool, args []string) {
	reply, err := send(args[0], args[1])
	ts.Check(err)
	fmt.Fprint(ts.Stdout(), reply)
}

// await URL waits until a POST of {} there gets status 200.
func await(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(component.Await(context.Background(), func(context.Context) error {
		reply, err := send(args[0], "{}")
		if err == nil && !strings.HasPrefix(reply, "200 ") {
			return fmt.Errorf("it answered %s", reply)
		}
		return err
	}))
}

// hangup sends SIGHUP to every background command.
func hangUp(ts *testscript.TestScript, _ bool, _ []string) {
	for _, cmd := range ts.BackgroundCmds() {
		ts.Check(cmd.Process.Signal(syscall.SIGHUP))
	}
}
