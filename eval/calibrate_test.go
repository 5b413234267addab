package eval_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/eval"
	"github.com/assay/assay/extract"
)

type ticket struct {
	Owner string `json:"owner"`
	Place string `json:"place"`
}

// tickets returns documents in which nothing shows which of two names or places is the right one.
func tickets(from, n int) (examples []eval.Example) {
	for i := from; i < from+n; i++ {
		text := fmt.Sprintf("Ticket %d\nAnna\nOlaf\nBonn\nJena\n", i)
		examples = append(examples, eval.Example{Document: &assay.Document{Text: text}, Labels: truthOf(text)})
	}
	return examples
}

func diceFor(text string) *rand.Rand {
	h := fnv.New64()
	_, _ = h.Write([]byte(regexp.MustCompile(`Ticket \d+`).FindString(text)))
	return rand.New(rand.NewPCG(h.Sum64(), 1))
}

func truthOf(text string) ticket {
	dice := diceFor(text)
	return ticket{[]string{"Anna", "Olaf"}[dice.IntN(2)], []string{"Bonn", "Jena"}[dice.IntN(2)]}
}

// clerk is a simulated model. It is wrong in a share of its values, and less sure of those by the gap.
// Its second reading is always right.
type clerk struct {
	name         string
	wrong, gap   float64
	noTokens     bool
	calls, again atomic.Int32
}

func (c *clerk) Info() assay.ProviderInfo { return assay.ProviderInfo{Model: c.name} }

func (c *clerk) Generate(_ context.Context, req *assay.Request) (*assay.Response, error) {
	truth, dice := truthOf(req.Messages[0].Text), diceFor(req.Messages[0].Text)
	dice.Uint64()
	dice.Uint64()
	resp := &assay.Response{Origin: assay.Origin{Model: c.name}}
	if task := req.Messages[1].Text; strings.HasPrefix(task, "Find") {
		c.again.Add(1)
		value := map[bool]string{true: truth.Owner, false: truth.Place}[strings.Contains(task, "owner")]
		resp.Text = `{"value":"` + value + `"}`
		return resp, nil
	}
	c.calls.Add(1)
	other := map[string]string{"Anna": "Olaf", "Olaf": "Anna", "Bonn": "Jena", "Jena": "Bonn"}
	for _, field := range [][2]string{{`{"owner":"`, truth.Owner}, {`,"place":"`, truth.Place}} {
		value, odds := field[1], dice.NormFloat64()+c.gap
		if dice.Float64() < c.wrong {
			value, odds = other[value], odds-c.gap
		}
		resp.Text += field[0] + value + `"`
		if req.TokenProbs && !c.noTokens {
			resp.Tokens = append(resp.Tokens, assay.Token{
				Start: len(resp.Text) - 5, End: len(resp.Text), LogProb: -math.Log1p(math.Exp(-odds)),
			})
		}
	}
	resp.Text += "}"
	return resp, nil
}

func lean(model assay.Provider, opts extract.Options) *extract.Extractor[ticket] {
	opts.Lean = true
	return must(extract.New[ticket](model, &opts))
}

func TestACalibrationKeepsItsPromiseOnOtherDocuments(t *testing.T) {
	model := &clerk{name: "a", wrong: 0.2, gap: 2.5}
	opts := &eval.CalibrateOptions{Run: eval.Options{Results: filepath.Join(t.TempDir(), "results")}}
	must(eval.Run(t.Context(), lean(model, extract.Options{}), tickets(0, 400), &opts.Run))
	made, err := eval.Calibrate(t.Context(), lean(model, extract.Options{}), tickets(0, 400), opts)
	require.NoError(t, err)
	assert.EqualValues(t, 400, model.calls.Load(), "it works from the stored results")
	cal := must(extract.ParseCalibration(must(json.Marshal(made))))
	assert.Equal(t, []int{150, 250, 500},
		[]int{cal.Certificates[0].Fitted, cal.Certificates[0].Tested, cal.Certificates[0].All.Values})

	var expected float64
	calibrated := lean(model, extract.Options{Calibration: cal})
	live := must(eval.Run(t.Context(), calibrated, tickets(1000, 500), &eval.Options{
		Progress: func(p eval.Progress) {
			for _, f := range p.Result.Fields {
				expected += *f.Confidence
				assert.Equal(t, f.Accepted, f.Certified == 0.95)
			}
		},
	})).All
	assert.GreaterOrEqual(t, *live.Precision, 0.95)
	assert.Greater(t, *live.Coverage, 0.6)
	assert.InDelta(t, live.Right, expected, 30, "the confidence is a probability")

	recorded := must(eval.Run(t.Context(), lean(model, extract.Options{}), tickets(1000, 500),
		&eval.Options{Calibration: cal})).All
	assert.Equal(t, live, recorded)

	t.Run("and covers nothing else", func(t *testing.T) {
		down := assay.ProviderFunc(func(context.Context, *assay.Request) (*assay.Response, error) {
			return nil, assay.Errorf(assay.KindAuth, "no key")
		})
		fallback := must(chain.Providers([]chain.Model{
			{Name: "a", Provider: down}, {Name: "b", Provider: &clerk{name: "b", gap: 9}},
		}, nil))
		for why, e := range map[string]*extract.Extractor[ticket]{
			`the model "b"`: lean(fallback, extract.Options{Calibration: cal}),
			"other prompts": lean(model, extract.Options{Calibration: cal, Instructions: "Be brief."}),
			"other fields": lean(model,
				extract.Options{Calibration: cal, Fields: extract.Fields{{Name: "owner", Critical: true}}}),
			"token probabilities": lean(&clerk{name: "a", noTokens: true}, extract.Options{Calibration: cal}),
		} {
			f := must(e.Extract(t.Context(), tickets(0, 1)[0].Document)).Fields["/owner"]
			assert.Equal(t, []any{false, extract.ReasonUncalibrated, (*float64)(nil)},
				[]any{f.Accepted, f.Reason, f.Confidence}, why)
			assert.Contains(t, f.Detail, why)
		}
	})
}

