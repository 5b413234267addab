package extract

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/assay/assay"
)

// Case is an input on its way to a handler of [Route].
type Case[In any] struct {
	Input          In             `json:"input"`
	Classification Classification `json:"classification"`
}

// Routes says where [Route] sends each input.
type Routes[In, Out any] struct {
	// Handlers are the stages by class.
	Handlers map[string]assay.Stage[Case[In], Out]
	// Unknown gets a class without a handler. Nil means Unsure.
	Unknown assay.Stage[Case[In], Out]
	// Unsure gets what is below MinConfidence or fails Verify: a person or a
	// fallback. It is required.
	Unsure assay.Stage[Case[In], Out]
	// MinConfidence is the confidence below which an input is unsure. Zero
	// means 0.7; negative routes by class alone.
	MinConfidence float64

	// HighStakes are the classes that are verified first when their confidence
	// is below VerifyBelow. Zero means 0.9.
	HighStakes  []string
	VerifyBelow float64
	// Verify is a second opinion, such as another model's Classify. The input
	// goes on only if it gives the same class, at MinConfidence or more. If it is
	// nil or fails, the input is unsure.
	Verify assay.Stage[In, Classification]
}

// Routed is a handler's output, and why that handler was chosen.
type Routed[Out any] struct {
	Value Out `json:"value"`
	// Route is the class whose handler ran, "unknown" or "unsure".
	Route string `json:"route"`
	// Classification carries the model's reason.
	Classification Classification `json:"classification"`
	// Second is the second opinion, if one was given, and VerifyErr why none was.
	Second    *Classification `json:"second,omitempty"`
	VerifyErr *assay.Error    `json:"verify_error,omitempty"`
}

// Route returns a stage that classifies an input and hands it to one handler,
// by its class and confidence.
func Route[In, Out any](
	classify assay.Stage[In, Classification], routes Routes[In, Out],
) (assay.Stage[In, Routed[Out]], error) {
	routes.MinConfidence, routes.VerifyBelow = cmp.Or(routes.MinConfidence, 0.7), cmp.Or(routes.VerifyBelow, 0.9)
	routes.Handlers, routes.HighStakes = maps.Clone(routes.Handlers), slices.Clone(routes.HighStakes)
	if classify == nil || routes.Unsure == nil || routes.MinConfidence > 1 || !isShare(routes.VerifyBelow) {
		return nil, invalidf("routing needs a classifier, an Unsure handler and confidences of at most 1")
	}
	for _, class := range routes.HighStakes {
		if routes.Handlers[class] == nil {
			return nil, invalidf("the high-stakes class %q has no handler", class)
		}
	}
	if routes.Unknown == nil {
		routes.Unknown = routes.Unsure
	}
	return assay.Named("route", 0, func(ctx context.Context, in In) (out Routed[Out], err error) {
		if out.Classification, err = classify(ctx, in); err != nil {
			return out, err
		}
		c := out.Classification
		handler := routes.Handlers[c.Class]
		switch {
		case !routes.sure(ctx, in, &out):
			out.Route, handler = "unsure", routes.Unsure
		case handler == nil:
			out.Route, handler = "unknown", routes.Unknown
		default:
			out.Route = c.Class
		}
		if err := ctx.Err(); err != nil {
			return out, err
		}
		out.Value, err = assay.Named(out.Route, 0, handler)(ctx, Case[In]{in, c})
		return out, err
	}), nil
}

// sure reports whether the classification may be acted on, and records the
// second opinion if it needs one.
func (r *Routes[In, Out]) sure(ctx context.Context, in In, out *Routed[Out]) bool {
	c := out.Classification
	confident := c.Confidence >= r.MinConfidence
	if !confident || c.Confidence >= r.VerifyBelow || !slices.Contains(r.HighStakes, c.Class) {
		return confident
	}
	if r.Verify == nil {
		return false
	}
	second, err := r.Verify.Run(ctx, in)
	if err != nil {
		out.VerifyErr = assay.Wrap(err)
		return false
	}
	out.Second = &second
	return second.Class == c.Class && second.Confidence >= r.MinConfidence
}
