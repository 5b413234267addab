package normalize_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/normalize"
)

// sample is a small registry. The persons, ids and domains are invented.
const sample = `{"id":"tub","name":"Technische Universität Berlin","variants":["TUB"],"city":"Berlin","country":"DE"}
{"id":"fu","name":"Freie Universität Berlin","city":"Berlin","country":"DE"}
{"id":"hu","name":"Humboldt-Universität zu Berlin","variants":["HU"],"city":"Berlin","country":"DE"}
{"id":"bremen","name":"Universität Bremen","city":"Bremen","country":"DE"}
{"id":"hsb","name":"Hochschule Bremen","city":"Bremen","country":"DE"}
{"id":"ms","name":"Universität Münster","city":"Münster","country":"DE"}
{"id":"fhms","name":"Fachhochschule Münster","city":"Münster","country":"DE"}
{"id":"ukm","name":"Universitätsklinikum Münster","city":"Münster","country":"DE"}
{"id":"thk","name":"Technische Hochschule Köln","city":"Köln","country":"DE"}
{"id":"freiburg","name":"Universität Freiburg","city":"Freiburg im Breisgau","country":"DE"}
{"id":"weimar","name":"Bauhaus-Universität Weimar","city":"Weimar","country":"DE"}
{"id":"kit","name":"Karlsruher Institut für Technologie","variants":["KIT"],"city":"Karlsruhe","country":"DE"}
{"id":"dus","name":"Hochschule Düsseldorf","variants":["HSD"],"city":"Düsseldorf","country":"DE","domains":["hsd.example"]}
{"id":"doe","name":"Hochschule Döpfer","variants":["HSD"],"city":"Potsdam","country":"DE"}
{"id":"htws","name":"Hochschule für Technik und Wirtschaft des Saarlandes","variants":["HTW"],"city":"Saarbrücken","country":"DE"}
{"id":"htwd","name":"Hochschule für Technik und Wirtschaft Dresden","city":"Dresden","country":"DE"}
{"id":"hnu","name":"Hochschule Neu-Ulm","city":"Neu-Ulm","country":"DE"}
{"id":"imm","name":"Institut für Immunologie","city":"Kiel","country":"DE"}
{"id":"kitk","name":"KIT Klinikum","city":"Karlsruhe","country":"DE"}
{"id":"turku","name":"University of Turku","city":"Turku","country":"FI"}
{"id":"unifi","name":"Universities Finland","city":"Turku","country":"FI"}
{"id":"miami","name":"Miami University","city":"Oxford","country":"US"}
{"id":"iowa","name":"Iowa State University","city":"Ames","country":"US"}
{"id":"ffm","type":"place","name":"Frankfurt am Main","country":"DE"}
{"id":"ffo","type":"place","name":"Frankfurt (Oder)","country":"DE"}
{"id":"muc","type":"place","name":"München","country":"DE"}
{"id":"gallen","type":"place","name":"Sankt Gallen","country":"CH"}
{"id":"halle","type":"place","name":"Halle (Saale)","country":"DE"}
{"id":"bad","type":"place","name":"Bad Homburg","country":"DE"}
{"id":"de","type":"place","name":"Deutschland"}
{"id":"anna","type":"person","name":"Anna Müller","city":"Bremen"}
{"id":"andreas","type":"person","name":"Andreas Müller","city":"Köln"}
{"id":"hp","type":"person","name":"Prof. Dr. Hans-Peter von Weiß"}
{"id":"maria","type":"person","name":"Maria K. Beispiel"}
{"id":"c","type":"technology","name":"C"}
{"id":"cpp","type":"technology","name":"C++"}
{"id":"cs","type":"technology","name":"C#"}
{"id":"java","type":"technology","name":"Java"}
{"id":"node","type":"technology","name":"Node.js"}
{"id":"net","type":"technology","name":".NET"}
{"id":"py","type":"technology","name":"Python"}
{"id":"gpt","type":"technology","name":"GPT-4"}
`

func open(t testing.TB, store assay.Store, opts *normalize.Options) *normalize.Registry {
	t.Helper()
	r, err := normalize.New(store, opts)
	require.NoError(t, err)
	return r
}

func filled(t testing.TB, opts *normalize.Options) (*normalize.Registry, assay.Store) {
	t.Helper()
	store := memory.NewStore()
	r := open(t, store, opts)
	report, err := r.Import(t.Context(), strings.NewReader(sample), nil)
	require.NoError(t, err)
	require.Empty(t, report.Problems)
	return r, store
}

func link(t testing.TB, r *normalize.Registry, text string) normalize.Result {
	t.Helper()
	res, err := r.Link(t.Context(), normalize.Mention{Text: text})
	require.NoError(t, err)
	return res
}

