package assaytest

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/assay/assay"
)

// TestStore checks that a Store keeps the contract of [assay.Store], under
// concurrency too. open is called for each subtest. It may return the same
// store every time, and one that holds data: each subtest uses kinds of its own.
func TestStore(t *testing.T, open func(t *testing.T) assay.Store) {
	for _, c := range []struct {
		name string
		test func(storeTest)
	}{
		{"RoundTrip", storeTest.roundTrip},
		{"Conditions", storeTest.conditions},
		{"AllOrNothing", storeTest.allOrNothing},
		{"Expiry", storeTest.expiry},
		{"Limits", storeTest.limits},
		{"Queries", storeTest.queries},
		{"Prefixes", storeTest.prefixes},
		{"LongListing", storeTest.longListing},
		{"OneWinner", storeTest.oneWinner},
		{"Transfers", storeTest.transfers},
		{"ChecksSerialize", storeTest.checksSerialize},
	} {
		t.Run(c.name, func(t *testing.T) { c.test(storeTest{t, open(t), "test." + assay.NewVersion()}) })
	}
}

// storeTest is one subtest, with the kind that its records have.
type storeTest struct {
	*testing.T
	store assay.Store
	kind  string
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s storeTest) put(key string, value any, condition string) assay.Write {
	text, _ := json.Marshal(value) // The suite stores only numbers and strings.
	rec := assay.Record{Kind: s.kind, Key: key, Value: text, Version: assay.NewVersion()}
	return assay.Write{Record: rec, If: condition}
}

func (s storeTest) op(op assay.Op, key, condition string) assay.Write {
	return assay.Write{Op: op, Record: assay.Record{Kind: s.kind, Key: key}, If: condition}
}

// commit expects a commit to end with the given kind of error, or "" for none.
func (s storeTest) commit(what string, want assay.Kind, writes ...assay.Write) {
	s.Helper()
	if err := s.store.Commit(s.Context(), writes...); assay.KindOf(err) != want {
		s.Fatalf("%s: got error %v, want kind %q", what, err, want)
	}
}

// value returns a record's JSON, or "" if it is absent.
func (s storeTest) value(key string) string {
	s.Helper()
	r, err := s.store.Get(s.Context(), s.kind, key)
	if assay.KindOf(err) != assay.KindNotFound {
		must(s.T, err)
	}
	return string(r.Value)
}

func (s storeTest) roundTrip() {
	const value = `{"b": 1.0,  "a": "Größe \u0000 🙂", "big": 12345678901234567890}`
	w := s.put("Schlüssel/'\"%_ ", 0, assay.IfAbsent)
	w.Record.Value = json.RawMessage(value)
	w.Record.Labels = map[string]string{"a.b$": "ü\"", "empty": ""}
	w.Record.Time = time.Date(2020, 2, 3, 4, 5, 6, 7000, time.FixedZone("", 3600))
	w.Record.Expires = time.Now().Add(time.Hour).Truncate(time.Microsecond)
	s.commit("put", "", w, s.put("bare", 1, assay.IfAbsent))
	w.Record.Value[0] = 'X' // The store must have its own copy.

	got, err := s.store.Get(s.Context(), s.kind, w.Record.Key)
	must(s.T, err)
	equal(s.T, "names", []string{got.Kind, got.Key, got.Version}, []string{s.kind, w.Record.Key, w.Record.Version})
	equal(s.T, "value", string(got.Value), value)
	equal(s.T, "labels", got.Labels, w.Record.Labels)
	equal(s.T, "time", got.Time.UTC(), w.Record.Time.UTC())
	equal(s.T, "expiry", got.Expires.UTC(), w.Record.Expires.UTC())

	bare, err := s.store.Get(s.Context(), s.kind, "bare")
	must(s.T, err)
	equal(s.T, "zero time, expiry and labels stay so",
		bare.Time.IsZero() && bare.Expires.IsZero() && len(bare.Labels) == 0, true)
	equal(s.T, "a key in another case", s.value("BARE"), "")
	equal(s.T, "a key that cannot be stored", s.value("a\x00\xff"), "")
	_, err = s.store.Get(s.Context(), s.kind+"x", "bare")
	equal(s.T, "the key in another kind", assay.KindOf(err), assay.KindNotFound)
}

