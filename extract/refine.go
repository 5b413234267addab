package extract

import (
	"context"

	"github.com/assay/assay"
)

// Verdict is a verifier's judgement of a draft. A model can give it directly:
// New[Verdict](model, nil).
type Verdict struct {
	Issues []string `json:"issues" jsonschema:"maxItems=5" jsonschema_description:"Faults, if any"`
	Score  float64  `json:"score" jsonschema:"minimum=0,maximum=1" jsonschema_description:"Probability that it is good"`
	Passed bool     `json:"passed" jsonschema_description:"Usable as it is"`
}

// Draft is one round's output of [Refine].
type Draft[Out any] struct {
	Value   Out     `json:"value"`
	Verdict Verdict `json:"verdict"`
	// Round counts from 1.
	Round int `json:"round"`
}

// Refine returns a stage that generates a value, verifies it, and generates again
// with the rejected draft and its verdict, for at most rounds rounds (at least
// one). In the first round, rejected is nil.
//
// If no draft passes, the stage returns the one with the best score and no error:
// check Verdict.Passed.
func Refine[In, Out any](
	rounds int,
	generate func(ctx context.Context, in In, rejected *Draft[Out]) (Out, error),
	verify func(ctx context.Context, in In, value Out) (Verdict, error),
) assay.Stage[In, Draft[Out]] {
	return assay.Named("refine", 0, func(ctx context.Context, in In) (best Draft[Out], err error) {
		var rejected *Draft[Out]
		for round := 1; round <= max(rounds, 1); round++ {
			draft := Draft[Out]{Round: round}
			if err = ctx.Err(); err == nil {
				draft.Value, err = generate(ctx, in, rejected)
			}
			if err == nil {
				draft.Verdict, err = verify(ctx, in, draft.Value)
			}
			if err != nil || draft.Verdict.Passed {
				return draft, err
			}
			if rejected = &draft; round == 1 || draft.Verdict.Score >= best.Verdict.Score {
				best = draft
			}
		}
		return best, nil
	})
}
