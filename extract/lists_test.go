package extract_test

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/extract"
)

type employee struct {
	Name  string `json:"name"`
	Role  string `json:"role"`
	Email string `json:"email"`
}

type directory struct {
	Title  string     `json:"title"`
	People []employee `json:"people"`
}

var roles = []string{"Technik", "Einkauf", "Vertrieb", "Leitung"}

// staff invents n people. The 3rd is there again as the 41st.
func staff(n int) (all []employee) {
	for i := range n {
		if i == 40 {
			i = 2
		}
		name := string([]byte{'a' + byte(i%26), 'a' + byte(i/26%26), 'a' + byte(i/676)})
		all = append(all, employee{"Ana Li" + name, roles[i%len(roles)], name + "@firma.example"})
	}
	return all
}

const staffHeader = "| Name | Role | E-Mail |\n| --- | --- | --- |\n"

// staffLayouts hold a text's start, and the form of one person.
var staffLayouts = map[string][2]string{
	"table":      {staffHeader, "| %s | %s | %s |\n"},
	"wide table": {staffHeader, "| %s | %s | %s " + strings.Repeat("ohne Belang ", 8) + "|\n"},
	"bullets":    {"", "- %s, %s, %s\n"},
	"paragraphs": {"", "%s\n%s\n%s\n\n"},
	"cards":      {"", "%s\n\n%s\n\n%s\n\n"},
	"labels":     {"", "Name: %s\nBereich: %s\nPost: %s\n"},
	"sections":   {"", "### %s\n\n- Bereich: %s\n- Post: %s\n\n"},
	"csv":        {"name;role;email\n", "%s;%s;%s\n"},
}

func staffPage(layout string, people []employee) *assay.Document {
	var text strings.Builder
	text.WriteString("# Belegschaft\n\nHier stehen alle, die bei uns arbeiten.\n\n" + staffLayouts[layout][0])
	for _, p := range people {
		fmt.Fprintf(&text, staffLayouts[layout][1], p.Name, p.Role, p.Email)
	}
	return &assay.Document{Text: text.String() + "\nStand und Irrtum sind wie immer vorbehalten.\n"}
}

// clerk is a model that copies out the people it is shown, and is cut off at the request's MaxTokens.
type clerk struct {
	// keep chooses among the people, and fail may fail a call by its text.
	keep func([]employee) []employee
	fail func(shown string) error
	// silent returns a cut reply as if it were whole.
	silent bool

	mu    sync.Mutex
	shown []string
}

var person = regexp.MustCompile(`(Ana Li\w+)\W+(?:Bereich: )?(\w+)\W+(?:Post: )?(\w+@firma\.example)`)

func (c *clerk) Generate(_ context.Context, req *assay.Request) (*assay.Response, error) {
	shown := req.Messages[0].Text
	var text string
	if _, judged := questionOf(req); len(judged) > 0 {
		var verdicts []any
		for _, path := range judged {
			verdicts = append(verdicts, path, "HIGH", 0.9, nil)
		}
		text = rule(verdicts...)
	} else if c.fail != nil && c.fail(shown) != nil {
		return nil, c.fail(shown)
	} else {
		text = c.answer(shown, string(req.Schema))
	}
	usage := assay.Usage{InputTokens: req.Size() / 4, OutputTokens: min(len(text)/3, req.MaxTokens)}
	if len(text)/3 > req.MaxTokens && !c.silent {
		return nil, &assay.Error{Kind: assay.KindTruncated, Usage: usage}
	}
	return &assay.Response{Text: text[:min(len(text), 3*req.MaxTokens)], Usage: usage}, nil
}

func peopleIn(text string) []employee {
	people := []employee{}
	for _, m := range person.FindAllStringSubmatch(text, -1) {
		people = append(people, employee{m[1], m[2], m[3]})
	}
	return people
}

func (c *clerk) answer(shown, schema string) string {
	people, value := peopleIn(shown), map[string]any{}
	if c.keep != nil {
		people = c.keep(people)
	}
	var evidence []any
	if strings.Contains(schema, `"title":{`) {
		if value["title"] = ""; strings.Contains(shown, "# Belegschaft") {
			value["title"], evidence = "Belegschaft", append(evidence, "/title", "Belegschaft", 0.9)
		}
	}
	for _, field := range []string{"people", "result"} {
		if strings.Contains(schema, `"`+field+`":{`) {
			c.mu.Lock()
			c.shown = append(c.shown, shown)
			c.mu.Unlock()
			value[field] = people
			for i, p := range people {
				path := fmt.Sprintf("/%s/%d/", field, i)
				evidence = append(evidence, path+"name", p.Name, 0.9, path+"role", p.Role, 0.9, path+"email", p.Email,
					0.9)
			}
		}
	}
	if !strings.Contains(schema, `"evidence"`) {
		return toJSON(value)
	}
	return cite(toJSON(value), evidence...)
}

