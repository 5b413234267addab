package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Nothing here judges a time: each side must do its work and pass its check.
func TestEverySideDoesItsWork(t *testing.T) {
	pages := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(pages, "a.html"), []byte("<h1>Invented</h1><p>A page.</p>"), 0o600))
	for _, r := range rows() {
		t.Run(r.name, func(t *testing.T) {
			ours, peer, err := r.open(input{pages: pages, dir: t.TempDir()})
			require.NoError(t, err)
			for _, p := range []*player{{name: "ours", side: ours}, {name: "peer", side: peer}} {
				if p.n = cmp.Or(r.n, 1); r.unit == "job" {
					p.n = 2 * workers
				}
				_, err := p.round(t.Context())
				assert.NoError(t, err)
			}
		})
	}
}

func TestASideThatSkipsItsWorkFails(t *testing.T) {
	want, _, _ := inventInvoice(500)
	idle := func(context.Context, int) error { return nil }
	for problem, s := range map[string]side{
		"nothing was timed": func(context.Context, *watch, int) error { return nil },
		"returned 0":        calls(1, func(context.Context, int) (int, error) { return 0, nil }),
		"not the invoice":   repeated(func() ([]byte, error) { return []byte("{}"), nil }, want.isJSON),
		"gave no text": converting([][]byte{nil}, func(context.Context, []byte) (string, error) {
			return "", nil
		}),
		"ran 0 times": working(t.TempDir(), true, func(context.Context, string, func(int)) (*queue, error) {
			return &queue{submit: idle, work: idle, close: func() error { return nil }}, nil
		}),
	} {
		_, err := (&player{side: s, n: 1}).round(t.Context())
		assert.ErrorContains(t, err, problem)
	}
}

// scripted returns a row whose sides report the given costs of a round of 1,000 units.
func scripted(oursTime time.Duration, oursAllocs uint64, err error) row {
	taking := func(d time.Duration, allocs uint64) side {
		return func(_ context.Context, w *watch, _ int) error {
			w.elapsed, w.allocs = d, allocs
			return nil
		}
	}
	return row{name: "scripted", n: 1000, ratio: 3, allocs: new(0.0), open: func(input) (ours, peer side, _ error) {
		return taking(oursTime, oursAllocs), taking(6*time.Second, 0), err
	}}
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct {
		row   row
		line  string
		fails bool
	}{
		{scripted(2*time.Second, 3, nil), `ok .* 2 ms +6 ms +3\.00×`, false},
		{scripted(3*time.Second, 0, nil), `MISSED .* 2\.00×`, true},
		{scripted(time.Second, 500, nil), `MISSED .* 6\.00×`, true},
		{scripted(0, 0, errors.New("broken")), `FAILED .* broken`, true},
		{scripted(0, 0, errNoData), `scripted +not measured`, false},
	} {
		var out strings.Builder
		err := report(t.Context(), []row{c.row}, "", &out, io.Discard)
		assert.Regexp(t, c.line, out.String())
		assert.Equal(t, c.fails, err != nil, c.line)
	}
}

func TestChoosingRows(t *testing.T) {
	chosen, err := choose(rows(), "retry, breaker")
	require.NoError(t, err)
	assert.Equal(t, "breaker-serial, breaker-parallel, retry", names(chosen))
	_, err = choose(rows(), "retry,nothing")
	assert.ErrorContains(t, err, `no row starts with "nothing"`)
}
