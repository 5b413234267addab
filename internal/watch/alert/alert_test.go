package alert

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/assay/assay"
)

func TestFiresOnceAndClearsWithoutFlapping(t *testing.T) {
	var (
		s    Set
		seen []assay.EventType
	)
	ctx := assay.WithObserver(t.Context(), assay.ObserverFunc(func(_ context.Context, e assay.Event) {
		seen = append(seen, e.Type)
	}))
	for _, value := range []float64{1, 10, 12, 9, 10, 8, 9} {
		s.Update(ctx, Alert{Name: "load"}, Over(value, 10, len(s.Active()) > 0))
	}
	assert.Equal(t, []assay.EventType{assay.EventAlert, assay.EventCleared}, seen)
}
