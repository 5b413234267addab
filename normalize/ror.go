package normalize

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/assay/assay"
)

const rorPrefix = "https://ror.org/"

// withdrawnError marks a record that ROR has taken back.
type withdrawnError struct {
	id         string
	successors []string
}

func (withdrawnError) Error() string { return "withdrawn" }

// rorRecord is an organisation in schema 1 or 2 of the Research Organization Registry.
type rorRecord struct {
	ID            string
	Status        string
	Types         []string
	Links         []json.RawMessage // strings in schema 1, objects in schema 2
	Relationships []struct{ Type, ID string }

	// Schema 1.
	Name              string
	Aliases, Acronyms []string
	Labels            []struct{ Label string }
	Addresses         []struct{ City string }
	Country           struct {
		Code string `json:"country_code"`
	}

	// Schema 2.
	Names []struct {
		Value string
		Types []string
	}
	Domains   []string
	Locations []struct {
		Details struct {
			Name    string
			Country string `json:"country_code"`
		} `json:"geonames_details"`
	}
}

func isROR(fields map[string]json.RawMessage) bool {
	return bytes.Contains(fields["id"], []byte("ror.org")) &&
		(fields["names"] != nil || fields["addresses"] != nil || bytes.HasPrefix(fields["country"], []byte("{")))
}

func readROR(data []byte) (Entity, error) {
	var rec rorRecord
	if err := json.Unmarshal(data, &rec); err != nil {
		return Entity{}, errors.New("not a ROR record of schema 1 or 2")
	}
	if rec.Status == "withdrawn" {
		return Entity{}, withdrawnError{strings.TrimPrefix(rec.ID, rorPrefix), rec.related("successor")}
	}
	e := Entity{
		ID: strings.TrimPrefix(rec.ID, rorPrefix), Type: Organization, Name: rec.Name,
		Country: rec.Country.Code, Domains: rec.Domains, Parents: rec.related("parent"),
		Metadata: map[string]string{
			"ror": rec.ID, "status": cmp.Or(rec.Status, "active"),
			"types": strings.ToLower(strings.Join(rec.Types, ",")),
		},
	}
	for _, l := range rec.Labels {
		e.Variants = append(e.Variants, l.Label)
	}
	e.Variants = slices.Concat(e.Variants, rec.Aliases, rec.Acronyms)
	for _, n := range rec.Names {
		if e.Variants = append(e.Variants, n.Value); e.Name == "" || slices.Contains(n.Types, "ror_display") {
			e.Name = n.Value
		}
	}
	if len(rec.Addresses) > 0 {
		e.City = rec.Addresses[0].City
	}
	if len(rec.Locations) > 0 {
		e.City, e.Country = rec.Locations[0].Details.Name, rec.Locations[0].Details.Country
	}
	for _, raw := range rec.Links {
		var link struct{ Type, Value string }
		if json.Unmarshal(raw, &link.Value) == nil || json.Unmarshal(raw, &link) == nil && link.Type == "website" {
			e.Domains = append(e.Domains, link.Value)
		}
	}
	return e, nil
}

// related returns the ids of the organisations in one kind of relationship.
func (rec *rorRecord) related(kind string) (ids []string) {
	for _, rel := range rec.Relationships {
		if strings.EqualFold(rel.Type, kind) {
			ids = append(ids, strings.TrimPrefix(rel.ID, rorPrefix))
		}
	}
	return ids
}

// openDump returns the JSON file in a zip archive. Dumps of 2024 and 2025 hold
// both schemas, and the name of the newer one ends in "_schema_v2".
func openDump(data []byte) (io.ReadCloser, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, assay.Errorf(assay.KindInvalidInput, "the zip archive is damaged: %w", err)
	}
	var found *zip.File
	for _, f := range archive.File {
		name := path.Base(f.Name)
		isJSON := path.Ext(name) == ".json" || path.Ext(name) == ".jsonl"
		if isJSON && !strings.HasPrefix(name, ".") && (found == nil || strings.Contains(name, "schema_v2")) {
			found = f
		}
	}
	if found == nil {
		return nil, assay.Errorf(assay.KindInvalidInput,
			"the zip archive holds no JSON file; save a spreadsheet as CSV")
	}
	file, err := found.Open()
	if err != nil {
		return nil, assay.Errorf(assay.KindInvalidInput, "the zip archive is damaged: %w", err)
	}
	return packedFile{file}, nil
}

// packedFile names the damage that shows only when a file is unpacked.
type packedFile struct{ io.ReadCloser }

func (f packedFile) Read(p []byte) (int, error) {
	n, err := f.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = assay.Errorf(assay.KindInvalidInput, "the zip archive is damaged: %w", err)
	}
	return n, err
}
