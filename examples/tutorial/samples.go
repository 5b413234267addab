package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/assay/assay"
)

//go:embed rechnung.pdf
var samplePDF []byte

const sampleText = `Erfundenes Beispiel / invented sample

Rechnungsnummer: %s
Rechnungsdatum: %s

Netto %d,00 EUR
Umsatzsteuer 19 %% %d,00 EUR
%s %d,00 EUR

Zahlbar innerhalb von 14 Tagen.
`

// invent returns an invoice's text and its right values. word stands before its total.
func invent(random *rand.Rand, word string) (string, map[string]any) {
	number, hundreds := fmt.Sprintf("S-2031-%d", 100+random.IntN(9900)), 1+random.IntN(8)
	date := time.Date(2031, 1, 1+random.IntN(365), 0, 0, 0, 0, time.UTC)
	text := fmt.Sprintf(sampleText, number, date.Format("02.01.2006"), 100*hundreds, 19*hundreds, word, 119*hundreds)
	return text, map[string]any{
		"number": number, "date": date.Format(time.DateOnly), "total": fmt.Sprint(119 * hundreds),
	}
}

// writeSamples puts the tutorial's files into dir, and leaves those that are there.
func writeSamples(dir string) error {
	random := rand.New(rand.NewPCG(1, 1))
	var labels bytes.Buffer
	for range 400 {
		word := []string{"Gesamtbetrag", "Gesamtbetrag", "Gesamtbetrag", "Endsumme"}[random.IntN(4)]
		text, right := invent(random, word)
		if err := json.NewEncoder(&labels).Encode(map[string]any{"text": text, "labels": right}); err != nil {
			return err
		}
	}
	doubtful, _ := invent(random, "Endsumme")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	files := map[string][]byte{
		"rechnung.pdf": samplePDF, "labels.jsonl": labels.Bytes(), "zweifel.txt": []byte(doubtful),
	}
	for name, data := range files {
		if _, err := os.Stat(filepath.Join(dir, name)); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// standIn plays a model. Where it finds no "Gesamtbetrag", it takes the net amount
// for the total: a wrong value that the document does state.
func standIn(_ context.Context, req *assay.Request) (*assay.Response, error) {
	var text string
	for _, m := range req.Messages {
		text += m.Text
	}
	after := func(labels ...string) string {
		for _, label := range labels {
			if m := regexp.MustCompile(label + `[:| ]+([\w.,-]+)`).FindStringSubmatch(text); m != nil {
				return m[1]
			}
		}
		return ""
	}
	reply, err := json.Marshal(map[string]string{
		"number": after("Rechnungsnummer"), "date": after("Rechnungsdatum"), "total": after("Gesamtbetrag", "Netto"),
	})
	return &assay.Response{Text: string(reply), Origin: assay.Origin{Model: "stand-in"}}, err
}
