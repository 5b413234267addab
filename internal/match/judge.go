package match

import (
	"regexp"
	"slices"
	"strings"
)

// maxTownEntries is the most entities that a town has where "the university" is plain.
const maxTownEntries = 20

// fit is how a name and a run of segments differ.
type fit struct {
	from, to       int      // the first matched token, and behind the last
	found, missing float64  // weight of the name's words
	extra          float64  // weight of the tokens that nothing accounts for
	proper, places int      // matched words that are proper names, or places
	others         int      // matched words that are neither common nor places
	common         int      // matched common words, kinds aside
	lacks, adds    class    // of the words that are missing, and extra
	addedAs        []string // the concepts of added
	addsWords      bool     // not all that is added is an acronym
	addsLate       bool     // a word is added behind the start of the name
	lacked, added  []string
	lacksProper    int
	addsProper     int
	addsPlace      bool
	lacksPlace     bool
	kinds          class // of the matched kinds of institution
	kin, typo      bool
	initials       bool
	loose          bool
	ordered        bool
	unit           bool // the name is that of no university
	opens          bool // the first proper word of the name matches
	inside         bool // an extra word stands within the name
	lacksLate      bool // a missing word stands behind the kind of institution
	trimmed        bool // words around the name were set aside
}

// measure compares the current name with the tokens from one to another.
func (c *candidate) measure(n *name, from, to int) (f fit) {
	c.used = cleared(c.used, len(c.tokens))
	f.from, f.ordered = to, true
	anchor := c.anchor(n, from, to)
	if anchor < 0 {
		return f
	}
	previous := -1
	for j, term := range n.terms {
		w := &c.x.vocab.words[term.id]
		at, sim := -1, float32(0)
		for i := from; i < to; i++ {
			s := c.sims[i*len(n.terms)+j]
			if s == 0 || c.used[i] > 0 && s != simInitials && (s < 1 || w.class&known == 0) || s == simKin && c.namedHere(n, i) {
				continue
			}
			if s > sim || s == sim && c.distance(i, anchor) <= c.distance(at, anchor) {
				at, sim = i, s
			}
		}
		weight := c.weight(term.id, w.class, w.text)
		if at < 0 {
			c.lack(&f, n, j, weight)
			continue
		}
		c.used[at] = max(c.used[at], sim)
		for _, i := range [...]int{at - 1, at + 1} { // the other half of a split word
			if sim == simSpelling && i >= from && i < to && c.sims[i*len(n.terms)+j] == simSpelling {
				c.used[i] = sim
			}
		}
		f.from, f.to = min(f.from, at), max(f.to, at+1)
		f.ordered, previous = f.ordered && at >= previous, at
		f.found += weight * float64(sim)
		f.missing += weight * float64(1-sim)
		f.kinds |= w.class & (kind | academic)
		switch {
		case sim == simKin && w.class&kind != 0:
			f.kin = true
		case sim < simTypo:
			f.loose = true
		case sim == simInitials:
			f.initials = true
		case sim == simTypo:
			f.typo = true
		case w.class&known != 0:
			if w.class&(kind|filler) == 0 {
				f.common++
			}
		case c.proper(term.id):
			f.proper++
			f.opens = f.opens || f.lacksProper == 0
		case w.class&place != 0 || w.cities > 0:
			f.places++
		case len(w.text) > 1:
			f.others++
		}
	}
	f.unit = f.kinds&academic == 0
	return f
}

// anchor returns the token that matches the rarest word of the name, or -1.
func (c *candidate) anchor(n *name, from, to int) int {
	at, best := -1, 0.0
	for i := from; i < to; i++ {
		if w := c.weights[i] * float64(slices.Max(c.sims[i*len(n.terms):][:len(n.terms)])); w > best {
			at, best = i, w
		}
	}
	return at
}

func (c *candidate) distance(i, anchor int) int { return max(i-anchor, anchor-i) }

func (c *candidate) namedHere(n *name, i int) bool {
	return slices.Max(c.sims[i*len(n.terms):][:len(n.terms)]) == 1
}

