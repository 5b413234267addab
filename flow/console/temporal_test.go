package console

import (
	"log/slog"
	"testing"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/temporal"
	"github.com/assay/assay/flow"
	"github.com/assay/assay/internal/dev/testenv"
)

func TestOnTemporal(t *testing.T) {
	t.Parallel()
	cluster := must(client.DialContext(t.Context(), client.Options{
		HostPort: testenv.Temporal(t), Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler)),
	}))(t)
	t.Cleanup(cluster.Close)
	onTemporal := func(t *testing.T) *world {
		return newWorldOn(t, func(store assay.Store, opts *flow.Options) (*flow.Engine, error) {
			return temporal.New(store, cluster, &temporal.Options{Flow: *opts, TaskQueue: t.Name()})
		})
	}
	t.Run("API", func(t *testing.T) { testAPI(onTemporal(t), 5) })
	inBrowser(t, onTemporal, map[string]func(person){
		"control": controlRuns, "items": retryFailedItems, "signals": findWhatWaits, "tenants": keepTenantsApart,
	})
}
