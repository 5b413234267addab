package reply_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/reply"
	"github.com/assay/assay/validate"
)

const (
	person = `{"type":"object","properties":{"name":{"type":"string"},"age":{"type":"integer"}},"required":["name"],"additionalProperties":false}`
	ada    = `{"name":"Ada","age":36}`
	bob    = `{"name":"Bob","age":7}`
	refuse = ""
)

// expect checks pairs of a reply and the JSON that it must give.
func expect(t *testing.T, schema string, pairs ...string) {
	t.Helper()
	s := compile(t, schema)
	for i := 0; i < len(pairs); i += 2 {
		res, err := reply.Parse(pairs[i], s)
		if pairs[i+1] == refuse {
			assert.True(t, err != nil, "%s gave %s", pairs[i], res.JSON)
		} else {
			assert.True(t, err == nil && pairs[i+1] == string(res.JSON), "%s gave %s, %v", pairs[i], res.JSON, err)
		}
	}
}

// expectMember is expect for values of the schema inside an object.
func expectMember(t *testing.T, schema string, pairs ...string) {
	t.Helper()
	for i, text := range pairs {
		if text != refuse {
			pairs[i] = `{"v":` + text + `}`
		}
	}
	expect(t, `{"type":"object","properties":{"v":`+schema+`},"required":["v"],"additionalProperties":false}`, pairs...)
}

func TestTextAroundTheAnswer(t *testing.T) {
	expect(t, person,
		"A stray [ here:\n"+ada, ada,
		"A stray { here:\n"+ada, ada,
		"A stray { and then "+ada, ada,
		"The sign \"{\" opens it: "+ada, ada,
		"Here's [the page](https://a.example) (see [1]): "+ada+" :-}", ada,
		"[Answer]\n"+ada, ada,
		"[THINK]"+bob+"[/THINK]"+ada, ada,
		"<reasoning>"+bob+"</reasoning>"+ada, ada,
		"Maybe {\"name\": \"B... no.\n</think>"+ada, ada,
		ada+"<think>or "+bob+"</think>", ada,
		"<think>"+bob+"</think>{'name': 'a </think> b'}", `{"name":"a </think> b"}`,
		`Form: {"name": "...", "age": <integer>}`+"\n"+ada, ada,
		`Form: {name: string, age: number}`+"\n"+ada, ada,
		`Schema: {"type": "object", ...}`+"\n"+ada, ada,
		"```sh\ncurl -d '"+bob+"'\n```\n"+ada, ada,
		"```python\nprint({k: v for k, v in rows})\n```\n"+ada, ada,
		"```json\n"+`"{\"name\":\"Ada\",\"age\":36}"`+"\n```", ada,
		`{"age":36.0,"name":"Ada"} `+ada, ada,
		"{"+ada+"}", ada,
		`{"status":"ok","data":{"person":`+ada+`}}`, ada,
		`{"type":"function","function":{"name":"save","arguments":"{\"name\":\"Ada\",\"age\":36}"}}`, ada,
		`{"error":`+ada+`}`, refuse,
		`{"data":`+ada+`,"warning":"guessed"}`, refuse,
		"I cannot read the file. An example would be "+ada, refuse,
		ada+"\n"+`{"name":"Bo`, refuse,
		ada+"\n{", refuse,
		ada+"\n"+`{"name":"Bob","age":"old"}`, refuse,
		ada+"<think>but", refuse,
		`{"name":"Ada"}, "age": 36}`, refuse,
		`{"name":"Ada"}, age: 36}`, refuse,
		`"mother": `+ada+`, "na`, refuse,
		`{"result": `+ada, refuse,
		`{result: `+ada, refuse,
		"{\n  result:\n  "+ada, refuse,
		`[`+ada+`, {"na`, refuse,
		`[`+ada, refuse,
		`{"name":"Ada", ...}`, refuse,
		`{"name":"Ada" /* rest of the fields omitted */}`, refuse,
		`{"name":"Ada","age":36 /* no more than that, per the page */}`, ada,
		`{"name":"Ada","age":}`, refuse,
		`{"name":"Ada, "age":36}`, refuse,
		`{"name":"Ada","age":null,"age":36}`, refuse,
		`{"name":"Ada" "age":36}`, ada,
		`{"age":36 "name":"Ada"}`, `{"age":36,"name":"Ada"}`,
		"{name: Ada\nage: 36}", ada,
		`{name: Ada age: 36}`, refuse,
		`{name: Lovelace, Ada, age: 36}`, refuse,
		`{"name":"Ada","age":"N/A"}`, `{"name":"Ada"}`,
		"{\"name\":\"A\xffa\"}", refuse,
	)
}

