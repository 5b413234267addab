package extract_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
)

// steady is a model that always gives one answer, and as a judge agrees with everything.
type steady struct {
	answer  string
	cleaned any
}

func (m steady) Generate(_ context.Context, req *assay.Request) (*assay.Response, error) {
	_, judged := questionOf(req)
	if len(judged) == 0 {
		return &assay.Response{Text: m.answer}, nil
	}
	var verdicts []any
	for _, path := range judged {
		verdicts = append(verdicts, path, "HIGH", 0.99, m.cleaned)
	}
	return &assay.Response{Text: rule(verdicts...)}, nil
}

// answered returns the findings for a field "v" with a schema, which a model answers as given.
func answered(t testing.TB, text, schema string, model steady, opts extract.Options) map[string]extract.Finding {
	t.Helper()
	x, err := extract.NewSchema(model, []byte(`{"type":"object","properties":{"v":`+schema+`}}`), &opts)
	require.NoError(t, err)
	res, err := x.Extract(t.Context(), &assay.Document{Text: text})
	require.NoError(t, err)
	return res.Fields
}

func linesOf(t *testing.T, name string) []string {
	data, err := os.ReadFile("testdata/values/" + name)
	require.NoError(t, err)
	return strings.Split(strings.TrimSpace(string(data)), "\n")
}

// The cases are model-labelled, with invented details.
func TestValuesAndTheirEvidence(t *testing.T) {
	for _, line := range linesOf(t, "cases.jsonl") {
		var c struct {
			Document, Quote string
			Field           extract.Field
			Value           json.RawMessage
			Accept          bool
		}
		require.NoError(t, json.Unmarshal([]byte(line), &c))
		c.Field.Name = "v"
		model := steady{answer: cite(`{"v":`+string(c.Value)+`}`, "/v", c.Quote, 0.99)}
		x, err := extract.NewFields(model, extract.Fields{c.Field}, nil)
		require.NoError(t, err)
		res, err := x.Extract(t.Context(), &assay.Document{Text: c.Document})
		require.NoError(t, err, line)
		f := res.Fields["/v"]
		assert.Equal(t, c.Accept, f.Accepted, "%s in %q: %s", c.Value, c.Document, f.Detail)
	}
}

func TestSpellings(t *testing.T) {
	schemas := map[string]string{
		"number": `{"type":"number"}`, "integer": `{"type":"integer"}`, "string": `{"type":"string"}`,
		"date": `{"type":"string","format":"date"}`, "decimal": `{"type":"string","format":"decimal"}`,
		"email": `{"type":"string","format":"email"}`, "url": `{"type":"string","format":"uri"}`,
	}
	for _, line := range linesOf(t, "spellings.txt") {
		if line == "" || line[0] == '#' {
			continue
		}
		columns := strings.Split(line, " ¦")
		require.Len(t, columns, 4, line)
		schema, text := schemas[columns[0]], strings.ReplaceAll(columns[1][1:], `\n`, "\n")
		if schema == "" {
			schema = `{"type":"string","enum":` + toJSON(strings.Split(columns[0], ",")) + `}`
		}
		for i, accept := range []bool{true, false} {
			var values []json.RawMessage
			require.NoError(t, json.Unmarshal([]byte("["+columns[2+i]+"]"), &values), line)
			for _, value := range values {
				model := steady{answer: cite(`{"v":`+string(value)+`}`, "/v", text, 0.99)}
				f := answered(t, text, schema, model, unasked)["/v"]
				assert.Equal(t, accept, f.Accepted, "%t: %s in %q: %s", accept, value, text, f.Detail)
			}
		}
	}
}