func TestWhenNothingCanBeCertified(t *testing.T) {
	shortfall := func(model *clerk, examples []eval.Example) *eval.Shortfall {
		_, err := eval.Calibrate(t.Context(), lean(model, extract.Options{}), examples, nil)
		short, ok := errors.AsType[*eval.Shortfall](err)
		require.True(t, ok, "%v", err)
		return short
	}
	few := shortfall(&clerk{}, tickets(0, 40))
	assert.ErrorContains(t, few, "too few labels")
	must(eval.Calibrate(t.Context(), lean(&clerk{}, extract.Options{}), tickets(0, 40+few.More), nil))
	assert.Positive(t, shortfall(&clerk{}, tickets(0, 1)).More)

	assert.ErrorContains(t, shortfall(&clerk{wrong: 0.3}, tickets(0, 300)), "the signals do not tell")

	copies, selected := tickets(0, 200), tickets(0, 200)
	for i := range copies {
		copies[i], selected[i].Selected = copies[i%10], true
	}
	assert.Less(t, shortfall(&clerk{}, copies).Tested, 10)
	assert.Zero(t, shortfall(&clerk{}, selected).Tested)
}

func TestCriticalAndUnlabelledFields(t *testing.T) {
	examples := tickets(0, 300)
	for i := 0; i < len(examples); i += 2 { // Half of the owners are wrong, with no sign of it.
		examples[i].Labels = ticket{"Nobody", examples[i].Labels.(ticket).Place}
	}
	reasons := func(opts extract.Options) []extract.Reason {
		opts.Calibration = must(eval.Calibrate(t.Context(), lean(&clerk{}, opts), examples, nil))
		res := must(lean(&clerk{}, opts).Extract(t.Context(), examples[1].Document))
		return []extract.Reason{res.Fields["/owner"].Reason, res.Fields["/place"].Reason}
	}
	want := []extract.Reason{extract.ReasonUncalibrated, ""}
	assert.Equal(t, want, reasons(extract.Options{Fields: extract.Fields{{Name: "owner", Critical: true}}}))
	for i := range examples {
		examples[i].Labels = map[string]string{"place": examples[i].Labels.(ticket).Place}
	}
	assert.Equal(t, want, reasons(extract.Options{}))
	copy(examples, tickets(0, 8)) // A few labels do not bring the owners under the places' proof.
	assert.Equal(t, want, reasons(extract.Options{}))
}

func TestAValueThatHadToBeCoaxedIsNotCertified(t *testing.T) {
	cal := must(eval.Calibrate(t.Context(),
		lean(&clerk{name: "scripted"}, extract.Options{Partial: true}), tickets(0, 120),
		&eval.CalibrateOptions{Without: []string{"token_"}}))
	model := assaytest.NewScript(assaytest.Reply(`{"owner":"","place":"Bonn"}`), assaytest.Reply(`{"owner":"Anna"}`))
	res := must(lean(model, extract.Options{Calibration: cal}).Extract(t.Context(), tickets(0, 1)[0].Document))
	assert.Equal(t, []string{"/owner"}, res.Review())
}

func TestASecondReadingIsBoughtOnlyInDoubt(t *testing.T) {
	model := &clerk{name: "a", wrong: 0.2, gap: 2.5}
	cal := must(eval.Calibrate(t.Context(), lean(model, extract.Options{SecondReading: true}), tickets(0, 300), nil))
	assert.EqualValues(t, 600, model.again.Swap(0))
	all := must(eval.Run(t.Context(), lean(model, extract.Options{Calibration: cal}), tickets(1000, 200), nil)).All
	assert.Less(t, model.again.Load(), int32(200), "of 400 values")
	assert.Greater(t, *all.Precision, 0.97)
	assert.Greater(t, float64(all.Found), 0.95*float64(all.Right))

	model.noTokens = true // The second reading must do alone.
	cal = must(eval.Calibrate(t.Context(), lean(model, extract.Options{SecondReading: true}), tickets(0, 300), nil))
	all = must(eval.Run(t.Context(), lean(model, extract.Options{Calibration: cal}), tickets(1000, 200), nil)).All
	assert.Equal(t, []int{all.Right, all.Right}, []int{all.Accepted, all.AcceptedRight})
}
