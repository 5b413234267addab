package match

import "slices"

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

// touches reports whether the current name matches any token of a segment.
func (c *candidate) touches(n *name, at int) bool {
	seg := c.segments[at]
	return slices.ContainsFunc(c.sims[seg.from*len(n.terms):seg.to*len(n.terms)], func(sim float32) bool { return sim > 0 })
}

// judge scores the current name against the segments from first to last.
func (c *candidate) judge(n *name, first, last int) (scored, bool) {
	from, to := c.segments[first].from, c.segments[last].to
	whole := first == 0 && last == len(c.segments)-1
	if !whole && (!c.touches(n, first) || !c.touches(n, last)) {
		return scored{}, false
	}
	f := c.measure(n, from, to)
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
	if end := c.segments[last]; last > first && located && end.country == end.from && f.proper+f.others == 0 {
		s.doubt(0.7, "the name is pieced together from a kind of institution and the country of the address")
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
