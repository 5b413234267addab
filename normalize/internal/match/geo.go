package match

import (
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

// countries maps the [Key] of a country's English or German name to its ISO code.
var countries = sync.OnceValue(func() map[string]string {
	codes := map[string]string{}
	for a := 'A'; a <= 'Z'; a++ {
		for b := 'A'; b <= 'Z'; b++ {
			code := string([]rune{a, b})
			region, err := language.ParseRegion(code)
			if err != nil || !region.IsCountry() || region.Canonicalize() != region {
				continue
			}
			for _, names := range []display.Namer{display.English.Regions(), display.German.Regions()} {
				if key := Key(names.Name(region)); key != "" && codes[key] == "" {
					codes[key] = code
				}
			}
		}
	}
	for _, line := range entries("countries") {
		names := strings.Fields(line)
		for _, name := range names[1:] {
			codes[Key(name)] = names[0]
		}
	}
	// Also the names of a US state and of cities.
	for _, key := range []string{"georgia", "jersey", "lebanon"} {
		delete(codes, key)
	}
	return codes
})

// countryCode returns the ISO code for a code or a name, or "".
func countryCode(s string) string {
	if code := countries()[Key(s)]; code != "" {
		return code
	}
	if s = strings.TrimSpace(s); len(s) == 2 {
		return strings.ToUpper(s)
	}
	return ""
}

// sameCountry is lenient where addresses name a territory by its state.
func sameCountry(a, b string) bool {
	state := func(code string) string {
		switch code {
		case "HK", "MO", "TW":
			return "CN"
		case "PR", "GU":
			return "US"
		}
		return code
	}
	return state(a) == state(b)
}

var regions = set(strings.Join(entries("regions"), " "))

// placeAliases maps a folded name of a place to the one that stands for it.
var placeAliases = sync.OnceValue(func() map[string]string {
	aliases := map[string]string{}
	for _, line := range entries("exonyms") {
		names := Words(line)
		for _, name := range names {
			aliases[name] = names[0]
		}
	}
	return aliases
})

// Host returns the host of a URL, e-mail address or domain, without "www.".
func Host(s string) string {
	s = strings.ToLower(strings.TrimSpace(s))
	if !strings.Contains(s, "//") {
		s = "//" + s
	}
	u, err := url.Parse(s)
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(strings.TrimSuffix(u.Hostname(), "."), "www.")
}

// hints is the context of a query, prepared for comparing.
type hints struct {
	city    []string
	country string
	host    string
	labels  []string // the words of the host's site name
}

func newHints(q Query) hints {
	h := hints{city: placeWords(q.City), country: countryCode(q.Country), host: Host(q.Domain)}
	if dot := strings.LastIndexByte(h.host, '.'); dot > 0 {
		h.labels = placeWords(h.host[:dot])
	}
	return h
}

// support says how strongly the context speaks for an entry, and by what. It is
// negative if the context speaks against it.
func (h *hints) support(e *entry) (int, string) {
	within := func(domain string) bool { return strings.HasSuffix("."+h.host, "."+domain) }
	if h.host != "" && slices.ContainsFunc(e.Domains, within) {
		return 3, "domain"
	}
	if h.country != "" && e.country != "" && !sameCountry(h.country, e.country) {
		return -1, "country"
	}
	if e.City != "" && len(h.city)+len(h.labels) > 0 {
		switch city := placeWords(e.City); {
		case len(city) == 0:
		case len(h.city) > 0 && comparePlaces(h.city, city) > sure:
			return 2, "city"
		case len(h.city) > 0:
			return -1, "city"
		case slices.Contains(h.labels, city[0]):
			return 2, "domain"
		}
	}
	if h.country != "" && e.country != "" {
		return 1, "country"
	}
	return 0, ""
}