func TestALocaleSettlesOnlyWhatTheDocumentLeavesOpen(t *testing.T) {
	const number, date = `{"type":"number"}`, `{"type":"string","format":"date"}`
	for _, c := range []struct {
		text, schema, value, locale string
		want                        extract.Reason
	}{
		{"Wert: 1.190", number, `1190`, "", extract.ReasonAmbiguous},
		{"Wert: 1.190", number, `1190`, "de", ""},
		{"Wert: 1.190", number, `1190`, "de_CH", extract.ReasonUnsupported},
		{"Wert: 1.190 and $2.50", number, `1190`, "de", extract.ReasonUnsupported},
		{"Due 04/03/2031", date, `"2031-04-03"`, "en-US", ""},
		{"Due 04/03/2031", date, `"2031-04-03"`, "en-GB", extract.ReasonUnsupported},
		{"Due 04/03/2031", date, `"2031-04-03"`, "en", extract.ReasonAmbiguous},
		{"Due 04/03/2031, sent 25/02/2031", date, `"2031-03-04"`, "en-US", ""},
	} {
		model := steady{answer: cite(`{"v":`+c.value+`}`, "/v", c.text, 1)}
		assert.Equal(t, c.want, answered(t, c.text, c.schema, model, extract.Options{Locale: c.locale})["/v"].Reason, c)
	}
	_, err := extract.New[project](script(), &extract.Options{Locale: "Deutschland!"})
	assert.ErrorContains(t, err, "language tag")
}

func TestALaterOccurrenceOfAQuoteCounts(t *testing.T) {
	const text = "Plan: 5 Mio. Euro in Neu-Ulm\n~~Lager 5~~\nFilialen: 5 in Ulm"
	for value, want := range map[string]int{`5`: strings.LastIndex(text, "5"),
		`"Ulm"`: strings.LastIndex(text, "Ulm")} {
		model := steady{answer: cite(`{"v":`+value+`}`, "/v", strings.Trim(value, `"`), 1)}
		f := answered(t, text, `{"type":["string","number"]}`, model, unasked)["/v"]
		assert.True(t, f.Accepted, value)
		assert.Equal(t, want, f.Start, value)
	}
}

func TestTheJudgeMayOnlyRespell(t *testing.T) {
	const text = "Netto 100,00 €, brutto 119,00 €, Dr. Eva Roth und Jan Lang, Summe V, 1,5 Mio., nicht lieferbar"
	for _, c := range []struct {
		raw, quote string
		cleaned    any
		value      string
		accepted   bool
	}{
		{`119`, text, "/v", `119`, true}, {`119`, text, "looks right", `119`, true}, {`119`, text, "119,00 €", `119`,
			true},
		{`119`, text, 100, `119`, false}, {`119`, text, "100,00 €", `119`, false}, {`119`, text, 120, `119`, false},
		{`7`, text, 100, `7`, false}, {`1.5`, "1,5 Mio.", 1500000, `1500000`, true},
		{`"nicht lieferbar"`, text, "lieferbar", `"nicht lieferbar"`, false},
		{`"Dr. Eva Roth"`, text, "v", `"Dr. Eva Roth"`, true}, {`"Dr. Eva Roth"`, text, "N/A", `"Dr. Eva Roth"`, true},
		{`"Dr. Eva Roth"`, text, "Eva Roth", `"Eva Roth"`, true}, {`"Dr. Eva Roth"`, text, "Jan Lang", `"Dr. Eva Roth"`,
			false},
	} {
		schema := `{"type":"number"}`
		if c.raw[0] == '"' {
			schema = `{"type":"string"}`
		}
		model := steady{cite(`{"v":`+c.raw+`}`, "/v", c.quote, 1), c.cleaned}
		f := answered(t, text, schema, model, extract.Options{})["/v"]
		assert.Equal(t, c.accepted, f.Accepted, c)
		assert.Equal(t, c.value, string(f.Value), c)
	}
}

func TestAMapsKeysNeedEvidence(t *testing.T) {
	const text = "Montag: 9 Plätze\nDienstag: 12 Plätze\nMittwoch: 9 Plätze\nDonnerstag: 7 Plätze"
	model := steady{answer: cite(`{"v":{"Montag":12,"Dienstag":12,"Mittwoch":9,"Freitag":7}}`,
		"/v/Montag", "12", 1, "/v/Dienstag", "12", 1, "/v/Mittwoch", "9", 1, "/v/Freitag", "7", 1)}
	fields := answered(t, text, `{"type":"object","additionalProperties":{"type":"integer"}}`, model, unasked)
	for key, accepted := range map[string]bool{"Montag": false, "Dienstag": true, "Mittwoch": true, "Freitag": false} {
		assert.Equal(t, accepted, fields["/v/"+key].Accepted, key)
	}
	assert.Equal(t, strings.LastIndex(text, "9"), fields["/v/Mittwoch"].Start)
}