// lack notes a word of the name that the mention does not have.
func (c *candidate) lack(f *fit, n *name, j int, weight float64) {
	id, optional := n.terms[j].id, n.terms[j].optional
	w := &c.x.vocab.words[id]
	own := slices.Contains(c.entry.city, id)
	repeated := slices.ContainsFunc(n.terms[:j], func(t term) bool { return t.id == id })
	if optional || w.class&filler != 0 || len(w.text) == 1 && !hasDigit(w.text) || repeated || own && c.inCity && f.found > 0 && c.cityFollows(f) || c.isOwnAcronym(n, id) {
		f.missing += 0.2
		return
	}
	if own {
		weight /= 2
	}
	f.missing += weight
	f.lacks |= w.class
	f.lacksLate = f.lacksLate || f.kinds != 0
	f.lacked = append(f.lacked, w.text)
	switch {
	case own:
	case w.class&place != 0 || w.class == 0 && w.cities > 0:
		f.lacksPlace = true
	case w.class == 0:
		f.lacksProper++
	}
}

// cityFollows reports whether the name is more than a kind of institution, so
// that its city may stand elsewhere in the address.
func (c *candidate) cityFollows(f *fit) bool { return f.proper+f.others > 0 }

func (c *candidate) isOwnAcronym(n *name, id int32) bool {
	return (len(n.terms) > 3 || len(n.terms) == 3 && n.terms[2].id == id) && slices.ContainsFunc(c.entry.names, func(other int32) bool {
		o := &c.x.names[other]
		return o.acronym && len(o.terms) == 1 && o.terms[0].id == id
	})
}

// surroundings returns the tokens that count for a match: from and to, less a
// department before the name and a department or address behind it.
func (c *candidate) surroundings(f *fit, from, to int) (int, int) {
	if f.kinds&kind == 0 || len(f.lacked) > 0 || f.kin {
		return from, to
	}
	var before class
	for _, t := range c.tokens[from:f.from] {
		before |= t.class
	}
	if c.unexplained(segment{from: from, to: to}, "hospital", "campus") {
		return from, to // These are institutions of their own.
	}
	if start := &c.tokens[f.from]; before&unit != 0 && before&academic == 0 && !f.unit {
		last := &c.tokens[f.from-1]
		if start.joined || last.class&known != 0 && (last.class&modifier == 0 || last.joined && f.from-from > 1 && start.class&academic == 0 && c.inCity) ||
			last.joined && last.class == 0 && !c.isPlace(last) && c.inCity {
			from, f.trimmed = f.from, true
		}
	}
	if f.to < to {
		next := &c.tokens[f.to]
		var after class
		for _, t := range c.tokens[f.to:to] {
			after |= t.class
		}
		part := !f.unit && after&unit != 0 && !c.has("hospital") && (next.class&unit != 0 || !c.isPlace(next) && (next.class&kind == 0))
		address := c.local[f.to] && after&kind == 0 || hasDigit(next.raw) && (len(next.raw) > 2 || f.to+1 < to)
		if !next.joined && after&academic == 0 && (part || address) {
			to, f.trimmed = f.to, true
		}
	}
	return from, to
}

