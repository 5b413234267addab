package sqlite

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
)

// A rewrite keeps, moves, adds or deletes each label's row, and leaves no other.
func TestLabelRowsFollowTheirRecord(t *testing.T) {
	s, err := Open(t.Context(), filepath.Join(t.TempDir(), "a.db"), nil)
	require.NoError(t, err)
	defer s.Close()
	random := rand.New(rand.NewPCG(1, 1))
	for range 150 {
		w := assay.Write{If: assay.IfAny, Record: assay.Record{
			Kind: "k", Key: "a", Value: []byte("1"), Version: assay.NewVersion(),
			Time: time.UnixMicro(random.Int64N(2)), Labels: map[string]string{},
		}}
		if random.IntN(10) == 0 {
			w.Op = assay.OpDelete
		}
		want := ""
		for _, name := range []string{"x", "y"} {
			if n := random.IntN(3); n > 0 {
				if w.Record.Labels[name] = fmt.Sprint(n); w.Op == assay.OpPut {
					want += fmt.Sprintf("%s=%d@%d ", name, n, w.Record.Time.UnixMicro())
				}
			}
		}
		require.NoError(t, s.Commit(t.Context(), w))
		var got string
		require.NoError(t, s.readers.QueryRow(
			"SELECT coalesce(group_concat(name || '=' || value || '@' || at || ' ', '' ORDER BY name), '') "+
				"FROM assay_labels").Scan(&got))
		require.Equal(t, want, got)
	}
}
