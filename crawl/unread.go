package crawl

import (
	"context"
	"fmt"
	"net/url"
	"slices"

	"github.com/assay/assay"
)

// unread returns a warning for each list that goes on beyond the pages that were read.
func (c *Crawler) unread(ctx context.Context, pages []*page, links *frontier) []assay.Warning {
	var warnings []assay.Warning
	warn := func(u *url.URL, format string, args ...any) {
		w := assay.Warning{URL: u.String(), Kind: assay.KindTruncated, Message: fmt.Sprintf(format, args...)}
		if !slices.ContainsFunc(warnings, func(other assay.Warning) bool { return other.URL == w.URL }) {
			warnings = append(warnings, w)
		}
	}
	for _, p := range pages {
		if p.unfinished != "" {
			warn(p.url, "%s", p.unfinished)
		}
		further := allOnSite(links.first, p.url, p.continues)
		if i := slices.IndexFunc(further, links.isUnread); i >= 0 {
			warn(further[i], "more pages of a list exist and were not read, from this one on")
		} else if p.loadsMore && len(further) == 0 {
			warn(p.url, "more entries of a list exist and were not read, since only scripts or forms lead to them")
		}
	}
	if next := links.best(); next != nil && links.pointed {
		warn(next.url, "more of the links to follow exist and were not read, from this one on")
	}
	// A crawl that has run out of links looks complete, so only then is the sitemap worth a request.
	if len(warnings) > 0 || links.pointed || links.best() != nil {
		return warnings
	}
	if missed := c.missedPage(ctx, links); missed != nil {
		warn(missed, "more pages exist and were not read: the sitemap lists some that no link led to, such as this")
	}
	return warnings
}
