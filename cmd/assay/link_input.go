package main

import (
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

// readMentions reads lines, a JSON array, or a table if the file is named like one.
func (c *linkCommand) readMentions(in io.Reader, name string) (mentions, error) {
	file, err := table.Open(in)
	if err != nil {
		return nil, err
	}
	if ext := strings.ToLower(filepath.Ext(name)); ext == ".csv" || ext == ".tsv" {
		return c.readTable(file)
	}
	return func(yield func(mentionRow, error) bool) {
		for item, err := range file.Items() {
			if !yield(c.readItem(item), err) {
				return
			}
		}
	}, nil
}

func (c *linkCommand) readTable(file *table.File) (mentions, error) {
	textNames := []string{"text", "mention", "name", "affiliation", "bezeichnung"}
	t, err := file.Table(textNames...)
	if errors.Is(err, table.ErrNoHeader) {
		return nil, fmt.Errorf("%w; for one mention a line, name the file .txt", err)
	} else if err != nil {
		return nil, err
	}
	text, kind := t.Column(textNames...), t.Column("type", "typ")
	city, country := t.Column("city", "ort", "stadt"), t.Column("country", "land")
	domain := t.Column("domain", "url", "website")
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

// objectStart tells a line of JSON from one such as "{Xyz} Institute".
var objectStart = regexp.MustCompile(`^\{\s*(?:["']|$)`)

func (c *linkCommand) readItem(item table.Item) mentionRow {
	row := mentionRow{Mention: c.defaults, place: item.Place()}
	switch data := item.JSON(); {
	case !item.InArray && !objectStart.Match(data):
		row.Text = string(item.Data)
	case data[0] != '"' || json.Unmarshal(data, &row.Text) != nil:
		return c.readObject(data, row.place)
	}
	return row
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
