package catalog

import (
	"encoding/json"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/normalize"
)

// Source is a website in one category.
type Source struct {
	// ID is 16 hexadecimal digits that follow from the category and the URL.
	ID       string `json:"id"`
	URL      string `json:"url"`
	Category string `json:"category"`
	// Title is the value of the title field, in review or not, or else the page's title.
	Title  string       `json:"title,omitempty"`
	Status SourceStatus `json:"status"`
	// Stale says that the profile is older than the last run: the site could not be
	// read, or a value is [Extraction].Stale.
	Stale bool `json:"stale,omitempty"`
	// Err is why the source failed, is stale or incomplete, or waits.
	Err *assay.Error `json:"error,omitempty"`

	AddedBy string    `json:"added_by,omitempty"`
	Added   time.Time `json:"added"`
	// Checked is when the site was last read, and Changed when a value last changed.
	Checked time.Time `json:"checked,omitzero"`
	Changed time.Time `json:"changed,omitzero"`

	Fields Tally `json:"fields"`
}

// SourceStatus says where a [Source] stands.
type SourceStatus string

// The statuses of a source.
const (
	SourceNew     SourceStatus = "new"     // no run has had it yet
	SourceQueued  SourceStatus = "queued"  // it waits for a worker, a retry or a model
	SourceRunning SourceStatus = "running" // a worker has it
	SourceDone    SourceStatus = "done"    // its profile is current
	SourceStale   SourceStatus = "stale"   // something failed, and its last good values stay
	SourceFailed  SourceStatus = "failed"  // the site has never been read

	SourceIncomplete SourceStatus = "incomplete" // an outage left fields without an answer; they are tried again
)

// Tally counts active fields.
type Tally struct {
	// Filled have a value from a model or a rule, and Confident are those of them
	// with a confidence above 0.7.
	Filled    int `json:"filled"`
	Confident int `json:"confident"`
	// InReview wait for a person, the Failed ones included.
	InReview int `json:"in_review"`
	Failed   int `json:"failed"`
	// EntityReviews counts the names whose entity a person should choose.
	EntityReviews int `json:"entity_reviews"`
}

// SourceFilter selects sources. The fields that are set must all match.
type SourceFilter struct {
	Category string
	Status   SourceStatus
	// InReview selects the sources with a field in review.
	InReview bool
	// Search is words that the URL and title together must hold. Case and the
	// spelling of umlauts do not count.
	Search string
	// After, the id of the last source of a page, gives the next page.
	After string
	// Limit caps the sources. Zero means all.
	Limit int
}

// Profile is all that is known of a source, for editors.
type Profile struct {
	Source Source `json:"source"`
	// Fields has the category's active fields, in its order.
	Fields []Extraction `json:"fields"`
	// Revision changes with that of any field; see [Catalog.ConfirmChanges].
	Revision string `json:"revision"`
}

// State says what became of a field.
type State string

// The states of a field. Only accepted, confirmed and stale values are published.
const (
	StatePending   State = "pending"   // not extracted yet
	StateAccepted  State = "accepted"  // it passed every check
	StateAbsent    State = "absent"    // the site does not state it
	StateReview    State = "review"    // it waits for a person
	StateFailed    State = "failed"    // no usable answer; it waits for a person or another try
	StateConfirmed State = "confirmed" // a person accepted or edited it
	StateRejected  State = "rejected"  // a person said that it has no value
)

// The reasons for a review that the catalog adds to those of package extract.
const (
	ReasonContradicted extract.Reason = "contradicted" // new evidence stands against a person's decision
	ReasonMissing      extract.Reason = "missing"      // the site does not state a required field
	ReasonVanished     extract.Reason = "vanished"     // it went with most of its page or profile, and stays published
)

// Extraction is one field of one source.
type Extraction struct {
	Field string `json:"field"`
	State State  `json:"state"`
	// Value is the person's if there is a Decision, and else the cleaned one. It
	// is empty if there is none.
	Value json.RawMessage `json:"value,omitempty"`
	// Reason says why the field is in review.
	Reason extract.Reason `json:"reason,omitempty"`

	// Stale says that Value stays published from an earlier run, because something
	// failed or a person has to confirm the change. Latest is the answer that would
	// take its place, if there is one.
	Stale  bool             `json:"stale,omitempty"`
	Latest *extract.Finding `json:"latest,omitempty"`
	// Err is why the value is stale, or the outage that left the field without an answer.
	Err *assay.Error `json:"error,omitempty"`

	// Finding is the answer behind Value: raw and cleaned value, confidence, quote, the
	// judge's notes and the model.
	Finding extract.Finding `json:"finding"`
	// Members has the findings of a list's or object's single values, which hold
	// its quotes, by JSON pointer: "/team/0/role".
	Members map[string]extract.Finding `json:"members,omitempty"`
	// Prompt and PromptVersion are behind Finding, and At is its time.
	Prompt        string    `json:"prompt,omitempty"`
	PromptVersion int       `json:"prompt_version,omitempty"`
	At            time.Time `json:"at,omitzero"`
	// RetryAt is when a failed field is tried again.
	RetryAt time.Time `json:"retry_at,omitzero"`

	Links    []Link    `json:"links,omitempty"`
	Decision *Decision `json:"decision,omitempty"`
	// Revision changes with the state, the values and the decision.
	Revision string `json:"revision"`
}

