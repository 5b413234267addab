// Package checkdigit recognises IBANs and European VAT ids, and tests their check digits.
package checkdigit

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// Kind is what a string identifies. Its values are the names of the schema formats.
type Kind string

// The kinds.
const (
	Neither Kind = ""
	IBAN    Kind = "iban"
	VATID   Kind = "vat_id"
)

// Check returns the kind whose form s has, with its country code and in that
// country's length, and whether the check digits hold. Case, spaces, dots and
// hyphens do not count. The few forms that have no check digit count as good.
func Check(s string) (kind Kind, good bool) {
	const longest = 100
	if len(s) > longest {
		return Neither, false
	}
	if s = Compact(s); len(s) < 4 {
		return Neither, false
	}
	country, rest := s[:2], s[2:]
	if ibanForm.MatchString(s) && strings.Contains(ibanLengths, country+strconv.Itoa(len(s))) {
		return IBAN, mod97(s[4:]+s[:4]) == 1
	}
	for _, rule := range vatRules[country] {
		if rule.form.MatchString(rest) {
			return VATID, rule.holds == nil || rule.holds(rest)
		}
	}
	return Neither, false
}

// Compact returns an identifier as it is exchanged: in capitals, without the marks that group it.
func Compact(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '.' || unicode.IsSpace(r) || unicode.In(r, unicode.Pd, unicode.Cf) {
			return -1
		}
		return unicode.ToUpper(r)
	}, s)
}

var ibanForm = regexp.MustCompile(`^[A-Z]{2}\d\d[A-Z\d]{11,30}$`)

// ibanLengths lists the countries of the ISO 13616 registry, each with the length of its IBANs.
const ibanLengths = `
AD24 AE23 AL28 AT20 AZ28 BA20 BE16 BG22 BH22 BI27 BR29 BY28 CH21 CR22 CY28 CZ24 DE22 DJ27 DK18 DO28 EE20 EG29 ES24
FI18 FK18 FO18 FR27 GB22 GE22 GI23 GL18 GR27 GT28 HN28 HR21 HU28 IE22 IL23 IQ23 IS26 IT27 JO30 KW30 KZ20 LB28 LC32
LI21 LT20 LU20 LV21 LY25 MC27 MD24 ME22 MK19 MN20 MR27 MT31 MU30 NI28 NL18 NO15 OM23 PK24 PL28 PS29 PT25 QA29 RO24
RS22 RU33 SA24 SC31 SD18 SE24 SI19 SK24 SM27 SO23 ST25 SV28 TL23 TN24 TR26 UA29 VA22 VG24 XK20 YE30`

// mod97 returns the remainder of digits and capitals, of which A counts as 10.
func mod97(s string) (rest int) {
	for _, c := range s {
		if c >= 'A' {
			rest = (100*rest + int(c-'A') + 10) % 97
		} else {
			rest = (10*rest + int(c-'0')) % 97
		}
	}
	return rest
}
