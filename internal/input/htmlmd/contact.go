package htmlmd

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"
)

const cloudflarePath = "/cdn-cgi/l/email-protection"

// holdsContact reports whether n seems to hold an e-mail address, a phone number
// or a postal address.
func holdsContact(n *node) bool {
	if n.name == "" {
		return looksLikeContact(n.text)
	}
	if n.tag == atom.Address || n.has("data-cfemail") || n.tag == atom.A && schemeTarget(n.attr("href")) != "" {
		return true
	}
	for c := n.first; c != nil && n.tag != atom.Svg && n.tag != atom.Select; c = c.next {
		if holdsContact(c) {
			return true
		}
	}
	return false
}

// isContactCard reports whether a list's items are the lines of one address.
func isContactCard(list *node) bool {
	if list.size > 200 || !holdsContact(list) {
		return false
	}
	for item := list.first; item != nil; item = item.next {
		for c := item.first; c != nil; c = c.next {
			if c.tag == atom.Br || isBlock(c.tag) {
				return false
			}
		}
	}
	return true
}

var datesOrYears = regexp.MustCompile(`^(?:\d\d?[./] ?\d\d?[./] ?\d{4}|\d{4}-\d\d-\d\d|` +
	`(?:19|20)\d\d\D+(?:19|20)?\d\d|(?:19|20)\d\d \(\d+)\b`)

func looksLikeContact(s string) bool {
	if i := strings.IndexByte(s, '@'); i > 0 && s[i-1] > ' ' && strings.Contains(s[i:], ".") {
		return true
	}
	for {
		start := strings.IndexFunc(s, isDigit)
		if start < 0 {
			return false
		}
		s = s[start:]
		rest := strings.TrimLeft(s, "0123456789 ()/.-–\u00a0")
		number := digitsOf(s[:len(s)-len(rest)])
		postcode := len(number) == 5 && strings.HasPrefix(s, number)
		if postcode || len(number) >= 7 && !datesOrYears.MatchString(s[:len(s)-len(rest)]) {
			return true
		}
		s = rest
	}
}

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

func digitsOf(s string) string {
	return strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, s)
}

// schemeTarget returns the address or number of a mailto or tel link, or "".
func schemeTarget(href string) string {
	if strings.HasPrefix(href, "http") || strings.HasPrefix(href, "/") {
		return ""
	}
	scheme, target, _ := strings.Cut(href, ":")
	switch strings.ToLower(scheme) {
	case "mailto", "tel", "fax", "callto":
		target, _, _ = strings.Cut(target, "?")
		if plain, err := url.PathUnescape(target); err == nil {
			target = plain
		}
		return clean(strings.TrimPrefix(target, "//"))
	}
	return ""
}

// contactTarget returns the address or number that a link leads to, or "".
func (r *renderer) contactTarget(n *node, href string) string {
	if target := schemeTarget(href); target != "" || !r.opts.DecodeEmails {
		return target
	}
	if _, code, ok := strings.Cut(href, cloudflarePath+"#"); ok {
		address, _, _ := strings.Cut(decodeCloudflare(code), "?")
		return address
	}
	_, call, _ := strings.Cut(href, "UnCryptMailto(")
	call, _ = url.PathUnescape(call)
	call = strings.ReplaceAll(strings.Trim(call, `'");`), `\/`, "/")
	return decodeTypo3(cmp.Or(n.attr("data-mailto-token"), call))
}

// showsContact reports whether a link's text already gives its target.
func showsContact(text, target string, decode bool) bool {
	if decode {
		text, target = decodeSpelledEmails(text), decodeSpelledEmails(target)
	}
	if strings.Contains(strings.ToLower(text), strings.ToLower(target)) {
		return true
	}
	number := digitsOf(target)
	isPhone := !strings.Contains(target, "@") && len(number) >= 7
	return isPhone && strings.HasSuffix(digitsOf(text), number[len(number)-7:])
}

