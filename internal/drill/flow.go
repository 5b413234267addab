package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/assay/assay"
	"github.com/assay/assay/flow"
)

func init() {
	drills["flow"] = drill{
		"kill workers during a throttled loop with open sessions, and account for every item and signal", runFlow,
	}
}

// flowDrill is one run, in which a long loop and the sessions go side by side.
type flowDrill struct {
	flowSpec
	items, sessions, kills, window int
	rate                           float64
	pace, patience                 time.Duration

	tenant  *flow.Tenant
	run     string
	workers []*worker
	// cut holds the executions that were under way when their workers were killed.
	cut []flowExecution
	// sent counts the messages of each session.
	sent                        []int
	repeats, tools, wrongAnswer atomic.Int64
}

func runFlow(ctx context.Context, args []string, out io.Writer) error {
	d := &flowDrill{}
	flags := flag.NewFlagSet("flow", flag.ContinueOnError)
	flags.StringVar(&d.DB, "db", "",
		"a SQLite path or PostgreSQL URL, in which the drill's records stay (default: a temporary SQLite file)")
	flags.IntVar(&d.items, "items", 10_000, "items of the loop, with three nodes each")
	flags.IntVar(&d.sessions, "sessions", 200, "sessions that stay open beside the loop, at most 1,000")
	flags.IntVar(&d.kills, "kills", 2, "workers to kill")
	flags.IntVar(&d.window, "window", 50, "the loop's window")
	flags.Float64Var(&d.rate, "rate", 250, "the loop's items a second")
	flags.DurationVar(&d.pace, "pace", 2*time.Second, "the time between two signals of a session")
	flags.DurationVar(&d.Lease, "lease", 5*time.Second, "the workers' lease")
	flags.DurationVar(&d.patience, "patience", 2*time.Minute, "how long the drill may make no progress")
	flags.StringVar(&d.Temporal, "temporal", "",
		"run on the Temporal cluster at this host:port, with defaults that suit a development server")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if d.Temporal != "" {
		if err := scaleForTemporal(flags); err != nil {
			return err
		}
	}
	if flags.NArg() > 0 || d.items < 100 || d.sessions < 1 || d.kills < 0 || d.kills > 10 ||
		d.rate <= 0 || d.pace <= 0 {
		return errors.New("flow takes only flags, at least 100 items and one session, " +
			"at most 10 kills, and a rate and pace above zero")
	}
	dir, err := os.MkdirTemp("", "assay-flow")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if d.Log, d.Tenant = filepath.Join(dir, "executions"), "drill-"+assay.NewVersion()[:8]; d.DB == "" {
		d.DB = filepath.Join(dir, "flow.db")
	}
	for kill := range d.kills {
		d.Traps = append(d.Traps, d.items*(kill+1)/(d.kills+1))
	}
	engine, closeAll, err := d.open(ctx)
	if err != nil {
		return err
	}
	defer closeAll()
	defer func() {
		for _, w := range d.workers {
			w.kill()
		}
	}()
	if err := errors.Join(d.addWorker(), d.addWorker()); err != nil {
		return err
	}
	d.tenant = engine.Tenant(d.Tenant)
	run, err := d.drive(ctx)
	if err != nil {
		return err
	}
	v := &verdict{out: out}
	v.printf("       %d items of 3 nodes, %d open sessions, 2 worker processes, %.1f s",
		d.items, d.sessions, run.Ended.Sub(run.Started).Seconds())
	v.check(run.Status == flow.Succeeded, "the run has %s", run.Status)
	if err := errors.Join(d.checkItems(ctx, v), d.checkSignals(ctx, v), d.checkHandovers(ctx, v)); err != nil {
		return err
	}
	return v.err()
}

func (d *flowDrill) blueprint() (*flow.Blueprint, error) {
	b := flow.Build("drill")
	fork := b.Node("fork", "parallel")
	items := fork.Then(b.Node("items", "loop").Input("${input.items}").
		Settings(map[string]any{"window": d.window, "rate": d.rate}))
	items.On("each", b.Node("a", "work").Input("item ${item}")).Then(b.Node("b", "work")).Then(b.Node("c", "work"))
	calls := fork.Then(b.Node("calls", "loop").Input("${input.calls}").Settings(map[string]any{"window": d.sessions}))
	talk := calls.On("each", b.Node("talk", "session").Settings(map[string]any{
		"tools": []any{map[string]any{"name": "add"}},
	}))
	talk.On("tool:add", b.Node("add", "set").Input("${item + args.n}"))
	return b.Blueprint()
}

