package postgres_test

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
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

func connect(t *testing.T, url string) *pgxpool.Pool {
	pool, err := pgxpool.New(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	return pool
}

func TestARoleThatCannotCreate(t *testing.T) {
	url := testenv.Postgres(t)
	owner := connect(t, url)
	_, err := owner.Exec(t.Context(), "CREATE ROLE app LOGIN; REVOKE CREATE ON SCHEMA public FROM PUBLIC")
	require.NoError(t, err)
	app := connect(t, strings.Replace(url, "postgres@", "app@", 1))
	_, err = postgres.NewStore(t.Context(), app)
	require.ErrorContains(t, err, "once with a role that may create")

	_, err = postgres.NewStore(t.Context(), owner)
	require.NoError(t, err)
	_, err = postgres.NewQueue(t.Context(), owner, nil)
	require.NoError(t, err)
	_, err = owner.Exec(t.Context(), `GRANT USAGE ON SCHEMA assay_queue TO app;
		GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public, assay_queue TO app;
		GRANT USAGE ON ALL SEQUENCES IN SCHEMA assay_queue TO app`)
	require.NoError(t, err)
	store, err := postgres.NewStore(t.Context(), app)
	require.NoError(t, err)
	require.NoError(t, store.Commit(t.Context(), put("a")))
	_, err = store.Get(t.Context(), "k", "a")
	require.NoError(t, err)
	queue, err := postgres.NewQueue(t.Context(), app, nil)
	require.NoError(t, err)
	assaytest.TestQueue(t, func(*testing.T) assay.Queue { return queue })
}

func TestBehindPgBouncer(t *testing.T) {
	direct := testenv.Postgres(t)
	url := testenv.PgBouncer(t, direct)
	ctx := t.Context()
	stores, queues := make([]*postgres.Store, 4), make([]*postgres.Queue, 4)
	var starting sync.WaitGroup
	for i, mode := range []string{"cache_statement", "cache_statement", "exec", "simple_protocol"} {
		pool := connect(t, url+"&default_query_exec_mode="+mode)
		starting.Go(func() {
			var err error
			queues[i], err = postgres.NewQueue(ctx, pool, nil)
			assert.NoError(t, err)
			stores[i], err = postgres.NewStore(ctx, pool)
			assert.NoError(t, err)
		})
	}
	starting.Wait()
	require.False(t, t.Failed())
	assaytest.TestStore(t, func(*testing.T) assay.Store { return stores[0] })
	assaytest.TestQueue(t, func(*testing.T) assay.Queue { return queues[0] })
	for _, q := range queues {
		require.NoError(t, q.Enqueue(ctx, assay.Task{Queue: "modes", Key: "k"}))
		consuming, stop := context.WithCancel(ctx)
		require.NoError(t,
			q.Consume(consuming, "modes", 1, func(context.Context, assay.Task) error { stop(); return nil }))
		stop()
	}
	var locks int
	const held = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'"
	require.NoError(t, connect(t, direct).QueryRow(ctx, held).Scan(&locks))
	assert.Zero(t, locks)
}

// freezing is the connection of a process that freezes once it has sent so many bytes.
type freezing struct {
	net.Conn
	left         *atomic.Int64
	frozen, thaw chan struct{}
}

func (c freezing) Write(p []byte) (int, error) {
	left := c.left.Add(-int64(len(p)))
	head := len(p) + int(left)
	if left > 0 || head <= 0 {
		return c.Conn.Write(p)
	}
	n, _ := c.Conn.Write(p[:head]) // The second write reports a broken connection.
	close(c.frozen)
	<-c.thaw
	rest, err := c.Conn.Write(p[head:])
	return n + rest, err
}

func TestAFrozenClientHoldsUpNoOther(t *testing.T) {
	url := testenv.Postgres(t)
	healthy, err := postgres.NewStore(t.Context(), connect(t, url+"&pool_max_conns=8"))
	require.NoError(t, err)
	var cases sync.WaitGroup
	defer cases.Wait()
	const never = 1 << 40
	var whole int64
	// The first commit measures how much is sent. The others freeze within the values, and after all of it.
	for i, share := range []float64{0, 0.3, 0.9, 1} {
		config, err := pgxpool.ParseConfig(url + "&pool_max_conns=1")
		require.NoError(t, err)
		// A ping after a pause would add to the bytes that are counted.
		config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false }
		conn := freezing{left: new(atomic.Int64), frozen: make(chan struct{}), thaw: make(chan struct{})}
		conn.left.Store(never)
		config.ConnConfig.DialFunc = func(ctx context.Context, network, address string) (_ net.Conn, err error) {
			c := conn
			c.Conn, err = new(net.Dialer).DialContext(ctx, network, address)
			return c, err
		}
		pool, err := pgxpool.NewWithConfig(t.Context(), config)
		require.NoError(t, err)
		t.Cleanup(pool.Close)
		store, err := postgres.NewStore(t.Context(), pool)
		require.NoError(t, err)
		require.NoError(t, store.Commit(t.Context()), "the first commit also sweeps")

		claim := put(fmt.Sprint("claimed", i))
		claim.Record.Value = fmt.Appendf(nil, "%q", strings.Repeat("x", 100_000))
		pause := assay.Write{Op: assay.OpCheck, Record: assay.Record{Kind: "k", Key: fmt.Sprint("pause", i)}}
		if i == 0 {
			before := conn.left.Load()
			require.NoError(t, store.Commit(t.Context(), claim, pause))
			whole = before - conn.left.Load()
			continue
		}
		conn.left.Store(int64(share * float64(whole)))
		thawed := make(chan error)
		go func() { thawed <- store.Commit(t.Context(), claim, pause) }()
		<-conn.frozen
		cases.Go(func() {
			time.Sleep(200 * time.Millisecond) // Most likely, the server has taken its locks by then.
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			second := healthy.Commit(ctx, put(claim.Record.Key), pause)
			close(conn.thaw)
			first := <-thawed
			assert.Contains(t, []assay.Kind{"", assay.KindConflict}, assay.KindOf(second), "at %v", share)
			assert.NotEqual(t, first == nil, second == nil, "at %v, exactly one claims the key: %v; %v",
				share, first, second)
		})
	}
}
