// Package listing reads an exported CSV or JSON file as one side of a reconciliation.
package listing

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"

	"github.com/assay/assay/internal/input/mention"
	"github.com/assay/assay/internal/input/spelling"
	"github.com/assay/assay/internal/input/table"
	"github.com/assay/assay/reconcile"
)

// KeyNames and TimeNames are the usual names of those columns, likeliest first.
var (
	KeyNames = strings.Fields(`key idempotency_key order_id order_number order_no order_nr order_ref order
		bestellnummer bestellnr bestell_id bestellung auftragsnummer auftragsnr auftrags_id auftrag schlüssel schluessel
		message_id event_id transaction_id transaktions_id payment_id external_id source_id
		reference referenz referenznummer ref vorgangsnummer vorgang
		invoice_id invoice_number invoice_no rechnungsnummer rechnungsnr belegnummer belegnr id uuid nummer nr`)
	TimeNames = strings.Fields(`time timestamp zeitstempel zeitpunkt datetime ordered_at order_date bestelldatum
		bestellt_am auftragsdatum created_at created erstellt_am erstellt angelegt_am received_at eingang
		booked_at gebucht_am gebucht buchungsdatum invoice_date rechnungsdatum belegdatum date datum zeit at ts`)
)

// File is an export that is read up to its first record.
type File struct {
	Name string
	// Header has the columns: for JSON, the first record's, nested ones as "order.id".
	Header []string
	// Empty means that the file is a JSON array without elements.
	Empty bool
	// Notes tells what was left out.
	Notes []string
	rows  iter.Seq2[table.Row, error]
	unit  string // what a row's Line counts
	stop  func()
}

