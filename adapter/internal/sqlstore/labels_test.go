package sqlstore_test

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/assay/assay/adapter/internal/sqlstore"
)

func TestLabelsSurviveTheirStoredForm(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		require.NoError(t, flag.Set("rapid.seed", "1"))
	}
	text := rapid.OneOf(rapid.StringMatching(`[a:,{}ü ]{0,4}`), rapid.StringMatching(`[a:,{}"\\<\n]{0,4}`))
	rapid.Check(t, func(t *rapid.T) {
		labels := rapid.MapOfN(text, text, 1, 4).Draw(t, "labels")
		got, err := sqlstore.DecodeLabels(sqlstore.EncodeLabels(labels))
		require.NoError(t, err)
		require.Equal(t, labels, got)
	})
}

func TestDamagedLabelsAreRefused(t *testing.T) {
	const whole = `{"a":"b","c":"d"}`
	for end := 1; end < len(whole); end++ {
		_, err := sqlstore.DecodeLabels(whole[:end])
		assert.Error(t, err, whole[:end])
	}
	for _, text := range []string{whole + "}", `{"a":1}`, `{"a":"b",}`, `{"a""b"}`} {
		_, err := sqlstore.DecodeLabels(text)
		assert.Error(t, err, text)
	}
}
