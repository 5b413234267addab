package mention

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/assay/assay/internal/input/spelling"
)

// amount is a number as it is written, before the text's conventions are known.
type amount struct {
	// numeral is its digits and marks, which are the tokens from up to to.
	numeral  string
	from, to int
	// values are its sizes without sign and scale. There are two for "1.190": the first has decimals.
	values []*big.Rat
	// factor is its scale, and other a second that it may have.
	factor, other int64
	sign          sign
	// priced says that its currency stands before it, and scaled that it has a scale of its own.
	priced, scaled bool
	// headed says that a heading gives it a scale.
	headed bool
	doubt  string
}

const piece = "it may be a piece of a number"

// maxNumeral caps the characters of a number.
const maxNumeral = 100

var indianGroups = regexp.MustCompile(`^\d\d?(?:,\d\d)+,\d{3}(?:\.\d+)?$`)

// numeralAt reads the digits at a token, with the marks between them.
func (t *Text) numeralAt(i int) (numeral string, end int) {
	commas := !t.commaSeparated || t.at(i-1).is(`"`)
	for end = i + 1; end < i+maxNumeral && t.at(end+1).tightDigits(); end += 2 {
		if k := t.at(end); !k.tight(".", "'", "٫") && (!commas || !k.tight(",")) {
			break
		}
	}
	return strings.ReplaceAll(t.join(i, end), "٫", "."), end
}

// valuesOf returns the sizes that a numeral may have, of which one with decimals comes first.
func valuesOf(numeral string) []*big.Rat {
	if len(numeral) > maxNumeral {
		return nil
	}
	if strings.Count(numeral, ",") > 1 && indianGroups.MatchString(numeral) {
		numeral = strings.ReplaceAll(numeral, ",", "")
	}
	var values []*big.Rat
	for _, text := range spelling.Number(numeral) {
		n, _ := new(big.Rat).SetString(text)
		if values = append(values, n); len(values) == 2 && strings.Contains(text, ".") {
			values[0], values[1] = values[1], values[0]
		}
	}
	return values
}

func (t *Text) readNumber(i int) int {
	k := t.at(i)
	if part := vulgarFraction(k.text); part != nil {
		return t.addNumber(&amount{from: i, to: i + 1, values: []*big.Rat{part}})
	}
	if k.class != digits {
		return 0
	}
	if t.at(i-1).tight("^") && k.gap == touching {
		return t.add(Mention{Kind: Identifier}, i-1, i+1) // An exponent or a footnote.
	}
	if end := t.readGrouped(i); end > 0 {
		return end
	}
	a := &amount{from: i}
	a.numeral, a.to = t.numeralAt(i)
	if dot := t.at(i - 1); k.gap == touching && !dot.taken && a.to == i+1 &&
		(dot.is(".") || dot.is(",") && !t.commaSeparated && len(k.text) == 2) &&
		(dot.gap != touching || t.at(i-2).is("$", "€", "£", "-", "(")) {
		a.from, a.numeral = i-1, "0"+dot.text+a.numeral // As in $.99.
		if dot.tight(",") && t.at(i-2).is("-") {
			a.doubt = "its dash may be a minus or a zero"
		}
	}
	if a.values = valuesOf(a.numeral); a.values == nil {
		return t.readList(i, a.to)
	}
	t.readFraction(a)
	t.readExponent(a)
	next, after := t.at(a.to), t.at(a.to+1)
	switch end := t.runEnd(a.to - 1); {
	case next.tight("-") && after.tightDigits():
		return t.readRange(a)
	case next.tight("/", "_", ":") && after.tightDigits() && !strings.ContainsAny(a.numeral, ".,"):
		return t.addCode(i, t.runEnd(a.to+1))
	case next.tight("x") && after.tightDigits(): // As in 3x4.
	case next.tight("-") && after.upper() && after.glued() && currencies[after.text] == "",
		end > a.to && t.holdsDigits(a.to, end) && !next.is("/", ".") && units[next.text] == "":
		return t.addCode(i, end)
	}
	return t.addNumber(a)
}

