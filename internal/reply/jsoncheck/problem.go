package jsoncheck

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// Problem is one way in which a value fails its schema.
type Problem struct {
	Path    string `json:"path"`
	Message string `json:"message"`
}

// Messages that reply repair tells apart or reports itself.
const (
	MsgMissing   = "is required but missing"
	MsgUnknown   = "is not a property of the schema"
	MsgDuplicate = "appears twice with different values"
)

// Describe returns the first ten problems as one line.
func Describe(problems []Problem) string {
	var parts []string
	for _, p := range problems[:min(len(problems), 10)] {
		parts = append(parts, fmt.Sprintf("%.200s: %s", cmp.Or(p.Path, "(root)"), p.Message))
	}
	if rest := len(problems) - len(parts); rest > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", rest))
	}
	return strings.Join(parts, "; ")
}

// Check returns the given problems and all those of v, sorted by path.
func (s *Shape) Check(v *Value, known ...Problem) []Problem {
	problems := append(flaws(v), known...)
	if s.accepts(v) {
		return sorted(problems)
	}
	err := s.validate(v)
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		explained := make(map[string]bool, len(problems))
		for _, p := range problems {
			explained[p.Path] = true
		}
		further := slices.DeleteFunc(problemsOf(invalid, s.enums), func(p Problem) bool { return explained[p.Path] })
		problems = append(problems, further...)
	} else if err != nil {
		problems = append(problems, Problem{"", "the schema refers to itself without end"})
	}
	return sorted(problems)
}

// Valid reports whether [Shape.Check] would find no problem, without the work of describing any.
func (s *Shape) Valid(v *Value) bool {
	return flaws(v) == nil && (s.accepts(v) || s.validate(v) == nil)
}

func (s *Shape) validate(v *Value) error {
	session := s.sessions.Get().(*session)
	defer s.sessions.Put(session)
	return session.validate(s.source, v.generic())
}

// flaws returns what is wrong with v under any schema, with paths relative to v.
func flaws(v *Value) (problems []Problem) {
	if v.Kind == Number && !Bounded(v.Text) {
		return []Problem{{"", "the number is too large or too long"}}
	}
	var index Index
	for i := range v.Items {
		item := &v.Items[i]
		inner := flaws(item)
		if v.Kind == Object {
			if first := index.Earlier(v.Items[:i], item.Key); first >= 0 && !item.Equal(&v.Items[first]) {
				inner = append(inner, Problem{"", MsgDuplicate})
			}
		}
		for _, p := range inner {
			key := item.Key
			if v.Kind == Array {
				key = strconv.Itoa(i)
			}
			problems = append(problems, Problem{Child("", key) + p.Path, p.Message})
		}
	}
	return problems
}

// Index finds duplicate keys in a growing list of members, in linear time.
type Index struct {
	first map[string]int
	seen  int
}

// Earlier returns the position of key in members, or -1. From call to call,
// members may only grow.
func (x *Index) Earlier(members []Value, key string) int {
	if len(members) < 32 {
		for i := range members {
			if members[i].Key == key {
				return i
			}
		}
		return -1
	}
	if x.first == nil {
		x.first = map[string]int{}
	}
	for ; x.seen < len(members); x.seen++ {
		if _, ok := x.first[members[x.seen].Key]; !ok {
			x.first[members[x.seen].Key] = x.seen
		}
	}
	if i, ok := x.first[key]; ok {
		return i
	}
	return -1
}

func sorted(problems []Problem) []Problem {
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(comparePaths(a.Path, b.Path), strings.Compare(a.Message, b.Message))
	})
	return slices.Compact(problems)
}

// distinct drops the problems that are there already. It is faster than sorting them.
func distinct(problems []Problem) []Problem {
	seen := map[Problem]bool{}
	return slices.DeleteFunc(problems, func(p Problem) bool {
		again := seen[p]
		seen[p] = true
		return again
	})
}

// comparePaths orders pointers by segment, with /2 before /10.
func comparePaths(a, b string) int {
	rank := func(segment string) int {
		if strings.Trim(segment, "0123456789") == "" {
			return len(segment)
		}
		return 1 << 30
	}
	for a != b {
		x, restA, moreA := strings.Cut(a, "/")
		y, restB, moreB := strings.Cut(b, "/")
		if x != y {
			return cmp.Or(cmp.Compare(rank(x), rank(y)), strings.Compare(x, y))
		}
		if !moreA || !moreB {
			return cmp.Compare(len(a), len(b))
		}
		a, b = restA, restB
	}
	return 0
}

