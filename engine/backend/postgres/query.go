package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
	"github.com/mcp-beaver/mcp-beaver/engine/rawjson"
	"github.com/mcp-beaver/mcp-beaver/engine/shape"
	beaverv1 "github.com/mcp-beaver/mcp-beaver/proto/beaver/v1"
)

var typeOIDs = map[beaverv1.Type]uint32{
	beaverv1.Type_TYPE_STRING:  pgtype.TextOID,
	beaverv1.Type_TYPE_BOOLEAN: pgtype.BoolOID,
	beaverv1.Type_TYPE_INTEGER: pgtype.Int8OID,
	beaverv1.Type_TYPE_NUMBER:  pgtype.NumericOID,
}

// query is the backend of one tool.
type query struct {
	database  *Database
	statement *beaverv1.SqlStatement
	maxReply  int64
	// The server infers the parameters' types, so that a string can be a date or
	// a uuid. Where it cannot, as in `$1 is null or ...`, it is told the declared ones.
	declaredTypes []uint32
	needsTypes    atomic.Bool
}

// NewQuery prepares a tool whose action is a SQL statement.
func NewQuery(database *Database, tool *beaverv1.Tool, maxReply int64) (call.Backend, error) {
	statement := tool.GetSql()
	if statement.GetReads() && statement.GetMaxRows() == 0 {
		return nil, errors.New("its statement reads, but has no row limit")
	}
	types := map[string]uint32{}
	for _, property := range tool.GetInput().GetProperties() {
		types[property.GetName()] = typeOIDs[property.GetSchema().GetType()]
	}
	q := &query{database: database, statement: statement, maxReply: maxReply}
	for _, name := range statement.GetArguments() {
		q.declaredTypes = append(q.declaredTypes, types[name])
	}
	return q, nil
}

// Plan binds the arguments.
func (q *query) Plan(c *call.Call) (call.Exchange, error) {
	x := &exchange{query: q, call: c, values: make([][]byte, len(q.statement.GetArguments()))}
	for i, name := range q.statement.GetArguments() {
		value := c.Arguments.Get(name)
		if value == nil || rawjson.Kind(value) == 'n' {
			continue
		}
		text := rawjson.Text(value)
		if strings.ContainsRune(text, 0) {
			return nil, call.Failf(call.BadArguments, "argument %q holds a NUL character, which PostgreSQL does not take", name)
		}
		x.values[i] = []byte(text)
	}
	return x, nil
}

// exchange is one call's statement.
type exchange struct {
	*query
	call *call.Call
	// values are in PostgreSQL's text format, with nil for NULL.
	values [][]byte
}

// Describe returns the statement and its bound values, with secrets masked.
func (x *exchange) Describe() string {
	var text strings.Builder
	if x.statement.GetReads() {
		fmt.Fprintf(&text, "-- read-only, at most %d rows\n", x.statement.GetMaxRows())
	}
	text.WriteString(x.statement.GetText())
	for i, name := range x.statement.GetArguments() {
		value := "NULL"
		if x.values[i] != nil {
			value = string(x.call.Arguments.Get(name))
		}
		fmt.Fprintf(&text, "\n-- $%d = %s", i+1, x.call.Secrets.MaskError(value, len(value)))
	}
	return text.String()
}

// Perform runs the statement. It sends it a second time only if the first did not parse.
func (x *exchange) Perform(ctx context.Context, claim *buffer.Claim) (*call.Reply, error) {
	pool, err := x.database.use(ctx)
	if err != nil {
		return nil, err
	}
	defer pool.users.Done()
	x.call.Secrets.Add(pool.connectionString)
	x.call.Secrets.Add(pool.password)
	x.call.Secrets.AddForErrors(pool.names...)

	conn, err := pool.Acquire(ctx)
	if err != nil {
		return nil, call.Failf(call.Unavailable, "cannot connect to the database: %s", whyNotConnected(err))
	}
	defer conn.Release()

	var types []uint32
	if x.needsTypes.Load() {
		types = x.declaredTypes
	}
	reply, err := x.run(ctx, conn, claim, types)
	if types == nil && errors.Is(err, errUntyped) {
		if reply, err = x.run(ctx, conn, claim, x.declaredTypes); err == nil {
			x.needsTypes.Store(true)
		}
	}
	if err != nil {
		return nil, x.failure(err)
	}
	return reply, nil
}

func (x *exchange) failure(err error) error {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Its detail is left out: that quotes whole rows, with columns that no grant shows.
		words := x.call.Secrets.MaskError(refusal.Message, shape.MaxExplanation)
		return call.Failf(call.UpstreamFailed, "the statement failed: %s (SQLSTATE %s)", words, refusal.Code)
	}
	doubt := "; the statement may still have taken effect"
	if x.statement.GetReads() {
		doubt = ""
	}
	if _, ok := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); ok || errors.Is(err, buffer.ErrTooLarge) {
		return call.Failf(call.UpstreamFailed, "the statement's rows are over the limit of %d bytes%s", x.maxReply, doubt)
	}
	if errors.Is(err, errCopy) {
		return call.Failf(call.UpstreamFailed, "%v", err)
	}
	return call.Failf(call.UpstreamFailed, "the connection to the database broke%s", doubt)
}