func atMost(n int) func([]employee) []employee {
	return func(people []employee) []employee { return people[:min(len(people), n)] }
}

// requireEachInItsRow checks that the evidence of a list runs through the text in order.
func requireEachInItsRow(t *testing.T, doc *assay.Document, fields map[string]extract.Finding, list string, n int) {
	t.Helper()
	require.True(t, fields[list].Accepted, fields[list].Detail)
	end := 0
	for i := range n {
		for _, member := range []string{"name", "role", "email"} {
			f := fields[fmt.Sprintf("%s/%d/%s", list, i, member)]
			require.GreaterOrEqual(t, f.Start, end, "%s of item %d", member, i)
			require.Equal(t, string(f.Value), toJSON(doc.Text[f.Start:f.End]))
			end = f.End
		}
	}
}

func TestLongListsComeBackWhole(t *testing.T) {
	for layout := range staffLayouts {
		for _, opts := range []extract.Options{{}, {Lean: true, MaxTokens: 1000}} {
			t.Run(fmt.Sprint(layout, " lean=", opts.Lean), func(t *testing.T) {
				for _, n := range []int{60, 100} {
					doc := staffPage(layout, staff(n))
					res := mustExtract[directory](t, &clerk{}, opts, doc)
					require.Equal(t, directory{"Belegschaft", staff(n)}, res.Value)
					requireEachInItsRow(t, doc, res.Fields, "/people", n)
					assert.Empty(t, res.Review())
				}
			})
		}
	}
}

func TestAThousandItemsCostTenTimesAHundred(t *testing.T) {
	for _, layout := range []string{"table", "wide table", "cards"} { // The wide one is over the window.
		for _, opts := range []extract.Options{{}, {Lean: true, MaxTokens: 1500}} {
			var usage [2]assay.Usage
			for i, n := range []int{100, 1000} {
				doc, model := staffPage(layout, staff(n)), &clerk{}
				e, err := extract.New[directory](model, &opts)
				require.NoError(t, err)
				res, err := e.Extract(t.Context(), doc)
				require.NoError(t, err)
				require.Equal(t, staff(n), res.Value.People)
				requireEachInItsRow(t, doc, res.Fields, "/people", n)
				for _, shown := range model.shown {
					require.Equal(t, strings.Count(shown, "Ana Li"), strings.Count(shown, "@"), "a row is cut")
					require.Contains(t, shown, staffLayouts[layout][0])
				}
				estimate, err := e.Estimate(doc)
				require.NoError(t, err)
				usage[i] = res.Usage
				assert.InEpsilon(t, res.Usage.Calls, estimate.Calls, 0.35, layout)
				assert.InDelta(t, 1.4, float64(tokens(estimate))/float64(tokens(res.Usage)), 0.7, layout)
			}
			assert.LessOrEqual(t, usage[1].Calls, 11*usage[0].Calls)
			assert.LessOrEqual(t, tokens(usage[1]), 11*tokens(usage[0]))
		}
	}
}

func tokens(u assay.Usage) int { return u.InputTokens + u.OutputTokens }

func TestEveryKindOfListIsReadInParts(t *testing.T) {
	doc := staffPage("table", staff(100))
	for name, model := range map[string]assay.Provider{"error": &clerk{}, "silent": &clerk{silent: true}} {
		models, err := chain.Providers([]chain.Model{{Name: "only", Provider: model}}, nil)
		require.NoError(t, err)
		for _, model := range []assay.Provider{model, models} {
			res := mustExtract[[]employee](t, model, extract.Options{MaxTokens: 900}, doc)
			require.Equal(t, staff(100), res.Value, name)
			requireEachInItsRow(t, doc, res.Fields, "", 100)
		}
	}
	bare := mustExtract[directory](t, &clerk{}, extract.Options{NoEvidence: true, NoJudge: true, MaxTokens: 900}, doc)
	assert.Equal(t, staff(100), bare.Value.People)

	fields, err := extract.ParseFields([]byte("- {name: people, type: list, fields: [{name: name}, {name: role}, {name: email}]}"))
	require.NoError(t, err)
	e, err := extract.NewFields(&clerk{}, fields, nil)
	require.NoError(t, err)
	res, err := e.Extract(t.Context(), doc)
	require.NoError(t, err)
	requireEachInItsRow(t, doc, res.Fields, "/people", 100)

	e, err = extract.NewSchema(&clerk{}, []byte(`{"type":"array","minItems":50,"items":{"type":"object",
		"properties":{"name":{"type":"string"},"role":{"type":"string"},"email":{"type":"string"}}}}`), nil)
	require.NoError(t, err)
	res, err = e.Extract(t.Context(), doc)
	require.NoError(t, err)
	requireEachInItsRow(t, doc, res.Fields, "", 100)
}

