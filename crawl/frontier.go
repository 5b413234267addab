package crawl

import (
	"cmp"
	"math"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
)

// candidate is a page that may be fetched.
type candidate struct {
	url      *url.URL
	pageType string
	score    float64
	// depth counts the links from the first page.
	depth int
	// own is true below the path of the first page.
	own bool
	// tried is true once it has been chosen, and read once that has succeeded.
	tried, read bool
}

// frontier chooses the next page among the links seen so far. The same pages
// always give the same choice.
type frontier struct {
	topics    []Topic
	first     *url.URL
	startType string
	// scope is the first page's own part of the site, such as "/projekte/x/".
	// folder is what holds it, and the scopes of other projects.
	scope, folder string
	// readsPDF says that any linked PDF is worth reading, once the pages are done.
	readsPDF bool
	// pointed says that the host has chosen the links, so that each is worth reading.
	pointed bool

	candidates []*candidate
	byKey      map[string]*candidate
	// taken counts the pages read, by type, and ownPages those within scope.
	taken    map[string]int
	ownPages int
}

var (
	indexName     = regexp.MustCompile(`(?i)/(?:index|default|home|start|startseite)(?:\.[a-z]{2})?\.\w+$`)
	languagePath  = regexp.MustCompile(`^/[a-z]{2}(?:[-_][a-zA-Z]{2})?/`)
	listsProjects = regexp.MustCompile(`(?i)(?:projekte|projects)/$`)
	trackingKey   = regexp.MustCompile(`(?i)^(?:utm_\w+|fbclid|gclid|mtm_\w+|pk_\w+|phpsessid|jsessionid|sessionid)=`)
)

func newFrontier(asked, first *url.URL, topics []Topic) *frontier {
	f := &frontier{topics: topics, first: first, scope: "/", taken: map[string]int{}}
	f.byKey = map[string]*candidate{pageKey(asked): {tried: true, read: true}}
	// A home page that forwards to /de/start.html still stands for the whole site.
	if stem(asked) != "/" || !sameSite(asked, first) {
		f.scope = stem(first)
	}
	f.folder = path.Dir(strings.TrimSuffix(f.scope, "/")) + "/"
	if isSiteRoot(f.folder) {
		f.folder = ""
	}
	f.startType = "home"
	name := fold(path.Base(f.scope))
	i := slices.IndexFunc(topics, func(t Topic) bool { return t.Weight > 0 && t.match(name) == 1 })
	if i >= 0 && !listsProjects.MatchString(f.folder) {
		// The first page is itself a subpage, such as /team, so its neighbours belong to it.
		f.startType, f.scope, f.folder = topics[i].Type, cmp.Or(f.folder, "/"), ""
		f.taken[f.startType]++
	}
	return f
}

func isSiteRoot(p string) bool { return p == "//" || languagePath.ReplaceAllString(p, "/") == "/" }

// stem returns a page's path as a folder: "/a/b/" for /a/b, /a/b.html and /a/b/index.php.
func stem(u *url.URL) string {
	p := indexName.ReplaceAllString(u.Path, "/")
	if isWebPage(p) {
		p = strings.TrimSuffix(p, path.Ext(p))
	}
	return strings.TrimSuffix(p, "/") + "/"
}

// isWebPage reports whether a path lacks the extension of a download.
func isWebPage(p string) bool {
	ext := strings.ToLower(path.Ext(p))
	return ext == "" || !strings.Contains(downloads, ext+" ")
}

const downloads = ".pdf .doc .docx .xls .xlsx .ppt .pptx .odt .ods .odp .rtf .csv .zip .gz .tar .7z .exe .dmg .bin " +
	".jpg .jpeg .png .gif .webp .svg .ico .tif .mp3 .mp4 .mov .webm .wav .css .js .json .xml .rss .ics .vcf .bib .epub "

// siteOf returns u's host without "www." and a default port.
func siteOf(u *url.URL) string {
	return strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(u.Host, "www."), ":80"), ":443")
}

func sameSite(a, b *url.URL) bool { return siteOf(a) == siteOf(b) }

// pageKey is the same for the usual spellings of one page's address.
func pageKey(u *url.URL) string {
	return siteOf(u) + strings.TrimSuffix(indexName.ReplaceAllString(u.Path, "/"), "/") + "?" + u.RawQuery
}

