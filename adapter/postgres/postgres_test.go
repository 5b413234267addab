package postgres_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/postgres"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/internal/dev/testenv"
)

func put(key string) assay.Write {
	return assay.Write{Record: assay.Record{Kind: "k", Key: key, Value: []byte("1"), Version: assay.NewVersion()}}
}

func TestOnARealServer(t *testing.T) {
	pool, err := pgxpool.New(t.Context(), testenv.Postgres(t)+"&pool_max_conns=8")
	require.NoError(t, err)
	defer pool.Close()

	stores, queues := make([]*postgres.Store, 4), make([]*postgres.Queue, 4)
	var starting sync.WaitGroup
	for i := range stores {
		starting.Go(func() {
			var err error
			stores[i], err = postgres.NewStore(t.Context(), pool)
			assert.NoError(t, err, "processes that start together all migrate")
			queues[i], err = postgres.NewQueue(t.Context(), pool, nil)
			assert.NoError(t, err, "processes that start together all migrate")
		})
	}
	starting.Wait()
	require.False(t, t.Failed())
	s := stores[0]
	count := func(sql string) (n int) {
		require.NoError(t, pool.QueryRow(t.Context(), "SELECT count(*) FROM "+sql).Scan(&n))
		return n
	}

	t.Run("Example", func(t *testing.T) {
		t.Setenv("DATABASE_URL", pool.Config().ConnString())
		assert.Equal(t, "queued <nil>\n", testenv.Output(t, ExampleStore_Tx))
	})
	t.Run("Store", func(t *testing.T) { assaytest.TestStore(t, func(*testing.T) assay.Store { return s }) })
	t.Run("Queue", func(t *testing.T) { assaytest.TestQueue(t, func(*testing.T) assay.Queue { return queues[0] }) })

	t.Run("HostTransaction", func(t *testing.T) {
		_, err := pool.Exec(t.Context(), "CREATE TABLE orders (id int)")
		require.NoError(t, err)
		for want := range 2 {
			tx, err := pool.Begin(t.Context())
			require.NoError(t, err)
			require.NoError(t, s.Tx(tx).Commit(t.Context(), put("a")))
			assert.Equal(t, assay.KindConflict, assay.KindOf(s.Tx(tx).Commit(t.Context(), put("b"), put("a"))))
			_, err = tx.Exec(t.Context(), "INSERT INTO orders SELECT 1 WHERE current_setting('enable_seqscan') = 'on'")
			require.NoError(t, err)
			end := []func(context.Context) error{tx.Rollback, tx.Commit}[want]
			require.NoError(t, end(t.Context()))
			assert.Equal(t, []int{want, want}, []int{count("orders"), count("assay_records WHERE kind = 'k'")})
		}
	})

	t.Run("ExpiredRecordsAreDeleted", func(t *testing.T) {
		w := put("old")
		w.Record.Expires, w.Record.Labels = time.Now().Add(-time.Hour), map[string]string{"a": "b"}
		require.NoError(t, stores[1].Commit(t.Context(), w))
		assert.Zero(t, count("assay_records WHERE key = 'old'")+count("assay_labels WHERE key = 'old'"))
	})

	t.Run("NewerSchemaIsRefused", func(t *testing.T) {
		_, err := pool.Exec(t.Context(), "INSERT INTO assay_migrations VALUES (99)")
		require.NoError(t, err)
		_, err = postgres.NewStore(t.Context(), pool)
		assert.ErrorContains(t, err, "upgrade assay")
	})
}

func TestUnreachableServer(t *testing.T) {
	pool, err := pgxpool.New(t.Context(), fmt.Sprintf("postgres://u:secret@127.0.0.1:%d/db", testenv.FreePort(t)))
	require.NoError(t, err)
	defer pool.Close()
	_, err = postgres.NewStore(t.Context(), pool)
	require.Equal(t, assay.KindUnavailable, assay.KindOf(err))
	assert.NotContains(t, err.Error(), "secret")
}
