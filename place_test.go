package assay_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
)

func placedDocument() *assay.Document {
	return &assay.Document{Text: "Total 12,50 | EUR\nnext\n\n| a | b |\n| c |", Layout: []assay.Region{
		{End: 17, Page: 1, Words: assay.Words{
			{End: 5, X0: 0.1, Y0: 0.2, X1: 0.2, Y1: 0.22, Confidence: 0.96},
			{Start: 6, End: 11, X0: 0.21, Y0: 0.1999, X1: 0.3, Y1: 0.22, Confidence: 0.41},
			{Start: 14, End: 17, X0: 0.8, Y0: 0.2, X1: 0.9, Y1: 0.22, Confidence: 0.9},
		}},
		{Start: 18, End: 22, Page: 2, Transcribed: true},
		{Start: 24, End: 39, Attachment: "list.xlsx", Sheet: "May", Cells: assay.Cells{
			{Start: 2, End: 3, Row: 7, Column: 26},
			{Start: 6, End: 7, Row: 7, Column: 28},
			{Start: 12, End: 13, Row: 9, Column: 2},
		}},
	}}
}

func TestPlaceOf(t *testing.T) {
	doc := placedDocument()
	total := assay.Box{Page: 1, X0: 0.1, Y0: 0.1999, X1: 0.3, Y1: 0.22}
	currency := assay.Box{Page: 1, X0: 0.8, Y0: 0.2, X1: 0.9, Y1: 0.22}
	assert.Equal(t, assay.Place{Page: 1, Boxes: []assay.Box{total, currency}, OCRConfidence: new(0.41)},
		doc.PlaceOf(2, 17))
	assert.Equal(t, assay.Place{Page: 1, Boxes: []assay.Box{currency}, OCRConfidence: new(0.9), Transcribed: true},
		doc.PlaceOf(14, 30))
	assert.Equal(t, assay.Place{Attachment: "list.xlsx", Sheet: "May", Cell: "AB7"}, doc.PlaceOf(30, 31))
	assert.Equal(t, "B7:AB9", doc.PlaceOf(24, 39).Cell)
	assert.Zero(t, doc.PlaceOf(22, 24))
	assert.Zero(t, doc.PlaceOf(0, 0))
	doc.Text = "cut"
	assert.Zero(t, doc.PlaceOf(0, 17))
}

func TestLayoutIsStoredCompactlyAndLeavesTheDigestAlone(t *testing.T) {
	doc := placedDocument()
	data, err := json.Marshal(doc)
	require.NoError(t, err)
	assert.Contains(t, string(data), `"words":[0,5,1000,2000,1000,2200,96,1,5,100,-1,900,0,41,3,3,5000,1,1000,0,90]`)
	assert.Contains(t, string(data), `"cells":[2,1,7,26,3,1,0,28,5,1,2,2]`)
	var back assay.Document
	require.NoError(t, json.Unmarshal(data, &back))
	assert.Equal(t, doc, &back)
	assert.Equal(t, (&assay.Document{Text: doc.Text}).Digest(), doc.Digest())
	assert.Error(t, json.Unmarshal([]byte(`{"layout":[{"words":[1,2]}]}`), &back))
}
