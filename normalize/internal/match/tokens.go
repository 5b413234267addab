package match

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// token is a word of an organisation's name that carries meaning.
type token struct {
	text     string // its concept or stem
	raw      string // as written, folded
	capitals string // the capitals of an acronym, folded
	class    class
	word     int    // the number of the written word
	segment  int    // the number of the part between commas, dashes and brackets
	after    string // the stop word that stands before it
	at       bool   // "at" or "an" is among the stop words before it

	id      int32 // in the vocabulary, or -1
	similar []similar
}

func (t *token) likeness(id int32) float32 {
	if t.id == id {
		return 1
	}
	for _, s := range t.similar {
		if s.id == id {
			return s.sim
		}
	}
	return 0
}

// written is a word as it stands in a text.
type written struct {
	text              string
	segment           int
	dotted, bracketed bool
}

// scan splits a text into words and segments.
func scan(text string) []written {
	text = strings.ReplaceAll(html.UnescapeString(text), "#TAB#", " ")
	var out []written
	segment, depth, start, letterEnd := 0, 0, -1, -1
	for i, r := range text + " " {
		if inWord(r) || unicode.Is(unicode.Nl, r) || start >= 0 && unicode.Is(unicode.Cf, r) {
			if start < 0 {
				start = i
			}
			continue
		}
		if start >= 0 {
			w := written{text[start:i], segment, r == '.', depth > 0}
			// "U.S.A." and "e. V." are one word.
			letter := len(w.text) == 1 && !hasDigit(w.text)
			if letter && letterEnd >= 0 && strings.TrimSuffix(text[letterEnd:start], " ") == "." {
				out[len(out)-1].text += w.text
			} else {
				out = append(out, splitCamel(w)...)
			}
			if letterEnd = -1; letter {
				letterEnd = i
			}
			start = -1
		}
		switch r {
		case '(', '[':
			depth++
			segment++
		case ')', ']':
			depth = max(depth-1, 0)
			segment++
		case ',', ';', ':', '|', '\n', '\t', '—', '·', '•', '，', '、':
			segment++
		case '-', '–', '/':
			if i > 0 && text[i-1] == ' ' {
				segment++
			}
		}
	}
	return out
}

// splitCamel parts words that ran together, as in "FilmU" and "FHPolizei".
func splitCamel(w written) []written {
	r := []rune(w.text)
	notLower := func(c rune) bool { return !unicode.IsLower(c) }
	lowers := func(from, to int) bool {
		return from >= 0 && to <= len(r) && !slices.ContainsFunc(r[from:to], notLower)
	}
	for i := 1; i < len(r); i++ {
		if unicode.IsUpper(r[i]) && (lowers(i-3, i) || lowers(i+1, i+3) && unicode.IsUpper(r[i-1])) {
			head, tail := w, w
			head.text, head.dotted, tail.text = string(r[:i]), true, string(r[i:])
			return append([]written{head}, splitCamel(tail)...)
		}
	}
	return []written{w}
}

// status finds the clause in which a private Hochschule says that the state has recognised it.
var status = regexp.MustCompile(`[-–,.(] ?[sS]taatlich anerkannt.*`)

// tokenize turns the name of an organisation into its tokens.
func tokenize(text string) []token {
	all := scan(status.ReplaceAllString(text, ""))
	mixed := strings.ContainsFunc(text, unicode.IsLower) && strings.ContainsFunc(text, unicode.IsUpper)
	tokens := make([]token, 0, len(all)+2)
	after, at := "", false
	for i, w := range all {
		raw := fold(w.text)
		starts := i == 0 || all[i-1].segment != w.segment
		ends := i == len(all)-1 || all[i+1].segment != w.segment
		acronym := isAcronym(w.text) && (mixed || len(all) <= 3)
		// "I" and "V" are also prepositions, and "A" an article.
		letter := len(raw) == 1 && (ends && w.text != "s" || (raw == "i" || raw == "v") && (w.text != raw || !mixed))
		if raw == "" || stopWords[raw] && !acronym && !letter && len(all) > 1 || w.text == "u" {
			if after, at = raw, at || raw == "at" || raw == "an"; starts || raw == "s" {
				after = ""
			}
			continue
		}
		t := token{raw: raw, word: i, segment: w.segment, after: after, at: at, id: -1}
		after, at = "", false
		concepts := expand(w, raw, len(all))
		var how class
		switch {
		case i > 0 && finalForms[raw] && (ends || mixed && strings.ContainsFunc(w.text[1:], unicode.IsUpper)):
			concepts, how = []string{raw}, known|filler|legal
		case len(raw) == 1 && w.dotted && !ends && concepts[0] == raw && !hasDigit(raw):
			how = filler | initial
		case acronym && concepts[0] == stem(raw) && conceptOf(raw) == "":
			how, t.capitals = capitals, fold(strings.Join(strings.FieldsFunc(w.text, unicode.IsLower), ""))
		}
		for _, concept := range concepts {
			t.text, t.class = concept, classOf(concept)|how
			if last := len(tokens) - 1; last >= 0 {
				if starts && ends && t.class&(label|legal) != 0 && !isPostcode(raw) {
					t.segment = tokens[last].segment // "Werk (2)" and "Acme, Inc." are one name.
				}
				if w.bracketed {
					t.class |= bracketed
				}
				if t.segment != tokens[0].segment {
					t.class |= subtitle
				}
			}
			tokens = contract(append(tokens, t))
			t.after = ""
		}
	}
	return tokens
}