func TestDecisions(t *testing.T) {
	expect(t, person,
		`{"name":"Ada","age":36,"note":"a guess"}`, refuse,
		ada+"\nCorrection: "+bob, refuse,
		ada+"\nSorry: "+`{"age":37}`, refuse,
		ada+"\nActually, she is 37.", refuse,
		`{"name":"Ada","age":36`, refuse,
		"```json\n{\"name\":\"Ada\"\n```", refuse,
	)
	expectMember(t, `{"type":"boolean"}`, `"yes"`, `true`, `"Nein"`, `false`, `TRUE`, `true`, `1`, refuse, `"y"`,
		refuse, `""`, refuse)
	expectMember(t, `{"type":"string","format":"date"}`,
		`"9.4.2031"`, `"2031-04-09"`, `"9. März 2031"`, `"2031-03-09"`, `"April 9th, 2031"`, `"2031-04-09"`,
		`"Mittwoch, den 9. April 2031"`, `"2031-04-09"`, `"2031/04/09"`, `"2031-04-09"`, `"25/04/2031"`, `"2031-04-25"`,
		`"04/09/2031"`, refuse, `"9.4.31"`, refuse,
		`"31.02.2031"`, refuse, `"9.-11. April 2031"`, refuse, `"April 9-11, 2031"`, refuse, `"April 2031"`, refuse,
		`"2031-04-09T10:00:00Z"`, refuse)
	expectMember(t, `{"type":"string","format":"date-time"}`, `"2031-04-09 10:00:00z"`, `"2031-04-09T10:00:00Z"`,
		`"2031-04-09T10:00:00"`, refuse)
}

func TestStrings(t *testing.T) {
	expectMember(t, `{"type":"string"}`,
		`"He said "yes", "no" and left"`, `"He said \"yes\", \"no\" and left"`,
		`""Blue" is a name"`, `"\"Blue\" is a name"`,
		`"a 27""`, `"a 27\""`,
		`"<a href="x.html">y</a>"`, `"<a href=\"x.html\">y</a>"`,
		`'the dogs' bowls'`, `"the dogs' bowls"`,
		`'rock 'n' roll'`, `"rock 'n' roll"`,
		`„Das „Nordlicht“ kommt“`, `"Das „Nordlicht“ kommt"`,
		`‘it’s so’`, `"it’s so"`,
		`"C:\users\me"`, `"C:\\users\\me"`,
		`https://a.example/x#y`, `"https://a.example/x#y"`,
		`10:30`, `"10:30"`, `00420`, `"00420"`, `["one"]`, `"one"`,
		`"C:\new\dir"`, refuse, `"caf\xe9"`, refuse, `"a" + "b"`, refuse, `"a" or "b"`, refuse, `"""a"""`, refuse,
		`"use {"a": "b"} here"`, refuse, `true`, refuse, `None`, refuse, `...`, refuse, `<name>`, refuse, `N/A`, refuse,
		`[]`, refuse,
	)
	expectMember(t, `{"enum":["A+","A-","none","in_transit",null]}`,
		`"a-"`, `"A-"`, `"A"`, refuse, `"None"`, `"none"`, `"N/A"`, `null`, `"IN-TRANSIT"`, `"in_transit"`, `"transit"`,
		refuse)
}

