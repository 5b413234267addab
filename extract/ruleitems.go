package extract

import (
	"errors"
	"regexp"
	"slices"

	"github.com/assay/assay"
)

// itemNumber finds the number of an item in a key such as "invoice.lines.0.name".
var itemNumber = regexp.MustCompile(`\.\d+\.`)

func hasTextRule(f Field) bool {
	return slices.ContainsFunc(f.Rules, func(r Rule) bool { return r.Meta == "" })
}

// wantsMeta reports whether a rule of fd or of a member reads that metadata.
func (fd *finder) wantsMeta(meta assay.Meta) bool {
	return slices.ContainsFunc(fd.matchers, func(m matcher) bool { return m.Meta != "" && m.reads(meta.Key) }) ||
		slices.ContainsFunc(fd.members, func(member *finder) bool { return member.wantsMeta(meta) })
}

// findItems fills a list of objects, each from the metadata of one item.
func (fd *finder) findItems(doc *assay.Document, text *source) (*node, error) {
	groups, sure := fd.itemMetadata(doc)
	if len(groups) > maxRuleMatches {
		return nil, errors.New("the rules of " + fd.name + " give more than 1,000 items")
	}
	list := array()
	for _, group := range groups {
		item, err := fd.findMembers(&assay.Document{URL: doc.URL, Pages: doc.Pages, Metadata: group}, text)
		if err != nil {
			return nil, err
		}
		if !item.absent() {
			list.kids = append(list.kids, item)
		}
	}
	for l := range list.leaves("", traits{}) {
		if !sure {
			l.facts.conflict = "the metadata does not show which item it belongs to"
		}
	}
	return list, nil
}

// itemMetadata groups the metadata that the members' rules read. Keys with a number
// say which item they belong to. Of those without, a key that comes again starts the
// next item, which is sure only if all items have the same keys.
func (fd *finder) itemMetadata(doc *assay.Document) (groups [][]assay.Meta, sure bool) {
	sameKey := func(a, b assay.Meta) bool { return a.Key == b.Key }
	numbered := map[[2]string]int{}
	var plain [][]assay.Meta
	for _, m := range doc.Metadata {
		switch at := itemNumber.FindStringIndex(m.Key); {
		case !fd.wantsMeta(m):
		case at != nil:
			item := [2]string{m.URL, m.Key[:at[1]]}
			if _, known := numbered[item]; !known {
				numbered[item], groups = len(groups), append(groups, nil)
			}
			groups[numbered[item]] = append(groups[numbered[item]], m)
		case len(plain) > 0 && !slices.ContainsFunc(plain[len(plain)-1], func(old assay.Meta) bool {
			return sameKey(old, m) || old.URL != m.URL
		}):
			plain[len(plain)-1] = append(plain[len(plain)-1], m)
		default:
			plain = append(plain, []assay.Meta{m})
		}
	}
	sure = !slices.ContainsFunc(plain, func(group []assay.Meta) bool {
		return !slices.EqualFunc(group, plain[0], sameKey)
	})
	return append(groups, plain...), sure
}
