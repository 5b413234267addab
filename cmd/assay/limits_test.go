package main

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// endless repeats a text, and counts the bytes that are read.
type endless struct {
	text string
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	n := 0
	for n < len(p) {
		n += copy(p[n:], e.text[(e.read+n)%len(e.text):])
	}
	e.read += n
	return n, nil
}

func TestEndlessInputIsRefusedSoonAfterItsLimit(t *testing.T) {
	const mib, slack = 1 << 20, 256 << 10
	schema, fields := extractFixture(t, "s.json", citySchema), extractFixture(t, "f.yaml", cityFields)
	orders, registry := extractFixture(t, "o.csv", "id\n1\n"), linkRegistry(t)
	model, server := servedModel(t, "m", nil)
	words := strings.Repeat("word ", 200)
	for name, c := range map[string]struct {
		args        []string
		start, rest string
		limit       int
		cause       string
	}{
		"page": {[]string{"crawl", "--max-bytes", "100000"}, "<p>", words, 100_000, "100000 bytes"},
		"reply": {[]string{"parse", "--schema", schema, "--max-bytes", "5000"}, "", words, 5000,
			"larger than 5000 bytes"},
		"document": {[]string{"extract", "--rules", "--fields", fields, "--max-chars", "9000"}, "", words,
			4 * 9000, "more than 9000 characters"},
		"binary document": {[]string{"extract", "--rules", "--fields", fields}, "", "\x00\x00\x01", 0, "binary data"},
		"saved page": {[]string{"extract", "--rules", "--fields", fields}, "<html>", words,
			10 * mib, "larger than"},
		"labels": {[]string{"eval", "--fields", fields, "--model", model, "--max-bytes", "5000"}, "", words,
			5000, "larger than 5000 bytes"},
		"mention":   {[]string{"link", "--registry", registry}, "", words, 16 * mib, "longer than"},
		"list item": {[]string{"link", "--registry", registry}, `["`, words, 16 * mib, "longer than"},
		"blueprint": {[]string{"flow", "validate"}, "name: ", words, 4 * mib, "larger than"},
		"source list": {[]string{"run", "--category", "service", "--db", filepath.Join(t.TempDir(), "a.db")}, "",
			words, 32 * mib, "over the limit"},
		"row of CSV":   {[]string{"reconcile", orders, "-"}, "id\n\"", words + "\n", 16 * mib, "longer than"},
		"line of JSON": {[]string{"reconcile", orders, "-"}, `{"id":"`, words, 16 * mib, "longer than"},
	} {
		t.Run(name, func(t *testing.T) {
			var stdout, stderr strings.Builder
			rest := &endless{text: c.rest}
			assert.Equal(t, 1,
				run(t.Context(), c.args, io.MultiReader(strings.NewReader(c.start), rest), &stdout, &stderr))
			assert.Contains(t, stderr.String(), c.cause)
			assert.Empty(t, stdout.String())
			assert.Less(t, rest.read, c.limit+slack)
		})
	}
	assert.Zero(t, server.Calls())

	rest := &endless{text: words}
	_, err := readCorrection(rest)
	assert.Less(t, rest.read, 10*mib+slack)
	assert.ErrorContains(t, err, "larger than")
}

func TestAPageIsConvertedWhateverItIsCalled(t *testing.T) {
	got := runCLI(t, "<!DOCTYPE html><p>Wir sind in <b>Bonn</b>.", "extract", "--rules", "--fields",
		extractFixture(t, "f.yaml", cityFields))
	assert.JSONEq(t, `{"city":"Bonn"}`, got.stdout, got.stderr)
	for text, cause := range map[string]string{
		"From: <Saved>\r\nMIME-Version: 1.0\r\nContent-Type: multipart/related;\r\n\r\n<html><p>K=C3=B6ln": "multipart/related",
		`{\rtf1\ansi K\'f6ln}`: "application/rtf",
	} {
		assert.Contains(t, runCLI(t, text, "crawl").stderr, cause)
	}
}
