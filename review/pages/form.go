package pages

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/input/mention"
	"github.com/assay/assay/internal/reply/jsoncheck"
	"github.com/assay/assay/review"
	"github.com/assay/assay/validate"
)

// item is an item with its form, as the API gives it.
type item struct {
	review.Item
	Revision int   `json:"revision"`
	Form     field `json:"form"`
}

// field is one place of a value. Its texts are in the reader's language.
type field struct {
	Path    string    `json:"path"`
	Label   string    `json:"label"`
	Type    fieldType `json:"type"`
	Text    string    `json:"text"`
	Choices []string  `json:"choices,omitempty"`
	// Fields are an object's members, or a list's items.
	Fields []field `json:"fields,omitempty"`
	// Open says why the field waits, and Decided who has settled it.
	Open    string  `json:"open,omitempty"`
	Detail  string  `json:"detail,omitempty"`
	Decided string  `json:"decided,omitempty"`
	Rivals  []rival `json:"rivals,omitempty"`
	evidence
}

// rival is another value that the document offers. Value is JSON, in a string so that scripts keep its digits.
type rival struct {
	Text  string `json:"text"`
	Value string `json:"value"`
	evidence
}

// evidence is where the document states a value.
type evidence struct {
	Quote string `json:"quote,omitempty"`
	Start int    `json:"start,omitempty"`
	End   int    `json:"end,omitempty"`
	assay.Place
}

func evidenceOf(f extract.Finding) evidence { return evidence{f.Quote, f.Start, f.End, f.Place} }

// former builds the form of one case.
type former struct {
	*view
	review.Case
	open     map[string]extract.Reason
	decided  map[string]review.Change
	mentions func() *mention.Text
	// quoted tells for each byte of the document whether it lies in a field's quote.
	quoted func() []bool
}

func (v *view) item(c review.Case) (item, error) {
	schema, err := validate.Compile(c.Schema)
	if err != nil {
		return item{}, err
	}
	f := former{view: v, Case: c, open: map[string]extract.Reason{}, decided: c.Decided()}
	f.mentions = sync.OnceValue(func() *mention.Text { return mention.Read(c.Document.Text, mention.Locale{}) })
	f.quoted = sync.OnceValue(func() []bool {
		quoted := make([]bool, len(c.Document.Text))
		for _, finding := range c.Findings {
			for i := max(finding.Start, 0); i < min(finding.End, len(quoted)); i++ {
				quoted[i] = true
			}
		}
		return quoted
	})
	for _, doubt := range c.Open {
		f.open[doubt.Path] = doubt.Reason
	}
	root := place{
		"", jsoncheck.Parse(string(c.Value)), jsoncheck.ShapeOf(schema), jsoncheck.Parse(string(c.Schema)), c.Fields,
	}
	return item{c.Item, c.Revision(), f.field(root, v.Text("Value"), nil)}, nil
}

// place is a position in a value, with its shape, its schema as written, and the settings of its members.
type place struct {
	path     string
	value    *jsoncheck.Value
	shape    *jsoncheck.Shape
	schema   *jsoncheck.Value
	settings extract.Fields
}

// keyword returns a member of the place's schema, or of that of its first alternative.
func (p place) keyword(name string) *jsoncheck.Value {
	if options := p.schema.Member("anyOf").Elements(); len(options) > 0 && !p.schema.Has(name) {
		return options[0].Member(name)
	}
	return p.schema.Member(name)
}