// Open starts to read a file. Its header is the first row with one of keyNames.
// The caller must close it.
func Open(name string, r io.Reader, keyNames ...string) (*File, error) {
	f := &File{Name: name, unit: "line"}
	file, err := table.Open(r)
	switch {
	case err != nil:
	case file.Form == table.Empty:
		err = errors.New("the file is empty: even an export without records needs its header row")
	case file.Form == table.Plain:
		var t *table.Table
		if t, err = file.Table(keyNames...); err == nil {
			f.Header, f.rows = t.Header, t.Rows()
		} else if errors.Is(err, table.ErrNoHeader) && len(keyNames) > 1 {
			err = errors.New("no column looks like a key: name it with --key; " +
				"or, if this is JSON, delete the comment or fence before it")
		}
	default:
		err = f.openJSON(file)
	}
	if err != nil {
		f.Close()
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return f, nil
}

// Close ends the reading. It does not close the reader.
func (f *File) Close() {
	if f.stop != nil {
		f.stop()
	}
}

func (f *File) openJSON(file *table.File) error {
	if file.Form == table.JSONArray {
		f.unit = "item"
	}
	var pull func() (table.Item, error, bool)
	pull, f.stop = iter.Pull2(file.Items())
	next := func() (map[string]string, int, error) {
		for {
			item, err, ok := pull()
			if !ok || err != nil {
				return nil, 0, err
			}
			if len(item.JSON()) > 0 {
				cells, err := cellsOf(item)
				return cells, item.Number, err
			}
		}
	}
	cells, number, err := next()
	f.Header, f.Empty = slices.Sorted(maps.Keys(cells)), cells == nil
	f.rows = func(yield func(table.Row, error) bool) {
		for ; cells != nil; cells, number, err = next() {
			row := table.Row{Line: number, Cells: make([]string, len(f.Header))}
			for i, name := range f.Header {
				row.Cells[i] = cells[name]
			}
			if !yield(row, nil) {
				return
			}
		}
		if err != nil {
			yield(table.Row{}, err)
		}
	}
	return err
}

func cellsOf(item table.Item) (map[string]string, error) {
	var object map[string]any
	dec := json.NewDecoder(bytes.NewReader(item.JSON()))
	dec.UseNumber()
	if dec.Decode(&object) != nil || object == nil || dec.InputOffset() != int64(len(item.JSON())) {
		return nil, fmt.Errorf("%s is not one whole JSON object: is the export cut off?", item.Place())
	}
	cells := map[string]string{}
	flatten(cells, "", object)
	return cells, nil
}

func flatten(cells map[string]string, prefix string, object map[string]any) {
	for name, value := range object {
		switch value := value.(type) {
		case map[string]any:
			flatten(cells, prefix+name+".", value)
		case nil:
			cells[prefix+name] = ""
		case string:
			cells[prefix+name] = norm.NFC.String(strings.TrimSpace(value))
		default:
			text, _ := json.Marshal(value) // It was just decoded.
			cells[prefix+name] = string(text)
		}
	}
}

// Column returns the index of the first of names that the file has, or -1.
func (f *File) Column(names ...string) int {
	for _, name := range names {
		if i := slices.Index(f.Header, name); i >= 0 {
			return i
		}
		if i := (&table.Table{Header: f.Header}).Column(name); i >= 0 {
			return i
		}
	}
	return -1
}

// Columns says where an item's parts are. Time and Hour are -1 if there is none.
type Columns struct {
	Key, Time int
	// Hour has the time of day, in a file that keeps it apart from the date.
	Hour    int
	Content []int
}

var (
	totals   = regexp.MustCompile(`(?i)^((grand |sub)?totals?|sum|(gesamt|zwischen|end)?summe|gesamt(ergebnis)?):?$`)
	exponent = regexp.MustCompile(`^\d(?:[.,]\d{1,30}[eE][-+]?|[eE][-+])\d\d?$`)
	rounded  = regexp.MustCompile(`^\d[.,]\d+E\+\d+$`)
)

// Lister lists the file's records, once. w is the window without its margins.
func (f *File) Lister(c Columns, clock Clock, w reconcile.Window) reconcile.Lister {
	return func(context.Context, reconcile.Window) iter.Seq2[reconcile.Item, error] {
		return func(yield func(reconcile.Item, error) bool) {
			for row, err := range f.rows {
				var item reconcile.Item
				if err == nil {
					if isTotal(row, c.Key) {
						f.Notes = append(f.Notes,
							fmt.Sprintf("%s: %s %d is a total and was left out", f.Name, f.unit, row.Line))
						continue
					}
					if item, err = f.item(row, c, clock, w); err != nil {
						err = fmt.Errorf("%s %d: %w", f.unit, row.Line, err)
					}
				}
				if err != nil {
					err = fmt.Errorf("%s: %w", f.Name, err)
				}
				if !yield(item, err) || err != nil {
					return
				}
			}
		}
	}
}

func isTotal(row table.Row, key int) bool {
	first := slices.IndexFunc(row.Cells, func(cell string) bool { return cell != "" })
	return first >= 0 && (first == key || row.Cell(key) == "") && totals.MatchString(row.Cells[first])
}

func (f *File) item(row table.Row, c Columns, clock Clock, w reconcile.Window) (reconcile.Item, error) {
	item := reconcile.Item{Key: row.Cell(c.Key)}
	switch {
	case item.Key == "":
		return item, fmt.Errorf("the key %q is empty", f.Header[c.Key])
	case rounded.MatchString(item.Key):
		return item, fmt.Errorf("a spreadsheet has rounded the key to %s: export the column as text", item.Key)
	}
	for _, column := range c.Content {
		item.Digest += canonical(row.Cell(column)) + "\x00"
	}
	if c.Time < 0 {
		return item, nil
	}
	at, wholeDay, err := clock.Parse(strings.TrimSpace(row.Cell(c.Time) + " " + row.Cell(c.Hour)))
	if err != nil {
		return item, fmt.Errorf("column %q: %w", f.Header[c.Time], err)
	}
	if end := at.AddDate(0, 0, 1).Add(-time.Microsecond); wholeDay {
		if w.Contains(at) != w.Contains(end) || w.From.After(at) && w.From.Before(end) {
			const advice = "%q has no time of day, but the window starts or ends within that day: give whole days"
			return item, fmt.Errorf(advice, row.Cell(c.Time))
		}
		if at.Before(w.From) {
			at = end // The day before the window touches its margin.
		}
	}
	item.Time = at
	return item, nil
}

// canonical gives one spelling to an amount or a date that has one reading.
func canonical(cell string) string {
	number, sign := width.Fold.String(cell), ""
	for _, euro := range []string{"€", "EUR"} {
		number = strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(number, euro), euro))
	}
	for _, minus := range [][2]string{{"-", ""}, {"−", ""}, {"", "-"}, {"(", ")"}} { // Ledgers write 20- and (20).
		if strings.HasPrefix(number, minus[0]) && strings.HasSuffix(number, minus[1]) && sign == "" {
			number, sign = number[len(minus[0]):len(number)-len(minus[1])], "-"
		}
	}
	if n := new(big.Rat); exponent.MatchString(number) {
		n.SetString(strings.Replace(number, ",", ".", 1))
		digits, _ := n.FloatPrec()
		return sign + n.FloatString(digits)
	}
	padded := len(number) > 1 && number[0] == '0' && spelling.Digits(number) // such as a postcode
	if readings := spelling.Number(number); len(readings) == 1 && !padded {
		if number = readings[0]; strings.Contains(number, ".") {
			number = strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
		}
		return sign + number
	}
	if date, ok := mention.OneDate(cell); ok {
		return date
	}
	return cell
}