func TestAModelThatStopsEarlyIsAskedForTheRest(t *testing.T) {
	half := func(people []employee) []employee { return people[:(len(people)+1)/2] }
	for layout := range staffLayouts {
		for _, opts := range []extract.Options{{NoJudge: true}, {Lean: true}} {
			doc := staffPage(layout, staff(100))
			res := mustExtract[directory](t, &clerk{keep: atMost(15)}, opts, doc)
			require.Equal(t, staff(100), res.Value.People, layout)
			requireEachInItsRow(t, doc, res.Fields, "/people", 100)

			res = mustExtract[directory](t, &clerk{keep: half}, opts, doc)
			assert.True(t, len(res.Value.People) == 100 || !res.Fields["/people"].Accepted, layout)
		}
	}
}

func TestAListThatLacksRowsIsNotAccepted(t *testing.T) {
	for layout := range staffLayouts {
		doc := staffPage(layout, staff(30))
		stubborn := &clerk{keep: func([]employee) []employee { return staff(10) }}
		res := mustExtract[directory](t, stubborn, extract.Options{Lean: true}, doc)
		list := res.Fields["/people"]
		require.Equal(t, staff(10), res.Value.People, layout)
		require.Equal(t, []string{"/people"}, res.Review(), layout)
		assert.Equal(t, extract.ReasonIncomplete, list.Reason)
		require.Len(t, list.Gaps, 1)
		assert.Equal(t, 20, list.Gaps[0].Rows)
		assert.Len(t, person.FindAllString(doc.Text[list.Gaps[0].Start:list.Gaps[0].End], -1), 20)
		assert.True(t, res.Fields["/people/9"].Accepted)
	}
	doc := staffPage("table", staff(30))
	for name, keep := range map[string]func([]employee) []employee{
		"none": atMost(0),
		"skips": func(people []employee) (kept []employee) {
			for i, p := range people {
				if i%3 != 1 {
					kept = append(kept, p)
				}
			}
			return kept
		},
	} {
		res := mustExtract[directory](t, &clerk{keep: keep}, extract.Options{NoJudge: true}, doc)
		assert.Equal(t, []string{"/people"}, res.Review(), name)
		assert.Equal(t, 1, res.Usage.Calls, name)
	}
}

func TestAListThatChoosesIsComplete(t *testing.T) {
	people := staff(30)
	table := staffPage("table", people).Text
	var leaders []employee
	for i := 3; i < 30; i += 4 {
		leaders = append(leaders, people[i])
	}
	const prose = "Im Frühjahr hat die Werkstatt viel mit %s gearbeitet, und das ging gut.\n\n"
	for name, c := range map[string]struct {
		told, text string
		value      any
	}{
		"by a word of its rows": {"", table, leaders},
		"by its description": {"Only those who work from home", table,
			[]employee{people[1], people[8], people[22]}},
		"by a count":             {"The first 12 people", table, people[:12]},
		"values that repeat":     {"", table, roles},
		"another table":          {"", "Sprachen: Go, Rust und Zig\n\n" + table, []string{"Go", "Rust", "Zig"}},
		"nothing, another table": {"", "| Tag | Grad |\n|-|-|\n" + strings.Repeat("| Mo | 3 |\n", 20), []employee{}},
		"under another heading": {"", staffPage("table", people[:9]).Text + "\n# Ehemalige\n\n" +
			staffPage("table", people[9:]).Text[15:], people[:9]},
		"running text": {"", fmt.Sprintf(strings.Repeat(prose, 8), "Holz", "Glas", "Stahl", "Eifer", "Mut", "Lust",
			"Ruhe", "Sinn"),
			[]string{"Holz", "Glas", "Stahl"}},
		"sums": {"", "| Was | Preis |\n|-|-|\n| Tee | 3 |\n| Brot | 4 |\n| Reis | 5 |\n| Netto | 12 |\n| MwSt. | 1 |\n| **Summe** | 13 |",
			[]string{"Tee", "Brot", "Reis"}},
	} {
		items := `{"type":"object","properties":{"name":{"type":"string"},"role":{"type":"string"},"email":{"type":"string"}}}`
		if _, plain := c.value.([]string); plain {
			items = `{"type":"string"}`
		}
		schema := `{"type":"object","properties":{"list":{"type":"array","description":"` + c.told + `","items":` +
			items + `}}}`
		e, err := extract.NewSchema(script(`{"list":`+toJSON(c.value)+`}`), []byte(schema),
			&extract.Options{Lean: true})
		require.NoError(t, err)
		res, err := e.Extract(t.Context(), &assay.Document{Text: c.text})
		require.NoError(t, err, name)
		assert.Empty(t, res.Review(), name)
		assert.Equal(t, 1, res.Usage.Calls, name)
	}
}

