package checkdigit

import (
	"regexp"
	"strings"
)

// vatRule is one form of what follows the country code. holds is nil where no
// check digit exists, or where the id is a person's birth number.
type vatRule struct {
	form  *regexp.Regexp
	holds func(s string) bool
}

func form(pattern string, holds func(string) bool) vatRule {
	return vatRule{regexp.MustCompile("^(?:" + pattern + ")$"), holds}
}

var british = []vatRule{
	form(`\d{9}(\d{3})?`, func(s string) bool {
		rest := weigh(s, 8, 7, 6, 5, 4, 3, 2, 10, 1) % 97
		return rest == 0 || s[0] != '0' && (rest == 42 || rest == 55)
	}),
	form(`GD[0-4]\d\d|HA[5-9]\d\d`, nil),
}

// vatRules has the members of the European Union, the United Kingdom, Switzerland and Norway.
var vatRules = map[string][]vatRule{
	"AT": {form(`U\d{8}`, func(s string) bool { return (luhn(s[1:8])+last(s)+4)%10 == 0 })},
	"BE": {form(`[01]?\d{9}`, func(s string) bool { return (number(s[:len(s)-2])+number(s[len(s)-2:]))%97 == 0 })},
	"BG": {form(`\d{9}`, twoTries(10)), form(`\d{10}`, nil)},
	"CH": {form(`E\d{9}(MWST|TVA|IVA|TPV)?`, func(s string) bool {
		return divides(11, s[1:], 5, 4, 3, 2, 7, 6, 5, 4, 1)
	})},
	"CY": {form(`\d{8}[A-Z]`, cypriot)},
	"CZ": {
		form(`\d{8}`, func(s string) bool { return (11-weigh(s, 8, 7, 6, 5, 4, 3, 2)%11)%10 == last(s) }),
		form(`\d{9,10}`, nil),
	},
	"DE": {form(`\d{9}`, mod1110)},
	"DK": {form(`\d{8}`, func(s string) bool { return divides(11, s, 2, 7, 6, 5, 4, 3, 2, 1) })},
	"EE": {form(`\d{9}`, func(s string) bool { return divides(10, s, 3, 7, 1, 3, 7, 1, 3, 7, 1) })},
	"EL": {form(`\d{9}`, func(s string) bool { return weigh(s, 256, 128, 64, 32, 16, 8, 4, 2)%11%10 == last(s) })},
	"ES": {
		form(`[\dKLMXYZ]\d{7}[A-Z]`, func(s string) bool {
			first := max(strings.IndexByte("0123456789XYZ", s[0]), 0) % 10
			return "TRWAGMYFPDXBNJZSQVHLCKE"[(first*10_000_000+number(s[1:8]))%23] == s[8]
		}),
		form(`[A-HJNP-SUVW]\d{7}[\dA-J]`, func(s string) bool {
			check := (10 - luhn(s[1:8]+"0")%10) % 10
			return s[8] == "0123456789"[check] || s[8] == "JABCDEFGHI"[check]
		}),
	},
	"FI": {form(`\d{8}`, func(s string) bool { return divides(11, s, 7, 9, 10, 5, 8, 4, 2, 1) })},
	"FR": {
		form(`\d{11}`, func(s string) bool { return mod97(s[2:]+"12") == number(s[:2]) }),
		form(`[\dA-HJ-NP-Z]{2}\d{9}`, func(s string) bool { return luhn(s[2:])%10 == 0 }),
	},
	"GB": british,
	"HR": {form(`\d{11}`, mod1110)},
	"HU": {form(`\d{8}`, func(s string) bool { return divides(10, s, 9, 7, 3, 1, 9, 7, 3, 1) })},
	"IE": {
		form(`\d{7}[A-W][A-IW]?`, irish),
		form(`\d[A-Z+*]\d{5}[A-W]`, func(s string) bool { return irish("0" + s[2:7] + s[:1] + s[7:]) }),
	},
	"IT": {form(`\d{11}`, func(s string) bool { return luhn(s)%10 == 0 })},
	"LT": {form(`\d{9}|\d{12}`, twoTries(9))},
	"LU": {form(`\d{8}`, func(s string) bool { return number(s[:6])%89 == number(s[6:]) })},
	"LV": {
		form(`[4-9]\d{10}`, func(s string) bool { return weigh(s, 9, 1, 4, 8, 3, 10, 2, 5, 7, 6, 1)%11 == 3 }),
		form(`\d{11}`, nil),
	},
	"MT": {form(`\d{8}`, func(s string) bool { return divides(37, s, 3, 4, 6, 7, 8, 9, 10, 1) })},
	"NL": {form(`\d{9}B\d\d`, func(s string) bool {
		return divides(11, s, 9, 8, 7, 6, 5, 4, 3, 2, -1) || mod97("NL"+s) == 1
	})},
	"NO": {form(`\d{9}(MVA)?`, func(s string) bool { return divides(11, s, 3, 2, 7, 6, 5, 4, 3, 2, 1) })},
	"PL": {form(`\d{10}`, func(s string) bool { return divides(11, s, 6, 5, 7, 2, 3, 4, 5, 6, 7, -1) })},
	"PT": {form(`\d{9}`, func(s string) bool { return 10*weigh(s, 9, 8, 7, 6, 5, 4, 3, 2)%11%10 == last(s) })},
	"RO": {form(`[1-9]\d{1,9}`, func(s string) bool {
		return 10*weigh(strings.Repeat("0", 10-len(s))+s, 7, 5, 3, 2, 1, 7, 5, 3, 2)%11%10 == last(s)
	})},
	"SE": {form(`\d{10}01`, func(s string) bool { return luhn(s[:10])%10 == 0 })},
	"SI": {form(`\d{8}`, func(s string) bool {
		rest := weigh(s, 8, 7, 6, 5, 4, 3, 2) % 11
		return rest != 0 && (11-rest)%10 == last(s)
	})},
	"SK": {form(`\d{10}`, func(s string) bool { return (number(s[:8])%11*100+number(s[8:]))%11 == 0 })},
	"XI": british,
}

