package extract

import (
	"cmp"
	"encoding/json"
	"errors"
	"iter"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/input/mention"
)

// Rule finds a value without a model. It needs Meta, Pattern or Keywords.
type Rule struct {
	// Meta takes the value from the metadata with this key, such as
	// "og:site_name", in any case. "*.telephone" matches every key that ends
	// so, and "title" is the document's title. With Pattern or Keywords, it
	// says where they look instead of in the text. In the members of a list,
	// ".*." stands for an item's number, as in "invoice.lines.*.name".
	Meta string `json:"meta,omitempty" yaml:"meta,omitempty"`
	// Pattern is a regular expression. The value is its first group that
	// matched, or else the whole match. It sees the text in composed form (NFC),
	// with "\n" at the end of each line.
	Pattern string `json:"pattern,omitempty" yaml:"pattern,omitempty"`
	// Keywords are whole words or phrases, in any case. The value is the one found.
	Keywords []string `json:"keywords,omitempty" yaml:"keywords,omitempty"`
	// Value, if set, is the value whenever the rule matches, such as a class.
	Value string `json:"value,omitempty" yaml:"value,omitempty"`
	// Page limits the rule to pages of this type, such as "contact".
	Page string `json:"page,omitempty" yaml:"page,omitempty"`
	// Confidence is how far the host trusts the rule. Zero means unmeasured,
	// so that its values need review.
	Confidence float64 `json:"confidence,omitempty" yaml:"confidence,omitempty"`
}

// NewRules returns an extractor that needs no model: it applies the [Rule]s of
// the fields. Its results have the type of a model's, so it can be a chain's last
// tier. For a struct, fields are matched by name and their types are ignored.
// For [json.RawMessage] or map[string]any, they define the value as in [NewFields].
//
// The first rule that gives a valid value wins, and if it also gives a different
// one the field needs review. A list takes the distinct values of all its rules.
// Of the options, only thresholds, Fields, Partial and MaxChars apply.
func NewRules[T any](fields Fields, opts *Options) (*Extractor[T], error) {
	newPlan := planType[T]
	if t := reflect.TypeFor[T](); t == reflect.TypeFor[json.RawMessage]() || t == reflect.TypeFor[map[string]any]() {
		newPlan = planFields[T]
	}
	p, err := newPlan(fields, opts)
	if err != nil {
		return nil, err
	}
	if p.wrapped {
		return nil, invalidf("rules fill a struct or an object, not a %s", reflect.TypeFor[T]())
	}
	for _, s := range p.fields {
		if s.finder, err = p.newFinder(s.Field, s.wire, 0); err != nil {
			return nil, err
		}
	}
	return &Extractor[T]{plan: p}, nil
}

// matcher is a compiled [Rule].
type matcher struct {
	Rule
	re *regexp.Regexp // nil for a metadata value as a whole
}

func (r Rule) compile() (matcher, error) {
	m := matcher{Rule: r}
	var err error
	switch {
	case !isShare(r.Confidence):
		err = errors.New("a rule's confidence must lie between 0 and 1")
	case r.Pattern != "" && len(r.Keywords) > 0:
		err = errors.New("a rule has a pattern or keywords, not both")
	case r.Pattern != "":
		m.re, err = regexp.Compile(norm.NFC.String(r.Pattern))
	case slices.ContainsFunc(r.Keywords, func(k string) bool { return strings.TrimSpace(k) == "" }):
		err = errors.New("a keyword is empty")
	case len(r.Keywords) > 0:
		var words []string
		for _, k := range r.Keywords {
			words = append(words, strings.Join(strings.Fields(regexp.QuoteMeta(norm.NFC.String(k))), `[\s\p{Zs}]+`))
		}
		if m.re, err = regexp.Compile(`(?i)` + strings.Join(words, "|")); err == nil {
			m.re.Longest()
		}
	case r.Meta == "":
		err = errors.New(`a rule needs "meta", "pattern" or "keywords"`)
	}
	return m, err
}

