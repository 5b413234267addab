package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/assay/assay/internal/input/table"
	"github.com/assay/assay/normalize"
)

// mentionRow is a mention as read, or why it could not be. Place names it in a message.
type mentionRow struct {
	normalize.Mention
	place string
	fault error
}

// mentions yields rows until the input ends, or an error that ends it.
type mentions = iter.Seq2[mentionRow, error]

// jsonList tells a JSON array from a first line such as "[1] TU Berlin".
var jsonList = regexp.MustCompile(`^\s*\[\s*(?:["{]|\]?\s*$)`)

// readMentions reads lines, a JSON array, or a table if the file is named like one.
func (c *linkCommand) readMentions(in io.Reader, name string) (mentions, error) {
	if ext := strings.ToLower(filepath.Ext(name)); ext == ".csv" || ext == ".tsv" {
		return c.readTable(in)
	}
	text, err := table.Text(in)
	if err != nil {
		return nil, err
	}
	bounded := table.NewRowReader(text)
	buffered := bufio.NewReader(bounded)
	_, _ = buffered.Peek(1) // A failure comes again with the next read.
	if head, _ := buffered.Peek(buffered.Buffered()); jsonList.Match(head) {
		return c.readArray(json.NewDecoder(buffered), bounded), nil
	}
	return func(yield func(mentionRow, error) bool) {
		for n := 1; ; n++ {
			bounded.Next()
			line, err := buffered.ReadBytes('\n')
			if err != nil && !errors.Is(err, io.EOF) {
				yield(mentionRow{}, fmt.Errorf("line %d: %w", n, err))
				return
			}
			if len(line) == 0 || !yield(c.readLine(bytes.TrimSuffix(line, []byte("\n")), fmt.Sprint("line ", n)), nil) {
				return
			}
		}
	}, nil
}

func (c *linkCommand) readArray(dec *json.Decoder, bounded *table.RowReader) mentions {
	return func(yield func(mentionRow, error) bool) {
		_, err := dec.Token()
		n := 1
		for ; err == nil && dec.More(); n++ {
			bounded.Next()
			var item json.RawMessage
			if err = dec.Decode(&item); err != nil {
				break
			}
			row := mentionRow{Mention: c.defaults, place: fmt.Sprint("item ", n)}
			if item[0] != '"' || json.Unmarshal(item, &row.Text) != nil {
				row = c.readObject(item, row.place)
			}
			if !yield(row, nil) {
				return
			}
		}
		if err == nil {
			_, err = dec.Token()
		}
		if err == nil {
			if _, err = dec.Token(); errors.Is(err, io.EOF) {
				return
			}
			err = errors.New("more follows its closing bracket")
		}
		yield(mentionRow{}, fmt.Errorf("the JSON array is broken at item %d: %w", n, err))
	}
}

func (c *linkCommand) readTable(in io.Reader) (mentions, error) {
	textNames := []string{"text", "mention", "name", "affiliation", "bezeichnung"}
	t, err := table.Read(in, textNames...)
	if errors.Is(err, table.ErrNoHeader) {
		return nil, fmt.Errorf("%w; for one mention a line, name the file .txt", err)
	} else if err != nil {
		return nil, err
	}
	text, kind := t.Column(textNames...), t.Column("type", "typ")
	city, country, domain := t.Column("city", "ort", "stadt"), t.Column("country", "land"), t.Column("domain", "url", "website")
	return func(yield func(mentionRow, error) bool) {
		for r, err := range t.Rows() {
			if r.Line == 0 {
				yield(mentionRow{}, err)
				return
			}
			row := mentionRow{Mention: c.defaults, place: fmt.Sprint("line ", r.Line), fault: err}
			if err == nil {
				m := c.defaults
				m.Text, m.Type = r.Cell(text), cmp.Or(normalize.Type(strings.ToLower(r.Cell(kind))), m.Type)
				m.City, m.Country = cmp.Or(r.Cell(city), m.City), cmp.Or(r.Cell(country), m.Country)
				m.Domain = cmp.Or(r.Cell(domain), m.Domain)
				row = c.checked(m, row.place)
			}
			if !yield(row, nil) {
				return
			}
		}
	}, nil
}

func (c *linkCommand) readLine(line []byte, place string) mentionRow {
	if rest, ok := bytes.CutPrefix(bytes.Trim(line, " \t\ufeff"), []byte("{")); ok {
		if rest = bytes.TrimSpace(rest); len(rest) == 0 || rest[0] == '"' || rest[0] == '\'' {
			return c.readObject(bytes.TrimPrefix(line, []byte("\ufeff")), place)
		}
	}
	m := c.defaults
	m.Text = string(line)
	return mentionRow{Mention: m, place: place}
}

func (c *linkCommand) readObject(data []byte, place string) mentionRow {
	var has struct{ Text *string }
	m := c.defaults
	if err := cmp.Or(json.Unmarshal(data, &has), json.Unmarshal(data, &m)); err != nil || has.Text == nil {
		return mentionRow{c.defaults, place, errors.New(`not one whole JSON object with the string "text"`)}
	}
	return c.checked(m, place)
}

func (c *linkCommand) checked(m normalize.Mention, place string) mentionRow {
	if err := c.checkType(m.Type); err != nil {
		return mentionRow{c.defaults, place, err}
	}
	return mentionRow{Mention: m, place: place}
}