func (t *Text) holdsDigits(from, to int) bool {
	return strings.ContainsAny(t.join(from, to), "0123456789")
}

// readList reads digits and marks that are no number: a list such as "12,4.50", or a version.
func (t *Text) readList(i, end int) int {
	if !strings.Contains(t.join(i, end), ",") {
		return t.addCode(i, max(end, t.runEnd(i)))
	}
	doubt := "its commas may part several numbers"
	if t.at(i-1).is(",") && t.at(i).gap == touching || t.at(end).tight(",") && t.at(end+1).glued() {
		doubt = "" // More cells stand beside it.
	}
	for from, to := i, i; to <= end; to++ {
		if to == end || t.at(to).is(",") {
			numeral := t.join(from, to)
			t.addNumber(&amount{numeral: numeral, from: from, to: to, values: valuesOf(numeral), doubt: doubt})
			from = to + 1
		}
	}
	return end
}

// readGrouped reads a number whose thousands are parted by spaces. In a row of
// figures, "2 150,00" may as well be a quantity and a price.
func (t *Text) readGrouped(i int) int {
	last, plain := i, false
	for last < i+6 && t.at(last+1).class == digits && len(t.at(last+1).text) == 3 && t.at(last+1).near() {
		last++
		plain = plain || t.at(last).gap == spaced
	}
	if last == i || len(t.at(i).text) > 3 || t.at(i).text[0] == '0' {
		return 0
	}
	tail, end := t.numeralAt(last)
	a := &amount{numeral: t.spelled(i, end), from: i, to: end}
	if a.values = valuesOf(a.numeral); a.values == nil || t.at(end).tight("-", "/") && t.at(end+1).tightDigits() {
		return 0
	}
	if next := t.at(end); t.at(i + 1).text[0] == '0' && next.near() && next.class == digits && len(next.text) > 4 {
		return 0 // A house number, and then a phone number.
	}
	if next := t.at(end); plain && last == i+1 && next.class == digits && next.gap <= wide && tail[0] != '0' {
		numeral, _ := t.numeralAt(end)
		sum, count, price := valuesOf(numeral), valuesOf(t.at(i).text), valuesOf(tail)
		if len(sum) > 0 && len(price) > 0 && sum[0].Cmp(new(big.Rat).Mul(count[0], price[0])) == 0 {
			return 0
		}
		if next.near() {
			a.doubt = "its spaces may part several numbers"
		}
	}
	return t.addNumber(a)
}

// readRange reads two numbers with a dash between them, or else a code.
func (t *Text) readRange(a *amount) int {
	b := &amount{from: a.to + 1}
	b.numeral, b.to = t.numeralAt(b.from)
	b.values = valuesOf(b.numeral)
	end := t.runEnd(b.to - 1)
	if b.values == nil || t.holdsDigits(b.to, end) || t.at(b.to).tight("-") && t.at(b.to+1).upper() ||
		isPadded(a.numeral) || isPadded(b.numeral) || a.values[0].Cmp(b.values[len(b.values)-1]) >= 0 {
		return t.addCode(a.from, end)
	}
	_, priced := t.moneyAt(b.to)
	counted := t.at(b.to).near() && (t.at(b.to).class == letters || t.at(b.to).is("%", "°") || priced)
	label := t.label(a.from)
	if codeLabels[label] || strings.HasSuffix(label, "nummer") || !counted && t.at(a.to).raw == "-" &&
		currencies[label] == "" && len(b.numeral) > 2 && (!isYear(a.numeral) || !isYear(b.numeral)) {
		a.doubt, b.doubt = "it may be a piece of a code", "it may be a piece of a code"
	}
	t.addNumber(a)
	t.bind(a.to-1, b.from+1)
	return t.addNumber(b)
}