// match is a place where a rule matched, and the text of its value.
type match struct {
	Finding
	text string
	// value is where text stands, unless the rule gives a fixed value.
	value mention.Span
}

// matches yields where the rule matches, in the document's order.
func (m matcher) matches(doc *assay.Document) iter.Seq[match] {
	onPage := func(url string) bool {
		wanted := func(p assay.Page) bool { return p.URL == url && p.Type == m.Page }
		return m.Page == "" || slices.ContainsFunc(doc.Pages, wanted)
	}
	return func(yield func(match) bool) {
		if m.Meta == "" {
			for _, found := range m.in(doc.Text) {
				if found.URL = doc.URLAt(found.Start); onPage(found.URL) && !yield(found) {
					return
				}
			}
			return
		}
		for _, meta := range allMeta(doc) {
			url := cmp.Or(meta.URL, doc.URL)
			if !m.reads(meta.Key) || !onPage(url) {
				continue
			}
			for _, found := range m.in(meta.Value) {
				if found.Start, found.End, found.Meta, found.URL = 0, 0, meta.Key, url; !yield(found) {
					return
				}
			}
		}
	}
}

// reads reports whether the rule's Meta stands for a key.
func (m matcher) reads(key string) bool {
	suffix, wild := strings.CutPrefix(strings.ToLower(m.Meta), "*")
	if key = strings.ToLower(key); strings.Contains(suffix, ".*.") {
		key = itemNumber.ReplaceAllString(key, ".*.")
	}
	return key == suffix || (wild && strings.HasSuffix(key, suffix))
}

// places returns the offsets in text of each match and of its groups.
func (m matcher) places(text string) [][]int {
	if m.re == nil {
		return [][]int{{0, len(text)}}
	}
	plain := newPlainText(text)
	places := m.re.FindAllStringSubmatchIndex(plain.text, -1)
	if bare := strings.TrimRight(plain.text, "\n"); places == nil && bare != plain.text { // For a pattern with $.
		places = m.re.FindAllStringSubmatchIndex(bare, -1)
	}
	if places == nil && plain.text != text { // The pattern may spell out "\r" or a combining mark.
		return m.re.FindAllStringSubmatchIndex(text, -1)
	}
	for _, at := range places {
		for i := range at {
			at[i] = plain.origin(at[i])
		}
	}
	return places
}

func (m matcher) in(text string) []match {
	var all []match
	for _, at := range m.places(text) {
		if len(m.Keywords) > 0 && (insideWord(text, at[0]) || insideWord(text, at[1])) {
			continue
		}
		span := mention.Span{Start: at[0], End: at[1]}
		for group := range slices.Chunk(at[2:], 2) {
			if group[0] >= 0 {
				span = mention.Span{Start: group[0], End: group[1]}
				break
			}
		}
		if value := strings.Join(strings.Fields(text[span.Start:span.End]), " "); value != "" {
			found := match{text: norm.NFC.String(cmp.Or(m.Value, value))}
			if found.Quote, found.Start, found.End = text[at[0]:at[1]], at[0], at[1]; m.Value == "" {
				found.value = span
			}
			if m.Confidence > 0 {
				found.Claimed = new(m.Confidence)
			}
			all = append(all, found)
		}
	}
	return all
}

func insideWord(text string, i int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:i])
	after, _ := utf8.DecodeRuneInString(text[i:])
	return unicode.In(before, unicode.L, unicode.N) && unicode.In(after, unicode.L, unicode.N, unicode.M)
}

func (f *Field) hasRules(depth int) bool {
	inMember := func(member Field) bool { return member.hasRules(depth + 1) }
	return len(f.Rules) > 0 || depth < maxFieldDepth && slices.ContainsFunc(f.Fields, inMember)
}

