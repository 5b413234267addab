package extract

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/watch/wait"
)

// MapReduceOptions configure [MapReduce]. The zero value works.
type MapReduceOptions struct {
	// Concurrency caps the calls in flight. Zero means 5.
	Concurrency int
	// Tokens caps the parts of one reducing call, measured as JSON. Zero means 8,000.
	Tokens int
	// CountTokens returns the tokens of a text. Nil estimates as [Split] does.
	CountTokens func(text string) int
}

// MapReduce returns a stage that runs mapper on every input, such as chunks or
// documents, and reduces the parts to one, in input order. If they do not fit
// one call, by Tokens or by an error of [assay.KindContextLength], it reduces
// groups of them first, in as many rounds as it takes. A group has at least two
// parts, whatever their size. reduce always runs, even for a single input.
//
// If any input fails, the stage fails: a summary never silently lacks a part.
func MapReduce[In, Out any](
	mapper assay.Stage[In, Out], reduce assay.Stage[[]Out, Out], opts *MapReduceOptions,
) (assay.Stage[[]In, Out], error) {
	opts = cmp.Or(opts, &MapReduceOptions{})
	limit, err := SplitOptions{Tokens: cmp.Or(opts.Tokens, 8000), CountTokens: opts.CountTokens}.withDefaults()
	if err != nil || mapper == nil || reduce == nil || opts.Concurrency < 0 {
		return nil, invalidf("map and reduce needs both stages, and limits that are not negative")
	}
	r := reducer[Out]{assay.Named("reduce", 0, reduce), limit, cmp.Or(opts.Concurrency, 5)}
	return assay.Stage[[]In, Out](func(ctx context.Context, inputs []In) (out Out, err error) {
		if len(inputs) == 0 {
			return out, invalidf("there is nothing to map and reduce")
		}
		parts, err := allOf(ctx, r.width, inputs, assay.Named("map", 0, mapper))
		for reduced := false; err == nil; reduced = true {
			if reduced && len(parts) == 1 {
				return parts[0], nil
			}
			parts, err = r.round(ctx, parts)
		}
		return out, err
	}).Run, nil
}

// allOf is [assay.Map] that gives up at the first failure and returns it.
func allOf[In, Out any](outer context.Context, width int, inputs []In, stage assay.Stage[In, Out]) ([]Out, error) {
	ctx, fail := context.WithCancelCause(outer)
	defer fail(nil)
	items, _ := assay.Map(width, func(ctx context.Context, in In) (Out, error) {
		out, err := stage.Run(ctx, in)
		if err != nil {
			fail(err)
		}
		return out, err
	})(ctx, inputs)
	outs := make([]Out, len(items))
	for i, item := range items {
		if outs[i] = item.Value; item.Err != nil {
			return nil, cmp.Or(wait.Ended(outer), error(assay.Wrap(context.Cause(ctx))))
		}
	}
	return outs, nil
}

type reducer[T any] struct {
	reduce assay.Stage[[]T, T]
	limit  SplitOptions
	width  int
}

// round reduces each group of parts that fits one call. It returns fewer parts
// than it got, unless that was one.
func (r reducer[T]) round(ctx context.Context, parts []T) ([]T, error) {
	groups, used := [][]T{nil}, 0
	for _, part := range parts {
		text, err := json.Marshal(part)
		if err != nil {
			return nil, invalidf("a part cannot be measured as JSON: %w", err)
		}
		size := r.limit.CountTokens(string(text))
		if used += size; used > r.limit.Tokens && len(groups[len(groups)-1]) > 1 {
			groups, used = append(groups, nil), size
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], part)
	}
	reduced, err := allOf(ctx, r.width, groups, func(ctx context.Context, group []T) ([]T, error) {
		if len(group) == 1 && len(parts) > 1 {
			return group, nil
		}
		return r.shrink(ctx, group)
	})
	return slices.Concat(reduced...), err
}

// shrink reduces a group, or each half of it if the model finds it too long.
func (r reducer[T]) shrink(ctx context.Context, group []T) ([]T, error) {
	out, err := r.reduce(ctx, group)
	if err == nil || len(group) <= 2 || !tooLong(assay.Wrap(err)) {
		return []T{out}, err
	}
	var halves []T
	for half := range slices.Chunk(group, (len(group)+1)/2) {
		if len(half) > 1 {
			if half, err = r.shrink(ctx, half); err != nil {
				return nil, err
			}
		}
		halves = append(halves, half...)
	}
	return halves, nil
}