func TestNumbers(t *testing.T) {
	expectMember(t, `{"type":"number"}`,
		`"1.234.567"`, `1234567`, `"1'234.50"`, `1234.50`, `"1234,567"`, `1234.567`, `"0,125"`, `0.125`, `"12,- €"`,
		`12.00`,
		`"−5"`, `-5`, `"-$5.50"`, `-5.50`, `"EUR 7"`, `7`, `.5`, `0.5`, `+5`, `5`, `19,95`, `19.95`, `1_000`, `1000`,
		`"1e3"`, `1e3`,
		`"12.345"`, refuse, `"$1,234"`, refuse, `"1,23,4"`, refuse, `"1.2.3"`, refuse, `"5k"`, refuse, `"12 kg"`,
		refuse, `"~5"`, refuse,
		`"(5)"`, refuse, `(5)`, refuse, `1/2`, refuse, `0x10`, refuse, `010`, refuse, `100 200`, refuse, `""`, refuse,
		`"€"`, refuse,
		`Infinity`, refuse, `true`, refuse, `1e9999999`, refuse, `"1e9999999"`, refuse, `1e309`, refuse,
	)
	expectMember(t, `{"type":"integer","format":"int64"}`,
		`1e2`, `100`, `-0`, `0`, `"12.0"`, `12`, `"1.000"`, refuse, `9223372036854775808`, refuse, `1e-9999999`, refuse)
	expectMember(t, `{"anyOf":[{"type":"integer"},{"type":"boolean"},{"type":"null"}]}`,
		`"5"`, `5`, `5.0`, `5`, `"true"`, `true`, `"n/a"`, `null`, `NaN`, `null`, `"x"`, refuse)
}

func TestQuotationsInAList(t *testing.T) {
	expectMember(t, `{"type":"array","items":{"type":"string"}}`,
		`["Filme »Eis", »Sand" im Kino", "Fest"]`, `["Filme »Eis\", »Sand\" im Kino","Fest"]`,
		`["Chor „Ton" „Takt" singt"]`, `["Chor „Ton\" „Takt\" singt"]`,
		`["Chor „Ton“", „Takt“]`, `["Chor „Ton“","Takt"]`,
		`[Buch »Salz, Brot«, Lesung (Saal 1, oben), Ada's Fest]`,
		`["Buch »Salz, Brot«","Lesung (Saal 1, oben)","Ada's Fest"]`,
		`[Kurs “Wind, Wetter”, Kurs ‚Ebbe, Flut‘]`, `["Kurs “Wind, Wetter”","Kurs ‚Ebbe, Flut‘"]`,
		`[Vortrag „Wasser, Torf, Rundgang]`, refuse,
		`[Vortrag „Wasser, Torf", Rundgang]`, refuse,
		`[„Moor“ und „Heide“, Wald]`, refuse,
	)
}

