package console

import (
	"cmp"
	"crypto/sha256"
	_ "embed" // For the description of the API.
	"encoding/hex"
	"errors"
	"html/template"
	"iter"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/flow"
	"github.com/assay/assay/internal/input/pattern"
	"github.com/assay/assay/internal/web"
)

// Options configures the handler. The zero value works.
type Options struct {
	// MaxBodyBytes limits the body of a request. Zero means 8 MiB.
	MaxBodyBytes int64
	// MaxSample is how many runs of each version an experiment compares, the newest
	// first. Zero means 10,000.
	MaxSample int
	// Poll is how often a followed run is read. Zero means 300 ms.
	Poll time.Duration
	// Language is "en" or "de", for a browser that asks for neither. Empty means "en".
	Language string
	// TrustedOrigins, such as "https://app.example", may write although they are not
	// the handler's own origin.
	TrustedOrigins []string
	// Logger receives the errors whose text is kept from the client. Nil discards them.
	Logger *slog.Logger
}

//go:embed openapi.yaml
var openAPI []byte

type server struct {
	engine *flow.Engine
	store  assay.Store
	opts   Options
	app    *web.App
	frame  *template.Template
	german german
}

// New returns the handler of the API and the pages, which works under any path
// prefix. It keeps drafts, audit marks and experiments in store, usually the
// engine's.
//
// authenticate is called for each request. An error or an empty user refuses it
// with 401, and the empty tenant means "default". A user may do everything within
// its tenant, and sees nothing of another.
func New(
	engine *flow.Engine, store assay.Store, authenticate func(*http.Request) (user, tenant string, err error),
	opts *Options,
) (http.Handler, error) {
	o := *cmp.Or(opts, &Options{})
	switch {
	case engine == nil || store == nil:
		return nil, invalidf("the console needs an engine and a store")
	case o.MaxSample < 0 || o.Poll < 0:
		return nil, invalidf("the options of the console cannot be negative")
	case o.Language != "" && o.Language != web.English && o.Language != web.German:
		return nil, invalidf(`the language %q is neither "en" nor "de"`, o.Language)
	}
	o.MaxSample, o.Poll = cmp.Or(o.MaxSample, 10_000), cmp.Or(o.Poll, 300*time.Millisecond)
	s := &server{engine: engine, store: store, opts: o}
	var err error
	if s.german, err = readGerman(); err != nil {
		return nil, err
	}
	if s.frame, err = web.Template(assets, nil, "page.html"); err != nil {
		return nil, err
	}
	s.app, err = web.New(authenticate, web.Options{
		Static: staticFiles(), MaxBody: o.MaxBodyBytes, TrustedOrigins: o.TrustedOrigins, Logger: o.Logger,
		ErrorPage: s.errorPage, Messages: s.german.messages,
	})
	if err != nil {
		return nil, err
	}
	s.routeAPI()
	s.routePages()
	return s.app, nil
}

func (s *server) routeAPI() {
	const workflow, run = " /api/workflows/{workflow}", " /api/runs/{run}"
	s.app.Public("GET /api/openapi.yaml", func(w http.ResponseWriter, _ *http.Request) error {
		w.Header().Set("Content-Type", "application/yaml")
		_, _ = w.Write(openAPI) // A failed write means that the client left.
		return nil
	})
	for pattern, answer := range map[string]func(*request) (any, error){
		"GET /api/types":      (*request).types,
		"GET /api/workflows":  (*request).workflows,
		"POST /api/workflows": (*request).create,

		"DELETE" + workflow:                             withDraft((*request).deleteWorkflow),
		"PUT" + workflow + "/archive":                   (*request).archive,
		"DELETE" + workflow + "/archive":                (*request).archive,
		"GET" + workflow + "/draft":                     withDraft((*request).getDraft),
		"PUT" + workflow + "/draft":                     (*request).replaceDraft,
		"DELETE" + workflow + "/draft":                  (*request).discardDraft,
		"POST" + workflow + "/draft/nodes":              (*request).addNode,
		"PUT" + workflow + "/draft/nodes/{node}":        (*request).setNode,
		"DELETE" + workflow + "/draft/nodes/{node}":     (*request).removeNode,
		"POST" + workflow + "/draft/edges":              withBody((*request).connect),
		"DELETE" + workflow + "/draft/edges":            (*request).disconnect,
		"PUT" + workflow + "/draft/variables/{name}":    withBody((*request).setVariable),
		"DELETE" + workflow + "/draft/variables/{name}": (*request).removeVariable,
		"POST" + workflow + "/draft/validate":           withDraft((*request).validate),
		"POST" + workflow + "/draft/runs":               (*request).try,
		"PUT" + workflow + "/secrets/{name}":            withBody((*request).setSecret),
		"DELETE" + workflow + "/secrets/{name}":         withDraft((*request).removeSecret),
		"GET" + workflow + "/diff":                      (*request).diff,
		"GET" + workflow + "/versions":                  withDraft((*request).versions),
		"POST" + workflow + "/versions":                 withDraft((*request).publish),
		"GET" + workflow + "/versions/{version}":        (*request).version,
		"PUT" + workflow + "/current":                   withBody((*request).activate),
		"POST" + workflow + "/runs":                     (*request).start,
		"GET" + workflow + "/experiment":                (*request).getExperiment,
		"PUT" + workflow + "/experiment":                withBody((*request).setExperiment),
		"DELETE" + workflow + "/experiment":             (*request).endExperiment,
		"POST" + workflow + "/experiment/promote":       withBody((*request).promote),

		"GET /api/runs":               (*request).runs,
		"GET" + run:                   (*request).getRun,
		"DELETE" + run:                (*request).deleteRun,
		"GET" + run + "/graph":        (*request).graph,
		"GET" + run + "/events":       (*request).follow,
		"GET" + run + "/steps":        (*request).steps,
		"GET" + run + "/step":         (*request).step,
		"GET" + run + "/signals":      (*request).untakenSignals,
		"POST" + run + "/signals":     withBody((*request).signal),
		"POST" + run + "/cancel":      (*request).cancel,
		"POST" + run + "/retry":       (*request).retry,
		"POST" + run + "/retry-items": (*request).retryItems,
		"GET" + run + "/session":      (*request).session,
		"POST" + run + "/tool-calls":  withBody((*request).callTool),
		"GET" + run + "/conversation": (*request).conversation,
		"PUT" + run + "/marks":        withBody((*request).mark),
		"DELETE" + run + "/marks":     (*request).unmark,
	} {
		s.handle(pattern, answer)
	}
}

