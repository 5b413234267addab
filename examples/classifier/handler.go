package main

import (
	"cmp"
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/assay/assay"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/dlq"
)

const (
	maxBodyBytes    = 64 << 10
	maxOrderIDBytes = 100
	pageSize        = 100
)

// answer is the response about one shipment.
type answer struct {
	OrderID string `json:"order_id"`
	// Status is "classified", "waiting" or "discarded".
	Status     string `json:"status"`
	Class      string `json:"class,omitempty"`
	AnsweredBy string `json:"answered_by,omitempty"`
	Model      string `json:"model,omitempty"`
	Degraded   bool   `json:"degraded"`
	// DecisionID names the shipment in the manual queue.
	DecisionID string `json:"decision_id,omitempty"`
	// TokensSpent is what all requests for the order have used.
	TokensSpent int `json:"tokens_spent"`
}

// endpoint returns the body of a response.
type endpoint func(*http.Request) (any, error)

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
	body, err := e(r)
	status := http.StatusOK
	if err != nil {
		status = cmp.Or(map[assay.Kind]int{
			assay.KindInvalidInput: http.StatusBadRequest, assay.KindAuth: http.StatusUnauthorized,
			assay.KindNotFound: http.StatusNotFound, assay.KindConflict: http.StatusConflict,
		}[assay.KindOf(err)], http.StatusServiceUnavailable)
		body = map[string]string{"error": err.Error()}
	} else if a, ok := body.(answer); ok && a.Status == "waiting" {
		status = http.StatusAccepted
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func newHandler(c *classifier, token string, deadline time.Duration) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /classify", endpoint(func(r *http.Request) (any, error) { return c.classify(r, deadline) }))
	mux.Handle("GET /decisions/{id}", endpoint(c.decision))
	for pattern, e := range map[string]endpoint{
		"GET /ops/manual":          c.waiting,
		"POST /ops/manual/{id}":    c.settle,
		"GET /ops/health":          c.health,
		"POST /ops/force/{tier}":   c.operate((*chain.Control).Force),
		"POST /ops/disable/{tier}": c.operate((*chain.Control).Disable),
		"POST /ops/enable/{tier}":  c.operate((*chain.Control).Enable),
		"POST /ops/unforce":        c.unforce,
	} {
		mux.Handle(pattern, endpoint(func(r *http.Request) (any, error) {
			if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1 {
				return nil, assay.Errorf(assay.KindAuth, "send the operator token as Authorization: Bearer TOKEN")
			}
			return e(r)
		}))
	}
	return http.NewCrossOriginProtection().Handler(mux)
}

func decode(r *http.Request, v any) error {
	body, err := io.ReadAll(r.Body)
	if err == nil && !utf8.Valid(body) {
		err = errors.New("it is not UTF-8")
	}
	if err == nil {
		err = json.Unmarshal([]byte(strings.TrimPrefix(string(body), "\ufeff")), v)
	}
	if err != nil {
		return assay.Errorf(assay.KindInvalidInput,
			"the body must be a JSON object of at most %d bytes: %w", maxBodyBytes, err)
	}
	return nil
}

func (c *classifier) classify(r *http.Request, deadline time.Duration) (any, error) {
	var s shipment
	if err := decode(r, &s); err != nil {
		return nil, err
	}
	goodID := s.OrderID != "" && len(s.OrderID) <= maxOrderIDBytes &&
		!strings.ContainsFunc(s.OrderID, unicode.IsControl)
	if !goodID || strings.TrimSpace(s.Description) == "" {
		return nil, assay.Errorf(assay.KindInvalidInput,
			"a shipment needs a description, and a printable order_id of at most %d bytes", maxOrderIDBytes)
	}
	ctx, cancel := context.WithTimeout(assay.WithRun(r.Context(), s.OrderID), deadline)
	defer cancel()

	class, origin, err := c.chain.Do(ctx, s)
	spent := c.budget.RunSpending(s.OrderID).Spent
	a := answer{OrderID: s.OrderID, Degraded: origin.Degraded, TokensSpent: spent.Tokens}
	switch kind := assay.KindOf(err); kind {
	case "":
		a.Status, a.Class, a.AnsweredBy, a.Model = "classified", class, origin.Tier, origin.Model
	case assay.KindParked:
		a.Status, a.DecisionID = "waiting", assay.Wrap(err).ID
	default: // The causes are in the log, and are no business of the caller.
		return nil, assay.Errorf(assay.KindUnavailable, "the shipment is neither classified nor stored: send it again")
	}
	return a, nil
}

