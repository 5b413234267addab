package mention

import (
	"math/big"
	"regexp"
	"strings"
)

var (
	english = numerals("zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "+
		"fifteen sixteen seventeen eighteen nineteen", "twenty thirty forty fifty sixty seventy eighty ninety hundred")
	german = numerals("null ein zwei drei vier fünf sechs sieben acht neun zehn elf zwölf dreizehn vierzehn "+
		"fünfzehn sechzehn siebzehn achtzehn neunzehn", "zwanzig dreißig vierzig fünfzig sechzig siebzig achtzig "+
		"neunzig hundert")
	// counting ends the adjectives that are made of a number: "zwölfköpfig".
	counting = regexp.MustCompile(`^(?:köpfig|jährig|monatig|wöchig|tägig|stündig|semestrig|stöckig|teilig)` +
		`(?:e[nmrs]?)?$`)
	articles = setOf("a an ein eine einen einem einer")
	// parts gives the bottom of a fraction.
	parts = tableOf(map[int64]string{
		2: "half halb halbe halben halbes", 3: "third thirds drittel", 4: "quarter quarters viertel",
		5: "fifth fifths fünftel", 10: "tenth tenths zehntel",
	})
)

func numerals(belowTwenty, tens string) map[string]int64 {
	words := map[string]int64{}
	for n, word := range strings.Fields(belowTwenty) {
		words[word] = int64(n)
	}
	for n, word := range strings.Fields(tens) {
		words[word] = int64(20 + 10*n)
	}
	return words
}

// readNumberWords reads a number in German or English words. An article counts only before a scale or a fraction.
func (t *Text) readNumberWords(i int) int {
	k := t.at(i)
	if k.class != letters || scales[k.text] >= 1e3 && t.at(i-1).is("in", "(") { // That is a heading.
		return 0
	}
	n, end := t.englishNumber(i)
	if end == 0 {
		n, end = germanNumber(k.text), i+1
	}
	next := t.at(i + 1)
	switch {
	case n != nil:
	case articles[k.text] && next.near() && (scales[next.text] > 0 || next.is("prozent") || parts[next.text] > 0):
		if next.is("hundred", "thousand") {
			return t.readCounted(i, i+1)
		}
		n = big.NewRat(1, 1)
	case k.is("half") && next.is("a"):
		n, end = big.NewRat(1, 2), i+2
	case k.is("dreiviertel"):
		n = big.NewRat(3, 4)
	default:
		return 0
	}
	if part := end + 1; t.at(end).tight("-") && parts[t.at(part).text] > 0 {
		end = part
	}
	if bottom := parts[t.at(end).text]; bottom > 0 && t.at(end).near() {
		n, end = n.Quo(n, big.NewRat(bottom, 1)), end+1
		if t.join(end, end+2) == "ofa" && scales[t.at(end+2).text] > 0 {
			end += 2
		}
	} else if t.join(end, end+3) == "andahalf" {
		n, end = n.Add(n, big.NewRat(1, 2)), end+3
	} else if t.join(end, end+6) == "-and-a-half" {
		n, end = n.Add(n, big.NewRat(1, 2)), end+6
	} else if t.at(end).is("point", "komma") {
		place := big.NewRat(1, 1)
		for i := end + 1; i < end+8; i++ {
			digit, ok := english[t.at(i).text]
			if spelled := germanNumber(t.at(i).text); spelled != nil && spelled.IsInt() {
				digit, ok = spelled.Num().Int64(), true
			}
			if !ok || digit > 9 {
				break
			}
			n.Add(n, new(big.Rat).Mul(big.NewRat(digit, 1), place.Quo(place, big.NewRat(10, 1))))
			end = i + 1
		}
	}
	return t.addWords(n, i, end)
}

// readCounted reads "a hundred and five", whose number starts after its article.
func (t *Text) readCounted(article, i int) int {
	n, end := t.englishNumber(i)
	return t.addWords(n, article, end)
}

// addWords notes a number in words. Unlike digits, they may stand in a name: "One World".
func (t *Text) addWords(n *big.Rat, from, to int) int {
	a := &amount{from: from, to: to, values: []*big.Rat{n}}
	if t.at(from-1).is("several", "few", "mehrere", "einige", "paar", "no") {
		a.doubt = "it is not a definite number"
	}
	return t.addNumber(a)
}

// englishNumber reads the words of a whole number, and returns their end, or 0.
func (t *Text) englishNumber(start int) (*big.Rat, int) {
	var total, rest int64
	room, lastScale, end := int64(1000), int64(1e15), 0 // The next word must be less than room.
loop:
	for i := start; i < start+24 && (i == start || t.at(i).gap <= newLine); i++ {
		k := t.at(i)
		n, known := english[k.text]
		factor := scales[k.text]
		switch {
		case i == end && (k.tight("-") || k.is("and") && room >= 100):
			continue
		case n == 100 && rest < 100:
			rest, room = max(rest, 1)*100, 100
		case k.is("thousand", "million", "billion") && factor < lastScale && (rest > 0 || i == start && factor == 1e3):
			total, rest, room, lastScale = total+factor*max(rest, 1), 0, 1000, factor
		case !known || n >= room || i > start && k.gap > spaced:
			break loop
		case n >= 20:
			rest, room = rest+n, 10
		default:
			rest, room = rest+n, 0
		}
		end = i + 1
	}
	if end == 0 {
		return nil, 0
	}
	return big.NewRat(total+rest, 1), end
}

// germanNumber returns the value of a word such as "zweihundertfünfzig", or nil.
func germanNumber(word string) *big.Rat {
	switch word {
	case "ein", "und":
		return nil
	case "anderthalb":
		return big.NewRat(3, 2)
	}
	word, halved := strings.CutSuffix(strings.Replace(word, "dreissig", "dreißig", 1), "einhalb")
	var thousands, rest, count int64
	for word != "" {
		if count > 0 && (word == "s" && rest%100 == 1 || counting.MatchString(word)) {
			break
		}
		if count++; count > 1 {
			word = strings.TrimPrefix(word, "und")
		}
		if tail, ok := strings.CutPrefix(word, "tausend"); ok && thousands == 0 {
			word, thousands, rest = tail, 1000*max(rest, 1), 0
			continue
		}
		size := min(len(word), len("fünfzehn"))
		for ; size > 0; size-- {
			if _, known := german[word[:size]]; known {
				break
			}
		}
		switch n := german[word[:size]]; {
		case size == 0 || count > 8:
			return nil
		case n == 100:
			rest = max(rest, 1) * 100
		default:
			rest += n
		}
		word = word[size:]
	}
	switch {
	case count == 0:
		return nil
	case halved:
		return big.NewRat(2*(thousands+rest)+1, 2)
	}
	return big.NewRat(thousands+rest, 1)
}