func TestAFailedPartFailsOnlyItsOwnItems(t *testing.T) {
	people := staff(100)
	doc := staffPage("table", people)
	failing := func(kind assay.Kind) *clerk {
		return &clerk{fail: func(shown string) error {
			if strings.Contains(shown, people[70].Name) && !strings.Contains(shown, people[0].Name) {
				return assay.Errorf(kind, "no")
			}
			return nil
		}}
	}
	res := mustExtract[directory](t, failing(assay.KindOverloaded), extract.Options{Partial: true}, doc)
	list := res.Fields["/people"]
	require.Len(t, list.Gaps, 1)
	gap := list.Gaps[0]
	first := strings.Count(doc.Text[:gap.Start], "@")
	assert.Equal(t, append(people[:first:first], people[first+gap.Rows:]...), res.Value.People)
	assert.Equal(t, fmt.Sprintf("the list has no items for %d rows from line %d on (overloaded)", gap.Rows, first+7),
		list.Detail)
	assert.Equal(t, []string{"/people"}, res.Review())
	assert.Equal(t, assay.KindOverloaded, assay.KindOf(res.Outage()))
	var again extract.Result[directory]
	require.NoError(t, json.Unmarshal([]byte(toJSON(res)), &again))
	assert.Equal(t, toJSON(res), toJSON(again))

	_, err := extractWith[directory](t, failing(assay.KindOverloaded), extract.Options{}, doc)
	assert.Equal(t, assay.KindOverloaded, assay.KindOf(err))
	assert.ErrorContains(t, err, fmt.Sprintf("%d rows from line %d on", gap.Rows, gap.Line))

	res = mustExtract[directory](t, failing(assay.KindTruncated), extract.Options{Partial: true}, doc)
	assert.Len(t, res.Value.People, 99)
	assert.Equal(t, "the list has no items for the row in line 77 (truncated)", res.Fields["/people"].Detail)
}

func TestAModelThatIsAlwaysCutOffIsNotAskedForEveryRow(t *testing.T) {
	model := &clerk{fail: func(string) error { return assay.Errorf(assay.KindTruncated, "it loops") }}
	for n, most := range map[int]int{2: 1, 500: 70} {
		_, err := extractWith[[]employee](t, model, extract.Options{Partial: true}, staffPage("table", staff(n)))
		assert.Equal(t, assay.KindTruncated, assay.KindOf(err))
		assert.LessOrEqual(t, assay.Wrap(err).Usage.Calls, most)
	}
}

func TestListsWithinListsAndInRunningText(t *testing.T) {
	type team struct {
		Name   string     `json:"name"`
		People []employee `json:"people"`
	}
	people, heading := staff(120), regexp.MustCompile(`(?m)^## (\w+)$`)
	want := []team{{"Nord", people[:70]}, {"Ost", people[70:75]}, {"West", people[75:]}}
	var text string
	for _, team := range want {
		_, table, _ := strings.Cut(staffPage("table", team.People).Text, "|")
		text += "## " + team.Name + "\n\n|" + table + "\n"
	}
	model := assay.ProviderFunc(func(_ context.Context, req *assay.Request) (*assay.Response, error) {
		shown, teams := req.Messages[0].Text, []team{}
		for i, section := range heading.Split(shown, -1)[1:] {
			teams = append(teams, team{heading.FindAllStringSubmatch(shown, -1)[i][1], peopleIn(section)})
		}
		reply := toJSON(map[string]any{"result": teams})
		return &assay.Response{Text: reply[:min(len(reply), 3*req.MaxTokens)]}, nil
	})
	res := mustExtract[[]team](t, model, extract.Options{Lean: true, MaxTokens: 900}, &assay.Document{Text: text})
	assert.Equal(t, want, res.Value)
	assert.Empty(t, res.Review())

	text = ""
	for _, p := range people[41:] {
		text += fmt.Sprintf("Dabei ist %s (%s, %s) seit langem. ", p.Name, p.Role, p.Email)
	}
	prose := mustExtract[[]employee](t, &clerk{}, extract.Options{}, &assay.Document{Text: text})
	assert.Equal(t, people[41:], prose.Value)
	assert.Empty(t, prose.Review())
}
