package review_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/adapter/open/opendb"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/dev/testenv"
	"github.com/assay/assay/review"
)

type line struct {
	Name  string `json:"name"`
	Cents int    `json:"cents"`
}

type party struct {
	Name string  `json:"name"`
	City *string `json:"city"`
}

type invoice struct {
	Number string    `json:"number"`
	Date   time.Time `json:"date" jsonschema:"format=date"`
	IBAN   *string   `json:"iban" jsonschema:"format=iban"`
	Seller *party    `json:"seller"`
	Lines  []line    `json:"lines"`
	Cents  int       `json:"cents"`
}

var doc = &assay.Document{Text: "Invoice A-1 of 9 April 2031\n\nRope 700\nTar 300\n\nTotal 1000"}

func reply(number, lines string, cents int) string {
	return fmt.Sprintf(`{"number":%q,"date":"2031-04-09","iban":null,"seller":null,"lines":[%s],"cents":%d}`,
		number, lines, cents)
}

const (
	rope, tar, ghost = `{"name":"Rope","cents":700}`, `{"name":"Tar","cents":300}`, `{"name":"Ghost","cents":0}`
	both             = rope + "," + tar
)

// host has a queue whose model always gives one reply.
type host struct {
	*review.Queue[invoice]
	t         *testing.T
	extractor *extract.Extractor[invoice]
	mu        sync.Mutex
	got       []invoice
}

func newHost(t *testing.T, store assay.Store, answer string, opts *review.Options) *host {
	e, err := extract.New[invoice](assaytest.Reply(answer), &extract.Options{Lean: true, Attempts: 1})
	require.NoError(t, err)
	h := &host{t: t, extractor: e.WithCheck(func(_ context.Context, v invoice) error {
		for _, l := range v.Lines {
			v.Cents -= l.Cents
		}
		if v.Cents != 0 {
			return fmt.Errorf("the lines are %d short of the total", v.Cents)
		}
		return nil
	})}
	h.Queue, err = review.New(store, "invoices", h.extractor, func(_ context.Context, _ string, v invoice) error {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.got = append(h.got, v)
		return nil
	}, opts)
	require.NoError(t, err)
	return h
}

func (h *host) add(key string) review.Item {
	item, err := h.Add(h.t.Context(), key, doc, nil)
	require.NoError(h.t, err)
	return item
}

func (h *host) decide(changes ...review.Change) (review.Item, error) {
	item, err := h.Get(h.t.Context(), "k")
	require.NoError(h.t, err)
	return h.Decide(h.t.Context(), "ada", "k", item.Revision(), changes...)
}

func (h *host) must(changes ...review.Change) review.Item {
	h.t.Helper()
	item, err := h.decide(changes...)
	require.NoError(h.t, err)
	return item
}

// handed runs the queue until a key is handed over, and returns all values that were.
func (h *host) handed(key string) []invoice {
	ctx, stop := context.WithCancel(h.t.Context())
	var worker sync.WaitGroup
	worker.Go(func() { assert.NoError(h.t, h.Run(ctx)) })
	_, err := h.Job().Wait(ctx, key)
	stop()
	worker.Wait()
	require.NoError(h.t, err)
	return h.got
}

func do(action review.Action, path, value string) review.Change {
	return review.Change{Path: path, Decision: review.Decision{Action: action, Value: json.RawMessage(value)}}
}

func open(item review.Item) (paths []string) {
	for _, d := range item.Open {
		paths = append(paths, d.Path)
	}
	return paths
}

func TestWhatIsSurePassesThrough(t *testing.T) {
	h := newHost(t, memory.NewStore(), reply("A-1", both, 1000), nil)
	assert.Equal(t, review.Finished, h.add("k").State)
	h.add("k")
	date := time.Date(2031, 4, 9, 0, 0, 0, 0, time.UTC)
	assert.Equal(t, []invoice{{Number: "A-1", Date: date, Lines: []line{{"Rope", 700}, {"Tar", 300}}, Cents: 1000}},
		h.handed("k"))
	_, err := h.Add(t.Context(), "k", &assay.Document{Text: "another"}, nil)
	assert.Equal(t, assay.KindConflict, assay.KindOf(err))
}

