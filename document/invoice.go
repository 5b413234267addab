package document

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/assay/assay/extract"
)

// InvoiceFields returns fields whose rules take an invoice from the XML of an
// e-invoice, with no model call. Where the printed page disagrees, the field needs
// review. A document without such XML fails, so that a chain goes on to a model.
//
//	invoices, _ := extract.NewRules[Invoice](document.InvoiceFields[Invoice](), nil)
//
// The fields are number, date, due_date, currency, buyer_reference, order, iban,
// bic, net, vat, total and due; seller and buyer, each with name, street, postcode,
// city, country, vat_id and tax_number; and lines, each with id, name, quantity, unit,
// price, vat_rate and amount. Their metadata keys are "invoice.number",
// "invoice.seller.name", "invoice.lines.0.amount" and so on, for rules of your own.
//
// If T is a struct, the result has those of the fields that T has by their JSON names. Else it has all.
func InvoiceFields[T any]() extract.Fields { return fieldsOf(reflect.TypeFor[T](), invoiceFields()) }

func fieldsOf(t reflect.Type, all extract.Fields) (kept extract.Fields) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return all
	}
	for _, f := range all {
		for _, own := range reflect.VisibleFields(t) {
			if name, _, _ := strings.Cut(own.Tag.Get("json"), ","); strings.EqualFold(cmp.Or(name, own.Name), f.Name) {
				inner := fieldsOf(own.Type, f.Fields)
				if f.Name = cmp.Or(name, own.Name); len(inner) > 0 || len(f.Fields) == 0 {
					f.Fields = inner
					kept = append(kept, f)
				}
				break
			}
		}
	}
	return kept
}

func invoiceFields() extract.Fields {
	// fields takes pairs of a name and a type.
	fields := func(prefix string, pairs ...string) (all extract.Fields) {
		for i := 0; i < len(pairs); i += 2 {
			rule := extract.Rule{Meta: "invoice." + prefix + pairs[i], Confidence: 1}
			all = append(all, extract.Field{Name: pairs[i], Type: pairs[i+1], Rules: []extract.Rule{rule}})
		}
		return all
	}
	party := func(name string) extract.Field {
		return extract.Field{Name: name, Fields: fields(name+".",
			"name", "string", "street", "string", "postcode", "string",
			"city", "string", "country", "string", "vat_id", "vat_id", "tax_number", "string")}
	}
	all := fields("", "number", "string", "date", "date", "due_date", "date", "currency", "string",
		"buyer_reference", "string", "order", "string", "iban", "iban", "bic", "string",
		"net", "decimal", "vat", "decimal", "total", "decimal", "due", "decimal")
	all[0].Required = true
	return append(all, party("seller"), party("buyer"), extract.Field{
		Name: "lines", List: true,
		Fields: fields("lines.*.", "id", "string", "name", "string", "quantity", "decimal", "unit", "string",
			"price", "decimal", "vat_rate", "decimal", "amount", "decimal"),
	})
}
