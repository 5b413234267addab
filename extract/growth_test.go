package extract_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/validate"
)

// joined returns n copies of a format, with the copy's number for every #.
func joined(n int, format, between string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.NewReplacer("#+", fmt.Sprint(i+1), "#/", "#/", "#", fmt.Sprint(i)).Replace(format)
	}
	return strings.Join(parts, between)
}

// Without memory each of these takes 4^30 steps, so a test that ends has passed that point.
func TestRecursiveAlternativesAreAnsweredOrRefused(t *testing.T) {
	const branch = `{"type":"object","properties":{"next":{"$ref":"#/$defs/n"},"op":{"enum":["op#"]}},"required":["op"]`
	nested := func(last string) string {
		return strings.Repeat(`{"next":`, 30) + last + strings.Repeat(`,"op":"op3"}`, 30)
	}
	for name, node := range map[string]string{
		"oneOf": `{"oneOf":[` + joined(4, branch+"}", ",") + `]}`,
		"anyOf": `{"anyOf":[` + joined(4, branch+"}", ",") + `]}`,
		"unevaluated": `{"oneOf":[` + joined(4, branch+`,"unevaluatedProperties":false}`, ",") +
			`],"unevaluatedProperties":false}`,
		"allOf": `{"allOf":[` + joined(4, strings.Replace(branch, "op#", "op3", 1)+"}", ",") + `]}`,
		"alike": `{"anyOf":[` + joined(4, strings.Replace(branch, "op#", "op3", 1)+"}", ",") + `]}`,
	} {
		text := []byte(`{"$ref":"#/$defs/n","$defs":{"n":` + node + `}}`)
		schema, err := validate.Compile(text)
		require.NoError(t, err)
		good, bad := nested(`{"op":"op3"}`), nested(`{"op":"nothing"}`)
		assert.NoError(t, schema.Validate([]byte(good)), name)
		assert.Error(t, schema.Validate([]byte(bad)), name)
		_, _, err = extract.Parse(bad, schema)
		assert.Equal(t, assay.KindInvalidResponse, assay.KindOf(err), name)
		mended, _, err := extract.Parse(nested(`{"op":"OP3"}`), schema)
		assert.NoError(t, err, name)
		assert.Equal(t, good, string(mended), name)
		e, err := extract.NewSchema(script(cite(`{"result":`+good+`}`)), text, &unasked)
		require.NoError(t, err)
		res, err := e.Extract(t.Context(), doc)
		require.NoError(t, err, name)
		assert.Equal(t, good, string(res.Value))
	}
	for _, keyword := range []string{"allOf", "anyOf"} {
		defs := joined(60, `"d#":{"`+keyword+`":[{"$ref":"#/$defs/d#+"},{"$ref":"#/$defs/d#+"}]}`, ",")
		text := []byte(`{"$ref":"#/$defs/d0","$defs":{` + defs + `,"d60":{"type":"object","required":["a"]}}}`)
		schema, err := validate.Compile(text)
		require.NoError(t, err)
		assert.NoError(t, schema.Validate([]byte(`{"a":1}`)))
		_, _, err = extract.Parse(`{"b":{"c":1}}`, schema)
		assert.Error(t, err)
		_, err = extract.NewSchema(script(), text, &extract.Options{Lean: true})
		assert.NoError(t, err)
	}
}

