package mention

import (
	"cmp"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay/internal/input/spelling"
)

// Value is a single value, with what its field says about its type.
type Value struct {
	// Text is a string's content, or a JSON number as it is written.
	Text string
	// Format is "number" for a JSON number, or else the string's format in its schema. These have a
	// meaning: "decimal", "date", "date-time", "time", "iban", "vat_id" and "phone". Any
	// other string is read as what it looks like, and is also stated where it is printed as it is.
	Format string
	// Choices are all the values that the field allows, if it lists them. They must not change.
	Choices []string
}

// Place is where a text states a value, or may state it.
type Place struct {
	// Start and End are the byte offsets of the whole mention.
	Start, End int
	Kind       Kind
	Support    Support
	// Doubt says why the text only may state the value.
	Doubt string

	from, to int
}

func (t *Text) place(kind Kind, from, to int, v verdict) Place {
	return Place{t.at(from).start, t.at(to - 1).end, kind, v.support, v.doubt, from, to}
}

// key is a reading of a kind, and hit a mention that has it.
type (
	key struct {
		kind  Kind
		value string
	}
	hit struct {
		*Mention
		verdict
	}
)

func (t *Text) indexValues() map[key][]hit {
	index := map[key][]hit{}
	for i := range t.mentions {
		m := &t.mentions[i]
		put := func(kind Kind, value, doubt string) {
			h, k := hit{m, stated}, key{kind, value}
			if doubt != "" {
				h.verdict = maybe(doubt)
			}
			if hits := index[k]; len(hits) == 0 || hits[len(hits)-1].Mention != m {
				index[k] = append(hits, h)
			}
		}
		for _, r := range m.readings {
			switch put(m.Kind, r.value, r.doubt); m.Kind {
			case Date: // A date also states its month, and its year if that is written out.
				if put(Date, r.value[:len("2031-04")], r.doubt); !m.day.shortYear && m.day.year < 2100 {
					put(Number, r.value[:len("2031")], "")
				}
			case Phone:
				put(Phone, national(r.value), "")
				if code := countryCode.FindString(r.value); code != "" {
					put(Phone, code, "")
					put(Phone, "+", "")
				}
			case Time:
				put(Time, "", "")
			case Number:
				if date, err := time.Parse("20060102", m.amount.numeral); err == nil && isYear(m.amount.numeral[:4]) {
					put(Date, date.Format(time.DateOnly), "")
				}
			}
		}
	}
	return index
}

// Locate returns the places that state a value or may state it, in the order of the text.
func (t *Text) Locate(v Value) []Place {
	places := t.locate(v)
	if len(v.Choices) > 0 {
		places = t.asChoice(places, v)
	}
	slices.SortStableFunc(places, func(a, b Place) int { return cmp.Compare(a.Start, b.Start) })
	var distinct []Place
	for _, p := range places {
		switch last := len(distinct) - 1; {
		case last < 0 || p.Start >= distinct[last].End:
			distinct = append(distinct, p)
		case p.Support > distinct[last].Support:
			distinct[last] = p
		}
	}
	return distinct
}

// placeholder is a value such as <EMAIL> or [Name], whose word is often a label in the text.
var placeholder = regexp.MustCompile(`^(?:<[\pL _-]+>|\[[\pL _-]+\]|\{+[\pL _-]+\}+)$`)

func (t *Text) locate(v Value) []Place {
	if n, ok := v.number(); ok {
		return t.placesOf(key{Number, n}, nil)
	}
	if v.Format == "number" {
		return nil
	}
	if date, at, ok := v.moment(); ok {
		return t.locateMoment(date, at)
	}
	own, m := v.read()
	if own.shown < len(own.tokens) {
		return t.locateLinked(own)
	}
	want := own.whole()
	if len(want.words) == 0 || placeholder.MatchString(own.source) {
		return t.locateMarks(own)
	}
	var places []Place
	if m != nil {
		places = t.locateMention(own, m)
		if m.Kind == Email || m.Kind == URL && !own.isBareHost(m) || v.Format == "date" || v.Format == "decimal" {
			return places
		}
	}
	printed := t.locateWords(want, v.Format == "iban" || v.Format == "vat_id" || v.Format == "phone" ||
		m != nil && m.Kind == Identifier && (ibanLengths[own.at(0).text] == len(m.Value) ||
			vatID.MatchString(want.key())))
	switch {
	case m != nil && m.Kind == Number:
		printed = t.asPrinted(printed, m)
	case m != nil && m.Kind == Phone && own.at(0).is("+") && !strings.HasPrefix(m.Value, "+1"):
		// A plus turns the first digits into a country's code. Only North America prints its code without one.
		printed = slices.DeleteFunc(printed, func(p Place) bool {
			return !strings.Contains(t.source[max(p.Start-2, 0):p.End], "+")
		})
	case m != nil:
	case strings.ContainsAny(own.source, "0123456789"):
		printed = append(printed, t.locateAddress(want)...)
	default:
		printed = append(printed, t.locateName(want)...)
	}
	return append(places, printed...)
}

