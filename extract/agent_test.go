package extract_test

import (
	"cmp"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/extract"
)

func TestAgentStreams(t *testing.T) {
	gone := errors.New("the client has gone")
	lookUp := assaytest.Midway(track(`{"id":7}`), "Moment.")
	for name, c := range map[string]struct {
		answer assay.Provider
		fail   error
		pieces []string
		kind   assay.Kind
	}{
		"whole": {assaytest.Pieces("In ", "Köln."), nil, []string{"Moment.", "restart", "In ", "Köln."}, ""},
		"stalled": {assaytest.Midway(assaytest.Hang(), "In "), nil, []string{"Moment.", "restart", "In "},
			assay.KindTimeout},
		"empty": {assaytest.Reply(""), nil, []string{"Moment.", "restart"}, assay.KindInvalidResponse},
		"left":  {assaytest.Reply("In Köln."), gone, []string{"Moment."}, assay.KindUnknown},
	} {
		synctest.Test(t, func(t *testing.T) {
			var ran []int
			var pieces []string
			agent, err := extract.NewAgent(assaytest.NewScript(lookUp, c.answer), trackTool(t, &ran), nil)
			require.NoError(t, err)
			got, err := agent.Stream(t.Context(), whereIsIt, func(p assay.Piece) error {
				pieces = append(pieces, cmp.Or(p.Text, "restart"))
				return c.fail
			})
			assert.Equal(t, []any{c.pieces, c.kind}, []any{pieces, assay.KindOf(err)}, name)
			assert.Equal(t, c.fail == nil, len(ran) == 1, name)
			assert.Equal(t, err == nil, got.Text == "In Köln.", name)
		})
	}
}