// keys returns an object's members in the order of the schema, and then those that only the value has.
func (p place) keys() (keys []string) {
	add := func(key string) {
		if key != jsoncheck.AnyKey && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	for _, object := range []*jsoncheck.Value{p.keyword("properties"), p.value} {
		for i := 0; object.Is(jsoncheck.Object) && i < len(object.Items); i++ {
			add(object.Items[i].Key)
		}
	}
	for key := range p.shape.Sole().Members() {
		add(key)
	}
	return keys
}

func (f *former) field(at place, label string, above []*jsoncheck.Shape) field {
	finding, shape := f.Findings[at.path], at.shape.Sole()
	out := field{Path: at.path, Label: label, Type: typeOf(at.value, shape), Decided: f.decided[at.path].By}
	out.evidence = evidenceOf(finding)
	if out.Type == typeObject && !at.value.Is(jsoncheck.Object) && slices.Contains(above, shape) {
		out.Type = typeJSON // A recursive type has no end.
	}
	if reason, open := f.reason(at.path, out.Type); open {
		out.Open, out.Detail = f.view.reason(reason), f.message(finding.Detail)
	}
	switch above = append(slices.Clip(above), shape); out.Type {
	case typeObject:
		for _, key := range at.keys() {
			var settings extract.Field
			if i := slices.IndexFunc(at.settings, func(s extract.Field) bool { return s.Name == key }); i >= 0 {
				settings = at.settings[i]
			}
			inner, _ := shape.Member(key)
			member := place{
				jsoncheck.Child(at.path, key), at.value.Member(key), inner,
				at.keyword("properties").Member(key), settings.Fields,
			}
			label := cmp.Or(settings.Label, member.keyword("title").Content(), spoken(key))
			out.Fields = append(out.Fields, f.field(member, label, above))
		}
	case typeList:
		for i := range at.value.Elements() {
			item := place{
				at.path + "/" + strconv.Itoa(i), &at.value.Items[i], shape.Item(i), at.keyword("items"), at.settings,
			}
			out.Fields = append(out.Fields, f.field(item, label+" "+strconv.Itoa(i+1), above))
		}
	default:
		if out.Text = show(out.Type, at.value, f.lang); shape != nil && out.Type == typeText {
			out.Choices = shape.Enum
		}
		if out.Open != "" {
			out.Rivals = f.rivals(out, finding)
		}
	}
	return out
}

// reason returns why a field is open. One that is shown as JSON stands for all that is in it.
func (f *former) reason(path string, kind fieldType) (extract.Reason, bool) {
	reason, open := f.open[path]
	for i := 0; !open && kind == typeJSON && i < len(f.Open); i++ {
		reason, open = f.Open[i].Reason, strings.HasPrefix(f.Open[i].Path, path+"/")
	}
	return reason, open
}

// spoken turns a key such as "due_date" into a label.
func spoken(key string) string {
	first, size := utf8.DecodeRuneInString(key)
	return string(unicode.ToUpper(first)) + strings.ReplaceAll(key[size:], "_", " ")
}

// rivals returns the values that conflict with a finding, and then the document's nearest others of its type.
func (f *former) rivals(own field, finding extract.Finding) (rivals []rival) {
	const most, mostMentions = 9, 3
	add := func(value *jsoncheck.Value, at evidence, limit int) {
		text := show(own.Type, value, f.lang)
		offered := func(r rival) bool { return r.Text == text }
		if text != own.Text && len(rivals) < limit && !slices.ContainsFunc(rivals, offered) {
			rivals = append(rivals, rival{text, string(value.Append(nil)), at})
		}
	}
	for _, other := range finding.Conflicts {
		if len(other.Value) > 0 {
			add(jsoncheck.Parse(string(other.Value)), evidenceOf(other), most)
		}
	}
	kinds := map[fieldType]mention.Kind{
		typeNumber: mention.Number, typeDecimal: mention.Number, typeInteger: mention.Number, typeDate: mention.Date,
	}
	if kinds[own.Type] == "" || f.Document == nil {
		return rivals
	}
	mentions := slices.Clone(f.mentions().Mentions(kinds[own.Type]))
	distance := func(m mention.Mention) int {
		if finding.End > 0 {
			return max(m.Start-finding.End, finding.Start-m.End)
		}
		// With no place to be near to, amounts come first, and of them those that no other field holds.
		rank := 0
		if m.Currency == "" {
			rank += 2
		}
		if f.quoted()[m.Start] {
			rank++
		}
		return rank*len(f.Document.Text) + m.Start
	}
	slices.SortStableFunc(mentions, func(a, b mention.Mention) int { return distance(a) - distance(b) })
	for _, m := range mentions {
		if len(rivals) >= mostMentions {
			break
		}
		quote := f.Document.Text[m.Start:m.End]
		for _, value := range read(own.Type, quote, "") {
			certain := mention.Same(mention.Value{Text: m.Value, Format: "decimal"},
				mention.Value{Text: value.Text, Format: "decimal"})
			if m.Doubt != "" || certain || m.Value == value.Text {
				add(value, evidence{quote, m.Start, m.End, f.Document.PlaceOf(m.Start, m.End)}, most)
			}
		}
	}
	return rivals
}
