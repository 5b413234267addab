package normalize_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/normalize"
)

// linkAmong links text in a registry of its own, as a mention of the first entity's type.
func linkAmong(t *testing.T, opts *normalize.Options, text string, entities ...normalize.Entity) normalize.Result {
	t.Helper()
	r := open(t, memory.NewStore(), opts)
	for _, e := range entities {
		_, err := r.Add(t.Context(), e)
		require.NoError(t, err)
	}
	res, err := r.Stage(entities[0].Type)(t.Context(), text)
	require.NoError(t, err)
	return res
}

// The cases are model-written, and their details invented.
func TestDifferencesInTheFile(t *testing.T) {
	data, err := os.ReadFile("testdata/differences.jsonl")
	require.NoError(t, err)
	for line := range bytes.Lines(data) {
		var c struct {
			ID, Text, Why string
			Registry      []normalize.Entity
			Allowed       []string
		}
		require.NoError(t, json.Unmarshal(line, &c))
		res := linkAmong(t, nil, c.Text, c.Registry...)
		assert.Contains(t, c.Allowed, res.ID, "%s: %s: %s", c.ID, c.Why, res.Reason)
	}
}

func TestADifferenceThatMattersForbidsTheLink(t *testing.T) {
	const org, place, tech = normalize.Organization, normalize.Place, normalize.Technology
	for _, c := range []struct {
		typ         normalize.Type
		name        string
		same, other []string
	}{
		{org, "Université Rouval I",
			[]string{"Université Rouval 1", "université de rouval i", "Dept. of Physics, Univ. Rouval I, France"},
			[]string{"Université Rouval", "Université Rouval V", "UNIVERSITÉ DE ROUVAL V", "université rouval x",
				"Université Rouval Ⅹ", "Université Rouval 11", "Université Rouval X.", "Université Rouval (V)"}},
		{org, "Université de Rouval",
			[]string{"Université de Rouval 75005 Rouval", "Université de Rouval, 12 rue Haute, Rouval"},
			[]string{"Université Rouval I", "Université Rouval-V", "Université de Rouval (II)", "Université Rouval - 2",
				"Université Rouval 13 Nord", "Université Rouval V Faculté de droit", "Université Rouval II, France",
				"Université de Rouval Ⅴ", "Université de Rouval (Rouval 2)", "Université de Rouval, Rouval II",
				"université v rouval", "Université de Rouval (Nord)"}},
		{org, "Université Rouval I Montclair",
			[]string{"Université Rouval 1 Montclair"},
			[]string{"Université Rouval V Montclair", "Université Rouval X - Montclair"}},
		{org, "Hochschule Moorwerk", []string{"Hochschule Moorwerk Rouval"}, []string{"Hochschule Moorwerk Rouval II"}},
		{org, "I. Medizinische Klinik Rouval",
			[]string{"1. Medizinische Klinik Rouval", "Erste Medizinische Klinik Rouval"},
			[]string{"V. Medizinische Klinik Rouval", "II. Medizinische Klinik Rouval",
				"Zweite Medizinische Klinik Rouval"}},
		{org, "Kraftwerk Talbach A", nil, []string{"Kraftwerk Talbach B", "Kraftwerk Talbach"}},
		{org, "Kraftwerk Talbach", nil, []string{"Kraftwerk Talbach A", "Kraftwerk Talbach S", "Kraftwerk2 Talbach"}},
		{org, "Grundschule Talbach 1/2", nil, []string{"Grundschule Talbach 12"}},
		{org, "Gymnasium Otto Talbach", nil, []string{"Gymnasium Otto I. Talbach"}},
		{org, "Nordlicht Software Talbach GmbH", nil, []string{"Nordlicht Software Talbach SCE"}},
		{org, "SV Talbach 1904", nil, []string{"SV Talbach 1909"}},
		{org, "Hanna K. Moorwerk Stiftung", []string{"Hanna Moorwerk Stiftung"},
			[]string{"Hanna B. Moorwerk Stiftung"}},

		{org, "Heidekorn GmbH",
			[]string{"Heidekorn", "Heidekorn G.m.b.H.", "Heidekorn Gesellschaft mit beschränkter Haftung",
				"Heidekorn GmbH, Rouval"},
			[]string{"Heidekorn GmbH & Co. KG", "Heidekorn gGmbH", "Heidekorn SE", "heidekorn ag", "HEIDEKORN EV",
				"Heidekorn eG",
				"Heidekorn e.K.", "Heidekorn UG (haftungsbeschränkt)", "Heidekorn, Inc.", "Heidekorn Ltd.",
				"Heidekorn S.A.",
				"Heidekorn B.V.", "Heidekorn (AG)", "Heidekorn Aktiengesellschaft", "Heidekorn AG, Rouval",
				"Heidekorn GbR",
				"Heidekorn SE Rouval", "Heidekorn S.p.A.", "Heidekorn Stiftung", "AG Heidekorn", "Heidekorn A/S",
				"Heidekorn - AG & Co. KG", "Heidekorn, eingetragener Verein"}},
		{org, "Solarkreis Talbach e. V.",
			[]string{"Solarkreis Talbach eV", "Solarkreis Talbach eingetragener Verein", "Solarkreis e.V. Talbach"},
			[]string{"Solarkreis Talbach eG", "Solarkreis Talbach e. G.", "Solarkreis Talbach gGmbH",
				"Solarkreis Talbach KG"}},
		{org, "Moorwerk gGmbH", []string{"Moorwerk gemeinnützige GmbH"}, []string{"Moorwerk GmbH"}},
		{org, "Moorwerk Limited", []string{"Moorwerk Ltd", "Moorwerk Co., Ltd."}, []string{"Moorwerk LLC",
			"Moorwerk plc"}},
		{org, "Moorwerk Talbach", []string{"Moorwerk Talbach GmbH"}, nil},

		{place, "Rouval 1", []string{"Rouval I"}, []string{"Rouval 13", "Rouval II", "Rouval"}},
		{place, "1. Bezirk Rouval", nil, []string{"2. Bezirk Rouval"}},
		{normalize.Person, "Karl Muster III", nil, []string{"Karl Muster IV", "Karl Muster II", "Karl Muster"}},
		{tech, "Web", nil, []string{"Web3", "Web 3", "Web 2.0", "web3.0", "Web-3"}},
		{tech, "Route", nil, []string{"Route53", "Route 53"}},
		{tech, "Log", nil, []string{"Log4j", "log2"}},
		{tech, "Web3", []string{"Web 3"}, []string{"Web", "Web2"}},
		{tech, "HTML", []string{"HTML5", "HTML 4.01"}, nil},
		{tech, "Kessel", []string{"Kessel 17", "Kessel v2", "Kessel2.1", "Kessel 2022"}, []string{"Kessel8"}},
	} {
		e := normalize.Entity{ID: "e", Type: c.typ, Name: c.name, City: "Rouval"}
		for _, text := range c.same {
			res := linkAmong(t, nil, text, e)
			assert.Equal(t, "e", res.ID, "%q is %q: %s", text, c.name, res.Reason)
		}
		for _, text := range c.other {
			res := linkAmong(t, nil, text, e)
			assert.Empty(t, res.ID, "%q is not %q: %s", text, c.name, res.Reason)
		}
	}
}

