package chain_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/anthropic"
	"github.com/assay/assay/adapter/openai"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/chain"
)

// served returns a server that streams the pieces, and a client for it.
func served(t testing.TB, pieces ...string) (*assaytest.Server, *http.Client) {
	server, client := assaytest.NewServer(assaytest.Pieces(pieces...)), &http.Client{Transport: &http.Transport{}}
	t.Cleanup(server.Close)
	t.Cleanup(client.CloseIdleConnections)
	return server, client
}

func TestStreamsOverHTTP(t *testing.T) {
	first, client := served(t, "a1", "a2")
	second, _ := served(t, "b1", "b2")
	a, err := anthropic.New("a", &anthropic.Options{BaseURL: first.URL, Client: client})
	require.NoError(t, err)
	b, err := openai.New("b", &openai.Options{BaseURL: second.URL, Client: client})
	require.NoError(t, err)
	for fault, want := range map[assaytest.Fault][2]string{
		{}: {"a1 a2 =a", "a1 a2 =a"},
		{Kind: assaytest.FaultOverloaded, Piece: 1}: {"b1 b2 =b", "b1 b2 =b"},
		{Kind: assaytest.FaultOverloaded, Piece: 2}: {"a1 !overloaded", "a1 | b1 b2 =b"},
		{Kind: assaytest.FaultCut}:                  {"a1 !server", "a1 | b1 b2 =b"},
		{Kind: assaytest.FaultClosed}:               {"a1 !server", "a1 | b1 b2 =b"},
	} {
		first.SetFault(fault)
		for i, restart := range []bool{false, true} {
			budget := newBudget(t, chain.BudgetOptions{PerPeriod: chain.Amount{Tokens: 10_000}})
			c := models(t, &chain.Options{Restart: restart, Budget: budget}, noRetry, a, b)
			req := request("hi")
			req.MaxTokens = 500
			assert.Equal(t, want[i], heard(t.Context(), c, req), fault)
			assert.Equal(t, want[0][:4] == "a1 !", budget.PeriodSpending().Spent.Tokens > 500, fault)
		}
	}
}

// BenchmarkRelay reads streams over loopback HTTP from an adapter alone and through a chain, in
// turns, and reports the ratio of their times at the fastest tenth, which other
// work on the machine disturbs least.
func BenchmarkRelay(b *testing.B) {
	for _, pieces := range []int{20, 200} {
		b.Run(fmt.Sprint(pieces, " pieces"), func(b *testing.B) {
			server, client := served(b, slices.Repeat([]string{"Wort "}, pieces)...)
			adapter, err := openai.New("m", &openai.Options{BaseURL: server.URL, Client: client})
			require.NoError(b, err)
			chained, err := chain.Providers([]chain.Model{{Provider: adapter}, {Provider: adapter}}, nil)
			require.NoError(b, err)
			var times [2][]time.Duration
			for round := 0; b.Loop(); round++ {
				for _, i := range [][]int{{0, 1}, {1, 0}}[round%2] {
					start, got := time.Now(), 0
					p := []assay.Provider{adapter, chained}[i]
					for _, err := range assay.Stream(b.Context(), p, request("hi")) {
						if got++; err != nil {
							b.Fatal(err)
						}
					}
					times[i] = append(times[i], time.Since(start))
					require.Equal(b, pieces+1, got)
				}
			}
			decile := func(all []time.Duration) float64 {
				return float64(slices.Sorted(slices.Values(all))[len(all)/10])
			}
			b.ReportMetric(decile(times[0])/1e3, "µs-alone")
			b.ReportMetric(decile(times[1])/decile(times[0]), "chain/alone")
		})
	}
}
