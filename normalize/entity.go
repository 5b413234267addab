package normalize

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/assay/assay"
	"github.com/assay/assay/normalize/internal/match"
)

// Type says by which rules the names of an entity are compared. The empty Type
// means [Organization]. A host adds its own in [Options.Types].
type Type string

// The built-in types.
const (
	Organization Type = "organization" // universities, institutes, companies, authorities
	Place        Type = "place"
	Person       Type = "person"
	Technology   Type = "technology"
)

// Entity is one real thing and the names that it goes by.
type Entity struct {
	// ID is unique across all types, and at most 256 bytes long.
	ID   string `json:"id"`
	Type Type   `json:"type"`
	// Name is the canonical name.
	Name string `json:"name"`
	// Variants are its other names, acronyms included.
	Variants []string `json:"variants,omitempty"`

	// City, Country (an ISO code, or an English or German name) and Domains are
	// compared with the text and the context of a mention.
	City    string   `json:"city,omitempty"`
	Country string   `json:"country,omitempty"`
	Domains []string `json:"domains,omitempty"`
	// Parents are the ids of the entities that this one is part of.
	Parents []string `json:"parents,omitempty"`
	// Metadata is the host's; matching does not read it.
	Metadata map[string]string `json:"metadata,omitempty"`

	// Confirmed lists the spellings of [Registry.Confirm], and Rejected those of
	// [Registry.Reject].
	Confirmed []string `json:"confirmed,omitempty"`
	Rejected  []string `json:"rejected,omitempty"`

	// Version changes with each write. [Registry.Update] needs it.
	Version string `json:"version,omitempty"`
}

const maxIDBytes = 256

// tidy puts text on one line of valid UTF-8.
func tidy(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\uFEFF'
	}), " ")
}

// distinct returns the cleaned texts without empty ones, repeats and except.
func distinct(texts []string, clean func(string) string, except string) []string {
	var out []string
	seen := map[string]bool{"": true, except: true}
	for _, text := range texts {
		if text = clean(text); !seen[text] {
			seen[text] = true
			out = append(out, text)
		}
	}
	return out
}

// without returns texts less every way of writing text.
func without(texts []string, text string) []string {
	spelling := match.Spelling(text)
	return slices.DeleteFunc(slices.Clone(texts), func(other string) bool { return match.Spelling(other) == spelling })
}

func hasSpelling(texts []string, text string) bool { return len(without(texts, text)) < len(texts) }

// clean returns e as it is stored, sharing no memory with it, or says what is wrong.
func (r *Registry) clean(e Entity) (Entity, error) {
	var err error
	if e.Type, err = r.typeOf(e.Type); err != nil {
		return e, err
	}
	e.ID, e.Name, e.City, e.Country, e.Version = tidy(e.ID), tidy(e.Name), tidy(e.City), tidy(e.Country), ""
	e.Variants = distinct(e.Variants, tidy, e.Name)
	e.Domains = distinct(e.Domains, match.Host, "")
	e.Parents = distinct(e.Parents, tidy, e.ID)
	e.Rejected = distinct(e.Rejected, tidy, "")
	names := append([]string{e.Name}, e.Variants...)
	unknown := func(text string) bool { return !hasSpelling(names, text) }
	e.Confirmed = slices.DeleteFunc(distinct(e.Confirmed, tidy, ""), unknown)
	if e.Metadata = maps.Clone(e.Metadata); len(e.Metadata) == 0 {
		e.Metadata = nil
	}
	switch {
	case match.Spelling(e.Name) == "":
		return e, assay.Errorf(assay.KindInvalidInput, "an entity needs a name")
	case e.ID == "" || len(e.ID) > maxIDBytes:
		return e, assay.Errorf(assay.KindInvalidInput, "an entity needs an id of at most %d bytes", maxIDBytes)
	case slices.ContainsFunc(slices.Concat(names, e.Rejected, []string{e.City}), r.tooLong):
		return e, assay.Errorf(assay.KindInvalidInput, "a name is over the limit of %d characters", r.opts.MaxChars)
	}
	return e, nil
}

func (r *Registry) tooLong(text string) bool { return utf8.RuneCountInString(text) > r.opts.MaxChars }

// typeOf returns the type that t stands for.
func (r *Registry) typeOf(t Type) (Type, error) {
	if t == "" {
		return Organization, nil
	}
	if _, ok := r.rules[t]; !ok {
		return t, assay.Errorf(assay.KindInvalidInput, "unknown entity type %.40q: use one of %v", t, r.Types())
	}
	return t, nil
}

// Types returns the built-in types and the host's, sorted.
func (r *Registry) Types() []Type { return slices.Sorted(maps.Keys(r.rules)) }
