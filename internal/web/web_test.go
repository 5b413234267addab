package web_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/web"
)

func anybody(*http.Request) (string, string, error) { return "ada", "north", nil }

func newApp(t *testing.T, auth web.Authenticator) *web.App {
	app, err := web.New(auth, web.Options{MaxBody: 64})
	require.NoError(t, err)
	echo := func(w http.ResponseWriter, r *http.Request) error {
		_, err := fmt.Fprint(w, web.Base(r), " ", r.PathValue("id"), " ", web.Who(r))
		return err
	}
	app.Handle("GET /{$}", echo)
	app.Handle("GET /things/{id}", echo)
	app.Handle("POST /api/things", func(w http.ResponseWriter, r *http.Request) error {
		var in struct{ N int }
		if err := web.Decode(r, &in); err != nil {
			return err
		}
		return web.JSON(w, http.StatusOK, in)
	})
	return app
}

func send(h http.Handler, route, body string, headers ...string) *httptest.ResponseRecorder {
	method, target, _ := strings.Cut(route, " ")
	r, w := httptest.NewRequest(method, target, strings.NewReader(body)), httptest.NewRecorder()
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	h.ServeHTTP(w, r)
	return w
}

func TestAnyPrefix(t *testing.T) {
	app := newApp(t, anybody)
	mux := func(pattern string, h http.Handler) http.Handler {
		m := http.NewServeMux()
		m.Handle(pattern, h)
		return m
	}
	for name, h := range map[string]http.Handler{
		"stripped":            http.StripPrefix("/a/b", app),
		"stripped with slash": mux("/a/b/", http.StripPrefix("/a/b/", app)),
		"stripped in a mux":   mux("/a/b/", http.StripPrefix("/a/b", app)),
		"subtree":             mux("/a/b/", app),
		"wildcards":           mux("GET /{team}/b/{rest...}", app),
		"nested":              mux("/a/", http.StripPrefix("/a", mux("/b/", http.StripPrefix("/b", app)))),
	} {
		assert.Equal(t, "./  {ada north}", send(h, "GET /a/b/", "").Body.String(), name)
		assert.Equal(t, "../ x//y {ada north}", send(h, "GET /a/b/things/x%2F%2Fy", "").Body.String(), name)
		assert.Equal(t, 200, send(h, "GET /a/b/static/web.css", "").Code, name)
	}
	assert.Equal(t, "./b/?q=1", send(http.StripPrefix("/a/b", app), "GET /a/b?q=1", "").Header().Get("Location"))
	assert.Equal(t, 404, send(http.StripPrefix("/a/b", app), "GET /a/b/things//x", "").Code)
}

func TestAuthentication(t *testing.T) {
	_, err := web.New(nil, web.Options{})
	assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
	for status, auth := range map[int]web.Authenticator{
		401: func(*http.Request) (string, string, error) { return "ada", "", errors.New("wrong password hunter2") },
		503: func(*http.Request) (string, string, error) {
			return "", "", assay.Errorf(assay.KindUnavailable, "hunter2")
		},
		500: func(*http.Request) (string, string, error) { panic("hunter2") },
	} {
		w := send(newApp(t, auth), "GET /", "", "Accept", "text/html")
		assert.Equal(t, status, w.Code)
		assert.NotContains(t, w.Body.String(), "hunter2")
		assert.Contains(t, w.Header().Get("Content-Security-Policy"), "default-src 'none'")
	}
}

func TestLogin(t *testing.T) {
	login := web.NewLogin("ada", "north")
	h := login.Wrap(newApp(t, login.Authenticate))
	assert.Equal(t, 401, send(h, "GET /", "").Code)
	assert.Equal(t, 401, send(h, "GET "+web.NewLogin("ada", "").Link("/"), "").Code)
	assert.Equal(t, 200, send(h, "GET /", "", "Authorization", "bearer "+login.Token()).Code)

	w := send(h, "GET "+login.Link("/things/7")+"&q=1", "")
	next, err := (&url.URL{Path: "/things/7"}).Parse(w.Header().Get("Location"))
	require.NoError(t, err)
	assert.Equal(t, "/things/7?q=1", next.String())
	cookie, attributes, _ := strings.Cut(w.Header().Get("Set-Cookie"), ";")
	assert.Contains(t, attributes, "HttpOnly")
	assert.Equal(t, "../ 7 {ada north}", send(h, "GET /things/7", "", "Cookie", cookie).Body.String())
}

func TestWrites(t *testing.T) {
	app := newApp(t, anybody)
	for body, status := range map[string]int{
		`{"N": 1}`: 200, ``: 200, `{"N": "1"}`: 400, `{"M": 1}`: 400, `{"N": 1} {}`: 400, `{"N": 1`: 400,
		strings.Repeat(" ", 65): 413,
	} {
		assert.Equal(t, status, send(app, "POST /api/things", body).Code, body)
	}
	assert.Equal(t, 200, send(app, "POST /api/things", "", "Sec-Fetch-Site", "same-origin").Code)
	assert.Equal(t, 403, send(app, "POST /api/things", "", "Sec-Fetch-Site", "same-site").Code)
	assert.Equal(t, 403, send(app, "POST /api/things", "", "Origin", "https://other.example").Code)
	w := send(app, "GET /api/things", "", "Accept", "text/html")
	assert.Equal(t, []any{405, "POST", "application/problem+json"},
		[]any{w.Code, w.Header().Get("Allow"), w.Header().Get("Content-Type")})
}

func TestLimitSaysWhenToRetry(t *testing.T) {
	app := newApp(t, anybody)
	app.Handle("GET /api/busy", func(http.ResponseWriter, *http.Request) error {
		return &assay.Error{
			Kind: assay.KindRateLimit, RetryAfter: 1500 * time.Millisecond, Err: errors.New("too many runs"),
		}
	})
	w := send(app, "GET /api/busy", "")
	assert.Equal(t, "2", w.Header().Get("Retry-After"))
	assert.JSONEq(t, `{"type": "about:blank", "title": "Too Many Requests", "status": 429, "kind": "rate_limit", "detail": "too many runs"}`,
		w.Body.String())
}

func TestStream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app, polls := newApp(t, anybody), 0
		app.Handle("GET /api/events", func(w http.ResponseWriter, r *http.Request) error {
			return web.Stream(w, r, "n", 10*time.Second, func(context.Context) (any, bool, error) {
				polls++
				return polls / 4, polls == 4, nil
			})
		})
		assert.Equal(t, "retry: 1000\nevent: n\ndata: 0\n\n: alive\n\nevent: n\ndata: 1\n\nevent: end\ndata: {}\n\n",
			send(app, "GET /api/events", "").Body.String())

		start := time.Now()
		send(app, "GET /api/events", "")
		assert.Equal(t, 5*time.Minute, time.Since(start), "a stream ends, so that its user is checked again")
	})
}

func TestABodyIsNotReadPastItsLimit(t *testing.T) {
	body, w := strings.NewReader(strings.Repeat(" ", 1<<20)), httptest.NewRecorder()
	r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/api/things", body)
	r.Header.Set("Content-Type", "application/json")
	newApp(t, anybody).ServeHTTP(w, r)
	assert.Equal(t, http.StatusRequestEntityTooLarge, w.Code)
	assert.Greater(t, body.Len(), 1_000_000)
}
