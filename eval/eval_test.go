package eval_test

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/eval"
	"github.com/assay/assay/extract"
)

// All documents in these tests are invented.

type extractor = extract.Extractor[json.RawMessage]

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func fieldsWith(model assay.Provider, fields string, opts extract.Options) *extractor {
	opts.Partial = true
	return must(extract.NewFields(model, must(extract.ParseFields([]byte("fields: "+fields))), &opts))
}

func read(text string) ([]eval.Example, error) {
	return eval.Read(strings.NewReader(text), func(file string) (*assay.Document, error) {
		return &assay.Document{Text: file}, nil
	})
}

func TestReadNamesEveryFaultyLine(t *testing.T) {
	const good = `{"id":1,"text":"x","labels":{"street":null},"selected":true,"group":3,"result":"ok"}`
	for _, form := range []string{good, "\ufeff\r\n" + good + "\r\n\r\n", "[\n" + good + "\n]"} {
		ex := must(read(form))[0]
		assert.Equal(t, []any{"1", "x", json.RawMessage(`{"street":null}`), true},
			[]any{ex.ID, ex.Document.Text, ex.Labels, ex.Selected})
	}
	_, err := read(good + "\n" + good + "\n\n" + `{"labels":{"street":"a"}}` + "\n" + `{"text":"x"}` + "\n{oops")
	for _, want := range []string{
		`line 2: the id "1"`, "line 4: it needs exactly one", `line 5: it has no "labels"`, "line 6: it is not JSON",
	} {
		assert.ErrorContains(t, err, want)
	}
	_, err = read(good + "\n]\n" + good)
	assert.ErrorContains(t, err, "line 2")
}

func TestFaultyLabelsCostNoCall(t *testing.T) {
	model := assaytest.NewScript()
	e := fieldsWith(model,
		`[{name: day, type: date}, {name: sum, type: number}, {name: paid, type: boolean}]`, extract.Options{})
	var file string
	for _, labels := range []string{
		`{"dai":null}`, `{"day":"03/01/2024"}`, `{"sum":"1.250"}`, `{"paid":"vielleicht"}`, `{"sum":{"a":1}}`, `{}`,
	} {
		file += `{"text":"x","labels":` + labels + "}\n"
	}
	_, err := eval.Run(t.Context(), e, must(read(file)), nil)
	for _, want := range []string{
		`1: the label "dai"`, `2: the label "day"`, `3: the label "sum"`, `4: the label "paid"`,
		"5: the label \"sum\" does not have the shape", "6: it has no",
	} {
		assert.ErrorContains(t, err, "line "+want)
	}
	assert.Zero(t, model.Calls())
}

func FuzzRun(f *testing.F) {
	f.Add(`[{"text":"x","labels":{"price":1e3,"team":[null,{"name":["a"]}]}}]`)
	e := fieldsWith(assaytest.Reply(`{"price":1,"team":[{"name":"a"}]}`),
		`[{name: price, type: number}, {name: team, list: true, fields: [{name: name}]}]`, extract.Options{Lean: true})
	f.Fuzz(func(t *testing.T, text string) {
		examples, err := read(text)
		if err != nil {
			return
		}
		if report, err := eval.Run(t.Context(), e, examples, nil); err == nil {
			assert.LessOrEqual(t, report.All.Right, min(report.All.Values, report.All.Labelled))
		} else {
			assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err), "%v", err)
		}
	})
}

