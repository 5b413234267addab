package document_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/document"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/dev/samplefile"
)

type invoice struct {
	Number string  `json:"number"`
	Date   string  `json:"date"`
	IBAN   *string `json:"iban"`
	VAT    float64 `json:"vat"`
	Total  float64 `json:"total"`
	Seller struct {
		Name  string `json:"name"`
		VATID string `json:"vat_id"`
	} `json:"seller"`
	Lines []struct {
		Name     string   `json:"name"`
		Quantity *float64 `json:"quantity"`
		Amount   float64  `json:"amount"`
	} `json:"lines"`
}

func byRules(t *testing.T, data []byte) *extract.Result[invoice] {
	t.Helper()
	rules, err := extract.NewRules[invoice](document.InvoiceFields[invoice](), nil)
	require.NoError(t, err)
	res, err := rules.Extract(t.Context(), read(t, data))
	require.NoError(t, err)
	return res
}

func TestEInvoicesNeedNoModel(t *testing.T) {
	firstEdition := strings.NewReplacer("CrossIndustryInvoice", "CrossIndustryDocument",
		":ExchangedDocument", ":HeaderExchangedDocument",
		":SupplyChainTradeTransaction", ":SpecifiedSupplyChainTradeTransaction",
		"ApplicableHeaderTrade", "ApplicableSupplyChainTrade",
		"SpecifiedLineTrade", "SpecifiedSupplyChainTrade", "HeaderMonetary", "Monetary", "LineMonetary", "Monetary")
	for name, data := range map[string]string{
		"CII": samplefile.CII, "UBL": samplefile.UBL, "ZUGFeRD 1": firstEdition.Replace(samplefile.CII),
		"UTF-16":   samplefile.UTF16("\ufeff" + strings.Replace(samplefile.CII, "UTF-8", "UTF-16", 1)),
		"embedded": string(samplefile.Invoice().Bytes()), "attached": eml("\r\n", "x.xml", samplefile.UBL),
	} {
		res := byRules(t, []byte(data))
		value, _ := json.Marshal(res.Value)
		assert.JSONEq(t, `{"number":"RE-2031-0417","date":"2031-04-09","iban":"DE89370400440532013000",
			"vat":190,"total":1190,
			"seller":{"name":"Seilerei Möwenort GmbH","vat_id":"DE999999995"},
			"lines":[{"name":"Tauwerk","quantity":12.125,"amount":970},
			{"name":"Versand","quantity":null,"amount":30}]}`, string(value), name)
		assert.Empty(t, res.Review(), name)
		assert.Empty(t, res.Warnings, name)
		assert.Equal(t, name == "attached", res.Fields["/total"].Attachment == "x.xml", name)
	}
	assert.Contains(t, read(t, samplefile.CII).Text, "Lieferung frei Haus")

	pdf := samplefile.Invoice().Bytes()
	res, doc := byRules(t, pdf), read(t, pdf)
	assert.Equal(t, place(t, doc, "1.190,00 EUR"), res.Fields["/total"].Place)
	assert.Equal(t, place(t, doc, "30,00"), res.Fields["/lines/1/amount"].Place)
	assert.Empty(t, readWith(t, with(document.Options{IgnoreInvoiceXML: true}), pdf).Metadata)
}

func TestWhereXMLAndPrintDisagreeAPersonDecides(t *testing.T) {
	for want, edits := range map[string][]string{
		"/total":          {"1.190,00 EUR", "1.910,00 EUR"},
		"/total ":         {"1.190,00 EUR", "1.910,00 EUR\nLetzte Rechnung\t\t1.190,00 EUR"},
		"/date":           {"09.04.2031", "19.04.2031", "02.04.2031", "09.04.2031"},
		"/number":         {"RE-2031-0417", "RE-2031-04170"},
		"/iban":           {"DE89 3704 0044 0532 0130 00", "DE02 1203 0000 0000 2020 51"},
		"/seller/vat_id":  {"DE999999995", "DE999999987"},
		"/seller/name":    {"Seilerei Möwenort", "Tauwerk Nord"},
		"/vat":            {"\t190,00", "\t109,00"},
		"/lines/1/amount": {"30,00", "35,00"},
		"": {
			"IBAN: DE89 3704 0044 0532 0130 00", "", "USt-IdNr.: DE999999995", "",
			"09.04.2031", "9. April 2031", " GmbH", "",
		},
	} {
		res := byRules(t, samplefile.Invoice(edits...).Bytes())
		assert.Equal(t, strings.TrimSpace(want), strings.Join(res.Review(), " "), edits)
	}

	pdf := samplefile.Invoice("1.190,00 EUR", "1.910,00 EUR").Bytes()
	total := byRules(t, pdf).Fields["/total"]
	assert.Equal(t, extract.ReasonConflict, total.Reason)
	require.Len(t, total.Conflicts, 1)
	assert.Equal(t, "1.910,00 EUR", total.Conflicts[0].Quote)
	assert.Len(t, total.Conflicts[0].Boxes, 1)

	for value, quote := range map[string]string{"1910": "1.910,00 EUR", "1190": "1190.00"} {
		assert.Equal(t, extract.ReasonConflict, byModel(t, read(t, pdf), value, quote).Reason, quote)
	}
}

// byModel returns the finding for a total that a model gives.
func byModel(t *testing.T, doc *assay.Document, value, quote string) extract.Finding {
	t.Helper()
	reply := fmt.Sprintf(`{"value":{"total":%s},"evidence":[{"path":"/total","quote":%q,"confidence":1}]}`,
		value, quote)
	extractor, err := extract.NewFields(assaytest.Reply(reply),
		extract.Fields{{Name: "total", Type: "number"}}, &extract.Options{NoJudge: true})
	require.NoError(t, err)
	res, err := extractor.Extract(t.Context(), doc)
	require.NoError(t, err)
	return res.Fields["/total"]
}

func TestAFindingHasThePlaceOfItsValue(t *testing.T) {
	doc := read(t, pages("", text(60, 100, "Total due 12,50")+"1 g "+text(60, 200, "Total 99,00")))
	found := byModel(t, doc, "12.5", "Total due 12,50")
	assert.True(t, found.Accepted)
	encoded, _ := json.Marshal(found)
	assert.Contains(t, string(encoded), `"page":2,"boxes":[{"page":2,"x0":0.1741,`)
	assert.Equal(t, extract.ReasonNoEvidence, byModel(t, doc, "99", "Total 99,00").Reason)

	sheet := read(t, eml("\r\n", "dues.csv", "Ship;Fee\nMöwe;12,50\n"))
	assert.Equal(t, assay.Place{Attachment: "dues.csv", Cell: "B2"}, byModel(t, sheet, "12.5", "Möwe | 12,50").Place)
}

func ExampleInvoiceFields() {
	type Invoice struct {
		Number string  `json:"number"`
		Total  float64 `json:"total"`
	}
	files, _ := document.New(nil)
	defer files.Close()
	invoices, _ := extract.NewRules[Invoice](document.InvoiceFields[Invoice](), nil)

	res, err := assay.Then(files.Read, invoices.Extract)(context.Background(), assay.File{Data: []byte(samplefile.UBL)})
	fmt.Println(res.Value, res.Fields["/total"].Accepted, err)
	// Output: {RE-2031-0417 1190} true <nil>
}
