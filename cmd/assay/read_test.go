package main

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/internal/dev/samplefile"
)

func savedAs(t *testing.T, name string, data []byte) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

func TestRead(t *testing.T) {
	const scan = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID \xf0 EI Q"
	pdf := samplefile.PDF{
		Pages: []string{samplefile.Text(10, 790, "Total 12,50"), scan}, Page: "/CropBox [0 0 90 30]",
	}.Bytes()
	file := savedAs(t, "any.txt", pdf)
	assert.Equal(t, result{0, "Total 12,50\n",
		"warning: " + file + "#page=2 page 2 was not read: it is a picture, and OCR is off\n"},
		runCLI(t, "", "read", file, "--no-ocr"))

	server := assaytest.NewServer(assaytest.Reply("Paid"))
	defer server.Close()
	var doc assay.Document
	got := runCLI(t, string(pdf), "read", "-", "--json", "--ocr-model", "gemini:m@"+server.URL)
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &doc), got.stderr)
	assert.Equal(t, "Total 12,50\n\nPaid", doc.Text)
	assert.Equal(t, assay.Place{Page: 2, Transcribed: true}, doc.PlaceOf(13, 17))

	got = runCLI(t, "\x00\x01\x02\x03\x04", "read", "-")
	assert.Equal(t, 1, got.status)
	assert.Contains(t, got.stderr, "its format is unknown")
	assert.Equal(t, 2, runCLI(t, "", "read").status)
}

func TestCrawlReadsLinkedPDFs(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page := []byte(`<html><p>Seilerei</p><a href="/r.pdf">Beleg</a>`)
		if r.URL.Path == "/r.pdf" {
			page = samplefile.Invoice().Bytes()
		}
		_, _ = w.Write(page)
	}))
	defer site.Close()
	got := runCLI(t, "", "crawl", site.URL, "--allow-private", "--delay", "0")
	assert.Contains(t, got.stdout, "| Gesamtbetrag | | 1.190,00 EUR |", got.stderr)
}

func TestFlowReadsAFile(t *testing.T) {
	flow, file, _ := flowCLI(t, `{name: x, nodes: [{id: a, type: read_file}, {id: b, type: set, input: "${prev.text}"}],
edges: [{from: a, to: b}]}`)
	flow(0, "publish", file)
	data := base64.StdEncoding.EncodeToString([]byte(samplefile.UBL))
	assert.Contains(t, flow(0, "run", "x", "--input", `{"data":"`+data+`"}`).stdout, "Total with VAT: 1190.00")
}

func TestExtractAndEvalTakeFiles(t *testing.T) {
	pdf := savedAs(t, "rechnung.pdf", samplefile.Invoice("1.190,00", "1.910,00").Bytes())
	got := runCLI(t, "", "extract", "--einvoice", pdf)
	assert.Contains(t, got.stdout, `"name": "Versand"`, got.stderr)
	assert.Contains(t, got.stderr, "review /total: the printed page shows another value")
	assert.Contains(t, runCLI(t, "Total 12", "extract", "--einvoice").stderr, "the file holds no e-invoice")

	fields := savedAs(t, "fields.yaml",
		[]byte(`[{name: fee, rules: [{pattern: 'Versand\W+(\d+,\d+)', confidence: 1}]}]`))
	assert.Contains(t, runCLI(t, "", "extract", "--fields", fields, "--rules", "--json", pdf).stdout, `"page": 1,`)
	got = runCLI(t, "Artikel;Preis\nVersand;30,00\n", "extract", "--fields", fields, "--rules", "--json")
	assert.Contains(t, got.stdout, `"quote": "Versand;30,00"`)
	assert.Contains(t, got.stdout, `"cell": "B2"`)

	server := assaytest.NewServer(assaytest.Reply(
		`{"value":{"fee":"30,00"},"evidence":[{"path":"/fee","quote":"30,00","confidence":1}]}`))
	defer server.Close()
	labels, _ := json.Marshal(map[string]any{"file": pdf, "labels": map[string]string{"fee": "30,00"}})
	got = runCLI(t, string(labels), "eval", "--fields", fields, "--no-judge", "--json",
		"--model", "openai:m@"+server.URL)
	assert.Contains(t, got.stdout, `"accepted_right": 1`, got.stderr)
}
