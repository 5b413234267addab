package review

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
)

// State says where an [Item] stands.
type State string

// The states. Only a waiting item can change.
const (
	Waiting  State = "waiting"  // it has open fields
	Finished State = "finished" // its value is final, and goes to the next stage
	Rejected State = "rejected" // a person has rejected the document
)

// The reasons that this package adds to those of package extract.
const (
	ReasonMissing extract.Reason = "missing" // the field is required, and has no value
	ReasonAudit   extract.Reason = "audit"   // the document was drawn to be checked in every field
	ReasonAdded   extract.Reason = "added"   // a person has added the list item, and not yet filled it in
)

// Item is one document's value on its way through review.
type Item struct {
	Key   string `json:"key"`
	State State  `json:"state"`
	// Value has all decisions so far. While the item waits, it may lack required fields.
	Value json.RawMessage `json:"value"`
	// Open are the fields that wait for a person.
	Open []Doubt `json:"open,omitempty"`
	// Audit says that the document was drawn at random, to be checked in every field.
	Audit bool `json:"audit,omitempty"`
	// Changes is the item's history. Its length is the item's revision.
	Changes []Change `json:"changes,omitempty"`
	// FileSum is the SHA-256 of the original file in hexadecimal, if one was given.
	FileSum string `json:"file_sum,omitempty"`
	// Incomplete says that an outage has left the result so. [Queue.Add] then extracts again.
	Incomplete bool `json:"incomplete,omitempty"`
	// Added is when the item came, and Ended when it was finished or rejected.
	Added time.Time `json:"added"`
	Ended time.Time `json:"ended,omitzero"`
}

// Revision is what [Desk.Decide] needs to know of the item that a person saw.
func (i Item) Revision() int { return len(i.Changes) }

// Reasons returns why the item waits, each reason once.
func (i Item) Reasons() (reasons []extract.Reason) {
	for _, d := range i.Open {
		reasons = append(reasons, d.Reason)
	}
	if i.Audit && i.State == Waiting {
		reasons = append(reasons, ReasonAudit)
	}
	slices.Sort(reasons)
	return slices.Compact(reasons)
}

// Doubt is an open field.
type Doubt struct {
	// Path is a JSON pointer into [Item].Value.
	Path   string         `json:"path"`
	Reason extract.Reason `json:"reason"`
}

// Action is what a person does.
type Action string

// The actions. One on a list or object decides all that is in it, except for Add.
const (
	Accept Action = "accept" // confirm the value, or that there is none
	Edit   Action = "edit"   // put another value in its place
	Absent Action = "absent" // the document does not state the field
	Add    Action = "add"    // append an item to the list; without a value, a blank one whose fields are open
	Remove Action = "remove" // take the item out of its list
	Reject Action = "reject" // refuse what was extracted: here the whole document, in a catalog one field

	// Extracted is no person's: the field got another value when it was extracted again.
	Extracted Action = "extracted"
)

// Decision is a person's word.
type Decision struct {
	Action Action `json:"action"`
	// Value is required for [Edit], and must fit the field. In a stored decision, it
	// is the value that was decided on.
	Value json.RawMessage `json:"value,omitempty"`
	Note  string          `json:"note,omitempty"`
	// By and At are set when the decision is stored.
	By string    `json:"by"`
	At time.Time `json:"at,omitzero"`
}

// Change is a decision on one place of a value.
type Change struct {
	// Path is a JSON pointer into the value as the changes before have left it.
	Path string `json:"path"`
	Decision
	// Before is what stood there. It is set when the change is stored.
	Before json.RawMessage `json:"before,omitempty"`
}

// Case is an item with all that a person needs to decide it.
type Case struct {
	Item
	// Document is nil for an item that passed straight through.
	Document *assay.Document
	// Findings are those of the extraction, under the paths that their fields have now.
	Findings map[string]extract.Finding
	// Fields and Schema are those of [extract.Extractor.Form].
	Fields extract.Fields
	Schema json.RawMessage
	// HasFile says that [Desk.File] can supply the original.
	HasFile bool
}

// Decided returns the latest change that a person has made to each field, under the path that the field has now.
func (i Item) Decided() map[string]Change {
	latest := map[string]Change{}
	for n, c := range i.Changes {
		if path, ok := moved(c.Path, i.Changes[n:]); ok &&
			(c.Action == Accept || c.Action == Edit || c.Action == Absent) {
			latest[path] = c
		}
	}
	return latest
}
