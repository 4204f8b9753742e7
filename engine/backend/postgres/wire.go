package postgres

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/mcp-beaver/mcp-beaver/engine/buffer"
	"github.com/mcp-beaver/mcp-beaver/engine/call"
)

var (
	errUntyped = errors.New("the server cannot infer a parameter's type")
	errCopy    = errors.New("a grant cannot COPY to or from the client")
)

// run speaks the protocol itself, because pgx's own queries cannot ask the server
// to stop after so many rows. A read, transaction and all, is one round trip.
func (x *exchange) run(ctx context.Context, pooled *pgxpool.Conn, claim *buffer.Claim, types []uint32) (*call.Reply, error) {
	conn := pooled.Conn().PgConn()
	stop := context.AfterFunc(ctx, func() { _ = conn.Conn().SetDeadline(time.Now()) })
	a := answer{conn: conn, claim: claim, maxBytes: x.maxReply}
	if x.statement.GetReads() {
		a.table = &table{types: pooled.Conn().TypeMap(), maxRows: x.statement.GetMaxRows()}
	}
	err := x.send(conn.Frontend(), types)
	if err == nil {
		err = a.receive(ctx)
	}
	if err == nil && a.table != nil {
		err = (&answer{conn: conn}).receive(ctx) // The rollback's.
	}
	if interrupted := !stop(); interrupted || err != nil {
		go abandon(pooled.Hijack().PgConn())
	}
	switch {
	case a.refusal != nil:
		return nil, a.refusal
	case err != nil:
		return nil, err
	case a.table != nil:
		return &call.Reply{Body: a.table.finish(), ContentType: "application/json", Truncated: a.table.truncated}, nil
	}
	return &call.Reply{Body: fmt.Appendf(nil, `{"rows_affected":%s}`, a.affected), ContentType: "application/json"}, nil
}

func (x *exchange) send(wire *pgproto3.Frontend, types []uint32) error {
	wire.SetMaxBodyLen(int(min(max(x.maxReply, 1<<16), math.MaxInt32)))
	var maxRows uint32
	if x.statement.GetReads() {
		maxRows = x.statement.GetMaxRows() + 1 // The extra row shows that there are more.
		wire.SendParse(&pgproto3.Parse{Query: "begin read only"})
		wire.SendBind(&pgproto3.Bind{})
		wire.SendExecute(&pgproto3.Execute{})
	}
	// Unnamed statements survive a change of schema, and a connection pooler.
	wire.SendParse(&pgproto3.Parse{Query: x.statement.GetText(), ParameterOIDs: types})
	wire.SendBind(&pgproto3.Bind{Parameters: x.values})
	wire.SendDescribe(&pgproto3.Describe{ObjectType: 'P'})
	wire.SendExecute(&pgproto3.Execute{MaxRows: maxRows})
	wire.SendSync(&pgproto3.Sync{})
	if x.statement.GetReads() {
		wire.SendQuery(&pgproto3.Query{String: "rollback"})
	}
	return wire.Flush()
}

// answer gathers what the server says up to its next ReadyForQuery.
type answer struct {
	conn     *pgconn.PgConn
	claim    *buffer.Claim
	maxBytes int64

	// table is nil when rows are not wanted.
	table    *table
	affected string
	refusal  error
}

// receive fails only when the connection cannot be used again.
func (a *answer) receive(ctx context.Context) error {
	for {
		// A deadline interrupts this, which costs less than watching ctx for each row.
		message, err := a.conn.ReceiveMessage(context.Background())
		switch message := message.(type) {
		case *pgproto3.RowDescription:
			if a.table != nil {
				a.table.begin(message.Fields)
			}
		case *pgproto3.DataRow:
			if a.table != nil {
				err = a.add(ctx, message.Values)
			}
		case *pgproto3.CommandComplete:
			a.affected = rowCount(string(message.CommandTag))
		case *pgproto3.ErrorResponse:
			a.refusal = pgconn.ErrorResponseToPgError(message)
			if (message.Code == "42P18" || message.Code == "42P08") && message.Where == "" {
				a.refusal = errors.Join(a.refusal, errUntyped)
			}
		case *pgproto3.CopyInResponse, *pgproto3.CopyOutResponse:
			return errCopy
		case *pgproto3.ReadyForQuery:
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (a *answer) add(ctx context.Context, values [][]byte) error {
	a.table.add(values)
	if int64(len(a.table.json)) > a.maxBytes {
		return buffer.ErrTooLarge
	}
	return a.claim.Grow(ctx, int64(cap(a.table.json)))
}

// rowCount reads a tag such as "UPDATE 3". One such as "CALL" has no count.
func rowCount(tag string) string {
	last := tag[strings.LastIndexByte(tag, ' ')+1:]
	if _, err := strconv.ParseUint(last, 10, 64); err != nil {
		return "null"
	}
	return last
}

// abandon stops the statement too, which a server would run on after a hang-up.
func abandon(conn *pgconn.PgConn) {
	ctx, cancel := context.WithTimeout(context.Background(), connectTimeout)
	defer cancel()
	if !conn.IsClosed() {
		_ = conn.CancelRequest(ctx) // Nobody is waiting to hear how it went.
	}
	_ = conn.Close(ctx)
}
