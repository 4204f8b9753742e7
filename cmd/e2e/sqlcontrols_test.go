//go:build e2e && linux

package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

const staffGuardfile = `
wrap staff {
    database pgx { value file %q }
    can list person { sql { statement #"select 1 id, 'Ann' as name, 'PAY-1' salary, '{"pin":"PIN-1","city":"Oslo"}'::jsonb home"# } }
    can list name { sql { statement "select 1 id, 'Ann' as name, 'PAY-1' salary" } }
    can get nap { sql { statement "select pg_sleep(600)" } }
    can get napper { sql { statement "select count(*) n from pg_stat_activity where wait_event = 'PgSleep'" } }
    can get fault { sql { statement "select 1/0" } }
    can get reply { sql { statement "select repeat('x', $1) || 'the-end' t"; param "size" type="integer" } }
}
redact "*" { path "*.salary" "*.pin" }
select "list_name" { path "rows[].{name, salary}" }
timeout "get_nap" after="200ms"
circuit-breaker threshold=2 reset="2s"`

func TestSoakControlsAndLimitsBindSQLTools(t *testing.T) {
	t.Parallel()
	database, addr, dir := freeAddr(t), freeAddr(t), t.TempDir()
	server, err := component.StartPostgres(t.Context(), database)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	if err := server.Exec(t.Context(), "create role clerk login superuser password 'clerks-password'"); err != nil {
		t.Fatal(err)
	}
	connectTo := func(addr string) string {
		return writeFile(t, filepath.Join(dir, "url"), "postgres://clerk:clerks-password@"+addr+"/postgres")
	}
	guardfile := writeFile(t, filepath.Join(dir, "staff.mcp.kdl"), fmt.Sprintf(staffGuardfile, connectTo(database)))
	process := start(t, "serve", component.Beaver.Command(t.Context(), append([]string{"serve", guardfile, "--http", addr}, loweredSizes()...)...),
		component.Answers("http://"+addr+"/healthz"))
	at := toolAPI{url: "http://" + addr}

	for tool, want := range map[string]string{"list_person": `"Oslo"`, "list_name": `"result":[{"name":"Ann","salary":"`} {
		if _, body := at.post(t, tool, `{}`); !strings.Contains(body, want) || strings.Contains(body, "PAY-1") || strings.Contains(body, "PIN-1") {
			t.Errorf("%s gave %s", tool, body)
		}
	}
	for _, size := range []int{maxReply, 16 * maxReply} {
		at.expect(t, "get_reply", fmt.Sprintf(`{"size":%d}`, size), http.StatusBadGateway, overLimit(maxReply))
		at.expect(t, "get_reply", fmt.Sprintf(`{"size":%d}`, maxReply-100), http.StatusOK, endMark)
	}
	neverOver(t, process.Pid(), 300)

	for range 3 { // A statement's own error says nothing against the database.
		at.expect(t, "get_fault", `{}`, http.StatusBadGateway, "division by zero")
	}
	for range 2 {
		at.expect(t, "get_nap", `{}`, http.StatusGatewayTimeout, "time limit of 200ms")
	}
	at.expect(t, "list_name", `{}`, http.StatusServiceUnavailable, "circuit breaker is open")
	eventually(t, func() error {
		if _, body := at.post(t, "get_napper", `{}`); !strings.Contains(body, `{"n":0}`) {
			return fmt.Errorf("the statements have not stopped: %s", body)
		}
		return nil
	})
	connectTo(freeAddr(t))
	for _, want := range []string{"connection refused", "connection refused", "circuit breaker is open"} {
		at.expect(t, "list_name", `{}`, http.StatusServiceUnavailable, want)
	}
	connectTo(database)
	at.answers(t, "list_name", http.StatusOK)
}