// judge scores the current name against the segments from first to last.
func (c *candidate) judge(n *name, first, last int) (scored, bool) {
	from, to := c.segments[first].from, c.segments[last].to
	f := c.measure(n, from, to)
	whole := first == 0 && last == len(c.segments)-1
	if f.found == 0 || !whole && (f.from >= c.segments[first].to || f.to <= c.segments[last].from) {
		return scored{}, false
	}
	s := scored{entry: c.entry, from: f.from, to: f.to}
	if first == last || f.ordered && len(n.terms) > 2 {
		from, to = c.surroundings(&f, from, to)
	}
	matched, located := 0.0, false
	for i := from; i < to; i++ {
		t := &c.tokens[i]
		switch used := float64(c.used[i]); {
		case used > 0:
			matched += c.weights[i] * used
			f.extra += c.weights[i] * (1 - used)
		case c.local[i] || c.acronym[i] || c.named[i] && (t.class&(kind|modifier) == 0 || t.class&academic != 0 && !f.unit):
			matched += c.weights[i] / 2
			located = located || c.local[i]
		case t.class&filler != 0 || len(t.text) == 1 && !hasDigit(t.text):
		default:
			f.extra += c.weights[i]
			f.adds |= t.class
			f.inside = f.inside || i > f.from && i < f.to
			f.added, f.addedAs = append(f.added, t.raw), append(f.addedAs, t.text)
			f.addsWords = f.addsWords || t.capitals == "" || t.class != 0
			f.addsLate = f.addsLate || i > f.from
			if c.isPlace(t) || hasDigit(t.raw) {
				f.addsPlace = true
			} else if t.class == 0 && t.capitals == "" {
				f.addsProper++
			}
		}
	}
	ofName, ofMention := f.found/(f.found+f.missing), matched/(matched+f.extra)
	s.Score = 0.88 * ofName * ofMention / (0.6*ofName + 0.4*ofMention)
	s.Score *= 0.6 + 0.4*min(matched/12, 1) // A few common words say little.
	if c.inCity {
		s.Score += 0.08
	}
	s.Score, s.rank = min(s.Score, 0.84), matched
	s.contains = len(f.added) == 0 && !f.loose && !f.kin && f.lacks&kind == 0
	if len(f.lacked) == 0 && !f.loose && !f.kin && !f.typo && !f.initials && f.kinds != 0 && f.to-f.from <= len(n.terms)+1 && f.to-f.from > 1 && first == last && f.to-f.from >= len(n.terms)-1 && (f.ordered || len(f.added) == 0) {
		s.complete, s.generic = span{f.from, f.to}, f.proper+f.places+f.others == 0
	}
	c.rule(&s, &f, n, located)
	if s.Score > sure && last > first && (!f.ordered && !c.wholeSegments(first, last) || s.partial && len(c.segments) > last-first+1) {
		s.doubt(0.7, "the words of the name are scattered")
	}
	if s.Score >= 0.7 && s.complete.to == 0 && c.inCity && f.proper+f.others > 0 && f.kinds != 0 && first == last {
		s.complete = span{f.from, f.to} // as good as complete
	}
	c.weighRest(&s, first, last, f)
	return s, true
}

// wholeSegments reports whether the name accounts for every word of the segments.
func (c *candidate) wholeSegments(first, last int) bool {
	for i := c.segments[first].from; i < c.segments[last].to; i++ {
		if c.used[i] == 0 && !c.local[i] && !c.acronym[i] && !c.named[i] {
			return false
		}
	}
	return true
}

// rule lifts the score above sure if a rule explains every difference, and gives the reason.
func (c *candidate) rule(s *scored, f *fit, n *name, located bool) {
	lacks, adds := len(f.lacked) > 0, len(f.added) > 0
	switch {
	case lacks && adds:
		s.Reason = "the mention has " + quoted(f.added) + " and lacks words of the name"
	case adds:
		s.Reason = "the mention adds " + quoted(f.added)
	case lacks:
		s.Reason = "the mention lacks words of the name"
	case f.kin:
		s.Reason = "the kind of institution differs"
	default:
		s.Reason = "the words are alike"
	}
	switch {
	case !c.trusts(f, n, located):
	case !lacks && !adds && f.initials:
		s.Score, s.Reason = 0.925, "its initials, with its place or a word of its name"
	case !lacks && !adds:
		s.Score, s.Reason = 0.95, "the same words"
		if f.kin || f.typo {
			s.Score, s.Reason = 0.92, "the same words, but for a translation or a typo"
		} else if f.trimmed {
			s.Score, s.Reason = 0.94, "the name, within a longer text"
		}
		if f.ordered {
			s.Score += 0.03
		}
	case f.kin || f.typo && f.proper == 0:
	case c.germanic() && c.inCity && f.kinds != 0 && (f.common > 0 || f.unit) && only(f.lacked, "state", "city") && only(f.addedAs, "state", "city"):
		s.Score, s.Reason = 0.915, "the same words, but for who funds it"
	case f.initials && f.proper == 0 && (adds || !c.germanic() || f.lacksProper < len(f.lacked) || !f.lacksLate || f.common+f.others > 0):
	case !adds && c.upgraded(f):
		s.Score, s.Reason = 0.915, "the Hochschule of that city"
	case !adds && c.shortens(f):
		s.Score, s.Reason, s.partial = 0.91, "a short form of the name", true
	case !lacks && c.extends(f):
		s.Score, s.Reason, s.partial = 0.91, "the name, with "+quoted(f.added)+" added", true
	}
	if s.Score > sure && c.inCity && f.places == 0 {
		s.Score += 0.015
	}
	if s.Score <= sure && (f.adds&(kind|modifier) != 0 || f.lacks&(kind|modifier) != 0) {
		s.Score *= 0.9
	}
}