// locateLinked finds a value that was copied with a link's target: where its words
// stand, and the text around them is that very copy.
func (t *Text) locateLinked(own *Text) []Place {
	words := slices.DeleteFunc(slices.Clone(own.whole().words), func(w word) bool { return w.token >= own.shown })
	if len(words) == 0 {
		return nil
	}
	reach := len(own.source)
	return slices.DeleteFunc(t.locateWords(passage{own, words}, false), func(p Place) bool {
		return !strings.Contains(t.source[max(p.End-reach, 0):min(p.Start+reach, len(t.source))], own.source)
	})
}

// isBareHost reports whether a URL may as well be a name with a dot in it.
func (t *Text) isBareHost(m *Mention) bool {
	return !t.at(m.from).is("http", "https", "www") && m.to-m.from == 3
}

var jsonNumber = regexp.MustCompile(`^[-+]?\d{1,400}(?:\.\d{1,400})?(?:[eE][-+]?\d{1,3})?$`)

// number returns the canonical form of a value whose type is numeric.
func (v Value) number() (string, bool) {
	if v.Format != "number" && v.Format != "decimal" || !jsonNumber.MatchString(v.Text) {
		return "", false
	}
	n, _ := new(big.Rat).SetString(v.Text)
	return canonical(n), true
}

// read reads a value as a text of its own. It also returns the mention that is all of it, if there is one.
func (v Value) read() (*Text, *Mention) {
	text := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSpace(v.Text), "mailto:"), "tel:")
	own := Read(text, Locale{})
	if len(own.mentions) != 1 || own.mentions[0].Value == "" {
		return own, nil
	}
	m := &own.mentions[0]
	if m.Kind == Date && m.Start == len(text)-len(CutWeekday(text)) || m.from == 0 {
		if rest := own.join(m.to, len(own.tokens)); rest == "" || rest == "." {
			return own, m
		}
	}
	return own, nil
}

// placesOf returns the places of the mentions with a reading, as far as judge lets them stand.
func (t *Text) placesOf(k key, judge func(*Mention) verdict) (places []Place) {
	for _, h := range t.byValue()[k] {
		if judge != nil {
			h.verdict = h.and(judge(h.Mention))
		}
		if h.support > NotStated {
			places = append(places, t.place(k.kind, h.from, h.to, h.verdict))
		}
	}
	return places
}

// locateMention finds what want, a mention of the text own, means.
func (t *Text) locateMention(own *Text, want *Mention) []Place {
	if want.Doubt != "" {
		return nil
	}
	switch want.Kind {
	case Identifier:
		return nil // Its groups count, so it is found as words.
	case Number:
		return t.placesOf(key{Number, want.Value}, func(m *Mention) verdict { return t.sameAmount(m, own, want) })
	case Time:
		return t.placesOf(key{Time, ""}, func(m *Mention) verdict { return m.clock.states(want.clock, 0) })
	case Phone:
		return t.placesOf(key{Phone, national(want.Value)}, func(m *Mention) verdict {
			return t.sameLine(m.Value, want.Value)
		})
	}
	return t.placesOf(key{want.Kind, want.Value}, nil)
}

// sameLine judges a phone number of the text against a wanted one.
func (t *Text) sameLine(got, want string) verdict {
	index := t.byValue()
	switch {
	case !samePhone(got, want):
		return refuted
	case got[0] != '+' && want[0] == '+' && len(index[key{Phone, countryCode.FindString(want)}]) == 0 &&
		len(index[key{Phone, "+"}]) > 0:
		return maybe("the text's other numbers are of another country")
	}
	return stated
}

