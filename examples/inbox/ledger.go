package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
)

type booking struct {
	File    string  `json:"file"`
	Invoice Invoice `json:"invoice"`
}

// ledger is a CSV file of one process. It ignores an id that it has, which makes the effect happen exactly once.
type ledger struct {
	mu   sync.Mutex
	path string
}

func (l *ledger) add(_ context.Context, id string, b booking) (bool, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	data, err := os.ReadFile(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		data, err = []byte("id,file,number,date,seller,net,vat,total\n"), nil
	}
	if err != nil {
		return false, err
	}
	rows, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	if err != nil || slices.ContainsFunc(rows, func(row []string) bool { return row[0] == id }) {
		return false, err
	}
	v := b.Invoice
	rows = append(rows, []string{
		id, plain(b.File), plain(v.Number), v.Date.Format(time.DateOnly), plain(v.Seller), v.Net, v.VAT, v.Total,
	})

	// The file is replaced whole, so that a crash leaves no half row.
	next, err := os.Create(l.path + ".new")
	if err != nil {
		return false, err
	}
	if err := errors.Join(csv.NewWriter(next).WriteAll(rows), next.Sync(), next.Close()); err != nil {
		return false, err
	}
	return true, os.Rename(next.Name(), l.path)
}

// plain keeps a spreadsheet from reading a document's text as a formula, and drops
// the codes that steer a terminal or the direction of writing.
func plain(text string) string {
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return unicode.In(r, unicode.Cc, unicode.Bidi_Control)
	}), " ")
	if strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		return "'" + text
	}
	return text
}
