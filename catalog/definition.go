package catalog

import (
	"time"

	"github.com/assay/assay/crawl"
	"github.com/assay/assay/extract"
)

// Category says what to collect from a kind of website, and how to show it.
type Category struct {
	// Name is the id: lower-case letters, digits, hyphens and underscores.
	Name        string `json:"name" yaml:"name"`
	Title       string `json:"title,omitempty" yaml:"title,omitempty"`
	Description string `json:"description,omitempty" yaml:"description,omitempty"`
	// Language is that of the labels and the template, such as "de". Empty means "en".
	Language string `json:"language,omitempty" yaml:"language,omitempty"`
	// SchemaType is the schema.org type of a profile, such as "ResearchProject".
	SchemaType string `json:"schema_type,omitempty" yaml:"schema_type,omitempty"`
	// Instructions go to the model with every field.
	Instructions string `json:"instructions,omitempty" yaml:"instructions,omitempty"`
	// Selectors name the parts of each page to keep and to drop, and the links to follow.
	// If any is set, they take the place of those in [Options].Crawl.
	Selectors crawl.Selectors `json:"selectors,omitzero" yaml:"selectors,omitempty"`
	// TitleField names the field that gives a profile its title. Empty means the first.
	TitleField string `json:"title_field,omitempty" yaml:"title_field,omitempty"`
	// SummaryField names the field that describes a profile in lists.
	SummaryField string `json:"summary_field,omitempty" yaml:"summary_field,omitempty"`
	// Template is Markdown with variables: {name} for a field, {group.team} for a
	// group, {group.} for the fields without one, and {profile.title},
	// {profile.url} and {profile.date}. A line whose variables are all empty is left
	// out, and so is a heading with nothing below it. Empty means every group under its title.
	Template string  `json:"template,omitempty" yaml:"template,omitempty"`
	Groups   []Group `json:"groups,omitempty" yaml:"groups,omitempty"`
	// Fields hold the text of their prompts' current versions.
	Fields extract.Fields `json:"fields" yaml:"fields"`
	// Prompts gives the id of a field's prompt by the field's name. Categories
	// share a prompt by naming the same id. The default is "CATEGORY.FIELD", and a
	// stored category lists every field.
	Prompts map[string]string `json:"prompts,omitempty" yaml:"prompts,omitempty"`

	// Revision changes with the category and with each of its prompts.
	Revision string    `json:"revision,omitempty" yaml:"-"`
	By       string    `json:"by,omitempty" yaml:"-"`
	At       time.Time `json:"at,omitzero" yaml:"-"`
}

// Group is a section of a profile. A field joins it through [extract.Field].Group.
type Group struct {
	Name  string `json:"name" yaml:"name"`
	Title string `json:"title,omitempty" yaml:"title,omitempty"`
	// Display is how the group is shown. Empty means [DisplayTable].
	Display Display `json:"display,omitempty" yaml:"display,omitempty"`
	// Inactive fields are neither extracted, reviewed nor published. What is
	// stored for them stays.
	Inactive bool `json:"inactive,omitempty" yaml:"inactive,omitempty"`
}

// Display is a way to show a [Group].
type Display string

// The ways to show a group.
const (
	DisplayTable Display = "table" // a label and a value in each row
	DisplayList  Display = "list"  // a label and then its values, one below the other
	DisplayText  Display = "text"  // a heading and a paragraph for each field
	DisplayTags  Display = "tags"  // a label and its values on one line
)

// Prompt is one version of a pair of prompts: what phase one looks for, and what
// phase two checks. Versions never change; a roll back adds one.
type Prompt struct {
	ID string `json:"id"`
	// Version counts from 1.
	Version  int      `json:"version"`
	Extract  string   `json:"extract"`
	Good     []string `json:"good,omitempty"`
	Bad      []string `json:"bad,omitempty"`
	Validate string   `json:"validate,omitempty"`

	Note string    `json:"note,omitempty"`
	By   string    `json:"by,omitempty"`
	At   time.Time `json:"at,omitzero"`
	// UsedBy is filled in by [Catalog.Prompt] and [Catalog.Prompts].
	UsedBy []Use `json:"used_by,omitempty"`
}

// Use is a field that a [Prompt] serves.
type Use struct {
	Category string `json:"category"`
	Field    string `json:"field"`
}

// DiffLine is one line of the difference between two versions of a [Prompt].
type DiffLine struct {
	// Part is "extract", "good", "bad" or "validate".
	Part string `json:"part"`
	// Op is "+" for an added line, "-" for a removed one and "=" for the rest.
	Op   string `json:"op"`
	Text string `json:"text"`
}