// request is one call of the API, by a known user.
type request struct {
	*server
	*http.Request
	w      http.ResponseWriter
	tenant *flow.Tenant
	user   string
	// prefix starts the keys of the tenant's records.
	prefix string
	// workflow and run are from the path.
	workflow, run string
	// status, if set, replaces 200.
	status int
}

// answered is the result of a handler that has written its own answer.
type answered struct{}

// The rules of package flow, which a draft must meet before flow has seen it.
var (
	isName = pattern.Short(`^[\pL0-9_][\pL0-9_.-]*$`, 64)
	isID   = pattern.Short(`^[\pL_][\pL0-9_]*$`, 64)
)

const idRule = `must be 1 to 64 letters, digits and "_", and start with no digit`

// handle adds a route. What answer returns is sent as JSON, and nil as 204.
func (s *server) handle(pattern string, answer func(*request) (any, error)) {
	s.app.Handle(pattern, func(w http.ResponseWriter, hr *http.Request) error {
		who := web.Who(hr)
		sum := sha256.Sum256([]byte(cmp.Or(who.Tenant, "default")))
		r := &request{server: s, Request: hr, w: w, tenant: s.engine.Tenant(who.Tenant), user: who.User,
			prefix: hex.EncodeToString(sum[:16]) + " ", workflow: hr.PathValue("workflow"), run: hr.PathValue("run")}
		if r.workflow != "" && !isName(r.workflow) {
			return r.noWorkflow()
		}
		v, err := answer(r)
		if problems, ok := errors.AsType[flow.Problems](err); ok {
			return &web.Problem{Status: http.StatusUnprocessableEntity, Kind: assay.KindInvalidInput,
				Detail: problems.Error(), Extra: map[string]any{"problems": r.translate(problems)}}
		} else if err != nil {
			return err
		}
		switch v := v.(type) {
		case answered:
			return nil
		case nil:
			w.WriteHeader(http.StatusNoContent)
			return nil
		case *Draft:
			w.Header().Set("ETag", strconv.Quote(v.Revision))
		}
		return web.JSON(w, cmp.Or(r.status, http.StatusOK), r.translate(v))
	})
}

// withBody returns a handler that gives answer the request's JSON.
func withBody[T any](answer func(*request, T) (any, error)) func(*request) (any, error) {
	return func(r *request) (any, error) {
		var body T
		if err := web.Decode(r.Request, &body); err != nil {
			return nil, err
		}
		return answer(r, body)
	}
}

// withDraft returns a handler that gives answer the draft of a workflow that exists.
func withDraft(answer func(*request, *draftRow) (any, error)) func(*request) (any, error) {
	return func(r *request) (any, error) {
		row, err := r.draft()
		if err != nil {
			return nil, err
		}
		return answer(r, row)
	}
}

// key is where the records of the request's workflow are.
func (r *request) key() string { return r.prefix + r.workflow }

func (r *request) param(name string) string { return r.URL.Query().Get(name) }

func (r *request) noWorkflow() error { return notFoundf("there is no workflow %.80q", r.workflow) }

func (r *request) types() (any, error) { return page[flow.NodeType]{Items: r.engine.Types()}, nil }

// number reads a whole number of the path or query. The empty text is zero.
func number(name, text string) (int, error) {
	n, err := strconv.Atoi(cmp.Or(text, "0"))
	if err != nil || n < 0 {
		return 0, invalidf("%s must be a whole number, and not negative", name)
	}
	return n, nil
}

// paged returns a page of a listing that was asked for one item more than limit.
func paged[T any](all iter.Seq2[T, error], limit int, id func(T) string) (page[T], error) {
	items, err := web.Collect(all)
	if len(items) > limit {
		return page[T]{Items: items[:limit], Next: id(items[limit-1])}, err
	}
	return page[T]{Items: items}, err
}

func invalidf(format string, args ...any) error {
	return assay.Errorf(assay.KindInvalidInput, format, args...)
}

func notFoundf(format string, args ...any) error {
	return assay.Errorf(assay.KindNotFound, format, args...)
}
