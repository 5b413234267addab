package temporal

import (
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/flow"
	"github.com/assay/assay/internal/dev/testenv"
	"github.com/assay/assay/internal/workflow/conformance"
)

var quiet = log.NewStructuredLogger(slog.New(slog.DiscardHandler))

// TestCluster holds all tests that need a server, so that they share one.
func TestCluster(t *testing.T) {
	c, err := client.DialContext(t.Context(), client.Options{
		HostPort: testenv.Temporal(t), Identity: "test", Logger: quiet,
	})
	require.NoError(t, err)
	t.Cleanup(c.Close)
	t.Run("conformance", func(t *testing.T) {
		t.Parallel()
		conformance.Run(t, func(*testing.T) conformance.Constructor {
			queue := assay.NewVersion()
			return func(store assay.Store, opts *flow.Options) (*flow.Engine, error) {
				// So short a history takes the longer cases through continue-as-new.
				return New(store, c, &Options{Flow: *opts, TaskQueue: queue, MaxHistory: 100})
			}
		})
	})
	for name, run := range clusterCases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(deploy(t, c))
		})
	}
	t.Run("a fresh history replays", func(t *testing.T) {
		t.Parallel()
		recordHistories(deploy(t, c))
	})
}

func TestNewRefusesBadOptions(t *testing.T) {
	c, err := client.NewLazyClient(client.Options{HostPort: deadCluster(t), Logger: quiet})
	require.NoError(t, err)
	defer c.Close()
	store := memory.NewStore()
	for want, opts := range map[string]Options{
		"TaskQueue":  {TaskQueue: strings.Repeat("q", 201)},
		"UTF-8":      {TaskQueue: "\xff"},
		"MaxHistory": {MaxHistory: 99},
		"Lease":      {Flow: flow.Options{Lease: time.Millisecond}},
		"negative":   {Flow: flow.Options{Workers: -1}},
	} {
		_, err := New(store, c, &opts)
		require.ErrorContains(t, err, want)
		require.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
	}
	_, err = New(nil, c, nil)
	require.ErrorContains(t, err, "store")
	_, err = New(store, nil, nil)
	require.ErrorContains(t, err, "client")
}

func TestWithoutAClusterRunsStartButDoNotWork(t *testing.T) {
	t.Parallel()
	c, err := client.NewLazyClient(client.Options{HostPort: deadCluster(t), Logger: quiet})
	require.NoError(t, err)
	defer c.Close()
	engine, err := New(memory.NewStore(), c, nil)
	require.NoError(t, err)
	bp, err := flow.Parse([]byte(gate))
	require.NoError(t, err)
	tenant := engine.Tenant("")
	_, err = tenant.Publish(t.Context(), bp)
	require.NoError(t, err)
	run, err := tenant.Start(t.Context(), bp.Name, nil, nil)
	require.NoError(t, err)
	require.NoError(t, tenant.Signal(t.Context(), run.ID, flow.Signal{Name: "go"}))
	require.Equal(t, assay.KindUnavailable, assay.KindOf(engine.Run(t.Context())))
}

// deadCluster returns the address of a listener that hangs up on everyone.
func deadCluster(t *testing.T) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = l.Close() })
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			_ = conn.Close()
		}
	}()
	return l.Addr().String()
}
