package extract

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/assay/assay"
	"github.com/assay/assay/extract/internal/outline"
	"github.com/assay/assay/internal/reply"
)

// run is one extraction from one document.
type run struct {
	*plan
	doc      *assay.Document
	parts    []*part
	asked    []*slot
	known    map[string]json.RawMessage
	check    checker
	inFlight chan struct{}
	ownCap   bool // the host's own request has a cap

	outline  func() *outline.Block
	lineEnds func() []int
	// long holds the names of the fields whose lists are read in parts.
	long sync.Map

	// answers changes only between rounds of calls.
	answers answers
	// measured says that the values have their signals.
	measured bool

	mu    sync.Mutex
	usage assay.Usage
	// spent is the most calls that any batch has taken.
	spent int
	// fatal is an error after which further calls are pointless.
	fatal *assay.Error
}

// checker runs the host's checks on a whole value.
type checker func(context.Context, json.RawMessage) error

// answer is the outcome of one top-level field.
type answer struct {
	// value is nil if the field is absent or failed.
	value   *node
	err     *assay.Error
	origin  assay.Origin
	repairs []reply.Repair
	// reasks counts the calls that came before the one that gave it.
	reasks int
	// reply is the whole value, if one reply gave it under the schema as given.
	reply *node
	// gaps are the rows that its list has no items for.
	gaps []Gap
}

// answers holds answers by field name.
type answers map[string]answer

func (p *plan) admit(doc *assay.Document) error {
	switch {
	case doc == nil || (strings.TrimSpace(doc.Text) == "" && len(doc.Metadata) == 0):
		return invalidf("the document is empty")
	case len(doc.Text) > p.opts.MaxChars && utf8.RuneCountInString(doc.Text) > p.opts.MaxChars:
		return invalidf("the document has more than %d characters", p.opts.MaxChars)
	}
	return nil
}

func (p *plan) newRun(doc *assay.Document, fields []*slot, known map[string]json.RawMessage, check checker) *run {
	width := p.opts.Concurrency
	if info := assay.Describe(p.provider); info.MaxInFlight > 0 && info.Timeout >= 0 {
		width = min(width, info.MaxInFlight)
	}
	slots := make(chan struct{}, width)
	return &run{
		plan: p, doc: doc, parts: p.partsOf(doc), asked: fields, known: known, check: check, inFlight: slots,
		outline:  sync.OnceValue(func() *outline.Block { return outline.Read(doc.Text) }),
		lineEnds: sync.OnceValue(func() []int { return lineEnds(doc.Text) }),
	}
}

// extract runs phase one, the checks of the whole value, and phase two.
func (r *run) extract(ctx context.Context) error {
	if err := r.phaseOne(ctx, r.opts.attempts(), nil); err != nil {
		return err
	}
	rejected := r.verify(ctx, r.answers)
	if rejected != nil && len(r.missing(r.answers)) == 0 {
		var err error
		if rejected, err = r.readAgain(ctx, rejected); err != nil {
			return err
		}
	}
	if rejected != nil && len(r.missing(r.answers)) == 0 && !r.reviewable(rejected) {
		e := unusable(rejected)
		e.Attempts, e.Exhausted = r.spent, true
		return e
	}
	for _, c := range r.claims(r.asked) {
		c.facts.rejected = rejected
	}
	r.gather()
	switch {
	case r.provider == nil:
	case r.opts.Lean:
		r.secondReadings(ctx)
	case !r.opts.NoJudge:
		r.phaseTwo(ctx)
	}
	return ctx.Err()
}

// readAgain repeats phase one for a value that was rejected as a whole, if calls
// are left, and returns why the value is still rejected.
func (r *run) readAgain(ctx context.Context, rejected error) (still, err error) {
	left, first := r.opts.attempts()-r.spent, r.answers
	if left <= 0 || r.provider == nil {
		return rejected, nil
	}
	root, _ := r.assemble(first)
	keep := r.reviewable(rejected)
	notes := []string{"It was: " + string(root.json()), cause(rejected).Error()}
	if r.givenUp(r.asked) { // Every part would be shown all items.
		notes = notes[1:]
	}
	err = r.phaseOne(ctx, left, notes)
	if keep && ctx.Err() == nil && (err != nil || len(r.missing(r.answers)) > 0) {
		r.answers = first
		return rejected, nil
	}
	if err != nil {
		return nil, err
	}
	return r.verify(ctx, r.answers), nil
}

// reviewable reports whether a rejected value goes to a person instead of failing.
func (r *run) reviewable(rejected error) bool {
	return r.opts.Partial && byHost(rejected) && len(r.claims(r.asked)) > 0
}

// phaseOne fills r.answers, with at most budget calls per tier for each batch.
func (r *run) phaseOne(ctx context.Context, budget int, notes []string) error {
	r.answers = answers{}
	if r.provider == nil {
		r.applyRules()
		return r.failure()
	}
	for _, round := range rounds(r.asked) {
		got, err := r.readRound(ctx, round, budget, notes)
		if r.fatal != nil && !r.opts.Partial {
			return r.fatal
		}
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		maps.Copy(r.answers, got)
	}
	for _, c := range r.claims(r.asked) {
		for _, name := range c.slot.DependsOn {
			if r.answers[name].err != nil {
				c.facts.lostDependency = cmp.Or(c.facts.lostDependency, name)
			}
		}
	}
	return r.failure()
}