// expand returns the concepts or stems that a written word stands for.
func expand(w written, raw string, count int) []string {
	switch {
	case count == 1 && isAcronym(w.text):
		return []string{stem(raw)}
	case w.text == "U" && (!w.dotted || count <= 3):
		return []string{"university"}
	case w.text == "H" && !w.dotted:
		return []string{"hochschule"}
	case numeral(raw) != "" && (w.text == raw || w.text == strings.ToUpper(w.text)): // "Xi" is a name.
		return []string{numeral(raw)}
	case raw == "universitatsmedizin":
		return []string{"university", "hospital"}
	case shortForms[raw] != nil && (w.text == raw || isAcronym(w.text)):
		return shortForms[raw]
	}
	parts := split(raw)
	for i, part := range parts {
		if parts[i] = conceptOf(part); parts[i] == "" {
			parts[i] = stem(part)
		}
	}
	return parts
}

// contract replaces a phrase at the end of tokens by its concept.
func contract(tokens []token) []token {
	last := &tokens[len(tokens)-1]
	if len(tokens) > 1 && last.text == "clinic" && last.after == "" {
		if before := tokens[len(tokens)-2]; before.text == "university" && before.segment == last.segment {
			last.text, last.class = "hospital", classOf("hospital")
		}
	}
	for _, p := range phrases {
		from := len(tokens) - len(p) + 1
		if from >= 0 && tokens[from].segment == last.segment &&
			slices.EqualFunc(tokens[from:], p[1:], func(t token, w string) bool { return t.text == w }) {
			t := &tokens[from]
			if t.text, t.class = p[0], t.class&(bracketed|subtitle)|classOf(p[0]); finalForms[t.text] {
				t.class |= known | filler | legal
			}
			return tokens[:from+1]
		}
	}
	return tokens
}

// initials returns the first letters of a name's words, one for each written word.
func initials(tokens []token) string {
	var letters []byte
	for i, t := range tokens {
		if (i == 0 || t.word != tokens[i-1].word) && t.class&(bracketed|legal) == 0 && t.raw[0] < utf8.RuneSelf {
			letters = append(letters, t.raw[0])
		}
	}
	return string(letters)
}

// inOrder returns how many of the letters stand in initials in that order.
func inOrder(letters, initials string) int {
	count := 0
	for i := range len(letters) {
		if at := strings.IndexByte(initials, letters[i]); at >= 0 {
			count, initials = count+1, initials[at+1:]
		}
	}
	return count
}

// spells returns how many of the words, from the first on, the letters are the
// initials of, or 0. Stop words may give a letter or not, and a compound one for each part.
func spells(letters string, words []string) int {
	if letters == "" || len(words) == 0 {
		return 0
	}
	w := words[0]
	var takes []int
	if w != "" && w[0] == letters[0] {
		takes = append(takes, 1)
		parts := split(w)
		if w == "fachhochschule" || w == "hochschule" {
			parts = []string{w[:4], w[4:]}
		}
		if len(letters) > 1 && len(parts) > 1 && parts[1][0] == letters[1] {
			takes = append(takes, 2)
		}
	}
	if stopWords[w] {
		takes = append(takes, 0)
	}
	for _, n := range takes {
		if n == len(letters) {
			return 1
		}
		if more := spells(letters[n:], words[1:]); more > 0 {
			return more + 1
		}
	}
	return 0
}
