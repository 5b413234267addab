package match

import (
	"html"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// token is a word of an organisation's name that carries meaning.
type token struct {
	text      string // its concept or stem
	raw       string // as written, folded
	capitals  string // the capitals of an acronym, folded
	class     class
	word      int    // the number of the written word
	segment   int    // the number of the part between commas, dashes and brackets
	dotted    bool   // a dot follows it
	after     string // the stop word that stands before it
	joined    bool   // after is set
	bracketed bool

	id      int32 // in the vocabulary, or -1
	similar []similar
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
	segment, depth, start := 0, 0, -1
	for i, r := range text + " " {
		if inWord(r) || start >= 0 && unicode.Is(unicode.Cf, r) {
			if start < 0 {
				start = i
			}
			continue
		}
		if start >= 0 {
			w := written{text[start:i], segment, r == '.', depth > 0}
			// "U.S.A." and "e.V." are one word.
			if last := len(out) - 1; last >= 0 && len(w.text) == 1 && start >= 2 && text[start-1] == '.' && (start == 2 || !inWord(rune(text[start-3]))) && out[last].dotted {
				out[last].text += w.text
			} else {
				out = append(out, splitCamel(w)...)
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
	lowers := func(from, to int) bool {
		return from >= 0 && to <= len(r) && !slices.ContainsFunc(r[from:to], func(c rune) bool { return !unicode.IsLower(c) })
	}
	for i := 1; i < len(r); i++ {
		last := i == len(r)-1
		if !unicode.IsUpper(r[i]) {
			continue
		}
		after := lowers(i-3, i) || last && r[i] == 'H' && lowers(i-1, i) && (i == 2 && r[0] == 'T' || lowers(i-2, i)) && !strings.HasSuffix(w.text, "bH")
		if after || lowers(i+1, i+3) && (unicode.IsUpper(r[i-1]) || i == 2 && r[0] == 'T') {
			head, tail := w, w
			head.text, head.dotted, tail.text = string(r[:i]), true, string(r[i:])
			return append([]written{head}, splitCamel(tail)...)
		}
	}
	return []written{w}
}

// tokenize turns the name of an organisation into its tokens.
func tokenize(text string) []token {
	all := scan(text)
	shouting := len(all) > 3 && !strings.ContainsFunc(text, unicode.IsLower)
	tokens := make([]token, 0, len(all)+2)
	after := ""
	for i, w := range all {
		raw := fold(w.text)
		acronym := isAcronym(w.text) && !shouting
		if raw == "" || stopWords[raw] && !acronym && len(all) > 1 || w.text == "u" || w.text == "eV" {
			if after = raw; i == 0 || all[i-1].segment != w.segment || raw == "s" {
				after = ""
			}
			continue
		}
		t := token{raw: raw, word: i, segment: w.segment, dotted: w.dotted, after: after, joined: after != "", bracketed: w.bracketed, id: -1}
		after = ""
		if acronym && conceptOf(raw) == "" && shortForms[raw] == nil {
			t.capitals = fold(strings.Map(func(r rune) rune {
				if unicode.IsLower(r) {
					return -1
				}
				return r
			}, w.text))
		}
		for _, concept := range expand(w, raw, len(all)) {
			t.text, t.class = concept, classOf(concept)
			tokens = contract(append(tokens, t))
			t.joined = false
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
	case w.text == "Th" && w.dotted:
		return []string{"theology"}
	case raw == "universitatsmedizin":
		return []string{"university", "hospital"}
	case strings.HasSuffix(raw, "uni") && conceptOf(raw[:len(raw)-3]) != "":
		return []string{conceptOf(raw[:len(raw)-3]), "university"}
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
	last := len(tokens) - 1
	if last > 0 && tokens[last].text == "clinic" && tokens[last-1].text == "university" && !tokens[last].joined && tokens[last-1].segment == tokens[last].segment {
		tokens[last].text, tokens[last].class = "hospital", classOf("hospital")
	}
	for _, p := range phrases {
		from := len(tokens) - len(p) + 1
		if from >= 0 && tokens[from].segment == tokens[last].segment && slices.EqualFunc(tokens[from:], p[1:], func(t token, w string) bool { return t.text == w }) {
			tokens[from].text, tokens[from].class = p[0], classOf(p[0])
			return tokens[:from+1]
		}
	}
	return tokens
}

// initials returns the first letters of a name's words, one for each written word.
func initials(tokens []token) string {
	var letters []byte
	for i, t := range tokens {
		if (i == 0 || t.word != tokens[i-1].word) && !t.bracketed && t.raw[0] < utf8.RuneSelf {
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
		if parts := split(w); len(letters) > 1 && (len(parts) > 1 && parts[1][0] == letters[1] || w == "fachhochschule" && letters[1] == 'h' || w == "hochschule" && letters[1] == 's') {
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
