package normalize

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/input/table"
	"github.com/assay/assay/normalize/internal/match"
)

// eachRow receives a row of a file, or why it is wrong. Its error ends the reading.
type eachRow func(line int, e Entity, wrong error) error

// capped is a reader that fails behind a number of bytes.
type capped struct {
	io.Reader
	read, limit int64
}

func (c *capped) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	if c.read += int64(n); c.read > c.limit {
		return 0, assay.Errorf(assay.KindInvalidInput, "the file is over the limit of %d bytes", c.limit)
	}
	return n, err
}

// readRows reads a file in any of the forms that Import takes.
func readRows(file io.Reader, limit int64, each eachRow) error {
	in := bufio.NewReader(&capped{Reader: file, limit: limit})
	if magic, _ := in.Peek(4); string(magic) == "PK\x03\x04" {
		data, err := io.ReadAll(in)
		if err != nil {
			return err
		}
		dump, err := openDump(data)
		if err != nil {
			return err
		}
		defer dump.Close()
		in = bufio.NewReader(&capped{Reader: dump, limit: limit})
	}
	f, err := table.Open(in)
	if err != nil {
		return err
	}
	if f.Form == table.Plain {
		return readCSV(f, each)
	}
	for item, err := range f.Items() {
		if err == nil && len(item.JSON()) > 0 {
			e, wrong := readObject(item.JSON())
			err = each(item.Number, e, wrong)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func readObject(data []byte) (Entity, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return Entity{}, errors.New("not a JSON object")
	}
	if isROR(fields) {
		return readROR(data)
	}
	var e Entity
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		raw := fields[key]
		var list []json.RawMessage
		var object map[string]json.RawMessage
		switch field := fieldOf(key); {
		case key == "metadata" && json.Unmarshal(raw, &object) == nil:
			for name, value := range object {
				e.note(name, scalar(value))
			}
		case key == "version":
		case e.list(field) != nil && json.Unmarshal(raw, &list) == nil:
			for _, value := range list {
				if value[0] == '{' || value[0] == '[' {
					return e, fmt.Errorf("%q must be a list of strings", key)
				}
				*e.list(field) = append(*e.list(field), scalar(value))
			}
		case field != "" && (raw[0] == '{' || raw[0] == '['):
			return e, fmt.Errorf("%q must be a string", key)
		default:
			e.set(key, scalar(raw))
		}
	}
	return e, nil
}

// scalar returns a JSON string without its quotes, null as "", and else the JSON.
func scalar(raw json.RawMessage) string {
	var s string
	if json.Unmarshal(raw, &s) != nil {
		return string(raw)
	}
	return s
}

// headings lists what files call the fields of an entity, without case and punctuation.
var headings = map[string][]string{
	"id":   {"id", "entityid", "rorid", "kennung"},
	"type": {"type", "entitytype", "typ"},
	"name": {"name", "canonicalname", "canonical", "bezeichnung", "kanonischername", "hochschulname"},
	"variants": {
		"variants", "variant", "aliases", "alias", "acronyms", "acronym", "synonyms", "abbreviation", "shortname",
		"varianten", "variante", "synonyme", "abkurzung", "kurzel", "kurzname", "hochschulkurzname",
	},
	"city":      {"city", "stadt", "ort"},
	"country":   {"country", "countrycode", "land"},
	"domains":   {"domains", "domain", "website", "homepage", "webseite", "url"},
	"parents":   {"parents", "parent"},
	"confirmed": {"confirmed"},
	"rejected":  {"rejected"},
}

// fieldOf returns the field that a column or key fills, or "". "Variant 2" is "variants".
func fieldOf(heading string) string {
	key := match.Key(heading)
	for field, names := range headings {
		numbered := field == "variants" && slices.Contains(names, strings.TrimRight(key, "0123456789"))
		if numbered || slices.Contains(names, key) {
			return field
		}
	}
	return ""
}

func (e *Entity) list(field string) *[]string {
	switch field {
	case "variants":
		return &e.Variants
	case "domains":
		return &e.Domains
	case "parents":
		return &e.Parents
	case "confirmed":
		return &e.Confirmed
	case "rejected":
		return &e.Rejected
	}
	return nil
}

// typeNames are other words for the built-in types.
var typeNames = map[string]Type{
	"organization": Organization, "organisation": Organization, "university": Organization,
	"universitat": Organization, "hochschule": Organization,
	"place": Place, "location": Place, "ort": Place,
	"person": Person, "technology": Technology, "technologie": Technology,
}

// set stores the value of a column or key. A second one for the same field becomes metadata.
func (e *Entity) set(heading, value string) {
	value = strings.TrimSpace(value)
	switch field := fieldOf(heading); {
	case e.list(field) != nil:
		parts := strings.FieldsFunc(value, func(r rune) bool { return r == '|' || r == ';' || r == '\n' })
		*e.list(field) = append(*e.list(field), parts...)
	case field == "id" && e.ID == "":
		e.ID = value
	case field == "name" && e.Name == "":
		e.Name = value
	case field == "city" && e.City == "":
		e.City = value
	case field == "country" && e.Country == "":
		e.Country = value
	case field == "type" && e.Type == "":
		e.Type = Type(value)
	default:
		e.note(heading, value)
	}
}

func (e *Entity) note(name, value string) {
	if name = tidy(name); name == "" || value == "" {
		return
	}
	if e.Metadata == nil {
		e.Metadata = map[string]string{}
	}
	e.Metadata[name] = value
}
