package extract

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/assay/assay/internal/input/mention"
)

// source is a text that values are looked up in. It is read when it is first needed.
type source struct {
	locale mention.Locale
	read   func() *mention.Text
	places memo[[]mention.Place]
	// choices gives all values of one enum the same slice.
	choices memo[[]string]
}

func newSource(text string, locale mention.Locale) *source {
	return &source{locale: locale, read: sync.OnceValue(func() *mention.Text { return mention.Read(text, locale) })}
}

func (s *source) locate(v mention.Value) []mention.Place {
	return s.places.get(valueKey(v), func() []mention.Place { return s.read().Locate(v) })
}

// lookup is a value, with its choices by their address, and the quote in which it is looked for.
type lookup struct {
	format, text, quote string
	choices             *string
	cited               bool
}

func valueKey(v mention.Value) lookup {
	key := lookup{format: v.Format, text: v.Text}
	if len(v.Choices) > 0 {
		key.choices = &v.Choices[0]
	}
	return key
}

// memo keeps results, so that a value which stands in every row of a table is looked up once.
type memo[T any] struct{ results sync.Map }

func (m *memo[T]) get(key any, compute func() T) T {
	result, ok := m.results.Load(key)
	if !ok {
		result, _ = m.results.LoadOrStore(key, compute())
	}
	return result.(T)
}

// view is a passage that a model saw: a part's text, or one value of its metadata.
type view struct {
	*source
	// text is all that source holds, of which the model saw the bytes from start up to end.
	text       string
	start, end int
	// meta is the key of a metadata value. The model saw it before the value, and may quote it too.
	meta, url string
	quotes    *mention.Quotes
	found     memo[[]mention.Span]
}

// find returns the places of a quote, in the order of the text.
func (v *view) find(quote string) []mention.Span {
	return v.found.get(quote, func() (spans []mention.Span) {
		shift := v.start
		if v.meta != "" {
			shift = -len(v.meta + ": ")
		}
		for _, s := range v.quotes.Find(quote) {
			if s.End+shift > 0 {
				spans = append(spans, mention.Span{Start: max(s.Start+shift, 0), End: s.End + shift})
			}
		}
		if spans == nil {
			spans = v.regrouped(quote)
		}
		slices.SortFunc(spans, func(a, b mention.Span) int { return cmp.Compare(a.Start, b.Start) })
		return spans
	})
}

// regrouped finds a quote that is just a phone number or an identifier, however the text
// groups it. Models write "(030) 23125 000" their own way even when they quote.
func (v *view) regrouped(quote string) (spans []mention.Span) {
	value := mention.Value{Text: quote}
	if kind := value.Kind(); kind == mention.Phone || kind == mention.Identifier || kind == mention.Number {
		for _, p := range v.within(v.locate(value), v.start, v.end) {
			if kind != mention.Number || p.Kind == mention.Words || strings.Contains(v.text[p.Start:p.End], quote) {
				spans = append(spans, mention.Span{Start: p.Start, End: p.End})
			}
		}
	}
	return spans
}

// within returns the places that a passage holds. It may cut a number, a date or
// the like short, since the place is the whole of it; it must hold all words of a text.
func (v *view) within(places []mention.Place, start, end int) (held []mention.Place) {
	i, _ := slices.BinarySearchFunc(places, start, func(p mention.Place, start int) int { return p.End - 1 - start })
	for ; i < len(places) && places[i].Start < end; i++ {
		p := places[i]
		cut := v.text[p.Start:max(p.Start, start)] + v.text[min(p.End, end):p.End]
		if p.Kind != mention.Words || !strings.ContainsFunc(cut, isAlnum) {
			held = append(held, p)
		}
	}
	return held
}

func isAlnum(r rune) bool { return unicode.In(r, unicode.L, unicode.N) }

// spot is a place that may be the evidence for a value.
type spot struct {
	*view
	quote mention.Span
	// at is the mention of the value in the quote, or all of the quote if the value is not copied.
	at mention.Place
}

// struck reports whether the quote is text that its author has withdrawn.
func (s spot) struck() bool { return s.read().Struck(s.quote.Start, s.quote.End) }

// cited returns the places of a value within the occurrences of a quote. A nil value is borne out by any.
func (v *view) cited(value *mention.Value, quote string) (spots []spot) {
	for _, q := range v.find(quote) {
		if value == nil {
			spots = append(spots, spot{v, q, mention.Place{Start: q.Start, End: q.End, Support: mention.States}})
			continue
		}
		for _, p := range v.within(v.locate(*value), q.Start, q.End) {
			if p.Support == mention.States && v.stitched(quote, q, p) {
				p.Support, p.Doubt = mention.MayState, "its quote joins it to another row of a table"
			}
			spots = append(spots, spot{v, q, p})
		}
	}
	if value != nil && len(v.find(quote)) == 0 && strings.ContainsAny(quote, "0123456789") {
		// A quote may hold a number's figures without the sign or scale that touches them.
		return slices.DeleteFunc(v.anywhere(*value), func(s spot) bool {
			return s.at.Kind != mention.Number || !strings.Contains(v.text[s.at.Start:s.at.End], quote)
		})
	}
	return spots
}

// stitched reports whether a quote reads as one line, but takes the value from one row of a
// table, without that row's label, and its other words from the next.
func (v *view) stitched(quote string, q mention.Span, value mention.Place) bool {
	text := v.read()
	first, own, last := text.Position(q.Start), text.Position(value.Start), text.Position(q.End-1)
	return own.Table && first.Line == own.Line && last.Line > own.Line && first.Cell > 1 &&
		!strings.ContainsAny(quote, "|\n")
}

// anywhere returns all places of a value, each with its own words as the quote.
func (v *view) anywhere(value mention.Value) (spots []spot) {
	for _, p := range v.within(v.locate(value), v.start, v.end) {
		spots = append(spots, spot{v, mention.Span{Start: p.Start, End: p.End}, p})
	}
	return spots
}
