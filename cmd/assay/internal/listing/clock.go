package listing

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/assay/assay/internal/input/mention"
	"github.com/assay/assay/internal/input/spelling"
)

// Clock reads times as exports write them.
type Clock struct {
	// Zone is that of times without an offset.
	Zone *time.Location
	// Order is "dmy" or "mdy" for dates like 03/04/2031. Without it, one that has
	// two readings is an error.
	Order string
}

var (
	timeOfDay = regexp.MustCompile(`(?i)^(.+?)(?:T|,?\s+(?:um |at )?)` + // the day
		`(\d\d?):(\d\d)(?::(\d\d)([.,]\d+)?)?\s*(?:([ap])\.?m\.?|uhr)?` + // the clock
		`\s*([a-z]+|[-+]\d\d(?::?\d\d)?)?(?: [a-z]{3,4})?$`) // the zone
	slashed = regexp.MustCompile(`^(\d\d?)([-/])(\d\d?)[-/](\d{4}|\d\d)$`)
	zones   = map[string]int{"Z": 0, "UTC": 0, "GMT": 0, "CET": 1, "MEZ": 1, "CEST": 2, "MESZ": 2}
)

// Parse reads a date with or without a time of day, or Unix seconds or milliseconds.
func (c Clock) Parse(text string) (t time.Time, wholeDay bool, err error) {
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t, false, nil
	}
	if text = strings.Join(strings.Fields(text), " "); text == "" {
		return t, false, errors.New("the time is empty")
	}
	whole, _, _ := strings.Cut(text, ".")
	isUnix := spelling.Digits(whole) && (len(whole) == 10 || len(whole) == 13)
	if n, err := strconv.ParseFloat(text, 64); err == nil && isUnix {
		if len(whole) == 10 {
			n *= 1000
		}
		return time.UnixMilli(int64(n)), false, nil
	}
	m := timeOfDay.FindStringSubmatch(text)
	if m == nil {
		t, err = c.day(text, c.Zone)
		return t, true, err
	}
	zone, ok := c.zone(m[7])
	if !ok {
		return t, false, fmt.Errorf("%q has an unknown time zone: write an offset such as +01:00", text)
	}
	if t, err = c.day(m[1], zone); err != nil {
		return t, false, err
	}
	hour, minute, second := atoi(m[2]), atoi(m[3]), atoi(m[4])
	if hour > 23 || minute > 59 || second > 59 || m[6] != "" && hour > 12 {
		return t, false, fmt.Errorf("%q has no valid time of day", text)
	}
	if m[6] != "" {
		if hour %= 12; strings.EqualFold(m[6], "p") {
			hour += 12
		}
	}
	nanos := 0
	if m[5] != "" {
		nanos = atoi((m[5][1:] + "000000000")[:9])
	}
	return time.Date(t.Year(), t.Month(), t.Day(), hour, minute, second, nanos, zone), false, nil
}

func (c Clock) zone(name string) (*time.Location, bool) {
	if name == "" {
		return c.Zone, true
	}
	for _, layout := range []string{"-07:00", "-0700", "-07"} {
		if t, err := time.Parse(layout, name); err == nil {
			_, offset := t.Zone()
			return time.FixedZone("", offset), true
		}
	}
	hours, ok := zones[strings.ToUpper(name)]
	return time.FixedZone(name, hours*3600), ok
}

func (c Clock) day(text string, zone *time.Location) (time.Time, error) {
	date := mention.CutWeekday(text)
	m := slashed.FindStringSubmatch(date)
	switch {
	case m == nil && len(date) == 8 && spelling.Digits(date) && strings.HasPrefix(date, "20"):
		date = date[:4] + "-" + date[4:6] + "-" + date[6:]
	case m == nil:
	case c.Order == "dmy":
		date = m[1] + "." + m[3] + "." + m[4]
	case c.Order == "mdy":
		date = m[3] + "." + m[1] + "." + m[4]
	case len(m[4]) == 2: // The year could stand first, too.
		return time.Time{}, ambiguous(text)
	}
	switch day, eitherOrder, _ := mention.Day(date); {
	case eitherOrder:
		return time.Time{}, ambiguous(text)
	case day != "":
		return time.ParseInLocation(time.DateOnly, day, zone)
	}
	return time.Time{}, fmt.Errorf("%q is not a date such as 2031-04-09 14:30 or 09.04.2031 14:30", text)
}

func ambiguous(text string) error {
	return fmt.Errorf("the date %q has more than one reading: give --date-order dmy or mdy", text)
}

// atoi reads digits that a pattern has matched, and "" as 0.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
