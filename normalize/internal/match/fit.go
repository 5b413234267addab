package match

import "slices"

// fit is how one name and a run of segments differ. The rules read it.
type fit struct {
	span                      // from the first token that matches to the last
	first, last           int // the segments
	shared, lacked, added bag
	found, matched        float64 // the weight that matches, of the name and of the mention
	ordered               bool
	// What it took to match some word.
	typo, initials, translated, loose bool
	// An initial may be left out, but not exchanged.
	lacksInitial, addsInitial bool
	// The words of the segments that were set aside as a department or an address.
	before, behind span
}

// align fills sims for a name, and reports whether any word matches.
func (c *candidate) align(n *name) bool {
	c.sims = cleared(c.sims, len(c.tokens)*len(n.terms))
	for i := range c.tokens {
		t, row := &c.tokens[i], c.row(n, i)
		english := t.text == "university" && t.raw == "university"
		for j, term := range n.terms {
			if row[j] = t.likeness(term.id); english && c.x.vocab.words[term.id].text == "hochschule" {
				row[j] = simTranslated
			}
		}
		if len(t.capitals) >= 2 && len(row) >= 2 && slices.Max(row) < simTypo && len(c.tokens) <= maxShortTokens {
			alignInitials(t, n, row)
		}
	}
	return slices.ContainsFunc(c.sims, func(sim float32) bool { return sim > 0 })
}

// row returns the likeness of a token to each term of the current name.
func (c *candidate) row(n *name, i int) []float32 { return c.sims[i*len(n.terms):][:len(n.terms)] }

// alignInitials matches an acronym with the first words of a name, if it spells them.
func alignInitials(t *token, n *name, row []float32) {
	if inOrder(t.capitals, n.initials) < min(2, len(t.capitals)-1) {
		return
	}
	var spelled []string
	for _, w := range scan(n.text) {
		spelled = append(spelled, fold(w.text))
	}
	count := max(spells(t.capitals, spelled), spells(t.raw, spelled))
	for j, term := range n.terms {
		if count >= 2 && int(term.word) < count {
			row[j] = simInitials
		}
	}
}

// judge scores the current name against the segments from first to last.
func (c *candidate) judge(n *name, first, last int) scored {
	run := span{c.segments[first].from, c.segments[last].to}
	if c.anchor(n, c.segments[first].span) < 0 || c.anchor(n, c.segments[last].span) < 0 {
		return scored{}
	}
	f := &c.fit
	*f = fit{first: first, last: last, ordered: true, shared: f.shared[:0], lacked: f.lacked[:0], added: f.added[:0]}
	c.pair(f, n, run)
	if f.from >= c.segments[first].to || f.to <= c.segments[last].from {
		return scored{}
	}
	c.setAside(f, run)
	c.collectAdded(f, span{f.before.to, f.behind.from})

	s := scored{entry: c.entry, span: f.span, rank: f.matched}
	alike := !f.loose && !f.translated
	s.contains = alike && len(f.added) == 0 && !f.lacked.has(kind)
	if alike && len(f.lacked) == 0 && !f.initials && first == last && f.shared.has(kind) && f.len() > 1 &&
		f.added.count(inner) <= 1 && (f.ordered || len(f.added) == 0) {
		s.complete, s.generic = f.span, f.generic()
	}
	c.accept(&s, f)
	c.question(&s, f)
	return s
}

// anchor returns the token of a span that matches the rarest word of the name, or -1.
func (c *candidate) anchor(n *name, s span) int {
	at, best := -1, 0.0
	for i := s.from; i < s.to; i++ {
		if w := c.words[i].weight * float64(slices.Max(c.row(n, i))); w > best {
			at, best = i, w
		}
	}
	return at
}