func TestRulesOfEachType(t *testing.T) {
	r, _ := filled(t, nil)
	// The mentions for each id; those under "" must not link.
	for typ, cases := range map[normalize.Type]map[string][]string{
		normalize.Organization: {
			"tub": {"TU Berlin", "TUB", "tu berlin", "Techn. Univ. Berlin", "der Technischen Universität Berlin",
				"Technische Universitaet Berlin", "Technische Universita\u0308t Berlin",
				"Berlin University of Technology", "Technische Univeristät Berlin",
				"Fachgebiet Robotik, Fakultät IV, TU Berlin, 10587 Berlin, Germany", "Berlin TU"},
			"fu": {"FU Berlin", "Free University of Berlin",
				"Institut für Informatik der Freien Universität Berlin"},
			"hu": {"HU Berlin", "Humboldt-Uni Berlin", "Humboldt University"},
			"bremen": {"Uni Bremen", "Dept. of Physics, Univ. of Bremen, Germany",
				"Institut für Immunologie, Universität Bremen"},
			"hsb":    {"HS Bremen", "Bremen University of Applied Sciences"},
			"ms":     {"Uni Muenster", "Westfälische Wilhelms-Universität Münster"},
			"fhms":   {"FH Münster"},
			"ukm":    {"Uniklinik Münster", "University Hospital Munster"},
			"thk":    {"TH Köln", "Cologne University of Applied Sciences"},
			"weimar": {"Universität Weimar"},
			"kit": {"KIT Karlsruhe", "des Karlsruher Instituts für Technologie",
				"Karlsruhe Institute of Technology (KIT)"},
			"turku": {"University of Turku, Turku, Finland", "University of Turku, Finland"},
			"unifi": {"Universities Finland, Turku"},
			"dus":   {"HSD Düsseldorf"},
			"hnu":   {"Neu-Ulm University"},
			"iowa":  {"Department of Sociology Iowa State University Ames USA"},
			"": {"Technische Universität Bremen", "Universität Berlin", "Universität Köln", "Universität Freiberg",
				"HSD", "HU", "HTW", "Berlin", "Universität", "Technische Universität",
				"Hochschule in Bremen", "Uniklinik Bremen", "University of Miami", "University of Iowa",
				"University of Miami, USA", "Iowa State University Hospital, Ames",
				"Dept. of Physics, Iowa State University, Oxford, USA", "Northern Iowa State University",
				"Universität Bremen, France",
				"TU Berlin; Universität Bremen", "Institut für Immunologie, Universität Ulm", "Universität Neu-Ulm",
				"Uni Neu-Ulm", "München", "Anna Müller", "", " - "},
		},
		normalize.Place: {
			"ffm": {"Frankfurt a. M.", "Frankfurt/Main", "60311 Frankfurt am Main"}, "ffo": {"Frankfurt an der Oder"},
			"muc": {"Munich", "Muenchen", "Landeshauptstadt München", "Munich, Germany"}, "gallen": {"St. Gallen"},
			"halle": {"Halle"}, "de": {"Germany"},
			"": {"Frankfurt", "Halle (Westfalen)", "Halle, Belgium", "Homburg", "Bad", "Münster", "Sankt",
				"bei München"},
		},
		normalize.Person: {
			"anna": {"Prof. Dr. Anna Müller", "Müller, Anna", "Frau Dr.-Ing. Anna Mueller",
				"Dr. rer. nat. Anna Müller, M.Sc.", "MÜLLER, Anna", "PD Dr. med. Anna Müller", "Anna B. Müller",
				"Müller, Prof. Dr. Anna",
				"Prof.in Dr.in Anna Müller", "Anna Müller M.A.", "Anna Müller, MPH"},
			"hp": {"Hans Peter von Weiss", "Hanspeter von Weiß", "Weiß, Hans-Peter von",
				"Dr. h.c. Hans-Peter von Weiß"},
			"maria": {"Maria Beispiel", "Dipl.-Inf. Maria Katharina Beispiel"},
			"": {"Müller", "Prof. Müller", "Beispiel", "A. Müller", "Peter Müller", "Anne Müller", "Anna Möller",
				"Anna Müller-Beispiel", "Maria L. Beispiel", "Anna", "Dr.",
				"Hans von Weiß", "Anna Müller (Jr.)"},
		},
		normalize.Technology: {
			"c": {"c", "C 11"}, "cpp": {"c++", "C ++", "cpp", "C++17"}, "cs": {"C#", "C-Sharp", "c sharp", "C♯"},
			"node": {"NodeJS", "node js"},
			"net":  {"dotnet", ".NET 8"}, "py": {"Python 3.12", "python3"}, "gpt": {"GPT4", "gpt 4"},
			"": {"JavaScript", "F#", "Objective-C", "GPT-3", "GPT-4o", "Cython", "net", "C4", "Java 365"},
		},
	} {
		for want, texts := range cases {
			for _, text := range texts {
				res, err := r.Stage(typ)(t.Context(), text)
				require.NoError(t, err)
				assert.Equal(t, want, res.ID, "%s %q: %s", typ, text, res.Reason)
				assert.Equal(t, want != "", res.Decision == normalize.DecisionLink, text)
				assert.NotEmpty(t, res.Reason, text)
			}
		}
	}
}

