package validate

import (
	"regexp"
	"slices"
	"strings"
)

const minPhoneDigits = 7

var (
	phone      = regexp.MustCompile(`^[+(\d][\d\p{Zs}\p{Pd}()+/.]+$`)
	phoneRun   = regexp.MustCompile(`\(?\+?[\p{Zs}(]*\d[\d\p{Zs}\p{Pd}()\[\]+/.·|]*`)
	phoneBreak = regexp.MustCompile(`\p{Zs}\(?[+0]`)
	// phoneEnd starts what may follow a whole number: a remark, a cell, a sentence, another number or extension, or a postcode.
	phoneEnd   = regexp.MustCompile(`\p{Zs}[(|·]|\.\p{Zs}|\p{Zs}\p{Pd}\p{Zs}(?:\d[.-]?){9}|\p{Zs}?/\p{Zs}?\p{Pd}|\p{Zs}\p{Pd}\p{Zs}\d{5}\p{Zs}$`)
	dialPrefix = regexp.MustCompile(`^[+(0]`)
	trunkZero  = regexp.MustCompile(`^(\(?(?:\+|00)\s*\d{1,3}\)?[\p{Zs}\p{Pd}/]*[(\[])\s*0`)
)

// dialled returns a phone number's digits, after a + if it is international.
func dialled(number string) string {
	number = trunkZero.ReplaceAllString(strings.TrimSpace(number), "$1")
	digits := strings.Map(func(r rune) rune {
		if r == '+' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, number)
	if rest, ok := strings.CutPrefix(digits, "00"); ok {
		digits = "+" + rest
	}
	if len(digits) > 4 && slices.Contains([]string{"+490", "+430", "+410", "+440"}, digits[:4]) { // No number there starts with 0.
		return digits[:3] + digits[4:]
	}
	return digits
}

func hasPhone(quote, value string) bool {
	want := dialled(value)
	for _, run := range phoneRun.FindAllString(quote, -1) {
		// A run of digits may hold several numbers, each with its own prefix.
		cuts := []int{0}
		head := run[:min(len(run), 200)]
		for _, m := range phoneBreak.FindAllStringIndex(head, -1) {
			// What stands before is another number, or cannot start this one: a house number, say.
			before := dialled(run[:m[0]])
			if (len(before) >= minPhoneDigits || !dialPrefix.MatchString(before)) && len(dialled(run[m[0]:])) >= minPhoneDigits {
				cuts = append(cuts, m[0])
			}
		}
		for _, m := range phoneEnd.FindAllStringIndex(head, -1) {
			if len(dialled(run[:m[0]])) >= minPhoneDigits+2 {
				cuts = append(cuts, m[0])
			}
		}
		cuts = append(cuts, len(run))
		slices.Sort(cuts)
		for i, start := range cuts {
			for _, end := range cuts[i+1:] {
				if got := dialled(run[start:end]); got == want || national(got, want) || national(want, got) {
					return true
				}
			}
		}
	}
	return false
}

// national reports whether local is the international number as dialled at home.
func national(international, local string) bool {
	if rest, ok := strings.CutPrefix(local, "0"); ok {
		code, ok := strings.CutSuffix(international, rest)
		return ok && (countryCode.MatchString(code) || code == "+390") // Italy keeps the 0.
	}
	return international == "+1"+local || international == "+"+local
}

// countryCode follows the length of calling codes, none of which starts another.
var countryCode = regexp.MustCompile(`^\+(7|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|(2[1-69]|3[578]|42|5[09]|6[7-9]|8[58]|9[679])\d)$`)
