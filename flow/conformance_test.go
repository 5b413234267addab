package flow_test

import (
	"testing"

	"github.com/assay/assay/flow"
	"github.com/assay/assay/internal/workflow/conformance"
)

func TestLocalDriverConforms(t *testing.T) {
	conformance.Run(t, func(*testing.T) conformance.Constructor { return flow.New })
}
