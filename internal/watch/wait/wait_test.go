package wait_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/watch/wait"
)

func TestTheKindOfAnEndedContext(t *testing.T) {
	assert.NoError(t, wait.For(t.Context(), 0))
	for cause, kind := range map[error]assay.Kind{
		context.Canceled:                            assay.KindCanceled,
		errors.New("interrupt signal received"):     assay.KindCanceled,
		assay.Errorf(assay.KindConflict, "is lost"): assay.KindConflict,
	} {
		ctx, cancel := context.WithCancelCause(t.Context())
		cancel(cause)
		err := wait.For(ctx, time.Hour)
		assert.Equal(t, kind, assay.KindOf(err))
		assert.ErrorContains(t, err, cause.Error())
	}
}