func TestValuesAreComparedByTypeAndItemsOneToOne(t *testing.T) {
	const rows = `{name: v, list: true, fields: [{name: a}, {name: b}]}`
	for _, c := range []struct {
		field, label, reply     string
		right, values, labelled int
	}{
		{`{name: v}`, `"119.00"`, `"11.900"`, 0, 1, 1},
		{`{name: v}`, `"4,50 €"`, `"450 €"`, 0, 1, 1},
		{`{name: v}`, `"-12,30"`, `"12,30"`, 0, 1, 1},
		{`{name: v}`, `"C++"`, `"C#"`, 0, 1, 1},
		{`{name: v}`, `"5 Mio. €"`, `"5 €"`, 0, 1, 1},
		{`{name: v}`, `"12 €"`, `"12 $"`, 0, 1, 1},
		{`{name: v}`, `"1.12.2031"`, `"11.2.2031"`, 0, 1, 1},
		{`{name: v}`, `"Version 1.10"`, `"Version 11.0"`, 0, 1, 1},
		{`{name: v}`, `"9.00"`, `"RM 9.00"`, 1, 1, 1},
		{`{name: v}`, `"030 23125-000"`, `"030/23125 000"`, 1, 1, 1},
		{`{name: v}`, `["Hauptstraße 1","B 9"]`, `"HAUPT-STRASSE 1."`, 1, 1, 1},
		{`{name: v}`, `null`, `"Erfunden 2"`, 0, 1, 0},
		{`{name: v, type: number}`, `119.0`, `119`, 1, 1, 1},
		{`{name: v, type: number}`, `"-1.234,5"`, `-1234.5`, 1, 1, 1},
		{`{name: v, type: number}`, `-7.5`, `7.5`, 0, 1, 1},
		{`{name: v, type: decimal}`, `"1.190"`, `"1.19"`, 1, 1, 1},
		{`{name: v, type: decimal}`, `1190`, `"1.190"`, 0, 1, 1},
		{`{name: v, type: date}`, `"1. März 2024"`, `"2024-03-01"`, 1, 1, 1},
		{`{name: v, type: boolean}`, `"TRUE"`, `true`, 1, 1, 1},
		{`{name: v, list: true}`, `["Moor","Heide"]`, `["Moor","Moor","moor"]`, 1, 3, 2},
		{`{name: v, list: true, type: number}`, `[5,5,5]`, `[5]`, 1, 1, 3},
		{rows, `[{"a":"Ina","b":"x"},{"a":"Jon","b":"y"}]`, `[{"a":"Ina","b":"y"},{"a":"Jon","b":"x"}]`, 2, 4, 4},
		{rows, `[{"a":"Ina","b":"x"},{"a":"Jon","b":"y"}]`, `[{"a":"Jon","b":"y"},{"a":"Ina","b":"x"}]`, 4, 4, 4},
		{rows, `[{"a":"Ina","b":"x"},{"a":"Ina","b":"y"}]`, `[{"a":"Ina","b":"z"},{"a":"Ina","b":"x"}]`, 3, 4, 4},
		{rows, `[{"a":"Ina"}]`, `[{"a":"Ina","b":"x"},{"a":"Jon","b":"y"}]`, 1, 2, 1},
		{rows, `[]`, `[{"a":"Ina","b":"x"}]`, 0, 2, 0},
	} {
		e := fieldsWith(assaytest.Reply(`{"v":`+c.reply+`}`), "["+c.field+"]",
			extract.Options{NoEvidence: true, NoJudge: true})
		all := must(eval.Run(t.Context(), e, must(read(`{"text":"x","labels":{"v":`+c.label+`}}`)), nil)).All
		assert.Equal(t, []int{c.right, c.values, c.labelled}, []int{all.Right, all.Values, all.Labelled},
			"%s for %s", c.reply, c.label)
	}
}

func TestALongListIsPairedInAnyOrder(t *testing.T) {
	var given, labels []map[string]any
	for i := range 300 {
		name := "Ware " + strconv.Itoa(i)
		given = append(given, map[string]any{"a": name, "b": 7})
		labels = append(labels, map[string]any{"a": name, "b": 19})
	}
	slices.Reverse(labels)
	e := fieldsWith(assaytest.Reply(string(must(json.Marshal(map[string]any{"v": given})))),
		`[{name: v, list: true, fields: [{name: a}, {name: b, type: number}]}]`,
		extract.Options{NoEvidence: true, NoJudge: true})
	report := must(eval.Run(t.Context(), e, []eval.Example{
		{Document: &assay.Document{Text: "x"}, Labels: map[string]any{"v": labels}},
	}, nil))
	assert.Equal(t, []int{300, 0}, []int{report.Fields[0].Right, report.Fields[1].Right})
}

// echo answers with the document, which is a reply after its first line.
var echo = assay.ProviderFunc(func(ctx context.Context, req *assay.Request) (*assay.Response, error) {
	_, reply, ok := strings.Cut(strings.TrimSuffix(req.Messages[0].Text, "</document>"), "\n#")
	if !ok {
		return nil, assay.Errorf(assay.KindTruncated, "cut off")
	}
	return assaytest.Reply(reply).Generate(ctx, req)
})

func claim(city, confidence, label string) eval.Example {
	reply := `{"value":{"city":"` + city + `"},` +
		`"evidence":[{"path":"/city","quote":"` + city + `","confidence":` + confidence + `}]}`
	return eval.Example{Document: &assay.Document{Text: city + "\n#" + reply}, Labels: map[string]string{"city": label}}
}

