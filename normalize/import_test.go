package normalize_test

import (
	"archive/zip"
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/normalize"
)

// Invented records in the two schemas of ROR.
const (
	rorV1 = `[{"id":"https://ror.org/0abc","name":"Universität Süderau","aliases":["Alma Mater"],"acronyms":["USA1"],"labels":[{"label":"University of Süderau","iso639":"en"}],
"status":"active","types":["Education"],"links":["https://www.uni.example/"],"addresses":[{"city":"Süderau"}],"country":{"country_name":"Germany","country_code":"DE"},
"relationships":[{"type":"Parent","id":"https://ror.org/0top"},{"type":"Related","id":"https://ror.org/0side"}],"external_ids":{}},
{"id":"https://ror.org/0gone","name":"Mistake","status":"withdrawn","addresses":[]}]`
	rorV2 = `[{"id":"https://ror.org/0abc","names":[{"value":"Alma Mater","types":["alias"],"lang":null},{"value":"Universität Süderau","types":["ror_display","label"]},
{"value":"USA1","types":["acronym"]},{"value":"University of Süderau","types":["label"]}],"status":"active","types":["education"],"domains":[],
"links":[{"type":"website","value":"https://www.uni.example/"},{"type":"wikipedia","value":"https://wiki.example/U"}],
"locations":[{"geonames_id":1,"geonames_details":{"name":"Süderau","country_code":"DE"}}],"relationships":[{"type":"parent","id":"https://ror.org/0top"}],"external_ids":[]},
{"id":"https://ror.org/0gone","names":[{"value":"Mistake","types":["ror_display"]}],"status":"withdrawn"}]`
)

func zipped(t testing.TB, namesAndTexts ...string) string {
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	for i := 0; i < len(namesAndTexts); i += 2 {
		w, err := archive.Create(namesAndTexts[i])
		require.NoError(t, err)
		_, err = w.Write([]byte(namesAndTexts[i+1]))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return b.String()
}

func imported(t *testing.T, file string) (*normalize.Registry, normalize.ImportReport) {
	t.Helper()
	r := open(t, memory.NewStore(), nil)
	report, err := r.Import(t.Context(), strings.NewReader(file), nil)
	require.NoError(t, err, file)
	return r, report
}

func TestImportROR(t *testing.T) {
	both := zipped(t, "v1.50-ror-data.csv", "x", "v1.50-ror-data.json", "[", "v1.50-ror-data_schema_v2.json", rorV2,
		"__MACOSX/._v1.50-ror-data_schema_v2.json", "x")
	for _, file := range []string{rorV1, rorV2, zipped(t, "v1.0-ror-data.json", rorV1), both} {
		r, report := imported(t, file)
		assert.Equal(t, normalize.ImportReport{Added: 1, Withdrawn: 1}, report)
		e := ok(t)(r.Get(t.Context(), "0abc"))
		assert.ElementsMatch(t, []string{"Alma Mater", "USA1", "University of Süderau"}, e.Variants)
		e.Variants, e.Version = nil, ""
		assert.Equal(t, normalize.Entity{
			ID: "0abc", Type: normalize.Organization, Name: "Universität Süderau", City: "Süderau", Country: "DE",
			Domains: []string{"uni.example"}, Parents: []string{"0top"},
			Metadata: map[string]string{"ror": "https://ror.org/0abc", "status": "active", "types": "education"},
		}, e)
	}
}

func TestImportRetiresWithdrawnRecords(t *testing.T) {
	record := func(id, status string, successors ...string) string {
		var related []string
		for _, to := range successors {
			related = append(related, `{"type":"successor","id":"https://ror.org/`+to+`"}`)
		}
		return `{"id":"https://ror.org/` + id + `","names":[{"value":"Werk ` + id + `"}],"status":"` + status +
			`","relationships":[` + strings.Join(related, ",") + "]}\n"
	}
	var old string
	for _, id := range []string{"twin", "chain", "wrong", "split", "orphan", "loop"} {
		old += record(id, "active")
	}
	r, _ := imported(t, old)
	newer := record("twin", "withdrawn", "heir") + record("chain", "withdrawn", "twin") + record("wrong", "withdrawn") +
		record("split", "withdrawn", "heir", "other") + record("orphan", "withdrawn", "unknown") +
		record("loop", "withdrawn", "loop") + record("heir", "active")
	for range 2 {
		report, err := r.Import(t.Context(), strings.NewReader(newer), nil)
		require.NoError(t, err)
		assert.Equal(t, 6, report.Withdrawn)
		for id, want := range map[string]string{
			"twin": "heir", "chain": "heir", "wrong": "", "split": "", "orphan": "", "loop": "",
		} {
			e, _ := r.Get(t.Context(), id)
			link, err := r.Link(t.Context(), normalize.Mention{Text: "Werk " + id})
			require.NoError(t, err)
			assert.Equal(t, []string{want, want}, []string{e.ID, link.ID}, id)
		}
	}
}

func TestImportFormsOfOneRow(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian,
		unicode.UseBOM).NewEncoder().String("id\tname\tvariants\tNotiz\r\n007\tUniversität Süderau\tUS|Uni, die\tx\r\n")
	require.NoError(t, err)
	for _, file := range []string{
		"id,name,variants,Notiz\n007,Universität Süderau,\"US; Uni, die\",x\n",
		"\uFEFFID;Name;Variante 1;Variante 2;Notiz;\r\n;;;;;\r\n007; Universität Süderau ;US;Uni, die;x;\r\n",
		"Stand: 2026\n\nid;Bezeichnung;Aliases;Notiz\n007;Universit\xe4t S\xfcderau;\"US\nUni, die\";x\n",
		"id,name,alias,Notiz\n007,Universität Süderau,US,x\n007,Universität Süderau,\"Uni, die\",\n",
		utf16,
		`{"id":"007","type":"Organisation","name":"Universität Süderau","variants":["US","Uni, die",null],"Notiz":"x","city":null}`,
		"\uFEFF{\n  \"id\": \"007\", \"name\": \"Universität Süderau\",\n  \"variants\": \"US|Uni, die\",\n  \"metadata\": {\n    \"Notiz\": \"x\"\n  }\n}\n",
	} {
		r, report := imported(t, file)
		assert.Equal(t, normalize.ImportReport{Added: 1}, report, file)
		e := ok(t)(r.Get(t.Context(), "007"))
		e.Version = ""
		assert.Equal(t, normalize.Entity{
			ID: "007", Type: normalize.Organization, Name: "Universität Süderau", Variants: []string{"US", "Uni, die"},
			Metadata: map[string]string{"Notiz": "x"},
		}, e, file)
	}
}

