package match

import (
	"regexp"
	"strings"
)

// Places returns the rules for cities, regions and countries.
func Places() *Rules {
	return &Rules{Key: placeKey, Words: placeWords, Located: true, Compare: func(mention, name string) Hit {
		a, b := placeWords(mention), placeWords(name)
		switch score := comparePlaces(a, b); {
		case score > sure && (len(a) >= len(b) || qualified.MatchString(name)):
			return Hit{Score: score, Reason: "the same place, with its addition shortened or left out"}
		case score > 0.5:
			return Hit{Score: 0.7, Reason: "one name adds to the other"}
		case score > 0:
			return Hit{Score: score, Reason: "the names have different additions", Hold: true}
		}
		return likeness(strings.Join(a, ""), strings.Join(b, ""))
	}}
}

var (
	placeFillers = set("am an a der d im i in ob o vor v bei b the upon on")
	placeTitles  = set(`stadt landeshauptstadt hansestadt universitätsstadt bundesstadt freie und freistaat gemeinde
		city town of`)
	// qualified finds the addition in "Frankfurt am Main" and "Halle (Saale)".
	qualified = regexp.MustCompile(`[(/,]| (am|an|im|in|ob|vor|bei|upon|on|[aiov]\.) ?`)
)

func placeWords(name string) []string {
	all := Words(name)
	var words []string
	for i, w := range all {
		last := i == len(all)-1
		switch {
		case len(words) == 0 && !last && (placeTitles[w] || w == "d" || len(w) > 2 && hasDigit(w)):
		case placeFillers[w] && !last && (len(words) > 0 || w != "bei"): // Near Munich is not Munich.
		case w == "sankt" || w == "saint":
			words = append(words, "st")
		case numeral(w) != "":
			words = append(words, numeral(w))
		case placeAliases()[w] != "":
			words = append(words, placeAliases()[w])
		default:
			words = append(words, w)
		}
	}
	return words
}

func placeKey(name string) string {
	if code := countries()[Key(name)]; code != "" {
		return code
	}
	var key string
	for _, w := range placeWords(name) {
		if key += w; hasDigit(w) {
			key += " "
		}
	}
	return key
}

// comparePlaces scores mention against name: above sure if it is the name, or a
// shortening of it, and 0 if they start with different words.
func comparePlaces(mention, name []string) float64 {
	if len(mention) == 0 || len(name) == 0 || mention[0] != name[0] {
		return 0
	}
	for i := 1; i < min(len(mention), len(name)); i++ {
		a, b := mention[i], name[i]
		shortened := (strings.HasPrefix(a, b) || strings.HasPrefix(b, a)) && min(len(a), len(b)) <= 3 && !hasDigit(a+b)
		if a != b && !shortened {
			return 0.4
		}
	}
	switch {
	case len(mention) == len(name):
		return 0.96
	case len(mention) < len(name) && !hasDigit(name[len(mention)]):
		return 0.92
	}
	return 0.7
}

// cutCountry splits "Halle, Germany" and "Halle (Germany)".
func cutCountry(text string) (rest, code string) {
	if at := strings.LastIndexAny(text, ",("); at > 0 {
		return text[:at], countries()[Key(text[at:])]
	}
	return text, ""
}
