package assay_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
)

func TestKindAndTemporary(t *testing.T) {
	tiers := []*assay.Error{{Kind: assay.KindOverloaded}, {Kind: assay.KindAuth}}
	for _, c := range []struct {
		err       error
		kind      assay.Kind
		temporary bool
	}{
		{nil, "", false},
		{errors.New("plain"), assay.KindUnknown, false},
		{context.Canceled, assay.KindCanceled, false},
		{fmt.Errorf("a: %w", context.DeadlineExceeded), assay.KindTimeout, true},
		{assay.Errorf(assay.KindQuota, "%w", context.Canceled), assay.KindQuota, false},
		{&assay.Error{Kind: assay.KindUnavailable}, assay.KindUnavailable, true},
		{&assay.Error{Kind: assay.KindAuth, Causes: tiers}, assay.KindAuth, true},
		{&assay.Error{Kind: assay.KindParked, Causes: tiers}, assay.KindParked, false},
	} {
		assert.Equal(t, c.kind, assay.KindOf(c.err), c.err)
		assert.Equal(t, c.temporary, assay.Temporary(c.err), c.err)
	}
}

func TestWrapKeepsTextAndFieldsAndLeavesTheOriginal(t *testing.T) {
	inner := &assay.Error{
		Kind: assay.KindRateLimit, Stage: "model", RetryAfter: time.Second, Err: errors.New("slow down"),
	}
	outer := assay.Wrap(fmt.Errorf("order 7: %w", inner))
	outer.Stage = "bill/" + outer.Stage
	assert.EqualError(t, outer, "bill: order 7: model: rate_limit: slow down")
	assert.Equal(t, time.Second, outer.RetryAfter)
	assert.Equal(t, "model", inner.Stage)
}

func TestErrorSurvivesJSON(t *testing.T) {
	want := &assay.Error{
		Kind: assay.KindParked, Stage: "s", Err: errors.New("why"), RetryAfter: time.Minute,
		Status: 429, Attempts: 3, Exhausted: true,
		Usage: assay.Usage{Calls: 3, InputTokens: 9}, ID: "id",
		Causes: []*assay.Error{{Kind: assay.KindQuota, Stage: "first"}},
	}
	text, err := json.Marshal(want)
	require.NoError(t, err)
	var got *assay.Error
	require.NoError(t, json.Unmarshal(text, &got))
	assert.Equal(t, want, got)
}
