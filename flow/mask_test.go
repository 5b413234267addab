package flow_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/flow"
)

func TestASecretIsMaskedAsItIsSent(t *testing.T) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.Method == http.MethodPut {
			w.WriteHeader(http.StatusUnauthorized)
		}
		asLatin1, _ := charmap.ISO8859_1.NewDecoder().String(r.Header.Get("X-Key"))
		_ = json.NewEncoder(w).Encode([]any{r.RequestURI, r.URL.Path, r.URL.Query(), r.Header, asLatin1})
	}))
	defer echo.Close()
	tenant := newTenant(t, &flow.Options{AllowPrivate: true})
	for _, secret := range []string{"Zq9xKw7Tm3 ", " Zq9xKw7Tm3\t", "Zq9x/K w7+Tm3ü ", "Zq9x%4Bw7<Tm3>"} {
		require.NoError(t, tenant.SetSecret(t.Context(), "call", "token", secret))
		for _, method := range []string{"GET", "PUT"} {
			for _, input := range []string{
				`url: "URL", headers: {Authorization: "Bearer ${vars.token}", X-Key: "${vars.token}"}`,
				`url: "URL/hook/${vars.token}"`, `url: "URL", query: {key: "${vars.token}"}`,
				`url: "URL/?key=${vars.token}"`,
				`url: "http://user:${vars.token}@` + echo.Listener.Addr().String() + `"`,
			} {
				run := once(t, tenant, fmt.Sprintf(`{name: call, variables: [{name: token, secret: true}],
nodes: [{id: a, type: http, input: {method: %s, %s}}]}`, method, strings.Replace(input, "URL", echo.URL, 1)), nil)
				step, err := tenant.Step(t.Context(), run.ID, "a")
				require.NoError(t, err)
				shown, err := json.Marshal([]any{run, step})
				require.NoError(t, err)
				basic := base64.StdEncoding.EncodeToString([]byte("user:" + secret))
				for _, part := range []string{"Zq9x", "Tm3", basic[8:16]} {
					assert.NotContains(t, string(shown), part, "%q in %s", secret, input)
				}
			}
		}
	}
}

func TestAQueryMayHoldSpacesAndUmlauts(t *testing.T) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.URL.RawQuery)
	}))
	defer echo.Close()
	run := once(t, newTenant(t, &flow.Options{AllowPrivate: true}),
		`{name: find, nodes: [{id: a, type: http, input: {url: "`+echo.URL+`?a=%2B+&q=${input}"}}]}`, "Möwe GmbH")
	assert.Contains(t, string(run.Output), "q=M%C3%B6we%20GmbH")
	assert.Contains(t, string(run.Output), "a=%2B+")
}

func TestARefusalKeepsItsBody(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusUnprocessableEntity)
		_, _ = w.Write([]byte(`{"field": "plz", "why": "fehlt"}`))
	}))
	defer server.Close()
	model := assaytest.NewScript(assaytest.CallTools(assay.ToolCall{ID: "1", Name: "book"}), assaytest.Reply("No."))
	tenant := newTenant(t, &flow.Options{AllowPrivate: true, Model: model})
	call := `{id: call, type: http, input: {url: "` + server.URL + `"}}`

	assert.ErrorContains(t, once(t, tenant, `{name: plain, nodes: [`+call+`]}`, nil).Err, `"why":"fehlt"`)
	caught := once(t, tenant, `{name: caught, nodes: [`+call+`,
  {id: why, type: set, input: "${nodes.call.error.status} ${prev.error.body.field}"}],
  edges: [{from: call, on: error, to: why}]}`, nil)
	assert.JSONEq(t, `"422 plz"`, string(caught.Output))
	once(t, tenant, `{name: agent, nodes: [{id: agent, type: agent, settings: {tools: [{name: book}]}}, `+call+`],
  edges: [{from: agent, on: "tool:book", to: call}]}`,
		map[string]string{"title": "Antrag", "url": "u.example", "text": "Hallo"})
	messages := model.Requests()[1].Messages
	assert.Equal(t, "title: Antrag\n\nurl: u.example\n\nHallo", messages[0].Text)
	assert.Contains(t, messages[2].ToolResults[0].Text, "fehlt")
}

func TestTheTokenInsideASecretIsMasked(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusNotFound)
		token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		_, _ = fmt.Fprintf(w, "Cannot GET %s with %s%s", r.URL.Path, r.URL.Query().Get("key"), token)
	}))
	defer server.Close()
	tenant := newTenant(t, &flow.Options{AllowPrivate: true})
	const token = "Zq9xKw7Tm3Ab-5cD"
	for secret, input := range map[string]string{
		server.URL + "/notifications/" + token:      `url: "${vars.s}"`,
		server.URL + "/notifications/?key=" + token: `url: "${vars.s}"`,
		"Bearer " + token:                           `url: "URL/notifications/", headers: {Authorization: "${vars.s}"}`,
		token + "#rest":                             `url: "URL/notifications/?key=${vars.s}"`,
	} {
		require.NoError(t, tenant.SetSecret(t.Context(), "call", "s", secret))
		run := once(t, tenant, `{name: call, variables: [{name: s, secret: true}],
  nodes: [{id: a, type: http, input: {`+strings.Replace(input, "URL", server.URL, 1)+`}}]}`, nil)
		require.ErrorContains(t, run.Err, "Cannot GET /notifications/", "plain words stay")
		assert.Contains(t, run.Err.Error(), server.Listener.Addr().String(), "so does the host")
		assert.NotContains(t, run.Err.Error(), token, secret)
	}
}

func TestAMaskIsNotMaskedAgain(t *testing.T) {
	tenant := newTenant(t, stage("login", func(_ context.Context, password string) (any, error) {
		return nil, fmt.Errorf("%s is wrong", password)
	}))
	require.NoError(t, tenant.SetSecret(t.Context(), "w", "s", "secret"))
	run := once(t, tenant, `{name: w, variables: [{name: s, secret: true}],
  nodes: [{id: a, type: login, input: "${vars.s}"}]}`, nil)
	assert.EqualError(t, run.Err.Err, "[secret] is wrong")
}
