package mention

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

var isoMoment = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)[Tt ](\d\d:\d\d.*)$`)

// moment returns the parts of a value such as 2031-04-09T14:00:00+02:00.
func (v Value) moment() (time.Time, *clock, bool) {
	m := isoMoment.FindStringSubmatch(strings.TrimSpace(v.Text))
	if m == nil {
		return time.Time{}, nil, false
	}
	date, err := time.Parse(time.DateOnly, m[1])
	own := Read("T"+m[2], Locale{})
	at, end := own.clockAt(1)
	return date, &at, err == nil && end == len(own.tokens)
}

// locateMoment finds a date with a time beside it. Midnight also stands for a date alone.
func (t *Text) locateMoment(date time.Time, want *clock) (places []Place) {
	for days := -1; days <= 1; days++ { // In another zone, it may be another day.
		for _, h := range t.byValue()[key{Date, date.AddDate(0, 0, -days).Format(time.DateOnly)}] {
			times := t.timesBeside(h.Mention)
			for _, m := range times {
				if v := h.and(m.clock.states(want, days)); v.support > NotStated {
					places = append(places, t.place(Date, min(h.from, m.from), max(h.to, m.to), v))
				}
			}
			if days == 0 && want.seconds() == 0 {
				v := h.verdict
				if len(times) > 0 {
					v = v.and(maybe("the date has a time that the value leaves out"))
				}
				places = append(places, t.place(Date, h.from, h.to, v))
			}
		}
	}
	return places
}

// timesBeside returns the times that follow a date closely, or else those just before it.
func (t *Text) timesBeside(date *Mention) (times []*Mention) {
	const reach = 12
	at, _ := slices.BinarySearchFunc(t.mentions, date.from, func(m Mention, token int) int { return m.from - token })
	for _, step := range []int{1, -1} {
		edge := date
		for i := at + step; i >= 0 && i < len(t.mentions) && len(times) < 4; i += step {
			m := &t.mentions[i]
			line := t.at(m.from).line
			if m.Kind == Date || max(m.from-edge.to, edge.from-m.to) > reach ||
				line != t.at(date.from).line && (step < 0 || t.lines[line].table) {
				break
			}
			if m.Kind == Time {
				times, edge = append(times, m), m
			}
		}
		if len(times) > 0 {
			break
		}
	}
	return times
}
