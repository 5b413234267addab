package mention

import (
	"fmt"
	"strconv"
	"strings"
)

// clock is a time of day.
type clock struct {
	hour, minute, second int
	// half is "am", "pm" or empty, and named says that a word such as "Uhr" shows it to be a time.
	half  string
	named bool
	// zoned says that it has a zone. Then offset is in minutes east of UTC, unless vague.
	zoned, vague bool
	offset       int
}

// zones gives the minutes east of UTC. The names of vagueZones stand for several, or for one with two seasons.
var (
	zones = tableOf(map[int]string{
		0: "z utc gmt wet", 60: "cet mez west", 120: "cest mesz eet", 180: "eest msk", 480: "sgt hkt 北京时间",
		540: "jst kst 日本時間", 600: "aest", 660: "aedt", -240: "edt", -300: "est cdt",
		-360: "mdt", -420: "mst pdt", -480: "pst",
	})
	vagueZones = setOf("et pt ct mt cst ist bst ast aoe eastern pacific central")
)

func (t *Text) readTime(i int) int {
	mentions, end := t.timesAt(i)
	for _, m := range mentions {
		m.readings = []reading{{value: m.clock.String()}}
		t.add(m, m.from, m.to)
	}
	return end
}

// timesAt reads a time, or a range whose start shares the word and the zone of its end: "2–4 pm".
func (t *Text) timesAt(i int) ([]Mention, int) {
	first, end := t.clockAt(i)
	if end == 0 {
		return nil, 0
	}
	found := []Mention{{Kind: Time, clock: &first, from: i, to: end}}
	if last, lastEnd := t.clockAt(end + 1); lastEnd > 0 && last.named && rangeWords[t.at(end).text] &&
		t.at(end).near() &&
		t.at(end+1).near() {
		if first.half == "" && last.half != "" && first.hour <= 12 {
			if first.half = last.half; first.hour%12 > last.hour%12 { // From 11 to 2 pm.
				first.half = map[string]string{"am": "pm", "pm": "am"}[last.half]
			}
		}
		if !first.zoned {
			first.zoned, first.vague, first.offset = last.zoned, last.vague, last.offset
		}
		return append(found, Mention{Kind: Time, clock: &last, from: end + 1, to: lastEnd}), lastEnd
	}
	if !first.named {
		return nil, 0
	}
	return found, end
}

// clockAt reads digits that may be a time, with what follows them.
func (t *Text) clockAt(i int) (c clock, end int) {
	sixty := func(i int) (int, bool) {
		n, _ := strconv.Atoi(t.at(i).text)
		return n, t.at(i).class == digits && len(t.at(i).text) == 2 && n < 60
	}
	if k := t.at(i); k.class != digits || len(k.text) > 2 {
		return c, 0
	}
	c.hour, _ = strconv.Atoi(t.at(i).text)
	end = i + 1
	if n, ok := sixty(end + 1); ok && t.at(end).tight(":", ".", "h", "時") && t.at(end+1).gap == touching {
		c.minute, c.named, end = n, !t.at(end).is("."), end+2
		if n, ok := sixty(end + 1); ok && t.at(end).tight(":") {
			if c.second, end = n, end+2; t.at(end).tight(".") && t.at(end+1).tightDigits() {
				end += 2
			}
		}
	}
	switch k := t.at(end); {
	case c.hour > 24 || k.tight(":", ",", ".") && t.at(end+1).tightDigits():
		return c, 0
	case !k.near():
	case k.is("uhr", "uur", "時") || k.is("h", "分") && c.named:
		c.named, end = true, end+1
		if n, ok := sixty(end); ok && end == i+2 && t.at(end).near() && t.runEnd(end) == end+1 {
			c.minute, end = n, end+1
		}
	case c.hour > 12:
	case k.is("pm") || k.is("am") && !t.germanAm(end):
		c.half, c.named, end = k.text, true, end+1
	case k.is("a", "p") && t.join(end+1, end+3) == ".m":
		c.half, c.named, end = k.text+"m", true, end+3
	}
	if t.at(i-1).is("後") && t.at(i-2).is("午") {
		c.half = "pm"
	}
	if c.named {
		end = t.zoneAt(end, &c, t.at(i-1).is("t") || t.at(i+3).tight(":"))
	}
	return c, end
}

// germanAm reports whether the "am" at i is the German word, as in "12 am Montag".
func (t *Text) germanAm(i int) bool {
	return t.language == "de" && t.at(i).gap != touching && t.at(i+1).near() && t.at(i+1).alnum()
}

