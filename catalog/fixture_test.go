package catalog_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/internal/dev/standin"
	"github.com/assay/assay/job"
)

const testCategory = `
name: projects
groups: [{name: more, display: list}]
fields:
  - {name: name, extract: The title, rules: {pattern: 'name is (\w+)', confidence: 0.8}}
  - {name: host, extract: The university, entity: organization}
  - {name: city, extract: Its town, depends_on: host}
  - {name: lead, extract: The head, group: more}
`

const testPage = "name is Moorlicht; host is Universität Grünfeld; city is Grünfeld; lead is Ada Rehberg?"

// fakeModel is the stand-in, with a fault that can be set and a log of its calls.
type fakeModel struct {
	mu    sync.Mutex
	fault assay.Kind
	times []time.Time
	asked []string
}

func (m *fakeModel) Generate(ctx context.Context, req *assay.Request) (*assay.Response, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.times, m.asked = append(m.times, time.Now()), append(m.asked, standin.Asked(req)...)
	if m.fault != "" {
		return nil, assay.Errorf(m.fault, "injected")
	}
	return standin.Read(ctx, req)
}

func (m *fakeModel) fail(kind assay.Kind) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.fault = kind
}

// take returns the times and the fields of the calls since it was last called.
func (m *fakeModel) take() (times []time.Time, asked []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	times, asked, m.times, m.asked = m.times, m.asked, nil, nil
	return times, asked
}

// fixture is a working catalog with one source, on a fake clock.
type fixture struct {
	*catalog.Catalog
	t     *testing.T
	store assay.Store
	model fakeModel
	pages sync.Map // the text of each host; any other is gone
	id    string
	stop  func()
}

func withFixture(t *testing.T, adjust func(*catalog.Options), test func(*testing.T, *fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{t: t, store: memory.NewStore()}
		f.pages.Store("a.example", testPage)
		f.start(adjust)
		defer func() { f.stop() }()
		must(f.SaveCategory(t.Context(), "ada", must(catalog.ParseCategory([]byte(testCategory)))))
		f.id = must(f.AddSource(t.Context(), "ada", "projects", "a.example")).ID
		test(t, f)
	})
}

// start opens the store as a new process would.
func (f *fixture) start(adjust func(*catalog.Options)) {
	opts := &catalog.Options{
		Models: []chain.Model{{Name: "first", Provider: &f.model, Price: &chain.Price{Input: 1, Output: 2}}},
		Crawl:  crawl.Options{Fetcher: f.fetch, IgnoreRobots: true, Delay: -1},
		Jobs:   job.Options{Poll: time.Minute},
	}
	if adjust != nil {
		adjust(opts)
	}
	c := must(catalog.New(f.store, opts))
	ctx, cancel := context.WithCancel(f.t.Context())
	stopped := make(chan error)
	go func() { stopped <- c.Run(ctx) }()
	f.Catalog, f.stop = c, func() { cancel(); require.NoError(f.t, <-stopped) }
}

func (f *fixture) fetch(r *http.Request) (*http.Response, error) {
	resp := &http.Response{
		StatusCode: http.StatusGone, Header: http.Header{"Content-Type": {"text/plain; charset=utf-8"}},
		Body: http.NoBody, Request: r,
	}
	if text, ok := f.pages.Load(r.URL.Host); ok {
		resp.StatusCode, resp.Body = http.StatusOK, io.NopCloser(strings.NewReader(text.(string)))
	}
	return resp, nil
}

// addSites adds n more sources with the same page.
func (f *fixture) addSites(n int) (ids []string) {
	for i := range n {
		host := fmt.Sprintf("s%d.example", i)
		f.pages.Store(host, testPage)
		ids = append(ids, must(f.AddSource(f.t.Context(), "ada", "projects", host)).ID)
	}
	return ids
}

func (f *fixture) run() catalog.Report {
	r := must(f.Wait(f.t.Context(), must(f.Start(f.t.Context(), "ada", nil)).ID, nil))
	synctest.Wait()
	return r
}

func (f *fixture) field(name string) catalog.Extraction {
	for _, x := range must(f.Profile(f.t.Context(), f.id)).Fields {
		if x.Field == name {
			return x
		}
	}
	return catalog.Extraction{}
}

func (f *fixture) edit(name, value string) catalog.Extraction {
	d := catalog.Decision{Action: catalog.Edit, Value: must(json.Marshal(value))}
	return must(f.Decide(f.t.Context(), "ada", f.id, name, f.field(name).Revision, d))
}

func (f *fixture) source() catalog.Source { return must(f.Source(f.t.Context(), f.id)) }

func (f *fixture) published() catalog.Published {
	return must(f.PublishedProfile(f.t.Context(), f.id))
}

func all[T any](seq iter.Seq2[T, error]) (items []T) {
	for item, err := range seq {
		items = append(items, must(item, err))
	}
	return items
}