// readFraction extends a whole number by a fraction, or makes it the top of one.
func (t *Text) readFraction(a *amount) {
	if !spelling.Digits(a.numeral) {
		return
	}
	slashed := func(i int) *big.Rat {
		top, _ := strconv.Atoi(t.at(i).text)
		bottom, _ := strconv.Atoi(t.at(i + 2).text)
		if !t.at(i+1).tight("/", "⁄") || top == 0 || top >= bottom || bottom > 16 || t.at(i).text[0] == '0' ||
			t.at(i + 2).text[0] == '0' || t.runEnd(i+2) > i+3 {
			return nil
		}
		return big.NewRat(int64(top), int64(bottom))
	}
	if part := slashed(a.from); part != nil {
		a.values[0], a.to = part, a.to+2
	} else if part := vulgarFraction(t.at(a.to).text); part != nil && t.at(a.to).near() {
		a.values[0], a.to = part.Add(part, a.values[0]), a.to+1
	} else if part := slashed(a.to); part != nil && t.at(a.to).near() {
		a.values[0], a.to = part.Add(part, a.values[0]), a.to+3
	}
}

func vulgarFraction(text string) *big.Rat {
	if len(text) < 2 || !strings.Contains("½⅓⅔¼¾⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞", text) {
		return nil
	}
	n, _ := new(big.Rat).SetString(strings.Replace(norm.NFKC.String(text), "⁄", "/", 1))
	return n
}

// readExponent extends a number by "e6" or "× 10^6".
func (t *Text) readExponent(a *amount) {
	i := a.to
	switch k := t.at(i); {
	case k.tight("e") && (!spelling.Digits(a.numeral) || len(a.numeral) == 1):
		i++
	case k.near() && k.is("x", "×", "·", "*") && t.at(i+1).is("10"):
		if i += 2; t.at(i).is("^") {
			i++
		} else if !isRaised(t.at(i).text) {
			return
		}
	default:
		return
	}
	power := ""
	for ; t.at(i).gap == touching && (t.at(i).class == digits || isRaised(t.at(i).text) ||
		power == "" && t.at(i).is("-", "+")); i++ {
		power += strings.Replace(norm.NFKC.String(t.at(i).text), "−", "-", 1)
	}
	if n, err := strconv.Atoi(power); err == nil && -100 < n && n < 100 && !t.at(i).glued() {
		factor, _ := new(big.Rat).SetString("1e" + strconv.Itoa(n))
		a.values, a.to = []*big.Rat{factor.Mul(factor, a.values[0])}, i
	}
}

func isRaised(text string) bool {
	return len(text) > 1 && strings.Contains("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", text)
}

// addNumber notes a number with the currency, scale, unit and sign around it, and returns its end.
func (t *Text) addNumber(a *amount) int {
	m := Mention{Kind: Number, amount: a}
	if a.factor = 1; t.namesColumn(a.from) { // What follows is the column's, as in "2030 Mio. €".
		return t.add(m, a.from, a.to)
	}
	from := t.readBefore(&m)
	to, whole := t.readAfter(&m)
	signFrom, signTo := t.readSign(&m, from, to)
	if signFrom < from || a.sign != positive && t.at(a.from-1).is("-") || a.scaled && whole == a.to {
		t.bind(signFrom, a.to)
	}
	if signTo > to {
		whole = signTo
	}
	t.bind(a.from, whole)
	if a.doubt == "" {
		a.doubt = t.strangeness(&m, signFrom, signTo)
	}
	t.note(m, signFrom, signTo)
	return signTo
}

// readBefore reads the currency before a number, and returns where that starts.
func (t *Text) readBefore(m *Mention) int {
	a := m.amount
	end := a.from
	if t.at(end-1).is("-", "(", "+") && t.at(end).near() {
		end--
	}
	for from := end - 2; from < end && t.at(end).gap <= wide; from++ {
		found, ok := t.moneyAt(from)
		if !ok || found.end != end || t.at(from).taken {
			continue
		}
		m.Currency, a.factor, a.priced = found.currency, found.factor, true
		t.bind(from, end)
		for word := from - 2; word < from; word++ { // As in "Mio. EUR 3,5".
			if s := t.scaleAt(word, false); s.end == from && scales[t.at(word).text] > 0 && !t.at(word).taken &&
				t.at(from).near() {
				a.factor, from = s.factor, word
			}
		}
		a.scaled = a.factor > 1
		return from
	}
	return a.from
}

