package mention

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// word is a token that carries meaning, in its standard spelling.
type word struct {
	key string
	// accents are those that the key has lost.
	accents string
	token   int
}

// wordIndex holds the words of a text in a row, without anything between them.
type wordIndex struct {
	words []word
	keys  string
	// starts gives the offset of each word in keys, and then the end.
	starts []int
	finder *finder
}

var (
	// inflected finds the endings that the name of a German institution takes in a sentence.
	inflected = regexp.MustCompile(
		`^(.{3,}(?:isch|lich)|deutsch|frei|angewandt|.*national|regional|zentral)e[nmrs]?$|` +
			`^(.*(?:zentrum|ministerium|klinikum|museum|verein|verband|amt|lehrstuhl|fachbereich))e?s$|^(.*institut)s$`)
	umlauts = strings.NewReplacer("ä", "ae", "ö", "oe", "ü", "ue", "ß", "ss", "ø", "o", "ł", "l", "œ", "oe", "æ", "ae",
		"i\u0307", "i", "ı", "i", "ς", "σ")

	// standardWords holds one spelling for words that have several.
	standardWords = tableOf(map[string]string{
		"&": "und and", "st": "street sankt saint", "rd": "road", "ave": "avenue", "blvd": "boulevard", "ln": "lane",
		"sq": "square", "ste": "suite", "nr": "nummer", "prof": "professor professorin", "dr": "doktor doctor drive",
		"ltd": "limited", "inc": "incorporated", "corp": "corporation", "€": "euro eur", "$": "usd", "£": "gbp",
		"%": "prozent percent", "deutschland": "germany", "oesterreich": "austria", "schweiz": "switzerland",
		"muenchen": "munich", "koeln": "cologne", "nuernberg": "nuremberg", "hannover": "hanover", "wien": "vienna",
		"zuerich": "zurich",
	})
)

func (t *Text) indexWords() *wordIndex {
	minus := map[int]bool{}
	for _, m := range t.mentions {
		for i := m.from; m.amount != nil && m.amount.sign == negative && i < m.to; i++ {
			minus[i] = t.at(i).is("-")
		}
	}
	x, known := &wordIndex{}, map[string]word{}
	x.words, x.starts = make([]word, 0, len(t.tokens)), make([]int, 0, len(t.tokens)+1)
	var keys strings.Builder
	keys.Grow(len(t.source))
	for i := range t.tokens {
		k := t.at(i)
		w := word{key: k.text}
		switch {
		case k.class == letters:
			var ok bool
			if w, ok = known[k.text]; !ok {
				w = standardWord(k.text)
				known[k.text] = w
			}
		case k.class == mark && !minus[i]:
			w.key = t.markKey(i)
		}
		if w.token = i; w.key != "" {
			x.words, x.starts = append(x.words, w), append(x.starts, keys.Len())
			keys.WriteString(w.key)
		}
	}
	x.keys, x.starts = keys.String(), append(x.starts, keys.Len())
	x.finder = newFinder(x.keys)
	return x
}

func standardWord(text string) (w word) {
	w.key = strings.Map(func(r rune) rune {
		if 0x300 <= r && r <= 0x36f {
			w.accents += string(r)
			return -1
		}
		return r
	}, norm.NFD.String(umlauts.Replace(text)))
	if standard, ok := standardWords[w.key]; ok {
		w.key = standard
	} else if stem, ok := strings.CutSuffix(w.key, "strasse"); ok {
		w.key = stem + "str"
	} else if stem, ok := strings.CutSuffix(w.key, "platz"); ok {
		w.key = stem + "pl"
	} else if m := inflected.FindStringSubmatch(w.key); m != nil {
		w.key = m[1] + m[2] + m[3] + "e"[:min(len(m[1]), 1)]
	}
	return w
}

// markKey returns what a mark adds to the meaning of a text, or "" for punctuation.
func (t *Text) markKey(i int) string {
	k, before, next := t.at(i), t.at(i-1), t.at(i+1)
	first, _ := utf8.DecodeRuneInString(k.text)
	switch {
	case t.isGrade(i), k.isMask():
		return k.text
	case k.is("+") && !next.tightDigits() && !next.is("+"):
		return "&"
	case k.is("<", ">") && !k.ends() || k.is("<") || k.is(">") && next.tightDigits():
		if next.near() && (next.class == digits || next.is("=") || currencies[next.text] != "") {
			return k.text
		}
	case k.is("=") && before.is("<", ">"), k.is("&", "%", "‰", "@"), currencies[k.text] != "", isSymbol(k):
		return k.text
	case isRaised(k.text) && units[before.text] == "" && before.class != digits: // A footnote.
	case unicode.Is(unicode.No, first):
		return strings.Replace(norm.NFKC.String(k.text), "⁄", "", 1)
	}
	return ""
}

// isGrade reports whether the mark at i ends a name or a grade: C++, C#, A+, BBB-.
func (t *Text) isGrade(i int) bool {
	k, before, next := t.at(i), t.at(i-1), t.at(i+1)
	switch {
	case k.gap != touching || next.glued() && (!k.is("+", "#") || next.class != digits || before.class == digits):
		return false
	case k.is("+"):
		return before.alnum() || before.is("+")
	case k.is("#"):
		return before.class == letters && len(before.text) == 1
	}
	short := before.upper() && len(before.text) <= 3 || before.is("0", "rh") && !before.bound
	return k.is("-") && short && !conjunctions[next.text] && !next.tight("-")
}

// find returns the runs of whole words whose keys, in a row, are key.
func (x *wordIndex) find(key string) (runs [][2]int) {
	for _, offset := range x.finder.all(key) {
		if from, ok := slices.BinarySearch(x.starts, offset); ok {
			if to, ok := slices.BinarySearch(x.starts, offset+len(key)); ok {
				runs = append(runs, [2]int{from, to})
			}
		}
	}
	return runs
}

// passage is a run of a text's words.
type passage struct {
	*Text
	words []word
}

func (t *Text) passage(from, to int) passage { return passage{t, t.words().words[from:to]} }

func (t *Text) whole() passage { return passage{t, t.words().words} }

func (p passage) slice(from, to int) passage { return passage{p.Text, p.words[from:to]} }

func (p passage) token(n int) *token { return p.at(p.words[n].token) }

func (p passage) first() int { return p.words[0].token }

func (p passage) last() int { return p.words[len(p.words)-1].token }

func (p passage) key() string {
	var key strings.Builder
	for _, w := range p.words {
		key.WriteString(w.key)
	}
	return key.String()
}

// seam is what stands between two words.
type seam struct {
	marks string
	gap   gap
}

// seam returns what stands before the n-th word.
func (p passage) seam(n int) seam { return p.between(p.words[n-1].token, p.words[n].token) }

func (t *Text) between(before, after int) seam {
	s := seam{marks: t.join(before+1, min(after, before+32))}
	for i := before + 1; i <= min(after, before+32); i++ {
		s.gap = max(s.gap, t.at(i).gap)
	}
	if from, to := t.at(before).end, t.at(after).start; s.gap < newLine && to-from > 2 &&
		looseStars.MatchString(t.source[from:min(to, from+maxMasked)]) {
		s.marks += "**" // They are no tokens, but no emphasis either.
	}
	return s
}

// parts reports whether the seam ends a line of an address, or an item of a list.
func (s seam) parts() bool { return s.gap >= newLine || strings.ContainsAny(s.marks, ",;:|()•·") }

// decimal reports whether the seam, between digits, is inside a number.
func (s seam) decimal() bool { return s.gap == touching && (s.marks == "." || s.marks == ",") }