// drive starts the run, disturbs it, and returns it once it has ended.
func (d *flowDrill) drive(ctx context.Context) (run flow.Run, err error) {
	bp, err := d.blueprint()
	if err == nil {
		_, err = d.tenant.Publish(ctx, bp)
	}
	numbers := make([]int, max(d.items, d.sessions))
	for i := range numbers {
		numbers[i] = i
	}
	if err == nil {
		run, err = d.tenant.Start(ctx, bp.Name,
			map[string]any{"items": numbers[:d.items], "calls": numbers[:d.sessions]}, nil)
	}
	if err != nil {
		return run, err
	}
	d.run, d.sent = run.ID, make([]int, d.sessions)
	g, gctx := errgroup.WithContext(ctx)
	hangUp := make(chan struct{})
	for i := range d.sessions {
		g.Go(func() error { return d.talk(gctx, i, hangUp) })
	}
	g.Go(func() error { return d.disturb(gctx, sync.OnceFunc(func() { close(hangUp) })) })
	if err := g.Wait(); err != nil {
		return run, err
	}
	return d.tenant.Get(ctx, d.run)
}

// disturb follows the run to its end. It kills each worker that has reached a trap,
// and hangs up once the loop is through. A cluster that is short of processor time
// may take minutes over one item, so the run is stuck only if it stands still.
func (d *flowDrill) disturb(ctx context.Context, hangUp func()) error {
	type progress struct{ logged, items, calls, messages, tools int }
	for last, moved := (progress{}), time.Now(); ; time.Sleep(50 * time.Millisecond) {
		run, err := d.tenant.Get(ctx, d.run)
		if err != nil {
			return err
		} else if run.Status == flow.Succeeded {
			hangUp()
			return nil
		}
		loop, loopErr := d.step(ctx, "items")
		calls, callsErr := d.step(ctx, "calls")
		talk, talkErr := d.step(ctx, "calls/0/talk")
		log, logErr := os.Stat(d.Log)
		if err := errors.Join(loopErr, callsErr, talkErr, logErr, d.spring()); err != nil {
			return err
		}
		now := progress{
			int(log.Size()), loop.Blocks.Succeeded, calls.Blocks.Succeeded, talk.Messages, int(d.tools.Load()),
		}
		if now.items == d.items {
			hangUp()
		}
		// Talk alone does not hide a stuck loop.
		if now.logged > last.logged || now.items > last.items || now.items == d.items && now != last {
			moved = time.Now()
		}
		last = now
		if run.Status != flow.Running || time.Since(moved) > d.patience {
			return fmt.Errorf("the run is %s and stuck at %+v (failed node: %q)", run.Status, now, run.FailedNode)
		}
	}
}

// step returns a step, which is empty until it has a record.
func (d *flowDrill) step(ctx context.Context, id string) (flow.Step, error) {
	step, err := d.tenant.Step(ctx, d.run, id)
	if assay.KindOf(err) == assay.KindNotFound {
		err = nil
	}
	return step, err
}

// spring replaces the worker that is caught in the next trap, if one is.
func (d *flowDrill) spring() error {
	if len(d.cut) == d.kills {
		return nil
	}
	caught, _ := readExecutions(d.trapFile(len(d.cut))) // There is no file until then.
	if len(caught) == 0 {
		return nil
	}
	d.workers[slices.IndexFunc(d.workers, func(w *worker) bool { return w.Process.Pid == caught[0].PID })].kill()
	d.cut = append(d.cut, caught[0])
	return d.addWorker()
}

func (d *flowDrill) addWorker() error {
	w, err := startWorker("flow-worker", d.flowSpec)
	d.workers = append(d.workers, w)
	return err
}

// talk is one session. It sends numbered messages, some of them twice, and now
// and then calls a tool.
func (d *flowDrill) talk(ctx context.Context, i int, hangUp <-chan struct{}) error {
	node := fmt.Sprintf("calls/%d/talk", i)
	for pause := d.pace * time.Duration(i) / time.Duration(d.sessions); ; pause = d.pace {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		case <-hangUp:
			return d.tenant.Signal(ctx, d.run, flow.Signal{Name: flow.SignalComplete, Node: node})
		}
		n := d.sent[i]
		s := flow.Signal{
			ID: fmt.Sprint(i, "-", n), Name: flow.SignalMessage, Node: node, Data: fmt.Appendf(nil, `{"text":"%d"}`, n),
		}
		err := d.tenant.Signal(ctx, d.run, s)
		if d.sent[i]++; err == nil && (i+n)%5 == 0 {
			d.repeats.Add(1)
			err = d.tenant.Signal(ctx, d.run, s)
		}
		if err == nil && (i+n)%8 == 0 {
			err = d.callTool(ctx, node, i, n)
		}
		if err != nil {
			return fmt.Errorf("session %d: %w", i, err)
		}
	}
}

