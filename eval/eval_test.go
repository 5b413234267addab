package eval

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
)

var fields = extract.Fields{{Name: "street"}, {Name: "price", Type: "number"}, {Name: "team", List: true, Fields: extract.Fields{{Name: "name"}}}}

func read(ctx context.Context, text string) ([]Case, error) {
	return Read(ctx, strings.NewReader(text), fields, func(file string) (*assay.Document, error) { return &assay.Document{Text: file}, nil })
}

func TestReadNamesEveryFaultyLine(t *testing.T) {
	const good = `{"id":1,"text":"x","labels":{"street":null,"team":[{"name":"Ana"}]}}`
	for _, form := range []string{good, "\ufeff\r\n" + good + "\r\n\r\n", "[\n" + good + "\n]"} {
		cases, err := read(t.Context(), form)
		require.NoError(t, err)
		assert.Equal(t, []Case{{"1", &assay.Document{Text: "x"}, map[string][]string{"street": {}, "team.name": {"Ana"}}}}, cases)
	}
	_, err := read(t.Context(), good+"\n"+good+"\n\n"+`{"file":"x","labels":{"stret":"a"}}`+"\n"+`{"labels":{"street":"a"}}`+"\n"+`{"text":"x"}`+"\n{oops")
	for _, want := range []string{`line 2: the id "1"`, `line 4: the label "stret"`, "line 5: it needs exactly one", `line 6: it has no "labels"`, "line 7: it is not JSON"} {
		assert.ErrorContains(t, err, want)
	}
	_, err = read(t.Context(), good+"\n]\n"+good)
	assert.ErrorContains(t, err, "line 2")
}

func TestLabelsInOtherSpellings(t *testing.T) {
	for _, c := range [][3]string{{"date", "1. März 2024", "2024-03-01"}, {"number", "-1.234,5", "-1234.5"}, {"date", "03/01/2024"}, {"number", "1.250"}, {"boolean", "vielleicht"}} {
		label, ok := spelled(c[0], c[1])
		assert.Equal(t, c[2] != "", ok, c[1])
		assert.True(t, !ok || label == c[2], label)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`[{"text":"x","labels":{"price":1e3,"team":[null,{"name":["a"]}]}}]`)
	f.Fuzz(func(t *testing.T, text string) {
		cases, err := read(t.Context(), text)
		require.True(t, err != nil || len(cases) > 0)
	})
}

func TestScore(t *testing.T) {
	value := func(raw string, confidence float64) extract.Finding {
		f := extract.Finding{Value: json.RawMessage(raw), Confidence: &confidence, Accepted: confidence >= 0.6}
		if !f.Accepted {
			f.Reason = extract.ReasonLowConfidence
		}
		return f
	}
	cases, err := read(t.Context(), `{"text":"a","labels":{"street":["Hauptstraße 1","B 9"],"price":1.50,"team":[{"name":"Ana"},{"name":"Bo"},{"name":"Cy"}]}}
		{"text":"b","labels":{"street":null,"price":15}} {"text":"c","labels":{"street":"Am Hof"}}`)
	require.NoError(t, err)
	report := Score("m", fields, cases, []Outcome{
		{Result: &extract.Result[json.RawMessage]{Fields: map[string]extract.Finding{
			"/street": value(`"HAUPT-STRASSE 1."`, 0.9), "/price": value("1.5", 0.9),
			"/team": {Value: json.RawMessage("[{},{}]")}, "/team/0/name": value(`"Ana"`, 0.7), "/team/1/name": value(`"Bo"`, 0.4),
		}}},
		{Result: &extract.Result[json.RawMessage]{Fields: map[string]extract.Finding{"/street": value(`"Erfunden 2"`, 0.8), "/price": value("1.5", 0.9)}}},
		{Err: &assay.Error{Kind: assay.KindTruncated, Usage: assay.Usage{Calls: 3}}},
	}, 0.95)
	street, price, team := report.Fields[0], report.Fields[1], report.Fields[2]
	assert.Equal(t, []float64{0.5, 0.5, 1.0 / 3, 0.9, 1}, []float64{*street.Precision, *street.Recall, *street.Review, *street.Threshold, street.Calls})
	assert.Equal(t, 1, price.Right, "1.5 is 1.50, and is not 15")
	assert.Nil(t, price.Threshold, "no threshold parts two values of the same confidence")
	assert.Equal(t, []float64{1, 1.0 / 3, 0.4}, []float64{*team.Precision, *team.Recall, *team.Threshold})
	assert.Equal(t, []int{7, 3, 2}, []int{report.All.Labelled, report.All.Found, report.All.Confident})
}

func TestAJournalOutlivesAKill(t *testing.T) {
	path, calls := filepath.Join(t.TempDir(), "results"), 0
	who := Contestant{Name: "m", Extract: func(context.Context, *assay.Document) (*extract.Result[json.RawMessage], error) {
		calls++
		return &extract.Result[json.RawMessage]{}, nil
	}}
	require.NoError(t, os.WriteFile(path, []byte(`{"format":1,"contes`), 0o600))
	for _, setup := range []string{"a", "a", "b"} {
		j, err := OpenJournal(path)
		require.NoError(t, err)
		who.Setup = setup
		_, err = j.Run(t.Context(), who, Case{Doc: &assay.Document{Text: "x"}})
		require.NoError(t, err)
		require.NoError(t, j.Close())
	}
	assert.Equal(t, 2, calls)
	for _, foreign := range []string{`{"format":2}`, `{"text":"labelled"}`, "notes"} {
		require.NoError(t, os.WriteFile(path, []byte(foreign), 0o600))
		_, err := OpenJournal(path)
		assert.Error(t, err)
	}
}