func TestPeopleAtOnceOnEveryStoreAndAcrossRestarts(t *testing.T) {
	for name, place := range map[string]func(*testing.T) string{
		"sqlite":   func(t *testing.T) string { return filepath.Join(t.TempDir(), "r.db") },
		"postgres": func(t *testing.T) string { return testenv.Postgres(t) },
	} {
		t.Run(name, func(t *testing.T) {
			address := place(t)
			start := func() *host {
				store, closeStore, err := opendb.Store(t.Context(), address)
				require.NoError(t, err)
				t.Cleanup(func() { assert.NoError(t, closeStore()) })
				return newHost(t, store, reply("B-7", both+","+ghost, 1000), nil)
			}
			file := assay.File{Name: "k.pdf", Data: bytes.Repeat([]byte("0123456789"), 500_000)}
			item, err := start().Add(t.Context(), "k", doc, &file)
			require.NoError(t, err)
			require.Equal(t, []string{"/lines/2/cents", "/lines/2/name", "/number"}, open(item))

			var people sync.WaitGroup
			errs := make([]error, 4)
			for i, c := range []review.Change{
				do(review.Edit, "/number", `"0"`), do(review.Edit, "/number", `"1"`), do(review.Edit, "/number", `"2"`),
				do(review.Remove, "/lines/2", ""),
			} {
				h := start()
				people.Go(func() { _, errs[i] = h.Decide(t.Context(), fmt.Sprint("person ", i), "k", 0, c) })
			}
			people.Wait()
			require.NoError(t, errs[3])
			var winners []string
			for i, err := range errs[:3] {
				if err == nil {
					winners = append(winners, fmt.Sprint(i))
				} else {
					assert.Equal(t, assay.KindConflict, assay.KindOf(err))
				}
			}
			h := start()
			got := h.handed("k")
			require.Len(t, got, 1)
			assert.Equal(t, winners, []string{got[0].Number})
			assert.Len(t, got[0].Lines, 2)
			kept, err := h.File(t.Context(), "k")
			require.NoError(t, err)
			assert.True(t, bytes.Equal(file.Data, kept.Data))
		})
	}
}

func TestACorrectionPassesSchemaAndChecks(t *testing.T) {
	h := newHost(t, memory.NewStore(), reply("B-7", both, 1000), nil)
	h.add("k")
	for reason, c := range map[string]review.Change{
		"/cents":                do(review.Edit, "/cents", `"many"`),
		"/date":                 do(review.Edit, "/date", `"2031-02-30"`),
		"is required":           do(review.Absent, "/number", ""),
		"give it a value":       do(review.Edit, "/number", `" "`),
		"check digits":          do(review.Edit, "/iban", `"DE89 3704 0044 0532 0130 01"`),
		"200 short":             do(review.Edit, "/cents", "1200"),
		"300 short":             do(review.Remove, "/lines/1", ""),
		"not one of the fields": do(review.Edit, "/vat", "1"),
		"no item of the list":   do(review.Edit, "/lines/2/name", `"x"`),
		"no item of a list":     do(review.Remove, "/cents", ""),
		"is no list":            do(review.Add, "/number", `"x"`),
		"/lines/2/cents":        do(review.Add, "/lines", `{"name":"x"}`),
		"not JSON":              do(review.Edit, "/number", "A-1"),
		"none of accept":        do("shrug", "/number", ""),
	} {
		_, err := h.decide(c)
		assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err), reason)
		assert.ErrorContains(t, err, reason)
	}
	h.must(do(review.Edit, "/cents", "1200"), do(review.Edit, "/lines/1/cents", "500"))
	h.must(do(review.Edit, "/seller/name", `"Seilerei"`), do(review.Edit, "/iban", `"de89 3704 0044 0532 0130 00"`))
	assert.Equal(t, []string{"/number", "/lines/2/cents", "/lines/2/name"}, open(h.must(do(review.Add, "/lines", ""))))
	item := h.must(do(review.Remove, "/lines/0", ""), do(review.Edit, "/lines/1/cents", "700"))
	assert.Equal(t, []string{"/number", "/lines/1/name"}, open(item))
	c, err := h.Case(t.Context(), "k")
	require.NoError(t, err)
	assert.Contains(t, c.Findings["/lines/0/name"].Quote, "Tar")

	item = h.must(do(review.Edit, "/lines/1/name", `"Net"`), do(review.Edit, "/number", `"A-1"`))
	last := item.Changes[len(item.Changes)-1]
	assert.Equal(t, []string{"ada", `"B-7"`}, []string{last.By, string(last.Before)})
	assert.WithinDuration(t, time.Now(), last.At, time.Minute)
	got := h.handed("k")[0]
	assert.Equal(t, []line{{"Tar", 500}, {"Net", 700}}, got.Lines)
	assert.Equal(t, &party{Name: "Seilerei"}, got.Seller)
	assert.Equal(t, "DE89370400440532013000", *got.IBAN)
}

