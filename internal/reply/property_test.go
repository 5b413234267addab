package reply_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/assay/assay/internal/reply"
	"github.com/assay/assay/internal/reply/jsoncheck"
	"github.com/assay/assay/validate"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // The command line may still override it.
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// awkward makes strings out of what the parser treats specially elsewhere.
var awkward = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
	`"`, `'`, `\`, "{", "}", "[", "]", ",", ":", " ", "\n", "//", "/*", "#", "...", "```", "<think>", "</think>",
	"„", "“", "，", "a", "1", "null", "N/A", "😀", `{"a":1}`, "[1,2]",
}), 0, 5), func(parts []string) string { return strings.Join(parts, "") })

// draw returns a value and a schema that it satisfies.
func draw(t *rapid.T, kind, depth int) (value, schema any) {
	child := func() (any, any) { return draw(t, rapid.IntRange(0, 6-2*min(1, depth/2)).Draw(t, "kind"), depth+1) }
	type object = map[string]any
	switch kind {
	case 0:
		return nil, object{"type": []string{"null", "string"}}
	case 1:
		return rapid.Bool().Draw(t, "bool"), object{"type": "boolean"}
	case 2:
		return rapid.Int64().Draw(t, "int"), object{"type": "integer"}
	case 3:
		return rapid.Float64().Draw(t, "float"), object{"type": "number"}
	case 4:
		return awkward.Draw(t, "string"), object{"type": []string{"null", "string"}}
	case 5:
		items, schemas := []any{}, []any{}
		for range rapid.IntRange(1, 3).Draw(t, "items") {
			v, s := child()
			items, schemas = append(items, v), append(schemas, s)
		}
		return items, object{"type": "array", "prefixItems": schemas}
	}
	members, schemas := object{}, object{}
	for range rapid.IntRange(1, 3).Draw(t, "members") {
		key := "k" + awkward.Draw(t, "key")
		members[key], schemas[key] = child()
	}
	return members, object{
		"type": "object", "properties": schemas, "additionalProperties": rapid.Bool().Draw(t, "open"),
	}
}

func document(t *rapid.T) (string, *validate.Schema) {
	value, schema := draw(t, rapid.IntRange(5, 6).Draw(t, "root"), 0)
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", rapid.SampledFrom([]string{"", " "}).Draw(t, "indent"))
	require.NoError(t, enc.Encode(value))
	data, err := json.Marshal(schema)
	require.NoError(t, err)
	s, err := validate.Compile(data)
	require.NoError(t, err)
	return strings.TrimSpace(text.String()), s
}

func TestValidJSONPassesUnchanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, s := document(t)
		res, err := reply.Parse(text, s)
		require.NoError(t, err)
		require.True(t, same([]byte(text), res.JSON), "%s gave %s", text, res.JSON)
		require.Empty(t, res.Repairs)

		res, err = reply.Parse("Here it is:\n```json\n"+text+"\n```", s)
		require.NoError(t, err, text)
		require.True(t, same([]byte(text), res.JSON), "fenced, %s gave %s", text, res.JSON)
	})
}

func TestValueCutShortIsNeverAccepted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, s := document(t)
		lead := rapid.SampledFrom([]string{"", "```json\n", "Here it is: "}).Draw(t, "lead")
		for cut := range len(text) {
			res, _ := reply.Partial(lead+text[:cut], s)
			require.Nil(t, res.JSON, "%s gave %s", lead+text[:cut], res.JSON)
		}
	})
}

// hostile holds pieces that, repeated, would make a careless parser quadratic or deep.
var hostile = []string{
	"{", "[", "[(", `{"a":`, "{a ", "[/*", "{'", `{\"`, `["a" `, `"`, "<think>", "</think>", "x{\"a\":\"</think>",
	"```sh\n", "[1] ", "{} ", "[a,", "{a:1,",
}

