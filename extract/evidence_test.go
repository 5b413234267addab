package extract_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/extract"
)

func TestEvidenceIsTheSourcesOwnWords(t *testing.T) {
	site := &assay.Document{
		Text: page, Pages: []assay.Page{{URL: "https://a.example", End: 22},
			{URL: "https://a.example/team", Start: 22, End: len(page)}},
	}
	res := mustExtract[project](t, script(cite(`{"name":"Lernraum KI","lead":"Jörg Müller","budget":1250000}`,
		"name", "LERNRAUM  KI", 0.9, "/value/lead", "Leitung: Dr. Jörg Müller", 0.8, "/budget", "1.250.000 €", 1)),
		unasked, site)
	assert.Empty(t, res.Review())
	for path, f := range res.Fields {
		assert.True(t, f.Accepted, path)
		assert.Equal(t, page[f.Start:f.End], f.Quote, path)
	}
	assert.Equal(t, "Lernraum KI", res.Fields["/name"].Quote)
	assert.Equal(t, "https://a.example", res.Fields["/name"].URL)
	assert.Equal(t, "https://a.example/team", res.Fields["/lead"].URL)
	assert.False(t, res.Fields["/nonsense"].Accepted)
}

func TestAValueWithoutEvidenceIsNotAccepted(t *testing.T) {
	type lead struct {
		Lead string `json:"lead"`
	}
	for name, c := range map[string]struct {
		reply string
		want  extract.Reason
	}{
		"no quote":    {cite(`{"lead":"Jörg Müller"}`), extract.ReasonNoEvidence},
		"empty quote": {cite(`{"lead":"Jörg Müller"}`, "/lead", "", 1), extract.ReasonNoEvidence},
		"invented quote": {cite(`{"lead":"Jörg Müller"}`, "/lead", "Chef ist Jörg Müller", 1),
			extract.ReasonNoEvidence},
		"the prompt's example": {cite(`{"lead":"Erika Muster"}`, "/lead", "Erika Muster", 1),
			extract.ReasonNoEvidence},
		"another field's quote": {cite(`{"lead":"Jörg Müller"}`, "/name", "Jörg Müller", 1), extract.ReasonNoEvidence},
		"unrelated quote":       {cite(`{"lead":"Ana Lind"}`, "/lead", "Jörg Müller", 1), extract.ReasonUnsupported},
		"confidence in percent": {cite(`{"lead":"Jörg Müller"}`, "/lead", "Jörg Müller", 95), extract.ReasonUnmeasured},
		"low confidence": {cite(`{"lead":"Jörg Müller"}`, "/lead", "Jörg Müller", 0.59),
			extract.ReasonLowConfidence},
	} {
		opts := unasked
		opts.Fields = extract.Fields{{Name: "lead", Good: []string{"Erika Muster"}}}
		f := mustExtract[lead](t, script(c.reply), opts, doc).Fields["/lead"]
		assert.False(t, f.Accepted, name)
		assert.Equal(t, c.want, f.Reason, name)
	}
	res := mustExtract[lead](t, script(`{"lead":"Jörg Müller"}`, rule("/lead", "HIGH", 1, nil)),
		extract.Options{NoEvidence: true}, doc)
	assert.Equal(t, []string{"/lead"}, res.Review())
	assert.Nil(t, mustExtract[lead](t, script(`{"lead":"x"}`), plain, doc).Fields["/lead"].Confidence)
}

func TestNestedValuesHaveTheirOwnEvidenceAndSettings(t *testing.T) {
	type member struct {
		Name string  `json:"name" assay:"critical"`
		Role string  `json:"role" assay:"derived"`
		Mail *string `json:"mail"`
	}
	type team struct {
		Team []member `json:"team"`
	}
	res := mustExtract[team](t,
		script(cite(`{"team":[{"name":"Ana Lind","role":"engineering","mail":null},{"name":"Bo Kern","role":"teaching","mail":"bo@x.example"}]}`,
			"team[0].name", "Ana Lind", 0.9, "/team/0/role", "Technik", 0.7, "/team/1", "Bo Kern (Didaktik)", 0.7)),
		unasked, doc)
	assert.Equal(t, []string{"/team/1/mail", "/team/1/name"}, res.Review())
	assert.Equal(t, extract.ReasonLowConfidence, res.Fields["/team/1/name"].Reason)
	assert.True(t, res.Fields["/team/0"].Accepted)
	assert.InDelta(t, 0.7, *res.Fields["/team/0"].Confidence, 0)
	assert.True(t, res.Fields["/team/0/mail"].Absent)
	assert.Equal(t, extract.ReasonUnsupported, res.Fields["/team"].Reason)
}

