package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"sync"

	"github.com/assay/assay/adapter/internal/sqlstore"
)

func reader(query func(context.Context, string, ...any) (*sql.Rows, error)) sqlstore.Reader {
	return func(ctx context.Context, text string, args []any, read func(sqlstore.Rows) error) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		// Reads are short, and watching a context costs the driver a goroutine for each.
		rows, err := query(context.WithoutCancel(ctx), text, args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		return cmp.Or(read(rows), rows.Err())
	}
}

// maxStatements is well above the number of shapes that the library's queries have.
const maxStatements = 256

// statements keeps queries prepared until db is closed, since parsing one takes
// longer than running it. Those past the first maxStatements are parsed each time.
type statements struct {
	db       *sql.DB
	mu       sync.Mutex
	prepared map[string]*sql.Stmt
}

func (s *statements) query(ctx context.Context, text string, args ...any) (*sql.Rows, error) {
	stmt, err := s.find(ctx, text)
	switch {
	case err != nil:
		return nil, err
	case stmt == nil:
		return s.db.QueryContext(ctx, text, args...)
	}
	return stmt.QueryContext(ctx, args...)
}

func (s *statements) find(ctx context.Context, text string) (*sql.Stmt, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if stmt := s.prepared[text]; stmt != nil || len(s.prepared) >= maxStatements {
		return stmt, nil
	}
	stmt, err := s.db.PrepareContext(ctx, text)
	if err == nil {
		s.prepared[text] = stmt
	}
	return stmt, err
}
