package guardfile

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/mcp-beaver/mcp-beaver/engine/backend/postgres"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

const (
	defaultMaxRows = 200
	mostMaxRows    = 10_000
)

var destructiveWord = regexp.MustCompile(`(?i)\b(delete|truncate|drop)\b`)

func (g *inlineGrant) sql(n *node) {
	action := &beaverv1.SqlStatement{Upstream: databaseUpstream, MaxRows: defaultMaxRows}
	var statement *postgres.Statement
	n.read(
		needed(once("statement", func(n *node) {
			scanned, err := postgres.Scan(n.word(`"SELECT ..."`))
			if err == nil {
				statement = &scanned
			} else if !n.failed {
				n.errorf("%v", err)
			}
		})),
		many("param", func(n *node) {
			input := &beaverv1.Property{Name: n.name(), Required: n.flag("required"), Schema: annotate(n, scalar(n, typeWord(n, scalarTypes)))}
			g.declare(g.grant, n, input)
			action.Arguments = append(action.Arguments, input.GetName())
		}),
		once("max-rows", func(n *node) {
			if n.readArgs = true; len(n.Args) != 1 {
				n.errorf("`max-rows` takes one number; write `max-rows 200`")
				return
			}
			action.MaxRows = n.wholeNumber(n.Args[0], "max-rows", 1, mostMaxRows)
		}),
	)
	g.tool.Action = &beaverv1.Tool_Sql{Sql: action}
	if !g.inWrap["database"] {
		n.errorf("`sql` needs a database; add `database pgx { value env \"DATABASE_URL\" }` to the `wrap`")
	}
	if statement == nil {
		return
	}
	if statement.Placeholders != len(action.GetArguments()) {
		n.errorf("the statement has %d placeholders and %d `param` nodes; declare one `param` for each, in order", statement.Placeholders, len(action.GetArguments()))
	}
	if methodOf(g.verb) == http.MethodGet && !statement.Reads {
		n.errorf("`%s` is a reading verb, and this statement may write; choose a verb such as `edit`", g.verb)
	}
	action.Text, action.Reads = statement.Text, statement.Reads
	destroys := methodOf(g.verb) == http.MethodDelete || destructiveWord.MatchString(statement.Text)
	g.tool.Hints = &beaverv1.Hints{ReadOnly: statement.Reads, Destructive: destroys && !statement.Reads, OpenWorld: true}
	g.reads, g.operation = statement.Reads, "SQL "+strings.Join(strings.Fields(strings.ToLower(statement.Text)), " ")
	for _, write := range statement.Writes {
		g.effects = append(g.effects, effect{write.Verb, write.Table})
	}
}
