package postgres_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/postgres"
)

func TestScan(t *testing.T) {
	for _, c := range []struct {
		text, rewritten string
		placeholders    int
		reads           bool
	}{
		{"select 1", "", 0, true},
		{" ((SELECT $2, $1, $2)); -- done\n", "", 2, true},
		{"select ?, ? limit?", "select $1, $2 limit $3", 3, true},
		{"select ?as x", "select $1 as x", 1, true},
		{"select data ? 'k' from t where id = $1", "", 1, true},
		{`select '?;''$1', "?;""$1", a$1`, "", 0, true},
		{`select '\', ?`, `select '\', $1`, 1, true},
		{`select E'\'?;', e'\\', ?`, `select E'\'?;', e'\\', $1`, 1, true},
		{"select E'a' -- more\n '\\';?'", "", 0, true},
		{`select date'\', $1`, "", 1, true},
		{"select $$ $1; ' $$, $é$ $$ ? $é$", "", 0, true},
		{"/* a /* ; */ ? */ select -- ;?\r$1", "", 1, true},
		{"with x as (select 'delete', updated_at, \"drop\") table x", "", 0, true},
		{"with x as (DELETE from t returning *) select * from x", "", 0, false},
		{"update t set a = ?", "update t set a = $1", 1, false},
		{"selector", "", 0, false},
	} {
		got, err := postgres.Scan(c.text)
		want := postgres.Statement{Text: cmp.Or(c.rewritten, c.text), Placeholders: c.placeholders, Reads: c.reads}
		if err != nil || got.Text != want.Text || got.Placeholders != want.Placeholders || got.Reads != want.Reads {
			t.Errorf("%q: got %+v, %v; want %+v", c.text, got, err, want)
		}
	}
}

func TestScanRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"":                             "open with a word",
		"-- select":                    "open with a word",
		"? select":                     "open with a word",
		"e'x'":                         "open with a word",
		"select 1; delete from t":      "one statement",
		`select '\'; delete from t --`: "one statement",
		"select $1, $3":                "$3 but no $2",
		"select $0":                    "no $1",
		"select $99999999999999999999": "no $1",
		"select 'a":                    "never closed",
		`select E'a\'`:                 "never closed",
		"select $a$ $b$":               "never closed",
		"select /* /* */ 1":            "never closed",
	} {
		if _, err := postgres.Scan(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
