// Package robots reads robots.txt files as RFC 9309 defines them.
package robots

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// MaxBytes is how much of a file is read: the least that the RFC allows.
const MaxBytes = 500 << 10

// Rules are what a file says to one crawler. The zero value allows everything.
type Rules struct {
	rules []rule
	// Delay is the Crawl-delay, a common extension, up to a day.
	Delay time.Duration
	// Sitemaps are the addresses of the sitemaps, which belong to no group.
	Sitemaps []string
}

type rule struct {
	allow bool
	// parts are the literal pieces between the wildcards.
	parts    []string
	anchored bool
	length   int
}

// Parse returns the rules for a crawler's User-Agent. It merges all groups that
// name the crawler's product token, or else all groups for "*", and skips the
// lines that it cannot read.
func Parse(file []byte, userAgent string) Rules {
	text := string(file)
	if len(text) > MaxBytes {
		text = text[:strings.LastIndexAny(text[:MaxBytes], "\r\n")+1] // Half a rule is another rule.
	}
	var own, all Rules
	var forOwn, forAll, named, inRules bool
	token := productToken(userAgent)
	endsLine := func(r rune) bool { return r == '\n' || r == '\r' }
	for line := range strings.FieldsFuncSeq(strings.TrimPrefix(text, "\ufeff"), endsLine) {
		line, _, _ = strings.Cut(line, "#")
		key, value, ok := strings.Cut(line, ":")
		if !ok {
			continue
		}
		key, value = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
		if key == "sitemap" {
			all.Sitemaps = append(all.Sitemaps, value)
		}
		if key == "user-agent" {
			if inRules {
				forOwn, forAll, inRules = false, false, false
			}
			forAll = forAll || value == "*" || strings.HasPrefix(value, "* ")
			forOwn = forOwn || token != "" && strings.EqualFold(productToken(value), token)
			named = named || forOwn
			continue
		}
		inRules = inRules || key == "allow" || key == "disallow" // Other records do not end a group.
		if forOwn {
			own.add(key, value)
		} else if forAll {
			all.add(key, value)
		}
	}
	if named {
		own.Sitemaps = all.Sitemaps
		return own
	}
	return all
}

func productToken(userAgent string) string {
	rest := strings.TrimLeftFunc(userAgent, func(r rune) bool {
		return r == '-' || r == '_' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z'
	})
	return userAgent[:len(userAgent)-len(rest)]
}

func (r *Rules) add(key, value string) {
	switch {
	case value == "":
	case key == "crawl-delay":
		if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
			r.Delay = time.Duration(math.Min(seconds, 24*60*60) * float64(time.Second))
		}
	case key == "allow" || key == "disallow":
		pattern, anchored := strings.CutSuffix(value, "$")
		added := rule{allow: key == "allow", parts: strings.Split(pattern, "*"), anchored: anchored}
		added.length = len(value) - len(pattern) + len(added.parts) - 1
		for i, part := range added.parts {
			added.parts[i] = canonical(part)
			added.length += len(added.parts[i])
		}
		r.rules = append(r.rules, added)
	}
}

// Allows reports whether a path, with its query, may be fetched. The longest
// matching rule decides, and Allow wins a tie.
func (r Rules) Allows(path string) bool {
	if path = canonical(path); path == "/robots.txt" {
		return true
	}
	allowed, longest := true, -1
	for _, rule := range r.rules {
		if (rule.length > longest || rule.length == longest && rule.allow) && rule.matches(path) {
			allowed, longest = rule.allow, rule.length
		}
	}
	return allowed
}

// matches takes the earliest place for each part, so it never backtracks.
func (r rule) matches(path string) bool {
	rest, ok := strings.CutPrefix(path, r.parts[0])
	for i := 1; ok && i < len(r.parts); i++ {
		if r.anchored && i == len(r.parts)-1 {
			return strings.HasSuffix(rest, r.parts[i])
		}
		_, rest, ok = strings.Cut(rest, r.parts[i])
	}
	return ok && (!r.anchored || rest == "")
}

// canonical gives each octet one spelling. An escaped delimiter stays apart from
// the bare one, except in a query, where the RFC's examples treat ":" and "/" alike.
func canonical(s string) string {
	const hexDigits = "0123456789ABCDEF"
	out := make([]byte, 0, len(s))
	delimiters := "/?&="
	for i := 0; i < len(s); i++ {
		c, escaped := s[i], false
		if c == '%' && i+2 < len(s) {
			if n, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				c, escaped, i = byte(n), true, i+2
			}
		}
		if c <= ' ' || c >= 0x7f || c == '%' || escaped && strings.IndexByte(delimiters, c) >= 0 {
			out = append(out, '%', hexDigits[c>>4], hexDigits[c&15])
			continue
		}
		if out = append(out, c); c == '?' {
			delimiters = "&="
		}
	}
	return string(out)
}
