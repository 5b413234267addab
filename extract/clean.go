package extract

import (
	"context"
	"slices"
	"strings"

	"github.com/assay/assay/internal/input/mention"
)

// cleaning is a value as phase two would have it.
type cleaning struct {
	claim
	value *node
}

// clean puts in the cleaned values that are another spelling of the raw ones, and pass the
// same checks. Nonsense is ignored. If the judge names another value, or its
// spelling fails a check, the raw value stays and needs review.
func (r *run) clean(ctx context.Context, cleanings []cleaning) {
	var done []claim
	spots := map[*node]spot{}
	for _, c := range cleanings {
		text := scalarText(c.value)
		value := scalar(text)
		if c.raw[0] != '"' {
			value = parseTree([]byte(text))
		}
		if c.value.delim != 0 || c.echoes(text) {
			continue
		}
		if value.delim != 0 || value.absent() { // It has the wrong type, but may spell a rival.
			if c.facts.value != nil && c.isRival(mention.Value{Text: text}) {
				c.facts.badCleaning = "the cleaned value " + string(c.value.json()) + " has the wrong type"
			}
			continue
		}
		raw := c.raw
		c.raw = value.raw
		field := r.answers[c.slot.Name].value
		fits := c.slot.allows(field) && r.decode(r.unwrap(object(c.slot.Name, field))) == nil
		s, respelled := c.respells(value)
		switch {
		case fits && (r.opts.NoEvidence || respelled):
			done, spots[c.node] = append(done, c.claim), s
		case c.facts.value != nil && !c.isRival(c.typed(value)), c.facts.value == nil && !fits:
			c.raw = raw
		case !fits:
			c.revert("does not fit the schema")
		default:
			c.revert("is another value")
		}
	}
	if len(done) == 0 {
		return
	}
	rejected := r.verify(ctx, r.answers)
	for _, c := range done {
		if rejected != nil {
			c.revert("fails a check: " + cause(rejected).Error())
		} else if s := spots[c.node]; s.view != nil &&
			(c.facts.evidence == unsupported && !c.part.partial || c.facts.evidence == stated) {
			c.facts.evidence, c.facts.spot = standingOf(s.at), s
		}
	}
}

func (c claim) revert(why string) {
	c.facts.badCleaning = "the cleaned value " + string(c.raw) + " " + why
	c.raw = c.finding.Raw
}

// fillers are what a judge writes when it has nothing to clean.
var fillers = strings.Fields(`high medium low insufficient none nil n/a na - ok okay same unchanged valid correct
	string value cleaned unknown`)

// echoes reports whether a cleaned value only repeats a word of the question, such as the field's path.
func (c claim) echoes(text string) bool {
	text = strings.ToLower(strings.Trim(text, " ./"))
	path := strings.ToLower(c.path)
	return text == path[1:] || text == "value"+path ||
		text == path[strings.LastIndex(path, "/")+1:] && !isDigits(text) ||
		slices.Contains(fillers, text) && (c.facts.value == nil || len(c.facts.value.Choices) == 0) ||
		c.raw[0] == '"' && (text == "true" || text == "false")
}

func isDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

// typed returns a cleaned value with the type of the raw one.
func (c claim) typed(cleaned *node) mention.Value {
	v := *c.facts.value
	v.Text = scalarText(cleaned)
	return v
}

// respells reports whether a cleaned value stands for the same mention as the raw one, and returns its place.
func (c claim) respells(cleaned *node) (spot, bool) {
	old := c.facts.spot
	if c.facts.value == nil { // A summary may be reworded, but a class or a flag has one spelling.
		return spot{}, c.finding.Raw[0] == '"' && cleaned.raw[0] == '"' &&
			strings.Contains(parseTree(c.finding.Raw).text(), " ")
	}
	if old.view == nil {
		return spot{}, false
	}
	want := c.typed(cleaned)
	for _, p := range old.within(old.locate(want), old.quote.Start, old.quote.End) {
		s := spot{old.view, old.quote, p}
		if c.facts.evidence != unsupported {
			same := mention.Same(*c.facts.value, want) ||
				c.facts.value.Kind() == mention.Words && len(want.Choices) == 0 && c.keepsGist(want.Text)
			if same && p.Start < old.at.End && old.at.Start < p.End && p.Support >= old.at.Support {
				return s, true
			}
		} else if old.isOnly(p, *c.facts.value, want) {
			return s, true
		}
	}
	return spot{}, false
}

// keepsGist reports whether a cleaned text, if it is a part of the raw one, leaves out no negation and is
// more than one of its lesser words. A field that tells the judge how to clean may ask for such a word.
func (c claim) keepsGist(cleaned string) bool {
	raw := mention.Read(c.facts.value.Text, mention.Locale{})
	if len(raw.Locate(mention.Value{Text: cleaned})) == 0 {
		return true
	}
	affirmed := raw.Locate(mention.Value{Text: cleaned, Choices: []string{cleaned}})
	return len(affirmed) > 0 && affirmed[0].Support == mention.States &&
		(c.slot.Validate != "" || c.traits.field != nil && c.traits.field.Validate != "" ||
			strings.Contains(cleaned, " ") || 2*len(cleaned) > len(c.facts.value.Text))
}

// isOnly reports whether a place in a quote is the only one that a raw value, which
// the quote does not state, can have meant: "1,5 Mio." for 1.5.
func (s spot) isOnly(p mention.Place, raw, cleaned mention.Value) bool {
	if p.Kind == mention.Words {
		rawText, cleanedText := strings.ToLower(raw.Text), strings.ToLower(cleaned.Text)
		return strings.Contains(rawText, cleanedText) || strings.Contains(cleanedText, rawText)
	}
	return !slices.ContainsFunc(s.read().Between(s.quote.Start, s.quote.End), func(m mention.Mention) bool {
		return m.Kind == p.Kind && m.Start != p.Start
	})
}

// isRival reports whether a cleaned value is another answer, and not a respelling or nonsense:
// it is of the raw value's kind, or one of the field's choices, or stands in the document.
func (c claim) isRival(cleaned mention.Value) bool {
	raw := *c.facts.value
	switch kind := raw.Kind(); {
	case mention.Same(raw, cleaned):
		return false
	case len(raw.Choices) > 0:
		return slices.Contains(raw.Choices, cleaned.Text)
	case kind != mention.Words:
		return cleaned.Kind() == kind
	}
	old := c.facts.spot.at
	places := c.part.anywhere(cleaned)
	overlaps := func(s spot) bool { return s.at.Start < old.End && old.Start < s.at.End }
	return len(places) > 0 && (!slices.ContainsFunc(places, overlaps) || !c.keepsGist(cleaned.Text))
}
