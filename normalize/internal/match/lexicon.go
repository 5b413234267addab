package match

import (
	_ "embed"
	"strings"
	"sync"
)

// class says what part a word plays in the name of an organisation.
type class uint32

// What the lexicon says of a word.
const (
	known    class = 1 << iota // a common word, which is no proper name
	kind                       // a kind of institution
	academic                   // a university or the like
	unit                       // also the name of a part of an institution
	modifier                   // tells institutions of one place apart
	filler                     // may be left out
	legal                      // a legal form
	label                      // a number, a word with a digit or a single letter
	place

	// What the registry says of it.
	topic    // a common word that is neither a kind nor a filler
	uncommon // neither a common word nor a place
	proper   // uncommon, and in few names

	// How and where it stands.
	capitals  // written as an acronym
	initial   // a letter with a dot, before another word
	bracketed // in brackets, behind the start of the name
	subtitle  // behind a comma, dash or bracket of the name
	head      // the first proper word of the name
	home      // the entry's own city
	leading   // before the first word that matches
	inner     // between words that match
)

//go:embed words.txt
var wordLists string

// list returns what stands under a heading of words.txt and its comment.
func list(heading string) string {
	_, text, _ := strings.Cut(wordLists, "\n["+heading+"]")
	_, text, _ = strings.Cut(text, "#")
	_, text, _ = strings.Cut(text, "\n")
	text, _, _ = strings.Cut(text, "\n[")
	return text
}

func entries(heading string) []string {
	return strings.FieldsFunc(list(heading), func(r rune) bool { return r == ';' || r == '\n' || r == '\r' })
}

var (
	stopWords  = set(list("stop words"))
	finalForms = set(list("final forms"))
	heads      = strings.Fields(list("heads"))
)

// phrases are replaced before anything else; their words are concepts.
var phrases = [][]string{
	{"hochschule", "university", "applied", "science"},
	{"hochschule", "hochschule", "applied", "science"},
	{"hochschule", "university", "hochschule"},
	{"hospital", "medical", "center"},
	{"ggmbh", "gemeinnützige", "gmbh"},
	{"gmbh", "society", "beschrankt", "haftung"},
	{"ev", "eingetragen", "association"},
	{"eg", "eingetragen", "genossenschaft"},
}

// shortForms are the common abbreviations that stand for several words.
var shortForms = map[string][]string{
	"tu": {"technical", "university"}, "th": {"technical", "hochschule"},
	"ph": {"education", "hochschule"}, "ub": {"university", "library"},
}

type lexicon struct {
	concepts map[string]string // by folded word
	stems    map[string]string // by its stem
	starts   [][2]string       // beginning and concept
	classes  map[string]class
	long     []string // the longer words, for finding typos
}

var words = sync.OnceValue(func() *lexicon {
	l := &lexicon{concepts: map[string]string{}, stems: map[string]string{}, classes: map[string]class{}}
	add := func(c class, heading string) {
		for _, line := range entries(heading) {
			forms := strings.Fields(fold(line))
			concept := strings.Fields(line)[0]
			if c == place {
				concept = stem(forms[0])
			}
			l.classes[concept] = c
			for _, form := range forms {
				if start, ok := strings.CutSuffix(form, "*"); ok {
					l.starts = append(l.starts, [2]string{start, concept})
					continue
				}
				l.concepts[form] = concept
				if len(form) >= 5 {
					l.stems[stem(form)] = concept
				}
				if len(form) >= 8 && c != place {
					l.long = append(l.long, form)
				}
			}
		}
	}
	add(place, "exonyms")
	add(place, "regions")
	add(known|kind|academic, "academic")
	add(known|kind|unit, "institutes")
	add(known|unit, "departments")
	add(known|kind, "kinds")
	add(known|modifier, "modifiers")
	add(label, "ordinals")
	add(known, "topics")
	add(known|filler, "fillers")
	add(known|filler|legal, "legal forms")
	for name := range countries() {
		if _, ok := l.classes[stem(name)]; !ok && len(name) > 3 {
			l.classes[stem(name)] = place
		}
	}
	return l
})

func classOf(concept string) class {
	if len(concept) == 1 || hasDigit(concept) {
		return label
	}
	return words().classes[concept]
}

// conceptOf returns the word that stands for a folded word, or "" if the lexicon lacks it.
func conceptOf(w string) string {
	l := words()
	if concept, ok := l.concepts[w]; ok {
		return concept
	}
	if concept, ok := l.stems[stem(w)]; ok && len(w) >= 5 {
		return concept
	}
	for _, s := range l.starts {
		if strings.HasPrefix(w, s[0]) && len(w) <= len(s[0])+7 {
			return s[1]
		}
	}
	return ""
}

// misspelled returns the concept of the common word that is one letter from w, or "".
func misspelled(w string) string {
	for _, form := range words().long {
		if oneEdit(w, form) {
			return words().concepts[form]
		}
	}
	return ""
}

// split returns the parts of a German compound, or the word alone.
func split(w string) []string {
	if len(w) < 9 || words().concepts[w] != "" || words().stems[stem(w)] != "" {
		return []string{w}
	}
	for _, head := range heads {
		for _, end := range [...]string{"", "s", "n"} {
			if at := len(w) - len(head) - len(end); at >= 3 && w[at:at+len(head)] == head && w[at+len(head):] == end {
				return append(split(w[:at]), head)
			}
		}
	}
	if rest, ok := strings.CutPrefix(w, "universitats"); ok && len(rest) >= 4 {
		return append([]string{"universitat"}, split(rest)...)
	}
	return []string{w}
}
