//go:build e2e && unix

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcp-beaver/mcp-beaver/cmd/internal/component"
)

const librarySchema = `
	create table books (id bigint primary key, title text unique deferrable initially deferred, added date, shelf_code text default 'NOT-GRANTED');
	insert into books values (9007199254740993, 'Dams', '2020-01-01'), (2, 'Lodges', '2024-01-01');
	create function purge() returns int language sql as 'delete from books; select 1';
	create role librarian login superuser password 'first-password';`

const libraryGuardfile = `
wrap library {
    database pgx { value file %q }
    can list book { sql {
        statement "select id from books where ($1 is null or title = $1) order by id"
        param "title" type="string"
    } }
    can list recent { sql { statement "select title from books where added > ?"; param "since" type="string" } }
    can list type { sql { statement #"""
        select 12345678901234567890.123456789012 n, 'NaN'::numeric nan, true b, null z, '' e,
            '{"a": [18446744073709551617]}'::jsonb j, E'[1,\n2]'::json k, 'hi'::bytea t, '\xff00'::bytea x,
            '2024-01-02 03:04:05.5+02'::timestamptz ts, '{{1,NULL},{3,4}}'::int[] m, array['a,"b', '', 'NULL'] s, '{}'::text[] o,
            1 id, 2 id, 3 id_2
        """# } }
    can list endless { sql { statement "select generate_series(1, 1000000000000) n"; max-rows 2 } }
    can list huge { sql { statement "select repeat('x', $1) from generate_series(1, $2)"; param "size" type="integer"; param "rows" type="integer" } }
    can get purge { sql { statement "select purge()" } }
    can get setting { sql { statement "select current_setting('work_mem') was, set_config('work_mem', '77MB', false)" } }
    can get nap { sql { statement "select pg_sleep(600)" } }
    can get napper { sql { statement "select count(*) n from pg_stat_activity where wait_event = 'PgSleep'" } }
    can create book { sql {
        statement "insert into books (id, title) values ($1, $2)"
        param "id" type="integer"; param "title" type="string"
    } }
}`

