package extract_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/golang-sql/civil"
	"github.com/shopspring/decimal"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
)

// cents has JSON marshalling alone, as a number with two decimals.
type cents int64

func (c cents) MarshalJSON() ([]byte, error) { return []byte(decimal.New(int64(c), -2).String()), nil }

func (c *cents) UnmarshalJSON(data []byte) error {
	d, err := decimal.NewFromString(string(data))
	*c = cents(d.Shift(2).IntPart())
	return err
}

// day is the usual wrapper around a time, whose promoted UnmarshalText wants a time of day.
type day struct{ time.Time }

func (d day) MarshalJSON() ([]byte, error) { return json.Marshal(d.Format(time.DateOnly)) }

func (d *day) UnmarshalJSON(data []byte) (err error) {
	d.Time, err = time.Parse(`"2006-01-02"`, string(data))
	return err
}

// priced reads its currency itself.
type priced struct{ amount, currency string }

func (p priced) MarshalText() ([]byte, error) { return []byte(p.amount + " " + p.currency), nil }

func (p *priced) UnmarshalText(text []byte) error {
	p.amount, p.currency, _ = strings.Cut(string(text), " ")
	if _, err := decimal.NewFromString(p.amount); err != nil {
		return errors.New("no amount")
	}
	return nil
}

// optional has the JSON of its value, or null.
type optional[T any] struct {
	Value T
	Set   bool
}

func (o optional[T]) MarshalJSON() ([]byte, error) {
	if !o.Set {
		return []byte("null"), nil
	}
	return json.Marshal(o.Value)
}

func (o *optional[T]) UnmarshalJSON(data []byte) error {
	o.Set = string(data) != "null"
	return json.Unmarshal(data, &o.Value)
}

type money struct {
	Amount   decimal.Decimal `json:"amount"`
	Currency string          `json:"currency"`
}

// sealed has the JSON of money, and no fields to tell that by.
type sealed struct{ money money }

func (s sealed) MarshalJSON() ([]byte, error) { return json.Marshal(s.money) }

func (s *sealed) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &s.money) }

func TestMoneyInTypesWithTheirOwnJSON(t *testing.T) {
	const text, want = "1.190 EUR und 4,90 EUR", `{"amount":"4.9","currency":"EUR"}`
	reads[optional[money]](t, text, `{"amount":"4,90","currency":"EUR"}`, want)
	reads[sealed](t, text, `{"amount":"4,90","currency":"EUR"}`, want)

	type amounts struct {
		Sealed sealed  `json:"sealed"`
		Quoted float64 `json:"quoted,string"`
	}
	model := script(`{"sealed":{"amount":"1.190","currency":"EUR"},"quoted":"1.190"}`)
	res := mustExtract[amounts](t, model, extract.Options{Lean: true}, &assay.Document{Text: text})
	assert.Equal(t, []string{"/quoted", "/sealed/amount"}, res.Review())
}

// reads checks that a reply's value for a field of type V is accepted as want, and survives JSON.
func reads[V any](t *testing.T, text, reply, want string) {
	t.Helper()
	type holder struct {
		V V `json:"v"`
	}
	readsInto[holder](t, text, reply, want)
}

func readsInto[T any](t *testing.T, text, reply, want string) {
	t.Helper()
	res := mustExtract[T](t, script(cite(`{"v":`+reply+`}`, "/v", text, 0.9)), unasked, &assay.Document{Text: text})
	assert.Equal(t, `{"v":`+want+`}`, toJSON(res.Value))
	assert.Empty(t, res.Review(), "%s for %s", reply, text)
	var back extract.Result[T]
	require.NoError(t, json.Unmarshal([]byte(toJSON(res)), &back))
	assert.Equal(t, toJSON(res), toJSON(&back))
}

func TestDecimals(t *testing.T) {
	for _, reply := range []string{`1190.5`, `"1190.50"`, `"1.190,50"`, `"1.190,50 €"`, `1.1905e3`} {
		reads[decimal.Decimal](t, "Summe: 1.190,50 €", reply, `"1190.5"`)
	}
	reads[*decimal.Decimal](t, "Saldo -119,00 €", `"-119,00"`, `"-119"`)
	reads[*decimal.Decimal](t, "Ohne Betrag", `"n/a"`, `null`)
	reads[decimal.NullDecimal](t, "Ohne Betrag", `null`, `null`)
	reads[decimal.NullDecimal](t, "Skonto 2,5", `"2,5"`, `"2.5"`)
	reads[[]decimal.Decimal](t, "Raten: 10,10 und 20,20", `["10,10", 20.2]`, `["10.1","20.2"]`)
	reads[map[string]*decimal.Decimal](t, "netto 100,10", `{"netto":"100,10"}`, `{"netto":"100.1"}`)
	reads[decimal.Decimal](t, "Total 12,345,678,901,234,567.89", `12345678901234567.89`, `"12345678901234567.89"`)
	reads[cents](t, "Total 90,071,992,547,409.93", `"90,071,992,547,409.93"`, `90071992547409.93`)
	reads[priced](t, "Total 12.50 EUR", `"12.50 EUR"`, `"12.50 EUR"`)
}

