package compat_test

import (
	"context"
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/flow"
	"github.com/assay/assay/job"
)

// Every literal in this file was written by the first release, and may never change.

// input has one of each struct that is hashed or compared as JSON. A new field
// without omitempty or omitzero changes all keys of such inputs.
type input struct {
	Document assay.Document
	Request  assay.Request
	Response assay.Response
	Result   extract.Result[int]
	Field    extract.Field
}

var sample = input{
	Document: assay.Document{
		URL: "u", Title: "t", Text: "Grüße", Pages: []assay.Page{{URL: "u", End: 7}},
		Metadata: []assay.Meta{{Source: "meta", Key: "k", Value: "v"}}, Warnings: []assay.Warning{{}},
	},
	Request: assay.Request{
		Tools:    []assay.Tool{{Name: "find", Schema: json.RawMessage(`{}`)}},
		Messages: []assay.Message{{Text: "a", ToolCalls: []assay.ToolCall{{}}, ToolResults: []assay.ToolResult{{}}}},
	},
	Result: extract.Result[int]{Fields: map[string]extract.Finding{"/a": {}}, Repairs: []extract.Repair{{}}},
	Field:  extract.Field{Name: "a", Rules: []extract.Rule{{}}},
}

// member returns a member of the data of the only record of a kind.
func (h *host) member(kind, name string) json.RawMessage {
	records := all(h.store.List(h.ctx, assay.Query{Kind: kind}))
	h.Len(records, 1)
	var value struct{ Data map[string]json.RawMessage }
	h.NoError(json.Unmarshal(records[0].Value, &value))
	return value.Data[name]
}

func TestKeysOfDocumentsAndJobs(t *testing.T) {
	h := newHost(t, memory.NewStore())
	assert.Equal(t, "98b81a34cbb5d257ec6a70d73c25335d571bd6a9355d2106f107dff3c926ea3f", sample.Document.Digest())
	j := must(job.New(h.store, "j", func(context.Context, input) (int, error) { return 0, nil }, nil))
	must(j.Submit(h.ctx, "k", sample, nil))
	assert.Equal(t, `"1e9092c2ac4106d7c26151a9d70dee13"`, string(h.member("job.state", "digest")))
}

// The manual tier finds an entry by its key, and takes it for the same input if the payloads are equal.
func TestKeysOfParkedInputs(t *testing.T) {
	h := newHost(t, memory.NewStore())
	opts := &chain.ManualOptions[input]{Key: func(input) string { return "k" }}
	manual := chain.Manual[input, int]("manual", h.store, opts)
	_, err := must(chain.New([]chain.Tier[input, int]{manual}, nil)).Run(h.ctx, sample)
	assert.Equal(t, "0281d502fe97dcb6637d", assay.Wrap(err).ID)
	payload := assay.Document{Text: string(h.member("dlq.entry", "payload"))}
	assert.Equal(t, "db7140872f6a54d053215d570f532bf71e324820ff1da45eee54363bba44070e", payload.Digest(), payload.Text)
}

func TestKeysOfFlows(t *testing.T) {
	h := newHost(t, memory.NewStore())
	o := newOffice(h)
	assert.Equal(t, "1bf305896798de509bbdd20c", must(o.Publish(h.ctx, must(flow.Parse([]byte(approval))))).Digest)
	run := must(o.Start(h.ctx, "approval", sample, &flow.StartOptions{Key: "k"}))
	assert.Equal(t, "a4376ab288643baf5cc46d70", run.ID)
	assert.Equal(t, `"efd1aea9c660490aff875776"`, string(h.member("flow.run", "digest")))
}

// A field whose input digest changes is extracted, and paid for, again.
func TestKeysOfTheCatalog(t *testing.T) {
	h := newHost(t, memory.NewStore())
	c := newCatalog(h, "Lernraum")
	must(c.SaveCategory(h.ctx, "ada", must(catalog.ParseCategory([]byte(projects)))))
	must(c.AddSource(h.ctx, "ada", "projects", "https://lernraum.example/"))
	h.work(c.Run)
	must(c.Wait(h.ctx, must(c.Start(h.ctx, "ada", nil)).ID, nil))
	source, _ := extractions(h, c)
	assert.Equal(t, "12945118974e3892", source)
	var title struct{ Input, Revision string }
	h.NoError(json.Unmarshal(h.member("catalog.profile", "title"), &title))
	assert.Equal(t, "89b3e896b51822f9", title.Input)
	assert.Equal(t, "83c435ebe380a112", title.Revision)
}

// The recording is of the first release's default requests for one field.
func TestReleasedRecordingsReplay(t *testing.T) {
	path := filepath.Join("testdata", "recording.jsonl")
	extractor := must(extract.NewFields(must(assaytest.Replay(path)), extract.Fields{{Name: "city"}}, nil))
	res := must(extractor.Extract(t.Context(), &assay.Document{Text: "Die Firma: city is Köln;"}))
	assert.JSONEq(t, `{"city": "Köln"}`, string(res.Value))
	assert.True(t, res.Fields["/city"].Accepted)
	assert.Equal(t, 2, res.Usage.Calls)
}
