package validate_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/validate"
)

// All names, numbers and addresses in these tests are invented.

func TestFind(t *testing.T) {
	for _, c := range []struct{ source, quote, want string }{
		{"Über uns: Anna\u00a0\n Roth.", "anna roth", "Anna\u00a0\n Roth"},
		{"Das „Nordlicht“ startet", `das "Nordlicht" startet`, "Das „Nordlicht“ startet"},
		{"**Leitung:** [Anna Roth](https://a.example/x_(y)) forscht", "Leitung: Anna Roth forscht",
			"Leitung:** [Anna Roth](https://a.example/x_(y)) forscht"},
		{"[Mail](mailto:Info@a.example)", "info@a.example", "Info@a.example"},
		{"Anna Roth", "**Anna Roth**.", "Anna Roth"},
		{"## Team\n\n- Anna\n- Jan", "Team Anna Jan", "Team\n\n- Anna\n- Jan"},
		{"| Tel | 12 |\n|---|---|\n| Fax | 13 |", "Tel 12 Fax 13", "Tel | 12 |\n|---|---|\n| Fax | 13"},
		{"die Hafenstraße", "HAFENSTRASSE", "Hafenstraße"},
		{"Mu\u0308ller, For\u00adschung", "Müller, Forschung", "Mu\u0308ller, For\u00adschung"},
		{"it’s a\\_b 2019 – 2023", "it's a_b 2019-2023", "it’s a\\_b 2019 – 2023"},
		{"Annabell und ANNA", "Anna", "ANNA"},
		{"负责人林小舟说", "林小舟", "林小舟"},
		{"wir sind in Bremen zu Hause", "... in Bremen …", "in Bremen"},
		{"Johanna", "Anna", ""}, {"**Anna**bell", "Anna", ""}, {"Anna Roth", "AnnaRoth", ""}, {"Müller", "Muller", ""},
		{"1.234,56 €", "234", ""}, {"1.234,56 €", "1.234", ""}, {"12.5", "12.", ""}, {"bei -5 Grad", "5 Grad", ""},
		{"0421-1234-56", "0421-1234", ""}, {"a - b", "-", ""}, {"a", "", ""}, {"", "a", ""},
	} {
		span, ok := validate.NewSource(c.source).Find(c.quote)
		assert.Equal(t, c.want != "", ok, c)
		assert.Equal(t, c.want, span.Text, c)
		assert.Equal(t, c.want, c.source[span.Start:span.End])
	}
}

