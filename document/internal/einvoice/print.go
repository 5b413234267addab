package einvoice

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/assay/assay/internal/input/checkdigit"
	"github.com/assay/assay/internal/input/mention"
)

// expectation says how a field's value is looked for on the page.
type expectation struct {
	// always marks what every invoice prints, so that its absence is a disagreement.
	always bool
	// label matches the words after which the page would print the value.
	label *regexp.Regexp
}

func labelled(always bool, pattern string) expectation {
	return expectation{always, regexp.MustCompile(`(?i)(?:^|[^\pL])(?:` + pattern + `)(?:[\s:|#.]+|\b)`)}
}

// expectations is built on first use, since most programs never compare an invoice.
var expectations = sync.OnceValue(func() map[string]expectation {
	const no = `[ -]?(?:nummer|nr|number|no|n°|#)`
	return map[string]expectation{
		"number": labelled(true, `(?:rechnungs?|beleg|invoice|facture)`+no),
		"date": labelled(true,
			`(?:rechnungs|beleg|ausstellungs)datum|invoice date|date of issue|issue date|date de facture`),
		"due_date": labelled(false, `fälligkeit(?:sdatum)?|fällig (?:am|bis)|zahlbar bis|due date|échéance`),
		"order":    labelled(false, `(?:bestell|order)`+no),
		"bic":      labelled(false, `bic`),
		"net": labelled(false,
			`(?:gesamt|rechnungs)?(?:summe|betrag) netto|netto(?:summe|betrag)|net total|total ht`),
		"vat": labelled(false,
			`(?:mwst|ust)\.?(?: \(?[\d,.]+ ?%\)?| gesamt)?|(?:umsatz|mehrwert)steuer|total vat|total tva`),
		"total": labelled(true, `(?:gesamt|rechnungs|end|brutto)(?:betrag|summe)(?: brutto)?|grand total|total ttc|`+
			`invoice total|total amount|(?m:^)[| ]*(?:total|gesamt|brutto)`),
		"due":             labelled(false, `zahlbetrag|zu zahlen(?:der betrag)?|amount due|net à payer`),
		"buyer_reference": labelled(false, `leitweg-?id`),
		"seller.name":     {always: true},
		"buyer.name":      {always: true},
	}
})

// printed is the text of the pages that an invoice is embedded in.
type printed struct {
	*mention.Text
	source, lower string
	mentions      map[mention.Kind][]mention.Mention
	// known holds every value in the XML. What the page says beside those is news.
	known map[string]bool
	// credit says that the page may print amounts with the other sign.
	credit bool
}

// Compare looks for the invoice's values in the text of its pages. A value is
// disputed if the page must print it and does not, or prints another in its place.
func (inv *Invoice) Compare(text string) {
	p := &printed{
		Text: mention.Read(text, mention.Locale{}), source: text, lower: strings.ToLower(text),
		known: map[string]bool{}, mentions: map[mention.Kind][]mention.Mention{}, credit: inv.isCredit(),
	}
	p.learn(inv.root)
	totalDisputed := false
	for i := range inv.head {
		v := &inv.head[i]
		p.compare(v)
		totalDisputed = totalDisputed || (v.key == "total" && v.disputed)
	}
	for i := range inv.head { // A sum that is not printed is only as good as the total.
		if v := &inv.head[i]; v.kind == amount && v.at.End == 0 && totalDisputed {
			v.disputed = true
		}
	}
	p.compareLines(inv.lines, totalDisputed)
}

func (p *printed) learn(n *node) {
	if value := n.Value(); len(value) < 100 {
		p.known[checkdigit.Compact(value)], p.known[date.plain(value)] = true, true
		if x, err := strconv.ParseFloat(value, 64); err == nil {
			p.known[strconv.FormatFloat(math.Abs(x), 'f', -1, 64)] = true
		}
	}
	for _, kid := range n.Kids {
		p.learn(kid)
	}
}

// places returns where the page states a value, or may.
func (p *printed) places(v *value) []mention.Place {
	formats := map[kind]string{date: "date", amount: "number", quantity: "number"}
	wanted := mention.Value{Text: v.text, Format: formats[v.kind]}
	if kind, _ := checkdigit.Check(v.text); v.kind == code {
		wanted.Format = string(kind)
	}
	places := p.Locate(wanted)
	if len(places) == 0 && p.credit && wanted.Format == "number" {
		wanted.Text = strings.TrimPrefix("-"+v.text, "--")
		places = p.Locate(wanted)
	}
	return places
}

func (p *printed) compare(v *value) {
	if v.text == "" || v.key == "type_code" || strings.HasSuffix(v.key, ".country") {
		return
	}
	places, expected := p.places(v), expectations()[v.key]
	if len(places) > 0 {
		v.at = span(places[0].Start, places[0].End)
	}
	var rival mention.Span
	if expected.label != nil {
		for _, label := range expected.label.FindAllStringIndex(p.source, maxLabels) {
			next, meaning := p.after(label[1], v.kind)
			afterLabel := func(at mention.Place) bool { return at.Start <= label[1] && label[1] < at.End }
			if i := slices.IndexFunc(places, afterLabel); i >= 0 {
				v.at = span(places[i].Start, places[i].End)
				return
			} else if meaning != "" && !p.known[meaning] && rival.End == 0 {
				rival = next
			}
		}
	} else if len(places) == 0 {
		v.at, rival = p.unlabelled(v)
	}
	// An invoice may print the sums of its pages or rates under the same words as its own.
	if rival.End > 0 && (len(places) == 0 || expected.always) {
		v.at, v.disputed = rival, true
	} else if v.at.End == 0 && expected.always {
		v.disputed = v.kind != text || !p.hasWords(v.text) || v.key == "number"
	}
}

