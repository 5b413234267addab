package record

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
)

type part struct {
	Name string `json:"name,omitempty"`
	N    int    `json:"n,omitempty"`
}

type sample struct {
	part
	Inner  *part           `json:"inner,omitempty"`
	Zero   part            `json:"zero,omitzero"`
	Whole  *part           `json:"whole,omitempty"`
	List   []part          `json:"list,omitempty"`
	ByName map[string]part `json:"by_name,omitempty"`
	Raw    json.RawMessage `json:"raw,omitempty"`
	Err    *assay.Error    `json:"error,omitempty"`
	Hidden int             `json:"-"`
}

var samples = Table[sample]{Kind: "test.sample", Format: 1, Whole: []string{"whole"}}

func TestRewritingKeepsUnknownMembers(t *testing.T) {
	const failure = `"error":{"kind":"server","message":"a","x":1}`
	for name, c := range map[string]struct {
		stored, want string
		change       func(*sample)
	}{
		"top level": {`{"n":1,"x":{"a":[12345678901234567890,"}\"\\"]},"Hidden":1}`,
			`{"n":2,"x":{"a":[12345678901234567890,"}\"\\"]},"Hidden":1}`, func(s *sample) { s.N = 2 }},
		"spaces":  {"{ \"n\" : 1 ,\n \"x\" : null }", `{"n":2,"x":null}`, func(s *sample) { s.N = 2 }},
		"cleared": {`{"n":1,"inner":{"x":1},"x":2}`, `{"x":2}`, func(s *sample) { *s = sample{} }},
		"nested": {
			`{"inner":{"n":1,"list":2}}`, `{"inner":{"list":2}}`, func(s *sample) { s.Inner.N = 0 },
		},
		"only unknown inside": {`{"zero":{"x":1}}`, `{"n":1,"zero":{"x":1}}`, func(s *sample) { s.N = 1 }},
		"map": {`{"by_name":{"\u00e4":{"x":1},"b":{"x":2}}}`, `{"by_name":{"c":{},"ä":{"n":1,"x":1}}}`,
			func(s *sample) { s.ByName = map[string]part{"ä": {N: 1}, "c": {}} }},
		"list reordered": {`{"list":[{"name":"a","x":1},{"name":"b","x":2},{"n":3,"x":3}]}`,
			`{"list":[{"n":3,"x":3},{"name":"c"},{"name":"a","n":1,"x":1}]}`,
			func(s *sample) { s.List = []part{{N: 3}, {Name: "c"}, {"a", 1}} }},
		"list edited in place": {`{"list":[{"n":1,"x":1},{"n":2,"x":2}]}`, `{"list":[{"n":1,"x":1},{"n":5,"x":2}]}`,
			func(s *sample) { s.List[1].N = 5 }},
		"list moved on": {`{"list":[{"n":1,"x":1},{"n":2,"x":2}]}`, `{"list":[{"n":2,"x":2},{"n":3}]}`,
			func(s *sample) { s.List = append(s.List[1:], part{N: 3}) }},
		"a host's JSON": {`{"raw":{"z":1,"b":2},"x":1}`, `{"raw":{"z":1,"a":3},"x":1}`,
			func(s *sample) { s.Raw = []byte(`{"z":1,"a":3}`) }},
		"same error": {`{` + failure + `}`, `{"n":1,` + failure + `}`, func(s *sample) { s.N = 1 }},
		"other error": {`{` + failure + `}`, `{"error":{"kind":"server","message":"b"}}`,
			func(s *sample) { s.Err.Err = errors.New("b") }},
		"whole": {`{"whole":{"n":1,"x":1}}`, `{"whole":{"n":2}}`, func(s *sample) { s.Whole.N = 2 }},
	} {
		s := memory.NewStore()
		value := []byte(`{"format":1,"data":` + c.stored + `,"beside":1}`)
		if name != "spaces" {
			value = []byte(`{"format":1,"data":` + c.stored + `}`)
		}
		rec := assay.Record{Kind: samples.Kind, Key: "k", Value: value, Version: "1"}
		require.NoError(t, s.Commit(t.Context(), assay.Write{Record: rec}))
		_, err := samples.Update(t.Context(), s, "k", func(r *Row[sample]) error { c.change(&r.Value); return nil })
		require.NoError(t, err, name)
		rec, err = s.Get(t.Context(), samples.Kind, "k")
		require.NoError(t, err)
		var got struct {
			Data   json.RawMessage
			Beside int
		}
		require.NoError(t, json.Unmarshal(rec.Value, &got), name)
		assert.Equal(t, c.want, string(got.Data), name)
		assert.Equal(t, name == "spaces", got.Beside == 1, name)
	}
}

func fullSample() *sample {
	cause := &assay.Error{
		Kind: assay.KindServer, Stage: "s", Err: errors.New("a"), RetryAfter: 1, Status: 500, Attempts: 1,
		Exhausted: true, Usage: assay.Usage{Calls: 1}, ID: "i",
	}
	p := part{"Müller & Söhne \"GmbH\"", 1}
	return &sample{
		part: p, Inner: &p, Zero: p, List: []part{p, p}, ByName: map[string]part{"a": p},
		Raw: []byte(`{"any":["thing"]}`), Err: &assay.Error{Causes: []*assay.Error{cause}},
	}
}

func TestOwnRecordsNeedNoMerging(t *testing.T) {
	w, err := samples.Put("k", fullSample(), assay.IfAny)
	require.NoError(t, err)
	assert.True(t, shapeOf[envelope[sample]]().covers(w.Record.Value))
}

// BenchmarkRewrite shows what looking for unknown members adds to a read and a write.
func BenchmarkRewrite(b *testing.B) {
	w, err := samples.Put("k", fullSample(), assay.IfAny)
	require.NoError(b, err)
	for name, rewrite := range map[string]func(Row[sample]) (assay.Write, error){
		"dropping": func(row Row[sample]) (assay.Write, error) { return samples.Put("k", &row.Value, row.Version) },
		"keeping":  samples.Rewrite,
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				row, _ := samples.Decode(w.Record)
				if _, err := rewrite(row); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