func TestHostileRepliesAreRefused(t *testing.T) {
	s := compile(t, person)
	for _, piece := range hostile {
		_, err := reply.Parse(strings.Repeat(piece, 20_000), s)
		assert.Error(t, err, piece)
	}
	_, err := reply.Parse(strings.Repeat("[", 201)+strings.Repeat("]", 201), compile(t, `{}`))
	assert.ErrorContains(t, err, "nest more than 200")
	_, err = reply.Parse(strings.Repeat(" ", 16<<20)+ada, s)
	assert.ErrorContains(t, err, "larger than")
	_, err = reply.Parse(`{"a":"x"}`, compile(t,
		`{"properties":{"a":{"$ref":"#/$defs/l"}},"$defs":{"l":{"type":"array","items":{"$ref":"#/$defs/l"}}}}`))
	assert.Error(t, err)
}

func FuzzParse(f *testing.F) {
	var schemas []*validate.Schema
	for i, c := range samples(f) {
		schemas = append(schemas, compile(f, string(c.Schema)))
		f.Add(c.Reply, uint8(i))
	}
	f.Fuzz(func(t *testing.T, text string, n uint8) {
		s := schemas[int(n)%len(schemas)]
		res, err := reply.Parse(text, s)
		if err != nil {
			return
		}
		require.NoError(t, s.Validate(res.JSON))
		again, err := reply.Parse(string(res.JSON), s)
		require.NoError(t, err)
		require.Equal(t, reply.Result{JSON: res.JSON}, again)
	})
}

// FuzzDecode has encoding/json as its oracle: what that calls valid comes back
// unchanged, and no part of it that is cut off is accepted.
func FuzzDecode(f *testing.F) {
	schemas := []*validate.Schema{compile(f, `{}`)}
	f.Add(`{"a":[1.50,true,null,"\u00fc\ud83d\ude86\n"],"":{}}`, uint8(0))
	f.Add(`["a\"]", "[1]", {"b": "</think>{}"}, [], "„x“"]`, uint8(0))
	for i, c := range samples(f) {
		schemas = append(schemas, compile(f, string(c.Schema)))
		f.Add(string(c.Want), uint8(i+1))
	}
	f.Fuzz(func(t *testing.T, text string, n uint8) {
		s := schemas[int(n)%len(schemas)]
		v, err := jsoncheck.Decode([]byte(text), jsoncheck.MaxDepth)
		if !json.Valid([]byte(text)) {
			require.Error(t, err)
			return
		}
		var want, got any
		if err != nil || s.Validate([]byte(text)) != nil || len(text) > 500 {
			return
		}
		require.NoError(t, errors.Join(json.Unmarshal([]byte(text), &want), json.Unmarshal(v.Append(nil), &got)))
		require.Equal(t, want, got)
		res, err := reply.Parse(text, s)
		require.NoError(t, err)
		require.True(t, same([]byte(text), res.JSON), "%s gave %s", text, res.JSON)

		if text = strings.TrimSpace(text); !v.Is(jsoncheck.Object | jsoncheck.Array | jsoncheck.String) {
			return // The start of a number is a number.
		}
		for cut := range len(text) {
			res, _ := reply.Partial(text[:cut], s)
			require.Nil(t, res.JSON, "%s gave %s", text[:cut], res.JSON)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	s := compile(b, `{"type":"array","items":`+person+`}`)
	for _, size := range []int{2 << 10, 200 << 10} {
		const good, bad = `{"name": "Ada Lovelace of London", "age": 36},`,
			`{name: 'Ada Lovelace of London', "age": 36,},` + "\n"
		texts := map[string]string{
			"valid":   "[" + strings.Repeat(good, size/len(good)) + ada + "]",
			"damaged": "Here:\n```json\n[" + strings.Repeat(bad, size/len(bad)) + "]\n```",
		}
		for _, name := range []string{"valid", "damaged"} {
			b.Run(fmt.Sprintf("%s/%dKB", name, size>>10), func(b *testing.B) {
				b.SetBytes(int64(len(texts[name])))
				for b.Loop() {
					if _, err := reply.Parse(texts[name], s); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

// BenchmarkHostile shows linear time: the bytes per second stay level as the size grows.
func BenchmarkHostile(b *testing.B) {
	s := compile(b, person)
	for _, piece := range hostile {
		for _, size := range []int{20 << 10, 400 << 10} {
			text := strings.Repeat(piece, size/len(piece))
			b.Run(fmt.Sprintf("%q/%dKB", piece, size>>10), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					_, _ = reply.Parse(text, s)
				}
			})
		}
	}
}
