package mention

import (
	"regexp"
	"slices"
	"strings"
)

// verdict is how far a place bears out a value, and why no further.
type verdict struct {
	support Support
	doubt   string
}

var stated, refuted = verdict{support: States}, verdict{}

func maybe(doubt string) verdict { return verdict{MayState, doubt} }

// and returns the worse of two verdicts.
func (v verdict) and(other verdict) verdict {
	if other.support < v.support {
		return other
	}
	return v
}

// locateWords finds the words of want in a row. They may be joined or split in another way; numbers may not.
func (t *Text) locateWords(want passage, regrouped bool) (places []Place) {
	if len(want.words) == 0 {
		return nil
	}
	for _, run := range t.words().find(want.key()) {
		got := t.passage(run[0], run[1])
		from, to := got.widened(want)
		v := got.agrees(want, regrouped).and(got.isWhole(want, from, to))
		if v.support > NotStated {
			places = append(places, t.place(Words, from, to, v))
		}
	}
	return places
}

// widened returns the tokens of p, with the marks that want has around its own words.
func (p passage) widened(want passage) (from, to int) {
	from, to = p.first(), p.last()+1
	for i := want.first() - 1; want.at(i).class == mark && p.at(from-1).text == want.at(i).text; i-- {
		from--
	}
	for i := want.last() + 1; want.at(i).class == mark && p.at(to).text == want.at(i).text; i++ {
		to++
	}
	return from, to
}

// caseUnits are those in which a capital is another size: mW and MW, Mb and MB.
var caseUnits = regexp.MustCompile(`^(?:[mMpP](?:Wh?|V|Ah?|Hz|Pa|J|N|Ω)|[kKMGT][bB])$`)

func differInCase(a, b string) bool {
	return a != b && caseUnits.MatchString(a) && caseUnits.MatchString(b) && a+b != "kBKB" && a+b != "KBkB"
}

// agrees compares two passages with the same keys in what the keys leave out.
// If regrouped is set, digits may be grouped in any way.
func (p passage) agrees(want passage, regrouped bool) verdict {
	got, wanted := p.seams(), want.seams()
	regrouped = regrouped || want.isCode() && (len(wanted.digits) == 0 || len(got.digits) == 0)
	v := stated
	for offset, n := range got.digits {
		s := p.seam(n)
		if m, ok := wanted.digits[offset]; ok {
			v = v.and(sameSeam(s, want.seam(m), p.token(n).text))
		} else if !regrouped || s.gap > newLine || s.marks == "," || strings.ContainsAny(s.marks, "*•") ||
			s.decimal() && p.inNumber(n) {
			return refuted
		}
	}
	for offset, m := range wanted.digits {
		if _, ok := got.digits[offset]; !ok && (!regrouped || want.seam(m).decimal() && want.inNumber(m)) {
			return refuted
		}
	}
	for offset, n := range got.all {
		theirs, a, b := seam{}, p.token(n), &beyond
		if m, ok := wanted.all[offset]; ok {
			theirs, b = want.seam(m), want.token(m)
		}
		if p.token(n-1).class == digits && differInCase(a.raw, b.raw) || theirs == (seam{}) && p.seam(n).hides() {
			return refuted
		}
		v = v.and(p.crosses(n, theirs, want))
	}
	switch {
	case got.accents == wanted.accents:
	case got.accents != "" && wanted.accents != "":
		return refuted
	default:
		v = v.and(maybe("its accents differ"))
	}
	return v
}

// inNumber reports whether the n-th word of p is part of a number with decimals.
func (p passage) inNumber(n int) bool {
	k := p.token(n)
	return len(k.text) != 3 && !p.at(p.words[n].token+1).tight(".", "-", "/") &&
		!p.at(p.words[n].token-3).is(".", "-", "/")
}

// seams holds a passage's words by where their keys start, for all but the first.
type seams struct {
	all, digits map[int]int
	accents     string
}

func (p passage) seams() seams {
	if len(p.words) == 1 {
		return seams{accents: p.words[0].accents}
	}
	s, offset := seams{all: map[int]int{}, digits: map[int]int{}}, 0
	for n, w := range p.words {
		if n > 0 {
			if s.all[offset] = n; p.token(n).class == digits && p.token(n-1).class == digits {
				s.digits[offset] = n
			}
		}
		offset, s.accents = offset+len(w.key), s.accents+w.accents
	}
	return s
}

// isCode reports whether p is one long identifier, whose groups mean nothing.
func (p passage) isCode() bool {
	const shortest = 7
	for n := range p.words {
		if k := p.token(n); k.class != digits && !k.isMask() && (!k.upper() || len(k.text) > 6) {
			return false
		}
	}
	return len(p.key()) >= shortest
}

// sameSeam compares what stands between the same digits in two spellings.
func sameSeam(a, b seam, after string) verdict {
	switch {
	case a.decimal() && b.decimal() && a.marks != b.marks && len(after) == 3:
		return maybe("its mark may group thousands or start decimals")
	case a.decimal() != b.decimal() && a.marks != b.marks && len(after) != 3, a.hides() && b.marks == "":
		return refuted
	}
	return stated
}

