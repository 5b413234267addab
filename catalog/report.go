package catalog

import (
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/job"
)

// ImportReport says what became of the rows of a source list.
type ImportReport struct {
	// IDs has the source of every good row, once, in the list's order.
	IDs []string `json:"ids"`
	// Added are new, Known were in the catalog, and Repeated stood in an earlier row.
	Added    int `json:"added"`
	Known    int `json:"known"`
	Repeated int `json:"repeated"`
	// Problems lists the rows that were left out.
	Problems []ImportProblem `json:"problems,omitempty"`
}

// ImportProblem is a row that could not be imported.
type ImportProblem struct {
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// RunOptions say what a run works on. The zero value means every source.
type RunOptions struct {
	// Sources are ids. If there are none, the run takes every source of Category,
	// or of all categories if that is empty too.
	Sources  []string `json:"sources,omitempty"`
	Category string   `json:"category,omitempty"`
	// Priority is from 1 (first) to 4 (last). Zero means 2.
	Priority int `json:"priority,omitempty"`
	// Force extracts every field again, changed or not. Decisions still stay.
	Force bool `json:"force,omitempty"`
}

// Report is the progress of a run, and its result once Finished is set.
type Report struct {
	ID       string    `json:"id"`
	By       string    `json:"by"`
	Category string    `json:"category,omitempty"`
	Started  time.Time `json:"started"`
	Finished time.Time `json:"finished,omitzero"`

	// Total counts the run's sources, and Done those that have ended: with a value
	// Changed, Unchanged, or Failed because the site could not be read.
	Total     int `json:"total"`
	Done      int `json:"done"`
	Changed   int `json:"changed"`
	Unchanged int `json:"unchanged"`
	Failed    int `json:"failed"`
	// Stale counts the sources that were read, and yet keep a value from an earlier run.
	Stale int `json:"stale,omitempty"`
	// InReview counts the fields that the run left for a person, FailedFields included.
	InReview     int `json:"in_review"`
	FailedFields int `json:"failed_fields"`
	// Usage has the calls, tokens and cost.
	Usage assay.Usage `json:"usage"`
}

// ReportFilter selects runs. The zero value selects all.
type ReportFilter struct {
	// Unfinished selects the runs that still have work.
	Unfinished bool
	// Limit caps the runs. Zero means all.
	Limit int
}

// Estimate is what a run would take.
type Estimate struct {
	// Sources counts them all, Unchanged those that need no model, and
	// Unreadable those whose site cannot be read.
	Sources    int `json:"sources"`
	Unchanged  int `json:"unchanged"`
	Unreadable int `json:"unreadable"`
	// Fields counts the fields to extract.
	Fields int `json:"fields"`
	// Usage leaves out faults and entity linking. Cost is at the first model's price.
	Usage assay.Usage `json:"usage"`
}

// Status is the figures of a dashboard.
type Status struct {
	// Total counts the sources, as do Sources by status and Categories by category.
	Total      int                  `json:"total"`
	Sources    map[SourceStatus]int `json:"sources"`
	Categories map[string]int       `json:"categories"`
	Fields     Tally                `json:"fields"`
	// ConfidentShare is Fields.Confident over Fields.Filled, from 0 to 1.
	ConfidentShare float64     `json:"confident_share"`
	Queue          job.Counts  `json:"queue"`
	DeadLetters    dlq.Summary `json:"dead_letters"`
	// Models has this process's tiers, breakers and alerts. It is nil without a model.
	Models *chain.Health `json:"models,omitempty"`
	// Today is the spending of all processes since midnight UTC, and Month that
	// of the last 30 days.
	Today assay.Usage `json:"today"`
	Month assay.Usage `json:"month"`
	// Runs are the latest five, newest first.
	Runs []Report `json:"runs"`
}

// Change is one line of the log of who changed what.
type Change struct {
	At time.Time `json:"at"`
	By string    `json:"by"`
	// Action is "source.add", "source.import", "source.delete", "source.confirm",
	// "category.save", "category.delete", "prompt.save", "field.accept", "field.edit",
	// "field.reject", "field.link", "run.start", "site.publish",
	// "model.retry", or a word of the host's.
	Action string `json:"action"`
	// Subject is the id of the source, category, prompt or run.
	Subject string `json:"subject"`
	// Detail is a few words, such as a field's name. It never holds a value.
	Detail string `json:"detail,omitempty"`
}

// ChangeFilter selects changes. The zero value selects all.
type ChangeFilter struct {
	Subject string
	// Before, the time of the last change of a page, gives the next page.
	Before time.Time
	// Limit caps the changes. Zero means all.
	Limit int
}
