package flow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/flow/internal/template"
	"github.com/assay/assay/internal/workflow/machine"
	"github.com/assay/assay/retry"
)

const (
	// noteAfter is how long an actor runs before its node is recorded as running.
	noteAfter     = 250 * time.Millisecond
	timeoutBranch = "timeout"
)

// act runs one turn of a node's actor, and applies the node's policies to it.
func (t *turn) act() error {
	if err := t.begin(); err != nil {
		return err
	}
	if reused, err := t.reuse(); reused || err != nil {
		return err
	}
	blocks := t.rec.Blocks
	c := &Call{
		Tenant: t.x.run.Tenant, Run: t.x.run.ID, Node: t.step.Node,
		Key: cmp.Or(t.earlier.keys, t.x.run.ID) + ":" + t.step.Node, Attempt: t.rec.Attempts, t: t,
	}
	uncaught, err := t.receive(c)
	if err != nil {
		return err
	}
	received := mark{len(t.writes), len(t.saved), t.rec.Blocks}
	var failure error
	switch expired := t.expired() && c.Signal == nil; {
	case t.step.Refuse != "":
		failure = &assay.Error{Kind: assay.KindUnknown, Exhausted: true, Err: errors.New(t.step.Refuse)}
	case uncaught != nil:
		failure = uncaught
	case expired && slices.Contains(t.node.ports.Branches, timeoutBranch) && t.node.connected(timeoutBranch):
		failure = t.accept(Result{Branch: timeoutBranch})
	case expired:
		failure = t.timedOut()
	default:
		var result Result
		if result, failure = t.call(c); failure == nil {
			failure = t.accept(result)
		} else if t.ctx.Err() != nil {
			return assay.Wrap(t.ctx.Err())
		}
	}
	if t.storeErr != nil {
		return t.storeErr
	}
	if failure != nil {
		t.rewind(received)
		t.fail(failure, mark{blocks: blocks})
	}
	t.saveNode()
	return nil
}

// mark is a point in a turn that it can go back to.
type mark struct {
	writes, saved int
	blocks        Counts
}

func (t *turn) rewind(m mark) {
	t.writes, t.saved, t.rec.Blocks = t.writes[:m.writes], t.saved[:m.saved], m.blocks
}

// begin loads the node's record, and opens an attempt unless one is under way.
func (t *turn) begin() (err error) {
	if err = t.locate(); err == nil && t.step.Turn > 0 {
		t.rec, err = t.x.record(t.ctx, t.step.Node)
	}
	if err = cmp.Or(err, t.recall(), t.stopIfCanceled()); err != nil {
		return err
	}
	t.began = time.Now().UTC()
	r, now := &t.rec, t.began
	if r.ID == "" {
		r.Step = Step{ID: t.step.Node, Type: t.node.Type, From: t.step.From, Started: now}
	}
	if r.Trying {
		t.note = nil // The record already shows the attempt.
	} else {
		r.Trying, r.Attempts, r.Tries, r.Ended, r.Deadline = true, r.Attempts+1, r.Tries+1, time.Time{}, time.Time{}
	}
	if t.node.Timeout > 0 && r.Deadline.IsZero() {
		r.Deadline = now.Add(time.Duration(t.node.Timeout))
	}
	r.Signals, r.Until = nil, time.Time{}
	return nil
}

func (t *turn) expired() bool { return !t.rec.Deadline.IsZero() && !time.Now().Before(t.rec.Deadline) }

func (t *turn) timedOut() error {
	limit := cmp.Or(time.Duration(t.node.Timeout), t.x.opts.Timeout)
	return assay.Errorf(assay.KindTimeout, "the node took longer than %s", limit)
}