func TestLists(t *testing.T) {
	both := "[" + ada + "," + bob + "]"
	expect(t, `{"type":"array","items":`+person+`}`,
		ada+",\n"+bob, both,
		"1. "+ada+"\n2. "+bob, both,
		"```json\n"+ada+"\n```\n```json\n"+bob+"\n```", both,
		ada+"\n"+ada, "["+ada+","+ada+"]",
		"```json\n[]\n```", `[]`,
		"Nobody is named, so the result is [].", `[]`,
		`{"people":`+both+`,"count":2}`, both,
		`{"people":`+both+`,"count":9}`, refuse,
		`{"errors":[]}`, refuse, `{}`, refuse, `null`, refuse,
		ada+" or "+bob, refuse,
		ada+"\n"+bob+",", refuse,
		ada+"\n"+bob+"\n...", refuse,
		ada+"\n"+`{"age":3}`, refuse,
		"["+ada+"]\n"+bob, refuse,
		"[]\n"+`[{"age":3}]`, refuse,
		"- [ ] read the file", refuse,
	)
	expect(t, `{"type":"array","items":{"type":"string"}}`,
		`See [1] and [2, 3]: ["a"]`, `["a"]`,
		`List: ["„", 5]`, `["„","5"]`,
		`[tide, dock]`, `["tide","dock"]`,
		`["Er sagte „gut", aber nein", "b"]`, `["Er sagte „gut\", aber nein","b"]`,
		`I found nothing [1].`, refuse, `I found nothing [1, 2].`, refuse, `[No results found]`, refuse,
		`"I cannot help"`, refuse,
		`["a",,"b"]`, refuse, `["a,"b"]`, refuse, `["a"], "b"]`, refuse, `["a", etc.]`, refuse, `["a", "..."]`,
		`["a","..."]`,
	)
	expect(t, `{"type":"array","items":{"type":"array","items":{"type":"integer"}}}`, `[[1,2],[3`, refuse, `[[1,000]]`,
		refuse, `[(1,2)]`, `[[1,2]]`)
	expectMember(t, `{"type":"array","items":{"type":"string"}}`,
		`"a, b"`, refuse, `""`, refuse, `"none"`, refuse, `null`, refuse, `"[\"a\", \"b"`, refuse, `"['a']"`, `["a"]`,
		`('a',)`, `["a"]`)
}

func TestScalarAnswers(t *testing.T) {
	expect(t, `{"enum":["low","high"]}`, "<think>low?</think>\nHigh", `"high"`, `{"level":"low"}`, `"low"`, "not high",
		refuse)
	expect(t, `{"type":"string"}`, "```json\n\"a [1] {b}\"\n```", `"a [1] {b}"`, "I cannot help.", refuse)
}

func TestOpenObjects(t *testing.T) {
	open := strings.Replace(person, `,"additionalProperties":false`, "", 1)
	expect(t, open, `{"name":"Ada","Age":"x"}`, `{"name":"Ada","Age":"x"}`, `{"Name":"Ada","x":1}`,
		`{"name":"Ada","x":1}`, `{"result":`+ada+`}`, ada)
	expect(t, `{"properties":{"größe":{"enum":["süß"]}},"required":["größe"]}`, `{"gro\u0308ße":"su\u0308ß"}`,
		`{"größe":"süß"}`)
	const typed = `{"properties":{"type":{"type":"string"}},"type":"object"}`
	expect(t, typed, typed, refuse)
}

func TestOtherModelsHabits(t *testing.T) {
	expect(t, person,
		"<|channel|>analysis<|message|>"+bob+"<|end|><|start|>assistant<|channel|>final<|message|>"+ada, ada,
		"<|channel|>analysis<|message|>maybe "+bob+" but", refuse,
		"<|begin_of_thought|>"+bob+"<|end_of_thought|>"+ada+"<|end|>", ada,
		"<seed:think>"+bob+" hmm", refuse,
		"Here:\n> {\n> \"name\": \"Ada\",\n> \"age\": 36\n> }", ada,
		"{&quot;name&quot;:&quot;Ada&quot;,&quot;age&quot;:36}", ada,
		`{\n  "name": "Ada",\n  "age": 36\n}`, ada,
		`{"name" => "Ada", "age" => 36}`, ada,
		`{name = "Ada", age = 36}`, ada,
		`{name": "Ada", "age": 36}`, ada,
		`{u'name': u'Ada', u'age': 36}`, ada,
		`{"name": »Ada«, "age": "３６"}`, ada,
		`{"na\_me": "a\_b"}`, `{"name":"a_b"}`,
		`{"name": "C:\_tmp"}`, `{"name":"C:\\_tmp"}`,
		`{"name": "D:\data\_tmp"}`, refuse,
		`{"name": not found}`, refuse, `{"name": TBD}`, refuse, `{"name": $name}`, refuse, `{"name": Ada or Bob}`,
		refuse,
		`{"name":"Ada","age":"–"}`, `{"name":"Ada"}`,
	)
	expectMember(t, `{"type":"array","items":{"type":"string"}}`,
		`["a", and 3 more]`, refuse, `["a", und weitere]`, refuse, "[\"a\" // 3 other items\n]", refuse, `"a und b"`,
		refuse, `"keine"`, refuse, `"-"`, refuse)
	expectMember(t, `{"enum":["high","low"]}`, `"High."`, `"high"`, `"**low**"`, `"low"`, `"high?"`, refuse)
	expect(t, `{"type":"object","properties":{"name":{"type":"string"}}}`, `{"error":"cannot read"}`, refuse)
}

