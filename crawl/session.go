package crawl

import (
	"regexp"
	"strings"
)

// sessionID is how a server tells visitors without cookies apart, in a path or a query.
var sessionID = regexp.MustCompile(`(?i)[;?&](?:\w*(?:sid|sess|sessid|session|session_?id)|zenid)=[\w.,!-]{20,}`)

// dropSession takes a session's id out of a page's links. It is new with every request, so
// each page would seem unread for ever. What stands in only one address may name an entry, and stays.
func (c *Content) dropSession() {
	var addresses []*string
	for i := range c.Links {
		addresses = append(addresses, &c.Links[i].URL)
	}
	for i := range c.continues {
		addresses = append(addresses, &c.continues[i])
	}
	ids, first, shared := make([]string, len(addresses)), map[string]string{}, map[string]bool{}
	for i, address := range addresses {
		if !strings.Contains(*address, "=") {
			continue
		}
		if found := sessionID.FindString(*address); found != "" {
			id := found[1:]
			if ids[i] = id; first[id] == "" {
				first[id] = *address
			}
			shared[id] = shared[id] || first[id] != *address
		}
	}
	for i, address := range addresses {
		if !shared[ids[i]] {
			continue
		}
		before, after, _ := strings.Cut(*address, ids[i])
		if rest, more := strings.CutPrefix(after, "&"); more {
			*address = before + rest
		} else {
			*address = before[:len(before)-1] + after
		}
	}
}
