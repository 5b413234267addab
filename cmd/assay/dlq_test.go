package main

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/sqlite"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/job"
)

// letterHost is a host whose vendor was down for the orders 0 to 7.
type letterHost struct {
	*testing.T
	db      string
	letters *dlq.Queue
	orders  *job.Job[string, string]
	fixed   atomic.Bool
	mails   atomic.Int64
}

func newLetterHost(t *testing.T) *letterHost {
	h := &letterHost{T: t, db: filepath.Join(t.TempDir(), "shop.db")}
	store, err := sqlite.Open(t.Context(), h.db, nil)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	h.letters, err = dlq.New(store, nil)
	require.NoError(t, err)
	mail := job.Effect[string, string]{Name: "mail", Do: func(context.Context, string, string) (string, error) {
		h.mails.Add(1)
		return "", errors.New("EOF")
	}}
	h.orders, err = job.New(store, "orders", func(ctx context.Context, in string) (string, error) {
		switch {
		case in == "bad":
			return "", assay.Errorf(assay.KindBadRequest, "no such\n\x1b[2Jitem")
		case in == "mail":
			return mail.Run(ctx, in)
		case !h.fixed.Load():
			return "", assay.Errorf(assay.KindServer, "down")
		}
		return in, nil
	}, &job.Options{Attempts: 1, Poll: 20 * time.Millisecond})
	require.NoError(t, err)
	stop := h.work()
	for i := range 8 {
		h.fail(strconv.Itoa(i), `Größe & \u0026`)
	}
	stop()
	h.fixed.Store(true)
	return h
}

func (h *letterHost) work() (stop func()) {
	ctx, cancel := context.WithCancel(h.Context())
	var wg sync.WaitGroup
	wg.Go(func() { assert.NoError(h, h.orders.Run(ctx)) })
	stop = func() { cancel(); wg.Wait() }
	h.Cleanup(stop)
	return stop
}

func (h *letterHost) fail(key, in string) (id string) {
	_, err := h.orders.Do(h.Context(), key, in)
	require.Error(h, err)
	return assay.Wrap(err).ID
}

func (h *letterHost) dlq(status int, stdin string, args ...string) result {
	h.Helper()
	got := runCLI(h.T, stdin, append(append([]string{"dlq"}, args...), "--db", h.db)...)
	require.Equal(h, status, got.status, got.stderr)
	return got
}

func TestDLQReplayReachesTheHostsWorkers(t *testing.T) {
	h := newLetterHost(t)
	assert.Contains(t, h.dlq(0, "", "replay", "--dry-run", "--limit", "3").stderr, "3 dead letters would be replayed")
	assert.Equal(t, "8 waiting: 8 vendor outage\n", h.dlq(0, "", "list", "--summary").stdout)

	idle := h.dlq(1, "", "replay", "--wait", "50ms")
	assert.Equal(t,
		"8 selected: 0 resolved, 0 failed again, 5 with the workers, 0 taken by someone else, 3 not reached\n",
		idle.stdout)
	assert.Contains(t, idle.stderr, "no worker has finished 5")

	h.work()
	checked := h.dlq(1, "", "replay", "--first", "1", "--wait", "5m", "--check", "cat; exit 1")
	assert.Contains(t, checked.stderr, "\n5\n", "the check reads the keys")
	assert.Contains(t, checked.stderr, "the check at the target failed")
	assert.Contains(t, h.dlq(0, "", "replay", "--wait", "5m").stdout, "2 selected: 2 resolved")
	counts, err := h.orders.Counts(t.Context(), "")
	require.NoError(t, err)
	assert.Equal(t, job.Counts{Done: 8}, counts)
}

func TestDLQDecisionsOfAPerson(t *testing.T) {
	h := newLetterHost(t)
	h.work()
	bad, mail := h.fail("bad", "bad"), h.fail("mail", "mail")
	list := h.dlq(0, "", "list", "--reason", "validation", "--since", "1h")
	assert.Equal(t, 2, strings.Count(list.stdout, "\n"))
	assert.NotContains(t, list.stdout, "\x1b")

	assert.Contains(t, h.dlq(1, "", "replay", bad, "--wait", "5m").stderr, "failed again")
	assert.Contains(t, h.dlq(1, "[1,\n2,]", "replay", bad, "--payload", "-").stderr, "line 2: invalid character ']'")
	h.dlq(0, "\ufeff\"good\"\r\n", "replay", bad, "--payload", "-", "--by", "ada", "--wait", "5m")
	var e dlq.Entry
	require.NoError(t, json.Unmarshal([]byte(h.dlq(0, "", "show", bad).stdout), &e))
	assert.Equal(t, `resolved "bad" "good" ada`,
		string(e.Status)+" "+string(e.Payload)+" "+string(e.Corrected)+" "+e.History[3].By)

	h.dlq(1, "", "replay", mail, "--wait", "5m")
	h.dlq(0, "", "replay", mail, "--happened", `"id-1"`, "--wait", "5m")
	out, err := h.orders.Wait(t.Context(), "mail")
	require.NoError(t, err)
	assert.Equal(t, "id-1", out)
	assert.EqualValues(t, 1, h.mails.Load())

	first := dlq.ID(job.Source, "orders", "0")
	h.dlq(2, "", "discard", first)
	h.dlq(0, "", "discard", first, "--reason", "a test order")
	assert.Contains(t, h.dlq(1, "", "replay", first).stderr, "is discarded")
	h.dlq(0, "", "restore", first)
	h.dlq(1, "", "show", "nope")
	h.dlq(2, "", "list", "--status", "gone")
	h.dlq(2, "", "list", "--since", "yesterday")
	h.dlq(2, "", "replay", "--not-happened")
	assert.Equal(t, 1, runCLI(t, "", "dlq", "list", "--db", h.db+".typo").status)
}

func TestDLQExportAndForeignSources(t *testing.T) {
	h := newLetterHost(t)
	parked, _, err := h.letters.Add(t.Context(), dlq.Letter{
		Source: "chain", Key: "=1+1", Payload: []byte("-5"), Err: errors.New("@SUM(A1)"),
	})
	require.NoError(t, err)
	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(h.dlq(0, "", "export").stdout, "\ufeff"))).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 10)
	assert.Contains(t, rows[1], `"Größe & \\u0026"`)
	assert.Contains(t, rows[9], "'=1+1")
	assert.Contains(t, rows[9], "'@SUM(A1)")
	assert.Contains(t, h.dlq(0, "", "export", "--format", "jsonl").stdout, `"key":"=1+1"`)

	assert.Contains(t, h.dlq(0, "", "replay", "--no-wait").stderr, `Left open: 1 dead letter from "chain"`)
	assert.Regexp(t, `(?s)Replay method of the chain.*assay dlq resolve ID.*nothing was replayed`,
		h.dlq(1, "", "replay").stderr)
	assert.Contains(t, h.dlq(1, "5", "replay", parked.ID, "--payload", "-").stderr, "the correction is stored")
	parked, err = h.letters.Get(t.Context(), parked.ID)
	require.NoError(t, err)
	assert.Equal(t, []any{dlq.Open, "5"}, []any{parked.Status, string(parked.Input())})
}
