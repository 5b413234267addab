package main

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
)

func TestPlanRestoresOneInvoicePerOrder(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out))
	t.Log(out.String())
	for _, want := range []string{
		"Before: 36 orders, 13 invoices",
		"23 missing, 0 duplicate, 0 unexpected, 0 differing; 12 added to the dead letters, 11 there already",
		"24 of 24 dead letters are done",
		"30 of 30 match",
		"After: 36 orders, 36 invoices",
	} {
		assert.Contains(t, out.String(), want)
	}
}

func TestWrongSignatureStoresNothing(t *testing.T) {
	invoices, err := newInvoices(memory.NewStore(), &system{})
	require.NoError(t, err)
	server := httptest.NewServer(webhook("right", invoices))
	defer server.Close()
	assert.Equal(t, assay.KindAuth, assay.KindOf(deliver(t.Context(), server.URL, "wrong", Order{ID: "A-1"})))
	_, err = invoices.Get(t.Context(), "A-1")
	assert.Equal(t, assay.KindNotFound, assay.KindOf(err))
}
