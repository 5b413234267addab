package extract

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/assay/assay/internal/input/checkdigit"
	"github.com/assay/assay/internal/reply/jsoncheck"
)

// setFormats notes on each scalar of a field's value the format that its schema gives it.
func (s *slot) setFormats(value *node) {
	value.setFormats(s.shape())
}

func (n *node) setFormats(shape *jsoncheck.Shape) {
	if shape = shape.Sole(); n == nil || shape == nil {
		return
	}
	n.format = shape.Format
	for i, kid := range n.kids {
		inner := shape.Item(i)
		if n.delim == '{' {
			inner, _ = shape.Member(n.keys[i])
		}
		kid.setFormats(inner)
	}
}

// meaning is like value, but returns a decimal as a number although it stands in
// a string: "1.190" is a little more than one, whatever a document means by it.
func (n *node) meaning() any {
	if n != nil && n.format == jsoncheck.FormatDecimal && jsoncheck.IsDecimal(n.text()) {
		return json.Number(n.text())
	}
	return n.value()
}

// phoneForm has from 5 to 17 digits, which leaves room for a trunk prefix and an extension.
var phoneForm = regexp.MustCompile(
	`^[+(\pZ]*(\d[\pZ\p{Pd}()./]{0,4}){5,17}(?i:,?\pZ*(x|ext\.?|app\.|dw\.?|durchwahl)\pZ*\d+)?$`)

var identifiers = map[checkdigit.Kind]string{checkdigit.IBAN: "an IBAN", checkdigit.VATID: "a European VAT id"}

// flaw says in words why a scalar is not the identifier that its format asks for,
// or returns "". Documents do print such values, so this is no reason to ask again.
func (n *node) flaw() string {
	want := checkdigit.Kind(n.format)
	name, isID := identifiers[want]
	switch {
	case n.format == jsoncheck.FormatPhone && !phoneForm.MatchString(strings.TrimSpace(n.text())):
		return "it does not have the form of one phone number"
	case !isID:
		return ""
	}
	switch kind, good := checkdigit.Check(n.text()); {
	case kind != want:
		return "it does not have the country code and length of " + name
	case !good:
		return "its check digits are wrong"
	}
	return ""
}