// protectedEmail writes the address that n stands in for, if there is one.
func (r *renderer) protectedEmail(n *node) bool {
	if !r.opts.DecodeEmails {
		return false
	}
	address := decodeCloudflare(n.attr("data-cfemail"))
	if n.name == "joomla-hidden-mail" {
		user, _ := base64.StdEncoding.DecodeString(n.attr("first")) // Damage leaves no address.
		host, _ := base64.StdEncoding.DecodeString(n.attr("last"))
		if len(user) > 0 && bytes.Contains(host, []byte(".")) {
			address = clean(string(user) + "@" + string(host))
		}
	}
	style := n.attr("style")
	if strings.Contains(style, "bidi-override") && strings.Contains(style, "rtl") && n.size < maxLinkText {
		letters := []rune(textOf(n, maxLinkText))
		if slices.Reverse(letters); slices.Contains(letters, '@') {
			address = string(letters)
		}
	}
	if address != "" {
		r.text(address)
	}
	return address != ""
}

// decodeCloudflare reads hex bytes, the first of which masks the others.
func decodeCloudflare(code string) string {
	data, err := hex.DecodeString(code)
	if err != nil || len(data) < 2 {
		return ""
	}
	for i := 1; i < len(data); i++ {
		data[i] ^= data[0]
	}
	if address := clean(string(data[1:])); strings.Contains(address, "@") {
		return address
	}
	return ""
}

// decodeTypo3 reads a mailto link whose characters are rotated within three ranges.
func decodeTypo3(token string) string {
	if token == "" {
		return ""
	}
	shift := 'm' - rune(token[0])
	return schemeTarget(strings.Map(func(c rune) rune {
		for _, span := range [][2]rune{{'+', ':'}, {'@', 'Z'}, {'a', 'z'}} {
			if size := span[1] - span[0] + 1; c >= span[0] && c <= span[1] {
				return span[0] + ((c-span[0]+shift)%size+size)%size
			}
		}
		return c
	}, token))
}

const (
	markedAt  = ` ?[\[({<] ?(?:at|ät|@|a) ?[\])}>] ?| [-_]at[-_] | @ `
	markedDot = ` ?[\[({<] ?(?:dot|punkt|\.) ?[\])}>] ?`
	bareDot   = ` (?:dot|punkt) `
	anyDot    = `(?:` + markedDot + `|` + bareDot + `|\.)`
)

var (
	spelledHint  = regexp.MustCompile(`(?i)\b(?:at|dot|punkt)\b|[\[({<] ?(?:ät|a)|_at_|@`)
	plainEmail   = regexp.MustCompile(`@[\w-]+\.[\w.-]+(?: \pL|$)`)
	spelledDot   = regexp.MustCompile(`(?i)` + markedDot + `|` + bareDot)
	spelledEmail = regexp.MustCompile(`(?i)([\w+%-]+(?:` + anyDot + `[\w+%-]+)*)` +
		`(` + markedAt + `|@| at )` +
		`((?:[\pL\d-]+` + anyDot + `)+[a-z]{2,})\b`)
)

// decodeSpelledEmails turns "name [at] host [dot] de" into an address. A bare
// "at" counts only after "Mail:" or with a spelled dot: "find us at example.org" is prose.
func decodeSpelledEmails(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if spelledHint.MatchString(line) {
			line = spelledEmail.ReplaceAllStringFunc(line, func(match string) string {
				parts := spelledEmail.FindStringSubmatch(match)
				if parts == nil {
					return match
				}
				prose := strings.EqualFold(parts[2], " at ") && !spelledDot.MatchString(parts[3])
				if prose && !labelled(line, match) || parts[2] == "@" && plainEmail.MatchString(match) {
					return match
				}
				return spelledDot.ReplaceAllString(parts[1]+"@"+parts[3], ".")
			})
		}
		out.WriteString(line)
	}
	return out.String()
}

func labelled(line, match string) bool {
	return len(line) < maxLinkText && strings.Contains(strings.ToLower(line), "mail: "+strings.ToLower(match))
}
