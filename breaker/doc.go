// Package breaker stops calling a service that keeps failing, and tries it
// again after a while.
//
//	b, err := breaker.New(nil)
//	…
//	err = b.Do(ctx, func(ctx context.Context) error { return post(ctx, invoice) })
//
// A closed breaker lets every call through. After 10 failures in a row, or at a
// failure rate that the host sets, it opens: calls fail at once with
// [assay.KindUnavailable], wrap [ErrOpen] and say how long to wait. After 5
// minutes it is half open and lets 3 probes through. It closes when they have
// succeeded, and opens again when one fails.
//
// The kind of an error decides what it means for the breaker:
//
//   - rate_limit, and overloaded with a wait, ask for fewer calls. All within one
//     such wait, or else a second, count as one failure, so a burst opens nothing.
//   - overloaded, server, timeout and unknown (any plain error or
//     panic) count as failures. So does an invalid_response that has an HTTP
//     status, which is a broken envelope.
//   - quota, auth and model_gone open the breaker at once.
//   - All other kinds say nothing about the service and change nothing.
//
// A failure after the caller's own context has ended changes nothing either, so
// an impatient caller cannot shut others out. To count slow calls, set their
// timeout inside the function.
package breaker