// readAfter reads the scale and the currency or unit after a number. It returns
// their end, and that of the part which a value may not leave out.
func (t *Text) readAfter(m *Mention) (end, whole int) {
	a := m.amount
	end = a.to
	if t.at(end).tight(",", ".") && t.at(end+1).tight("-") && !t.at(end+2).tightDigits() { // No cents: 12,-
		for end += 2; t.at(end).tight("-"); {
			end++
		}
	}
	whole = a.to
	for range 2 {
		i := end
		if t.at(i).tight("-") && scales[t.at(i+1).text] > 0 { // As in "5-Millionen-Projekt".
			i++
		}
		s := t.scaleAt(i, a.priced)
		if _, named := t.moneyAt(i); s.factor == 0 || named || a.factor > 1e6 ||
			s.factor == 1 && len(a.numeral) > 4 && spelling.Digits(a.numeral) { // As in "HRB 12345 B".
			break
		}
		if s.other > 0 {
			a.other = a.factor * s.other
		}
		a.factor, a.scaled, end, whole = a.factor*s.factor, true, s.end, s.end
	}
	k := t.at(end)
	found, ok := t.moneyAt(end)
	// In "5 $ 20" the sign is that of 5, but not in "2 $20".
	if ok && k.gap <= wide && (!a.priced || k.near() && sameCurrency(m.Currency, found.currency)) &&
		!t.leadsNumber(end, found.end, a) {
		if m.Currency, end = found.currency, found.end; found.factor > 1 && !a.scaled {
			a.factor, a.scaled, whole = found.factor, true, end
		} else if s := t.scaleAt(end, false); !a.scaled && scales[t.at(end).text] > 0 && t.at(end).near() {
			a.factor, a.scaled, end, whole = s.factor, true, s.end, s.end // As in "5 € Mio.".
		}
	} else if unit := units[k.text]; unit != "" && k.near() && !a.priced && !t.isSide(end, a) &&
		k.raw != "D" && k.raw != "a" {
		if m.Unit, end = unit, end+1; t.at(end).tight("²", "³") || unit == "°" && t.at(end).tight("c", "f") {
			m.Unit, end = unit+t.at(end).text, end+1
		}
	}
	return end, whole
}

// leadsNumber reports whether the currency from up to to belongs to the number after it, and not to a.
func (t *Text) leadsNumber(from, to int, a *amount) bool {
	next := t.at(to)
	if next.class != digits || next.gap > wide {
		return false
	}
	_, end := t.numeralAt(to)
	_, hasOwn := t.moneyAt(end)
	counts := spelling.Digits(a.numeral) && !a.scaled && next.gap == t.at(from).gap
	return next.gap < t.at(from).gap || counts && !hasOwn
}

// strangeness says which mark or word on a number is not understood, if there is one.
func (t *Text) strangeness(m *Mention, from, to int) string {
	const unknown = "it has a mark or word that is not understood"
	a, before, next := m.amount, t.at(from-1), t.at(to)
	switch {
	case t.at(from).near() && before.is("<", "≤", "≥", "±") || t.at(from).near() && before.is(">") && !before.ends(),
		t.at(from).near() && before.is("=") && t.at(from-2).is("<", ">"):
		return "it is a bound"
	case t.cutsNumber(a.from) || t.cutsNumber(a.from+1) && t.at(a.from).class == mark || t.cutsNumber(a.to+1) ||
		t.at(a.to).is("|") && t.cutsNumber(a.to+2):
		return piece
	case t.at(from).near() && isSymbol(before) && (t.at(from).gap == touching || before.is("△", "▲", "▼", "▽", "↓")),
		next.gap == touching && (isSymbol(next) || next.is("+") && a.sign != positive),
		next.gap == touching && to == a.to && (isRaised(next.text) || next.is("^", "+") && m.Currency == "" &&
			!hasCents(a.numeral)),
		next.tight("^") && to == a.to,
		next.near() && isSymbol(next) && t.at(to+1).ends(),
		next.near() && next.class == ideograph && m.Currency == "" && unicode.Is(unicode.Thai, []rune(next.text)[0]):
		return unknown
	case next.class != letters || !next.near() || m.Unit != "" || isKatakana([]rune(next.text)[0]):
		return ""
	case to > a.to && m.Currency != "" && !a.priced && !next.upper() && !isForeignScale(next.text):
		return "" // The currency has ended it.
	}
	if t.strangeWord(m, to) {
		return unknown
	}
	return ""
}