func TestAVetoHoldsThroughOtherNamesAndAtAnyThreshold(t *testing.T) {
	company := normalize.Entity{Name: "Heidekorn Mühlenwerke AG", Variants: []string{"Heidekorn",
		"HKM"}, City: "Talbach"}
	office := normalize.Entity{Name: "Finanzamt Talbach I", Variants: []string{"FAT"}, City: "Talbach"}
	for text, reason := range map[string]string{
		"Heidekorn GmbH":      "the legal form differs",
		"HKM GmbH":            "the legal form differs",
		"Finanzamt Talbach V": "a number or letter differs",
	} {
		res := linkAmong(t, &normalize.Options{LinkAbove: 0.2}, text, company, office)
		assert.Equal(t, normalize.DecisionReview, res.Decision, text)
		assert.Equal(t, reason, res.Reason, text)
	}
	assert.Empty(t, linkAmong(t, nil, "FAT Talbach II", office).ID)
}

func TestAPlaceholderLinksOnlyIfConfirmed(t *testing.T) {
	r := open(t, memory.NewStore(), nil)
	texts := []string{"n/a", "N/A", "#N/A", "k. A.", "keine Angabe", "NULL", "tbd", "not available", "Unknown",
		"entfällt",
		"N.N.", "noch nicht bekannt", "Sonstige", "0", "xxx"}
	for i, typ := range r.Types() {
		e := normalize.Entity{Type: typ, Name: fmt.Sprint("Moorwerk ", i), Variants: texts, City: "Ulm"}
		e, err := r.Add(t.Context(), e)
		require.NoError(t, err)
		assert.Equal(t, texts, e.Variants, "nothing is lost")
		for _, text := range append(texts, "unknown, Ulm", "Unknown GmbH", "NULL Ulm", "Unknown 2") {
			res, err := r.Link(t.Context(), normalize.Mention{Text: text, Type: typ, City: "Ulm"})
			require.NoError(t, err)
			assert.Equal(t, normalize.DecisionNone, res.Decision, "%s %q: %s", typ, text, res.Reason)
		}
		_, err = r.Confirm(t.Context(), e.ID, "Sonstige")
		require.NoError(t, err)
		res, err := r.Stage(typ)(t.Context(), "sonstige")
		require.NoError(t, err)
		assert.Equal(t, e.ID, res.ID)
	}
	town := normalize.Entity{Type: normalize.Place, Name: "None", Country: "IT"}
	assert.Equal(t, normalize.DecisionReview, linkAmong(t, nil, "None", town).Decision, "it may be the name after all")
}
