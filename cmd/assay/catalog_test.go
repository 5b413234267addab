package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/adapter/sqlite"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/catalog"
)

// seatSite changes to a folder with the category seats.yaml. It returns the address of a
// site, and the flags of a model that reads it.
func seatSite(t *testing.T) (site string, model []string) {
	t.Chdir(t.TempDir())
	const category = "name: seats\ninstructions: Mind the seat.\nfields: [{name: city}]"
	require.NoError(t, os.WriteFile("seats.yaml", []byte(category), 0o600))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<html><body><p>Unser Sitz: Bonn</p></body></html>")
	}))
	t.Cleanup(server.Close)
	spec, _ := servedModel(t, "a", assaytest.Reply(`{"city":"Bonn"}`))
	return server.URL, []string{"--model", spec, "--lean"}
}

var runSeats = []string{"run", "--category", "seats.yaml", "--allow-private", "--pages", "1", "--json"}

func TestACategoryIsCalibratedAndRun(t *testing.T) {
	site, model := seatSite(t)
	var labels string
	for i := range 40 {
		labels += fmt.Sprintf(`{"text":"Brief %d\nUnser Sitz: Bonn","labels":{"city":"Bonn"}}`+"\n", i)
	}
	for out, more := range map[string]string{"good.json": "", "other.json": "Be brief."} {
		flags := []string{"--fields", "seats.yaml", "--precision", "0.8", "--out", out, "--instructions", more}
		got := runCLI(t, labels, slices.Concat([]string{"calibrate"}, flags, model)...)
		require.Equal(t, 0, got.status, got.stderr)
	}
	for given, inReview := range map[string]int{"good.json": 0, "seats=good.json": 0, "other.json": 1} {
		flags := []string{"--calibration", given, "--db", given + ".db"}
		got := runCLI(t, site, slices.Concat(runSeats, model, flags)...)
		assert.Contains(t, got.stdout, fmt.Sprintf(`"in_review": %d`, inReview), given)
		assert.Equal(t, inReview, strings.Count(got.stderr, "accepts nothing"), got.stderr)
	}
	got := runCLI(t, site, slices.Concat(runSeats, model, []string{"--calibration", "seat=good.json"})...)
	assert.Equal(t, 1, got.status)
	assert.Contains(t, got.stderr, `"seat"`)
}

func TestRetentionDeletesRunsAndKeepsValues(t *testing.T) {
	site, model := seatSite(t)
	runs := func(retention string) int {
		got := runCLI(t, site, slices.Concat(runSeats, model, []string{"--retention", retention})...)
		require.Equal(t, 0, got.status, got.stderr)
		assert.Contains(t, got.stdout, `"done": 1`)

		store, err := sqlite.Open(t.Context(), "assay.db", nil)
		require.NoError(t, err)
		defer store.Close()
		c, err := catalog.New(store, nil)
		require.NoError(t, err)
		none, err := isEmpty(c.Published(t.Context(), catalog.PublishedFilter{}))
		require.NoError(t, err)
		assert.False(t, none)
		reports, err := c.Reports(t.Context(), catalog.ReportFilter{})
		require.NoError(t, err)
		return len(reports)
	}
	assert.Equal(t, []int{1, 2, 0}, []int{runs("30d"), runs("30d"), runs("1ns")})
	assert.Equal(t, 2, runCLI(t, site, slices.Concat(runSeats, []string{"--retention", "-1h"})...).status)
}
