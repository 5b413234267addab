package temporal

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/assay/assay"
	"github.com/assay/assay/flow"
	"github.com/assay/assay/internal/testenv"
	"github.com/assay/assay/internal/workflow/conformance"
)

var quiet = log.NewStructuredLogger(slog.New(slog.DiscardHandler))

// TestCluster holds all tests that need a server, so that they share one.
func TestCluster(t *testing.T) {
	c, err := client.DialContext(t.Context(), client.Options{HostPort: testenv.Temporal(t), Identity: "test", Logger: quiet})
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
}
