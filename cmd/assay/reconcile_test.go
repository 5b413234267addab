package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func reconcileFiles(t *testing.T, source, target string, flags ...string) result {
	t.Helper()
	path := filepath.Join(t.TempDir(), "target")
	require.NoError(t, os.WriteFile(path, []byte(target), 0o600))
	return runCLI(t, source, append([]string{"reconcile", "-", path, "--zone", "Europe/Berlin"}, flags...)...)
}

func TestReconcileGermanExportWithJSONLines(t *testing.T) {
	got := reconcileFiles(t,
		"\ufeffBestellungen März;;\r\n\r\nBestell-Nr.;Datum;Betrag\r\n"+
			"A1;04.03.2031 09:00;1.234,50 €\r\nA2;04.03.2031 10:00;5\r\n"+
			"A3;04.03.2031 11:00;7,00\r\nA4;04.03.2031 23:59;8\r\nA5;05.03.2031 00:01;9\r\nSumme;;1.263,50\r\n",
		`{"id":1,"order":{"id":"A1"},"created_at":"2031-03-04T08:00:03Z","total":1234.5}
{"id":2,"order":{"id":"A3"},"created_at":"2031-03-04T10:00:03Z","total":70}
{"id":3,"order":{"id":"A4"},"created_at":"2031-03-04T22:59:30Z","total":8}
{"id":4,"order":{"id":"A4"},"created_at":"2031-03-04T23:02:00Z","total":8}
`, "--from", "04.03.2031", "--before", "2031-03-05", "--compare", "betrag=total")
	assert.Equal(t, 1, got.status)
	assert.Equal(t, `missing     A2  2031-03-04T10:00:00+01:00
duplicate   A4 (2 times)  2031-03-04T23:59:00+01:00
differing   A3  2031-03-04T11:00:00+01:00
1 of 4 match: 1 missing, 1 duplicate, 0 unexpected, 1 differing
`, got.stdout, got.stderr)
}

func TestReconcileDaysWithoutATimeCauseNoFalseAlarm(t *testing.T) {
	got := reconcileFiles(t, "id,date\nA,2031-03-03\nB,2031-03-04\n",
		"id;Datum;Uhrzeit\nA;04.03.2031;00:02\nB;05.03.2031;00:01\n",
		"--from", "2031-03-04", "--before", "2031-03-05")
	assert.Equal(t, 0, got.status, got.stderr)
	assert.Contains(t, got.stdout, "1 of 1 match")
}

func TestReconcileExportsKeysAsText(t *testing.T) {
	assert.Contains(t, reconcileFiles(t, "id\n=1+1\n", "id\n", "--csv").stdout, "missing,'=1+1,0")
}

func TestReconcileReportsNoDifferenceForAFileItCannotRead(t *testing.T) {
	for source, reason := range map[string]string{
		"id,date\nA,03/04/2031\n":                       `line 2: column "date": the date "03/04/2031" has more than one reading`,
		"id,date\nA,2031-03-04\n":                       "has no time of day",
		"id,date\n,2031-03-05\n":                        "is empty",
		"id;date\n4,0123E+12;2031-03-05\n":              "rounded",
		`{"id":"A","date":"2031-03-05"}` + "\n" + `{"i`: "line 2 is not one whole JSON object",
		"a,b\n1,2\n":                                    "--key",
		"id,b\n1,2\n":                                   "--source-time",
		"":                                              "empty",
	} {
		got := reconcileFiles(t, source, "id,date\n", "--from", "2031-03-04 12:00")
		assert.Equal(t, 1, got.status)
		assert.Empty(t, got.stdout)
		assert.Contains(t, got.stderr, reason)
	}
	assert.Equal(t, 2, reconcileFiles(t, "id\n", "id\n", "--from", "soon").status)
}