func TestAFailedCheckOrMissingFieldCannotBeAccepted(t *testing.T) {
	h := newHost(t, memory.NewStore(), reply("A-1", rope, 1000), nil)
	assert.Equal(t, []extract.Reason{extract.ReasonCheck}, h.add("k").Reasons())
	h.must(do(review.Accept, "/number", ""))
	_, err := h.decide(do(review.Accept, "", ""))
	require.ErrorContains(t, err, "300 short")
	assert.Equal(t, review.Finished, h.must(do(review.Add, "/lines", tar), do(review.Accept, "", "")).State)

	h = newHost(t, memory.NewStore(),
		`{"number":"A-1","date":null,"iban":null,"seller":null,"lines":[`+both+`],"cents":1000}`, nil)
	assert.Equal(t, []review.Doubt{{Path: "/date", Reason: review.ReasonMissing}}, h.add("k").Open)
	_, err = h.decide(do(review.Accept, "/date", ""))
	require.ErrorContains(t, err, "required")
	assert.Equal(t, review.Rejected, h.must(do(review.Reject, "", "")).State)
	_, err = h.Job().Get(t.Context(), "k")
	assert.Equal(t, assay.KindNotFound, assay.KindOf(err))
}

func TestARemovedRowMovesNobodysEdit(t *testing.T) {
	h := newHost(t, memory.NewStore(), reply("B-7", ghost+","+both, 1000), nil)
	h.add("k")
	for range 2 { // The answer to the first call is lost.
		item, err := h.Decide(t.Context(), "ada", "k", 0, do(review.Remove, "/lines/0", ""))
		require.NoError(t, err)
		assert.Equal(t, 1, item.Revision())
	}
	_, err := h.Decide(t.Context(), "bob", "k", 0, do(review.Edit, "/lines/1/name", `"Hemp rope"`))
	assert.Equal(t, assay.KindConflict, assay.KindOf(err))
}

func TestExtractingAgainKeepsDecisions(t *testing.T) {
	store := memory.NewStore()
	h := newHost(t, store, reply("B-7", ghost+","+both, 1000), nil)
	h.add("k")
	h.must(do(review.Remove, "/lines/0", ""))
	again := func(answer string) review.Item {
		res, err := newHost(t, store, answer, nil).extractor.Extract(t.Context(), doc)
		require.NoError(t, err)
		item, err := h.Put(t.Context(), "k", doc, nil, res)
		require.NoError(t, err)
		return item
	}
	item := again(reply("C-9", both+","+ghost, 1000))
	assert.JSONEq(t, reply("C-9", both, 1000), string(item.Value))
	assert.Equal(t, []string{"/number"}, open(item))
	_, err := h.Decide(t.Context(), "bob", "k", 1, do(review.Accept, "/number", ""))
	assert.Equal(t, assay.KindConflict, assay.KindOf(err), "bob has seen another number")
	h.must(do(review.Edit, "/number", `"A-1"`))
	assert.JSONEq(t, reply("A-1", both, 1000), string(again(reply("D-2", both, 1000)).Value))
}

