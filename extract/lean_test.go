package extract_test

import (
	"context"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
)

var (
	lean = extract.Options{Lean: true}
	bill = &assay.Document{
		Text: "Café Moorlicht\nTorte 19,00\nNetto 19,00\nSteuer 3,61\nGesamtbetrag 22,61\nBar 30,00\nRückgeld 7,39\nKarte 22,61",
	}
)

type receipt struct {
	Shop   *string  `json:"shop"`
	Amount *float64 `json:"betrag"`
}

func TestLeanFindsTheMentions(t *testing.T) {
	model := script(`{"name":"Lernraum KI","lead":"Erika Muster","budget":1250000}`)
	res := mustExtract[project](t, model, lean, doc)
	budget, lead := res.Fields["/budget"], res.Fields["/lead"]
	assert.Equal(t, []any{true, (*float64)(nil), "1.250.000 €"}, []any{
		budget.Accepted, budget.Confidence, page[budget.Start:budget.End],
	})
	assert.Equal(t, []any{extract.ReasonNoEvidence, "the document does not state it"}, []any{lead.Reason, lead.Detail})

	bare := script(`{"name":"Lernraum KI","lead":null,"budget":null}`)
	mustExtract[project](t, bare, plain, doc)
	require.Equal(t, 1, model.Calls())
	assert.Less(t, float64(model.Requests()[0].Size()), 1.1*float64(bare.Requests()[0].Size()))
	assert.Equal(t, []bool{true, false}, []bool{model.Requests()[0].TokenProbs, bare.Requests()[0].TokenProbs})
}

func TestLeanKeepsItemsInTheirRows(t *testing.T) {
	type line struct {
		Item  string `json:"item"`
		Price int    `json:"price"`
	}
	table := &assay.Document{Text: "| Ware | Preis |\n|---|---|\n| Tee | 3 |\n| Saft | 3 |\n| Brot | 5 |\n| Reis | 7 |"}
	model := script(`{"result":[{"item":"Tee","price":3},{"item":"Saft","price":3},{"item":"Brot","price":5},{"item":"Reis","price":5}]}`)
	res := mustExtract[[]line](t, model, lean, table)
	assert.Equal(t, []string{"/3/price"}, res.Review())
	assert.Equal(t, []any{strings.LastIndex(table.Text, "3"), "price"}, []any{
		res.Fields["/1/price"].Start, res.Fields["/1/price"].Field,
	})
}

func TestLeanAsksForQuotesOfDerivedValuesOnly(t *testing.T) {
	type profile struct {
		Name   string `json:"name"`
		Topic  string `json:"topic" assay:"derived"`
		Funded bool   `json:"funded"`
	}
	model := script(cite(`{"name":"Lernraum KI","topic":"Bildung","funded":true}`, "/topic", "Didaktik", nil))
	res := mustExtract[profile](t, model, lean, doc)
	assert.Equal(t, []string{"/funded"}, res.Review())
	assert.Equal(t, "Didaktik", res.Fields["/topic"].Quote)
	assert.Contains(t, string(model.Requests()[0].Schema), `"enum":["/topic","/funded"]`)
}

// spelling returns a model that gives the pieces as its tokens. A piece may be followed by its probability and a rival.
func spelling(pieces ...any) assay.Provider {
	return assay.ProviderFunc(func(context.Context, *assay.Request) (*assay.Response, error) {
		resp := &assay.Response{}
		for _, piece := range pieces {
			switch last := len(resp.Tokens) - 1; piece := piece.(type) {
			case string:
				resp.Tokens, resp.Text = append(resp.Tokens,
					assay.Token{Start: len(resp.Text), End: len(resp.Text + piece)}), resp.Text+piece
			case float64:
				resp.Tokens[last].LogProb = math.Log(piece)
			case assay.RivalToken:
				resp.Tokens[last].Rivals = append(resp.Tokens[last].Rivals, piece)
			}
		}
		return resp, nil
	})
}

func TestTokenSignalsBelongToTheirValue(t *testing.T) {
	rival := func(text string, p float64) assay.RivalToken {
		return assay.RivalToken{Text: text, LogProb: math.Log(p)}
	}
	res := mustExtract[receipt](t, spelling(
		"```json\n{", 0.01, `"shop":`, 0.02, ` "Café`, 0.5, rival(` "CAFÉ`, 0.4), " Moorlicht", `",`, 0.8,
		rival(" Torte", 0.2),
		` "betrag": `, 0.03, "22", 0.6, rival("30", 0.4), ".61", "}", 0.9, "\n```", 0.04,
	), lean, bill)
	for path, want := range map[string][]float64{"/shop": {0.5, 0.4, 0.1}, "/betrag": {0.6, 0.54, 0.2}} {
		s := res.Fields[path].Signals
		assert.Equal(t, want, []float64{s["token_min"], s["token_joint"], s["token_gap"]}, path)
	}
}

func TestSignalsTellTheTotalFromTheCash(t *testing.T) {
	opts := lean
	opts.Fields = extract.Fields{{Name: "betrag", Rules: []extract.Rule{{Pattern: `Gesamtbetrag (\S+)`}}}}
	signals := func(amount string) map[string]float64 {
		return mustExtract[receipt](t, script(`{"shop":"","betrag":`+amount+`}`), opts, bill).Fields["/betrag"].Signals
	}
	assert.Subset(t, signals("22.61"), map[string]float64{
		"stated": 1, "mentions": 2, "label": 1, "rule": 1, "before:gesamtbetrag": 1, "rivals": 4,
	})
	assert.Subset(t, signals("30"), map[string]float64{
		"stated": 1, "mentions": 1, "label": 0, "rule": 0, "before:bar": 1,
	})
	assert.Subset(t, signals("31"), map[string]float64{"stated": 0})
}

// A calibration that a host has stored holds for as long as these digests do.
func TestTheSetupIsStable(t *testing.T) {
	for want, opts := range map[string]extract.Options{
		"4f293f3ed5ac8758 693e7f7a49b043fe": lean, "4f293f3ed5ac8758 c245c25c35341b4a": {},
	} {
		e, err := extract.New[project](script(), &opts)
		require.NoError(t, err)
		assert.Equal(t, want, e.Setup().Fields+" "+e.Setup().Prompts)
	}
}

func TestBadCalibrationsAndOptionsAreRefused(t *testing.T) {
	for file, want := range map[string]string{
		`[1]`: "not a calibration", `{}`: "not a calibration", `{"format":2,"certificates":{}}`: "upgrade",
		`{"format":1,"certificates":[{"model":"m","precision":0.9}]}`: "damaged",
	} {
		_, err := extract.ParseCalibration([]byte(file))
		assert.ErrorContains(t, err, want, file)
	}
	for _, opts := range []extract.Options{
		{Lean: true, NoEvidence: true}, {SecondReading: true}, {Calibration: &extract.Calibration{}},
	} {
		_, err := extract.New[project](script(), &opts)
		assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
	}
}
