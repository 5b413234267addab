package validate

import (
	"math/big"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/assay/assay/internal/input/spelling"
)

var (
	numeral = regexp.MustCompile(`\d{1,3}(?:\p{Zs}\d{3})+\b(?:[.,]\d+)?|\d+(?:[.,'’]\d+)*`)
	// inCode ends the text before the digits of B12, and before an exponent or footnote.
	inCode        = regexp.MustCompile(`(?:^|[^\pL])[a-z]{1,2}$|\^$`)
	rangeEnd      = regexp.MustCompile(`^\s*(?:[-–]|bis(?: zu)?|to|und|and)\s*[€$£]?\d[\d.,]*`)
	trailingMinus = regexp.MustCompile(`^-(?:$|\s*[^\s\d])`)
	nextWord      = regexp.MustCompile(`^(?:,[-–]+)?\p{Zs}*(\pL+|[%€$£])`)
	currency      = regexp.MustCompile(`(?i)[€$£]|\b(?:euros?|eur|usd|dollars?|gbp|pounds?|pfund|chf|franken)\b`)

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
)

// numbersIn returns every value that the numbers in text may have.
func numbersIn(text string) (values []*big.Rat) {
	text = inDigits(strings.ToLower(strings.ReplaceAll(width.Fold.String(text), "T€", " TEUR")))
	for _, m := range numeral.FindAllStringIndex(text, -1) {
		token, lead, tail := text[m[0]:m[1]], text[max(0, m[0]-8):m[0]], text[m[1]:min(len(text), m[1]+40)]
		if len(token) > 100 || inCode.MatchString(lead) {
			continue
		}
		readings := spelling.Number(token)
		if readings == nil && strings.Count(token, ".") == 2 && spelling.Dates(token) != nil {
			readings = strings.Split(token, ".")
		}
		unsigned := strings.TrimRight(lead, "€$£")
		priced := unsigned != lead || currency.MatchString(lead[max(0, len(lead)-4):])
		factors, word := scaleOf(tail, priced)
		if factors == nil {
			if factors = []string{"1"}; len(readings) == 2 && (priced || currency.MatchString(word)) && !strings.Contains(tail[:min(len(tail), 6)], "/") {
				// Money has no three decimals, unless it is the price of a unit.
				readings = slices.DeleteFunc(readings, func(r string) bool { return strings.Contains(r, ".") })
			}
			if upper := rangeEnd.FindString(tail); upper != "" { // 2 to 3 million
				shared, _ := scaleOf(tail[len(upper):], priced)
				factors = append(factors, shared...)
			}
			if strings.ContainsAny(token, ".,") && trailingMinus.MatchString(tail) {
				factors = append(factors, "-1")
			}
		}
		_, size := utf8.DecodeLastRuneInString(unsigned)
		negative := isSign(unsigned+"0", len(unsigned)-size) || strings.HasSuffix(strings.TrimRight(lead, " \t"), "minus")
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

// scaleOf returns the word that tail starts with, and its factors if it is a scale.
func scaleOf(tail string, priced bool) (factors []string, word string) {
	next := nextWord.FindStringSubmatch(tail)
	switch {
	case next == nil:
		return nil, ""
	case next[1] == "m" && priced:
		return scales["million"], next[1]
	case next[1] == "b" && priced:
		return scales["billion"], next[1]
	}
	return scales[next[1]], next[1]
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
	if hasWords(quote, "0"+value) || quoted == nil && strings.Contains(value, ".") && hasWords(quote, value+"0") {
		return false // As text, a postcode keeps its leading zero and a version its last.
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
