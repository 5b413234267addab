package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/examples/samplesite"
)

func quickstart(t *testing.T, models string, allowPrivate bool, urls ...string) (string, error) {
	var out strings.Builder
	env := map[string]string{"ASSAY_MODELS": models}
	err := run(t.Context(), urls, allowPrivate, func(name string) string { return env[name] }, &out)
	return out.String(), err
}

func TestRulesAnswerWithoutAModel(t *testing.T) {
	out, err := quickstart(t, "", false)
	require.NoError(t, err)
	assert.Equal(t, 3, strings.Count(out, "answered by rules, without a model\n"), out)
	for _, want := range []string{
		`lead +"Prof. Dr. Ada Rehberg" +accepted`, `phone +"030 23125001" +accepted .*/kontakt`,
		`lead +"Dr. Jörg Weißmüller" +accepted`, `institution +"Hochschule Sielbrück" +REVIEW`,
		`email +"clinic@eastwick-sands.example" +accepted`, `funder +not found`,
		`skipped \S+/ergebnisse: HTTP 404`, "ASSAY_MODELS=",
	} {
		assert.Regexp(t, want, out)
	}
}

func TestRulesAreTheDegradedFallback(t *testing.T) {
	server := assaytest.NewServer(assaytest.Reply("{}"))
	defer server.Close()
	server.SetFault(assaytest.Fault{Kind: assaytest.FaultQuota})

	out, err := quickstart(t, "openai:broke@"+server.URL, false)
	require.NoError(t, err)
	assert.Regexp(t, `call failed: broke: quota`, out)
	assert.Equal(t, 3, strings.Count(out, "answered by rules, without a model (degraded)"), out)
	assert.NotContains(t, out, "is not set")
}

func TestURLs(t *testing.T) {
	samples, err := samplesite.Start(0)
	require.NoError(t, err)
	defer samples.Close()

	_, err = quickstart(t, "", false, samples.URLs[2])
	require.ErrorIs(t, err, crawl.ErrPrivateAddress)

	out, err := quickstart(t, "", true, samples.URLs[2]+"missing", samples.URLs[2])
	require.ErrorContains(t, err, "404")
	assert.Contains(t, out, "Dr Imogen Farrowdale", "one failure does not stop the others")

	_, err = quickstart(t, "nonsense", false)
	require.ErrorContains(t, err, "ASSAY_MODELS")
}
