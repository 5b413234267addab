package flow

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/assay/assay/flow/internal/template"
)

const mask = "[secret]"

// hide has a text masked in all that the turn records, in each form in which it may
// be sent or come back.
func (t *turn) hide(secret string) {
	trimmed := strings.TrimSpace(secret) // HTTP trims headers.
	unescaped, _ := url.PathUnescape(trimmed)
	asQuery, _ := url.QueryUnescape(trimmed)
	var asLatin1 []rune // Many servers read a header so.
	for _, b := range []byte(trimmed) {
		asLatin1 = append(asLatin1, rune(b))
	}
	plain := []string{secret, trimmed, unescaped, asQuery, string(asLatin1)}
	slices.Sort(plain)
	for _, s := range slices.Compact(plain) {
		t.secrets = append(t.secrets, spellings(s)...)
	}
	t.secrets = slices.DeleteFunc(t.secrets, func(s string) bool { return s == "" })
	slices.SortFunc(t.secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	t.secrets = slices.Compact(t.secrets)
}

// tokensIn returns what looks like a key in a secret such as a webhook's URL or
// "Bearer KEY", because a server may answer with that part alone. Plain words and the
// host are left out: masking them would change ordinary data.
func tokensIn(secret string) []string {
	const minToken, maxSecret = 12, 2 << 10
	if len(secret) > maxSecret {
		return nil
	}
	host := ""
	if u, err := url.Parse(strings.TrimSpace(secret)); err == nil {
		host = u.Hostname()
	}
	parts := strings.FieldsFunc(secret, func(r rune) bool { return strings.ContainsRune(" /?#&=:@", r) })
	return slices.DeleteFunc(parts, func(part string) bool {
		return len(part) < minToken || !strings.ContainsAny(part, "0123456789") || part == host || part == secret
	})
}

var percentEscape = regexp.MustCompile(`%[0-9A-F]{2}`)

// spellings returns a text as it is, and escaped for URLs, JSON, Go, HTML and base64.
func spellings(s string) []string {
	inside := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	htmlSafe, _ := json.Marshal(s)
	plainJSON, _ := template.Encode(s)
	all := []string{
		s, html.EscapeString(s), inside(strconv.Quote(s)), inside(strconv.QuoteToASCII(s)),
		inside(string(htmlSafe)), inside(string(plainJSON)), strings.ReplaceAll(inside(string(plainJSON)), "/", `\/`),
	}
	for _, escaped := range []string{
		url.QueryEscape(s), strings.ReplaceAll(url.QueryEscape(s), "+", "%20"), strings.ReplaceAll(s, " ", "%20"),
		url.PathEscape(s), (&url.URL{Path: s}).EscapedPath(), url.User(s).String(), escapeTyped(s),
	} {
		all = append(all, escaped, percentEscape.ReplaceAllStringFunc(escaped, strings.ToLower))
	}
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		// Within longer text, as in Basic authentication, the groups of three bytes begin anywhere.
		for first := 0; first < 3 && len(s)-first >= 6; first++ {
			all = append(all, encoding.EncodeToString([]byte(s[first:len(s)-(len(s)-first)%3])))
		}
		if len(s) >= 4 {
			all = append(all, encoding.EncodeToString([]byte(s)))
		}
	}
	return all
}

func (t *turn) maskText(s string) string {
	for _, secret := range t.secrets {
		if strings.Contains(mask, secret) { // The masks that are there already stay whole.
			s = strings.NewReplacer(mask, mask, secret, mask).Replace(s)
		} else {
			s = strings.ReplaceAll(s, secret, mask)
		}
	}
	return s
}

// encode writes a value that the turn records, with its secrets masked.
func (t *turn) encode(what string, v any) (json.RawMessage, error) {
	data, err := t.x.encode(what, v)
	if err != nil || len(t.secrets) == 0 {
		return data, err
	}
	var out []byte
	for rest := []byte(data); len(rest) > 0; { // Token by token, which keeps order and digits.
		n := tokenLength(rest)
		token := rest[:n]
		text := template.Text(token)
		if masked := t.maskText(text); masked != text && (token[0] == '"' || masked == mask && n > 4) {
			token, _ = template.Encode(masked)
		}
		out, rest = append(out, token...), rest[n:]
	}
	return out, nil
}

// tokenLength returns the length of the first token of compact JSON.
func tokenLength(data []byte) int {
	if data[0] != '"' {
		if n := bytes.IndexAny(data, `,:[]{}`); n >= 0 {
			return max(n, 1)
		}
		return len(data)
	}
	n := 1
	for ; data[n] != '"'; n++ {
		if data[n] == '\\' {
			n++
		}
	}
	return n + 1
}
