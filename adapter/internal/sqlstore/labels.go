package sqlstore

import (
	"encoding/json"
	"strings"
)

// EncodeLabels returns the stored form of labels; equal labels give equal text.
func EncodeLabels(labels map[string]string) string {
	if len(labels) == 0 {
		return ""
	}
	text, _ := json.Marshal(labels) // A map of strings always marshals.
	return string(text)
}

// DecodeLabels reads what [EncodeLabels] wrote.
func DecodeLabels(text string) (map[string]string, error) {
	if text == "" {
		return nil, nil
	}
	if labels := plainLabels(text); labels != nil {
		return labels, nil
	}
	var labels map[string]string
	err := json.Unmarshal([]byte(text), &labels)
	return labels, err
}

// plainLabels reads a compact object of strings without escapes, which nearly
// every row has. It returns nil for any other text.
func plainLabels(text string) map[string]string {
	rest, opened := strings.CutPrefix(text, `{"`)
	if !opened || strings.Contains(text, `\`) {
		return nil
	}
	labels := map[string]string{}
	for more := true; more; {
		var name string
		var named bool
		name, rest, _ = strings.Cut(rest, `"`)
		if rest, named = strings.CutPrefix(rest, `:"`); !named {
			return nil
		}
		labels[name], rest, _ = strings.Cut(rest, `"`)
		rest, more = strings.CutPrefix(rest, `,"`)
		if !more && rest != "}" {
			return nil
		}
	}
	return labels
}
