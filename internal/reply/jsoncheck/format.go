package jsoncheck

import "regexp"

// Formats of strings that guide a repair and the check of evidence. Validation
// ignores them, as it does in the schemas of hosts that use the same names.
const (
	// FormatDecimal is an exact number.
	FormatDecimal = "decimal"
	// FormatDay is a date whose Go type decides which spellings are valid.
	FormatDay   = "calendar-date"
	FormatPhone = "phone"
)

// DecimalPattern matches a decimal as it is returned, such as -1190.50.
const DecimalPattern = `^-?(0|[1-9][0-9]*)(\.[0-9]+)?$`

var plainDecimal = regexp.MustCompile(DecimalPattern)

// IsDecimal reports whether text matches [DecimalPattern].
func IsDecimal(text string) bool { return plainDecimal.MatchString(text) }

// Decimal returns a number literal without an exponent. It keeps the zeros at the end of one that had none.
func Decimal(number string) string {
	if IsDecimal(number) || !Bounded(number) {
		return number
	}
	r := rat(number)
	digits, _ := r.FloatPrec()
	return r.FloatString(digits)
}

// Sole returns the one branch of anyOf or oneOf that is not null, or else s.
func (s *Shape) Sole() *Shape {
	if s == nil || s.Props != nil || s.Items != nil || s.Format != "" {
		return s
	}
	var sole *Shape
	for _, alt := range s.Alts {
		if alt.Kinds == Null {
			continue
		}
		if sole != nil {
			return s
		}
		sole = alt
	}
	if sole == nil {
		return s
	}
	return sole
}
