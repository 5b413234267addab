package console

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/flow"
	"github.com/assay/assay/internal/web"
)

const (
	usualPage, maxPage = 50, 500
	maxFollowedBytes   = 2 << 10
	maxOpenDepth       = 64
)

// readStart keeps the input as it was written, with its numbers and its order.
func (r *request) readStart() (Start, error) {
	var body struct {
		Start
		Input json.RawMessage `json:"input"`
	}
	if err := web.Decode(r.Request, &body); err != nil {
		return Start{}, err
	}
	s, header := body.Start, r.Header.Get("Idempotency-Key")
	if len(body.Input) > 0 {
		s.Input = body.Input
	}
	if s.Key = cmp.Or(s.Key, header); header != "" && header != s.Key {
		return Start{}, invalidf("key and the header Idempotency-Key differ")
	}
	r.status = http.StatusCreated
	return s, nil
}

func (r *request) start() (any, error) {
	s, err := r.readStart()
	if err != nil {
		return nil, err
	} else if s.Version != 0 {
		opts := &flow.StartOptions{Key: s.Key, Version: s.Version, Variables: s.Variables}
		return r.tenant.Start(r.Context(), r.workflow, s.Input, opts)
	}
	run, err := r.startSplit(s)
	if assay.KindOf(err) == assay.KindNotFound {
		if row, draftErr := r.draft(); draftErr == nil && row.Value.Base == 0 {
			err = assay.Errorf(assay.KindConflict, "the workflow %s is only a draft; publish it first", r.workflow)
		}
	}
	return run, err
}

func (r *request) try() (any, error) {
	s, err := r.readStart()
	if err != nil {
		return nil, err
	} else if s.Version != 0 {
		return nil, invalidf("a draft has no version")
	}
	row, err := r.draft()
	if err != nil {
		return nil, err
	}
	opts := &flow.StartOptions{Key: s.Key, Variables: s.Variables}
	return r.tenant.Try(r.Context(), &row.Value.Blueprint, s.Input, opts)
}

func (r *request) flag(name string) (bool, error) {
	set, err := strconv.ParseBool(cmp.Or(r.param(name), "false"))
	if err != nil {
		return false, invalidf("%s must be true or false", name)
	}
	return set, nil
}

func (r *request) moment(name string) (time.Time, error) {
	if r.param(name) == "" {
		return time.Time{}, nil
	}
	t, err := time.Parse(time.RFC3339, r.param(name))
	if err != nil {
		return t, invalidf("%s must be a time such as 2027-01-31T09:00:00Z", name)
	}
	return t, nil
}

func (r *request) runs() (any, error) {
	limit, limitErr := web.Limit(r.Request, usualPage, maxPage)
	version, versionErr := number("version", r.param("version"))
	trials, trialsErr := r.flag("trials")
	from, fromErr := r.moment("from")
	before, beforeErr := r.moment("before")
	if err := cmp.Or(limitErr, versionErr, trialsErr, fromErr, beforeErr); err != nil {
		return nil, err
	}
	f := flow.RunFilter{Workflow: r.param("workflow"), Version: version, Trials: trials,
		Status: flow.Status(r.param("status")),
		From:   from, Before: before, After: r.param("after"), Limit: limit + 1}
	if !slices.Contains([]flow.Status{"", flow.Running, flow.Succeeded, flow.Failed, flow.Canceled}, f.Status) {
		return nil, invalidf("status must be running, succeeded, failed or canceled")
	}
	runs, err := paged(r.tenant.Runs(r.Context(), f), limit, func(run flow.Run) string { return run.ID })
	list := page[listedRun]{Items: []listedRun{}, Next: runs.Next}
	for _, run := range runs.Items {
		w, _ := r.waitingOf(r.Context(), run) // One that has been deleted meanwhile must not fail the list.
		list.Items = append(list.Items, listedRun{run, w})
	}
	return list, err
}

func (r *request) getRun() (any, error) { return r.tenant.Get(r.Context(), r.run) }

func (r *request) deleteRun() (any, error) {
	run, err := r.tenant.Get(r.Context(), r.run)
	if err == nil {
		err = r.tenant.Delete(r.Context(), r.run)
	}
	if err != nil {
		return nil, err
	}
	return nil, r.store.Commit(r.Context(), audits.Delete(r.auditKey(run), assay.IfAny))
}

// graph returns the run's blueprint or, for the block of a sub-workflow, that one's.
func (r *request) graph() (any, error) {
	bp, err := r.tenant.RunBlueprint(r.Context(), r.run)
	if id := r.param("block"); err == nil && id != "" {
		var block flow.Step
		if block, err = r.tenant.Step(r.Context(), r.run, id); err == nil && block.Workflow == "" {
			err = invalidf("the step %.80q runs no sub-workflow", id)
		} else if err == nil {
			bp, err = r.tenant.Blueprint(r.Context(), block.Workflow, block.Version)
		}
	}
	if err != nil {
		return nil, err
	}
	return Graph{Blueprint: *bp, Ports: r.ports(bp)}, nil
}

