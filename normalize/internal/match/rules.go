package match

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Plain returns rules that know nothing of a type: names with the same key are
// equal, and any other likeness stays below a link.
func Plain() *Rules {
	return &Rules{Key: Spelling, Words: Words, Compare: func(mention, name string) Hit { return likeness(Key(mention), Key(name)) }}
}

func likeness(a, b string) Hit {
	if min(len(a), len(b)) >= 5 && oneEdit(a, b) {
		return Hit{Score: 0.8, Reason: "the names are one letter apart"}
	}
	return Hit{Score: 0.84 * dice(a, b), Reason: "the names are spelled alike"}
}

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
	placeTitles  = set("stadt landeshauptstadt hansestadt universitätsstadt bundesstadt freie und freistaat gemeinde city town of")
	// qualified finds the addition in "Frankfurt am Main" and "Halle (Saale)".
	qualified = regexp.MustCompile(`[(/,]| (am|an|im|in|ob|vor|bei|upon|on|[aiov]\.) ?`)
)

func placeWords(name string) []string {
	all := Words(name)
	var words []string
	for i, w := range all {
		last := i == len(all)-1
		switch {
		case len(words) == 0 && !last && (placeTitles[w] || w == "d" || hasDigit(w)), placeFillers[w] && !last && (len(words) > 0 || w != "bei"): // Near Munich is not Munich.
		case w == "sankt" || w == "saint":
			words = append(words, "st")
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
	return strings.Join(placeWords(name), "")
}

// comparePlaces scores mention against name: above sure if it is the name, or a
// shortening of it, and 0 if they start with different words.
func comparePlaces(mention, name []string) float64 {
	if len(mention) == 0 || len(name) == 0 || mention[0] != name[0] {
		return 0
	}
	for i := 1; i < min(len(mention), len(name)); i++ {
		if a, b := mention[i], name[i]; !strings.HasPrefix(a, b) && !strings.HasPrefix(b, a) || a != b && min(len(a), len(b)) > 3 {
			return 0.4
		}
	}
	switch {
	case len(mention) == len(name):
		return 0.96
	case len(mention) < len(name):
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
	// titles stand before or after a name; degrees only follow a title.
	titles = set(`prof professor professorin dr drs doktor doctor pd priv doz privatdozent privatdozentin dipl mag herr herrn frau mr mrs ms miss mx sir dame
		phd msc bsc mba llm univ apl juniorprofessor juniorprofessorin assoc asst habil emeritus emerita mph`)
	degrees     = set("ing inf inform math phys chem biol psych kfm kffr päd med dent vet rer nat pol soc oec phil jur iur theol techn sc mult em hon des")
	particles   = set("von vom van de der den del della di da dos du la le zu zur ten ter")
	generations = map[string]string{"jr": " jr", "junior": " jr", "sr": " sr", "senior": " sr", "ii": " ii", "iii": " iii"}
	// dotted finds the titles that would otherwise be read as initials.
	dotted = regexp.MustCompile(`(?i)\b(h\. ?c\.|e\. ?h\.|ph\. ?d\b\.?|[mb]\. ?(sc|eng)\b\.?|ll\. ?m\b\.?|jun\.-? ?prof\b)|, *[mb]\. ?[ad]\.? *$| m\.a\. *$|\([^)]*\)`)
	// feminine finds the ending of "Prof.in" and "Mag.a".
	feminine  = regexp.MustCompile(`(?i)\b(prof|dr|doz|ing|mag)\.(?:in|a) `)
	bracketed = regexp.MustCompile(`(?i)\((jr|sr)\.?\)`)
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
	name = bracketed.ReplaceAllString(feminine.ReplaceAllString(name, "$1. "), " $1")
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
		p.double = slices.ContainsFunc(slices.Concat(parts...), func(field []string) bool { return slices.Equal(field, p.given[:2]) })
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
	return len(field) == 2 && isAcronym(field) && strings.ContainsFunc(name, unicode.IsLower) && !strings.HasPrefix(name, "PD ")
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
	if strings.Join(a.given, "") == strings.Join(b.given, "") && a.generation == b.generation && len(a.given[0]) > 1 && len(b.given[0]) > 1 {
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

// Technologies returns the rules for languages, tools and products.
func Technologies() *Rules {
	return &Rules{Key: techKey, Compare: compareTechnologies, Words: func(name string) []string {
		base, _ := cutVersion(name)
		return append(Words(name), techKey(base))
	}}
}

var (
	spoken   = strings.NewReplacer("♯", "#", "plus plus", "++", "plusplus", "++", "-plus-plus", "++", ".net", "dotnet")
	versions = regexp.MustCompile(`^(.*?\S)(?:[ -]+[vV]?(\d+(?:\.[\dx]+)*)|([\d.]*\d))$`)
)

func techKey(name string) string {
	s := []rune(spoken.Replace(fold(name)))
	var key []rune
	for i, r := range s {
		between := i > 0 && i+1 < len(s) && unicode.IsDigit(s[i-1]) && unicode.IsDigit(s[i+1])
		if inWord(r) || r == '+' || r == '#' || r == '*' || r == '.' && between {
			key = append(key, r)
		}
	}
	if letter, ok := strings.CutSuffix(string(key), "sharp"); ok && len(letter) == 1 {
		return letter + "#"
	}
	if string(key) == "cpp" {
		return "c++"
	}
	return string(key)
}

// cutVersion splits "Python 3.12" and "HTML5", but not "S3" or "EC2".
func cutVersion(name string) (base, version string) {
	m := versions.FindStringSubmatch(strings.TrimSpace(name))
	if m == nil || m[3] != "" && len(m[1]) < 3 {
		return name, ""
	}
	return m[1], m[2] + m[3]
}

func compareTechnologies(mention, name string) Hit {
	a, aVersion := cutVersion(mention)
	b, bVersion := cutVersion(name)
	aKey, bKey := techKey(a), techKey(b)
	switch aWords, bWords := Words(a), Words(b); {
	case aKey == bKey && bVersion == "" && len(aVersion) == 3 && !strings.Contains(aVersion, "."):
		return Hit{Score: 0.8, Reason: "the number may be part of another name, as in Office 365"}
	case aKey == bKey && bVersion == "":
		return Hit{Score: 0.92, Reason: "the same name, with a version"}
	case aKey == bKey && aVersion == "":
		return Hit{Score: 0.7, Reason: "the mention names no version"}
	case aKey == bKey:
		return Hit{Score: 0.5, Reason: "the versions differ", Hold: true}
	case Key(a) == Key(b):
		return Hit{Score: 0.3, Reason: "the names differ in their signs", Hold: true}
	case strings.TrimSuffix(aKey, "js") == strings.TrimSuffix(bKey, "js"):
		return Hit{Score: 0.84, Reason: `the names differ in "JS"`}
	case len(aWords) > 1 && techKey(strings.Join(aWords[1:], "")) == bKey, len(bWords) > 1 && techKey(strings.Join(bWords[1:], "")) == aKey:
		return Hit{Score: 0.8, Reason: "one name has a further word in front, perhaps the vendor"}
	}
	return likeness(aKey, bKey)
}
