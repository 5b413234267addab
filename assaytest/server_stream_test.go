package assaytest_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
)

// internal/sdks reads every route and fault with the vendors' SDKs.

func TestServerPutsFaultsIntoStreams(t *testing.T) {
	three := func() assay.Provider { return assaytest.Pieces("a", "b", "c") }
	eachAdapter(t, three, func(t *testing.T, p assay.Provider, srv *assaytest.Server) {
		for fault, want := range map[assaytest.Fault]struct {
			text string
			kind assay.Kind
		}{
			{}:                                          {"abc", ""},
			{Kind: assaytest.FaultCut}:                  {"a", assay.KindServer},
			{Kind: assaytest.FaultClosed}:               {"a", assay.KindServer},
			{Kind: assaytest.FaultDown, Piece: 3}:       {"ab", assay.KindServer},
			{Kind: assaytest.FaultGarbled, Piece: 3}:    {"ab", assay.KindInvalidResponse},
			{Kind: assaytest.FaultOverloaded, Piece: 1}: {"", assay.KindOverloaded},
			{Kind: assaytest.FaultOverloaded, Piece: 9}: {"abc", assay.KindOverloaded},
			{Kind: assaytest.FaultSlow, Piece: 2, Wait: time.Millisecond}: {"abc", ""},
		} {
			srv.SetFault(fault)
			pieces, _, err := collect(t.Context(), p, ask("Hallo"))
			assert.Equal(t, want.text, strings.Join(pieces, ""), fault)
			assert.Equal(t, want.kind, assay.KindOf(err), "%v: %v", fault, err)

			_, err = p.Generate(t.Context(), ask("Hallo"))
			assert.Equal(t, want.kind, assay.KindOf(err), "%v, without a stream: %v", fault, err)
		}
	})
}

type restarter struct{ assay.Provider }

func (restarter) Stream(_ context.Context, _ *assay.Request, emit func(assay.Piece) error) (*assay.Response, error) {
	for _, piece := range []assay.Piece{{Text: "a"}, {Restart: true}, {Text: "a"}} {
		if err := emit(piece); err != nil {
			return nil, err
		}
	}
	return &assay.Response{Text: "a"}, nil
}

func TestServerPassesOnABrokenStream(t *testing.T) {
	answers := func() assay.Provider {
		panics := assay.ProviderFunc(func(context.Context, *assay.Request) (*assay.Response, error) { panic("oops") })
		return assaytest.NewScript(assaytest.Midway(assaytest.Fail(assay.KindRateLimit), "", "a"),
			assaytest.Midway(panics, "a"), restarter{})
	}
	eachAdapter(t, answers, func(t *testing.T, p assay.Provider, _ *assaytest.Server) {
		for _, kind := range []assay.Kind{assay.KindRateLimit, assay.KindServer, assay.KindServer} {
			pieces, _, err := collect(t.Context(), p, ask("Hallo"))
			assert.Equal(t, []string{"a"}, pieces)
			assert.Equal(t, kind, assay.KindOf(err), err)
		}
	})
}

func TestServerCloseEndsAStalledStream(t *testing.T) {
	stalls := func() assay.Provider { return assaytest.Midway(assaytest.Hang(), "a") }
	eachAdapter(t, stalls, func(t *testing.T, p assay.Provider, srv *assaytest.Server) {
		_, err := assay.AsStreamer(p).Stream(t.Context(), ask("Hallo"), func(piece assay.Piece) error {
			if piece.Text != "" {
				srv.Close()
			}
			return nil
		})
		assert.Equal(t, assay.KindServer, assay.KindOf(err), err)
	})
}

func TestServerRefusesABodyThatDoesNotSuitItsRoute(t *testing.T) {
	srv := assaytest.NewServer(nil)
	defer srv.Close()
	const claude, version = "/v1/projects/p/locations/l/publishers/anthropic/models/m", `,"anthropic_version":"v"`
	for _, c := range []struct {
		path, members string
		status        int
	}{
		{"/model/a%2Fb/invoke", version, http.StatusOK},
		{"/model/a/b/invoke", version, http.StatusNotFound},
		{"/model/m/invoke", "", http.StatusBadRequest},
		{"/model/m/invoke", version + `,"model":"m"`, http.StatusBadRequest},
		{"/model/m/invoke-with-response-stream", version + `,"stream":true`, http.StatusBadRequest},
		{claude + ":rawPredict", version, http.StatusOK},
		{claude + ":rawPredict", "", http.StatusBadRequest},
		{claude + ":streamRawPredict", version, http.StatusBadRequest},
		{"/v1beta/models/m:streamGenerateContent", "", http.StatusBadRequest},
	} {
		body := `{"messages":[{"content":"Hallo"}]` + c.members + "}"
		resp, err := http.Post(srv.URL+c.path, "application/json", strings.NewReader(body))
		require.NoError(t, err)
		require.NoError(t, resp.Body.Close())
		assert.Equal(t, c.status, resp.StatusCode, c)
	}
}
