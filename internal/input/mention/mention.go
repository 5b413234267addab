// Package mention reads a text once, into whole, typed mentions, and tells where
// the text states a value.
//
// [Read] cuts the text into tokens, and one pass from left to right gives each
// token to the first reader that wants it: addresses, accounts, dates, times,
// phones, codes, numbers. What a single mention leaves open, such as the meaning
// of "1.190", the rest of the text or the host's [Locale] may settle afterwards.
// [Text.Locate] compares a value with the mentions, and with the words between them.
package mention

import (
	"cmp"
	"slices"
	"sort"
	"sync"
	"unicode/utf8"
)

// Kind is the type of a mention.
type Kind string

// The kinds. Words is that of a place that holds text and not one typed mention.
const (
	Words      Kind = "words"
	Number     Kind = "number"
	Date       Kind = "date"
	Time       Kind = "time"
	Phone      Kind = "phone"
	Identifier Kind = "identifier"
	Email      Kind = "email"
	URL        Kind = "url"
)

// Support is how far a text bears out a value.
type Support int

// The outcomes, from worst to best.
const (
	NotStated Support = iota
	MayState
	States
)

// Mention is one whole number, date or the like.
type Mention struct {
	Kind Kind
	// Start and End are byte offsets. They take in a number's sign, scale, currency and unit.
	Start, End int
	// Figures is where a number has its digits, or else the whole mention.
	Figures Span
	// Value is the likeliest reading: "-1190.5", "2031-04-09", "2031-04", "14:30:00",
	// "+494215550100", "DE123456789", "a@b.example", "b.example/team".
	Value string
	// Doubt is empty, or says why the mention has other readings or is not understood.
	Doubt string
	// Currency is an ISO code, or the sign itself where several currencies use it.
	Currency string
	// Unit is a number's unit, if it is a known one.
	Unit string

	from, to int // its tokens
	readings []reading
	amount   *amount
	day      *day
	clock    *clock
}

// reading is a value that a mention has, or may have.
type reading struct {
	value string
	// doubt is empty if the reading is certain.
	doubt string
}

// Text is a text that has been read. It is safe for concurrent use.
type Text struct {
	source string
	locale Locale
	tokens []token
	struck []Span
	// maskedCodes are the identifiers with hidden characters, and masks the marks that hide them.
	maskedCodes, masks []Span
	// shown counts the tokens that are not in the target of a link.
	shown    int
	lines    []line
	mentions []Mention
	// language is "de", "en" or empty, as the text's small words tell it.
	language string
	// commaSeparated says that the text is a table whose cells are parted by commas.
	commaSeparated bool
	// decimal is the mark that starts decimals in this text, if it shows that.
	decimal string
	// moneyVotes says that it holds for money too, and does not come from measures or bare figures alone.
	moneyVotes bool

	byValue    func() map[key][]hit
	words      func() *wordIndex
	currencies func() map[string]bool
	// memo holds what many values have in common, such as their choices or the town of their address.
	memo sync.Map
}

func remember[T any](memo *sync.Map, key any, compute func() T) T {
	result, ok := memo.Load(key)
	if !ok {
		result, _ = memo.LoadOrStore(key, compute())
	}
	return result.(T)
}

// Read reads plain text or Markdown, in time that is linear in its size.
func Read(source string, locale Locale) *Text {
	t := &Text{source: source, locale: locale}
	t.tokenize()
	t.language, t.commaSeparated = t.guessLanguage(), t.looksCommaSeparated()
	t.scan()
	t.settleDates()
	t.settleZones()
	t.settleNumbers()
	for i := range t.mentions {
		if m := &t.mentions[i]; len(m.readings) > 0 {
			best := max(slices.IndexFunc(m.readings, func(r reading) bool { return r.doubt == "" }), 0)
			m.Value, m.Doubt = m.readings[best].value, m.readings[best].doubt
		}
	}
	t.byValue, t.words = sync.OnceValue(t.indexValues), sync.OnceValue(t.indexWords)
	t.currencies = sync.OnceValue(t.namedCurrencies)
	return t
}

