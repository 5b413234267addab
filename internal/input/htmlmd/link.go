package htmlmd

import (
	"cmp"
	"net/url"
	"strings"

	"golang.org/x/net/html/atom"
)

// linksOf returns the links of some anchors, and notes the text of each in its node.
func (s *survey) linksOf(anchors []*node) []Link {
	links := make([]Link, 0, min(len(anchors), maxLinks))
	for _, n := range anchors {
		href := cmp.Or(n.attr("href"), n.attr("src"))
		if len(links) == maxLinks || href == "" || href[0] == '#' || strings.Contains(href, cloudflarePath) {
			continue
		}
		if target := s.resolve(href); target != "" {
			n.text = textOf(n, maxLinkText)
			text := cmp.Or(n.text, n.attr("aria-label"), n.attr("title"), n.attr("alt"))
			links = append(links, Link{URL: target, Text: text, Frame: n.tag == atom.Frame})
		}
	}
	return links
}

// resolve returns the absolute http or https address that href means, or "".
func (s *survey) resolve(href string) string {
	href, _, _ = strings.Cut(strings.TrimSpace(href), "#")
	if len(href) <= maxURL {
		if target := s.resolvePlain(href); target != "" {
			return target
		}
	}
	return s.resolveAny(href)
}

// setBase sets the address against which links are resolved.
func (s *survey) setBase(u *url.URL) {
	s.base = u
	s.origin = strings.TrimSuffix(s.resolveAny("/"), "/")
}

func (s *survey) resolveAny(href string) string {
	if strings.ContainsAny(href, "\t\r\n") {
		href = strings.NewReplacer("\t", "", "\r", "", "\n", "").Replace(href)
	}
	u, err := url.Parse(href)
	if err != nil || len(href) > maxURL {
		return ""
	}
	if s.base != nil {
		u = s.base.ResolveReference(u)
	}
	if u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return ""
	}
	u.RawQuery = strings.ReplaceAll(u.RawQuery, " ", "%20")
	return u.String()
}

// resolvePlain is for most links, which need neither escaping nor a relative path, and so
// no parsing. It returns "" for the others.
func (s *survey) resolvePlain(href string) string {
	origin, rest := "", href
	switch {
	case strings.HasPrefix(href, "https://") || strings.HasPrefix(href, "http://"):
		rest = href[strings.IndexByte(href, '/')+2:]
		if rest == "" || rest[0] == '/' || rest[0] == '?' {
			return ""
		}
	case strings.HasPrefix(href, "/"):
		if origin = s.origin; origin == "" {
			return ""
		}
	default:
		return ""
	}
	path, query, _ := strings.Cut(rest, "?")
	for i := range len(path) {
		c := path[i]
		if i > 0 && path[i-1] == '/' && (c == '/' || c == '.') ||
			!isLetter(c) && (c < '-' || c > '9') && c != '_' && c != '~' {
			return ""
		}
	}
	for i := range len(query) {
		if query[i] <= ' ' || query[i] == 0x7f {
			return ""
		}
	}
	if origin == "" {
		return strings.Clone(href) // A link must not keep the whole page in memory.
	}
	return origin + href
}