func TestImportNamesBadRowsAndGoesOn(t *testing.T) {
	for file, want := range map[string][]int{
		"{\"id\":1,\"name\":\"A\"}\n\n{\"name\":\n{\"id\":1,\"name\":\"B\"}\n{\"name\":\"C\",\"type\":\"animal\"}\n{\"name\":[]}\n{\"name\":\"D\"}": {3, 4, 5, 6},
		"id,name,city\n1,A,X\n2,,X\n3,B, Inc.,X\n4,D,X\n": {3, 4},
	} {
		_, report := imported(t, file)
		assert.Equal(t, 2, report.Added)
		var lines []int
		for _, p := range report.Problems {
			lines = append(lines, p.Line)
		}
		assert.Equal(t, want, lines)
	}
}

func TestImportRefusesWhatIsNoRegistry(t *testing.T) {
	r := open(t, memory.NewStore(), nil)
	for _, file := range []string{
		"", "a,b\n1,2\n", "id,name\n", rorV2[:300], "PK\x03\x04x", zipped(t, "xl/workbook.xml", ""), `{"text":"a"}`,
		sample, zipped(t, "a.json", "["+strings.Repeat(" ", 5000)),
	} {
		_, err := r.Import(t.Context(), strings.NewReader(file), &normalize.ImportOptions{MaxBytes: 2000})
		assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err), file)
	}
}

func TestImportingAgainKeepsWhatWasLearned(t *testing.T) {
	const file = "name,variants\nUniversität Süderau,US|Alte Uni\nHochschule Dornfeld,\n"
	r, _ := imported(t, file)
	id := link(t, r, "Uni Süderau").ID
	ok(t)(r.Confirm(t.Context(), id, "Deichuni"))
	before := ok(t)(r.Reject(t.Context(), id, "US"))
	report, err := r.Import(t.Context(), strings.NewReader(file), nil)
	require.NoError(t, err)
	assert.Equal(t, normalize.ImportReport{Unchanged: 2}, report)
	assert.Equal(t, before, ok(t)(r.Get(t.Context(), id)))
}

func FuzzImport(f *testing.F) {
	for _, seed := range []string{
		rorV1, rorV2, "name;alias\na;b\n", `{"name":"a","metadata":{"b":[1]}}`, "{\n}", zipped(f, "a.json", "[]"),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		r := open(t, memory.NewStore(), nil)
		if _, err := r.Import(t.Context(), strings.NewReader(file), nil); err != nil {
			require.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
		}
		link(t, r, "a")
	})
}

func TestAnImportStopsReadingAtItsLimit(t *testing.T) {
	r, _ := filled(t, nil)
	for _, start := range []string{"name\n", `{"name":"`, `[{"name":"`, "PK\x03\x04"} {
		file := strings.NewReader(start + strings.Repeat("x", 1<<20))
		_, err := r.Import(t.Context(), file, &normalize.ImportOptions{MaxBytes: 2000})
		assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err), start)
		assert.Greater(t, file.Len(), 900_000, start)
	}
}