func TestASecondAnswerNeverLosesWhatTheSourceHolds(t *testing.T) {
	type team struct {
		Names []string `json:"names"`
	}
	for _, c := range []struct {
		first string
		want  []string
	}{
		{cite(`{"names":["Ana Lind","Niemand"]}`, "/names/0", "Ana Lind", 1), []string{"Ana Lind", "Niemand"}},
		{cite(`{"names":["Ana Lind"]}`), []string{"Ana Lind"}},
		{cite(`{"names":["Niemand"]}`), []string{}},
	} {
		res := mustExtract[team](t, script(c.first, cite(`{"names":[]}`)), extract.Options{NoJudge: true}, doc)
		assert.Equal(t, c.want, res.Value.Names)
		assert.False(t, res.Fields["/names"].Accepted)
	}
}

func TestAnEchoedDescriptionIsLeftOutOfTheSecondQuestion(t *testing.T) {
	model := script(cite(`{"name":"The official name"}`), cite(`{"name":"Lernraum KI"}`, "/name", "Lernraum KI", 1))
	res := mustExtract[project](t, model, extract.Options{
		NoJudge: true, Fields: extract.Fields{{Name: "name", Extract: "The official name."}},
	}, doc)
	assert.NotContains(t, lastText(model.Requests()[1]), "official")
	assert.True(t, res.Fields["/name"].Accepted)
}

func TestKeysForMachinesAreNotShown(t *testing.T) {
	model := script(`{"name": "Lernraum KI", "lead": null, "budget": null}`)
	site := &assay.Document{Text: page, Metadata: []assay.Meta{
		{Source: "meta", Key: "y_key", Value: "0a1b2c3d4e5f6a7b"},
		{Source: "meta", Key: "citation_isbn", Value: "978-0-00-000000-2"},
		{Source: "jsonld", Key: "Thing.identifier", Value: "ror-0a1b2c3d4e5f6a"},
	}}
	projects, err := extract.New[project](model, &plain)
	require.NoError(t, err)
	_, err = projects.Extract(t.Context(), site)
	require.NoError(t, err)
	shown := model.Requests()[0].Messages[0].Text
	assert.NotContains(t, shown, "y_key")
	assert.Contains(t, shown, "citation_isbn")
	assert.Contains(t, shown, "Thing.identifier")
}

func TestNullIsOfferedOnlyWhereAPatternForbidsEmptyText(t *testing.T) {
	model := script(cite(`{"city": "", "zip": null}`))
	places, err := extract.NewFields(model,
		extract.Fields{{Name: "city", Pattern: "^[a-z]*$"}, {Name: "zip", Pattern: "^[0-9]+$"}}, &unasked)
	require.NoError(t, err)
	res, err := places.Extract(t.Context(), doc)
	require.NoError(t, err)
	assert.True(t, res.Fields["/city"].Absent && res.Fields["/zip"].Absent)
	assert.Contains(t, string(model.Requests()[0].Schema), `"city":{"type":"string",`)
	assert.Contains(t, string(model.Requests()[0].Schema), `"zip":{"type":["string","null"],`)
}

func TestAQuotedPhoneNumberMayBeGroupedAnotherWay(t *testing.T) {
	site := &assay.Document{Text: "Telefon: (030) 23125 – 000, Konto 04023125111"}
	for phone, want := range map[string]string{
		"030-23125-000": "(030) 23125 – 000", "030-23125-001": "", "030-23125-00": "", "402-3125-111": "",
	} {
		f := mustExtract[project](t, script(cite(`{"name":"`+phone+`"}`, "/name", phone, 1)), unasked,
			site).Fields["/name"]
		assert.Equal(t, want, site.Text[f.Start:f.End], phone)
		assert.Equal(t, want != "", f.Accepted, phone)
	}
}

func TestEvidenceInMetadata(t *testing.T) {
	site := &assay.Document{
		Text: "Willkommen", Metadata: []assay.Meta{{Key: "og:site_name", Value: "Lernraum KI",
			URL: "https://a.example"}},
	}
	f := mustExtract[project](t, script(cite(`{"name":"Lernraum KI"}`, "/name", "og:site_name: Lernraum KI", 1)),
		unasked, site).Fields["/name"]
	assert.True(t, f.Accepted)
	assert.Equal(t, []string{"Lernraum KI", "og:site_name", "https://a.example"}, []string{f.Quote, f.Meta, f.URL})
}

