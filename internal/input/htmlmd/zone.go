package htmlmd

import (
	"bytes"
	"slices"

	"golang.org/x/net/html/atom"
)

// Zone is the part of a page that a line stands in.
type Zone uint8

// The zones.
const (
	ZoneUnknown Zone = iota // the markup does not say
	ZoneContent             // what the page itself is about
	ZoneAside               // a sidebar, or anything else beside the content
	ZoneFrame               // the site's header, footer or menu
)

// border is the offset in the text from which a zone holds.
type border struct {
	offset int
	zone   Zone
}

// zoneOf returns the zone of n, which has been entered.
func (r *renderer) zoneOf(n *node, t trait) Zone {
	if r.zone == ZoneFrame || !isBlock(n.tag) {
		return r.zone
	}
	role := n.attr("role")
	margin := n.tag == atom.Header || n.tag == atom.Footer || t&traitFrame != 0
	switch {
	case n.tag == atom.Main || role == "main" || n.tag == atom.Article && r.zone == ZoneUnknown:
		return ZoneContent
	case n.tag == atom.Body || n.holds&holdsMain != 0:
	case role == "banner" || role == "contentinfo" || margin && !r.inMain && !inCard(n) && !r.isWrapper(n):
		return ZoneFrame
	case n.tag == atom.Footer && n.parent.tag == atom.Main:
		return ZoneAside
	case n.tag == atom.Aside || n.tag == atom.Nav || t&traitAside != 0 && n.holds&holdsTitle == 0:
		return ZoneAside
	}
	return r.zone
}

// inCard reports whether a header or footer is that of a card or section, not of the site.
func inCard(n *node) bool {
	switch n.parent.tag {
	case atom.Section, atom.Li, atom.Blockquote, atom.Figure:
		return true
	}
	return containsAny(n.parent.attr("class"), "card", "item", "teaser", "product", "panel")
}

func (r *renderer) setZone(zone Zone) {
	if zone != r.zone && !r.inCell {
		r.borders = append(r.borders, border{len(r.w.buf), zone})
	}
	r.zone = zone
}

// zones returns the zone of each line that has been written.
func (r *renderer) zones() []Zone {
	var zones []Zone
	zone, borders, offset, title := ZoneUnknown, r.borders, 0, -1
	for line := range bytes.Lines(r.w.buf) {
		for ; len(borders) > 0 && borders[0].offset <= offset; borders = borders[1:] {
			zone = borders[0].zone
		}
		if title < 0 && zone == ZoneUnknown && bytes.HasPrefix(line, []byte("# ")) {
			title = len(zones)
		}
		zones, offset = append(zones, zone), offset+len(line)
	}
	// A main element leaves no doubt. Without one, the content runs from the title to the footer.
	known, from, to := ZoneAside, 0, len(zones)
	if r.root.holds&holdsMain == 0 || !slices.Contains(zones, ZoneContent) {
		known, from = ZoneContent, max(title, 0)
		for to > from && zones[to-1] != ZoneFrame {
			to--
		}
	}
	for i := from; i < to; i++ {
		if zones[i] == ZoneUnknown {
			zones[i] = known
		}
	}
	return zones
}