// sameAmount judges a number of the text against a string that holds the same number.
func (t *Text) sameAmount(m *Mention, own *Text, want *Mention) verdict {
	a, b := m.amount, want.amount
	if a == nil { // The year of a date.
		if want.to-want.from > 1 {
			return refuted
		}
		return stated
	}
	switch {
	case isPadded(a.numeral) || isPadded(b.numeral):
		return refuted // As text, a postcode keeps its leading zero.
	case want.Unit != "" && (m.Unit != want.Unit || differInCase(t.unitOf(m), own.unitOf(want))),
		want.Unit == "%" && m.Value != want.Value,
		want.Currency != "" && m.Unit != "":
		return refuted
	case want.Unit != "" && t.at(m.to).tight("/") && units[t.at(m.to+1).text] != "":
		return maybe("its unit goes on")
	case want.Currency != "":
		return t.sameMoney(m.Currency, want.Currency)
	case m.Currency == "" && m.Unit == "" && a.numeral != b.numeral && strings.Contains(b.numeral, ".") &&
		(strings.HasPrefix(a.numeral, b.numeral) ||
			strings.HasPrefix(b.numeral, a.numeral) && strings.Contains(a.numeral, ".")):
		if strings.HasPrefix(t.label(m.from), "v") {
			return refuted
		}
		if name := t.at(m.from - 1); name.capital() && !name.upper() && smallWords[name.text] == "" {
			return maybe("as the number of a version or section, it would be another")
		}
	}
	return stated
}

// sameMoney judges an amount's currency against a wanted one. Where the amount
// has none, or a sign such as $, the currencies that the text names decide.
func (t *Text) sameMoney(got, want string) verdict {
	if got != "" && !sameCurrency(got, want) {
		return refuted
	}
	named := false
	for code := range t.currencies() {
		if !sameCurrency(code, want) && (got == "" || got != want && strings.Contains(sharedSigns[got], code)) {
			return maybe("the text also names another currency")
		}
		named = true
	}
	if !named {
		return maybe("its currency is not given")
	}
	return stated
}

// namedCurrencies returns the currencies of the text's amounts, and those that stand by themselves.
func (t *Text) namedCurrencies() map[string]bool {
	named := map[string]bool{}
	for _, m := range t.mentions {
		named[m.Currency] = true
	}
	for i, k := range t.tokens {
		if k.taken || k.class != mark && !k.is("euro") && (!k.upper() || len(k.text) < 3) {
			continue
		}
		if found, ok := t.moneyAt(i); ok {
			named[found.currency] = true
		}
	}
	delete(named, "")
	return named
}

func isPadded(numeral string) bool {
	return len(numeral) > 1 && numeral[0] == '0' && spelling.Digits(numeral[:2])
}

// unitOf returns a number's unit as it is written.
func (t *Text) unitOf(m *Mention) string { return t.at(m.amount.to).raw }

// asPrinted doubts the places of a number's spelling at which more is open than the meaning of its marks.
func (t *Text) asPrinted(places []Place, want *Mention) []Place {
	for i, p := range places {
		n, _ := slices.BinarySearchFunc(t.mentions, p.from, func(m Mention, token int) int { return m.to - 1 - token })
		if n == len(t.mentions) || t.mentions[n].from >= p.to || t.mentions[n].amount == nil {
			continue
		}
		v := verdict{p.Support, p.Doubt}
		if got := t.mentions[n].Currency; got != "" && want.Currency != "" {
			v = v.and(t.sameMoney(got, want.Currency))
		}
		if a := t.mentions[n].amount; a.doubt != "" {
			v = v.and(maybe(a.doubt))
		} else if a.sign != positive && want.amount.sign == positive {
			v = v.and(maybe("its sign is not clear"))
		} else if a.headed || a.scaled && p.to <= a.to && p.from >= a.from {
			v = v.and(maybe("a heading or a range gives it a scale"))
		}
		places[i] = t.place(Number, p.from, p.to, v)
	}
	return slices.DeleteFunc(places, func(p Place) bool { return p.Support == NotStated })
}

// locateMarks finds a value whose marks all count, token by token.
func (t *Text) locateMarks(own *Text) (places []Place) {
	size := len(own.tokens)
	for i := 0; size > 0 && i+size <= len(t.tokens); i++ {
		if t.at(i).text == own.at(0).text && t.join(i, i+size) == own.join(0, size) && !t.at(i).bound {
			places = append(places, t.place(Words, i, i+size, stated))
		}
	}
	return places
}
