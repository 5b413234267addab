// Package compat_test holds the code to what has been released: the databases in
// testdata/stored, and the routes in testdata/routes.txt.
package compat_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
)

var record = flag.String("record", "", "write today's databases to testdata/stored/`NAME`")

const (
	stored  = "testdata/stored"
	century = 100 * 365 * 24 * time.Hour
	poll    = 10 * time.Millisecond
)

// An area is one package's share of a database. All its data is invented.
type area struct {
	name string
	// write leaves finished and unfinished work behind.
	write func(*host)
	// view returns what the public API shows of it.
	view func(*host) map[string]any
	// carryOn finishes the work.
	carryOn func(*host)
}

var areas = []area{
	jobArea, chainArea, budgetArea, walkArea, flowArea, lifecycleArea, temporalArea, catalogArea, reviewArea,
}

// host is a program that has a store.
type host struct {
	*testing.T
	*require.Assertions
	ctx   context.Context
	store assay.Store
}

func newHost(t *testing.T, store assay.Store) *host {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	return &host{t, require.New(t), ctx, store}
}

// work runs a worker until stop is called or the test ends.
func (h *host) work(run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(h.ctx)
	done := make(chan error, 1)
	go func() { done <- run(ctx) }()
	stop = sync.OnceFunc(func() { cancel(); h.NoError(<-done) })
	h.Cleanup(stop)
	return stop
}

func (h *host) until(what string, holds func() bool) {
	for ; !holds(); time.Sleep(poll) {
		h.NoError(h.ctx.Err(), "waiting until %s", what)
	}
}

// records lists a kind. An area that the first release lacked finds none in its databases.
func (h *host) records(kind string) []assay.Record {
	return all(h.store.List(h.ctx, assay.Query{Kind: kind}))
}

// keep lets the present records of a kind outlast their expiry, so that they can be read on any day.
func (h *host) keep(kind string) {
	records := h.records(kind)
	h.NotEmpty(records, kind)
	for _, rec := range records {
		rec.Expires = time.Now().Add(century)
		h.NoError(h.store.Commit(h.ctx, assay.Write{Record: rec, If: assay.IfAny}))
	}
}

// dying returns a host whose process seems to die at the first write that matches.
func (h *host) dying(at func(assay.Write) bool) *host {
	doomed := *h
	doomed.store = failingStore{h.store, at}
	return &doomed
}

type failingStore struct {
	assay.Store
	at func(assay.Write) bool
}

func (s failingStore) Commit(ctx context.Context, writes ...assay.Write) error {
	for _, w := range writes {
		if s.at(w) {
			return assay.Errorf(assay.KindUnavailable, "the process has died")
		}
	}
	return s.Store.Commit(ctx, writes...)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func all[T any](seq iter.Seq2[T, error]) (items []T) {
	for item, err := range seq {
		items = append(items, must(item, err))
	}
	return items
}

func views(h *host) (decoded any) {
	byArea := map[string]any{}
	for _, a := range areas {
		byArea[a.name] = a.view(h)
	}
	h.NoError(json.Unmarshal(must(json.Marshal(byArea)), &decoded))
	return decoded
}

// holds checks that got has all of want. A later release may show more members.
func holds(t *testing.T, path string, want, got any) {
	switch want := want.(type) {
	case map[string]any:
		members, _ := got.(map[string]any)
		for name, v := range want {
			holds(t, path+"/"+name, v, members[name])
		}
	case []any:
		items, _ := got.([]any)
		require.Len(t, items, len(want), path)
		for i, v := range want {
			holds(t, fmt.Sprint(path, "/", i), v, items[i])
		}
	default:
		if then, err := time.Parse(time.RFC3339, fmt.Sprint(want)); err == nil { // The zone is the machine's.
			now, _ := time.Parse(time.RFC3339, fmt.Sprint(got))
			want, got = then.UTC(), now.UTC()
		}
		assert.Equal(t, want, got, path)
	}
}

func TestRecord(t *testing.T) {
	if *record == "" {
		t.Skip("-record NAME writes new databases")
	}
	dir := filepath.Join(stored, *record)
	require.NoError(t, os.Mkdir(dir, 0o755), "released databases are never rewritten")
	for _, e := range engines {
		db := e.open(t, nil)
		for _, a := range areas {
			require.True(t, t.Run(e.name+"/"+a.name, func(t *testing.T) { a.write(newHost(t, db.store)) }))
		}
		db.expireCaches(t)
		seen := must(json.MarshalIndent(views(newHost(t, db.store)), "", " "))
		writeGzip(t, filepath.Join(dir, e.name+".json.gz"), seen)
		writeGzip(t, filepath.Join(dir, e.file), db.dump())
	}
}

func TestReleasedDatabasesOpenWholeAndCarryOn(t *testing.T) {
	releases := must(os.ReadDir(stored))
	require.NotEmpty(t, releases)
	for _, release := range releases {
		for _, e := range engines {
			t.Run(release.Name()+"/"+e.name, func(t *testing.T) {
				dir := filepath.Join(stored, release.Name())
				db := e.open(t, readGzip(t, filepath.Join(dir, e.file)))
				if release == releases[len(releases)-1] {
					assert.Subset(t, db.kinds(t), kindsInCode(t),
						"a new kind of record needs new databases: see -record")
				}
				var want any
				require.NoError(t, json.Unmarshal(readGzip(t, filepath.Join(dir, e.name+".json.gz")), &want))
				holds(t, "", want, views(newHost(t, db.store)))
				for _, a := range areas {
					t.Run(a.name, func(t *testing.T) { a.carryOn(newHost(t, db.store)) })
				}
			})
		}
	}
}

// kindsInCode returns the kind of each table that the library declares.
func kindsInCode(t *testing.T) []string {
	kinds := []string{"flow.mail.local", "flow.mail.temporal.assay"} // Their names are computed.
	table, root := regexp.MustCompile(`record\.Table\[.*\]\{\s*Kind: +"([a-z_.]+[a-z])"`), os.DirFS("../..")
	require.NoError(t, fs.WalkDir(root, ".", func(name string, d fs.DirEntry, err error) error {
		skipped := name == "examples" || name == ".git" || name == "internal/drill" || name == "internal/bench"
		if skipped && d.IsDir() { // In a worktree, .git is a file.
			return fs.SkipDir
		}
		if strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			for _, m := range table.FindAllSubmatch(must(fs.ReadFile(root, name)), -1) {
				kinds = append(kinds, string(m[1]))
			}
		}
		return err
	}))
	require.Contains(t, kinds, "dlq.entry")
	return kinds
}
