package match

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

var pieces = strings.Fields(`TU FH U H HfM FU Universität Hochschule of der in für e.V. Dr. h.c.
	von A. Jr. Müller Berlin Bremen Ulm Germany USA New Institut Department II V GmbH n/a
	Hospital System Applied Sciences Löhe Hertie C++ .NET 3.1 10587 ( ) , , - ; / . ' ß 大学 ̈`)

func anyText(t *rapid.T) string {
	words := rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 8).Draw(t, "words")
	return strings.Join(words, rapid.SampledFrom([]string{" ", " ", " ", "", "-"}).Draw(t, "space"))
}

func TestSearchKeepsItsPromises(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		require.NoError(t, flag.Set("rapid.seed", "1"))
	}
	for _, rules := range []*Rules{nil, Places(), Persons(), Technologies(), Plain()} {
		rapid.Check(t, func(t *rapid.T) {
			x := NewIndex(rules)
			city := rapid.SampledFrom([]string{"", "Berlin", "Bremen", "of"})
			for i := range 12 {
				x.Put(Entry{ID: fmt.Sprint(i % 8), Name: anyText(t), Variants: []string{anyText(t)},
					City: city.Draw(t, "city"), Country: "DE", Parents: []string{"1"}})
			}
			x.Remove("0")
			q := Query{Text: anyText(t), City: city.Draw(t, "context")}
			hits := x.Search(q, 10)
			for i, h := range hits {
				require.NotEqual(t, "0", h.Entry.ID, "a removed entry is gone")
				require.NotEmpty(t, h.Reason)
				require.True(t, h.Score >= floor && h.Score <= 1, h.Score)
				require.True(t, i == 0 || h.Score <= min(sure, hits[i-1].Score), "sorted, and one link at most")
			}
			if Spelling(q.Text) == "" {
				return
			}
			x.Put(Entry{ID: "new", Name: "Zzz", Variants: []string{q.Text}, Confirmed: []string{q.Text}})
			best := x.Search(Query{Text: q.Text}, 1)[0]
			require.True(t, best.Confirmed && best.Entry.ID == "new", "a confirmed spelling wins: %+v", best)

			x.Put(Entry{ID: "new", Name: q.Text, Rejected: []string{q.Text}})
			for _, h := range x.Search(q, 10) {
				require.NotEqual(t, "new", h.Entry.ID, "a rejected pair is not proposed")
			}
		})
	}
}