func TestDecimalIsNeverAThousandTimesTooSmall(t *testing.T) {
	type invoice struct {
		V decimal.Decimal `json:"v"`
	}
	source := &assay.Document{Text: "Summe: 1.190 €\nDavon Steuer: 190,00 €\nVorjahr: 2.345,60 €"}
	res := mustExtract[invoice](t, script(cite(`{"v":"1.190"}`, "/v", "Summe: 1.190 €", 0.9)), unasked, source)
	assert.Equal(t, []string{"/v"}, res.Review())

	_, err := extractWith[invoice](t, script(cite(`{"v":"1,190"}`, "/v", "1.190", 0.9)), unasked, source)
	assert.ErrorContains(t, err, "two readings")

	rules, err := extract.NewRules[json.RawMessage](extract.Fields{
		{Name: "sum", Type: "decimal", Rules: []extract.Rule{{Pattern: `Summe: (\S+)`, Confidence: 0.9}}},
		{Name: "tax", Type: "decimal", Rules: []extract.Rule{{Pattern: `Steuer: (\S+)`, Confidence: 0.9}}},
	}, nil)
	require.NoError(t, err)
	found, err := rules.Extract(t.Context(), source)
	require.NoError(t, err)
	assert.Contains(t, []string{`{"sum":null,"tax":"190.00"}`, `{"sum":"1190","tax":"190.00"}`}, string(found.Value))
}

func TestDates(t *testing.T) {
	const text = "Fällig am 9. April 2031"
	type line struct {
		Due *time.Time `json:"due" jsonschema:"format=date"`
	}
	for _, reply := range []string{`"2031-04-09"`, `"9. April 2031"`, `"09.04.2031"`} {
		const date, midnight = `"2031-04-09"`, `"2031-04-09T00:00:00Z"`
		reads[civil.Date](t, text, reply, date)
		reads[[]*civil.Date](t, text, "["+reply+"]", "["+date+"]")
		reads[day](t, text, reply, date)
		reads[[]line](t, text, `[{"due":`+reply+`}]`, `[{"due":`+midnight+`}]`)
		readsInto[struct {
			V time.Time `json:"v" jsonschema:"format=date"`
		}](t, text, reply, midnight)
		readsInto[struct {
			V []*time.Time `json:"v" jsonschema:"format=date"`
		}](t, text, "["+reply+"]", "["+midnight+"]")
		readsInto[struct {
			V map[string]time.Time `json:"v" jsonschema:"format=date"`
		}](t, text, `{"Fällig":`+reply+`}`, `{"Fällig":`+midnight+`}`)
	}
	reads[*civil.Date](t, text, `"unbekannt"`, `null`)
}

func TestTextTypesAreAskedForAsPlainStrings(t *testing.T) {
	type typed struct {
		Total decimal.Decimal `json:"total"`
		Due   *civil.Date     `json:"due"`
		Lines []struct{ Tax decimal.NullDecimal }
	}
	type untyped struct {
		Total string  `json:"total"`
		Due   *string `json:"due"`
		Lines []struct{ Tax string }
	}
	for _, opts := range []extract.Options{unasked, {NoEvidence: true, Attempts: 1}} {
		a, b := script("{"), script("{")
		_, errA := extractWith[typed](t, a, opts, doc)
		_, errB := extractWith[untyped](t, b, opts, doc)
		require.Error(t, errA)
		require.Error(t, errB)
		assert.Equal(t, string(b.Requests()[0].Schema), string(a.Requests()[0].Schema))
		assert.Equal(t, b.Requests()[0].Messages, a.Requests()[0].Messages)
	}
}

func TestFieldTypes(t *testing.T) {
	for _, c := range []struct{ typ, printed, reply, want, flaw string }{
		{"decimal", "1.190,50 €", `"1.190,50"`, "1190.50", ""},
		{"decimal", "119,10 €", `119.10`, "119.10", ""},
		{"iban", "DE89 3704 0044 0532 0130 00", `"DE89 3704 0044 0532 0130 00"`, "DE89370400440532013000", ""},
		{"iban", "DE12 3456 7890 1234 5678 90", `"DE12345678901234567890"`, "DE12345678901234567890", "check digits"},
		{"iban", "DE89 3704 0044 0532", `"DE89 3704 0044 0532"`, "DE89 3704 0044 0532", "length"},
		{"iban", "DE136695976", `"DE136695976"`, "DE136695976", "an IBAN"},
		{"vat_id", "DE 136 695 976", `"DE 136 695 976"`, "DE136695976", ""},
		{"vat_id", "DE123456789", `"DE123456789"`, "DE123456789", "check digits"},
		{"vat_id", "201/113/40209", `"201/113/40209"`, "201/113/40209", "country code"},
		{"phone", "+49 (0)30 23125-000", `"+49 (0)30 23125-000"`, "+49 (0)30 23125-000", ""},
		{"phone", "auf Anfrage", `"auf Anfrage"`, "auf Anfrage", "phone number"},
	} {
		t.Run(c.typ+" "+c.printed, func(t *testing.T) {
			fields, err := extract.ParseFields(fmt.Appendf(nil, "- {name: v, type: %s, required: true}", c.typ))
			require.NoError(t, err)
			text := "Angabe: " + c.printed
			model := script(cite(`{"v":`+c.reply+`}`, "/v", text, 0.9), rule("/v", "HIGH", 0.9, nil))
			e, err := extract.NewFields(model, fields, nil)
			require.NoError(t, err)
			res, err := e.Extract(t.Context(), &assay.Document{Text: text})
			require.NoError(t, err)
			assert.Equal(t, `{"v":"`+c.want+`"}`, string(res.Value))
			assert.Len(t, model.Requests(), 2, "nothing is asked again")
			f := res.Fields["/v"]
			if assert.Equal(t, c.flaw == "", f.Accepted, f.Detail); c.flaw != "" {
				assert.Equal(t, extract.ReasonBadIdentifier, f.Reason)
				assert.Contains(t, f.Detail, c.flaw)
			}
		})
	}
}