func (c *candidate) germanic() bool {
	return slices.Contains([]string{"", "DE", "AT", "CH", "LI", "LU"}, c.entry.country)
}

// trusts reports whether the words that match are evidence enough, where they are not spelled the same.
func (c *candidate) trusts(f *fit, n *name, located bool) bool {
	switch {
	case f.loose:
		return false
	case f.kin && f.proper < 2 && (!c.germanic() || f.proper == 0 && (f.common == 0 || !c.inCity || f.common == 1 && c.has("technical"))):
		return false // A city may have both a university and a Hochschule.
	case f.typo && f.proper+f.others+f.common == 0 && !c.longTypo() && !located && (f.places == 0 || !c.inCity):
		return false
	case f.initials && f.proper == 0 && !c.inCity:
		return false
	case c.german && !c.germanic() && c.inCity && f.proper+f.others == 0 && !strings.Contains(n.text, "ä") && c.hasNamesake():
		return false
	case f.common+f.proper+f.others == 0 && c.tokens[f.to-1].after == "in" && !strings.Contains(n.text, " in "):
		return false // "Hochschule in München" describes, and does not name.
	case !f.ordered && f.proper < 2 && (f.places == 0 || f.common == 0) && !c.inCity && len(c.countries) == 0 && !c.germanic() && c.sameLanguage(n):
		return false // Miami University is not the University of Miami.
	}
	return true
}

// hasNamesake reports whether a German-speaking city has the name of the entry's.
func (c *candidate) hasNamesake() bool {
	ids := c.x.vocab.words[c.entry.city[0]].names
	return slices.ContainsFunc(ids[:min(len(ids), maxVisits)], func(id int32) bool {
		e := c.x.names[id].entry
		return e.City == c.entry.City && (e.country == "DE" || e.country == "AT" || e.country == "CH")
	})
}

func (c *candidate) sameLanguage(n *name) bool {
	return strings.Contains(n.text, "University") && slices.ContainsFunc(c.tokens, func(t token) bool { return t.raw == "university" })
}

// regional finds adjectives such as "ostbayerische", as stems.
var regional = regexp.MustCompile(`^(nord|sud|ost|west|ober|nieder).*isch$`)

// upgraded reports whether "Hochschule X" meets "Technische Hochschule X", which
// many a Fachhochschule has become, or the same with a region in front.
func (c *candidate) upgraded(f *fit) bool {
	return c.germanic() && c.inCity && c.has("hochschule") && !f.lacksLate &&
		!slices.ContainsFunc(f.lacked, func(w string) bool { return w != "technical" && !regional.MatchString(w) })
}

// shortens reports whether the mention leaves out only what people do leave out.
func (c *candidate) shortens(f *fit) bool {
	local := c.germanic() && c.inCity && f.kinds != 0 && f.lacks&kind == 0
	switch {
	case f.lacksPlace:
		return false
	case local && f.lacks&modifier == 0 && f.common == 0 && f.proper == 0 && c.has("university"):
		return !f.lacksLate && c.inTown() // without its patron
	case local && (f.common > 0 || f.initials) && f.lacksProper == len(f.lacked):
		return true
	case f.proper > 0 && c.inCity && len(c.tokens) > 1 && (f.kinds == 0 || f.lacks&kind == 0):
		return f.unit || c.germanic() || f.lacks&modifier == 0 && f.lacksProper == 0
	case f.lacks&kind != 0:
		return false
	case f.lacks&^place == 0 && f.lacksProper == 0: // without its city
		return f.proper > 0 && f.found > 10 && (c.germanic() || !f.unit)
	}
	// Abroad, a name that is cut short is too often that of a namesake.
	if c.germanic() {
		return f.proper > 1 || f.proper > 0 && f.kinds != 0 && f.lacks&modifier == 0 && f.opens
	}
	return f.proper > 1 && f.lacks&modifier == 0 && len(f.lacked) <= 1
}