func TestReport(t *testing.T) {
	e := fieldsWith(echo, `[{name: city}]`, extract.Options{NoJudge: true})
	report := must(eval.Run(t.Context(), e, []eval.Example{
		claim("Bonn", "0.9", "Bonn"), claim("Ulm", "0.8", "Jena"), claim("Kiel", "0.8", "Kiel"),
		claim("Gera", "0.4", "Gera"),
		claim("", "0.9", "Hof"), {Document: &assay.Document{Text: "x"}, Labels: map[string]string{"city": "Aue"}},
	}, nil))
	row := report.Fields[0]
	assert.Equal(t, []int{6, 4, 3, 3, 1, 1},
		[]int{row.Labelled, row.Values, row.Right, row.Accepted, row.Failed, row.AbsentWrong})
	assert.Equal(t, []float64{2.0 / 3, 2.0 / 6, 0.6, 0.5, 0.9},
		[]float64{*row.Precision, *row.Recall, *row.Coverage, *row.AUROC, *row.Threshold})
	assert.InDeltaSlice(t, []float64{0.0943, 0.9916}, row.PrecisionInterval[:], 1e-4)
	assert.Equal(t, []eval.Point{{0.9, 0.2, 1}, {0.8, 0.6, 2.0 / 3}, {0.4, 0.8, 0.75}}, report.Curve)
	ulm := eval.Mistake{"2", "/city", []byte(`"Ulm"`), []json.RawMessage{[]byte(`"Jena"`)}, true, new(0.8)}
	assert.Equal(t, []eval.Mistake{ulm}, report.Wrong)

	var out bytes.Buffer
	require.NoError(t, report.Print(&out))
	assert.Regexp(t, `(?s)66.7% \(9.4 to 99.2\).*2 /city +true +0.8 +"Ulm" +"Jena"`, out.String())
	out.Reset()
	report.Model = "<b>"
	require.NoError(t, eval.WriteSVG(&out, report))
	var picture struct {
		Points []struct{} `xml:"circle"`
	}
	require.NoError(t, xml.Unmarshal(out.Bytes(), &picture))
	assert.Len(t, picture.Points, 3)
}

func TestGoTypesAreTheirOwnLabels(t *testing.T) {
	type part struct {
		Name  string `json:"name"`
		Parts []part `json:"parts"`
	}
	type order struct {
		Due    time.Time      `json:"due" jsonschema:"format=date"`
		Part   part           `json:"part"`
		Prices map[string]int `json:"prices"`
	}
	model := assaytest.Reply(`{"due":"2031-04-09","part":{"name":"Rad","parts":[{"name":"Nabe","parts":[]}]},` +
		`"prices":{"Rad":5,"Nabe":2}}`)
	report, err := eval.Run(t.Context(), must(extract.New[order](model, &extract.Options{Lean: true})), []eval.Example{{
		Document: &assay.Document{Text: "Fällig am 9.4.2031\nRad 5 €\nNabe 2 €"},
		Labels: order{time.Date(2031, 4, 9, 0, 0, 0, 0, time.UTC), part{"Rad", []part{{Name: "Nabe"}}},
			map[string]int{"Rad": 5}},
	}}, nil)
	require.NoError(t, err)
	assert.Equal(t, []int{5, 4, 4}, []int{report.All.Values, report.All.Right, report.All.Labelled})
	assert.Equal(t, "/prices/Nabe", report.Wrong[0].Path)
}

func TestCompare(t *testing.T) {
	e := fieldsWith(echo, `[{name: city}]`, extract.Options{NoJudge: true})
	withWrong := func(n int) *eval.Report {
		var examples []eval.Example
		for i := range 40 {
			label := "Bonn"
			if i < n {
				label = "Jena"
			}
			examples = append(examples, claim("Bonn", "0.9"+strings.Repeat("0", i), label))
		}
		return must(eval.Run(t.Context(), e, examples, nil))
	}
	var baseline *eval.Report
	require.NoError(t, json.Unmarshal(must(json.Marshal(withWrong(2))), &baseline))
	assert.NoError(t, withWrong(0).Compare(baseline))
	assert.NoError(t, withWrong(4).Compare(baseline))
	assert.ErrorContains(t, withWrong(16).Compare(baseline), "the precision of city fell from 95.0% to 60.0%")
	baseline.Fields[0].Field = "town"
	assert.ErrorContains(t, withWrong(2).Compare(baseline), "town is no longer measured")
}

