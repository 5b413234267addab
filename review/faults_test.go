package review_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/eval"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/review"
)

// counted returns a queue without a next stage, and the number of its model's calls.
func counted(t *testing.T, store assay.Store, answer string, opts *review.Options) (*review.Queue[invoice], *int) {
	calls := new(int)
	model := assay.ProviderFunc(func(ctx context.Context, req *assay.Request) (*assay.Response, error) {
		*calls++
		return assaytest.Reply(answer).Generate(ctx, req)
	})
	e, err := extract.New[invoice](model, &extract.Options{Lean: true, Attempts: 1})
	require.NoError(t, err)
	q, err := review.New(store, "invoices", e, nil, opts)
	require.NoError(t, err)
	return q, calls
}

func (h *host) putIncomplete(key string) {
	res, err := h.extractor.Extract(h.t.Context(), doc)
	require.NoError(h.t, err)
	res.OutageErr = assay.Wrap(assay.Errorf(assay.KindOverloaded, "busy"))
	item, err := h.Put(h.t.Context(), key, doc, nil, res)
	require.NoError(h.t, err)
	require.True(h.t, item.Incomplete)
}

func TestAnOutageIsMadeGoodWhateverTheShareOfAudits(t *testing.T) {
	for _, shares := range [][2]float64{{1, 1}, {0, 1}, {1, 0}} {
		store := memory.NewStore()
		newHost(t, store, reply("B-7", both, 1000), &review.Options{Audit: shares[0]}).putIncomplete("k")
		q, calls := counted(t, store, reply("A-1", both, 1000), &review.Options{Audit: shares[1]})
		for range 2 {
			item, err := q.Add(t.Context(), "k", doc, nil)
			require.NoError(t, err)
			assert.JSONEq(t, reply("A-1", both, 1000), string(item.Value), shares)
			assert.Equal(t, shares[0] == 1, len(item.Open) == 10, "it is drawn once: %v", shares)
		}
		assert.Equal(t, 1, *calls, shares)
	}
}

func TestAnIncompleteAuditThatWasWorkedOnCostsNoCall(t *testing.T) {
	store, opts := memory.NewStore(), &review.Options{Audit: 1, Precision: 0.5}
	h := newHost(t, store, reply("A-1", both, 1000), opts)
	q, calls := counted(t, store, reply("A-1", both, 1000), opts)
	h.putIncomplete("k")
	h.must(do(review.Accept, "/number", ""))
	_, err := q.Add(t.Context(), "k", doc, nil)
	require.NoError(t, err)
	h.must(do(review.Accept, "", ""))
	for i := range 10 {
		_, err := h.Decide(t.Context(), "ada", h.add(fmt.Sprint(i)).Key, 0, do(review.Accept, "", ""))
		require.NoError(t, err)
	}
	_, err = q.Calibrate(t.Context(), time.Time{})
	assert.ErrorAs(t, err, new(*eval.Shortfall), "copies of one document prove nothing")
	assert.Zero(t, *calls)
}

func TestCalibratingSinceLeavesOutAnEarlierBacklog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHost(t, memory.NewStore(), reply("A-1", both, 1000), &review.Options{Audit: 1})
		h.add("before")
		time.Sleep(time.Hour)
		since := time.Now()
		h.add("after")
		for _, key := range []string{"before", "after"} {
			_, err := h.Decide(t.Context(), "ada", key, 0, do(review.Accept, "", ""))
			require.NoError(t, err)
		}
		_, err := h.Calibrate(t.Context(), since)
		assert.ErrorContains(t, err, ": 1 audits are too few")
	})
}