// finder holds the rules of a field and of its members.
type finder struct {
	name     string
	matchers []matcher
	members  []*finder
	list     bool
	kind     mention.Kind
	// one checks a single value, and has what stands for a member without any.
	one *slot
}

func (p *plan) newFinder(f *Field, schema *node, depth int) (*finder, error) {
	fd := &finder{name: f.Name}
	items := p.member(schema, "items")
	fd.list, fd.kind = items != nil, p.mentionKind(cmp.Or(items, schema))
	var err error
	if fd.one, err = p.newSlot(&Field{Name: f.Name}, cmp.Or(items, schema), false, nil); err != nil {
		return nil, err
	}
	for _, rule := range f.Rules {
		m, err := rule.compile()
		if err != nil {
			return nil, invalidf("field %q: %w", f.Name, err)
		}
		fd.matchers = append(fd.matchers, m)
	}
	if properties := p.member(cmp.Or(items, schema), "properties"); properties != nil && depth < maxFieldDepth {
		for i, name := range properties.keys {
			member, err := p.newFinder(cmp.Or(f.Fields.find(name), &Field{Name: name}), properties.kids[i], depth+1)
			if err != nil {
				return nil, err
			}
			fd.members = append(fd.members, member)
		}
	}
	return fd, nil
}

const (
	// maxRuleMatches caps the distinct values that a field's rules may give.
	maxRuleMatches = 1000
	maxConflicts   = 10
)

var rulesOrigin = assay.Origin{Model: "rules"}

func (r *run) applyRules() {
	for _, s := range r.asked {
		a := answer{origin: rulesOrigin}
		value, err := s.finder.find(r.doc, r.parts[0].whole)
		if err == nil && !value.absent() {
			if err = s.alone.Validate(object(s.Name, value).json()); err == nil {
				a.value, err = value, r.decode(object(s.Name, value).json())
			}
		}
		if err != nil {
			a = answer{err: unusable(err)}
		}
		r.answers[s.Name] = a
	}
}

// find returns the value that the rules give, or nil.
func (fd *finder) find(doc *assay.Document, text *source) (*node, error) {
	if len(fd.members) > 0 && fd.list {
		return fd.findItems(doc, text)
	} else if len(fd.members) > 0 {
		return fd.findMembers(doc, text)
	}
	var found []*node
	seen := map[string]bool{}
	for _, m := range fd.matchers {
		for match := range m.matches(doc) {
			spelled := match.text
			if fd.kind != "" { // The same digits may have another sign or scale.
				for _, whole := range text.read().Between(match.value.Start, match.value.End) {
					spelled += " " + whole.Value
				}
			}
			if seen[spelled] {
				continue
			}
			seen[spelled] = true
			value := fd.valueOf(match, text)
			if value == nil || slices.ContainsFunc(found, func(old *node) bool { return sameScalar(old, value) }) {
				continue
			}
			value.finding = match.Finding
			value.facts.spot.at.Start, value.facts.spot.at.End = match.value.Start, match.value.End
			value.finding.Raw, value.finding.Origin = value.raw, rulesOrigin
			if found = append(found, value); !fd.list && len(found) > maxConflicts {
				break
			} else if len(found) > maxRuleMatches {
				return nil, errors.New("the rules of " + fd.name + " give more than 1,000 values")
			}
		}
		if len(found) > 0 && !fd.list {
			for _, rival := range found[1:] {
				merge(found[0], rival)
			}
			return found[0], nil
		}
	}
	if fd.list {
		return array(found...), nil
	}
	return nil, nil
}

func (fd *finder) findMembers(doc *assay.Document, text *source) (*node, error) {
	members := object()
	for _, member := range fd.members {
		value, err := member.find(doc, text)
		switch {
		case err != nil:
			return nil, err
		case value != nil && (member.list || !value.absent()):
			members.set(member.name, value)
		case member.one.empty != nil:
			members.set(member.name, parseTree(member.one.empty))
		}
	}
	return members, nil
}
