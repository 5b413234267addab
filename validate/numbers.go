package validate

import (
	"math/big"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/assay/assay/internal/spelling"
)

var (
	numeral  = regexp.MustCompile(`\d{1,3}(?:\p{Zs}\d{3})+\b(?:[.,]\d+)?|\d+(?:[.,'’]\d+)*|\pL+(?:-\pL+)?`)
	nextWord = regexp.MustCompile(`^(?:,[-–]+)?\p{Zs}*(\pL+|[%€$£])`)
	currency = regexp.MustCompile(`(?i)[€$£]|\b(?:euros?|eur|usd|dollars?|gbp|pounds?|pfund|chf|franken)\b`)

	currencyCodes = map[string]string{
		"€": "eur", "euro": "eur", "euros": "eur", "$": "usd", "dollar": "usd", "dollars": "usd",
		"£": "gbp", "pound": "gbp", "pounds": "gbp", "pfund": "gbp", "franken": "chf",
	}

	// scales gives the factors that a word after a number may stand for.
	scales = map[string][]string{
		"hundred": {"100"}, "hundert": {"100"}, "dozen": {"12"}, "dutzend": {"12"},
		"thousand": {"1e3"}, "tausend": {"1e3"}, "tsd": {"1e3"}, "teur": {"1e3"}, "k": {"1e3", "1"},
		"million": {"1e6"}, "millions": {"1e6"}, "millionen": {"1e6"}, "mio": {"1e6"}, "mill": {"1e6"}, "mn": {"1e6"},
		"billion": {"1e9"}, "bn": {"1e9"}, "milliarde": {"1e9"}, "milliarden": {"1e9"}, "mrd": {"1e9"},
		"billionen": {"1e12"}, "trillion": {"1e12"},
		"%": {"1", "0.01"}, "prozent": {"1", "0.01"}, "percent": {"1", "0.01"},
	}

	numberWords = newNumberWords()
	// articles count as 1 only before a scale: "eine Million".
	articles = []string{"ein", "eine", "einen", "einem", "einer"}
)

// newNumberWords returns the words for 0 to 99, and German hundreds and thousands.
func newNumberWords() map[string]int64 {
	en := strings.Fields("zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen")
	de := strings.Fields("null ein zwei drei vier fünf sechs sieben acht neun zehn elf zwölf dreizehn vierzehn fünfzehn sechzehn siebzehn achtzehn neunzehn")
	enTens := strings.Fields("twenty thirty forty fifty sixty seventy eighty ninety")
	deTens := strings.Fields("zwanzig dreißig vierzig fünfzig sechzig siebzig achtzig neunzig")
	words := map[string]int64{"eins": 1, "eine": 1, "einen": 1, "einem": 1, "einer": 1, "hundert": 100, "tausend": 1000}
	for n := range int64(20) {
		words[en[n]], words[de[n]], words[de[n]+"hundert"], words[de[n]+"tausend"] = n, n, 100*n, 1000*n
	}
	for t := range int64(8) {
		words[enTens[t]], words[deTens[t]] = 20+10*t, 20+10*t
		for n := int64(1); n < 10; n++ {
			words[enTens[t]+"-"+en[n]], words[de[n]+"und"+deTens[t]] = 20+10*t+n, 20+10*t+n
		}
	}
	return words
}

// numbersIn returns every value that the numbers in text may have.
func numbersIn(text string) (values []*big.Rat) {
	for _, m := range numeral.FindAllStringIndex(text, -1) {
		token := text[m[0]:m[1]]
		if len(token) > 100 {
			continue
		}
		readings := spelling.Number(token)
		if n, ok := numberWords[strings.ToLower(token)]; ok {
			readings = []string{big.NewInt(n).String()}
		} else if readings == nil && strings.Count(token, ".") == 2 && spelling.Dates(token) != nil {
			readings = strings.Split(token, ".")
		}
		if readings == nil {
			continue
		}
		var word string
		if next := nextWord.FindStringSubmatch(text[m[1]:min(len(text), m[1]+40)]); next != nil {
			word = strings.ToLower(next[1])
		}
		lead := text[max(0, m[0]-8):m[0]]
		unsigned := strings.TrimRight(lead, "€$£")
		priced := unsigned != lead || currency.MatchString(word) || currency.MatchString(lead[max(0, len(lead)-4):])
		factors, scaled := scales[word]
		switch {
		case word == "m" && priced:
			factors = scales["million"]
		case !scaled && slices.Contains(articles, strings.ToLower(token)):
			continue
		case !scaled:
			factors = []string{"1"}
			if priced && len(readings) == 2 { // Money has no three decimals.
				readings = slices.DeleteFunc(readings, func(r string) bool { return strings.Contains(r, ".") })
			}
		}
		_, size := utf8.DecodeLastRuneInString(unsigned)
		negative := isSign(unsigned+"0", len(unsigned)-size) || strings.HasSuffix(strings.ToLower(lead), "minus ")
		for _, reading := range readings {
			for _, factor := range factors {
				n, _ := new(big.Rat).SetString(reading)
				f, _ := new(big.Rat).SetString(factor)
				if n.Mul(n, f); negative {
					n.Neg(n)
				}
				values = append(values, n)
			}
		}
	}
	return values
}

func hasNumber(quote, number string) bool {
	want, ok := new(big.Rat).SetString(number)
	return ok && holds(numbersIn(quote), want)
}

func holds(values []*big.Rat, want *big.Rat) bool {
	return slices.ContainsFunc(values, func(n *big.Rat) bool { return n.Cmp(want) == 0 })
}

var plainAmount = regexp.MustCompile(`^\s*-?\s*(?:0[.,]|[1-9])[\d.,'\p{Zs}]*(?:,-)?\s*(\pL*|%)\.?\s*$`)

// hasAmount reports whether value is a number, with or without a scale and a
// currency, that quote spells in another way.
func hasAmount(quote, value string) bool {
	m := plainAmount.FindStringSubmatch(currency.ReplaceAllString(value, ""))
	if m == nil || m[1] != "" && scales[strings.ToLower(m[1])] == nil {
		return false
	}
	quoted := currenciesIn(quote)
	if slices.ContainsFunc(currenciesIn(value), func(code string) bool { return !slices.Contains(quoted, code) }) {
		return false
	}
	values := numbersIn(quote)
	wanted := numbersIn(value)
	return len(numeral.FindAllString(strings.TrimSuffix(strings.TrimRight(m[0], ". "), m[1]), 2)) == 1 &&
		slices.ContainsFunc(wanted, func(want *big.Rat) bool { return holds(values, want) })
}

func currenciesIn(text string) []string {
	codes := currency.FindAllString(strings.ToLower(text), -1)
	for i, name := range codes {
		if code, ok := currencyCodes[name]; ok {
			codes[i] = code
		}
	}
	return codes
}