const itemsSchema = `{"type":"array","items":{"type":"object","properties":{"name":{"type":"string"},
	"count":{"type":"integer"},"price":{"type":"number"},"currency":{"type":"string"}}}}`

type lineItem struct {
	Name     string `json:"name"`
	Count    int    `json:"count"`
	Price    int    `json:"price"`
	Currency string `json:"currency"`
}

// listed returns a model that gives the items, and quotes each bare value.
func listed(items []lineItem) steady {
	var evidence []any
	for i, item := range items {
		at := fmt.Sprintf("/v/%d/", i)
		evidence = append(evidence, at+"name", item.Name, 1, at+"count", fmt.Sprint(item.Count), 1,
			at+"price", fmt.Sprintf("%d,00", item.Price), 1, at+"currency", item.Currency, 1)
	}
	return steady{answer: cite(`{"v":`+toJSON(items)+`}`, evidence...)}
}

var layouts = map[string]string{
	"table":      "| %s | %d | %d,00 |\n",
	"plain":      "%s  %d  %d,00\n",
	"prose":      "%[2]d %[1]s zu %[3]d,00; ",
	"paragraphs": "Menge: %[2]d\nName: %[1]s\nPreis: %[3]d,00\n\n",
	"two lines":  "%s\n  %d zu %d,00\n",
}

// similarRows returns a text of n rows, of which many have the same values, with the offset of each.
func similarRows(layout string, n int) (text string, items []lineItem, starts []int) {
	var out strings.Builder
	out.WriteString("Preise in EUR\n\n")
	for i := range n {
		item := lineItem{[]string{"Schraube", "Mutter", "Dübel", "Haken", "Öse"}[i%5], 1 + i%3, 10 + i%7, "EUR"}
		items, starts = append(items, item), append(starts, out.Len())
		fmt.Fprintf(&out, layout, item.Name, item.Count, item.Price)
	}
	return out.String(), items, append(starts, out.Len())
}

func TestAnItemsMembersPointIntoItsOwnRow(t *testing.T) {
	for name, layout := range layouts {
		text, items, starts := similarRows(layout, 200)
		fields, wrong := answered(t, text, itemsSchema, listed(items), unasked), 0
		for i := range items {
			for _, member := range []string{"name", "count", "price"} {
				if f := fields[fmt.Sprintf("/v/%d/%s", i, member)]; !f.Accepted || f.Start < starts[i] ||
					f.End > starts[i+1] {
					wrong++
				}
			}
		}
		assert.Zero(t, wrong, name)
		assert.True(t, fields["/v"].Accepted, name)
	}
}

func TestAMemberFromAnotherRowIsNotAccepted(t *testing.T) {
	for name, layout := range layouts {
		for _, swap := range []bool{false, true} {
			text, items, _ := similarRows(layout, 3)
			if items[0].Price = 11; swap {
				items[1].Price = 10
			}
			fields := answered(t, text, itemsSchema, listed(items), unasked)
			assert.Equal(t, extract.ReasonUnsupported, fields["/v/0/price"].Reason, name)
			assert.Equal(t, !swap, fields["/v/1/price"].Accepted, name)
			assert.True(t, fields["/v/2"].Accepted, name)
		}
	}
	for _, name := range []string{"table", "plain"} { // The other row is in no item.
		text, items, _ := similarRows(layouts[name], 3)
		items[1].Price = 10
		assert.False(t, answered(t, text, itemsSchema, listed(items[1:2]), unasked)["/v/0/price"].Accepted, name)
	}
}

