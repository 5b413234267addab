package main

import (
	"context"
	"fmt"
	"math/big"
	"time"

	"github.com/assay/assay/extract"
)

// Invoice is what the ledger needs.
type Invoice struct {
	Number string    `json:"number"`
	Date   time.Time `json:"date" jsonschema:"format=date"`
	Seller string    `json:"seller"`
	Net    string    `json:"net" jsonschema:"format=decimal"`
	VAT    string    `json:"vat" jsonschema:"format=decimal"`
	Total  string    `json:"total" jsonschema:"format=decimal"`
}

// newExtractor reads an e-invoice's XML, or else the text behind a label. With a
// model, extract.New[Invoice](model, nil) takes the place of these rules.
func newExtractor() (*extract.Extractor[Invoice], error) {
	field := func(name, kind, label, meta, pattern string) extract.Field {
		return extract.Field{Name: name, Type: kind, Label: label, Required: true, Rules: []extract.Rule{
			{Meta: "invoice." + meta, Confidence: 1}, {Pattern: pattern, Confidence: 0.9},
		}}
	}
	const amount = `[^\n]*?([\d.,]+[.,]\d\d) ?(?:EUR|€)`
	invoices, err := extract.NewRules[Invoice](extract.Fields{
		field("number", "string", "Number", "number", `(?:Rechnungsnummer|Invoice number)[:| ]+([\w-]+)`),
		field("date", "date", "Date", "date", `(?:Rechnungsdatum|Invoice date)[:| ]+([\d./-]+)`),
		field("seller", "string", "Seller", "seller.name", `(?m)^[#* ]*(\pL[\pL ]+ (?:GmbH|Ltd))`),
		field("net", "decimal", "Net", "net", `(?:Netto|Net amount)`+amount),
		field("vat", "decimal", "VAT", "vat", `(?:Umsatzsteuer|VAT)`+amount),
		field("total", "decimal", "Total", "total", `(?:Gesamtbetrag|Total)`+amount),
	}, &extract.Options{Locale: "de"})
	if err != nil {
		return nil, err
	}
	return invoices.WithCheck(addsUp), nil
}

func addsUp(_ context.Context, invoice Invoice) error {
	var amounts [3]big.Rat
	for i, text := range []string{invoice.Net, invoice.VAT, invoice.Total} {
		if _, ok := amounts[i].SetString(text); !ok {
			return nil // It is missing, and so in review already.
		}
	}
	if sum := new(big.Rat).Add(&amounts[0], &amounts[1]); sum.Cmp(&amounts[2]) != 0 {
		return fmt.Errorf("net and VAT add up to %s, and the total is %s", sum.FloatString(2), invoice.Total)
	}
	return nil
}