func last(s string) int { return number(s[len(s)-1:]) }

// number returns the value of at most nine digits.
func number(s string) (n int) {
	for _, c := range s {
		n = 10*n + int(c-'0')
	}
	return n
}

// weigh returns the sum of the first digits of s, each times its weight.
func weigh(s string, weights ...int) (sum int) {
	for i, w := range weights {
		sum += w * int(s[i]-'0')
	}
	return sum
}

func divides(modulus int, s string, weights ...int) bool { return weigh(s, weights...)%modulus == 0 }

// luhn returns the sum of the digits, after doubling every second one from the right.
func luhn(s string) (sum int) {
	for i := range len(s) {
		d := int(s[len(s)-1-i]-'0') << (i % 2)
		sum += d/10 + d%10
	}
	return sum
}

// mod1110 tests ISO 7064 MOD 11,10.
func mod1110(s string) bool {
	product := 10
	for _, c := range s[:len(s)-1] {
		product = 2 * ((product+int(c-'0')-1)%10 + 1) % 11
	}
	return (product+last(s))%10 == 1
}

// twoTries weighs the digits from 1 upwards, and again from 3 if that leaves 10.
// Lithuania's weights wrap after 9, and Bulgaria's do not.
func twoTries(wrap int) func(string) bool {
	return func(s string) bool {
		rest := 10
		for first := 0; first <= 2 && rest == 10; first += 2 {
			sum := 0
			for i, c := range s[:len(s)-1] {
				sum += ((first+i)%wrap + 1) * int(c-'0')
			}
			rest = sum % 11
		}
		return rest%10 == last(s)
	}
}

func cypriot(s string) bool {
	sum := weigh(s, 0, 1, 0, 1, 0, 1, 0, 1)
	for i := 0; i < 8; i += 2 {
		sum += []int{1, 0, 5, 7, 9, 13, 15, 17, 19, 21}[s[i]-'0']
	}
	return int(s[8]-'A') == sum%26
}

func irish(s string) bool {
	const letters = "WABCDEFGHIJKLMNOPQRSTUV"
	return letters[(weigh(s, 8, 7, 6, 5, 4, 3, 2)+9*strings.Index(letters, s[8:]))%23] == s[7]
}