// growth holds work of size n, and the usual size.
var growth = map[string]struct {
	n    int
	work func(n int) func() error
}{
	"properties": {200, func(n int) func() error {
		return planning(`{"type":"object","properties":{` + joined(n, `"f#":{"type":"string"}`, ",") +
			`},"required":[` +
			joined(n, `"f#"`, ",") + `]}`)
	}},
	"definitions": {100, func(n int) func() error {
		return planning(`{"type":"object","properties":{` + joined(n, `"f#":{"$ref":"#/$defs/d#"}`, ",") +
			`},"$defs":{` +
			joined(n, `"d#":{"type":"string"}`, ",") + `}}`)
	}},
	"depends": {100, func(n int) func() error {
		file := []byte("- name: f0\n" + joined(n, "- {name: f#+, depends_on: f#}", "\n"))
		return func() error {
			fields, err := extract.ParseFields(file)
			if err != nil {
				return err
			}
			e, err := extract.NewFields(script(), fields, nil)
			if err == nil {
				_, err = e.Estimate(doc)
			}
			return err
		}
	}},
	"faulty field file": {200, func(n int) func() error {
		file := []byte(joined(n, "- {name: f#, depends_on: g#}", "\n"))
		return func() error { _, _ = extract.ParseFields(file); return nil }
	}},
	"enum": {200, func(n int) func() error {
		return parsing(`{"type":"array","items":{"enum":[`+joined(n, `"wert#"`, ",")+`]}}`,
			"["+joined(n, `"WERT#"`, ",")+"]")
	}},
	"unique enum": {200, func(n int) func() error {
		members := joined(n, `"wert#"`, ",")
		return parsing(`{"type":"array","uniqueItems":true,"items":{"enum":[`+members+`]}}`, "["+members+"]")
	}},
	"wide object": {200, func(n int) func() error {
		return parsing(`{"type":"object","properties":{`+joined(n, `"f#":{"type":"integer"}`, ",")+`},"required":[`+
			joined(n, `"f#"`, ",")+`]}`, "{"+joined(n, `F#: '#'`, ",")+"}")
	}},
	"many fields": {100, func(n int) func() error {
		return extracting(`{"type":"object","properties":{`+joined(n, `"f#":{"type":"string"}`, ",")+`}}`,
			joined(n, "Feld #: Wert w#", "\n"), "{"+joined(n, `"f#":"Wert w#"`, ",")+"}")
	}},
	"items of an enum": {100, func(n int) func() error {
		members := joined(n, `"Wert w#"`, ",")
		return extracting(`{"type":"array","items":{"enum":[`+members+`]}}`, joined(n, "- Wert w#", "\n"),
			`{"result":[`+members+"]}")
	}},
	"equal rows": {300, func(n int) func() error {
		return extracting(lineSchema, "| Ware | Preis |\n|-|-|\n"+joined(n, "| Tee | 3,50 € |", "\n"),
			`{"result":[`+joined(n, `{"ware":"Tee","preis":3.5}`, ",")+"]}")
	}},
	"one line": {300, func(n int) func() error {
		return extracting(lineSchema, joined(n, "Tee t# für #,50 €", ", "),
			`{"result":[`+joined(n, `{"ware":"Tee t#","preis":#.5}`, ",")+"]}")
	}},
	"every other row": {300, func(n int) func() error {
		return extracting(lineSchema, joined(n, "- Tee t#: #,50 €\n- Brot b#: 1,20 €", "\n"),
			`{"result":[`+joined(n, `{"ware":"Tee t#","preis":#.5}`, ",")+"]}")
	}},
	"map": {300, func(n int) func() error {
		return extracting(`{"type":"object","additionalProperties":{"type":"string"}}`,
			joined(n, "Raum r#: um 9:#", "\n"),
			`{"result":{`+joined(n, `"Raum r#":"um 9:#"`, ",")+"}}")
	}},
	"links and times": {300, func(n int) func() error {
		return extracting(`{"type":"array","items":{"type":"string"}}`,
			joined(n, "Raum r# um 9:30 ++ www.firma.example/#", "\n"),
			`{"result":[`+joined(n, `"Raum r#","www.firma.example/#","9:30"`, ",")+"]}")
	}},
	"addresses": {200, func(n int) func() error {
		return extracting(`{"type":"array","items":{"type":"string"}}`,
			joined(n, "Werk Nord, Weg 1#, 53111 Bonn", "\n"),
			`{"result":[`+joined(n, `"Werk Nord, Weg 1#, 53111 Bonn"`, ",")+"]}")
	}},
	"chunks": {500, func(n int) func() error {
		type site struct {
			Topics []string `json:"topics"`
		}
		e, err := extract.New[site](&reader{lists: []string{"topics"}}, &extract.Options{Window: 400, NoJudge: true})
		text := &assay.Document{Text: joined(n, "topics=Thema t#", "\n\n")}
		return func() error {
			if err == nil {
				_, err = e.Extract(context.Background(), text)
			}
			return err
		}
	}},
	"long table": {300, func(n int) func() error {
		e, err := extract.New[directory](&clerk{}, nil)
		text := staffPage("table", staff(n))
		return func() error {
			if err == nil {
				_, err = e.Extract(context.Background(), text)
			}
			return err
		}
	}},
}

const lineSchema = `{"type":"array","items":{"type":"object","properties":{"ware":{"type":"string"},"preis":{"type":"number"}}}}`

func planning(schema string) func() error {
	return func() error {
		_, err := extract.NewSchema(script(), []byte(schema), nil)
		return err
	}
}

func parsing(schema, reply string) func() error {
	s, err := validate.Compile([]byte(schema))
	return func() error {
		if err == nil {
			_, _, err = extract.Parse(reply, s)
		}
		return err
	}
}

func extracting(schema, text, reply string) func() error {
	opts := &extract.Options{Lean: true, Window: 1 << 20, MaxTokens: 1 << 20, Attempts: 1}
	e, err := extract.NewSchema(assaytest.Reply(reply), json.RawMessage(schema), opts)
	return func() error {
		if err == nil {
			_, err = e.Extract(context.Background(), &assay.Document{Text: text})
		}
		return err
	}
}

// BenchmarkGrowth reports how many times as long ten times the size takes. It should stay under 25.
func BenchmarkGrowth(b *testing.B) {
	for _, name := range slices.Sorted(maps.Keys(growth)) {
		b.Run(name, func(b *testing.B) {
			c := growth[name]
			small, large := c.work(c.n), c.work(10*c.n)
			least := [2]time.Duration{time.Hour, time.Hour} // Other processes only add time.
			for b.Loop() {
				for i, work := range []func() error{small, large} {
					start := time.Now()
					require.NoError(b, work())
					least[i] = min(least[i], time.Since(start))
				}
			}
			b.ReportMetric(float64(least[1])/float64(least[0]), "times")
		})
	}
}
