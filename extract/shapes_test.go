package extract_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
)

// ware is a line of an invented invoice.
type ware struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
	Price string `json:"price"`
}

const wareHeader, wareRow = "| Name | Menge | Preis |\n|---|---|---|\n", "| %s | %d | %d,50 |\n"

// wares returns n lines whose names start with a kind.
func wares(layout, kind string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, layout, kind+string([]byte{'a' + byte(i%26), 'a' + byte(i/26)}), 1+i%4, 10+i%13)
	}
	return text.String()
}

var wareLine = regexp.MustCompile(`([A-Z]\w+)\W+(\d)\W+(\d+,50)`)

func waresIn(text, kind string) []ware {
	all := []ware{}
	for _, m := range wareLine.FindAllStringSubmatch(text, -1) {
		if strings.HasPrefix(m[1], kind) {
			all = append(all, ware{m[1], int(m[2][0] - '0'), m[3]})
		}
	}
	return all
}

// copiedInParts extracts with a model that answers by read, and is cut off after some 40 lines.
func copiedInParts[T any](t *testing.T, text string, read func(shown string) any) *extract.Result[T] {
	t.Helper()
	model := assay.ProviderFunc(func(_ context.Context, req *assay.Request) (*assay.Response, error) {
		var fields map[string]json.RawMessage
		assert.NoError(t, json.Unmarshal([]byte(toJSON(read(req.Messages[0].Text))), &fields))
		maps.DeleteFunc(fields, func(name string, _ json.RawMessage) bool {
			return !strings.Contains(string(req.Schema), `"`+name+`":{`)
		})
		reply := toJSON(fields)
		return &assay.Response{Text: reply[:min(len(reply), 3*req.MaxTokens)]}, nil
	})
	res := mustExtract[T](t, model, extract.Options{Lean: true, MaxTokens: 600}, &assay.Document{Text: text})
	assert.Empty(t, res.Review())
	return res
}

// comesBackWhole checks that the parts of a text give what all of it gives.
func comesBackWhole[T any](t *testing.T, text string, read func(shown string) T) *extract.Result[T] {
	t.Helper()
	res := copiedInParts[T](t, text, func(shown string) any { return read(shown) })
	require.Equal(t, read(text), res.Value)
	require.Greater(t, res.Usage.Calls, 1)
	return res
}

func TestTwoListsInOneText(t *testing.T) {
	type invoice struct{ Goods, Work []ware }
	read := func(shown string) invoice { return invoice{waresIn(shown, "Ware"), waresIn(shown, "Dienst")} }
	const plainRow = "%s   %d   %d,50\n" // Its first line is no header.
	comesBackWhole(t, "# Waren\n\n"+wares(plainRow, "Ware", 60)+"\n# Arbeit\n\n"+wares(plainRow, "Dienst", 30), read)

	mixed := wareHeader
	for row := range strings.Lines(wares(wareRow, "Ware", 40)) {
		mixed += row + strings.Replace(row, "Ware", "Dienst", 1)
	}
	comesBackWhole(t, mixed, read)
}

func TestGroupsKeepTheirNamesInEveryPart(t *testing.T) {
	type group struct {
		Name  string
		Lines []ware
	}
	type offer struct{ Groups []group }
	name := regexp.MustCompile(`Gruppe\w`)
	read := func(shown string) (v offer) {
		for i, section := range name.Split(shown, -1)[1:] {
			v.Groups = append(v.Groups, group{name.FindAllString(shown, -1)[i], waresIn(section, "Ware")})
		}
		return v
	}
	rows := wares(wareRow, "Ware", 45)
	comesBackWhole(t, "**GruppeA**\n\n"+wareHeader+rows+"\n**GruppeB**\n\n"+wareHeader+rows, read)
	comesBackWhole(t, wareHeader+"| GruppeA | | |\n"+rows+"| GruppeB | | |\n"+rows, read)
}

func TestARequiredMemberBesideALongListIsInOnePartOnly(t *testing.T) {
	type invoice struct {
		Number string
		Lines  []ware
		Total  int
	}
	text := "Nummer RE-17\n\n" + wareHeader + wares(wareRow, "Ware", 80) + "\nSumme 999 €\n"
	res := copiedInParts[struct{ Invoice invoice }](t, text, func(shown string) any {
		members := map[string]any{"Number": nil, "Lines": waresIn(shown, "Ware"), "Total": nil}
		if strings.Contains(shown, "RE-17") {
			members["Number"] = "RE-17"
		}
		if strings.Contains(shown, "999 €") {
			members["Total"] = 999
		}
		return map[string]any{"Invoice": members}
	})
	assert.Equal(t, invoice{"RE-17", waresIn(text, "Ware"), 999}, res.Value.Invoice)
}

func TestAMapThatStopsEarlyIsAskedForTheRest(t *testing.T) {
	type prices struct{ Prices map[string]string }
	res := copiedInParts[prices](t, wareHeader+wares(wareRow, "Ware", 60), func(shown string) any {
		v, all := prices{map[string]string{}}, waresIn(shown, "Ware")
		for _, w := range all[:min(len(all), 20)] {
			v.Prices[w.Name] = w.Price
		}
		return v
	})
	assert.Len(t, res.Value.Prices, 60)
}

func TestEqualRowsOfCellsEachHaveTheirOwnEvidence(t *testing.T) {
	type grid struct{ Rows [][]string }
	row := wares(wareRow, "Ware", 1)
	res := comesBackWhole(t, wareHeader+strings.Repeat(row, 100), func(shown string) (v grid) {
		for _, w := range waresIn(shown, "Ware") {
			v.Rows = append(v.Rows, []string{w.Name, fmt.Sprint(w.Count), w.Price})
		}
		return v
	})
	for i := range 100 {
		assert.Equal(t, i, (res.Fields[fmt.Sprintf("/Rows/%d/2", i)].Start-len(wareHeader))/len(row))
	}
}
