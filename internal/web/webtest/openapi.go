// Package webtest holds an OpenAPI description and its handler together.
package webtest

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

// Spec is an OpenAPI 3.1 description under test.
type Spec struct {
	t        testing.TB
	doc      any
	mux      *http.ServeMux
	pointers map[string]string // From a route to its operation.

	mu        sync.Mutex
	compiler  *jsonschema.Compiler
	succeeded map[string]bool
}

// OpenAPI reads a description in YAML or JSON. It fails the test unless the
// description has exactly the routes whose path starts with prefix.
func OpenAPI(t testing.TB, description []byte, routes []string, prefix string) *Spec {
	t.Helper()
	s := &Spec{
		t: t, mux: http.NewServeMux(),
		pointers: map[string]string{}, compiler: jsonschema.NewCompiler(), succeeded: map[string]bool{},
	}
	require.NoError(t, yaml.Unmarshal(description, &s.doc))
	data, err := json.Marshal(s.doc)
	require.NoError(t, err, "quote the status codes")
	require.NoError(t, s.compiler.AddResource("mem://openapi", bytes.NewReader(data)))
	paths, _ := s.at("/paths")
	for path := range paths {
		for _, method := range []string{"get", "post", "put", "patch", "delete"} {
			if op, pointer := s.at("/paths/" + escape(path) + "/" + method); op != nil {
				route := strings.ToUpper(method) + " " + path
				s.pointers[route] = pointer
				s.mux.Handle(route, http.NotFoundHandler())
				assert.NotEmpty(t, op["operationId"], "%s has no operationId", route)
			}
		}
	}
	served := slices.DeleteFunc(slices.Clone(routes), func(route string) bool {
		return !strings.Contains(route, " "+prefix)
	})
	assert.ElementsMatch(t, served, slices.Collect(maps.Keys(s.pointers)),
		"the handler's routes (A) and the described ones (B)")
	return s
}

func escape(token string) string { return strings.NewReplacer("~", "~0", "/", "~1").Replace(token) }

// at returns the object at a JSON pointer and its own pointer, following references.
func (s *Spec) at(pointer string) (map[string]any, string) {
	node, _ := s.doc.(map[string]any)
	for _, token := range strings.Split(pointer, "/")[1:] {
		node, _ = node[strings.NewReplacer("~1", "/", "~0", "~").Replace(token)].(map[string]any)
	}
	if ref, ok := node["$ref"].(string); ok {
		return s.at(strings.TrimPrefix(ref, "#"))
	}
	return node, pointer
}

// Check wraps a handler, mounted at the root. The test fails if a described
// route gives a status, media type or JSON body that is not described, or
// accepts a JSON body that the description forbids.
func (s *Spec) Check(h http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, route := s.mux.Handler(r)
		op, ok := s.pointers[route]
		if !ok {
			h.ServeHTTP(w, r)
			return
		}
		request, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(request))
		rec := &recorder{ResponseWriter: w, status: http.StatusOK}
		h.ServeHTTP(rec, r)

		s.mu.Lock()
		defer s.mu.Unlock()
		response, pointer := s.at(op + "/responses/" + strconv.Itoa(rec.status))
		if response == nil && rec.status >= http.StatusBadRequest {
			response, pointer = s.at(op + "/responses/default")
		}
		if !assert.NotNil(s.t, response, "%s: status %d is not described", route, rec.status) {
			return
		}
		s.checkBody(route+" answer", pointer, w.Header(), rec.body.Bytes())
		if rec.status < http.StatusMultipleChoices {
			s.succeeded[route] = true
			_, pointer := s.at(op + "/requestBody")
			s.checkBody(route+" request", pointer, r.Header, request)
		}
	})
}

func (s *Spec) checkBody(what, pointer string, header http.Header, body []byte) {
	media, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	if len(body) == 0 || media == "" {
		return
	}
	content, pointer := s.at(pointer + "/content/" + escape(media))
	isJSON := media == "application/json" || media == "application/problem+json"
	if !assert.NotNil(s.t, content, "%s: %s is not described", what, media) || !isJSON {
		return
	}
	schema, err := s.compiler.Compile("mem://openapi#" + (&url.URL{Fragment: pointer + "/schema"}).EscapedFragment())
	var value any
	if assert.NoError(s.t, err, what) && assert.NoError(s.t, json.Unmarshal(body, &value), what) {
		if err := schema.Validate(value); err != nil {
			s.t.Errorf("%s: %#v\n%.600s", what, err, body)
		}
	}
}

// Untried returns the described routes that have not yet succeeded through [Spec.Check].
func (s *Spec) Untried() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.pointers)), func(route string) bool {
		return s.succeeded[route]
	})
}

type recorder struct {
	http.ResponseWriter
	status int
	body   bytes.Buffer
}

func (r *recorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (r *recorder) Write(p []byte) (int, error) {
	r.body.Write(p)
	return r.ResponseWriter.Write(p)
}

func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }
