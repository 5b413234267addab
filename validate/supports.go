package validate

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay/internal/input/spelling"
	"github.com/assay/assay/internal/reply/jsoncheck"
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
	return err == nil && supports(struck.ReplaceAllString(unmark.Replace(quote), "\n"), v)
}

// struck is text that its author has withdrawn.
var struck = regexp.MustCompile(`~~[^~\n]+~~`)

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
	isoMoment = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d)?)`)
	hostName  = regexp.MustCompile(`^[a-z\d-]{2,}(?:\.[a-z\d-]+)*\.[a-z]{2,}$`)
	// account is an IBAN, a VAT number or the like, whose spaces mean nothing.
	account   = regexp.MustCompile(`^[A-Z]{2}U?\d\d[A-Z]{0,4}\d[A-Z\d]{5,28}$`)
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
		return hasDate(quote, m[1]) && (strings.Trim(m[2], "0:") == "" || hasClock(quote, m[2]))
	}
	if month, err := time.Parse("2006-01", value); err == nil {
		return hasMonth(quote, month) || strings.Contains(quote, value) && hasWords(quote, value)
	}
	if strings.Contains(value, ":") && clock.FindString(value) == value && len(clocksIn(value)) == 1 {
		return hasClock(quote, value)
	}
	if compact := strings.ReplaceAll(value, " ", ""); account.MatchString(compact) {
		spaced := strings.Join(strings.Split(compact, ""), `[\p{Zs}.-]?`)
		found, _ := regexp.MatchString(`(?i)(?:^|[^\pL\d])`+spaced+`(?:\p{Zs}*$|[^\pL\d\p{Zs}]|\p{Zs}\D)`, quote)
		return found
	}
	value = strings.TrimPrefix(strings.TrimPrefix(value, "mailto:"), "tel:")
	if lower := strings.ToLower(value); value != "" && mailbox.FindString(lower) == lower {
		plain := maskedDot.ReplaceAllString(maskedAt.ReplaceAllString(strings.ToLower(quote), "@"), ".")
		spoken := strings.NewReplacer(" at ", "@", " dot ", ".", " punkt ", ".").Replace(plain)
		return slices.Contains(mailbox.FindAllString(plain+"\n"+spoken, -1), lower)
	}
	if start := urlStart.FindString(value); start != "" || hostName.MatchString(value) {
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

var (
	monthAndYear = regexp.MustCompile(`(\pL+|\b\d\d?)[./ ]+(\d{4})\b`)
	monthRange   = regexp.MustCompile(`(\pL+)\.? ?(?:[-–/]|bis|to|und|and) ?(\pL+)\.? (\d{4})\b`)
)

func hasMonth(quote string, month time.Time) bool {
	for _, m := range monthRange.FindAllStringSubmatch(quote, -1) {
		if first := spelling.Month(m[1]); first == int(month.Month()) && first < spelling.Month(m[2]) && m[3] == month.Format("2006") {
			return true
		}
	}
	return slices.ContainsFunc(monthAndYear.FindAllStringSubmatch(quote, -1), func(m []string) bool {
		return m[2] == month.Format("2006") && (spelling.Month(m[1]) == int(month.Month()) || fmt.Sprintf("%02s", m[1]) == month.Format("01"))
	}) || slices.ContainsFunc(spelling.Dates(quote), func(d spelling.Date) bool {
		return slices.ContainsFunc(d.Readings, func(day string) bool { return strings.HasPrefix(day, month.Format("2006-01")) })
	})
}

var (
	clock = regexp.MustCompile(`(?i)(?:\b|T)(\d\d?)(?:[:.](\d\d)(?::(\d\d))?)?\s*(uhr|h\b|[ap]\.?m\b\.?)?`)
	// In "14–16 Uhr" the unit is that of both hours, and in "14 Uhr 30" it stands between.
	hourRange = regexp.MustCompile(`(?i)\b(\d\d?(?:[:.]\d\d)?)\s*(?:[-–]|bis|to)\s*(\d\d?(?:[:.]\d\d)?\s*(uhr|h\b|[ap]\.?m\b))`)
	splitHour = regexp.MustCompile(`(?i)\b(\d\d?) uhr ([0-5]\d)($|[^\d.]|\.\s|\.$)`)
)

// clocksIn returns the times of day that a text names.
func clocksIn(text string) (times []time.Time) {
	text = splitHour.ReplaceAllString(hourRange.ReplaceAllString(text, "$1 $3, $2"), "$1:$2$3")
	for _, m := range clock.FindAllStringSubmatch(text, -1) {
		text, layout := fmt.Sprintf("%s:%02s:%02s", m[1], m[2], m[3]), time.TimeOnly
		if unit := strings.ToLower(m[4]); strings.Contains(unit, "m") && fmt.Sprintf("%02s", m[1]) <= "12" { // After 14:30, "am" is German.
			text, layout = text+unit[:1]+"m", "3:04:05pm"
		}
		if t, err := time.Parse(layout, text); err == nil && (m[4] != "" || strings.Contains(m[0], ":")) {
			times = append(times, t)
		}
	}
	return times
}

// hasClock reports whether quote names a time of day, whose seconds value may leave out.
func hasClock(quote, value string) bool {
	want := clocksIn(value)
	return len(want) == 1 && slices.ContainsFunc(clocksIn(quote), func(t time.Time) bool {
		return want[0].Equal(t) || want[0].Equal(t.Truncate(time.Minute))
	})
}