// entry returns a shipment of the manual queue, in a store that may hold other letters too.
func (c *classifier) entry(r *http.Request) (dlq.Entry, error) {
	entry, err := c.letters.Get(r.Context(), r.PathValue("id"))
	if err == nil && (entry.Source != chain.Source || entry.Name != "classifier") {
		err = assay.Errorf(assay.KindNotFound, "no such shipment")
	}
	return entry, err
}

func (c *classifier) decision(r *http.Request) (any, error) {
	entry, err := c.entry(r)
	if err != nil {
		return nil, err
	}
	var s shipment
	if err := json.Unmarshal(entry.Payload, &s); err != nil {
		return nil, err
	}
	spent := c.budget.RunSpending(s.OrderID).Spent
	a := answer{OrderID: s.OrderID, Status: "waiting", Degraded: true, DecisionID: entry.ID, TokensSpent: spent.Tokens}
	if note := entry.History[len(entry.History)-1].Note; entry.Status == dlq.Resolved &&
		slices.Contains(classes, note) {
		a.Status, a.Class, a.AnsweredBy = "classified", note, "manual"
	} else if entry.Status == dlq.Resolved || entry.Status == dlq.Discarded {
		a.Status = "discarded"
	}
	return a, nil
}

func (c *classifier) waiting(r *http.Request) (any, error) {
	entries := []dlq.Entry{}
	filter := dlq.Filter{
		Status: dlq.Open, Source: chain.Source, Name: "classifier", After: r.FormValue("after"), Limit: pageSize,
	}
	for entry, err := range c.letters.List(r.Context(), filter) {
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// settle keeps the class as the note of the entry's resolution, so that the two
// are one write and a second operator gets a conflict.
func (c *classifier) settle(r *http.Request) (any, error) {
	var d struct{ Class, By string }
	if err := decode(r, &d); err != nil {
		return nil, err
	}
	if !slices.Contains(classes, d.Class) || strings.TrimSpace(d.By) == "" {
		return nil, assay.Errorf(assay.KindInvalidInput,
			`say who decides in "by", and give a "class" of %s`, strings.Join(classes, ", "))
	}
	entry, err := c.entry(r)
	if err == nil {
		_, err = c.letters.Resolve(r.Context(), entry.ID, d.By, d.Class)
	}
	if err != nil {
		return nil, err
	}
	return c.decision(r)
}

func (c *classifier) controls() []*chain.Control {
	if c.models == nil {
		return []*chain.Control{c.chain.Control}
	}
	return []*chain.Control{c.models.Control, c.chain.Control}
}

func (c *classifier) health(*http.Request) (any, error) {
	all := map[string]chain.Health{}
	for _, control := range c.controls() {
		h := control.Health()
		all[h.Name] = h
	}
	return all, nil
}

// operate applies a switch in the chain that has the tier.
func (c *classifier) operate(change func(*chain.Control, string) error) endpoint {
	return func(r *http.Request) (any, error) {
		var unknown error
		for _, control := range c.controls() {
			err := change(control, r.PathValue("tier"))
			if err == nil {
				return c.health(r)
			}
			unknown = errors.Join(unknown, err)
		}
		return nil, unknown
	}
}

func (c *classifier) unforce(r *http.Request) (any, error) {
	for _, control := range c.controls() {
		if err := control.Force(""); err != nil {
			return nil, err
		}
	}
	return c.health(r)
}
