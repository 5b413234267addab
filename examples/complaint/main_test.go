package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/assaytest"
)

func TestAComplaintIsRewrittenUntilItPasses(t *testing.T) {
	model := assaytest.NewScript(
		assaytest.Reply(`{"reason":"broken lid","class":"complaint","confidence":0.95}`),
		assaytest.Reply(`{"problem":"cracked lid","wish":"a new grinder"}`),
		assaytest.Reply(`{"points":["apologise"]}`),
		assaytest.Reply(`{"reply":"Lids crack now and then, there is little to be done."}`),
		assaytest.Reply(`{"issues":["no apology"],"score":0.2,"passed":false}`),
		assaytest.Reply(`{"reply":"We are sorry about the lid. A new grinder is on its way."}`),
		assaytest.Reply(`{"issues":[],"score":0.9,"passed":true}`))
	var out strings.Builder
	require.NoError(t, run(t.Context(), model, sample, &out))
	assert.Contains(t, out.String(), "Draft 2 passed the check with a score of 0.90.\n\nWe are sorry")
	assert.Contains(t, fmt.Sprint(model.Requests()[5].Messages), "no apology")
}

func TestUrgentGoesToAPerson(t *testing.T) {
	var out strings.Builder
	require.NoError(t,
		run(t.Context(), assaytest.Reply(`{"reason":"fire","class":"urgent","confidence":0.95}`), "It burns!", &out))
	assert.Contains(t, out.String(), "Passed to a person at once.")
}