// InReview reports whether the field waits for a person.
func (e Extraction) InReview() bool { return e.State == StateReview || e.State == StateFailed }

// Link ties a name in a value to an entity.
type Link struct {
	normalize.Result
	Type normalize.Type `json:"type"`
	// By is the person who decided, if one did, and At is when.
	By string    `json:"by,omitempty"`
	At time.Time `json:"at,omitzero"`
}

// Action is what a person does with a field.
type Action string

// The actions.
const (
	Accept Action = "accept" // confirm [Extraction].Value, or that there is none
	Edit   Action = "edit"   // put another value in its place
	Reject Action = "reject" // the field has no value
)

// Decision is a person's word on a field. It survives every rerun.
type Decision struct {
	Action Action `json:"action"`
	// Value is required for [Edit], and must fit the field; see [ParseValue].
	Value json.RawMessage `json:"value,omitempty"`
	Note  string          `json:"note,omitempty"`
	// By and At are set by [Catalog.Decide].
	By string    `json:"by"`
	At time.Time `json:"at,omitzero"`
}

// Review is a field in the review queue.
type Review struct {
	Source     Source        `json:"source"`
	Field      extract.Field `json:"field"`
	Extraction Extraction    `json:"extraction"`
	// Cursor, as [ReviewFilter].After, gives what follows, even once this is decided.
	Cursor string `json:"cursor"`
}

// EntityReview is a name whose entity a person should choose among Link.Candidates.
type EntityReview struct {
	Review
	Link Link `json:"link"`
}

// ReviewFilter selects reviews. The fields that are set must all match.
type ReviewFilter struct {
	Category, Source, Field string
	// After is the [Review].Cursor of the last review of a page.
	After string
	// Limit caps the reviews. Zero means all.
	Limit int
}

// Segment is a piece of a source's text; see [Highlight].
type Segment struct {
	Text string `json:"text"`
	// Quote marks evidence.
	Quote bool `json:"quote,omitempty"`
}

// Trial is a draft's answer for one field, beside what is stored.
type Trial struct {
	Current Extraction `json:"current"`
	Draft   Extraction `json:"draft"`
}

// Published is a profile as the public may see it. It holds nothing of a field
// that is rejected, inactive, or in review with no stale value. Every string but HTML is plain text
// or Markdown, to be escaped where it is shown. None holds control codes or direction overrides.
type Published struct {
	ID       string `json:"id"`
	Category string `json:"category"`
	// Title is the value of the title field, or else the URL without its scheme.
	Title   string `json:"title"`
	Summary string `json:"summary,omitempty"`
	// URL and Pages, the pages that were read, are http or https addresses.
	URL   string   `json:"url"`
	Pages []string `json:"pages,omitempty"`
	// Checked is when the site was last read, and Changed when a value last changed.
	Checked time.Time `json:"checked"`
	Changed time.Time `json:"changed"`
	Stale   bool      `json:"stale,omitempty"`
	// Fields are those with a value, in the category's order.
	Fields []PublishedField `json:"fields"`
	// Markdown is the category's template, filled in. HTML is the same and safe to
	// embed: it has no scripts or images, and only http, https and mailto links.
	Markdown string `json:"markdown"`
	HTML     string `json:"html"`
}

// PublishedField is one value of a [Published] profile.
type PublishedField struct {
	Name  string `json:"name"`
	Label string `json:"label"`
	Group string `json:"group,omitempty"`
	// Type is that of [extract.Field], never empty and never "list".
	Type  string          `json:"type"`
	Value json.RawMessage `json:"value"`
	// Texts has the value in words, one entry for each item of a list.
	Texts []string `json:"texts"`
	// Stale says that the latest run could not bear the value out.
	Stale bool `json:"stale,omitempty"`
	// Entities are those that the value is linked to, as the registry has them now.
	Entities []PublishedEntity `json:"entities,omitempty"`
}

// PublishedEntity is an entity that a [PublishedField] names.
type PublishedEntity struct {
	ID   string         `json:"id"`
	Type normalize.Type `json:"type"`
	// Name is the canonical name, and Text the site's words.
	Name     string   `json:"name"`
	Text     string   `json:"text"`
	Variants []string `json:"variants,omitempty"`
	City     string   `json:"city,omitempty"`
	Country  string   `json:"country,omitempty"`
}

// PublishedFilter selects published profiles. The fields that are set must all match.
type PublishedFilter struct {
	Category string
	// After, the id of the last profile of a page, gives the next page.
	After string
	// Limit caps the profiles. Zero means all.
	Limit int
}
