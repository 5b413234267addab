package review

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/store/record"
)

// entry is the record of an item. It is small, so that listing is quick.
type entry struct {
	record.Source
	Item
	Queue string `json:"queue"`
	// Form is the key of its form, and Digest that of its document.
	Form   string `json:"form"`
	Digest string `json:"digest"`
	// Basis is the [extract.Extractor.Key] behind the result.
	Basis string `json:"basis"`
	// Parts counts those of the stored file.
	Parts    int    `json:"parts,omitempty"`
	FileName string `json:"file_name,omitempty"`
}

var entries = record.Table[entry]{Kind: "review.item", Format: 1, Whole: []string{"value"}, Index: indexEntry}

func indexEntry(e *entry) record.Index {
	index := record.Index{Labels: map[string]string{"lane": e.Queue + "/" + string(e.State)}, Time: e.Ended}
	if e.State == Waiting {
		index.Time = e.Added
	}
	if e.State == Finished && len(e.Changes) > 0 {
		index.Labels["decided"] = e.Queue
	}
	for _, reason := range e.Reasons() {
		index.Labels[reasonLabel(reason)] = e.Queue
	}
	return index
}

func reasonLabel(reason extract.Reason) string { return "reason." + string(reason) }

// source is what an item was made from. One that passed straight through has none.
type source struct {
	record.Source
	Document *assay.Document                  `json:"document"`
	Result   *extract.Result[json.RawMessage] `json:"result"`
}

var sources = record.Table[source]{Kind: "review.source", Format: 1, Whole: []string{"result"}}

// parts holds the original files.
var parts = record.Table[[]byte]{Kind: "review.part", Format: 1}

// definition is the record of a form. It never changes, since its key is its digest.
type definition struct {
	Schema json.RawMessage `json:"schema"`
	Fields extract.Fields  `json:"fields,omitempty"`
	// Hosted says that a program checks the values and takes them over.
	Hosted bool `json:"hosted,omitempty"`
}

var definitions = record.Table[definition]{Kind: "review.form", Format: 1}

// audit counts what people found in one document. It holds nothing of that document, and outlives it.
type audit struct {
	Queue     string    `json:"queue"`
	Basis     string    `json:"basis"`
	Added     time.Time `json:"added"`
	At        time.Time `json:"at"`
	Certified float64   `json:"certified,omitempty"`
	Accepted  int       `json:"accepted"`
	Right     int       `json:"right"`
}

const auditLife = 2 * 365 * 24 * time.Hour

var audits = record.Table[audit]{Kind: "review.audit", Format: 1, Index: func(a *audit) record.Index {
	return record.Index{Labels: map[string]string{"queue": a.Queue}, Time: a.At, Expires: a.At.Add(auditLife)}
}}

// outlook is what the latest try to certify has shown.
type outlook struct {
	// Goal tells the setups and precisions apart, and Audits is how many there were.
	Goal   string `json:"goal"`
	Audits int    `json:"audits"`
	Enough bool   `json:"enough,omitempty"`
	More   int    `json:"more,omitempty"`
}

var outlooks = record.Table[outlook]{Kind: "review.outlook", Format: 1}

func sum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

func invalidf(format string, args ...any) error {
	return assay.Errorf(assay.KindInvalidInput, format, args...)
}
