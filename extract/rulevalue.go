package extract

import (
	"github.com/assay/assay/internal/input/mention"
)

// valueOf returns what a rule has matched as a value of the field, or nil if it is none. A number or
// a date is read whole and by the document's conventions, even if the pattern leaves out a sign or scale.
func (fd *finder) valueOf(m match, text *source) *node {
	value := fd.one.convert(m.text)
	if value != nil {
		value.facts.evidence = stated
	}
	if fd.kind == "" || m.Meta != "" || m.value == (mention.Span{}) {
		return value
	}
	found := text.read().Between(m.value.Start, m.value.End)
	if len(found) != 1 || found[0].Kind != fd.kind {
		if len(found) == 0 && text.read().Struck(m.value.Start, m.value.End) {
			return nil
		}
		return value
	}
	whole := found[0]
	held := m.value.Start <= whole.Figures.Start && whole.Figures.End <= m.value.End
	switch {
	case whole.Doubt != "" && value != nil:
		value.facts.evidence, value.facts.spot.at.Doubt = open, whole.Doubt
	case whole.Doubt != "":
	case !held && value != nil:
		value.facts.evidence = unsupported
	case value != nil && mention.Same(mention.Value{Text: scalarText(value), Format: "decimal"},
		mention.Value{Text: whole.Value, Format: "decimal"}): // It keeps its places after the point.
	case held:
		if value = fd.one.convertRead(whole); value != nil {
			fd.one.setFormats(value)
			value.facts.evidence = stated
		}
	}
	return value
}

// convertRead returns a mention as a value of the field, or nil.
func (s *slot) convertRead(m mention.Mention) *node {
	if number := parseTree([]byte(m.Value)); m.Kind == mention.Number && !number.absent() && s.allows(number) {
		return number
	}
	if text := scalar(m.Value); s.allows(text) {
		return text
	}
	return nil
}

// mentionKind returns Number or Date if a schema asks for one, or else "".
func (p *plan) mentionKind(schema *node) mention.Kind {
	for _, s := range p.alternatives(schema) {
		for _, typ := range append([]*node{s.get("type"), s.get("format")}, s.get("type").list()...) {
			switch typ.text() {
			case "number", "integer", "decimal":
				return mention.Number
			case "date":
				return mention.Date
			}
		}
	}
	return ""
}