const maxLabels = 200

func span(start, end int) mention.Span { return mention.Span{Start: start, End: end} }

var token = regexp.MustCompile(`^(?:[\pL\pN/._-]*\pN[\pL\pN/_-]*|[A-Z]{6}[A-Z\d]{2,5}\b)`)

// after returns the value of that kind that starts at an offset, and what it means.
func (p *printed) after(offset int, k kind) (mention.Span, string) {
	if k == text || k == code {
		found := token.FindString(p.source[offset:])
		return span(offset, offset+len(found)), checkdigit.Compact(found)
	}
	wanted := mention.Number
	if k == date {
		wanted = mention.Date
	}
	if p.mentions[wanted] == nil {
		p.mentions[wanted] = p.Mentions(wanted)
	}
	all := p.mentions[wanted]
	byStart := func(m mention.Mention, at int) int { return m.Start - at }
	if i, ok := slices.BinarySearchFunc(all, offset, byStart); ok && all[i].Unit == "" {
		return span(all[i].Start, all[i].End), strings.TrimPrefix(all[i].Value, "-")
	}
	return mention.Span{}, ""
}

var currencySigns = map[string]string{
	"$": "USD CAD AUD NZD SGD HKD MXN", "£": "GBP", "¥": "JPY CNY", "kr": "DKK NOK SEK ISK",
}

// unlabelled looks for the values that show by their form what they are: a currency, an IBAN or a VAT id.
func (p *printed) unlabelled(v *value) (at, rival mention.Span) {
	if v.key == "currency" {
		for _, m := range p.Mentions(mention.Number) {
			if m.Currency == v.text || strings.Contains(currencySigns[m.Currency], v.text) {
				return span(m.Start, m.End), mention.Span{}
			} else if m.Currency != "" {
				rival = span(m.Start, m.End)
			}
		}
		return at, rival
	}
	for _, m := range p.Mentions(mention.Identifier) {
		kind, _ := checkdigit.Check(m.Value)
		if kind != checkdigit.Neither && strings.HasSuffix(v.key, string(kind)) &&
			!p.known[checkdigit.Compact(m.Value)] {
			return at, span(m.Start, m.End)
		}
	}
	return at, rival
}

// hasWords reports whether the page has each longer word of a name, which it may wrap or shorten.
func (p *printed) hasWords(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	long := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return len(word) < 4 || word == "gmbh" })
	if len(long) > 0 {
		words = long
	}
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(p.lower, word) })
}

// compareLines looks for each line's figures in the rows from its name to the next line's.
func (p *printed) compareLines(lines [][]value, totalDisputed bool) {
	const reach = 300
	get := func(line []value, key string) *value {
		return &line[slices.IndexFunc(line, func(v value) bool { return v.key == key })]
	}
	located := map[string][]mention.Place{} // Many lines have the same figures.
	first := func(v *value, from, to int) bool {
		key := v.key + v.text
		if _, ok := located[key]; !ok && v.text != "" {
			located[key] = p.places(v)
		}
		places := located[key]
		i, _ := slices.BinarySearchFunc(places, from, func(at mention.Place, from int) int { return at.Start - from })
		if i == len(places) || places[i].Start >= to {
			return false
		}
		v.at = span(places[i].Start, places[i].End)
		return true
	}
	from := 0
	for _, line := range lines {
		if name := get(line, "name"); first(name, from, len(p.source)) || first(name, 0, from) {
			from = name.at.End
		} else {
			name.disputed = !p.hasWords(name.text)
		}
	}
	rowStart := func(line []value) int { return strings.LastIndexByte(p.source[:get(line, "name").at.Start], '\n') + 1 }
	for i, line := range lines {
		name, sum, count, price := get(line, "name"), get(line, "amount"), get(line, "quantity"), get(line, "price")
		start, end := 0, len(p.source)
		if name.at.End > 0 {
			start, end = rowStart(line), name.at.End+reach
			if i+1 < len(lines) && rowStart(lines[i+1]) > start {
				end = min(end, rowStart(lines[i+1]))
			}
		}
		found := func(v *value) bool {
			return figure(v) == 0 || (name.at.End > 0 && first(v, start, end)) ||
				first(&value{field: v.field, text: v.text}, 0, len(p.source))
		}
		// An invoice to a consumer prints its lines with VAT.
		withVAT := figure(sum) * (100 + figure(get(line, "vat_rate"))) / 100
		gross := value{field: sum.field, text: strconv.FormatFloat(math.Round(withVAT*100)/100, 'f', 2, 64)}
		sum.disputed = !found(sum) && (totalDisputed || !found(&gross))
		// Of a line whose sum is printed, a figure that is not is still borne out if it multiplies to that sum.
		multiplies := math.Abs(figure(count)*figure(price)-figure(sum)) < 0.011
		for _, v := range []*value{count, price} {
			v.disputed = !found(v) && (sum.disputed || (!multiplies && figure(price) != 0))
		}
		found(get(line, "vat_rate"))
	}
}

func figure(v *value) float64 {
	x, _ := strconv.ParseFloat(v.text, 64)
	return x
}
