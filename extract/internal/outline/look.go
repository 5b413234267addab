package outline

import (
	"regexp"
	"strings"
)

// look returns what lines have in common that play the same part: their
// label, or else their markup and what they hold.
func (r *reader) look(text string) string {
	if name := r.recurring(text); name != "" {
		return name + ":"
	}
	var look string
	if strings.IndexByte("*_[!>", text[0]) >= 0 {
		look = text[:1]
	}
	digits := 0
	for i := range len(text) {
		if isDigit(text[i]) {
			digits++
		}
	}
	switch {
	case strings.Contains(text, "@"):
		return look + "@"
	case strings.IndexByte(".!?:", text[len(text)-1]) >= 0 && strings.Count(text, " ") > 2:
		return look + "sentence"
	case 2*digits > len(text):
		return look + "number"
	case digits > 0:
		return look + "mixed"
	}
	return look + "words"
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// label returns the few words before a line's first colon.
func label(text string) string {
	text = text[bullet(text):]
	if name, _, found := strings.Cut(text[:min(len(text), 40)], ":"); found && !strings.ContainsAny(name, ",(") {
		return name
	}
	return ""
}

// recurring returns a line's label, if enough lines have it.
func (r *reader) recurring(text string) string {
	if name := label(text); r.labels[name] >= MinRun {
		return name
	}
	return ""
}

// level returns that of a Markdown heading, or 0.
func level(text string) int {
	title := strings.TrimLeft(text, "#")
	if n := len(text) - len(title); n <= 6 && strings.HasPrefix(title, " ") {
		return n
	}
	return 0
}

// bullet returns the length of the mark that starts an item of a list, or 0.
func bullet(text string) int {
	mark, _, found := strings.Cut(text[:min(len(text), 8)], " ")
	number := strings.TrimLeft(mark, "0123456789")
	if found && (mark == "-" || mark == "*" || mark == "+" || mark == "•" || mark == "–" ||
		number != mark && (number == "." || number == ")")) {
		return len(mark) + 1
	}
	return 0
}

// introduces reports whether a line may say what the list under it holds.
func introduces(text string) bool {
	return len(text) < 200 && bullet(text) == 0 &&
		(strings.HasSuffix(text, ":") || strings.HasPrefix(text, "**") && strings.HasSuffix(text, "**"))
}

func startsTable(lines []line) bool {
	return lines[0].text[0] == '|' || len(lines) > 1 && !lines[1].fresh && isRule(lines[1].text) &&
		strings.Contains(lines[0].text, "|")
}

// isRule reports whether a line is the one under a table's header.
func isRule(text string) bool { return strings.Trim(text, "|-: ") == "" && strings.Contains(text, "-") }

// separated reports whether a line has cells as a CSV file has them.
func separated(text string) bool {
	return strings.Contains(text, "\t") || strings.ContainsAny(text, ",;") && !strings.Contains(text, ", ") &&
		!strings.Contains(text, "; ")
}

var (
	figure = regexp.MustCompile(`\b\d+\b|@`)
	year   = regexp.MustCompile(`\b(19|20)\d\d\b`)
)

// holdsData reports whether a line has as many figures and addresses as the next, and so is not its header.
func holdsData(text, next string) bool {
	count := func(text string) int { return len(figure.FindAllStringIndex(year.ReplaceAllString(text, ""), 8)) }
	return count(text) >= max(count(next), 1)
}

// standsAlone reports whether a table's row has one text only, in its first cell or across all.
func standsAlone(row string) bool {
	first, rest, several := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(row, "|"), "|"), "|")
	for cell := range strings.SplitSeq(rest, "|") {
		if cell = strings.TrimSpace(cell); cell != "" && cell != strings.TrimSpace(first) {
			return false
		}
	}
	return several && strings.TrimSpace(first) != ""
}
