package htmlmd

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"
)

// maxPrice is the most text of a price with its label.
const maxPrice = 60

var (
	amount   = regexp.MustCompile(`\d+(?:[.,' ]\d+)*`)
	currency = regexp.MustCompile(`\p{Sc}|\b(?:EUR|Euro|CHF|USD|GBP|Fr)\b|\d[,.][-–]`)
	// generatedEnd is what a bundler adds to a class, as in "Price_old__x8Kq2".
	generatedEnd = regexp.MustCompile(`__(?:[a-z_-]{0,4}\d|[a-z_-]?[A-Z])[\w-]{0,4}$`)
	priceWords   = wordSet("price prices preis prix amount betrag cost")
	// vagueWords also stand for alternating rows and the like, so they need "price" in the same name.
	vagueWords = wordSet("alt alter original compare prev barre cancelled canceled deleted")
)

func isStruck(n *node, t trait) bool {
	return n.tag == atom.Del || n.tag == atom.S || n.tag == atom.Strike || t&traitStruck != 0 ||
		t&traitFormer != 0 && isFormerPrice(n)
}

// isFormerPrice reports whether n is one amount, and its class calls that an old
// price. The style sheet that strikes it is usually in another file.
func isFormerPrice(n *node) bool {
	if n.size == 0 || n.size > maxPrice {
		return false
	}
	text := textOf(n, 2*maxPrice)
	if len(amount.FindAllString(text, 2)) != 1 {
		return false
	}
	names := n.attr("class") + " " + n.attr("id") + " " + n.attr("data-testid")
	around := strings.ToLower(names + n.parent.attr("class"))
	isPrice := currency.MatchString(text) || containsAny(around, "price", "preis")
	for name := range strings.FieldsSeq(names) {
		name = generatedEnd.ReplaceAllString(name, "")
		words := slices.DeleteFunc(wordsOf(name), func(w string) bool { return w == "at" || w == "is" || w == "out" })
		if len(words) == 0 || slices.Contains([]string{"has", "no", "with", "without"}, words[0]) ||
			containsAny(name, "hover:", "checked:", "disabled:", "]:") {
			continue
		}
		for i, word := range words {
			if wordTraits[word]&traitFormer == 0 {
				continue
			}
			last := i == len(words)-1
			beside := !last && priceWords[words[i+1]] || last && i > 0 && priceWords[words[i-1]]
			if beside || last && isPrice && !vagueWords[word] {
				return true
			}
		}
	}
	return false
}