// receive puts the step's notices into c. It returns the failure of a block that
// the actor did not ask to catch.
func (t *turn) receive(c *Call) (uncaught *assay.Error, err error) {
	loaded := 0
	for _, n := range t.step.Notices {
		if t.full(loaded) {
			break
		}
		if n.Signal != nil {
			row, err := signals.Get(t.ctx, t.x.store, key(t.x.run.ID, n.Signal.ID))
			if err != nil {
				return nil, err
			} else if t.expired() && row.Value.Sent.After(t.rec.Deadline) {
				break // It is too late for this attempt, and stays for whoever waits next.
			}
			t.outcome.Consumed++
			if s := &row.Value; s.TakenBy == "" { // Otherwise a driver has delivered it twice.
				s.TakenBy, c.Signal = t.step.Node, &s.Signal
				t.add(signals.Put(row.Key, s, row.Version))
			}
			continue
		}
		t.outcome.Consumed++
		ended, caught, err := t.endBlock(n)
		if err != nil {
			return nil, err
		}
		if ended.Err != nil && !caught && uncaught == nil {
			uncaught = assay.Wrap(ended.Err)
			uncaught.Exhausted, uncaught.Stage = true, strings.TrimPrefix(uncaught.Stage, t.step.Node+"/")
		}
		c.Ended, loaded = append(c.Ended, ended), loaded+len(ended.Output)
	}
	c.Blocks = t.rec.Blocks
	return uncaught, nil
}

// meter sums the model calls of a turn.
type meter struct {
	mu     sync.Mutex
	usage  assay.Usage
	origin assay.Origin
}

func (m *meter) Observe(_ context.Context, e assay.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.usage = m.usage.Add(e.Usage)
	if e.Err == nil && e.Origin != (assay.Origin{}) {
		m.origin = latest(m.origin, e.Origin)
	}
}

// latest returns the newer origin. Degraded is sticky.
func latest(old, newer assay.Origin) assay.Origin {
	newer = cmp.Or(newer, old)
	newer.Degraded, newer.Model = newer.Degraded || old.Degraded, cmp.Or(newer.Model, old.Model)
	return newer
}

func (t *turn) call(c *Call) (Result, error) {
	start := time.Now()
	deadline := t.rec.Deadline
	if !deadline.After(start) {
		deadline = start.Add(t.x.opts.Timeout)
	}
	event := assay.Event{Type: assay.EventStage, Stage: t.scope.plan.name + "/" + t.node.ID, Start: start}
	traced := assay.Begin(t.ctx, event)
	var m meter
	ctx, cancel := context.WithDeadline(assay.WithObserver(context.WithValue(traced, callKey{}, c), &m), deadline)
	defer cancel()
	t.acting = ctx
	if t.note != nil {
		defer t.noteLater()()
	}
	result, err := assay.Stage[*Call, Result](func(ctx context.Context, c *Call) (Result, error) {
		result, err := t.node.kind.Actor(ctx, c)
		if err != nil {
			err = t.describe(err) // Here, a nil pointer inside err is a panic of the actor's.
		}
		return result, err
	}).Run(ctx, c)
	if err != nil && t.ctx.Err() == nil && ctx.Err() != nil {
		switch assay.KindOf(err) {
		case assay.KindUnknown, assay.KindCanceled, assay.KindTimeout:
			err = t.timedOut()
		}
	}
	m.mu.Lock()
	usage := cmp.Or(result.Usage, m.usage)
	t.rec.Origin = latest(t.rec.Origin, cmp.Or(result.Origin, m.origin))
	m.mu.Unlock()
	if err != nil {
		usage = cmp.Or(usage, assay.Wrap(err).Usage)
		event.Err = t.describe(err) // The text of a panic is not masked yet.
	}
	if _, err := json.Marshal(usage); err == nil { // A cost may be NaN.
		t.outcome.Usage, t.rec.Usage = usage, t.rec.Usage.Add(usage)
	}
	event.Latency, event.Origin, event.InputSize = time.Since(start), t.rec.Origin, len(t.given)
	assay.Emit(traced, event)
	return result, err
}

// noteLater shows the node as running, unless the function that it returns is
// called soon. A quick node thus costs one write.
func (t *turn) noteLater() (stop func()) {
	r, done := t.rec, make(chan struct{})
	timer := time.AfterFunc(noteAfter, func() {
		defer close(done)
		r.Status, r.Deadline = Running, time.Time{} // After a crash, the attempt has its whole time again.
		if w, err := steps.Put(stepKey(t.x.run.ID, r.ID), &r, assay.IfAny); err == nil {
			t.note([]assay.Write{w})
		}
	})
	return func() {
		if !timer.Stop() {
			<-done
		}
	}
}

const maxMessageBytes = 4 << 10

