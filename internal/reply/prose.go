package reply

import (
	"html"
	"regexp"
	"strings"
)

var (
	correction = regexp.MustCompile(`(?i)\b((correction|korrektur|berichtigung)\**\s*[:,!.–—-]|actually,|` +
		`(is|was|are|be) actually\b|wait[,.!]|oops|i meant|my mistake|` +
		`scratch that|ich meinte|richtig (ist|wäre)\b)|^[\s,` + "`" + `]*(\.\.\.|…)`)
	inability = regexp.MustCompile(`(?i)can(no|['’])t|could(n['’]t| not)|unable|` +
		`kann (ich )?(leider )?(nicht|kein)|konnte`)
	example  = regexp.MustCompile(`(?i)example|would look|placeholder|beispiel|platzhalter`)
	invented = regexp.MustCompile(`(?i)\b((dummy|mock|made-up|fictional|fictitious|hypothetical) ` +
		`(data|values?|example|sample|record)|(is|are) (made up|fictional|fictitious|placeholders)|` +
		`(fiktive|erfundene|ausgedachte)[nms]? (beispiel|daten|werte)|sind (frei )?(erfunden|fiktiv))`)
)

// withdrawn reports whether the prose next to an answer takes it back.
func withdrawn(before, after string) bool {
	const reach = 400
	before, after = before[max(0, len(before)-reach):], after[:min(len(after), reach)]
	if len(before)+len(after) < len("oops") {
		return strings.Contains(after, "...") || strings.Contains(after, "…")
	}
	prose := strings.ToLower(before + "\n" + after)
	mayBeInvented := containsAny(prose, "dummy", "mock", "made", "fict", "hypo", "placeh", "fikt", "erfund",
		"ausgedacht")
	return correction.MatchString(after) || mayBeInvented && invented.MatchString(prose) ||
		example.MatchString(before) && inability.MatchString(prose)
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

var blockQuote = regexp.MustCompile(`(?m)^> ?`)

// unquote undoes the two ways in which a whole reply comes quoted: escaped for
// HTML, and as a Markdown quotation.
func unquote(text string) (plain string, changed bool) {
	if !strings.Contains(text, `"`) && strings.Contains(text, "&quot;:") {
		return html.UnescapeString(text), true
	}
	first, last := strings.IndexAny(text, "{["), strings.LastIndexAny(text, "}]")
	if first < 0 || last < first {
		return text, false
	}
	line := strings.LastIndexByte(text[:first], '\n') + 1
	body := text[line:last]
	if breaks := strings.Count(body, "\n"); strings.HasPrefix(body, ">") &&
		breaks > 0 && breaks == strings.Count(body, "\n>") {
		return blockQuote.ReplaceAllString(text, ""), true
	}
	return text, false
}