func TestAMemberOfARecordThatIsInNoItemIsNotAccepted(t *testing.T) {
	const schema = `{"type":"array","items":{"type":"object","properties":{
		"a":{"type":"string"},"b":{"type":"string"}}}}`
	for _, c := range []struct{ text, key, own, foreign string }{
		{"Eva, Tel. 030 5550101\nJan, Tel. 030 5550102", "Eva", "030 5550101", "030 5550102"},
		{"Eva\nTel. 030 5550101\n\nJan\nRing 9\nTel. 030 5550102", "Eva", "030 5550101", "030 5550102"},
		{"### Lampe\n\n49,00 €\n\n### Stuhl\n\n89,00 €", "Lampe", "49,00 €", "89,00 €"},
		{"### Lampe\n\n49,00 €\n\n### Stuhl\n\n89,00 €", "Stuhl", "89,00 €", "49,00 €"},
		{"## Ulm\nTel. 0731 333444\nulm@x.example\n## Jena\nTel. 03641 55566", "Jena", "03641 55566", "ulm@x.example"},
		{"Lampe\n49,00 €\nStuhl\n89,00 €", "Lampe", "49,00 €", "89,00 €"},
		{"| Lampe | zwei | |\n| Stuhl | vier | 89,00 |", "Lampe", "zwei", "89,00"},
		{"- Eva Lang, Einkauf\n- Jan Roth, Vertrieb", "Eva Lang", "Einkauf", "Vertrieb"},
		{"Vorstand: Ina Falk (Vorsitz), Paul Renner (Finanzen)", "Paul Renner", "Finanzen", "Vorsitz"},
		{"Sales rose in France (3.1%) and Spain (1.8%).", "France", "3.1%", "1.8%"},
		{"Miete\n780,00 €\nHeizung\n160,00 €\n\nStand heute", "Heizung", "160,00 €", "780,00 €"},
		{"Name: Eva\nRolle: Einkauf\n\nName: Jan\nRolle: Vertrieb", "Eva", "Einkauf", "Vertrieb"},
	} {
		for value, accepted := range map[string]bool{c.own: true, c.foreign: false} {
			model := steady{answer: fmt.Sprintf(`{"v":[{"a":%q,"b":%q}]}`, c.key, value)}
			f := answered(t, c.text, schema, model, extract.Options{Lean: true})["/v/0/b"]
			assert.Equal(t, accepted, f.Accepted, "%s in %q", value, c.text)
		}
	}
}

func TestARowThatGoesOnBelongsToTheItemAbove(t *testing.T) {
	const text = "| Pos | Artikel |\n|---|---|\n| 1 | Toner |\n| | Art.-Nr. TN-2420 |\n| 2 | Papier |"
	const schema = `{"type":"array","items":{"type":"object","properties":{"a":{},"b":{}}}}`
	for items, accepted := range map[string]bool{
		`[{"a":"Toner","b":"TN-2420"},{"a":"Papier"}]`: true, `[{"a":"Toner"},{"a":"Papier","b":"TN-2420"}]`: false,
	} {
		fields := answered(t, text, schema, steady{answer: `{"v":` + items + `}`}, extract.Options{Lean: true})
		assert.Equal(t, accepted, fields["/v"].Accepted, items)
	}
}

func TestOneRowIsEvidenceForOneItem(t *testing.T) {
	text, items, _ := similarRows(layouts["table"], 2)
	fields := answered(t, text, itemsSchema, listed(append(items, items[1])), unasked)
	assert.True(t, fields["/v/1"].Accepted)
	assert.False(t, fields["/v/2/price"].Accepted)
}

func TestAMapsValueStandsOnItsKeysLine(t *testing.T) {
	for text, accepted := range map[string]bool{"Farbe: rot\nMaterial: Stahl": false, "Farbe (Ton):\nwie Stahl": true} {
		fields := answered(t, text, `{"type":"object","additionalProperties":{"type":"string"}}`,
			steady{answer: `{"v":{"Farbe":"Stahl"}}`}, extract.Options{Lean: true})
		assert.Equal(t, accepted, fields["/v/Farbe"].Accepted, text)
	}
}