// failure returns why r.answers is no result, if it is none.
func (r *run) failure() error {
	failed := slices.DeleteFunc(slices.Clone(r.asked), func(s *slot) bool { return r.answers[s.Name].err == nil })
	if len(failed) > 0 && (!r.opts.Partial || len(failed) == len(r.asked)) {
		return r.answers[failed[0].Name].err
	}
	if missing := r.missing(r.answers); len(missing) > 0 && !r.opts.Partial {
		what := cmp.Or(strings.Join(missing, ", "), "the value")
		err := fmt.Errorf("the document does not state %s: make it optional, or ask for a partial result", what)
		return &assay.Error{Kind: assay.KindInvalidResponse, Err: err, Attempts: r.spent, Exhausted: true}
	}
	return nil
}

// task is the work of one round of phase one.
type task struct {
	batches [][]*slot
	budget  int
	notes   []string
	// optional says that there is a result even if these calls fail.
	optional bool
}

// readParts asks every part for every batch, and merges the answers.
func (r *run) readParts(ctx context.Context, parts []*part, t task) (answers, error) {
	read, err := r.readEach(ctx, parts, t)
	return mergeAll(read), err
}

func (r *run) readEach(ctx context.Context, parts []*part, t task) ([]answers, error) {
	return each(ctx, r.opts.Concurrency, parts, func(ctx context.Context, p *part) (answers, error) {
		batch := func(ctx context.Context, fields []*slot) (answers, error) { return r.readBatch(ctx, p, fields, t) }
		got, err := batch(ctx, t.batches[0]) // It goes alone, so that the others find the part in the cache.
		if err != nil {
			return nil, err
		}
		rest, err := each(ctx, r.opts.Concurrency, t.batches[1:], batch)
		for _, more := range rest {
			maps.Copy(got, more)
		}
		return got, err
	})
}

// readBatch asks one part for one batch, in pieces if it is too long for the model.
func (r *run) readBatch(ctx context.Context, p *part, fields []*slot, t task) (answers, error) {
	if r.givenUp(fields) {
		return answers{}, nil
	}
	if p.pieces.Load() == nil {
		got, err := r.askBatch(ctx, p, fields, t)
		if err == nil || err != r.doomed() && r.needsParts(err, fields) {
			return got, nil
		}
		var pieces []*part
		if tooLong(err) {
			pieces = p.smaller(r.opts.Split)
		}
		if pieces == nil {
			r.fail(err)
			return got, nil
		}
		p.pieces.CompareAndSwap(nil, &pieces)
	}
	return r.readParts(ctx, *p.pieces.Load(), task{batches: [][]*slot{fields}, budget: t.budget, notes: t.notes})
}

// fail notes an error if it dooms the calls that have not been made yet.
func (r *run) fail(err *assay.Error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	hopeless := lockedOut(err) && len(err.Causes) < 2
	if r.fatal == nil && (hopeless || !r.opts.Partial) {
		r.fatal = err
	}
}

// doomed returns the error after which further calls are pointless, or nil.
func (r *run) doomed() *assay.Error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.fatal
}

// each runs f on every input, width at a time, and stops at nothing but ctx.
func each[In, Out any](ctx context.Context, width int, inputs []In, f assay.Stage[In, Out]) ([]Out, error) {
	items, _ := assay.Map(width, f)(ctx, inputs) // The items carry the context's error.
	outputs := make([]Out, len(items))
	for i, item := range items {
		if item.Err != nil {
			return nil, item.Err
		}
		outputs[i] = item.Value
	}
	return outputs, nil
}

// assemble returns the object that the answers make, and the paths that it lacks.
func (r *run) assemble(got answers) (*node, []string) {
	root := object()
	var missing []string
	for _, s := range r.asked {
		if whole := got[s.Name].reply; whole != nil {
			return whole, nil
		}
		switch a := got[s.Name]; {
		case a.value != nil && a.err == nil:
			root.set(s.Name, a.value)
		case a.err == nil && s.empty != nil:
			root.set(s.Name, parseTree(s.empty))
		case a.err != nil || s.required:
			missing = append(missing, r.public(s.path))
		}
	}
	return root, missing
}

func (r *run) missing(got answers) []string {
	_, missing := r.assemble(got)
	return missing
}

// verify runs the checks that need the whole value.
func (r *run) verify(ctx context.Context, got answers) error {
	if len(r.asked) < len(r.fields) {
		return nil
	}
	root, missing := r.assemble(got)
	value := r.unwrap(root)
	if len(missing) == 0 {
		if err := r.schema.Validate(value); err != nil {
			return err
		}
	}
	if err := r.check(ctx, value); err != nil {
		return hostError{cause(err)}
	}
	return nil
}

// hostError is the error of a host's check. The value fits the schema.
type hostError struct{ error }

func (e hostError) Unwrap() error { return e.error }

func byHost(err error) bool {
	_, ok := errors.AsType[hostError](err)
	return ok
}

// claim is a single value of a field.
type claim struct {
	leaf
	slot *slot
}

func (r *run) claims(fields []*slot) []claim {
	var all []claim
	for _, s := range fields {
		if value := r.answers[s.Name].value; value != nil {
			for l := range value.leaves(s.path, s.traits) {
				all = append(all, claim{l, s})
			}
		}
	}
	return all
}