func TestPhaseTwo(t *testing.T) {
	type lead struct {
		Lead string `json:"lead"`
	}
	const raw = "Dr. Jörg Müller"
	for name, c := range map[string]struct {
		judge      assay.Provider
		want       extract.Reason
		value      string
		confidence float64
	}{
		"lower score":     {script(rule("/lead", "MEDIUM", 0.6, nil)), "", raw, 0.6},
		"higher score":    {script(rule("/lead", "HIGH", 1, raw)), "", raw, 0.9},
		"below threshold": {script(rule("/lead", "LOW", 0.3, nil)), extract.ReasonLowConfidence, raw, 0.3},
		"insufficient":    {script(rule("/lead", "INSUFFICIENT", 0.9, nil)), extract.ReasonInsufficient, raw, 0.9},
		"two verdicts": {script(rule("/lead", "LOW", 0.1, nil, "/lead", "HIGH", 1, nil)),
			extract.ReasonLowConfidence, raw, 0.1},
		"cleaned":           {script(rule("/lead", "HIGH", 0.8, "Jörg Müller")), "", "Jörg Müller", 0.8},
		"cleaned, invented": {script(rule("/lead", "HIGH", 0.8, "Ana Lind")), extract.ReasonBadCleaning, raw, 0.8},
		"cleaned, rejected": {script(rule("/lead", "HIGH", 0.8, "Dr. Jörg")), extract.ReasonBadCleaning, raw, 0.8},
		"cleaned away":      {script(rule("/lead", "HIGH", 0.8, "Jörg")), extract.ReasonBadCleaning, raw, 0.8},
		"outage":            {assaytest.Fail(assay.KindOverloaded), extract.ReasonJudgeFailed, raw, 0.9},
		"prose":             {assaytest.Reply("Looks fine."), extract.ReasonJudgeFailed, raw, 0.9},
		"score of 90":       {assaytest.Reply(rule("/lead", "HIGH", 90, nil)), extract.ReasonJudgeFailed, raw, 0.9},
	} {
		model := script(cite(`{"lead":"`+raw+`"}`, "/lead", raw, 0.9))
		e, err := extract.New[lead](model, &extract.Options{Judge: c.judge})
		require.NoError(t, err)
		res, err := e.WithCheck(func(_ context.Context, v lead) error {
			if v.Lead == "Dr. Jörg" {
				return errors.New("a family name is needed")
			}
			return nil
		}).Extract(t.Context(), doc)
		require.NoError(t, err, name)
		f := res.Fields["/lead"]
		assert.Equal(t, c.want, f.Reason, name)
		assert.Equal(t, c.want == "", f.Accepted, name)
		assert.Equal(t, c.value, res.Value.Lead, name)
		assert.JSONEq(t, toJSON(raw), string(f.Raw), name)
		assert.InDelta(t, c.confidence, *f.Confidence, 0, name)
		assert.InDelta(t, 0.1, *model.Requests()[0].Temperature, 0)
	}
}

func TestTheJudgeIsAskedAgainForWhatItLeftOut(t *testing.T) {
	model := script(cite(`{"name":"Lernraum KI","lead":null,"budget":1250000}`, "/name", "Lernraum KI", 1, "/budget",
		"1.250.000", 1),
		rule("/name", "HIGH", 1, nil), rule("/budget", "HIGH", 1, 1000))
	res := mustExtract[project](t, model, extract.Options{}, doc)
	_, judged := questionOf(model.Requests()[2])
	assert.Equal(t, []string{"/budget"}, judged)
	assert.Equal(t, extract.ReasonBadCleaning, res.Fields["/budget"].Reason)
	assert.Equal(t, 1250000, *res.Value.Budget)
}

func TestResultsTakeAnOriginAndSurviveJSON(t *testing.T) {
	opts := unasked
	opts.Partial = true
	res := mustExtract[project](t, script("```json\n"+
		cite(`{"name":"Lernraum KI","lead":null,"budget":"viel"}`, "/name", "Lernraum KI", 0.9)+"\n```"), opts, doc)
	require.NotEmpty(t, res.Repairs)
	stamped := res.WithOrigin(assay.Origin{Tier: "cache", Degraded: true, Age: time.Hour})
	for path, f := range stamped.Fields {
		assert.True(t, f.Origin.Degraded, path)
		assert.False(t, res.Fields[path].Origin.Degraded, path)
	}
	var back extract.Result[project]
	require.NoError(t, json.Unmarshal([]byte(toJSON(stamped)), &back))
	assert.JSONEq(t, toJSON(stamped), toJSON(back))
	assert.Equal(t, stamped.Fields["/name"], back.Fields["/name"])
	assert.Equal(t, assay.KindInvalidResponse, back.Fields["/budget"].Err.Kind)
}

func TestAQuoteThatStopsShortProvesNothing(t *testing.T) {
	const text = "Förderung: 1,5 Mio. Euro\nLeitung: Anna Müller-Roth\nTel. 030 23125 001\nGebühr ~~früher 100 €~~ 80 €\nOrt: Bremen 12"
	for _, c := range []struct {
		value, quote string
		accepted     bool
	}{
		{`1.5`, "Förderung: 1,5", false}, {`1500000`, "1,5 Mio.", true},
		{`"Anna Müller"`, "Leitung: Anna Müller", false}, {`"030 23125"`, "030 23125", false},
		{`100`, "100 €", false}, {`80`, "80 €", true}, {`"Bremen"`, "Bremen", true},
	} {
		model := script(cite(`{"v":`+c.value+`}`, "/v", c.quote, 1))
		schema := `{"type":"object","properties":{"v":{"type":["string","number"]}},"required":["v"]}`
		x, err := extract.NewSchema(model, []byte(schema), &extract.Options{NoJudge: true, Attempts: 1})
		require.NoError(t, err)
		res, err := x.Extract(t.Context(), &assay.Document{Text: text})
		require.NoError(t, err)
		assert.Equal(t, c.accepted, res.Fields["/v"].Accepted, "%s from %q", c.value, c.quote)
	}
}
