package opendb_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/open/opendb"
)

func TestAPathIsASQLiteFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "Verträge 2031.db")
	_, closeStore, err := opendb.Store(t.Context(), path)
	require.NoError(t, err)
	require.NoError(t, closeStore())
	assert.FileExists(t, path)
}

func TestABadURLIsRefusedWithoutItsPassword(t *testing.T) {
	for _, url := range []string{"mysql://u:geheim@db.example/x", "postgres://u:geheim@db.example:port/x"} {
		_, _, storeErr := opendb.Store(t.Context(), url)
		_, _, queueErr := opendb.Queue(t.Context(), url)
		for _, err := range []error{storeErr, queueErr} {
			require.Equal(t, assay.KindInvalidInput, assay.KindOf(err), url)
			assert.NotContains(t, err.Error(), "geheim")
		}
	}
}
