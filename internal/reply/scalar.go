package reply

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/width"

	"github.com/assay/assay/internal/input/checkdigit"
	"github.com/assay/assay/internal/input/mention"
	"github.com/assay/assay/internal/input/spelling"
	"github.com/assay/assay/internal/reply/jsoncheck"
)

// constant reads the bare words that other languages have for null, true and false.
func (f *fitter) constant(v value, s *jsoncheck.Shape) value {
	if _, member := enumMember(v.Text, s); member && !s.Allows(jsoncheck.Null|jsoncheck.Bool) {
		return v
	}
	switch word := strings.ToLower(v.Text); word {
	case "true", "false":
		v = value{Kind: jsoncheck.Bool, Text: word}
	case "null", "none", "nil", "undefined", "nan":
		if v.Text == "Nan" || v.Text == "Nil" { // Names.
			return v
		}
		v = value{Kind: jsoncheck.Null, Text: "null"}
	default:
		return v
	}
	f.note(kindLiteral)
	return v
}

func meansNull(text string) bool {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "", "null", "none", "nil", "undefined", "nan", "n/a", "n.a.", "unknown", "not available", "not specified",
		"not stated", "not provided", "k.a.", "k. a.", "keine angabe", "unbekannt", "nicht angegeben",
		"not found", "not mentioned", "not given", "not applicable", "nicht bekannt", "nicht gefunden",
		"nicht verfügbar", "tbd", "-", "–", "—":
		return true
	}
	return false
}

// wordless are the formats of which no word is a value.
var wordless = []string{
	"date", "date-time", jsoncheck.FormatDay, jsoncheck.FormatDecimal, jsoncheck.FormatPhone,
	string(checkdigit.IBAN), string(checkdigit.VATID),
}

// freeText reports whether a string such as "unknown" may be a value of s.
func freeText(s *jsoncheck.Shape) bool {
	return s == nil || s.Enum == nil && !slices.Contains(wordless, s.Format)
}

// absent reports whether v says "no value" and can be no value of s.
func absent(v *value, s *jsoncheck.Shape) bool {
	if v.Kind != jsoncheck.String && v.Kind != jsoncheck.Bare {
		return v.Kind == jsoncheck.Null
	}
	if v.Kind == jsoncheck.String && s.Allows(jsoncheck.String) && freeText(s) {
		return false
	}
	if !meansNull(v.Text) || v.Text == "Nan" || v.Text == "Nil" {
		return false
	}
	same := func(member string) bool { return jsoncheck.Fold(member) == jsoncheck.Fold(v.Text) }
	if s != nil && jsoncheck.Fold(v.Text) == "" {
		return !slices.ContainsFunc(s.Enum, same)
	}
	return s == nil || !slices.ContainsFunc(s.Spelled(v.Text), same)
}

func (f *fitter) scalar(v value, s *jsoncheck.Shape) value {
	switch v.Kind {
	case jsoncheck.Number:
		if s.Allows(jsoncheck.Number) {
			return v
		}
		if whole, ok := jsoncheck.Whole(v.Text); ok && s.Allows(jsoncheck.Integer) {
			if whole != v.Text {
				f.note(kindNumber)
			}
			v.Text = whole
		} else if s.Allows(jsoncheck.String) {
			f.note(kindType)
			if v.Kind = jsoncheck.String; s.Format == jsoncheck.FormatDecimal {
				v.Text = jsoncheck.Decimal(v.Text)
			}
		}
	case jsoncheck.Bool:
		if member, ok := enumMember(v.Text, s); ok && !s.Allows(jsoncheck.Bool) {
			f.note(kindType)
			return value{Kind: jsoncheck.String, Text: member}
		}
	case jsoncheck.String, jsoncheck.Bare:
		return f.text(v, s)
	}
	return v
}

// notText matches bare words that are code or a template's slot.
var notText = regexp.MustCompile(`^<.*>$|^(string|str|number|integer|int|float|boolean|bool|-?Infinity|\?+)$|` +
	`\w\(| (or|oder|[+|]) |^\$\pL|^[=` + "`" + `]`)