func TestSupports(t *testing.T) {
	type values = []any
	for _, c := range []struct {
		quote   string
		yes, no values
	}{
		{"Leitung: Prof. Dr. **Anna Müller**", values{"anna mueller", "Prof. Anna Müller", "Müller, Anna", true, nil},
			values{"Ann", "Anna Meier", "Dipl.-Ing. Anna Müller", ""}},
		{"Name and Email: [intern] a@b.example", values{"a@b.example", "[intern]"},
			values{"<EMAIL>", "[Name]", "{{email}}"}},
		{"Müller, Anna (Leitung)", values{"Anna Müller"}, nil},
		{"Jan Müller, Anna Roth", values{[]string{"Jan Müller", "Anna Roth"}},
			values{"Anna Müller", []string{"Jan Müller", "Eva"}}},
		{"Roth & Söhne e. V.", values{"Roth und Söhne e.V."}, values{"Roth GmbH"}},
		{"Hafenstr. 5a\nHaus B\nD-28359 Bremen", values{"Hafenstraße 5 a", "Hafen-Strasse 5a, 28359 Bremen", "28359",
			28359}, values{"Hafenstraße 5", "Hafenstraße 5a, 28358 Bremen", "2835"}},
		{"12–14 Quay Road", values{"12-14 Quay Rd."}, values{"14 Quay Road", "1214 Quay Road"}},
		{"Summe: 1.234,56 €", values{1234.56, json.Number("1234.560"), "EUR 1,234.56", "1234.56"},
			values{1234, 234.56, 123456, -1234.56, "$1,234.56"}},
		{"kostet 1.200 Euro", values{1200}, values{1.2}},
		{"2,5 Mio. Euro", values{2_500_000, "2.5 million EUR"}, values{2.5, 25}},
		{"$3m and 8 310,40 for 5 m", values{3_000_000, 8310.4, 5}, values{310.4, 5_000_000}},
		{"bei −5 Grad, 2019-2023, 15 %", values{-5, 2019, 2023, 15, 0.15}, values{5, -2023}},
		{"zwölf Leute, twenty-one days, two hundred cars", values{12, 21, 200}, values{20, 2}},
		{"ein Team für eine Stadt", nil, values{1}},
		{"9007199254741027", values{int64(9007199254741027)}, values{int64(9007199254741028)}},
		{"am 09.04.2031 um 14.30 Uhr", values{"2031-04-09", "9 April 2031", "2031-04", 2031, "14:30",
			time.Date(2031, 4, 9, 14, 30, 0, 0, time.UTC)}, values{"2031-09-04", "2031-04-09T15:30:00Z"}},
		{"vom 3. bis 5. März 2031", values{"2031-03-03", "2031-03-05"}, values{"2031-03-04"}},
		{"Oct. 2nd, 2031 at 2:30 pm", values{"2031-10-02", "14:30"}, values{"2031-02-10"}},
		{"Tel. +49 (0)421 / 218-1234, Fax 0421 5550",
			values{"+494212181234", "0421 2181234", "0049 421 218 1234", "04215550"},
			values{"0421 218", "+49 421 2181235", "+43 421 2181234", "021 2181234"}},
		{"0421 555 0100 / 0171 5550101", values{"0421 5550100", "+49 171 5550101"}, nil},
		{"(202) 555-0142", values{"+1 202 555 0142", "202-555-0142"}, nil},
		{"Mail: a.roth [at] uni.example.", values{"A.Roth@uni.example"}, values{"roth@uni.example"}},
		{"see www.uni.example/team.", values{"https://uni.example/team/"}, values{"https://ni.example/team"}},
		{"9. bis 11. April 2031", values{"2031-04-09"}, nil},
		{"4.9.2031, 9. April", nil, values{"2031-04-09"}},
		{"$1.5m", values{1_500_000}, nil},
		{"-1,500,000, 12,5, 112", nil, values{1_500_000, 12}},
		{"0421 5550100-12", nil, values{"+49 421 5550100"}},
		{"Johanna Müller", nil, values{"Anna Müller"}},
		{"C++ and B12", values{"c++", "B12"}, values{"C", "B", make(chan int)}},
	} {
		for _, v := range c.yes {
			assert.True(t, validate.Supports(c.quote, v), "%q should support %v", c.quote, v)
		}
		for _, v := range c.no {
			assert.False(t, validate.Supports(c.quote, v), "%q should not support %v", c.quote, v)
		}
	}
}

func FuzzEvidence(f *testing.F) {
	f.Add("**Tel.** [+49 (0)421](tel:1) −1.234,5 Mio. € am 9. März 2031 ß", "+49 421 1234567")
	f.Add("Müller, Anna a@b.example 14:30", "anna müller")
	f.Fuzz(func(t *testing.T, source, quote string) {
		if span, ok := validate.NewSource(source).Find(quote); ok {
			require.NotEmpty(t, span.Text)
			require.Equal(t, source[span.Start:span.End], span.Text)
		}
		validate.Supports(source, quote)
		validate.Supports(source, 1)
	})
}

func TestLocateTellsWhatTheLocaleSettles(t *testing.T) {
	source := validate.NewSource("Wert: 1.190")
	places := source.Locate(1190)
	require.Len(t, places, 1)
	assert.Equal(t, validate.Span{Text: "1.190", Start: 6, End: 11}, places[0].Span)
	assert.NotEmpty(t, places[0].Doubt)

	german, err := source.WithLocale("de")
	require.NoError(t, err)
	assert.Equal(t, []validate.Mention{{Span: places[0].Span}}, german.Locate(1190))
	assert.Empty(t, german.Locate(1.19))
	assert.Empty(t, german.Locate(true))

	_, err = source.WithLocale("Deutschland!")
	assert.ErrorContains(t, err, "language tag")
}