// scan finds the mentions. A reader adds those that start at a token, and returns
// the token after them, or 0.
func (t *Text) scan() {
	readers := []func(int) int{
		t.readMasked, t.readEmail, t.readURL, t.readAccount, t.readDate, t.readTime, t.readPhone, t.readCode,
		t.readHanNumber, t.readNumber, t.readNumberWords,
	}
	numeric := map[string]bool{}
	for i := 0; i < len(t.tokens); {
		next := i + 1
		if t.isProse(i, numeric) {
			i = next
			continue
		}
		for _, read := range readers {
			if end := read(i); end > 0 {
				next = end
				break
			}
		}
		i = next
	}
}

// isProse reports whether no reader wants a token, as most words of a sentence: it has another word
// after it, and is neither a month nor a number. numeric keeps the answers to that.
func (t *Text) isProse(i int, numeric map[string]bool) bool {
	k, next := t.at(i), t.at(i+1)
	if k.class != letters || next.class != letters || next.gap != spaced || next.is("at", "dot", "punkt") ||
		k.is("che", "de", "at", "atu", "half", "dreiviertel") {
		return false
	}
	is, known := numeric[k.text]
	if !known {
		_, is = english[k.text]
		is = is || months[k.text] > 0 || scales[k.text] > 0 || articles[k.text] || germanNumber(k.text) != nil ||
			k.text[0] >= utf8.RuneSelf
		numeric[k.text] = is
	}
	return !is
}

// add notes a mention of the tokens from up to to, which no value may cut apart, and returns to.
func (t *Text) add(m Mention, from, to int) int {
	t.bind(from, to)
	t.note(m, from, to)
	return to
}

func (t *Text) note(m Mention, from, to int) {
	m.from, m.to, m.Start, m.End = from, to, t.tokens[from].start, t.tokens[to-1].end
	if m.Figures = (Span{m.Start, m.End}); m.amount != nil {
		m.Figures = Span{t.at(m.amount.from).start, t.at(m.amount.to - 1).end}
	}
	for i := from; i < to; i++ {
		t.tokens[i].taken = true
	}
	t.mentions = append(t.mentions, m)
}

func (t *Text) bind(from, to int) {
	for i := from + 1; i < to; i++ {
		t.tokens[i].bound = true
	}
}

// certain returns a mention with one reading.
func certain(kind Kind, value string) Mention {
	return Mention{Kind: kind, readings: []reading{{value: value}}}
}

// Mentions returns the mentions of a kind, in the order of the text. Struck-out text has none.
func (t *Text) Mentions(kind Kind) []Mention {
	var all []Mention
	for _, m := range t.mentions {
		if m.Kind == kind && m.Value != "" {
			all = append(all, m)
		}
	}
	slices.SortStableFunc(all, func(a, b Mention) int { return cmp.Compare(a.Start, b.Start) })
	return all
}

// Between returns the mentions that lie between two byte offsets, wholly or in part, outside the targets of links.
func (t *Text) Between(start, end int) []Mention {
	all := t.mentions[:sort.Search(len(t.mentions), func(i int) bool { return t.mentions[i].from >= t.shown })]
	all = all[sort.Search(len(all), func(i int) bool { return all[i].End > start }):]
	return slices.Clip(all[:sort.Search(len(all), func(i int) bool { return all[i].Start >= end })])
}

// mentionAt returns the mention that holds a byte, or nil.
func (t *Text) mentionAt(offset int) *Mention {
	if found := t.Between(offset, offset+1); len(found) > 0 {
		return &found[0]
	}
	return nil
}

// Struck reports whether the bytes between two offsets are struck out.
func (t *Text) Struck(start, end int) bool {
	i := sort.Search(len(t.struck), func(i int) bool { return t.struck[i].End >= end })
	return i < len(t.struck) && t.struck[i].Start <= start
}
