// Package catalog turns a list of websites into reviewed, published profiles.
package catalog

import (
	"context"
	"encoding/json"
	"io"
	"iter"

	"github.com/assay/assay"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/normalize"
)

var errUnbuilt = assay.Errorf(assay.KindUnavailable, "the catalog is not built yet")

// Catalog keeps everything in a Store. Errors: KindInvalidInput, KindNotFound, and
// KindConflict for an outdated revision. by is who makes a change, and is required.
type Catalog struct{}

// New returns the catalog in store. Nothing is processed until Work runs.
func New(store assay.Store, opts *Options) (*Catalog, error) { return nil, errUnbuilt }

// Work processes runs until ctx ends.
func (c *Catalog) Work(ctx context.Context) error { return errUnbuilt }

// Registry returns the entity registry. Note changes to it with Log.
func (c *Catalog) Registry() *normalize.Registry { return nil }

// Models returns the chain (Force, Disable, Enable), or nil.
func (c *Catalog) Models() *chain.ProviderChain { return nil }

// DeadLetters returns the Store's dead letters; DeadLetterFilter selects the catalog's.
func (c *Catalog) DeadLetters() *dlq.Queue { return nil }

// DeadLetterFilter selects the catalog's dead letters. Their payload is {"source": ID, "url": URL, …}.
func DeadLetterFilter() dlq.Filter { return dlq.Filter{} }

// Replay hands the open dead letters that match f back to the workers, without waiting.
func (c *Catalog) Replay(ctx context.Context, by string, f dlq.Filter) (dlq.Report, error) {
	return dlq.Report{}, errUnbuilt
}

// Status returns the dashboard's figures; poll it.
func (c *Catalog) Status(ctx context.Context) (Status, error) { return Status{}, errUnbuilt }

// Log notes a change that was made past the catalog.
func (c *Catalog) Log(ctx context.Context, change Change) error { return errUnbuilt }

// Changes returns the latest changes of a subject, or of all for "", newest first.
func (c *Catalog) Changes(ctx context.Context, subject string, limit int) ([]Change, error) {
	return nil, errUnbuilt
}

// ReadyCategories returns the four that ship; save one to use it.
func ReadyCategories() []Category { return nil }

// ParseCategory reads and checks a YAML or JSON file.
func ParseCategory(data []byte) (Category, error) { return Category{}, errUnbuilt }

// Export returns the file that ParseCategory reads.
func (c Category) Export() ([]byte, error) { return nil, errUnbuilt }

// Validate reports every fault.
func (c Category) Validate() error { return errUnbuilt }

// Active returns the fields outside inactive groups.
func (c Category) Active() extract.Fields { return nil }

// Category returns one.
func (c *Catalog) Category(ctx context.Context, name string) (Category, error) {
	return Category{}, errUnbuilt
}

// Categories returns all, by name.
func (c *Catalog) Categories(ctx context.Context) ([]Category, error) { return nil, errUnbuilt }

// SaveCategory needs cat.Revision: as read, "" for a new one, or assay.IfAny. Changed prompt text becomes a new version.
func (c *Catalog) SaveCategory(ctx context.Context, by string, cat Category) (Category, error) {
	return Category{}, errUnbuilt
}

// DeleteCategory refuses while the category has sources.
func (c *Catalog) DeleteCategory(ctx context.Context, by, name, revision string) error {
	return errUnbuilt
}

// Prompt returns the current version.
func (c *Catalog) Prompt(ctx context.Context, id string) (Prompt, error) { return Prompt{}, errUnbuilt }

// Prompts returns the current versions that hold the words of search, by id.
func (c *Catalog) Prompts(ctx context.Context, search string) ([]Prompt, error) {
	return nil, errUnbuilt
}

// PromptHistory returns every version, newest first.
func (c *Catalog) PromptHistory(ctx context.Context, id string) ([]Prompt, error) {
	return nil, errUnbuilt
}

// SavePrompt adds a version; p.Version is the one that was edited, 0 for a new prompt.
func (c *Catalog) SavePrompt(ctx context.Context, by string, p Prompt) (Prompt, error) {
	return Prompt{}, errUnbuilt
}

// RollBack adds a version with the text of version to; current is the one that the editor saw.
func (c *Catalog) RollBack(ctx context.Context, by, id string, to, current int) (Prompt, error) {
	return Prompt{}, errUnbuilt
}

// Diff compares two versions line by line.
func Diff(from, to Prompt) []DiffLine { return nil }