// extends reports whether the mention adds only words that make no other name of it.
func (c *candidate) extends(f *fit) bool {
	if !f.addsWords && !f.addsPlace && !f.inside && f.ordered && f.to-f.from >= 4 && len(f.added) == 1 {
		return !c.hasBranches()
	}
	if c.germanic() && c.inCity && !f.unit && c.has("university") && len(f.added) >= 2 && !f.addsLate && f.adds&known == 0 {
		return c.inTown() // with its patron
	}
	return !f.addsPlace && f.adds&(kind|unit|modifier) == 0 && f.extra < f.found && (f.addsProper == 0 || c.inCity) &&
		(f.proper > 1 && (f.unit || !f.inside) || f.proper > 0 && f.kinds != 0 && f.unit && !f.inside)
}

func (c *candidate) inTown() bool { return c.x.vocab.words[c.entry.city[0]].cities <= maxTownEntries }

// only reports whether all words are among the allowed.
func only(words []string, allowed ...string) bool {
	return !slices.ContainsFunc(words, func(w string) bool { return !slices.Contains(allowed, w) })
}

func (c *candidate) has(concept string) bool {
	return slices.ContainsFunc(c.tokens, func(t token) bool { return t.text == concept })
}

// longTypo reports whether the misspelled word is too long to be another name by chance.
func (c *candidate) longTypo() bool {
	for i, sim := range c.used {
		if sim == simTypo && len(c.tokens[i].raw) < 9 {
			return false
		}
	}
	return true
}

// weighRest looks at the segments around a match for reasons to doubt it.
func (c *candidate) weighRest(s *scored, first, last int, f fit) {
	var units, unknown, elsewhere, institution, address, otherCity bool
	rest := 0.0
	for k, seg := range c.segments {
		if k >= first && k <= last {
			continue
		}
		var left class
		proper, places := false, false
		for i := seg.from; i < seg.to; i++ {
			if t := &c.tokens[i]; !c.local[i] && !c.acronym[i] && !c.named[i] && t.class&filler == 0 {
				left |= t.class
				rest += c.weights[i]
				places = places || c.isPlace(t)
				proper = proper || t.class&known == 0 && (t.capitals == "" || len(c.tokens) < 4)
			}
		}
		otherCity = otherCity || k > last && c.isCity(seg)
		switch {
		case (seg.country < seg.to || seg.digits) && left&kind == 0:
			address = true
			elsewhere = elsewhere || places && k == last+1
		case seg.class&academic != 0 && (proper || f.unit && left&academic != 0):
			institution = true
		case c.unexplained(seg, "hospital", "foundation", "academy", "society", "museum", "council", "association"), c.unexplained(seg, "campus") && !c.inCity:
			institution = true
		case left&unit != 0:
			units = true
		case left&kind != 0 && left&academic == 0 && len(c.segments) == 2:
			institution = true
		case places:
			elsewhere = elsewhere || k == last+1
		case proper:
			unknown = unknown || k == last+1 || len(c.segments) == 2
		}
	}
	housed := c.inCity && (f.places == 0 || c.cityRepeated(s)) // The city is more than a word of the name.
	generic := f.proper+f.places+f.others == 0 && !f.initials
	switch {
	case s.Score <= sure:
		s.Score *= 1 - 0.25*rest/(rest+s.rank+1)
	case generic && !c.inCity && (f.common < 2 || (rest > 0 || f.trimmed) && (f.unit || len(c.countries) == 0)):
		s.doubt(0.6, "many institutions have such a name, and nothing shows its city")
	case generic && f.unit && institution:
		s.doubt(0.7, "a part of another institution may have this name")
	case institution, units && f.unit && c.isUmbrella(s):
		s.doubt(0.84, "the mention names another institution too")
	case f.kinds == 0 && rest > 0 && !f.initials && (f.proper+f.others == 0 || !c.inCity && s.to-s.from < 3):
		s.doubt(0.6, "only a word or two of the mention fit")
	case s.partial && !c.inCity && (units || elsewhere || unknown):
		s.doubt(0.8, "part of the name fits, and nothing shows its city")
	case !c.inCity && (otherCity && (f.places == 0 || len(c.countries) == 0) || f.places == 0 && (elsewhere || unknown) && len(c.countries) == 0 && units):
		s.doubt(0.8, "the mention may name a namesake in another city")
	case c.inCity && c.followedByCity(s) && c.hasBranches() && c.isSystem():
		s.doubt(0.8, "the mention may name a campus of this system")
	case (elsewhere || unknown && !c.inCity) && !housed && !units && !address && f.proper < 2,
		(elsewhere || unknown || f.trimmed || rest > 0 && !units && !address) && !housed && c.hasBranches():
		s.doubt(0.8, "the mention may name another campus")
	}
}

