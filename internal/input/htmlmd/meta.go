package htmlmd

import (
	"cmp"
	"encoding/json"
	"html"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/assay/assay"
)

const (
	maxMeta      = 1000 // values of one page
	maxMetaBytes = 4000 // a longer value is left out, not cut
	maxMetaDepth = 16
)

func (s *survey) addMeta(source, key, value string) {
	tooLong := len(value) > maxMetaBytes || len(key) > maxLinkText
	if len(s.meta) == maxMeta || tooLong || strings.HasPrefix(value, "data:") {
		return
	}
	if key, value = clean(key), clean(value); key != "" && value != "" {
		s.meta = append(s.meta, assay.Meta{Source: source, Key: key, Value: value})
	}
}

func (s *survey) metaTag(n *node) {
	content := n.attr("content")
	if strings.EqualFold(n.attr("http-equiv"), "refresh") {
		if _, target, ok := strings.Cut(content, "="); ok {
			s.refresh = strings.Trim(target, `'" `)
		}
	}
	key := strings.ToLower(cmp.Or(n.attr("property"), n.attr("name")))
	switch prefix, _, _ := strings.Cut(key, ":"); {
	case prefix == "og" || prefix == "article" || prefix == "profile" || prefix == "business" || prefix == "place":
		s.addMeta("opengraph", key, content)
	case !containsAny(key, "viewport", "robots", "googlebot", "generator", "theme-color", "msapplication", "apple-",
		"referrer", "format-detection", "verif", "csrf", "token", "nonce", "trace", "baggage", "request-id"):
		// Those left out are for browsers, and some change with every request.
		s.addMeta("meta", key, content)
	}
}

// microdata notes n's property, and returns the path for the properties in n.
func (s *survey) microdata(n *node, item string) string {
	props := strings.Fields(n.attr("itemprop"))
	if props = props[:min(len(props), 4)]; len(item) > maxLinkText {
		item = ""
	}
	if n.has("itemscope") {
		if item != "" && len(props) > 0 {
			return item + "." + props[0]
		}
		return typeName(n.attr("itemtype"))
	}
	if item == "" || len(s.meta) == maxMeta || strings.HasPrefix(item, "BreadcrumbList") {
		return item
	}
	value := cmp.Or(n.attr("content"), n.attr("datetime"), n.attr("value"))
	linkedName := n.tag == atom.A && n.attr("itemprop") == "name"
	if target := cmp.Or(n.attr("href"), n.attr("src")); value == "" && target != "" && !linkedName {
		value = cmp.Or(schemeTarget(target), s.resolve(target))
	}
	if value == "" {
		value = textOf(n, maxMetaBytes)
	}
	for _, prop := range props {
		s.addMeta("microdata", item+"."+prop, value)
	}
	return item
}

// typeName returns "Person" for "https://schema.org/Person".
func typeName(types string) string {
	name, _, _ := strings.Cut(strings.TrimSpace(types), " ")
	return cmp.Or(name[strings.LastIndexAny(name, "/#:")+1:], "Thing")
}

// ldValue is a JSON value that keeps the order of its members.
type ldValue struct {
	key, text string
	object    bool
	members   []ldValue
}

// jsonLD adds the values of a script, unless its JSON is broken.
func (s *survey) jsonLD(script string) {
	start := strings.IndexAny(strings.Replace(script, "<![CDATA[", "         ", 1), "{[")
	if start < 0 {
		return
	}
	// Templates often leave raw line breaks in strings.
	dec := json.NewDecoder(strings.NewReader(strings.NewReplacer("\n", " ", "\t", " ").Replace(script[start:])))
	dec.UseNumber()
	if v, ok := readLD(dec, 0); ok {
		s.addLD("", v)
	}
}

func readLD(dec *json.Decoder, depth int) (v ldValue, ok bool) {
	token, err := dec.Token()
	if err != nil || depth > maxMetaDepth {
		return v, false
	}
	switch token := token.(type) {
	case string:
		v.text = html.UnescapeString(token)
	case json.Number:
		v.text = token.String()
	case bool:
		v.text = strconv.FormatBool(token)
	case json.Delim:
		for v.object = token == '{'; dec.More(); {
			var key json.Token
			if v.object {
				if key, err = dec.Token(); err != nil {
					return v, false
				}
			}
			member, ok := readLD(dec, depth+1)
			if !ok {
				return v, false
			}
			member.key, _ = key.(string)
			v.members = append(v.members, member)
		}
		_, err = dec.Token()
	}
	return v, err == nil
}

func (s *survey) addLD(path string, v ldValue) {
	if v.object && path == "" {
		path = "Thing"
		for _, m := range v.members {
			if m.key == "@type" && len(m.members) > 0 {
				path = typeName(m.members[0].text)
			} else if m.key == "@type" {
				path = typeName(m.text)
			}
		}
	}
	if path == "BreadcrumbList" || len(path) > maxLinkText {
		return
	}
	s.addMeta("jsonld", path, strings.TrimPrefix(v.text, "mailto:"))
	for _, m := range v.members {
		switch {
		case m.key == "@graph":
			s.addLD("", m)
		case !v.object || m.key == "@value" || m.key == "@list":
			s.addLD(path, m)
		case !strings.HasPrefix(m.key, "@") && m.key != "potentialAction":
			s.addLD(path+"."+m.key, m)
		}
	}
}
