package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/anthropic"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/adapter/openai"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/dlq"
)

type service struct {
	*testing.T
	handler         http.Handler
	primary, second *assaytest.Server
}

func start(t *testing.T) service {
	s := service{
		T: t, primary: assaytest.NewServer(assaytest.Reply(`{"class":"standard"}`)),
		second: assaytest.NewServer(assaytest.Reply(`{"class":"fragile"}`)),
	}
	t.Cleanup(s.primary.Close)
	t.Cleanup(s.second.Close)
	primary, err := anthropic.New("big", &anthropic.Options{BaseURL: s.primary.URL})
	require.NoError(t, err)
	second, err := openai.New("small", &openai.Options{BaseURL: s.second.URL})
	require.NoError(t, err)
	c, err := newClassifier([]assay.Provider{primary, second}, memory.NewStore(), nil)
	require.NoError(t, err)
	s.handler = newHandler(c, "token", time.Minute)
	return s
}

func (s service) call(method, path, token, body string, into any) int {
	r, w := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	r.Header.Set("Authorization", "Bearer "+token)
	s.handler.ServeHTTP(w, r)
	if into != nil {
		require.NoError(s, json.Unmarshal(w.Body.Bytes(), into))
	}
	return w.Code
}

func (s service) classify(order, description string) (a answer) {
	s.call("POST", "/classify", "", fmt.Sprintf(`{"order_id":%q,"description":%q}`, order, description), &a)
	return a
}

func (a answer) summary() string { return fmt.Sprint(a.Class, " ", a.AnsweredBy, " ", a.Degraded) }

func TestEveryTierAnswersInTurn(t *testing.T) {
	s := start(t)
	assert.Equal(t, "standard primary false", s.classify("A-1", "Schrauben").summary())
	require.Equal(t, 200, s.call("POST", "/ops/force/second", "token", "", nil))
	assert.Equal(t, "fragile second true", s.classify("A-2", "Vasen").summary())
	require.Equal(t, 200, s.call("POST", "/ops/unforce", "token", "", nil))

	s.primary.SetFault(assaytest.Fault{Kind: assaytest.FaultProse})
	assert.Equal(t, "fragile second true", s.classify("A-3", "Vasen").summary())
	s.second.SetFault(assaytest.Fault{Kind: assaytest.FaultQuota})
	assert.Equal(t, "refrigerated rules true", s.classify("A-4", "Tiefkühlpizza").summary())

	parked := s.classify("A-5", "Ein Klavier")
	assert.Equal(t, "waiting", parked.Status)
	assert.Empty(t, parked.Class)
	var waiting []dlq.Entry
	s.call("GET", "/ops/manual", "token", "", &waiting)
	require.Len(t, waiting, 1)
	assert.Contains(t, string(waiting[0].Payload), "Ein Klavier")

	path, decision := "/ops/manual/"+parked.DecisionID, `{"class":"fragile","by":"operator"}`
	assert.Equal(t, 202, s.call("GET", "/decisions/"+parked.DecisionID, "", "", nil))
	assert.Equal(t, 401, s.call("POST", path, "wrong", decision, nil))
	assert.Equal(t, 400, s.call("POST", path, "token", `{"class":"heavy","by":"operator"}`, nil))
	assert.Equal(t, 200, s.call("POST", path, "token", decision, nil))
	assert.Equal(t, 409, s.call("POST", path, "token", decision, nil))
	s.call("GET", "/decisions/"+parked.DecisionID, "", "", &parked)
	assert.Equal(t, "fragile manual true", parked.summary())
}

func TestEachOrderHasItsBudget(t *testing.T) {
	s, long := start(t), strings.Repeat("Akku ", 1500)
	var last answer
	for range 8 {
		last = s.classify("A-1", long)
	}
	assert.Equal(t, "dangerous rules true", last.summary())
	assert.InDelta(t, 7500, last.TokensSpent, 2500)
	assert.Equal(t, "primary", s.classify("A-2", long).AnsweredBy)
}

func TestBadShipments(t *testing.T) {
	s := start(t)
	for _, body := range []string{
		"", "[]", `{"order_id":"A"}`, "{\"order_id\":\"A\",\"description\":\"K\xfchl\"}", strings.Repeat(" ", 1<<20),
	} {
		assert.Equal(t, 400, s.call("POST", "/classify", "", body, nil))
	}
	assert.Equal(t, 404, s.call("GET", "/decisions/none", "", "", nil))
}
