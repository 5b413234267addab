package web

import (
	"cmp"
	_ "embed"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// Messages translates errors that have been formatted already, and perhaps stored, in English.
type Messages struct {
	formats func() []format
}

type format struct {
	english *regexp.Regexp
	// verbs holds the letter of each verb.
	verbs  []byte
	german string
}

const maxMessageBytes = 4000

var verb = regexp.MustCompile(`%(?:\[(\d)\])?[\d.]*[a-z]`)

//go:embed messages.yaml
var sharedMessages []byte

// NewMessages returns the translator for the given formats, such as "there is no node %.80q",
// and for those in messages.yaml. A German format has the same verbs, and may number
// them, as in %[2]s. What stands for %w is translated in turn.
func NewMessages(german map[string]string) *Messages {
	return &Messages{formats: sync.OnceValue(func() []format {
		all := map[string]string{}
		_ = yaml.Unmarshal(sharedMessages, &all) // It is embedded, and tests read it.
		maps.Copy(all, german)
		// The format that says most comes first.
		said := func(english string) int { return len(verb.ReplaceAllString(english, "")) }
		order := func(a, b string) int { return cmp.Or(said(b)-said(a), cmp.Compare(a, b)) }
		var formats []format
		for _, english := range slices.SortedFunc(maps.Keys(all), order) {
			formats = append(formats, compileFormat(english, all[english]))
		}
		return formats
	})}
}

func compileFormat(english, german string) format {
	f, parts := format{german: german}, verb.Split(english, -1)
	pattern := `(?s)^` + regexp.QuoteMeta(parts[0])
	for i, v := range verb.FindAllString(english, -1) {
		f.verbs = append(f.verbs, v[len(v)-1])
		known := map[byte]string{'d': `(-?\d+)`, 'q': `("(?:[^"\\]|\\.)*")`}
		pattern += cmp.Or(known[f.verbs[i]], `(.*?)`) + regexp.QuoteMeta(parts[i+1])
	}
	f.english = regexp.MustCompile(pattern + `$`)
	return f
}

// In returns a message in a language. One that matches no format is translated part by
// part, between its line breaks, semicolons and colons. What is unknown stays in English.
func (m *Messages) In(lang, message string) string {
	if m == nil || lang != German || len(message) > maxMessageBytes {
		return message
	}
	if first, rest, ok := strings.Cut(message, "\n"); ok {
		return m.In(lang, first) + "\n" + m.In(lang, rest)
	}
	for _, f := range m.formats() {
		if args := f.english.FindStringSubmatch(message); args != nil {
			return m.fill(f, args[1:])
		}
	}
	if i := strings.Index(strings.ReplaceAll(message, "; ", ": "), ": "); i >= 0 {
		return m.In(lang, message[:i]) + message[i:i+2] + m.In(lang, message[i+2:])
	}
	return message
}

func (m *Messages) fill(f format, args []string) string {
	i := -1
	return verb.ReplaceAllStringFunc(f.german, func(v string) string {
		i++
		if n, err := strconv.Atoi(verb.FindStringSubmatch(v)[1]); err == nil {
			i = n - 1
		}
		switch {
		case i < 0 || i >= len(args):
			return v
		case f.verbs[i] == 'w':
			return m.In(German, args[i])
		case f.verbs[i] == 'g':
			return strings.Replace(args[i], ".", ",", 1)
		}
		return args[i]
	})
}