// lossy fails the next commit, before or after it is made.
type lossy struct {
	assay.Store
	fail, made bool
}

func (s *lossy) Commit(ctx context.Context, writes ...assay.Write) error {
	if !s.fail {
		return s.Store.Commit(ctx, writes...)
	}
	var err error
	if s.fail = false; s.made {
		err = s.Store.Commit(ctx, writes...)
	}
	return errors.Join(err, assay.Errorf(assay.KindUnavailable, "the connection broke"))
}

func TestTheLastDecisionAndTheHandoverAreOneCommit(t *testing.T) {
	for _, made := range []bool{false, true} {
		store := &lossy{Store: memory.NewStore(), made: made}
		h := newHost(t, store, reply("B-7", both, 1000), nil)
		h.add("k")
		store.fail = true
		_, err := h.decide(do(review.Edit, "/number", `"A-1"`))
		assert.Equal(t, made, err == nil)
		_, err = h.Job().Get(t.Context(), "k")
		assert.Equal(t, made, err == nil)
		_, err = h.Decide(t.Context(), "ada", "k", 0, do(review.Edit, "/number", `"A-1"`))
		require.NoError(t, err)
		assert.Len(t, h.handed("k"), 1)
	}
}

func TestOnlyTheHostDecidesWhatItChecks(t *testing.T) {
	store := memory.NewStore()
	newHost(t, store, reply("B-7", both, 1000), nil).add("k")
	desk, err := review.Open(store, "invoices")
	require.NoError(t, err)
	_, err = desk.Decide(t.Context(), "ada", "k", 0, do(review.Accept, "/number", ""))
	assert.ErrorContains(t, err, "checks its values")
}

func TestEraseAndPruneLeaveNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := memory.NewStore()
		h := newHost(t, store, reply("B-7", both, 1000), nil)
		left := func() (n int) {
			for _, kind := range []string{"review.item", "review.source", "review.part", "job.state"} {
				counts, err := store.Count(t.Context(), assay.Query{Kind: kind}, "")
				require.NoError(t, err)
				n += counts[""]
			}
			return n
		}
		prune := func() int {
			time.Sleep(time.Second)
			n, err := h.Prune(t.Context(), time.Now())
			require.NoError(t, err)
			return n
		}
		for _, key := range []string{"k", "k/2"} {
			_, err := h.Add(t.Context(), key, doc, &assay.File{Data: []byte("original")})
			require.NoError(t, err)
		}
		h.must(do(review.Accept, "/number", ""))
		assert.Zero(t, prune(), "it is not yet handed over")
		h.handed("k")
		assert.Equal(t, 1, prune())
		assert.Equal(t, 3, left())
		require.NoError(t, h.Delete(t.Context(), "k/2"))
		assert.Zero(t, left())
	})
}

func TestAnAuditChecksAndLabelsEveryField(t *testing.T) {
	h := newHost(t, memory.NewStore(), reply("A-1", both, 1000), &review.Options{Audit: 1})
	assert.Equal(t, []string{
		"/cents", "/date", "/iban", "/lines", "/lines/0/cents", "/lines/0/name", "/lines/1/cents", "/lines/1/name",
		"/number", "/seller",
	}, open(h.add("k")))
	h.must(do(review.Edit, "/lines/1/name", `"Pitch"`), do(review.Edit, "/lines/0/name", `"rope"`),
		do(review.Accept, "", ""))
	quality, err := h.CheckAudits(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []int{1, 7, 6}, []int{quality.Audits, quality.Accepted, quality.Right})
	assert.Greater(t, quality.More, 100)
	n := 0
	for ex, err := range h.Labels(t.Context()) {
		require.NoError(t, err)
		assert.False(t, ex.Selected)
		want := reply("A-1", `{"name":"rope","cents":700},{"name":"Pitch","cents":300}`, 1000)
		assert.JSONEq(t, want, string(ex.Labels.(json.RawMessage)))
		n++
	}
	assert.Equal(t, 1, n)
}
