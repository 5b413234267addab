package crawl

import (
	"cmp"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"github.com/andybalholm/cascadia"

	"github.com/assay/assay/internal/input/htmlmd"
)

// Selectors are CSS selectors with which a host points at parts of a site's HTML pages.
// Each may be a list, such as "nav, .teaser". An empty one leaves the choice to the crawler.
type Selectors struct {
	// Keep is the part of a page that becomes its text, even if it looks like a menu. A
	// page without that part is reported with [ErrNoMatch], and its links still count.
	Keep string `json:"keep,omitempty" yaml:"keep,omitempty"`
	// Drop is left out of the text and the metadata, within Keep too. Its links still count.
	Drop string `json:"drop,omitempty" yaml:"drop,omitempty"`
	// Follow is the links to read, or what holds them. They are read in the order of the
	// page and whatever their topic, and no others are.
	Follow string `json:"follow,omitempty" yaml:"follow,omitempty"`
	// Next is the link to the next page of a list, or what holds such links.
	Next string `json:"next,omitempty" yaml:"next,omitempty"`
}

// Validate returns an error of [assay.KindInvalidInput] if a selector cannot be read.
func (s Selectors) Validate() error {
	_, err := s.compile()
	return err
}

func (s Selectors) compile() (compiled htmlmd.Selectors, err error) {
	compile := func(name, selector string) goquery.Matcher {
		if strings.TrimSpace(selector) == "" {
			return nil
		}
		matcher, fault := cascadia.Compile(selector) // goquery would take a faulty one to match nothing.
		if fault != nil {
			err = cmp.Or(err, invalidf("crawl: %s: %q is not a CSS selector: %w", name, selector, fault))
		}
		return matcher
	}
	compiled.Keep, compiled.Drop = compile("keep", s.Keep), compile("drop", s.Drop)
	compiled.Follow, compiled.Next = compile("follow", s.Follow), compile("next", s.Next)
	return compiled, err
}

// WithSelectors returns a crawler for sites of another build. It has these selectors in
// place of c's, and shares all else with c: pacing, robots.txt, copies and connections.
func (c *Crawler) WithSelectors(s Selectors) (*Crawler, error) {
	compiled, err := s.compile()
	if err != nil {
		return nil, err
	}
	pointed := *c
	pointed.opts.Selectors, pointed.selectors = s, compiled
	return &pointed, nil
}

func errNoMatch(name, selector string) error {
	return invalidf("%w to %s: %q", ErrNoMatch, name, selector)
}
