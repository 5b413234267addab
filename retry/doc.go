// Package retry repeats a call that failed for a passing reason.
//
//	rate, err := retry.Do(ctx, nil, func(ctx context.Context) (float64, error) {
//		return fetchRate(ctx, "EUR")
//	})
//
// A nil [Policy] makes three retries, after about 1, 2 and 4 seconds. Only
// errors of a transient kind are retried (see [assay.Kind.Transient]), and one
// line gives a plain error a kind:
//
//	return assay.Errorf(assay.KindServer, "rates: %w", err)
//
// A wait that the server asked for ([assay.Error.RetryAfter]) is honoured. If a
// wait would pass the context's deadline or a cap, [Do] gives up at once and
// marks the error as exhausted, and no Do or chain around it tries again. A
// [Budget] shared by all callers of one service keeps an outage from
// multiplying the load on it.
package retry
