package postgres

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// script is statements that go to the server in one write. It differs from a
// [pgx.Batch] in two ways. It names no prepared statement, which PgBouncer would
// lose. And it puts a sync before each message that may be long: the server's
// timeout for an idle transaction runs only from a sync to the end of the next
// message, and must also catch a client that freezes halfway through sending.
type script []statement

type statement struct {
	sql    string
	args   []any // each an int64, or a slice of those or of strings
	result *string
}

// add appends a statement, whose first value goes to result if that is set.
func (s *script) add(result *string, sql string, args ...any) {
	*s = append(*s, statement{sql, args, result})
}

// run returns the first error. The statements after it are sent all the same.
func (s script) run(ctx context.Context, conn *pgx.Conn) error {
	pipe := conn.PgConn().StartPipeline(ctx)
	var failure error
	for _, st := range s {
		params := make([][]byte, len(st.args))
		for i, arg := range st.args {
			var err error
			params[i], err = conn.TypeMap().Encode(oid(arg), pgx.BinaryFormatCode, arg, nil)
			failure = cmp.Or(failure, err)
		}
		pipe.SendPrepare("", st.sql, nil)
		if len(params) > 0 {
			pipe.SendPipelineSync()
		}
		pipe.SendQueryPrepared("", params, []int16{pgx.BinaryFormatCode}, nil)
		if failure != nil { // Closing a pipeline before its sync drops the connection, with nothing sent.
			return cmp.Or(failure, pipe.Close())
		}
		pipe.SendPipelineSync()
	}
	failure = pipe.Flush()
	for i := 0; i < len(s) && failure == nil; {
		var next any
		next, failure = pipe.GetResults()
		if rows, ok := next.(*pgconn.ResultReader); ok && failure == nil {
			if s[i].result != nil && rows.NextRow() {
				*s[i].result = string(rows.Values()[0])
			}
			_, failure = rows.Close()
			i++
		}
	}
	return cmp.Or(failure, pipe.Close())
}

func oid(arg any) uint32 {
	switch arg.(type) {
	case []string:
		return pgtype.TextArrayOID
	case []int64:
		return pgtype.Int8ArrayOID
	}
	return pgtype.Int8OID
}