var quotedName = regexp.MustCompile(`'(?:[^'\\]|\\.)*'`)

// requote turns the content of single quotes into that of double quotes.
var requote = strings.NewReplacer(`\\`, `\\`, `\'`, `'`, `"`, `\"`)

// enums holds the message of each enum by its location, as the validator's own
// garbles members with a percent sign.
type enums map[string]string

// problemsOf flattens the validator's tree of errors. No message holds a value.
func problemsOf(e *jsonschema.ValidationError, known enums) []Problem {
	return explainer{known, map[referral][]Problem{}}.leaves(e, "")
}

type explainer struct {
	enums enums
	// referred holds the problems under a reference, to which many paths may lead.
	referred map[referral][]Problem
}

type referral struct {
	cause *jsonschema.ValidationError
	path  string
}

// leaves returns the problems of an error whose locations are relative to base.
func (x explainer) leaves(e *jsonschema.ValidationError, base string) (problems []Problem) {
	path, err := url.PathUnescape(e.InstanceLocation)
	if err != nil {
		path = e.InstanceLocation
	}
	path = base + path
	msg := e.Message
	keyword := e.KeywordLocation[strings.LastIndexByte(e.KeywordLocation, '/')+1:]
	perName := func(msg string) []Problem {
		for _, quoted := range quotedName.FindAllString(e.Message, -1) {
			name, _ := strconv.Unquote(`"` + requote.Replace(quoted[1:len(quoted)-1]) + `"`)
			problems = append(problems, Problem{Child(path, name), msg})
		}
		return problems
	}
	switch {
	case msg == msgReferred:
		at := referral{e.Causes[0], path}
		if x.referred[at] == nil {
			x.referred[at] = slices.Clip(distinct(x.leaves(at.cause, path)))
		}
		return slices.Clone(x.referred[at])
	case msg == "anyOf failed" || msg == "oneOf failed":
		return x.alternatives(path, base, e.Causes)
	case strings.HasPrefix(msg, "valid must be"):
		msg = "matching items" + strings.TrimPrefix(msg, "valid")
	case len(e.Causes) > 0:
		for _, cause := range e.Causes {
			problems = append(problems, x.leaves(cause, base)...)
		}
		return problems
	case strings.HasPrefix(msg, "missing properties"):
		return perName(MsgMissing)
	case strings.HasPrefix(msg, "additionalProperties "):
		return perName(MsgUnknown)
	case msg == "not allowed":
	case msg == "not failed":
		msg = "matches a form that the schema forbids"
	case keyword == "format":
		const marker = " is not valid "
		msg = "is not a valid " + strings.Trim(msg[strings.LastIndex(msg, marker)+len(marker):], "'")
	case keyword == "enum" && x.enums[e.AbsoluteKeywordLocation] != "":
		msg = x.enums[e.AbsoluteKeywordLocation]
	case keyword == "multipleOf":
		msg = "must be a multiple of " + msg[strings.LastIndexByte(msg, ' ')+1:]
	case strings.HasPrefix(msg, "must be "):
		msg, _, _ = strings.Cut(msg, " but found")
	}
	return []Problem{{path, msg}}
}

// alternatives explains a failed anyOf or oneOf by the branches of the value's
// own type, so that a nullable object reports its bad member and not itself.
func (x explainer) alternatives(path, base string, branches []*jsonschema.ValidationError) []Problem {
	var near [][]Problem
	var wanted []string
	var got string
	for _, branch := range branches {
		problems := sorted(x.leaves(branch, base))
		if len(problems) == 1 && problems[0].Path == path {
			if rest, ok := strings.CutPrefix(problems[0].Message, "expected "); ok {
				rest, got, _ = strings.Cut(rest, ", but got ")
				wanted = append(wanted, strings.Split(rest, " or ")...)
				continue
			}
		}
		near = append(near, problems)
	}
	switch len(near) {
	case 0:
		if len(wanted) > 16 { // Alternatives of alternatives would double it at each level.
			wanted = slices.Compact(slices.Sorted(slices.Values(wanted)))
		}
		return []Problem{{path, "expected " + strings.Join(wanted, " or ") + ", but got " + got}}
	case 1:
		return near[0]
	}
	closest := slices.MinFunc(near, func(a, b []Problem) int { return len(a) - len(b) })
	const longest = 4096 // Each level may quote the next several times.
	message := fmt.Sprintf("matches none of the alternatives; for the closest, %.*s", longest, Describe(closest))
	return []Problem{{path, message}}
}