func TestContextSettlesWhatIsAmbiguous(t *testing.T) {
	r, _ := filled(t, nil)
	for m, want := range map[normalize.Mention]string{
		{Text: "HSD", City: "Duesseldorf"}:                           "dus",
		{Text: "HSD", Domain: "https://ki.hsd.example/team"}:         "dus",
		{Text: "HSD", Domain: "hs-potsdam.example"}:                  "doe",
		{Text: "HSD", Domain: "nothsd.example"}:                      "",
		{Text: "HSD", City: "Ulm"}:                                   "",
		{Text: "HSD", Country: "Germany"}:                            "",
		{Text: "HU", City: "Berlin"}:                                 "hu",
		{Text: "HTW", City: "Saarbrücken"}:                           "htws",
		{Text: "HTW", City: "Dresden"}:                               "htwd",
		{Text: "FU", City: "Berlin"}:                                 "fu",
		{Text: "KIT", Country: "JP"}:                                 "",
		{Text: "TU Berlin", City: "Bremen"}:                          "tub",
		{Text: "A. Müller", Type: normalize.Person, City: "Cologne"}: "andreas",
		{Text: "Müller", Type: normalize.Person, City: "Cologne"}:    "",
	} {
		res, err := r.Link(t.Context(), m)
		require.NoError(t, err)
		assert.Equal(t, want, res.ID, "%+v: %s", m, res.Reason)
	}
}

func TestThresholds(t *testing.T) {
	const near = "Technische Universität Bremen"
	strict, _ := filled(t, &normalize.Options{LinkAbove: 0.99, ReviewFrom: 0.9})
	assert.Equal(t, normalize.DecisionReview, link(t, strict, "TU Berlin").Decision)
	assert.Equal(t, normalize.DecisionNone, link(t, strict, near).Decision)
	assert.NotEmpty(t, link(t, strict, near).Candidates)

	lax, _ := filled(t, &normalize.Options{LinkAbove: 0.3})
	assert.Equal(t, normalize.DecisionLink, link(t, lax, near).Decision)
	assert.Equal(t, normalize.DecisionReview, link(t, lax, "HSD").Decision, "ambiguous at any threshold")

	for _, opts := range []normalize.Options{{LinkAbove: 1.1}, {ReviewFrom: 0.95}, {BatchSize: -1},
		{Types: map[normalize.Type]normalize.Rules{"": {}}}} {
		_, err := normalize.New(memory.NewStore(), &opts)
		assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
	}
}

func TestAPanicInTheHostsRulesIsAnError(t *testing.T) {
	broken := normalize.Rules{Score: func(string, string) float64 { panic("broken") }}
	r, _ := filled(t, &normalize.Options{Types: map[normalize.Type]normalize.Rules{"part": broken}})
	_, err := r.Add(t.Context(), normalize.Entity{Type: "part", Name: "hex bolt"})
	require.NoError(t, err)
	_, err = r.Stage("part")(t.Context(), "bolt")
	require.ErrorContains(t, err, "broken")
	assert.Equal(t, "tub", link(t, r, "TUB").ID)
	_, err = r.Stage("animal")(t.Context(), "bolt")
	assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
}

func FuzzLink(f *testing.F) {
	for _, seed := range []string{"TU Berlin", "e.V.", "U.S.A., ((", "Dr. h.c., A", "C++ 1.", "\xff\u0308",
		"of the", "FHDiakonie HfM"} {
		f.Add(seed, "Müller, A.")
	}
	f.Add(strings.Repeat("\xfc", 2000)+"TU", "TU") // Over the limit only until it is tidied.
	f.Add(strings.Repeat(" ", 2000)+"TU", "TU")
	f.Fuzz(func(t *testing.T, text, name string) {
		r, _ := filled(t, nil)
		for _, typ := range r.Types() {
			e, addErr := r.Add(t.Context(), normalize.Entity{Type: typ, Name: name, City: text})
			res, err := r.Link(t.Context(), normalize.Mention{Text: text, Type: typ, City: name, Domain: name})
			require.NoError(t, err)
			require.True(t, res.Confidence >= 0 && res.Confidence <= 1, res.Confidence)
			if _, err := r.Confirm(t.Context(), e.ID, text); addErr == nil && err == nil {
				res, err = r.Stage(typ)(t.Context(), text)
				require.NoError(t, err)
				require.Equal(t, e.ID, res.ID, "a confirmed spelling links: %s", res.Reason)
			}
		}
	})
}