// zoneAt reads the zone after a time, if there is one. Only after a stamp is "-05:00" a zone, and not a range's end.
func (t *Text) zoneAt(start int, c *clock, stamp bool) int {
	i := start
	if t.at(i).is(".") && t.at(i-1).is("m") {
		i++
	}
	bracket := t.at(i).is("(")
	if bracket {
		i++
	}
	k := t.at(i)
	offset, known := zones[k.text]
	if named := k.near() && (known && k.upper() || vagueZones[k.text] && k.capital() && t.at(i).raw != "Ist"); named {
		c.zoned, c.vague, c.offset, i, stamp = true, !known, offset, i+1, true
	}
	if end := t.placeZoneEnd(i); !c.zoned && end > 0 {
		c.zoned, c.vague, i = true, true, end
	}
	if sign, n := t.at(i), t.at(i+1); sign.near() && n.tightDigits() && (sign.is("+") || sign.is("-") && stamp) &&
		(!t.at(i+4).tight(":") || !t.at(i+2).tight(":")) && (!c.zoned || c.offset == 0) {
		hours, _ := strconv.Atoi(n.text)
		minutes, end := 0, i+2
		if len(n.text) == 4 {
			hours, minutes = hours/100, hours%100
		} else if t.at(end).tight(":") && t.at(end+1).tightDigits() {
			minutes, _ = strconv.Atoi(t.at(end + 1).text)
			end += 2
		}
		if hours <= 14 {
			if c.zoned, c.offset, i = true, 60*hours+minutes, end; sign.is("-") {
				c.offset = -c.offset
			}
		}
	}
	switch {
	case !c.zoned:
		return start
	case bracket && t.at(i).is(")"):
		return i + 1
	}
	return i
}

// placeZoneEnd reads a zone that is named by a place or an unknown abbreviation: "Berlin time",
// "Europe/Berlin", "AWST". It returns its end, or 0.
func (t *Text) placeZoneEnd(i int) int {
	k := t.at(i)
	switch {
	case !k.near() || k.class != letters:
		return 0
	case k.is("heure", "hora", "ora") && t.at(i+1).is("de", "di") && t.at(i+2).capital():
		return i + 3
	case k.is("europe", "america", "asia", "africa", "australia", "us") && t.at(i+1).tight("/"):
		return t.runEnd(i)
	case k.upper() && len(k.text) == 4 && (strings.HasSuffix(k.text, "st") || strings.HasSuffix(k.text, "dt")) &&
		t.at(i+1).class != letters && !k.is("cust", "post", "last"):
		return i + 1
	}
	for end := i + 1; end <= i+2 && t.at(end).near() && t.at(end-1).class == letters; end++ {
		if t.at(end).is("time", "zeit") && !t.at(end+1).is(":") && !k.is("local") {
			return end + 1
		}
	}
	return 0
}

// settleZones gives the times without a zone the one that the text names apart from any time: "All times are CET".
func (t *Text) settleZones() {
	named := votes[int]{}
	for i := range t.shown {
		k := t.at(i)
		name := k.text
		if k.is("北", "日") {
			name = t.join(i, i+4)
		}
		if offset, ok := zones[name]; ok && (k.upper() || k.class == ideograph) && !k.taken &&
			!k.is("z", "wet", "west") {
			if t.at(i+1).tight("+", "-") && t.at(i+2).tightDigits() {
				named[offset+1]++ // Its offset is not read, so it stays vague.
			} else if t.at(i+1).class == digits && t.at(i+1).near() || t.at(i+1).is(".") && isYear(t.at(i+2).text) {
				continue // A tax, or the year of a founding.
			}
			named[offset]++
		}
	}
	for _, m := range t.mentions {
		if c := m.clock; c != nil && !c.zoned && len(named) > 0 {
			c.zoned, c.vague, c.offset = true, len(named) > 1, named.agreed()
		}
	}
}

// seconds returns the seconds since midnight.
func (c *clock) seconds() int {
	hour := c.hour
	if c.half != "" {
		if hour %= 12; c.half == "pm" {
			hour += 12
		}
	}
	return 3600*hour + 60*c.minute + c.second
}

func (c *clock) String() string {
	s := c.seconds()
	return fmt.Sprintf("%02d:%02d:%02d", s/3600, s/60%60, s%60)
}

// states compares a time in the text with a wanted one, which lies some days later.
// The wanted time may leave out the seconds, but not the zone.
func (c *clock) states(want *clock, days int) verdict {
	apart := want.seconds() + 86400*days - c.seconds()
	if c.zoned && want.zoned && !c.vague && !want.vague {
		apart -= 60 * (want.offset - c.offset)
	}
	switch {
	case apart != 0 && apart != -c.second:
		return refuted
	case c.zoned && !want.zoned:
		return maybe("the time has a zone that the value leaves out")
	case c.vague || want.vague:
		return maybe("the name of the time zone has several meanings")
	case !c.zoned && want.offset != 0:
		return maybe("the time has no zone")
	}
	return stated
}
