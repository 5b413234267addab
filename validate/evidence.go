package validate

import (
	"encoding/json"
	"slices"
	"sync"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/input/mention"
	"github.com/assay/assay/internal/reply/jsoncheck"
)

// Span is a passage of a [Source].
type Span struct {
	// Text is the source's own words: its bytes from Start up to End.
	Text  string `json:"text"`
	Start int    `json:"start"`
	End   int    `json:"end"`
}

// Mention is a place where a [Source] states a value, or may state it.
type Mention struct {
	Span
	// Doubt is empty if the source states the value. Otherwise it says why a
	// person should decide, as when day and month may stand in either order.
	Doubt string `json:"doubt,omitempty"`
}

// Source is a text in which quotes and values are looked up. It is read once,
// when it is first needed, and is safe for concurrent use. Make one with [NewSource].
type Source struct {
	text     string
	quotes   *mention.Quotes
	mentions func() *mention.Text
}

// NewSource returns a Source for plain text or Markdown.
func NewSource(text string) *Source {
	return newSource(text, mention.NewQuotes(text), mention.Locale{})
}

func newSource(text string, quotes *mention.Quotes, locale mention.Locale) *Source {
	return &Source{text, quotes, sync.OnceValue(func() *mention.Text { return mention.Read(text, locale) })}
}

// WithLocale returns a Source in which a language tag, such as "de" or "en-US",
// settles the decimal mark and the order of dates wherever the text itself does not.
func (s *Source) WithLocale(tag string) (*Source, error) {
	locale, err := mention.ParseLocale(tag)
	if err != nil {
		return nil, assay.Errorf(assay.KindInvalidInput, "%w", err)
	}
	return newSource(s.text, s.quotes, locale), nil
}

// Find returns the first place where the source says quote, preferring an exact
// copy. It tolerates differences in white space, quote marks, dashes, case,
// Unicode form, hyphenation and Markdown, and a full stop or an ellipsis around
// the quote. It never matches inside a longer word or number, nor a quote with
// no letter or digit.
func (s *Source) Find(quote string) (Span, bool) {
	if s.quotes == nil {
		return Span{}, false
	}
	for _, at := range s.quotes.Find(quote) {
		return Span{s.text[at.Start:at.End], at.Start, at.End}, true
	}
	return Span{}, false
}

// Locate returns the places that state a value or may state it, in the order of
// the text. The value must be a string or a number in its JSON encoding; any other has no places.
//
// A value has to cover a whole mention. A number may leave out its currency or
// unit, but never its sign or scale: "-1,5 Mio. €" states -1500000 alone. Dates,
// times, phone numbers, amounts and addresses in strings match by what they mean,
// and also as they are printed. Other text matches by whole words in order,
// whatever its case, punctuation, umlaut spelling and usual abbreviations.
func (s *Source) Locate(value any) []Mention {
	v, ok := decoded(value)
	if !ok || s.mentions == nil {
		return nil
	}
	var all []Mention
	for _, p := range s.places(v) {
		all = append(all, Mention{Span{s.text[p.Start:p.End], p.Start, p.End}, p.Doubt})
	}
	return all
}

func (s *Source) places(v jsoncheck.Value) []mention.Place {
	switch v.Kind {
	case jsoncheck.Number:
		return s.mentions().Locate(mention.Value{Text: v.Text, Format: "number"})
	case jsoncheck.String:
		return s.mentions().Locate(mention.Value{Text: v.Text})
	}
	return nil
}

// Supports reports whether quote states value, or may state it, as [Source.Locate]
// reads them. Pass the source's own words from [Source.Find], not the model's copy.
//
// An array or object is supported if all its values are. Booleans and null are
// never copied from a text, so any quote supports them; none supports "".
//
// A quote with two readings, such as 04/09/2031, supports both, and Supports sees
// nothing of the text around the quote. Use Locate to tell these cases apart.
// Neither reads meaning: "not in Bremen" supports "Bremen".
func Supports(quote string, value any) bool {
	v, ok := decoded(value)
	return ok && NewSource(quote).supports(v)
}

func (s *Source) supports(v jsoncheck.Value) bool {
	if v.Kind == jsoncheck.Number || v.Kind == jsoncheck.String {
		return len(s.places(v)) > 0
	}
	return !slices.ContainsFunc(v.Items, func(item jsoncheck.Value) bool { return !s.supports(item) })
}

func decoded(value any) (jsoncheck.Value, bool) {
	data, err := json.Marshal(value)
	if err != nil {
		return jsoncheck.Value{}, false
	}
	v, err := jsoncheck.Decode(data, jsoncheck.MaxDepth)
	return v, err == nil
}
