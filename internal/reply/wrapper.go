package reply

import (
	"slices"
	"strconv"
	"strings"

	"github.com/assay/assay/internal/reply/jsoncheck"
)

// record returns the shape with the properties of s, or of its items, or nil.
func record(s *jsoncheck.Shape) *jsoncheck.Shape {
	for range 4 {
		if s == nil || s.Props != nil {
			return s
		}
		nested := func(alt *jsoncheck.Shape) bool { return alt.Props != nil || alt.Items != nil }
		if i := slices.IndexFunc(s.Alts, nested); i >= 0 {
			s = s.Alts[i]
		} else {
			s = s.Items
		}
	}
	return nil
}

// names reports whether s has a property of that name, in any spelling.
func names(s *jsoncheck.Shape, key string) bool {
	if s == nil || s.Props[key] != nil {
		return s != nil
	}
	key = jsoncheck.Fold(key)
	seen := map[*jsoncheck.Shape]bool{}
	for queue := []*jsoncheck.Shape{s}; len(queue) > 0; queue = queue[1:] {
		if s := queue[0]; s.Folded[key] != nil {
			return true
		} else if !seen[s] {
			seen[s], queue = true, append(queue, s.Alts...)
		}
	}
	return false
}

// known counts the members of v that s, or the shape of its items, names.
func known(v *value, s *jsoncheck.Shape) (n int) {
	for i := range v.Items {
		if key := v.Items[i].Key; names(record(s), key) || names(s, key) {
			n++
		}
	}
	return n
}

// root fits the whole answer, which may sit in a wrapper.
func (f *fitter) root(v value, s *jsoncheck.Shape) value {
	for !f.asIs {
		if len(v.Elements()) == 1 && v.Items[0].Kind == jsoncheck.Object && !s.Allows(jsoncheck.Array) {
			f.note(kindSingleItem)
			v = v.Items[0]
		}
		inner := unwrap(&v, s)
		if inner == nil {
			break
		}
		f.note(kindWrapper)
		f.renamed = f.renamed || s.Allows(jsoncheck.Object) && !s.Closed
		v = *inner
	}
	return f.fit(v, s)
}

// Keys, folded, that stand beside an answer without adding to it; that hold the
// answer in a function call or a filled-in schema; and that never hold one.
var (
	envelopeKeys = strings.Fields("name type id function tool toolname title description required " +
		"additionalproperties $schema")
	payloadKeys = strings.Fields("arguments parameters args input function properties items")
	refusalKeys = strings.Fields("error errors fehler warnings refusal example examples beispiel schema draft template")
)

// wantsWord reports whether s asks for a scalar that no prose can be mistaken for.
func wantsWord(s *jsoncheck.Shape) bool {
	return !s.Allows(jsoncheck.Object|jsoncheck.Array) && (s.Enum != nil || !s.Allows(jsoncheck.String))
}

// unwrap returns the answer inside v, or nil if v is no mere wrapper.
func unwrap(v *value, s *jsoncheck.Shape) *value {
	rec := record(s)
	if v.Kind != jsoncheck.Object || len(v.Items) > 8 || rec == nil && s.Allows(jsoncheck.Object) {
		return nil
	}
	var inner *value
	for i := range v.Items {
		m := &v.Items[i]
		holds := m.Kind == jsoncheck.Object || m.Kind == jsoncheck.Array && m.Key != "required" || encoded(m)
		if holds || len(v.Items) == 1 && wantsWord(s) {
			if inner != nil {
				return nil
			}
			inner = m
		}
	}
	if inner == nil || names(rec, inner.Key) || names(s, inner.Key) ||
		slices.Contains(refusalKeys, jsoncheck.Fold(inner.Key)) {
		return nil
	}
	envelope := slices.Contains(payloadKeys, jsoncheck.Fold(inner.Key))
	for i := range v.Items {
		m := &v.Items[i]
		key, text := jsoncheck.Fold(m.Key), strings.ToLower(m.Text)
		switch {
		case m == inner, envelope && slices.Contains(envelopeKeys, key):
		case names(rec, m.Key):
			return nil
		case slices.Contains([]string{"status", "success", "ok"}, key) &&
			slices.Contains([]string{"ok", "success", "true", "200"}, text):
		case (key == "count" || key == "total") && inner.Kind == jsoncheck.Array &&
			text == strconv.Itoa(len(inner.Items)):
		case key == "error" && m.Kind == jsoncheck.Null:
		default:
			return nil
		}
	}
	return inner
}

// isFailure reports whether v holds an error and nothing else, where the schema
// has other properties. An open schema without required ones would accept that.
func isFailure(v *value, s *jsoncheck.Shape) bool {
	return v.Kind == jsoncheck.Object && len(v.Items) == 1 && len(s.Props) > 0 && !s.IsMap() && known(v, s) == 0 &&
		slices.Contains([]string{"error", "fehler", "refusal"}, jsoncheck.Fold(v.Items[0].Key))
}

// echoes reports whether v repeats the schema instead of filling it in.
func echoes(v *value, s *jsoncheck.Shape) bool {
	rec := record(s)
	if v.Kind != jsoncheck.Object || rec == nil && s.Allows(jsoncheck.Object) {
		return false
	}
	member := func(key string) *value {
		if m := v.Member(key); m != nil && m.Kind == jsoncheck.Object && !names(rec, key) {
			return m
		}
		return nil
	}
	if member("$defs") != nil && v.Member("$ref") != nil {
		return true
	}
	if t := v.Member("type"); t != nil && t.Text == "array" && member("items") != nil && !s.Allows(jsoncheck.Object) {
		return true
	}
	props := member("properties")
	return props != nil && len(props.Items) > 0 && !slices.ContainsFunc(props.Items, func(p value) bool {
		return !names(rec, p.Key) || p.Kind != jsoncheck.Object ||
			!slices.ContainsFunc(p.Items, func(keyword value) bool {
				return slices.Contains([]string{"type", "$ref", "anyOf", "oneOf", "allOf", "enum", "const"},
					keyword.Key)
			})
	})
}
