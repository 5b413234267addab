package wire

import (
	"regexp"
	"strings"

	"github.com/assay/assay"
)

const maxMessageBytes = 400

// word takes in what joins the parts of an address, a masked key or an escape,
// so that they go as a whole.
var (
	word     = regexp.MustCompile(`[\pL\pM\pN_\\*%]+(?:[-.@+/][\pL\pM\pN_\\*%]+)*`)
	wordPart = regexp.MustCompile(`[\pL\pM\pN_]+`)
	gaps     = regexp.MustCompile(`…(?:[^\pL\pN()]*…)+`)
)

// plainWords say nothing about a page, and keep a server's message readable
// although the page has them too.
var plainWords = invert(map[bool]string{true: `a again an and api are at available be been but by can cannot content
	context could does error exceeded exceeds failed for format found from has have in input invalid is it json key
	large length limit long maximum may message messages minute model must no not of on only or output parameter per
	please prompt quota rate reached request required schema server size support supported temperature than that the
	this to token tokens too try type unknown use value was with you your`})

// scrub makes a server's message fit for logs. Servers quote keys and input, in
// whole or in part, so every word that occurs in either becomes an ellipsis.
func scrub(message string, req *assay.Request, secrets []string) string {
	if message == "" {
		return ""
	}
	if len(message) > maxMessageBytes {
		message = message[:maxMessageBytes] + "…"
	}
	isBlank := func(r rune) bool { return r <= ' ' || r >= 0x7f && r <= 0xa0 }
	message = strings.Join(strings.FieldsFunc(strings.ToValidUTF8(message, ""), isBlank), " ")
	texts := []string{req.System}
	for _, m := range req.Messages {
		texts = append(texts, m.Text)
		for _, call := range m.ToolCalls {
			texts = append(texts, call.Arguments)
		}
		for _, result := range m.ToolResults {
			texts = append(texts, result.Text)
		}
	}
	for _, secret := range secrets {
		if len(secret) >= 8 {
			message = strings.ReplaceAll(message, secret, "…")
		}
	}
	private := strings.ToLower(strings.Join(append(texts, secrets...), "\n"))
	message = word.ReplaceAllStringFunc(message, func(w string) string {
		if strings.ContainsAny(w, `\*%`) {
			return "…"
		}
		for _, part := range wordPart.FindAllString(strings.ToLower(w), -1) {
			if !plainWords[part] && strings.Contains(private, part) {
				return "…"
			}
		}
		return w
	})
	return gaps.ReplaceAllString(message, "…")
}