// answerPrefix stands before a server's answer in a recorded error. Events leave that out.
const answerPrefix = "; it answered: "

func shorten(message string) string {
	if len(message) > maxMessageBytes {
		message = message[:maxMessageBytes] + "…"
	}
	return strings.ToValidUTF8(message, "")
}

// describe returns err as it is recorded: short, and free of secrets.
func (t *turn) describe(err error) *assay.Error {
	e := assay.Wrap(err)
	message := ""
	if e.Err != nil {
		message = strings.Replace(t.maskText(e.Err.Error()), string(e.Kind)+": ", "", 1)
	}
	e.Err = errors.New(shorten(message))
	causes := e.Causes
	e.Causes = nil
	for _, cause := range causes {
		e.Causes = append(e.Causes, t.describe(cause))
	}
	return e
}

// fail ends the attempt: the node is tried again, takes its error edge, or fails.
func (t *turn) fail(err error, start mark) {
	r, policy, e := &t.rec, t.node.Retry, t.describe(err)
	e.Stage, e.Attempts = strings.TrimSuffix(r.ID+"/"+e.Stage, "/"), max(e.Attempts, r.Tries)
	if t.answer != nil {
		e.Err = errors.New(e.Err.Error() + answerPrefix + shorten(template.Text(t.answer)))
	}
	r.Err, r.Trying = e, false
	t.outcome = machine.Outcome{
		Node: t.step.Node, Turn: t.step.Turn, Consumed: t.outcome.Consumed, Usage: t.outcome.Usage,
	}
	retryable := !e.Exhausted && (e.Kind.Transient() || slices.Contains(policy.On, e.Kind))
	if retryable && r.Tries < policy.Attempts {
		backoff := retry.Policy{
			Delay:    cmp.Or(time.Duration(policy.Delay), time.Second),
			MaxDelay: cmp.Or(time.Duration(policy.MaxDelay), max(5*time.Minute, time.Duration(policy.Delay))),
		}
		t.rewind(start)
		r.Status, r.Until = Waiting, time.Now().Add(max(backoff.Backoff(r.Tries), e.RetryAfter)).UTC()
		t.outcome.Verdict, t.outcome.Consumed, t.outcome.Until = machine.Retry, 0, r.Until.UnixMicro()+1
		return
	}
	e.Exhausted = e.Exhausted || retryable && policy.Attempts > 1
	r.Status, r.Ended, r.Tries = Failed, time.Now().UTC(), 0
	if !t.node.connected(OnError) {
		t.rewind(start)
		t.outcome.Verdict, t.outcome.Consumed = machine.Fail, 0
		return
	}
	data, err := json.Marshal(map[string]any{OnError: e})
	if err != nil {
		data = fmt.Appendf(nil, `{"error":{"kind":%q}}`, assay.KindUnknown)
	}
	if t.answer != nil {
		data = fmt.Appendf(data[:len(data)-len("}}")], `,"body":%s}}`, t.answer)
	}
	t.end(data, OnError)
}

// end finishes the node, which takes a port.
func (t *turn) end(output json.RawMessage, branch string) {
	t.rec.Output, t.rec.OutputRef = t.value(key(t.x.run.ID, t.step.Node, "output"), output)
	t.rec.Branch = branch
	t.rec.close()
	t.outcome.Next, t.outcome.End = t.node.follow(branch, false)
}

func (t *turn) saveNode() {
	r := &t.rec
	outdated := r.Input == nil && r.InputRef == "" || r.Attempts > 1
	if t.shown != nil && outdated && t.size()+len(t.shown) <= maxTurnBytes {
		r.Input, r.InputRef = t.value(key(t.x.run.ID, r.ID, "input"), t.shown)
	}
	if failed, listing := r.Status == Failed, key(t.x.run.ID, sortable(r.ID)); failed {
		t.add(failures.Put(listing, &r.ID, assay.IfAny))
	} else if r.Listed {
		t.add(failures.Delete(listing, assay.IfAny), nil)
	}
	r.Listed = r.Status == Failed
	t.save(*r)
}

func (b *batch) size() (bytes int) {
	for _, w := range b.writes {
		bytes += len(w.Record.Value)
	}
	return bytes
}
