package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/kaptinlin/jsonrepair"
	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/assay/assay/extract"
	"github.com/assay/assay/validate"
)

var replyRows = []row{
	{name: "repair-2kb", peer: "kaptinlin/jsonrepair", unit: "reply", ratio: 3, open: repairs(2 << 10)},
	{name: "repair-200kb", peer: "kaptinlin/jsonrepair", unit: "reply", rounds: 9, ratio: 50, open: repairs(200 << 10)},
	{
		name: "valid-reply", peer: "encoding/json and santhosh-tekuri/jsonschema v5", unit: "reply", ratio: 1,
		open: validReplies,
	},
}

type invoice struct {
	Number   string        `json:"number"`
	Customer string        `json:"customer"`
	Currency string        `json:"currency"`
	Note     *string       `json:"note"`
	Lines    []invoiceLine `json:"lines"`
}

type invoiceLine struct {
	Article     string  `json:"article"`
	Description string  `json:"description"`
	Quantity    int     `json:"quantity"`
	Price       float64 `json:"price"`
	Taxed       bool    `json:"taxed"`
}

const invoiceSchema = `{
	"type": "object", "additionalProperties": false, "required": ["number", "customer", "currency", "note", "lines"],
	"properties": {
		"number": {"type": "string"}, "customer": {"type": "string", "minLength": 1},
		"currency": {"type": "string", "enum": ["EUR", "USD"]}, "note": {"type": ["string", "null"]},
		"lines": {"type": "array", "items": {
			"type": "object", "additionalProperties": false,
			"required": ["article", "description", "quantity", "price", "taxed"],
			"properties": {
				"article": {"type": "string"}, "description": {"type": "string"},
				"quantity": {"type": "integer", "minimum": 1},
				"price": {"type": "number"}, "taxed": {"type": "boolean"}}}}}}`

// inventInvoice returns an invented invoice of about size bytes, its JSON, and
// that JSON as a careless model writes it: in a code fence, and with single
// quotes, bare keys, Python's literals and trailing commas on every line.
func inventInvoice(size int) (want invoice, valid, damaged string) {
	want = invoice{Number: "R-2031-0042", Customer: "Beispiel & Söhne GmbH", Currency: "EUR"}
	const (
		head = `{"number": "R-2031-0042", "customer": "Beispiel & Söhne GmbH", "currency": "EUR", ` +
			`"note": null, "lines": [`
		goodLine = `  {"article": %q, "description": %q, "quantity": %d, "price": %g, "taxed": true}`
		badLine  = `  {article: %q, "description": '%s', "quantity": %d, "price": %g, "taxed": True,}`
	)
	var good, bad []string
	for i, length := 0, len(head); length < size; i++ {
		l := invoiceLine{
			Article: fmt.Sprintf("A-%05d", i), Description: fmt.Sprintf("Zinc-plated hex bolt M%d, box of 100", 4+i%20),
			Quantity: 1 + i%9, Price: float64(150+37*i%9000) / 100, Taxed: true,
		}
		want.Lines = append(want.Lines, l)
		good = append(good, fmt.Sprintf(goodLine, l.Article, l.Description, l.Quantity, l.Price))
		bad = append(bad, fmt.Sprintf(badLine, l.Article, l.Description, l.Quantity, l.Price))
		length += len(bad[i]) + 2
	}
	valid = head + "\n" + strings.Join(good, ",\n") + "\n]}"
	damaged = "```json\n" + head + "\n" + strings.Join(bad, ",\n") + ",\n]}\n```"
	return want, valid, damaged
}

// repeated returns a side that calls work n times and checks its last result.
func repeated[T any](work func() (T, error), check func(T) error) side {
	return func(_ context.Context, w *watch, n int) error {
		var last T
		err := w.time(func() (err error) {
			for i := 0; i < n && err == nil; i++ {
				last, err = work()
			}
			return err
		})
		if err != nil {
			return err
		}
		return check(last)
	}
}

func (want invoice) is(got invoice) error {
	if !reflect.DeepEqual(got, want) {
		return errors.New("the result is not the invoice that the reply holds")
	}
	return nil
}

func (want invoice) isJSON(data []byte) error {
	var got invoice
	if err := json.Unmarshal(data, &got); err != nil {
		return err
	}
	return want.is(got)
}

// repairs compares turning a damaged reply into JSON. Only ours also checks the
// result against the schema, since it cannot repair without one.
func repairs(size int) func(input) (ours, peer side, err error) {
	return func(input) (ours, peer side, err error) {
		want, _, text := inventInvoice(size)
		schema, err := validate.Compile([]byte(invoiceSchema))
		ours = repeated(func() ([]byte, error) {
			data, _, err := extract.Parse(text, schema)
			return data, err
		}, want.isJSON)
		repair := func() (string, error) { return jsonrepair.Repair(text) }
		peer = repeated(repair, func(s string) error { return want.isJSON([]byte(s)) })
		return ours, peer, err
	}
}

// validReplies compares turning a valid reply of 2 KB into a validated struct.
func validReplies(input) (ours, peer side, err error) {
	want, text, _ := inventInvoice(2 << 10)
	schema, err := validate.Compile([]byte(invoiceSchema))
	if err != nil {
		return nil, nil, err
	}
	ours = repeated(func() (got invoice, err error) {
		data, _, err := extract.Parse(text, schema)
		if err == nil {
			err = json.Unmarshal(data, &got)
		}
		return got, err
	}, want.is)
	stock, err := jsonschema.CompileString("invoice.json", invoiceSchema)
	data := []byte(text)
	peer = repeated(func() (got invoice, err error) {
		var generic any
		if err = json.Unmarshal(data, &generic); err == nil {
			err = stock.Validate(generic)
		}
		if err == nil {
			err = json.Unmarshal(data, &got)
		}
		return got, err
	}, want.is)
	return ours, peer, err
}