func (f *fitter) text(v value, s *jsoncheck.Shape) value {
	bare := v.Kind == jsoncheck.Bare
	if s.Allows(jsoncheck.Null) && absent(&v, s) {
		f.note(kindNull)
		return value{Kind: jsoncheck.Null, Text: "null"}
	}
	v.Kind = jsoncheck.String
	if s.Allows(jsoncheck.String) {
		if bare {
			f.note(kindUnquoted)
			_, member := enumMember(v.Text, s)
			numeric := s.Allows(jsoncheck.Number|jsoncheck.Integer) && amount(v.Text) != nil
			if !member && (numeric || absent(&value{Kind: jsoncheck.Bare, Text: v.Text}, s) ||
				notText.MatchString(v.Text)) {
				f.refuse("is not a JSON value; put text in double quotes")
			}
		}
		return f.respell(v, s)
	}
	if s.Allows(jsoncheck.Bool) {
		switch strings.ToLower(strings.TrimSpace(v.Text)) {
		case "true", "yes", "ja", "wahr":
			f.note(kindType)
			return value{Kind: jsoncheck.Bool, Text: "true"}
		case "false", "no", "nein", "falsch":
			f.note(kindType)
			return value{Kind: jsoncheck.Bool, Text: "false"}
		}
	}
	// Unquoted, 100 200 may lack a comma, and 000 may be the tail of 1,000.
	if !s.Allows(jsoncheck.Number|jsoncheck.Integer) || bare && splitNumber.MatchString(v.Text) {
		return v
	}
	switch readings := amount(v.Text); len(readings) {
	case 1:
		if readings[0] == v.Text {
			f.note(kindType)
		} else {
			f.note(kindNumber)
		}
		return f.scalar(value{Kind: jsoncheck.Number, Text: readings[0]}, s)
	case 2:
		f.refuse("has two readings, since its mark may group thousands or start decimals; write a plain JSON number")
	}
	return v
}

var (
	splitNumber = regexp.MustCompile(`\d\s+\d|^-?0\d`)
	currencies  = []string{"US$", "$", "€", "£", "¥", "EUR", "Euro", "euros", "euro", "eur", "USD", "GBP", "CHF"}
)

// amount returns the readings of a number with a sign and a currency.
func amount(text string) []string {
	text = strings.TrimSpace(width.Narrow.String(strings.Replace(text, "−", "-", 1)))
	if isNumber(text) && (!strings.Contains(text, ".") || strings.ContainsAny(text, "eE")) {
		return []string{text}
	}
	text, negative := strings.CutPrefix(text, "-")
	for _, currency := range currencies {
		rest, ok := strings.CutPrefix(text, currency)
		if !ok {
			rest, ok = strings.CutSuffix(text, currency)
		}
		if ok {
			if text = strings.TrimSpace(rest); !negative {
				text, negative = strings.CutPrefix(text, "-")
			}
			break
		}
	}
	if !negative {
		text = strings.TrimPrefix(text, "+")
	}
	for _, noCents := range []string{",-", ",–", ",--"} {
		if rest, ok := strings.CutSuffix(text, noCents); ok && rest != "" {
			text = rest + ",00"
		}
	}
	readings := spelling.Number(text)
	if negative {
		for i := range readings {
			readings[i] = "-" + readings[i]
		}
	}
	return readings
}

// respell gives a string the spelling that its enum or format asks for.
func (f *fitter) respell(v value, s *jsoncheck.Shape) value {
	text, kind, ok := v.Text, kindDate, false
	switch {
	case s == nil:
	case s.Enum != nil:
		kind = kindEnum
		text, ok = enumMember(text, s)
	case s.Format == jsoncheck.FormatDecimal:
		kind = kindNumber
		text, ok = f.decimal(text)
	case s.Format == string(checkdigit.IBAN) || s.Format == string(checkdigit.VATID):
		found, _ := checkdigit.Check(text)
		text, kind, ok = checkdigit.Compact(text), kindIdentifier, string(found) == s.Format
	case s.Format == "date" || s.Format == jsoncheck.FormatDay:
		if _, err := time.Parse(time.DateOnly, text); err != nil {
			text, ok = mention.OneDate(text)
		}
	case s.Format == "date-time": // Go reads only a capital T and Z.
		text = strings.ToUpper(strings.Replace(text, " ", "T", 1))
		_, err := time.Parse(time.RFC3339, text)
		ok = err == nil
	}
	if ok && text != v.Text {
		f.note(kind)
		v.Text = text
	}
	return v
}

// decimal returns the plain form of an amount that has one reading. What is in
// that form already is taken at its word, so 1.190 is not a thousand and more.
func (f *fitter) decimal(text string) (string, bool) {
	if jsoncheck.IsDecimal(text) {
		return text, true
	}
	readings := amount(text)
	if len(readings) > 1 {
		f.refuse("has two readings, since its mark may group thousands or start decimals; write it like 1234.50")
	}
	if len(readings) != 1 {
		return "", false
	}
	return jsoncheck.Decimal(readings[0]), true
}

// enumMember returns the one member of an enum that text spells.
func enumMember(text string, s *jsoncheck.Shape) (member string, ok bool) {
	if s == nil || s.Enum == nil {
		return "", false
	}
	if members := s.Spelled(text); len(members) == 1 {
		return members[0], true
	}
	return "", false
}
