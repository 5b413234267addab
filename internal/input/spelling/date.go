package spelling

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

var monthNames = [][]string{
	{"january", "januar", "jänner", "jan"}, {"february", "februar", "feber", "feb", "febr"},
	{"march", "märz", "maerz", "mar", "mär", "mrz"}, {"april", "apr"}, {"may", "mai"},
	{"june", "juni", "jun"}, {"july", "juli", "jul"}, {"august", "aug"}, {"september", "sep", "sept"},
	{"october", "oktober", "oct", "okt"}, {"november", "nov"}, {"december", "dezember", "dec", "dez"},
}

// Month returns the number of a month's German or English name, or 0.
func Month(name string) int {
	name = strings.ToLower(name)
	return 1 + slices.IndexFunc(monthNames, func(names []string) bool { return slices.Contains(names, name) })
}

// Date is a date in a text.
type Date struct {
	Start, End int
	// Readings are in the form 2031-04-09. There are two for 04/09/2031.
	Readings []string
	// ShortYear tells that the century is a guess.
	ShortYear bool
}

const (
	ordinal  = `(?:\.|st|nd|rd|th)?`
	gap      = `[\s\p{Zs}]*`
	dayRange = gap + `(?:[-–/]|bis(?: zum)?|to|und|and)` + gap + `\d\d?` + ordinal
)

// dateForms give, for each spelling, the orders in which its groups may hold
// year, month and day, and the month in which a range ends. One form finds each
// end of a range.
var dateForms = []struct {
	pattern *regexp.Regexp
	orders  []string
}{
	{regexp.MustCompile(`\b(\d{4})[-–‑/.](\d\d?)[-–‑/.](\d\d?)(?:\b|T)`), []string{"ymd"}},
	{regexp.MustCompile(`\b(\d\d?)\.` + gap + `(\d\d?)\.` + gap + `(\d{4}|\d\d)\b`), []string{"dmy"}},
	{regexp.MustCompile(`\b(\d\d?)\.(\d\d?)\.` + dayRange + `(\d\d?)\.(\d{4})\b`), []string{"dmey"}},
	{regexp.MustCompile(`\b(\d\d?)\.` + dayRange + `(\d\d?)\.(\d{4})\b`), []string{"dmy"}},
	{regexp.MustCompile(`\b(\d\d?)[-/](\d\d?)[-/](\d{4}|\d\d)\b`), []string{"dmy", "mdy"}},
	{regexp.MustCompile(`\b(\d\d?)` + ordinal + gap + `(?:of |-)?(\pL+)[-.,]*` + gap + `(\d{4})\b`), []string{"dmy"}},
	{regexp.MustCompile(`\b(\d\d?)` + ordinal + dayRange + gap + `(\pL+)[.,]*` + gap + `(\d{4})\b`), []string{"dmy"}},
	{regexp.MustCompile(`\b(\d\d?)` + ordinal + gap + `(\pL+)\.?` + dayRange + gap + `(\pL+)[.,]*` + gap + `(\d{4})\b`), []string{"dmey"}},
	{regexp.MustCompile(`\b(\d\d?)(?:\.? |-)(\pL+)(?:\.? ['’]|-)(\d\d)\b`), []string{"dmy"}},
	{regexp.MustCompile(`(\pL+)\.? (\d\d?)` + ordinal + gap + `(?:[-–]|to)` + gap + `(\pL+)\.? \d\d?` + ordinal + `,? (\d{4})\b`), []string{"mdey"}},
	{regexp.MustCompile(`(\pL+)\.?` + gap + `(\d\d?)` + ordinal + `(?:` + dayRange + `)?[, ]` + gap + `(\d{4})\b`), []string{"mdy"}},
	{regexp.MustCompile(`(\pL+)\.?` + gap + `\d\d?` + ordinal + gap + `(?:[-–]|to|and)` + gap + `(\d\d?)` + ordinal + `,` + gap + `(\d{4})\b`), []string{"mdy"}},
}

var dotted = regexp.MustCompile(`^\.\d`)

// Dates returns the dates in text that name a day, a month and a year. With
// dots, the day comes first.
func Dates(text string) (dates []Date) {
	for _, form := range dateForms {
		for _, m := range form.pattern.FindAllStringSubmatchIndex(text, -1) {
			if before := text[max(m[0]-2, 0):m[0]]; dotted.MatchString(text[m[1]:]) || strings.HasSuffix(before, ".") && Digits(before[:len(before)-1]) && Digits(text[m[0]:m[0]+1]) {
				continue // It is part of an address or a version: 10.1.12.31.
			}
			date := Date{Start: m[0], End: m[1]}
			for _, order := range form.orders {
				part := func(name string) int {
					i := 2 + 2*strings.Index(order, name)
					if n, err := strconv.Atoi(text[m[i]:m[i+1]]); err == nil {
						return n
					}
					return Month(text[m[i]:m[i+1]])
				}
				year, month, day := part("y"), time.Month(part("m")), part("d")
				if strings.Contains(order, "e") && part("e") < int(month) {
					year-- // The range crosses New Year.
				}
				years := []int{year}
				if date.ShortYear = year < 100; date.ShortYear {
					years = []int{2000 + year, 1900 + year}
				}
				for _, year := range years {
					t := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
					if iso := t.Format(time.DateOnly); t.Month() == month && t.Day() == day && !slices.Contains(date.Readings, iso) {
						date.Readings = append(date.Readings, iso)
					}
				}
			}
			if date.Readings != nil {
				dates = append(dates, date)
			}
		}
	}
	return dates
}

var rangeOfDays = regexp.MustCompile(`–|\b(bis|to|und|and)\b|\d[. ]+[-/]|\pL.*\d[-/]\d|\d[-/]\d.*\pL`)

var weekday = regexp.MustCompile(`(?i)^(?:(?:mon|diens|donners|frei|sams|sonn)tag|mittwoch|sonnabend|(?:mon|tues|wednes|thurs|fri|satur|sun)day|` +
	`mo|di|mi|do|fr|sa|so|mon|tues?|wed|thu(?:rs?)?|fri|sat|sun)\.?,?\s+(?:de[nr] )?`)

// CutWeekday returns a date without the weekday in front of it.
func CutWeekday(date string) string { return date[len(weekday.FindString(date)):] }

// OneDate returns text in the form 2031-04-09, if it is one date with one reading.
func OneDate(text string) (string, bool) {
	if text = strings.TrimSpace(text); len(text) > 50 {
		return "", false
	}
	if text = CutWeekday(text); rangeOfDays.MatchString(text) {
		return "", false
	}
	for _, d := range Dates(text) {
		if d.Start == 0 && d.End == len(text) && len(d.Readings) == 1 && !d.ShortYear {
			return d.Readings[0], true
		}
	}
	return "", false
}