// crosses judges the seam before the n-th word of p, where the value has the seam theirs.
func (p passage) crosses(n int, theirs seam, want passage) verdict {
	s, before, after := p.seam(n), p.token(n-1), p.token(n)
	addressed := theirs.parts() || strings.ContainsAny(want.key(), "0123456789")
	switch {
	case s.gap == barrier, before.line != after.line && p.lines[before.line].table && p.lines[after.line].table &&
		!theirs.parts():
		return refuted
	case before.line != after.line && p.lines[before.line].table && len(p.lines[before.line].bars) > 2:
		return maybe("it runs over several rows of a table")
	case s.gap >= newLine && !theirs.parts() && strings.HasPrefix(s.marks, "-") &&
		p.at(p.words[n-1].token+1).gap >= newLine,
		s.gap >= newLine && strings.Contains(s.marks, "#"), s.gap == newBlock && !addressed:
		return maybe("it runs over several paragraphs")
	case theirs.marks != "" || theirs.gap >= newLine:
	case strings.ContainsAny(s.marks, ".!?;。") && s.gap > touching && len(before.text) > 3 && !before.upper() &&
		before.class == letters && after.capital() && !addressed && !titles[before.text]:
		return maybe("it runs over the end of a sentence")
	case len(p.words) == 2 && s.marks == "," && !addressed && p.goesOn(p.first()) && p.goesOn(p.last()+1):
		return refuted // In "Anna Roth, Jan Lang" there is no "Roth Jan".
	}
	return stated
}

// goesOn reports whether one space alone parts two words at a token.
func (t *Text) goesOn(i int) bool {
	return t.at(i).near() && t.at(i).class == letters && t.at(i-1).class == letters
}

// compoundEnds may follow a whole name with a hyphen: "Acme-led".
var compoundEnds = setOf(`led based owned funded backed run made built born sponsored operated certified branded
	powered geführte geführten basierte basierten eigene eigenen`)

// isWhole judges the edges of p, whose tokens are from up to to.
func (p passage) isWhole(want passage, from, to int) verdict {
	first, before, next, after := p.at(from), p.at(from-1), p.at(to), p.at(to+1)
	last := p.at(to - 1)
	switch {
	case first.bound, next.bound && (!next.is(".") || after.bound), p.isGrade(to), next.gap == touching &&
		p.markKey(to) != "" &&
		last.class == letters && strings.ContainsAny(p.markKey(to), "0123456789"):
		return refuted
	case first.gap == touching && before.tight("-", "'", "&") && p.at(from-2).class == letters &&
		first.class == letters,
		first.gap == newLine && before.tight("-") && p.at(from-2).class == letters && first.class == letters:
		return refuted
	case next.tight("-", "&") && after.class == letters && (after.gap == touching || after.gap == newLine) &&
		!compoundEnds[after.text]:
		if len(want.words) > 1 {
			return refuted
		}
		return maybe("it is the first part of a compound")
	case next.tight("-") && (after.tightDigits() || conjunctions[after.text]) && last.class == letters,
		next.is("&", "+") && next.near() && after.is("co"):
		return maybe("it is the first part of a compound")
	case p.joinsDigits(from-1) || p.joinsDigits(to),
		next.near() && next.class == digits && p.runEnd(to) == to+1 && !after.tight(",", ":") && want.isCode() &&
			(p.looseGroups(from, to) > 2 || p.looseGroups(from, to) == 2 && first.class == digits):
		return maybe("it may be a piece of a code or a range")
	case last.class == digits && len(want.words) > 1 && next.class == letters && len(next.text) == 1 &&
		(next.gap == touching || next.near() && next.text <= "h" && (after.ends() || after.is(",", ";", "."))):
		return refuted // The letter of a house number.
	case first.class == digits && first.near() && before.is("<", ">", "≤", "≥", "=") && p.markKey(from-1) != "":
		return maybe("it is a bound")
	case last.class == letters && next.tight("/") && after.glued() && units[last.text] != "" && units[after.text] != "":
		return maybe("its unit goes on")
	}
	return stated
}

// looseGroups counts the parts of some tokens that no mention holds together.
func (t *Text) looseGroups(from, to int) (n int) {
	for i := from; i < to; i++ {
		if t.at(i).alnum() && t.at(i).gap != touching && !t.at(i).bound {
			n++
		}
	}
	return n
}

// joinsDigits reports whether the mark at i, with spaces around it, may make one thing of the
// digits on its sides: "2031 / 0417", "Allee 12 - 14".
func (t *Text) joinsDigits(i int) bool {
	a, k, b := t.at(i-1), t.at(i), t.at(i+1)
	if a.class != digits || b.class != digits || !k.near() || !b.near() || a.bound || t.at(i+2).bound {
		return false
	}
	return k.is("/") && isYear(a.text) != isYear(b.text) ||
		k.is("-") && len(a.text) <= 3 && len(b.text) <= 3 && streetWord.MatchString(t.label(i-1))
}

var titles = setOf("prof dr ing med rer nat phil habil dipl jur dent pol")

