// Package shield keeps a panic in a host's function from ending the process.
package shield

import (
	"context"

	"github.com/assay/assay"
)

// Call calls f, and turns a panic into an error as [assay.Stage.Run] does.
func Call(f func() error) error {
	stage := assay.Stage[any, any](func(context.Context, any) (any, error) { return nil, f() })
	_, err := stage.Run(context.Background(), nil)
	return err
}
