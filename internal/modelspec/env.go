package modelspec

import (
	"errors"
	"fmt"

	"github.com/assay/assay/chain"
)

// ErrNoModel says how to get a model.
var ErrNoModel = errors.New(`this needs a model, and ASSAY_MODELS is not set. Run scripts/local-model, which serves
a small open model and prints the value, or set it to, say, openai:MODEL with OPENAI_API_KEY`)

// FromEnv returns the chain of the models in ASSAY_MODELS, or [ErrNoModel].
func FromEnv(getenv func(string) string) (*chain.ProviderChain, error) {
	var models []chain.Model
	for _, spec := range Split(getenv("ASSAY_MODELS")) {
		provider, err := Parse(spec, getenv)
		if err != nil {
			return nil, fmt.Errorf("ASSAY_MODELS: %w", err)
		}
		models = append(models, chain.Model{Provider: provider})
	}
	if len(models) == 0 {
		return nil, ErrNoModel
	}
	return chain.Providers(models, nil)
}