// pair gives each word of the name the token of run that is most like it and nearest to the anchor.
func (c *candidate) pair(f *fit, n *name, run span) {
	c.used = cleared(c.used, len(c.tokens))
	anchor, previous := c.anchor(n, run), -1
	distance := func(i int) int { return max(i-anchor, anchor-i) }
	f.from = run.to
	opened := false
	for j, term := range n.terms {
		at, sim := -1, float32(0)
		for i := run.from; i < run.to; i++ {
			s := c.row(n, i)[j]
			if s == 0 || c.used[i] > 0 && s != simInitials || s == simTranslated && slices.Max(c.row(n, i)) == 1 {
				continue
			}
			if s > sim || s == sim && (at < previous || distance(i) < distance(at)) {
				at, sim = i, s
			}
		}
		v := &c.x.vocab.words[term.id]
		w := c.describe(term.id, v.text, v.class|term.class)
		if w.class&proper != 0 && !opened {
			w.class, opened = w.class|head, true
		}
		if at < 0 {
			c.lack(f, w, n.terms[j:])
			continue
		}
		c.used[at] = sim
		f.from, f.to = min(f.from, at), max(f.to, at+1)
		f.ordered, previous = f.ordered && at >= previous, at
		f.found += w.weight * float64(sim)
		switch {
		case sim == simTranslated:
			f.translated = true
		case sim < simTypo:
			f.loose = true
		case sim == simInitials:
			f.initials, w.class = true, w.class&(kind|academic) // A letter is no evidence of a word.
		case sim == simTypo:
			f.typo, w.class = true, w.class&(kind|academic)
		}
		f.shared = append(f.shared, w)
	}
}

// lack notes a word of the name that the mention does not have, unless it says nothing of its own.
func (c *candidate) lack(f *fit, w word, rest []term) {
	t := rest[0]
	if slices.Contains(c.entry.city, t.id) {
		if c.inCity && f.shared.has(uncommon) {
			return // The city stands elsewhere in the address.
		}
		w.class, w.weight = w.class&subtitle|home, w.weight/2
	}
	// A long name may start or end with its own acronym, but in "ABC an der TU X" that is all it has.
	edge := len(f.shared) > 1 || len(rest) > 3 && rest[1].word == t.word+1 &&
		!slices.ContainsFunc(rest[:4], func(t term) bool { return t.class&(filler|bracketed) != 0 })
	ownAcronym := edge && slices.ContainsFunc(c.entry.names, func(id int32) bool {
		return c.x.names[id].acronym && c.x.names[id].terms[0].id == t.id
	})
	f.lacksInitial = f.lacksInitial || w.class&initial != 0
	if w.class&filler != 0 || w.class&label == 0 && (w.class&bracketed != 0 || ownAcronym || f.shared.names(w.text)) {
		return
	}
	if len(f.shared) == 0 {
		w.class |= leading
	}
	f.lacked = append(f.lacked, w)
}

// setAside finds a department before a whole name, and a department or an address behind it.
func (c *candidate) setAside(f *fit, run span) {
	f.before, f.behind = span{run.from, run.from}, span{run.to, run.to}
	if !f.shared.has(kind) || len(f.lacked) > 0 || f.translated || f.last > f.first && !f.ordered ||
		c.unexplained(run).names("hospital", "campus") { // These are institutions of their own.
		return
	}
	if before := c.words[run.from:f.from]; f.academic() && before.has(unit) && !before.has(academic) {
		// The last word before the name must not be able to start another name.
		last := before[len(before)-1].class
		closed := c.tokens[f.from-1].after != "" && last&(place|modifier) == 0 && c.inCity
		if c.tokens[f.from].after != "" || last&(known|modifier) == known && len(before) > 1 || closed {
			f.before.to = f.from
		}
	}
	behind := c.words[f.to:run.to]
	if len(behind) == 0 || c.tokens[f.to].after != "" || behind.has(academic) {
		return
	}
	next := behind[0]
	part := f.academic() && behind.has(unit) && (next.class&unit != 0 || next.class&(place|kind|label) == 0)
	address := c.local[f.to] && !behind.has(kind) || isPostcode(next.text) && len(behind) > 1
	if part || address {
		f.behind.from = f.to
	}
}

// collectAdded notes the tokens of a span that neither the name nor its entry accounts for.
func (c *candidate) collectAdded(f *fit, s span) {
	for i := s.from; i < s.to; i++ {
		w := c.words[i]
		otherName := c.named[i] && (w.class&(kind|modifier|label) == 0 || w.class&academic != 0 && f.academic())
		switch {
		case c.used[i] > 0:
			f.matched += w.weight * float64(c.used[i])
		case c.local[i] || c.acronym[i] || otherName:
			f.matched += w.weight / 2
		case w.class&filler != 0:
			f.addsInitial = f.addsInitial || w.class&initial != 0
		default:
			if i < f.from {
				w.class |= leading
			} else if i < f.to {
				w.class |= inner
			}
			w.text = c.tokens[i].raw
			f.added = append(f.added, w)
		}
	}
}
