package validate

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay/internal/jsoncheck"
	"github.com/assay/assay/internal/spelling"
)

// Supports reports whether quote holds value, in a German or English spelling.
// Pass the source's own words from [Source.Find], not the model's copy of them.
//
// The value is taken as its JSON encoding. Numbers match by value ("1,5 Mio."
// supports 1500000). Dates, phone numbers, amounts and e-mail addresses in
// strings match by what they mean. Other text matches by whole words in order,
// whatever its case, punctuation, umlaut spelling and usual abbreviations. An
// array or object is supported if all its values are. Booleans and null are
// never copied from a text, so any quote supports them; none supports "".
//
// A quote with two readings, such as 04/09/2031, supports both. Supports does
// not read meaning: "not in Bremen" supports "Bremen".
func Supports(quote string, value any) bool {
	data, err := json.Marshal(value)
	if err != nil {
		return false
	}
	v, err := jsoncheck.Decode(data, jsoncheck.MaxDepth)
	return err == nil && supports(unmark.Replace(quote), v)
}

// unmark takes out the Markdown that may stand inside a value.
var unmark = strings.NewReplacer("**", "", `\`, "", "\u00ad", "", "\u200b", "", "<br>", "\n")

func supports(quote string, v jsoncheck.Value) bool {
	switch v.Kind {
	case jsoncheck.Number:
		return jsoncheck.Bounded(v.Text) && hasNumber(quote, v.Text)
	case jsoncheck.String:
		return supportsText(quote, strings.TrimSpace(unmark.Replace(v.Text)))
	}
	return !slices.ContainsFunc(v.Items, func(item jsoncheck.Value) bool { return !supports(quote, item) })
}

var (
	isoMoment = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)`)
	mailbox   = regexp.MustCompile(`[\pL\d][\pL\d._%+'-]*@[\pL\d-]+(?:\.[\pL\d-]+)+`)
	maskedAt  = regexp.MustCompile(`\s*(?:[(\[{<]\s*(?:at|ät|a|@)\s*[)\]}>]|@)\s*`)
	maskedDot = regexp.MustCompile(`\s*[(\[{<]\s*(?:dot|punkt|\.)\s*[)\]}>]\s*`)
	urlStart  = regexp.MustCompile(`^(?:https?://(?:www\.)?|www\.)`)
)

// placeholder is a value such as <EMAIL> or [Name], whose word is often a label in the quote.
var placeholder = regexp.MustCompile(`^(?:<[\pL _-]+>|\[[\pL _-]+\]|\{+[\pL _-]+\}+)$`)

func supportsText(quote, value string) bool {
	if placeholder.MatchString(value) {
		return strings.Contains(quote, value)
	}
	if date, ok := spelling.OneDate(value); ok {
		return hasDate(quote, date)
	}
	if m := isoMoment.FindStringSubmatch(value); m != nil {
		return hasDate(quote, m[1]) && (m[2] == "00:00" || hasClock(quote, m[2]))
	}
	if month, err := time.Parse("2006-01", value); err == nil && hasMonth(quote, month) {
		return true
	}
	if _, err := time.Parse("15:04", value); err == nil && hasClock(quote, fmt.Sprintf("%05s", value)) {
		return true
	}
	if lower := strings.ToLower(value); value != "" && mailbox.FindString(lower) == lower {
		plain := maskedDot.ReplaceAllString(maskedAt.ReplaceAllString(strings.ToLower(quote), "@"), ".")
		spoken := strings.NewReplacer(" at ", "@", " dot ", ".", " punkt ", ".").Replace(plain)
		return slices.Contains(mailbox.FindAllString(plain+"\n"+spoken, -1), lower)
	}
	if start := urlStart.FindString(value); start != "" {
		address := regexp.QuoteMeta(strings.TrimSuffix(value[len(start):], "/"))
		found, _ := regexp.MatchString(`(?i)(?:^|[^\w.-]|www\.)`+address+`(?:$|[^\w.-]|\.(?:\s|$))`, quote)
		return found
	}
	if phone.MatchString(value) && len(dialled(value)) >= minPhoneDigits {
		if hasPhone(quote, value) {
			return true
		}
		if dialPrefix.MatchString(value) { // As words, it would match the start of a longer number.
			return false
		}
	}
	return hasWords(quote, value) || hasAmount(quote, value)
}

func hasDate(quote, date string) bool {
	return slices.ContainsFunc(spelling.Dates(quote), func(d spelling.Date) bool { return slices.Contains(d.Readings, date) })
}

var monthAndYear = regexp.MustCompile(`(\pL+|\b\d\d?)[./ ]+(\d{4})\b`)

func hasMonth(quote string, month time.Time) bool {
	return slices.ContainsFunc(monthAndYear.FindAllStringSubmatch(quote, -1), func(m []string) bool {
		return m[2] == month.Format("2006") && (spelling.Month(m[1]) == int(month.Month()) || fmt.Sprintf("%02s", m[1]) == month.Format("01"))
	})
}

var clock = regexp.MustCompile(`(?i)(?:\b|T)(\d\d?)(?:[:.](\d\d)(?::\d\d)?)?\s*(uhr|h\b|[ap]\.?m\b)?`)

// hasClock reports whether quote names a time of day such as "14:30".
func hasClock(quote, want string) bool {
	return slices.ContainsFunc(clock.FindAllStringSubmatch(quote, -1), func(m []string) bool {
		text, layout := fmt.Sprintf("%s:%02s", m[1], m[2]), "15:04"
		if unit := strings.ToLower(m[3]); strings.HasSuffix(unit, "m") {
			text, layout = text+unit[:1]+"m", "3:04pm"
		}
		t, err := time.Parse(layout, text)
		return err == nil && (m[3] != "" || strings.Contains(m[0], ":")) && t.Format("15:04") == want
	})
}

const minPhoneDigits = 7

var (
	phone      = regexp.MustCompile(`^[+(\d][\d\p{Zs}\p{Pd}()+/.]+$`)
	phoneRun   = regexp.MustCompile(`\(?\+?[\p{Zs}(]*\d[\d\p{Zs}\p{Pd}()\[\]+/.]*`)
	phoneBreak = regexp.MustCompile(`\p{Zs}\(?[+0]`)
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
		return "+" + rest
	}
	return digits
}

func hasPhone(quote, value string) bool {
	want := dialled(value)
	for _, run := range phoneRun.FindAllString(quote, -1) {
		// A run of digits may hold several numbers, each with its own prefix.
		cuts := []int{0}
		for _, m := range phoneBreak.FindAllStringIndex(run[:min(len(run), 200)], -1) {
			if min(len(dialled(run[:m[0]])), len(dialled(run[m[0]:]))) >= minPhoneDigits {
				cuts = append(cuts, m[0])
			}
		}
		cuts = append(cuts, len(run))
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
		return ok && countryCode.MatchString(code)
	}
	return international == "+1"+local || international == "+"+local
}

// countryCode follows the length of calling codes, none of which starts another.
var countryCode = regexp.MustCompile(`^\+(7|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|(2[1-69]|3[578]|42|5[09]|6[7-9]|8[58]|9[679])\d)$`)