// follow streams the run's own nodes and, with the parameter open, a block, the
// blocks around it and their nodes. It never reads a loop's other items.
func (r *request) follow() (any, error) {
	blocks := []string{""}
	if open := r.param("open"); open != "" {
		path := strings.Split(open, "/")
		if len(path)%2 == 1 || len(path) > 2*maxOpenDepth {
			return nil, invalidf("open must be the id of a block, such as each/7")
		}
		for i := 2; i <= len(path); i += 2 {
			blocks = append(blocks, strings.Join(path[:i], "/"))
		}
	}
	latest, stop, err := r.watch()
	if err != nil {
		return nil, err
	}
	defer stop()
	poll := func(ctx context.Context) (any, bool, error) {
		// The run is read first, so that the steps of one that has ended are final.
		run, err := latest()
		if err != nil {
			return nil, false, err
		}
		steps := []flow.Step{}
		for _, id := range blocks {
			if id != "" {
				block, err := r.tenant.Step(ctx, r.run, id)
				if err != nil {
					return nil, false, err
				}
				block.Large = shorten(&block.Input, &block.Output)
				steps = append(steps, block)
			}
			nodes, err := web.Collect(r.tenant.Steps(ctx, r.run, flow.StepFilter{Parent: id}))
			if err != nil {
				return nil, false, err
			}
			steps = append(steps, nodes...)
		}
		w, err := r.waitingOf(ctx, run)
		return r.translate(followedRun{listedRun{run, w}, steps}), run.Status != flow.Running, err
	}
	return answered{}, web.Stream(r.w, r.Request, "progress", r.opts.Poll, poll)
}

// watch has latest return the run, shortened, without reading its large values at
// each poll: a run changes only when it ends.
func (r *request) watch() (latest func() (flow.Run, error), stop func(), err error) {
	short := func(run flow.Run, err error) (flow.Run, error) {
		run.Large = shorten(&run.Input, &run.Output)
		return run, err
	}
	first, err := short(r.tenant.Get(r.Context(), r.run))
	if err != nil || first.Status != flow.Running {
		return func() (flow.Run, error) { return first, nil }, func() {}, err
	}
	ctx, cancel := context.WithCancel(r.Context())
	last, ended := sync.OnceValues(func() (flow.Run, error) {
		return short(assay.Stage[string, flow.Run](r.tenant.Wait).Run(ctx, r.run))
	}), make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = last() // latest returns it.
	}()
	latest = func() (flow.Run, error) {
		select {
		case <-ended:
			return last()
		default:
			return first, nil
		}
	}
	return latest, func() { cancel(); <-ended }, nil
}

// shorten drops the large values, and reports whether there were any.
func shorten(values ...*json.RawMessage) (large bool) {
	for _, v := range values {
		if len(*v) > maxFollowedBytes {
			*v, large = nil, true
		}
	}
	return large
}

func (r *request) steps() (any, error) {
	limit, limitErr := web.Limit(r.Request, usualPage, maxPage)
	failed, failedErr := r.flag("failed")
	waiting, waitingErr := r.flag("waiting")
	if err := cmp.Or(limitErr, failedErr, waitingErr); err != nil {
		return nil, err
	}
	f := flow.StepFilter{
		Parent: r.param("parent"), Failed: failed, Waiting: waiting, After: r.param("after"), Limit: limit + 1,
	}
	return paged(r.tenant.Steps(r.Context(), r.run, f), limit, func(s flow.Step) string { return s.ID })
}

func (r *request) step() (any, error) { return r.tenant.Step(r.Context(), r.run, r.param("node")) }

func (r *request) signal(s flow.Signal) (any, error) {
	s.ID = cmp.Or(s.ID, r.Header.Get("Idempotency-Key"))
	return nil, r.tenant.Signal(r.Context(), r.run, s)
}

func (r *request) untakenSignals() (any, error) {
	limit, err := web.Limit(r.Request, usualPage, maxPage)
	if err != nil {
		return nil, err
	}
	p, after := page[flow.Signal]{Items: []flow.Signal{}}, r.param("after")
	for s, err := range r.tenant.UntakenSignals(r.Context(), r.run) {
		switch {
		case err != nil:
			return nil, err
		case s.ID <= after:
		case len(p.Items) == limit:
			p.Next = p.Items[limit-1].ID
			return p, nil
		default:
			shorten(&s.Data)
			p.Items = append(p.Items, s)
		}
	}
	return p, nil
}

func (r *request) retryItems() (any, error) {
	r.status = http.StatusCreated
	return r.tenant.RetryItems(r.Context(), r.run)
}

func (r *request) cancel() (any, error) { return nil, r.tenant.Cancel(r.Context(), r.run) }

func (r *request) retry() (any, error) { return nil, r.tenant.Retry(r.Context(), r.run) }

func (r *request) session() (any, error) {
	return r.tenant.Session(r.Context(), r.run, r.param("node"))
}

func (r *request) callTool(call assay.ToolCall) (any, error) {
	return r.tenant.CallTool(r.Context(), r.run, r.param("node"), call)
}
