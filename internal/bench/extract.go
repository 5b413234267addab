package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
)

// The peer does far less here: it never looks at the document. The row shows what evidence, signals and
// phase two add to a call, and its targets only keep that from growing.
var extractRows = []row{
	{
		name: "extract-100kb", peer: "decoding and validating alone", unit: "doc",
		ratio: 0.0001, allocs: new(110_000.0), open: extractions,
	},
}

// fact is one field of an invented contract, and the line that states it.
type fact struct {
	name, kind, line string
	value            any
}

func inventFacts() (facts []fact) {
	for i := range 4 {
		n := fmt.Sprint(i + 1)
		partner := "Beispiel " + n + " & Söhne GmbH"
		facts = append(facts,
			fact{"partner_" + n, "string", "Partner " + n + ": " + partner, partner},
			fact{"amount_" + n, "number", "Rate " + n + ": 1" + n + ".190,50 €", 11190.5 + 1000*float64(i)},
			fact{"due_" + n, "date", "Fällig am 2" + n + ". März 2031", "2031-03-2" + n},
			fact{"contact_" + n, "email", "Kontakt: stelle" + n + "@firma.example", "stelle" + n + "@firma.example"},
			fact{"file_" + n, "string", "Aktenzeichen: AZ-2031-004" + n, "AZ-2031-004" + n})
	}
	return facts
}

// inventContract returns about size bytes of German prose and tables, with the facts spread over it.
func inventContract(facts []fact, size int) string {
	var text strings.Builder
	n := 0
	for i, f := range facts {
		fmt.Fprintf(&text, "## Abschnitt %d\n\n%s\n\n", i+1, f.line)
		for ; text.Len() < (i+1)*size/len(facts); n++ {
			const terms = "Die Lieferung Nr. %d erfolgt frei Haus, sofern der Besteller nichts anderes wünscht. " +
				"Mängel sind binnen %d Tagen schriftlich anzuzeigen; spätere Rügen bleiben ohne Wirkung. " +
				"Für Schäden, die auf dem Weg entstehen, haftet der Frachtführer nach den " +
				"**allgemeinen Bedingungen** vom %d.06.2030.\n\n"
			fmt.Fprintf(&text, terms, n, 5+n%20, 1+n%28)
			if n%4 == 0 {
				fmt.Fprintf(&text, "| Ware | Menge | Preis |\n| --- | --- | --- |\n| Schraube M%d | %d | %d,90 € |\n"+
					"| Mutter M%[1]d | %[2]d | 0,%[3]d € |\n\n", 4+n%9, 10+n, 11+n%80)
			}
		}
	}
	return text.String()
}

// extractions compares the whole of Extract, with default options and a model that answers
// at once, with decoding and validating the same value.
func extractions(input) (ours, peer side, err error) {
	facts := inventFacts()
	var fields extract.Fields
	var evidence, verdicts []any
	want := map[string]any{}
	for _, f := range facts {
		fields, want[f.name] = append(fields, extract.Field{Name: f.name, Type: f.kind}), f.value
		evidence = append(evidence, map[string]any{"path": "/" + f.name, "quote": f.line, "confidence": 0.95})
		verdict := map[string]any{"path": "/" + f.name, "notes": "Stated.", "score": 0.9, "level": "HIGH"}
		verdicts = append(verdicts, verdict)
	}
	value, err1 := json.Marshal(want)
	first, err2 := json.Marshal(map[string]any{"value": want, "evidence": evidence})
	second, err3 := json.Marshal(map[string]any{"verdicts": verdicts})
	model := assay.ProviderFunc(func(_ context.Context, req *assay.Request) (*assay.Response, error) {
		if strings.Contains(string(req.Schema), `"verdicts"`) {
			return &assay.Response{Text: string(second)}, nil
		}
		return &assay.Response{Text: string(first)}, nil
	})
	e, err := extract.NewFields(model, fields, nil)
	if err = errors.Join(err, err1, err2, err3); err != nil {
		return nil, nil, err
	}
	same := func(got map[string]any) error {
		if !reflect.DeepEqual(got, want) {
			return errors.New("the result is not the value that the reply holds")
		}
		return nil
	}

	doc := &assay.Document{Text: inventContract(facts, 100_000)}
	ours = repeated(func() (*extract.Result[json.RawMessage], error) {
		return e.Extract(context.Background(), doc)
	}, func(res *extract.Result[json.RawMessage]) error {
		if open := res.Review(); len(open) > 0 || res.Usage.Calls != 2 {
			return fmt.Errorf("it took %d calls, and did not accept %v", res.Usage.Calls, open)
		}
		var got map[string]any
		return errors.Join(json.Unmarshal(res.Value, &got), same(got))
	})
	stock, err := jsonschema.CompileString("contract.json", string(e.Schema()))
	peer = repeated(func() (got map[string]any, err error) {
		if err = json.Unmarshal(value, &got); err == nil {
			err = stock.Validate(got)
		}
		return got, err
	}, same)
	return ours, peer, err
}