func TestARunIsParallelAndResumes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int32
		slow := assay.WrapProvider(echo, func(
			ctx context.Context, req *assay.Request, next assay.Provider,
		) (*assay.Response, error) {
			time.Sleep(time.Minute)
			if calls.Add(1) == 1 {
				return nil, assay.Errorf(assay.KindOverloaded, "busy")
			}
			return next.Generate(ctx, req)
		})
		var examples []eval.Example
		for _, city := range strings.Fields("Aue Bonn Celle Diez Erfurt Fulda Gera Hof") {
			examples = append(examples, claim(city, "1", city))
		}
		done := 0
		opts := &eval.Options{
			Results: filepath.Join(t.TempDir(), "results"), Progress: func(p eval.Progress) { done = p.Done },
		}
		require.NoError(t, os.WriteFile(opts.Results, []byte(`{"format":1,"contes`), 0o600))
		e, start := fieldsWith(slow, `[{name: city}]`, extract.Options{NoJudge: true}), time.Now()

		report, err := eval.Run(t.Context(), e, examples, opts)
		assert.True(t, assay.Temporary(err))
		assert.Equal(t, []any{1, 8, 2 * time.Minute}, []any{report.All.Failed, done, time.Since(start)})

		assert.Equal(t, 8, must(eval.Run(t.Context(), e, examples, opts)).All.Found)
		assert.EqualValues(t, 9, calls.Load(), "only the outage is asked for again")
		must(eval.Run(t.Context(),
			fieldsWith(slow, `[{name: city, extract: seat}]`, extract.Options{NoJudge: true}), examples, opts))
		assert.EqualValues(t, 17, calls.Load())

		for _, foreign := range []string{`{"format":2}`, `{"text":"labelled"}`, "notes"} {
			require.NoError(t, os.WriteFile(opts.Results, []byte(foreign), 0o600))
			_, err := eval.Run(t.Context(), e, examples, opts)
			assert.ErrorContains(t, err, "not a file of results")
		}
	})
}

func TestResultsOutliveAChangeOfLineNumbers(t *testing.T) {
	model := assaytest.NewScript(assaytest.Reply(`{"city":"Aue"}`), assaytest.Reply(`{"city":"Bonn"}`))
	e := fieldsWith(model, `[{name: city}]`, extract.Options{Lean: true})
	opts := &eval.Options{Results: filepath.Join(t.TempDir(), "results"), Concurrency: 1}
	const aue, bonn = `{"text":"in Aue","labels":{"city":"Aue"}}`, `{"text":"in Bonn","labels":{"city":"Bonn"}}`
	for _, file := range []string{aue, bonn + "\n" + aue, "\n" + aue + "\n\n" + bonn} {
		examples := must(read(file))
		report, err := eval.Run(t.Context(), e, examples, opts)
		require.NoError(t, err)
		assert.Equal(t, len(examples), report.All.Found)
	}
	assert.Equal(t, 2, model.Calls())
}

func TestALabelThatStandsTwiceIsRefused(t *testing.T) {
	e := fieldsWith(assaytest.Reply(`{"sum":5}`), `[{name: sum, type: number}]`, extract.Options{Lean: true})
	_, err := eval.Run(t.Context(), e, must(read(`{"text":"5","labels":{"sum":5,"sum":6}}`)), nil)
	assert.ErrorContains(t, err, `line 1: the label "sum" stands twice`)
	_, err = read(`{"text":"","labels":{"sum":5}}`)
	assert.ErrorContains(t, err, "empty")
}

func TestResultsThatAnEditorHasSaved(t *testing.T) {
	model := assaytest.NewScript(assaytest.Reply(`{"city":"Köln"}`))
	e := fieldsWith(model, `[{name: city}]`, extract.Options{Lean: true})
	examples := must(read(`{"text":"in Köln","labels":{"city":"Köln"}}`))
	opts := &eval.Options{Results: filepath.Join(t.TempDir(), "results")}
	must(eval.Run(t.Context(), e, examples, opts))
	written := string(must(os.ReadFile(opts.Results)))

	require.NoError(t, os.WriteFile(opts.Results, []byte("\ufeff"+strings.ReplaceAll(written, "\n", "\r\n")), 0o600))
	assert.Equal(t, 1, must(eval.Run(t.Context(), e, examples, opts)).All.Found)
	require.NoError(t, os.WriteFile(opts.Results, []byte(strings.ReplaceAll(written, "ö", "\xf6")), 0o600))
	_, err := eval.Run(t.Context(), e, examples, opts)
	assert.ErrorContains(t, err, "UTF-8: see line 1")
	assert.Equal(t, 1, model.Calls())
}