func TestAMemberThatWasStruckOutCountsAsWrong(t *testing.T) {
	const row = `{"type":"object","properties":{"name":{"type":"string"},"cents":{"type":"integer"}}}`
	e, err := extract.NewSchema(assaytest.Reply(`{"lines":[{"name":"Rope","cents":1000}]}`),
		[]byte(`{"type":"object","properties":{"lines":{"type":"array","items":`+row+`}}}`),
		&extract.Options{Lean: true})
	require.NoError(t, err)
	q, err := review.New(memory.NewStore(), "rows", e, nil, &review.Options{Audit: 1})
	require.NoError(t, err)
	_, err = q.Add(t.Context(), "k", doc, nil)
	require.NoError(t, err)
	_, err = q.Decide(t.Context(), "ada", "k", 0, do(review.Absent, "/lines/0/cents", ""), do(review.Accept, "", ""))
	require.NoError(t, err)
	var examples []eval.Example
	for ex, err := range q.Labels(t.Context()) {
		require.NoError(t, err)
		examples = append(examples, ex)
	}
	report, err := eval.Run(t.Context(), e, examples, nil)
	require.NoError(t, err)
	assert.Equal(t, []int{2, 1}, []int{report.All.Values, report.All.Right})
}

func TestANextStageGetsTheItemsFromBeforeIt(t *testing.T) {
	store := memory.NewStore()
	q, _ := counted(t, store, reply("B-7", both, 1000), nil)
	_, err := q.Add(t.Context(), "k", doc, nil)
	require.NoError(t, err)
	h := newHost(t, store, "", nil)
	h.must(do(review.Edit, "/number", `"A-1"`))
	assert.Len(t, h.handed("k"), 1)
}

func TestARepeatedCallIsKnownInAnySpelling(t *testing.T) {
	for _, c := range []review.Change{
		do(review.Edit, "/iban", `"de89 3704 0044 0532 0130 00"`), do(review.Edit, "/seller", "null"),
		do(review.Edit, "/seller", `{"name": "Seilerei", "city": null}`), do(review.Edit, "/cents", "1000.0"),
		do(review.Add, "/lines", `{"name": "Gift", "cents": 0.0}`), do(review.Absent, "/lines/0", ""),
	} {
		h := newHost(t, memory.NewStore(), reply("B-7", ghost+","+both, 1000), nil)
		h.add("k")
		for range 2 {
			item, err := h.Decide(t.Context(), "ada", "k", 0, c)
			assert.NoError(t, err, c.Path)
			assert.Equal(t, 1, item.Revision(), c.Path)
		}
	}
}

func TestACorrectionMayLeaveOutWhatIsOptional(t *testing.T) {
	for _, seller := range []string{`{"name":"Seilerei"}`, `{"name":"Seilerei","city":" "}`} {
		h := newHost(t, memory.NewStore(), reply("B-7", both, 1000), nil)
		h.add("k")
		item := h.must(do(review.Edit, "/seller", seller))
		assert.Equal(t, json.RawMessage(`{"name":"Seilerei","city":null}`), item.Changes[0].Value)
	}
}

// overtaken lets something happen before the first read of a job's key.
type overtaken struct {
	assay.Store
	meanwhile func()
}

func (s *overtaken) Get(ctx context.Context, kind, key string) (assay.Record, error) {
	if happen := s.meanwhile; happen != nil && kind == "job.state" {
		s.meanwhile = nil
		happen()
	}
	return s.Store.Get(ctx, kind, key)
}

func TestPruningSparesAKeyThatWasAddedAgain(t *testing.T) {
	store := &overtaken{Store: memory.NewStore()}
	h := newHost(t, store, reply("B-7", both, 1000), nil)
	h.add("k")
	h.must(do(review.Reject, "", ""))
	store.meanwhile = func() {
		require.NoError(t, h.Delete(t.Context(), "k"))
		_, err := h.Add(t.Context(), "k", doc, &assay.File{Data: []byte("original")})
		require.NoError(t, err)
	}
	n, err := h.Prune(t.Context(), time.Now().Add(time.Hour))
	require.NoError(t, err)
	assert.Zero(t, n)
	file, err := h.File(t.Context(), "k")
	require.NoError(t, err)
	assert.Equal(t, "original", string(file.Data))
}
