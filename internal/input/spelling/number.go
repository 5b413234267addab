// Package spelling reads the digits and marks of one bare number, for package
// mention and for values that stand alone. It returns every reading, and
// leaves it to the caller what two mean.
package spelling

import "strings"

var groupMarks = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "\u2009", " ", "’", " ", "'", " ", "_", " ")

// Number returns the readings of unsigned digits with grouping and decimal
// marks, as JSON numbers: one for "1.234,56", two for "1,234", none for "1,2,3".
func Number(text string) (readings []string) {
	text = groupMarks.Replace(text)
	for _, decimal := range []string{".", ","} {
		whole, fraction, cut := strings.Cut(text, decimal)
		if cut && !Digits(fraction) {
			continue
		}
		if whole == "" && cut {
			whole = "0"
		}
		n, ok := ungroup(whole)
		if cut {
			n += "." + fraction
		}
		if ok && (len(readings) == 0 || readings[0] != n) {
			readings = append(readings, n)
		}
	}
	return readings
}

// ungroup returns the digits of a whole number that is grouped by one mark.
func ungroup(text string) (string, bool) {
	i := strings.IndexAny(text, "., ")
	if i < 0 {
		return text[len(text)-min(len(text), max(1, len(strings.TrimLeft(text, "0")))):], Digits(text)
	}
	groups := strings.Split(text, text[i:i+1])
	for n, group := range groups {
		if !Digits(group) || len(group) > 3 || n > 0 && len(group) < 3 {
			return "", false
		}
	}
	return strings.Join(groups, ""), text[0] != '0'
}

// Digits reports whether s is one or more ASCII digits.
func Digits(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
}
