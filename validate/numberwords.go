package validate

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

var (
	english = numerals("zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen",
		"twenty thirty forty fifty sixty seventy eighty ninety hundred")
	german = numerals("null ein zwei drei vier fünf sechs sieben acht neun zehn elf zwölf dreizehn vierzehn fünfzehn sechzehn siebzehn achtzehn neunzehn",
		"zwanzig dreißig vierzig fünfzig sechzig siebzig achtzig neunzig hundert")

	letters = regexp.MustCompile(`\pL+`)
	// counting ends the adjectives that are made of a number: "zwölfköpfig".
	counting = regexp.MustCompile(`^(?:köpfig|jährig|monatig|wöchig|tägig|stündig|semestrig|stöckig|teilig)(?:e[nmrs]?)?$`)
	// halves and articles become digits. An article counts only before a scale.
	halves   = regexp.MustCompile(`\b(?:eine[nr]? halben?|half a)( (?:mill|bill|dutzend|dozen))`)
	articles = regexp.MustCompile(`\b(?:a|ein|eine[nmr]?)( (?:mill|bill|trill|mio|mrd|thousand|dutzend|dozen|prozent))`)
	half     = regexp.MustCompile(`(?:\d ?)?½`)
)

func numerals(belowTwenty, tens string) map[string]int {
	words := map[string]int{}
	for n, word := range strings.Fields(belowTwenty) {
		words[word] = n
	}
	for n, word := range strings.Fields(tens) {
		words[word] = 20 + 10*n
	}
	return words
}

// inDigits returns a lower-case text with its number words as digits. Scales from
// a million up stay words.
func inDigits(text string) string {
	text = articles.ReplaceAllString(halves.ReplaceAllString(text, "0.5$1"), "1$1")
	text = half.ReplaceAllStringFunc(text, func(s string) string { return cmp.Or(strings.Trim(s, " ½"), "0") + ".5" })
	var out strings.Builder
	words, done := letters.FindAllStringIndex(text, -1), 0
	for i := 0; i < len(words); i++ {
		start, end := words[i][0], words[i][1]
		digits, count := englishNumber(text, words[i:])
		if count > 0 {
			i += count - 1
			end = words[i][1]
		} else {
			digits = germanNumber(text[start:end])
		}
		before, _ := around(text, len(strings.TrimRight(text[:start], " ")))
		if digits == "" || scales[text[start:end]] != nil && unicode.IsDigit(before) {
			continue // In "3 hundert", the word is a scale.
		}
		out.WriteString(text[done:start] + "\t" + digits) // A space would group it with digits before it.
		done = end
	}
	return out.String() + text[done:]
}

// englishNumber reads the number that the first words spell, and says how many do.
func englishNumber(text string, words [][]int) (digits string, count int) {
	thousands, rest, room := 0, 0, 1000 // The next word must be less than room.
	for i, at := range words[:min(len(words), 12)] {
		word := text[at[0]:at[1]]
		n, known := english[word]
		switch {
		case i > 0 && !slices.Contains([]string{" ", "-"}, text[words[i-1][1]:at[0]]):
			return digits, count
		case word == "and" && room >= 100 && i > 0 && count == i:
			continue
		case n == 100 && rest < 100:
			rest, room = max(rest, 1)*100, 100
		case word == "thousand" && thousands == 0 && rest > 0:
			thousands, rest, room = 1000*rest, 0, 1000
		case !known || n >= room:
			return digits, count
		case n >= 20:
			rest, room = rest+n, 10
		default:
			rest, room = rest+n, 0
		}
		digits, count = strconv.Itoa(thousands+rest), i+1
	}
	return digits, count
}

// germanNumber returns the digits of a word such as "zweihundertfünfzig", or "".
func germanNumber(word string) string {
	switch word {
	case "ein", "und":
		return ""
	case "anderthalb":
		return "1.5"
	}
	word, halved := strings.CutSuffix(strings.Replace(word, "dreissig", "dreißig", 1), "einhalb")
	thousands, rest, parts := 0, 0, 0
	for word != "" {
		if parts > 0 && (word == "s" && rest%100 == 1 || counting.MatchString(word)) {
			break
		}
		if parts++; parts > 1 {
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
		case size == 0 || parts > 12:
			return ""
		case n == 100:
			rest = max(rest, 1) * 100
		default:
			rest += n
		}
		word = word[size:]
	}
	switch digits := strconv.Itoa(thousands + rest); {
	case parts == 0:
		return ""
	case halved:
		return digits + ".5"
	default:
		return digits
	}
}