func TestAQuoteMayLeaveOutTheSignOrScaleThatTheValueHas(t *testing.T) {
	const text = "Gutschrift -45,00 €, Umsatz £3.1bn"
	for _, c := range []struct {
		value, quote string
		accepted     bool
	}{{`-45`, "45,00 €", true}, {`45`, "45,00 €", false}, {`3100000000`, "3.1", true}, {`-45`, "3.1", false}} {
		model := steady{answer: cite(`{"v":`+c.value+`}`, "/v", c.quote, 1)}
		assert.Equal(t, c.accepted, answered(t, text, `{"type":"number"}`, model, unasked)["/v"].Accepted, c)
	}
}

func TestItemsMayStandInColumns(t *testing.T) {
	const text = "| EUR | Basis | Plus |\n|---|---|---|\n| Nutzer | 5 | 5 |\n| Preis | 10,00 | 20,00 |"
	fields := answered(t, text, itemsSchema, listed([]lineItem{{"Basis", 5, 10, "EUR"}, {"Plus", 5, 10, "EUR"}}),
		unasked)
	assert.True(t, fields["/v/0"].Accepted)
	assert.Equal(t, strings.LastIndex(text, "5"), fields["/v/1/count"].Start)
	assert.False(t, fields["/v/1/price"].Accepted)
}

func TestRulesReadWholeMentions(t *testing.T) {
	for _, c := range []struct {
		text, typ, pattern, want string
		accepted                 bool
	}{
		{"Saldo -119,00", "number", `(\d+,\d+)`, `-119`, true},
		{"Umsatz 5 Mio. Euro", "integer", `Umsatz (\d+)`, `5000000`, true},
		{"Netto 1.190, Porto 4,90 €", "number", `Netto ([\d.]+)`, `1190`, true},
		{"Preis 12,50", "integer", `Preis (\d+)`, `12`, false},
		{"~~80 €~~ 60 €", "integer", `(\d+) €`, `60`, true},
		{"Summe 417\r\n", "integer", `(\d+)$`, `417`, true},
		{"RE-417", "integer", `RE-(\d+)`, `417`, true},
		{"Due 04/03/2031, sent 25/02/2031", "date", `Due ([\d/]+)`, `"2031-03-04"`, true},
	} {
		fields := extract.Fields{{Name: "v", Type: c.typ, Rules: []extract.Rule{{Pattern: c.pattern, Confidence: 1}}}}
		x, err := extract.NewRules[json.RawMessage](fields, nil)
		require.NoError(t, err)
		res, err := x.Extract(t.Context(), &assay.Document{Text: c.text})
		require.NoError(t, err)
		assert.Equal(t, c.want, string(res.Fields["/v"].Value), c.text)
		assert.Equal(t, c.accepted, res.Fields["/v"].Accepted, c.text)
	}
}

// The time per row stays the same as the table grows.
func BenchmarkEvidenceInATable(b *testing.B) {
	for _, rows := range []int{250, 1000, 4000} {
		text, items, _ := similarRows(layouts["table"], rows)
		model, opts := listed(items), unasked
		opts.Window = 1 << 20
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			for b.Loop() {
				require.True(b, answered(b, text, itemsSchema, model, opts)["/v"].Accepted)
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*rows), "µs/row")
		})
	}
}

func TestAQuoteThatIsStitchedOrStruckOutProvesNothing(t *testing.T) {
	const text = "| Versand | 4,90 |\n| Summe | 24,90 |\n\n~~Lieferung frei~~"
	for _, c := range []struct {
		value, quote string
		accepted     bool
	}{
		{`4.9`, "4,90 Summe", false}, {`4.9`, "Summe ... 4,90", false}, {`4.9`, "Versand 4,90 Summe 24,90", true},
		{`true`, "Lieferung frei", false}, {`true`, "Versand", true},
	} {
		model := steady{answer: cite(`{"v":`+c.value+`}`, "/v", c.quote, 1)}
		assert.Equal(t, c.accepted, answered(t, text, `{"type":["number","boolean"]}`, model, unasked)["/v"].Accepted,
			c)
	}
}
