package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestReviewDrill(t *testing.T) {
	require.NoError(t, runReview(t.Context(), []string{"-documents", "1000", "-audit", "0.2"}, t.Output()))
}
