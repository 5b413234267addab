package match

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Persons returns the rules for people.
func Persons() *Rules {
	return &Rules{
		Key: func(name string) string {
			if p := parsePerson(name); slices.ContainsFunc(p.given, func(w string) bool { return len(w) > 1 }) {
				return strings.Join(p.words(), " ") + p.generation
			}
			return Spelling(name) // Initials and bare surnames are equal only as written.
		},
		Words:   func(name string) []string { return parsePerson(name).words() },
		Compare: func(mention, name string) Hit { return comparePersons(parsePerson(mention), parsePerson(name)) },
	}
}

var (
	titles      = set(list("titles"))
	degrees     = set(list("degrees"))
	particles   = set("von vom van de der den del della di da dos du la le zu zur ten ter")
	generations = map[string]string{
		"jr": " jr", "junior": " jr", "sr": " sr", "senior": " sr", "ii": " ii", "iii": " iii", "iv": " iv",
	}
	// dotted finds the titles that would otherwise be read as initials.
	dotted = regexp.MustCompile(`(?i)\b(h\. ?c\.|e\. ?h\.|ph\. ?d\b\.?|[mb]\. ?(sc|eng)\b\.?|ll\. ?m\b\.?|` +
		`jun\.-? ?prof\b)|, *[mb]\. ?[ad]\.? *$| m\.a\. *$|\([^)]*\)`)
	// feminine finds the ending of "Prof.in" and "Mag.a".
	feminine = regexp.MustCompile(`(?i)\b(prof|dr|doz|ing|mag)\.(?:in|a) `)
	junior   = regexp.MustCompile(`(?i)\((jr|sr)\.?\)`)
)

type person struct {
	given, surname []string
	generation     string
	// double tells that the first given name has a hyphen: Hans-Peter is not Hans.
	double bool
}

func (p person) words() []string { return slices.Concat(p.given, p.surname) }

func parsePerson(name string) person {
	var p person
	name = junior.ReplaceAllString(feminine.ReplaceAllString(name, "$1. "), " $1")
	var parts [][][]string // by comma, then by space, then by hyphen or dot
	for part := range strings.SplitSeq(dotted.ReplaceAllStringFunc(name, keepInitials(name)), ",") {
		var fields [][]string
		titled := false
		for field := range strings.FieldsSeq(strings.ReplaceAll(part, ".", ". ")) {
			words := Words(strings.NewReplacer("'", "", "’", "").Replace(field))
			switch {
			case len(words) == 0:
			case titles[words[0]] && (len(fields) == 0 || len(words[0]) <= 3) && !isInitials(field, name),
				titled && degrees[words[0]] && (strings.HasSuffix(field, ".") || field[0] == '-'):
				titled = true
			case generations[words[0]] != "" && len(parts)+len(fields) > 0:
				p.generation = generations[words[0]]
			case isInitials(field, name):
				for _, r := range words[0] {
					fields = append(fields, []string{string(r)})
				}
			case len(words) > 1 || !particles[words[0]] || len(fields) == 0 && unicode.IsUpper(rune(field[0])):
				fields, titled = append(fields, words), false
			}
		}
		if len(fields) > 0 {
			parts = append(parts, fields)
		}
	}
	if len(parts) == 0 {
		return p
	}
	first, last := parts[0], len(parts[0])-1
	switch {
	case len(parts) > 1:
		p.surname, p.given = slices.Concat(first...), slices.Concat(parts[1]...)
	case last > 0 && len(first[last][0]) == 1 && len(first[0][0]) > 1: // "Müller A"
		p.surname, p.given = first[0], slices.Concat(first[1:]...)
	default:
		p.surname, p.given = first[last], slices.Concat(first[:last]...)
	}
	if len(p.given) > 1 {
		isDouble := func(field []string) bool { return slices.Equal(field, p.given[:2]) }
		p.double = slices.ContainsFunc(slices.Concat(parts...), isDouble)
	}
	return p
}

// keepInitials drops a dotted title, unless the name would be left without a given name.
func keepInitials(name string) func(string) string {
	return func(title string) string {
		rest := slices.DeleteFunc(Words(strings.Replace(name, title, " ", 1)), func(w string) bool { return titles[w] })
		if len(rest) < 2 && len(Key(title)) == 2 {
			return title
		}
		return " "
	}
}

// isInitials reports whether field is like the "AM" in "Müller AM".
func isInitials(field, name string) bool {
	return len(field) == 2 && isAcronym(field) && strings.ContainsFunc(name, unicode.IsLower) &&
		!strings.HasPrefix(name, "PD ")
}

func comparePersons(a, b person) Hit {
	if !slices.Equal(a.surname, b.surname) {
		if len(a.given) > 0 && slices.Equal(slices.Concat(a.surname, a.given), b.words()) {
			return Hit{Score: 0.84, Reason: "the same names in another order"}
		}
		h := likeness(strings.Join(a.words(), ""), strings.Join(b.words(), ""))
		return Hit{Score: min(h.Score, 0.75), Reason: "the surnames differ"}
	}
	if len(a.given) == 0 || len(b.given) == 0 {
		return Hit{Score: 0.4, Reason: "only the surname is shared", Hold: true}
	}
	if strings.Join(a.given, "") == strings.Join(b.given, "") && a.generation == b.generation &&
		len(a.given[0]) > 1 && len(b.given[0]) > 1 {
		return Hit{Score: 0.94, Reason: "the same name, joined or parted"}
	}
	for i := range min(len(a.given), len(b.given)) {
		if x, y := a.given[i], b.given[i]; x != y && (x[0] != y[0] || len(x) > 1 && len(y) > 1) {
			return Hit{Score: 0.3, Reason: "the given names differ", Hold: true}
		}
	}
	longer := a.given
	if len(b.given) > len(longer) {
		longer = b.given
	}
	switch extra := longer[min(len(a.given), len(b.given)):]; {
	case a.generation != b.generation:
		return Hit{Score: 0.7, Reason: "junior and senior may differ", Hold: true}
	case len(a.given[0]) == 1 || len(b.given[0]) == 1:
		return Hit{Score: unsure, Reason: "the surname and the initials fit", Hold: true}
	case b.double && len(a.given) == 1:
		return Hit{Score: unsure, Reason: "the mention has half of a double given name", Hold: true}
	case len(a.given) > len(b.given) && slices.ContainsFunc(extra, func(w string) bool { return len(w) > 1 }):
		return Hit{Score: unsure, Reason: "the mention has a further given name", Hold: true}
	}
	return Hit{Score: 0.94, Reason: "the same name, middle names aside"}
}
