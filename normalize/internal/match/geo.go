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
	for line := range strings.SplitSeq(otherCountryNames, ";") {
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

const otherCountryNames = `US usa us united-states-of-america; GB uk united-kingdom england scotland wales northern-ireland great-britain großbritannien;
CN pr-china prc peoples-republic-of-china people-republic-of-china; KR korea republic-of-korea; RU russian-federation; TR türkiye turkey;
NL the-netherlands nederland; CZ czech-republic; BR brasil; ES españa; IT italia; CH suisse svizzera; DE frg brd allemagne; PL polska;
IR islamic-republic-of-iran; AE uae; TW roc republic-of-china; HK hong-kong; MO macau macao; SE sverige; BE belgique; VN viet-nam; PS palestine`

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

// exonyms lists the names of a place in several languages, the one that stands for all first.
const exonyms = `münchen munich münchner; köln cologne; hannover hanover hannoversche; nürnberg nuremberg; braunschweig brunswick
konstanz constance; wien vienna; zürich zurigo; genf geneva genève; basel basle bâle; bern berne; luzern lucerne; prag prague praha praze; warschau warsaw warszawa warszawski warszawska
krakau cracow kraków krakowie; breslau wrocław; danzig gdańsk; moskau moscow moskva; kiew kyiv kiev; rom rome roma; mailand milan milano; turin torino; florenz florence firenze
neapel naples napoli; venedig venice venezia; genua genoa genova; padua padova; lissabon lisbon lisboa; sevilla seville; athen athens; brüssel brussels bruxelles brussel
antwerpen antwerp; gent ghent; löwen leuven; lüttich liège; kopenhagen copenhagen københavn; göteborg gothenburg; bukarest bucharest bucurești; belgrad belgrade beograd
straßburg strasbourg; kairo cairo; tokio tokyo; mumbai bombay; chennai madras; kolkata calcutta; bengaluru bangalore; peking beijing
bayern bavaria bavarian bayerische; sachsen saxony saxon sächsische; hessen hesse hessian hessische; thüringen thuringia thuringian; westfalen westphalia westphalian westfälische
pfalz palatinate; rheinland rhineland; rhein rhine rheinische; piemonte piedmont; saarland saarländische; niedersachsen niedersächsische`

// regions are the states and provinces that addresses name most.
const regions = `alabama alaska arizona arkansas california colorado connecticut delaware florida georgia hawaii idaho illinois indiana iowa kansas kentucky louisiana maine
maryland massachusetts michigan minnesota mississippi missouri montana nebraska nevada hampshire jersey york carolina dakota ohio oklahoma oregon pennsylvania tennessee texas utah
vermont virginia washington wisconsin wyoming ontario quebec alberta manitoba columbia queensland victoria baden württemberg brandenburg mecklenburg vorpommern nordrhein schleswig holstein anhalt
anhui fujian gansu guangdong guangxi guizhou hainan hebei heilongjiang henan hubei hunan jiangsu jiangxi jilin liaoning qinghai shaanxi shandong shanxi sichuan xinjiang yunnan zhejiang
kerala karnataka gujarat punjab rajasthan maharashtra pradesh bengal africa asia america`

var regionSet = sync.OnceValue(func() map[string]bool { return set(regions) })

func isRegion(word string) bool { return regionSet()[word] }

// placeAliases maps a folded name of a place to the one that stands for it.
var placeAliases = sync.OnceValue(func() map[string]string {
	aliases := map[string]string{}
	for _, line := range strings.FieldsFunc(exonyms, func(r rune) bool { return r == ';' || r == '\n' }) {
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
	if h.host != "" && slices.ContainsFunc(e.Domains, func(d string) bool { return h.host == d || strings.HasSuffix(h.host, "."+d) }) {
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