func (d *flowDrill) callTool(ctx context.Context, node string, i, n int) error {
	result, err := d.tenant.CallTool(ctx, d.run, node, assay.ToolCall{
		Name: "add", Arguments: fmt.Sprintf(`{"n":%d}`, n),
	})
	if d.tools.Add(1); result.Text != strconv.Itoa(i+n) {
		d.wrongAnswer.Add(1)
	}
	return err
}

// checkItems compares the run's records with what the workers logged.
func (d *flowDrill) checkItems(ctx context.Context, v *verdict) error {
	log, err := readExecutions(d.Log)
	if err != nil {
		return err
	}
	byToken, begun := map[string]flowExecution{}, map[string]bool{}
	var firstSeen, admitted []time.Time
	reruns := 0
	for _, e := range log {
		if e.Recorded {
			reruns++
		}
		if !begun[e.Node] && strings.HasSuffix(e.Node, "/a") {
			firstSeen = append(firstSeen, e.At)
		}
		byToken[strconv.Quote(e.Token)], begun[e.Node] = e, true
	}
	whole := 0
	for item, err := range d.tenant.Steps(ctx, d.run, flow.StepFilter{Parent: "items"}) {
		if err != nil {
			return err
		}
		c := byToken[string(item.Output)] // Its input leads back through b and a to the item.
		b := byToken[strconv.Quote(c.Got)]
		a := byToken[strconv.Quote(b.Got)]
		inOrder := c.Node == item.ID+"/c" && b.Node == item.ID+"/b"
		if item.Status == flow.Succeeded && inOrder && a.Got == fmt.Sprint("item ", len(admitted)) {
			whole++
		}
		admitted = append(admitted, item.Started)
	}
	v.check(whole == d.items && len(admitted) == d.items, "%d of %d items went through their three nodes",
		whole, d.items)
	resumed := 0
	for _, cut := range d.cut {
		step, err := d.tenant.Step(ctx, d.run, cut.Node)
		if err != nil {
			return err
		}
		if again := byToken[string(step.Output)]; again.PID != cut.PID && again.Key == cut.Key && again.Got == cut.Got {
			resumed++
		}
	}
	v.check(len(d.cut) == d.kills && resumed == d.kills,
		"%d workers killed inside a node, and %d such nodes done by another under the same key", len(d.cut), resumed)
	v.check(reruns == 0, "%d recorded nodes ran again (%d that a kill had interrupted did)",
		reruns, len(log)-len(begun)-reruns)
	most := int(d.rate + max(1, d.rate/10))
	started := busiestSecond(admitted)
	v.check(started <= most, "%d items started in the busiest second, where a rate of %g allows %d",
		started, d.rate, most)
	reached := busiestSecond(firstSeen)
	v.check(reached <= most+d.window, "%d reached a worker in its busiest second, with a window of %d",
		reached, d.window)
	return nil
}

func busiestSecond(times []time.Time) (most int) {
	slices.SortFunc(times, time.Time.Compare)
	first := 0
	for i, at := range times {
		for at.Sub(times[first]) >= time.Second {
			first++
		}
		most = max(most, i-first+1)
	}
	return most
}

// checkSignals compares each session's transcript with what it sent.
func (d *flowDrill) checkSignals(ctx context.Context, v *verdict) error {
	var total, lost, stray int
	for i, sent := range d.sent {
		transcript, err := d.tenant.Messages(ctx, d.run, fmt.Sprintf("calls/%d/talk", i))
		if err != nil {
			return err
		}
		next := 0
		for _, m := range transcript {
			if m.Text == strconv.Itoa(next) {
				next++
			} else if m.Text != "" {
				stray++
			}
		}
		total, lost = total+sent, lost+sent-next
	}
	v.check(lost == 0 && total > 0, "%d of %d signals lost", lost, total)
	v.check(stray == 0, "%d doubled or out of order, although %d were sent twice", stray, d.repeats.Load())
	v.check(d.wrongAnswer.Load() == 0, "%d of %d tool calls answered wrongly", d.wrongAnswer.Load(), d.tools.Load())
	return nil
}