func TestProseThatTakesTheAnswerBack(t *testing.T) {
	expect(t, person,
		"For example: "+bob+"\nI could not find the person.", refuse,
		"A sample with dummy data: "+bob, refuse,
		"Hier ein fiktives Beispiel: "+bob, refuse,
		bob+"\nNote: these values are made up.", refuse,
		ada+"\nNote: the age is actually 37.", refuse,
		ada+"\nDas Alter ist falsch, richtig ist 37.", refuse,
		ada+"\nLet me know if any correction is needed.", ada,
		ada+"\nBei Bedarf nehme ich eine Korrektur vor.", ada,
		ada+"\nI could not find an example of a phone number.", ada,
	)
}

func TestLimitsAreAdjustable(t *testing.T) {
	limited := func(l validate.Limits) *validate.Schema {
		s, err := compile(t, `{}`).WithLimits(l)
		require.NoError(t, err)
		return s
	}
	nest := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for _, prose := range []string{"", "Here: "} { // The strict parser, and the repairing one.
		for _, depth := range []int{3, 1000} {
			s := limited(validate.Limits{MaxDepth: depth})
			_, err := reply.Parse(prose+nest(depth), s)
			require.NoError(t, err)
			_, err = reply.Parse(prose+nest(depth+1), s)
			require.ErrorContains(t, err, "nest more than")
			require.NoError(t, s.Validate([]byte(nest(depth))))
			require.ErrorContains(t, s.Validate([]byte(nest(depth+1))), "nest more than")
		}
	}
	s, large := limited(validate.Limits{MaxBytes: 1000}), "["+strings.Repeat("[1],", 1000)+"1]"
	require.ErrorContains(t, s.Validate([]byte(large)), "larger than 1000 bytes")
	allocations := testing.AllocsPerRun(3, func() {
		if _, err := reply.Parse(large, s); err == nil {
			t.Error("a reply past MaxBytes was read")
		}
	})
	assert.Less(t, allocations, 20.0, "it is refused before any of it is parsed")
	_, err := s.WithLimits(validate.Limits{MaxDepth: -1})
	assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
}

func TestOneBadFieldKeepsTheOthers(t *testing.T) {
	s := compile(t, `{"properties":{"a":{"type":"number"},"b":{"type":"integer"},"c":{"type":"string"},"d":{}},"required":["d"]}`)
	const text = `Here: {a: "1,234", b: "7", c: "x", c: "y"}`
	res, err := reply.Parse(text, s)
	assert.Equal(t, assay.KindInvalidResponse, assay.KindOf(err))
	problems, _ := errors.AsType[validate.Problems](err)
	require.Len(t, problems, 3)
	assert.Equal(t, []string{"/a", "/c", "/d"}, []string{problems[0].Path, problems[1].Path, problems[2].Path})
	assert.Equal(t, `{"a":"1,234","b":7,"c":"x"}`, string(res.JSON))
	assert.Equal(t, []reply.Repair{{Kind: "surrounding_text"}, {Kind: "unquoted"}, {Kind: "scalar_type", Path: "/b"}},
		res.Repairs)

	partial, err := reply.Partial(text, s)
	require.NoError(t, err)
	assert.Equal(t, res, partial)

	partial, err = reply.Partial(`{"b": 7, "c": "x`, s)
	assert.Equal(t, assay.KindTruncated, assay.KindOf(err))
	assert.Nil(t, partial.JSON)

	_, err = reply.Parse(text, nil)
	assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
}
