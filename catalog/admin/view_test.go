package admin

import (
	"html"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/extract"
)

// A template fails only when its branch runs, and these run only on a bad day.
func TestRareStates(t *testing.T) {
	v, err := newView(german, nil)
	require.NoError(t, err)
	s := &server{views: map[string]*view{german: v}, opts: Options{Language: german}}
	shows := func(template string, d data, texts ...string) {
		t.Helper()
		w := httptest.NewRecorder()
		require.NoError(t, s.render(w, httptest.NewRequest(http.MethodGet, "/", nil), http.StatusOK,
			page{template: template}, catalog.Status{}, d))
		for _, text := range texts {
			assert.Contains(t, html.UnescapeString(w.Body.String()), text)
		}
	}

	shows("dashboard", data{"Categories": []catalog.Category{}, "Status": catalog.Status{Models: &chain.Health{
		Tiers: []chain.TierHealth{
			{Name: "first", State: chain.StateOpen, P95: 1500 * time.Millisecond}, {Name: "second", Degraded: true},
		},
		Alerts:   []chain.Alert{{Message: "most calls fall back", Since: time.Now().Add(-90 * time.Minute)}},
		Warnings: []string{"both tiers have one vendor"},
		Budget: &chain.Spending{
			Spent: chain.Amount{Tokens: 1200, Cost: 1.5}, Limit: chain.Amount{Tokens: 50000, Cost: 20},
		},
	}}}, "Ausgelöst", "1,5 s", "Ersatz", "most calls fall back", "vor 1 Std.",
		"one vendor", "1.200 / 50.000", "1,50 / 20,00")

	team := extract.Field{
		Name: "team", List: true, Fields: extract.Fields{{Name: "name"}, {Name: "role", Label: "Rolle"}},
	}
	shows("review", data{"Next": "review", "Marked": 0, "Field": fieldView{Definition: team,
		Extraction: catalog.Extraction{
			State: catalog.StateReview, Reason: catalog.ReasonContradicted,
			Value:    []byte(`[{"name":"Ada","role":"Leitung"}]`),
			Decision: &catalog.Decision{By: "bo", Note: "am Telefon erfragt"}, RetryAt: time.Now().Add(time.Hour),
			Members: map[string]extract.Finding{"/team/0/role": {Reason: extract.ReasonUnsupported, Notes: "only a guest"}},
			Finding: extract.Finding{
				Value: []byte(`[{"name":"Cem","role":"Gast"}]`), Origin: assay.Origin{Tier: "second", Degraded: true},
				Err:       &assay.Error{Kind: assay.KindTimeout},
				Conflicts: []extract.Finding{{Value: []byte(`[{"name":"Dia","role":"Gast"}]`), Quote: "Gast: Dia"}},
			},
		}}}, "Ada | Leitung", "Cem | Gast", "Dia | Gast", "name | Rolle",
		"am Telefon erfragt", "only a guest", "Nächster Versuch", "Strg+Enter")
}