func (s storeTest) conditions() {
	first := s.put("k", 1, assay.IfAbsent)
	s.commit("no writes", "")
	s.commit("a version of an absent record", assay.KindConflict, s.put("k", 0, "other"))
	s.commit("check and delete of absent records", "",
		s.op(assay.OpCheck, "k", assay.IfAbsent), s.op(assay.OpDelete, "x", assay.IfAny))
	equal(s.T, "a record that was only checked", s.value("k"), "")
	s.commit("create", "", first)
	for _, condition := range []string{assay.IfAbsent, "other"} {
		remove, check := s.op(assay.OpDelete, "k", condition), s.op(assay.OpCheck, "k", condition)
		for _, w := range []assay.Write{s.put("k", 0, condition), remove, check} {
			s.commit(fmt.Sprintf("operation %d under %q", w.Op, condition), assay.KindConflict, w)
		}
	}
	s.commit("check", "", s.op(assay.OpCheck, "k", first.Record.Version))
	s.commit("update", "", s.put("k", 2, first.Record.Version))
	s.commit("a stale version", assay.KindConflict, s.put("k", 0, first.Record.Version))
	equal(s.T, "value", s.value("k"), "2")
	last := s.put("k", 3, assay.IfAny)
	s.commit("overwrite", "", last)
	s.commit("delete", "", s.op(assay.OpDelete, "k", last.Record.Version))
	equal(s.T, "a deleted record", s.value("k"), "")
	s.commit("create again", "", s.put("k", 4, assay.IfAbsent))
}

func (s storeTest) allOrNothing() {
	s.commit("create", "", s.put("a", 1, assay.IfAbsent), s.put("b", 1, assay.IfAbsent))
	s.commit("the last write conflicts", assay.KindConflict,
		s.put("a", 2, assay.IfAny), s.op(assay.OpDelete, "b", assay.IfAny),
		s.put("c", 2, assay.IfAbsent), s.put("d", 2, "other"))
	equal(s.T, "values", []string{s.value("a"), s.value("b"), s.value("c"), s.value("d")}, []string{"1", "1", "", ""})
}

func (s storeTest) expiry() {
	s.commit("a first commit", "", s.put("other", 1, assay.IfAbsent))
	w := s.put("k", 1, assay.IfAbsent)
	w.Record.Labels, w.Record.Expires = map[string]string{"l": "old"}, time.Now().Add(-time.Second)
	s.commit("put", "", w)
	equal(s.T, "Get", s.value("k"), "")
	s.expect(assay.Query{}, "other")
	s.expect(assay.Query{Labels: w.Record.Labels})
	s.commit("the expired version", assay.KindConflict, s.put("k", 2, w.Record.Version))
	s.commit("create over it", "", s.put("k", 3, assay.IfAbsent))
	s.expect(assay.Query{Labels: w.Record.Labels})
	equal(s.T, "Get", s.value("k"), "3")
}

func (s storeTest) limits() {
	many := make([]assay.Write, assay.MaxWrites+1)
	for i := range many {
		many[i] = s.put(fmt.Sprint(i), i, assay.IfAbsent)
	}
	s.commit("too many writes", assay.KindInvalidInput, many...)
	s.commit("one record twice", assay.KindInvalidInput, many[0], s.put("0", 1, assay.IfAny))
	s.commit("an empty key", assay.KindInvalidInput, s.put("", 1, assay.IfAny))
	s.commit("the most writes", "", many[:assay.MaxWrites]...)

	long := assay.NewVersion()
	for len(long) < assay.MaxKeyBytes {
		long += assay.NewVersion()
	}
	long = long[:assay.MaxKeyBytes]
	big := s.put(long, fmt.Sprintf("%1000000d", 1), assay.IfAbsent)
	big.Record.Labels = map[string]string{long: long}
	s.commit("long names and a large value", "", big)
	equal(s.T, "the large value is whole", s.value(long) == string(big.Record.Value), true)

	_, err := s.store.Count(s.Context(), assay.Query{Kind: s.kind, Prefix: "a", Labels: big.Record.Labels}, "")
	equal(s.T, "a query by both key and labels", assay.KindOf(err), assay.KindInvalidInput)
}