// add notes the links of a page that lies depth links from the first.
func (f *frontier) add(p *page, depth int) {
	if known := f.byKey[pageKey(p.url)]; known != nil {
		known.tried, known.read = true, true
	} else {
		f.byKey[pageKey(p.url)] = &candidate{tried: true, read: true}
	}
	for _, link := range p.Links {
		u := onSite(f.first, p.url, link.URL)
		if u == nil {
			continue
		}
		c, key := f.rate(u, link, depth+1), pageKey(u)
		switch known := f.byKey[key]; {
		case known == nil:
			f.byKey[key] = c
			f.candidates = append(f.candidates, c)
		case !known.tried && known.score >= 0 && c.score > known.score:
			*known = *c
		}
	}
}

// onSite returns an address without its tracking parameters, or nil if it leads off the site.
func onSite(site, base *url.URL, address string) *url.URL {
	u, err := base.Parse(address)
	if err != nil || checkURL(u) != nil || !sameSite(u, site) {
		return nil
	}
	u.RawQuery = strings.Join(slices.DeleteFunc(strings.Split(u.RawQuery, "&"), trackingKey.MatchString), "&")
	return u
}

// allOnSite returns those of the addresses that are on the site.
func allOnSite(site, base *url.URL, addresses []string) (urls []*url.URL) {
	for _, address := range addresses {
		if u := onSite(site, base, address); u != nil {
			urls = append(urls, u)
		}
	}
	return urls
}

func (f *frontier) isUnread(u *url.URL) bool {
	known := f.byKey[pageKey(u)]
	return known == nil || !known.read
}

// isMissed reports whether no link has led to u, although it is a page that a crawl would read.
func (f *frontier) isMissed(u *url.URL) bool {
	if f.byKey[pageKey(u)] != nil {
		return false
	}
	c := f.rate(u, Link{}, 1)
	return c.own && c.score > 0 && isWebPage(u.Path)
}

// rate scores a link. A negative score means never.
func (f *frontier) rate(u *url.URL, link Link, depth int) *candidate {
	if link.Frame {
		return &candidate{url: u, pageType: "frame", score: math.MaxFloat32, depth: depth - 1, own: true}
	}
	if f.pointed {
		pageType, _ := classify(f.topics, link.Text, u.Path)
		return &candidate{url: u, pageType: cmp.Or(pageType, "other"), score: 1, depth: depth, own: true}
	}
	rest, own := strings.CutPrefix(stem(u), f.scope)
	if !own && f.folder != "" {
		// Beside /projekte/x/ lies another project. Beside /projekt/seite.html lie its own pages.
		var beside bool
		if rest, beside = strings.CutPrefix(rest, f.folder); beside {
			firstIsFile := path.Ext(indexName.ReplaceAllString(f.first.Path, "/")) != ""
			if own = firstIsFile && strings.Count(rest, "/") == 1; !own {
				return &candidate{score: -1}
			}
		}
	}
	c := &candidate{url: u, depth: depth, own: own}
	query, _ := url.QueryUnescape(u.RawQuery)
	address := strings.TrimSuffix(rest, "/") + " " + strings.ReplaceAll(query, "/", " ")
	c.pageType, c.score = classify(f.topics, link.Text, address)
	switch {
	case c.score == 0 && f.readsPDF && isPDF(u.Path):
		c.pageType, c.score = "other", 0.02
	case c.score < 0 || c.score == 0 && (!own || !isWebPage(u.Path)):
		c.score = -1
	case c.score == 0:
		c.pageType, c.score = "other", 0.1
	case !isWebPage(u.Path):
		c.score /= 4
	}
	language := languagePath.FindString(u.Path)
	if language != "" && language != languagePath.FindString(f.first.Path) {
		c.score /= 2 // Most likely a translation.
	}
	c.score /= (1 + 0.25*float64(depth-1)) * (1 + 0.05*float64(strings.Count(rest, "/")))
	return c
}

// next returns the best page, or nil, and notes that it has been tried.
func (f *frontier) next() *candidate {
	c := f.best()
	if c != nil {
		c.tried = true
	}
	return c
}

// best returns the best page not yet tried, or nil. Pages within the scope come
// first, and a type counts for less with each page that it already has.
func (f *frontier) best() *candidate {
	// The rest of a university says little about a project that has pages of its own.
	ownOnly := f.ownPages >= 2 && (f.folder != "" || strings.HasPrefix(f.scope, "/~"))
	var best *candidate
	var bestScore float64
	for _, c := range f.candidates {
		if c.tried || c.score <= 0 || ownOnly && !c.own {
			continue
		}
		if f.pointed {
			return c
		}
		score := c.score / float64(1+2*f.taken[c.pageType])
		if best == nil || c.own && !best.own || c.own == best.own && score > bestScore {
			best, bestScore = c, score
		}
	}
	return best
}

// took notes that c has become a page of the document.
func (f *frontier) took(c *candidate) {
	if f.taken[c.pageType]++; c.own {
		f.ownPages++
	}
}