func TestPostgres(t *testing.T) {
	t.Parallel()
	eachDeployment(t, func(t *testing.T, deploy func(string, ...string) deployment) {
		addr := freeAddr(t)
		server, err := component.StartPostgres(t.Context(), addr)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(server.Stop)
		sql := func(statements string) {
			if err := server.Exec(t.Context(), statements); err != nil {
				t.Fatal(err)
			}
		}
		sql(librarySchema)
		secretFile := filepath.Join(t.TempDir(), "url")
		connectWith := func(connectionString string) {
			if err := os.WriteFile(secretFile, []byte(connectionString+"\n"), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		as := func(password string) string {
			return (&url.URL{Scheme: "postgres", User: url.UserPassword("librarian", password), Host: addr, Path: "postgres"}).String()
		}
		connectWith(as("first-password"))
		d := deploy(fmt.Sprintf(libraryGuardfile, secretFile))

		t.Run("reads", d.a.readsFromPostgres)
		t.Run("writes", d.a.writesToPostgres)
		t.Run("cancelling stops the statement", func(t *testing.T) {
			napping := func(n int) func() error {
				return func() error {
					if _, body := d.b.post(t, "get_napper", "{}"); !strings.Contains(body, fmt.Sprintf(`{"n":%d}`, n)) {
						return fmt.Errorf("want %d statements running: %s", n, body)
					}
					return nil
				}
			}
			s := goModern.connect(t, target{URL: d.a.url + "/mcp", Token: d.a.token})
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			go s.CallTool(ctx, &mcp.CallToolParams{Name: "get_nap"}) //nolint:errcheck // It is cancelled.
			eventually(t, napping(1))
			cancel()
			eventually(t, napping(0))
		})
		t.Run("the connection string rotates, and is never shown", func(t *testing.T) {
			sql("alter role librarian password 'second-password'")
			var shown strings.Builder
			for connectionString, want := range map[string]string{
				as("wrong-password"):                                         "refused the user or the password",
				as("second-password") + "_missing":                           "no database of that name",
				as("second-password") + "?port=bad":                          "not a valid",
				strings.Replace(as("second-password"), addr, freeAddr(t), 1): "connection refused",
			} {
				connectWith(connectionString)
				d.a.expect(t, "list_book", "{}", http.StatusServiceUnavailable, want)
				_, body := d.a.post(t, "list_book", "{}")
				shown.WriteString(body)
			}
			connectWith(as("second-password"))
			d.a.expect(t, "list_book", "{}", http.StatusOK, `{"id":2}`)
			for _, part := range []string{"-password", "librarian", addr, "postgres_missing"} {
				if strings.Contains(shown.String()+d.logs(), part) {
					t.Errorf("%q was shown:\n%s", part, shown.String())
				}
			}
			sql("select pg_terminate_backend(pid) from pg_stat_activity where usename = 'librarian'")
			d.a.answers(t, "list_book", http.StatusOK)
		})
	})
}

func (a toolAPI) readsFromPostgres(t *testing.T) {
	const ok, failed = http.StatusOK, http.StatusBadGateway
	a.expect(t, "list_book", `{}`, ok, `{"columns":["id"],"rows":[{"id":2},{"id":9007199254740993}],"truncated":false}`)
	a.expect(t, "list_book", `{"title":"Lodges"}`, ok, `"rows":[{"id":2}]`)
	a.expect(t, "list_book", `{"title":"' or ''='"}`, ok, `"rows":[]`)
	a.expect(t, "list_book", `{"title":""}`, ok, `"rows":[]`)
	a.expect(t, "list_book", `{"title":"\u0000"}`, http.StatusBadRequest, "NUL")
	a.expect(t, "list_recent", `{"since":"2023-05-05"}`, ok, `"rows":[{"title":"Lodges"}]`)
	a.expect(t, "list_recent", `{"since":"soon"}`, failed, "invalid input syntax for type date")
	a.expect(t, "list_type", `{}`, ok, `{"n":12345678901234567890.123456789012,"nan":"NaN","b":true,"z":null,"e":"",`+
		`"j":{"a":[18446744073709551617]},"k":[1,2],"t":"hi","x":"\\xff00","ts":"2024-01-02T01:04:05.5Z",`+
		`"m":[[1,null],[3,4]],"s":["a,\"b","","NULL"],"o":[],"id":1,"id_3":2,"id_2":3}`)

	a.expect(t, "list_endless", `{}`, ok, `"rows":[{"n":1},{"n":2}],"truncated":true`)
	a.expect(t, "list_endless", `{}`, ok, `"coverage":{"truncated":true`)
	a.expect(t, "list_huge", `{"size":17000000,"rows":1}`, failed, "over the limit of 16777216 bytes")
	a.expect(t, "list_huge", `{"size":1000000,"rows":100}`, failed, "over the limit of 16777216 bytes")

	a.expect(t, "get_purge", `{}`, failed, "read-only transaction")
	for range 2 {
		a.expect(t, "get_setting", `{}`, ok, `"was":"4MB"`)
	}
}

func (a toolAPI) writesToPostgres(t *testing.T) {
	a.expect(t, "create_book", `{"id":9007199254740995,"title":"Canals"}`, http.StatusOK, `{"rows_affected":1}`)
	a.expect(t, "list_book", `{"title":"Canals"}`, http.StatusOK, `{"id":9007199254740995}`)
	// This one fails only as it commits.
	a.expect(t, "create_book", `{"id":4,"title":"Canals"}`, http.StatusBadGateway, "SQLSTATE 23505")
	if _, body := a.post(t, "create_book", `{}`); !strings.Contains(body, "not-null") || strings.Contains(body, "NOT-GRANTED") {
		t.Errorf("the error must give the rule, and not the row: %s", body)
	}
}