// isCity reports whether a segment is the city of some entry, perhaps with a postcode.
func (c *candidate) isCity(seg segment) bool {
	found := false
	for _, t := range c.tokens[seg.from:seg.country] {
		if hasDigit(t.raw) {
			continue
		}
		if found = t.id >= 0 && c.x.vocab.words[t.id].cities > 0 && !isRegion(t.raw); !found {
			break
		}
	}
	return found
}

// isUmbrella reports whether the match is of a kind whose institutes count by themselves.
func (c *candidate) isUmbrella(s *scored) bool {
	return slices.ContainsFunc(c.tokens[s.from:s.to], func(t token) bool {
		return slices.Contains([]string{"academy", "society", "association", "council", "ministry"}, t.text)
	}) && c.unexplained(segment{to: s.from}, "institute", "center", "laboratory")
}

func (c *candidate) followedByCity(s *scored) bool { return s.to < len(c.tokens) && c.local[s.to] }

func (c *candidate) isSystem() bool { return strings.HasSuffix(c.entry.Name, "System") }

// unexplained reports whether a segment has one of the concepts, and the entry's names do not.
func (c *candidate) unexplained(seg segment, concepts ...string) bool {
	for i := seg.from; i < seg.to; i++ {
		if !c.named[i] && slices.Contains(concepts, c.tokens[i].text) {
			return true
		}
	}
	return false
}

// cityRepeated reports whether the entry's city stands outside the matched name.
func (c *candidate) cityRepeated(s *scored) bool {
	for i := range c.tokens {
		if (i < s.from || i >= s.to) && c.tokens[i].id == c.entry.city[0] {
			return true
		}
	}
	return false
}

// hasBranches reports whether the entry's name starts the names of other entries.
func (c *candidate) hasBranches() bool {
	return slices.ContainsFunc(c.entry.names, func(id int32) bool { return c.startsOthers(&c.x.names[id]) })
}

func (c *candidate) startsOthers(n *name) bool {
	if len(n.terms) < 2 {
		return false
	}
	rarest := slices.MinFunc(n.terms, func(a, b term) int { return len(c.x.vocab.words[a.id].names) - len(c.x.vocab.words[b.id].names) })
	ids := c.x.vocab.words[rarest.id].names
	for _, id := range ids[:min(len(ids), maxVisits)] {
		o := &c.x.names[id]
		if o.entry != c.entry && len(o.terms) > len(n.terms) && o.entry.City != c.entry.City &&
			slices.EqualFunc(o.terms[:len(n.terms)], n.terms, func(a, b term) bool { return a.id == b.id }) &&
			c.x.vocab.words[o.terms[len(n.terms)].id].class&known == 0 {
			return true
		}
	}
	return false
}