// cutsNumber reports whether the token at i may go on with the digits that stand before the last mark:
// "24€95", "24,⁹⁵", and an amount that a space, a line's end or a cell's border has broken, as in "24, 95 €".
func (t *Text) cutsNumber(i int) bool {
	head, between, k := t.at(i-2), t.at(i-1), t.at(i)
	cents := k.class == digits && len(k.text) == 2 && (!t.at(i+1).tight(",", ".") || !t.at(i+2).tightDigits())
	switch {
	case head.is("|"):
		return t.at(i-3).class == digits && between.is(",", ".") && k.gap == touching && cents
	case head.class != digits || !between.near():
		return false
	case k.gap == touching && between.gap == touching:
		return between.is("€") && cents || between.is(",", ".") && isRaised(k.text)
	case k.class != digits || k.gap > newLine || k.gap == wide || len(head.text) > 3 || head.gap >= newLine:
		return false
	}
	_, end := t.numeralAt(i)
	_, money := t.moneyAt(end)
	priced := currencies[t.at(i-3).text] != "" && t.at(end).ends()
	return (money && t.at(end).near() || priced) && (between.is(",") && cents && (!head.bound || len(head.text) == 3) ||
		between.is(".") && !head.bound && (len(k.text) == 3 || cents && priced))
}

// strangeWord reports whether the word at i, after a number, may change its sign or size.
func (t *Text) strangeWord(m *Mention, i int) bool {
	a, k, after := m.amount, t.at(i), i+1
	if t.at(after).tight(".") {
		after++
	}
	_, isMoney := t.moneyAt(i)
	found, beforeMoney := t.moneyAt(after)
	beforeMoney = beforeMoney && t.at(after).near() && t.at(found.end).class != digits
	cents := hasCents(a.numeral)
	switch {
	case isMoney || smallWords[k.text] != "" || rangeWords[k.text] && !cents && k.gap != touching ||
		k.is("in", "per", "am", "x", "de", "di", "um", "ht"):
		return false
	case k.gap == touching:
		return !k.is("st", "nd", "rd", "th") && !counting.MatchString(k.text)
	case isForeignScale(k.text) || beforeMoney && !k.is("us", "schweizer", "swiss", "canadian", "british"):
		return true
	case !unicode.Is(unicode.Latin, []rune(k.text)[0]):
		return true
	case k.upper() && len(k.text) <= 2:
		return t.at(after).ends() && (cents || m.Currency != "")
	case !cents && !a.scaled && t.language == "":
		abbreviation := len(k.text) <= 4 && !k.capital() && !strings.ContainsAny(k.text, "aeiouyäöü")
		return abbreviation || a.priced && len(a.numeral) <= 4 && !strings.Contains("EUR USD GBP CHF $", m.Currency)
	}
	return false
}

func hasCents(numeral string) bool {
	return len(numeral) > 3 && strings.ContainsAny(numeral[len(numeral)-3:][:1], ".,")
}

// isSymbol reports whether k is a symbol that no reader knows.
func isSymbol(k *token) bool {
	if k.class != mark || len(k.text) == 1 || currencies[k.text] != "" || k.is("×", "°", "→", "≈", "™", "®", "©", "№") {
		return false
	}
	r := []rune(k.text)[0]
	return unicode.IsSymbol(r) && r < 0x1f000 && r != '\ufffd' && (r < 0x2500 || r > 0x257f) || r == '†' || r == '‡'
}