// locateName finds a name with fewer titles, or with the family name first.
func (t *Text) locateName(want passage) (places []Place) {
	n := 0
	for n < len(want.words) && titles[want.words[n].key] {
		n++
	}
	name := want.slice(n, len(want.words))
	if len(name.words) < 2 || len(name.words) > 5 {
		return nil
	}
	x := t.words()
	titled := func(at int) bool {
		var own []string
		for at--; at >= 0 && titles[x.words[at].key] && len(own) < 8; at-- {
			own = append(own, x.words[at].key)
		}
		return !slices.ContainsFunc(want.words[:n], func(w word) bool { return !slices.Contains(own, w.key) })
	}
	for cut := range name.words {
		turned := name.slice(cut, len(name.words)).key() + name.slice(0, cut).key()
		for _, run := range x.find(turned) {
			got := t.passage(run[0], run[1])
			if cut == 0 && n == 0 || !titled(run[0]) || len(got.words) != len(name.words) {
				continue
			}
			if cut > 0 && !name.seam(cut).parts() && !t.isTurned(run, len(name.words)-cut) {
				continue
			}
			v := got.isWhole(name, got.first(), got.last()+1)
			for i := 1; i < len(got.words); i++ {
				v = v.and(got.crosses(i, seam{}, name))
			}
			if v.support > NotStated && len(got.seams().accents) == len(name.seams().accents) {
				places = append(places, t.place(Words, got.first(), got.last()+1, v))
			}
		}
	}
	return places
}

// isTurned reports whether a run of words stands by itself and has a comma or a cell's border before its
// n-th: "Müller, Anna", unlike "Jan Müller, Anna Roth".
func (t *Text) isTurned(run [2]int, n int) bool {
	all := t.whole()
	between := all.seam(run[0] + n)
	return (between.marks == "," || between.marks == "|" && between.gap < newLine) &&
		(run[0] == 0 || all.seam(run[0]).parts()) && (run[1] == len(all.words) || all.seam(run[1]).parts())
}

// locateAddress finds the lines of an address in order, with others between them.
func (t *Text) locateAddress(want passage) (places []Place) {
	const maxLines = 8
	var parts []passage
	for from, to := 0, 1; to <= len(want.words); to++ {
		if to == len(want.words) || want.seam(to).parts() {
			parts, from = append(parts, want.slice(from, to)), to
		}
	}
	if len(parts) < 2 || len(parts) > maxLines {
		return nil
	}
	var lines [][]Place
	for _, part := range parts {
		from, to := part.first(), part.last()
		for part.at(from-1).class == mark {
			from--
		}
		for part.at(to+1).class == mark {
			to++
		}
		written := [2]string{part.source[part.at(from).start:part.at(to).end], part.key()}
		lines = append(lines, remember(&t.memo, written, func() []Place { return t.locateWords(part, false) }))
	}
	rarest := slices.MinFunc(lines, func(a, b []Place) int { return len(a) - len(b) })
	for _, p := range preceding(lines[0], rarest, len(lines)*longestSkip+4*len(want.tokens)) {
		v := verdict{p.Support, p.Doubt}
		for _, line := range lines[1:] {
			i, _ := slices.BinarySearchFunc(line, p.to, func(q Place, token int) int { return q.from - token })
			if i == len(line) {
				v = refuted
				break
			}
			v = v.and(verdict{line[i].Support, line[i].Doubt}).and(t.skips(p.to, line[i].from))
			p.to = line[i].to
		}
		if v.support > NotStated {
			places = append(places, t.place(Words, p.from, p.to, v))
		}
	}
	return places
}

// preceding returns those of some places that start at most reach tokens before one of the others.
func preceding(places, others []Place, reach int) (near []Place) {
	for _, other := range others {
		i, _ := slices.BinarySearchFunc(places, other.from-reach, func(p Place, token int) int {
			return p.from - token
		})
		for places = places[i:]; len(places) > 0 && places[0].from <= other.from; places = places[1:] {
			near = append(near, places[0])
		}
	}
	return near
}

// longestSkip caps the tokens between two lines of an address.
const longestSkip = 30

var streetWord = regexp.MustCompile(`(?:str|straße|strasse|weg|allee|platz|gasse|ring|damm)$|^(?:street|road|avenue)$`)

// skips judges the tokens that an address leaves out.
func (t *Text) skips(from, to int) verdict {
	const short = 10
	if to-from > longestSkip || t.at(to).gap == barrier {
		return refuted
	}
	v := stated
	for i := from; i < to; i++ {
		k := t.at(i)
		switch {
		case k.gap == barrier, k.class == digits && len(k.text) >= 4 && t.at(i+1).near() && t.at(i+1).capital():
			return refuted // A postcode and its town end an address; the next line is another's.
		case to-from > short, k.is(":", ";"), streetWord.MatchString(k.text),
			k.is(".") && len(t.at(i-1).text) > 3 && !t.at(i-1).upper(), k.is("|") && t.at(from-1).line != t.at(to).line:
			v = maybe("its lines stand apart")
		}
	}
	return v
}