// TryPrompt extracts the source's fields that use draft.ID, and stores nothing.
func (c *Catalog) TryPrompt(ctx context.Context, source string, draft Prompt) ([]Trial, error) {
	return nil, errUnbuilt
}

// TryCategory extracts the named fields, or those that the draft changes, and stores nothing.
func (c *Catalog) TryCategory(ctx context.Context, source string, draft Category, fields ...string) ([]Trial, error) {
	return nil, errUnbuilt
}

// AddSource adds a site without running it. A known one is returned as it is.
func (c *Catalog) AddSource(ctx context.Context, by, category, address string) (Source, error) {
	return Source{}, errUnbuilt
}

// ImportSources adds a text or CSV list without running it.
func (c *Catalog) ImportSources(ctx context.Context, by, category string, list io.Reader) (ImportReport, error) {
	return ImportReport{}, errUnbuilt
}

// Source returns one.
func (c *Catalog) Source(ctx context.Context, id string) (Source, error) { return Source{}, errUnbuilt }

// Sources yields them in the order they were added.
func (c *Catalog) Sources(ctx context.Context, f SourceFilter) iter.Seq2[Source, error] { return nil }

// Document returns the crawled Markdown, or KindNotFound.
func (c *Catalog) Document(ctx context.Context, id string) (*assay.Document, error) {
	return nil, errUnbuilt
}

// DeleteSource erases a source with all its data.
func (c *Catalog) DeleteSource(ctx context.Context, by, id string) error { return errUnbuilt }

// Start queues a run.
func (c *Catalog) Start(ctx context.Context, by string, opts *RunOptions) (Report, error) {
	return Report{}, errUnbuilt
}

// Report returns a run's progress.
func (c *Catalog) Report(ctx context.Context, run string) (Report, error) {
	return Report{}, errUnbuilt
}

// Reports returns the latest runs, newest first.
func (c *Catalog) Reports(ctx context.Context, limit int) ([]Report, error) { return nil, errUnbuilt }

// Wait waits for a run; progress may be nil.
func (c *Catalog) Wait(ctx context.Context, run string, progress func(Report)) (Report, error) {
	return Report{}, errUnbuilt
}

// Estimate is a dry run: it crawls, and calls no model.
func (c *Catalog) Estimate(ctx context.Context, opts *RunOptions) (Estimate, error) {
	return Estimate{}, errUnbuilt
}

// Profile returns a source with its fields.
func (c *Catalog) Profile(ctx context.Context, id string) (Profile, error) {
	return Profile{}, errUnbuilt
}

// Reviews yields the review queue.
func (c *Catalog) Reviews(ctx context.Context, f ReviewFilter) iter.Seq2[Review, error] { return nil }

// Decide settles any active field, in review or not; revision is Extraction.Revision, d.By is required.
// With ReasonContradicted, Accept keeps the person's Value, and Edit with Finding.Value takes the new one.
func (c *Catalog) Decide(ctx context.Context, source, field, revision string, d Decision) (Extraction, error) {
	return Extraction{}, errUnbuilt
}

// EntityReviews yields the names that need a person.
func (c *Catalog) EntityReviews(ctx context.Context, f ReviewFilter) iter.Seq2[EntityReview, error] {
	return nil
}

// DecideLink links Link.Text to an entity, or to none for "", and teaches the registry.
func (c *Catalog) DecideLink(ctx context.Context, by, source, field, revision, text, entity string) (Extraction, error) {
	return Extraction{}, errUnbuilt
}

// Highlight cuts doc.Text into segments, with e's quotes marked.
func Highlight(doc *assay.Document, e Extraction) []Segment { return nil }

// FormatValue returns a value as text to edit: a line for each item, an object's members parted by " | ".
func FormatValue(f extract.Field, value json.RawMessage) string { return "" }

// ParseValue reads what FormatValue writes, and checks it.
func ParseValue(f extract.Field, text string) (json.RawMessage, error) { return nil, errUnbuilt }

// ExportLabels writes the decided fields as JSON Lines for "assay eval", and returns the number of lines.
func (c *Catalog) ExportLabels(ctx context.Context, category string, w io.Writer) (int, error) {
	return 0, errUnbuilt
}

// Published yields the profiles that have a published field.
func (c *Catalog) Published(ctx context.Context, f PublishedFilter) iter.Seq2[Published, error] {
	return nil
}

// PublishedProfile returns one, or KindNotFound.
func (c *Catalog) PublishedProfile(ctx context.Context, id string) (Published, error) {
	return Published{}, errUnbuilt
}
