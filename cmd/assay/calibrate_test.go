package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/eval"
	"github.com/assay/assay/extract"
)

func TestCalibrateThenExtractAndEvaluate(t *testing.T) {
	// The model always says Bonn, which is wrong where the letter is only sent there.
	model, server := servedModel(t, "a", assaytest.Reply(`{"city":"Bonn"}`))
	letters := func(n int) (labelled string) {
		for i := range n {
			text, city := "Unser Sitz: Bonn", "Bonn"
			if i%4 == 0 {
				text, city = "Geliefert nach Bonn, aus Ulm", "Ulm"
			}
			labelled += fmt.Sprintf(`{"text":"Brief %d\n%s","labels":{"city":%q}}`+"\n", i, text, city)
		}
		return labelled
	}
	dir := t.TempDir()
	file, results := filepath.Join(dir, "calibration.json"), []string{"--results", filepath.Join(dir, "results.jsonl")}
	shared := []string{"--fields", extractFixture(t, "f.yaml", cityFields), "--model", model, "--lean"}
	run := func(stdin string, args ...string) result { return runCLI(t, stdin, slices.Concat(args, shared)...) }
	calibrate := append([]string{"calibrate", "--precision", "0.95", "--out", file}, results...)

	got := run(letters(30), calibrate...)
	assert.Equal(t, 1, got.status)
	assert.Regexp(t, `label about \d+ more documents`, got.stderr)
	assert.NoFileExists(t, file)

	got = run(letters(160), calibrate...)
	require.Equal(t, 0, got.status, got.stderr)
	assert.Contains(t, got.stdout, "with 95% confidence, at least 95% of the accepted values are right")

	evaluate := append([]string{"eval", "--json"}, results...)
	got = run(letters(160), append(evaluate, "--calibration", file, "--svg", filepath.Join(dir, "curve.svg"))...)
	var reports []eval.Report
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &reports), got.stderr)
	assert.Equal(t, []float64{1, 0.75, 1},
		[]float64{*reports[0].All.Precision, *reports[0].All.Coverage, *reports[0].All.AUROC})
	assert.FileExists(t, filepath.Join(dir, "curve.svg"))

	saved := got.stdout
	baseline := extractFixture(t, "baseline.json", saved)
	assert.Equal(t, 0, run(letters(160), append(evaluate, "--baseline", baseline, "--calibration", file)...).status)
	got = run(letters(160), append(evaluate, "--baseline", baseline)...)
	assert.Equal(t, 1, got.status)
	assert.Contains(t, got.stderr, "the precision of city fell from 100.0% to 75.0%")
	alone := extractFixture(t, "report.json", strings.Trim(saved, "[]\n"))
	assert.Contains(t, run(letters(160), append(evaluate, "--baseline", alone)...).stderr, "fell from 100.0%")
	for text, cause := range map[string]string{"": "it is empty", "[{}]": "no documents", "```": "invalid character"} {
		assert.Contains(t, run(letters(1), "eval", "--baseline", extractFixture(t, "b.json", text)).stderr, cause)
	}
	labels := extractFixture(t, "labels.jsonl", letters(160))
	for _, out := range []string{labels, dir} {
		assert.Equal(t, 2, run("", "calibrate", "--out", out, labels).status, out)
	}
	assert.Equal(t, 160, server.Calls(), "each document is paid for once")

	for text, accepted := range map[string]bool{
		"Brief 900\nUnser Sitz: Bonn": true, "Brief 901\nGeliefert nach Bonn, aus Hof": false,
	} {
		got = run(text, "extract", "--json", "--calibration", file)
		var res struct{ Fields map[string]extract.Finding }
		require.NoError(t, json.Unmarshal([]byte(got.stdout), &res), got.stderr)
		assert.Equal(t, accepted, res.Fields["/city"].Accepted, text)
		assert.Equal(t, accepted, !strings.Contains(got.stderr, "review /city"), text)
	}
	assert.Equal(t, 2, run("", "calibrate", "--precision", "95", "--out", file).status)
	assert.Contains(t, run("x", "extract", "--calibration", baseline).stderr, "not a calibration")
}
