package flow

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/workflow/driver"
	"github.com/assay/assay/internal/workflow/machine"
)

const (
	maxBlocksPerTurn = 250
	// maxNesting limits blocks within blocks, and maxIDBytes the ids that this gives.
	maxNesting = 20
	maxIDBytes = 380
	// What a result may write leaves room for the node's own record.
	maxTurnWrites = driver.MaxWrites - 10
	maxTurnBytes  = driver.MaxBytes - 1<<20

	blockNameRule = `1 to 40 letters, digits, "_", "-" and "."`
)

var isBlockName = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,40}$`).MatchString

// accept checks what an actor has returned and turns it into the step's outcome.
// After an error, the node's record is as before.
func (t *turn) accept(res Result) (err error) {
	before := t.rec
	defer func() {
		if err != nil {
			t.rec = before
		}
	}()
	for _, name := range sortedKeys(t.keeping) {
		data := t.keeping[name]
		t.add(values.Put(keptKey(t.x.run.ID, t.step.Node, name), &data, assay.IfAny))
	}
	if err := t.converse(res.Messages); err != nil {
		return err
	}
	note := t.maskText(res.Note)
	t.rec.Note, t.rec.Err = cmp.Or(strings.ToValidUTF8(note[:min(len(note), 200)], ""), t.rec.Note), nil
	if len(res.Add) > 0 || res.Wait != nil {
		err = t.pause(res)
	} else {
		err = t.complete(res)
	}
	if err == nil && (len(t.writes) > maxTurnWrites || t.size() > maxTurnBytes) {
		err = invalidf("one turn may store %d records and %d bytes; spread the work over several",
			maxTurnWrites, maxTurnBytes)
	}
	return err
}

func (t *turn) complete(res Result) error {
	if !slices.Contains(t.node.ports.Branches, res.Branch) && (res.Branch != breakBranch || t.node.Type != "break") {
		return invalidf("the actor took the branch %.80q, but the node's are %q", res.Branch, t.node.ports.Branches)
	}
	data, err := t.encode("the output", res.Output)
	if err != nil {
		return err
	}
	t.rec.Status = Succeeded
	t.end(data, res.Branch)
	return nil
}

func (t *turn) converse(said []assay.Message) error {
	if len(said) == 0 {
		return nil
	}
	var entries []Message
	for i, m := range said {
		entries = append(entries, Message{Index: t.rec.Messages + i, Time: time.Now().UTC(), Message: m})
	}
	data, err := t.encode("the conversation", entries)
	if err = cmp.Or(err, decode("the conversation", data, &entries)); err != nil {
		return err
	}
	t.add(messages.Put(key(t.x.run.ID, t.step.Node, padded(t.rec.Messages)), &entries, assay.IfAny))
	t.rec.Messages += len(entries)
	return nil
}

// pause records what the node has added and waits for.
func (t *turn) pause(res Result) error {
	r, wait := &t.rec, cmp.Or(res.Wait, &Wait{})
	switch {
	case len(res.Add) > maxBlocksPerTurn:
		return invalidf("one turn may add %d blocks; add the rest in the next", maxBlocksPerTurn)
	case len(res.Add) > 0 && t.step.Live+len(res.Add) > t.x.opts.MaxLiveNodes:
		return invalidf("the run would have over %d live nodes; narrow its loops' windows", t.x.opts.MaxLiveNodes)
	case len(res.Add)+r.Blocks.Running+len(wait.Signals) == 0 && wait.Until.IsZero():
		return invalidf("the actor waits for nothing: no block is open, and it names no time or signal")
	}
	for _, b := range res.Add {
		if err := t.addBlock(b); err != nil {
			return err
		}
	}
	if res.State != nil {
		data, err := t.encode("the state", res.State)
		if err != nil {
			return err
		}
		r.State, r.StateRef = t.value(key(t.x.run.ID, r.ID, "state"), data)
	}
	for _, name := range wait.Signals {
		if !isName(name) {
			return invalidf("a signal's name must be %s", nameRule)
		}
		if own := channel(r.ID, name); !slices.Contains(t.outcome.Channels, own) {
			t.outcome.Channels = append(t.outcome.Channels, own, channel("", name))
		}
	}
	r.Signals, r.Until = wait.Signals, wait.Until.UTC()
	if !r.Deadline.IsZero() && (r.Until.IsZero() || r.Until.After(r.Deadline)) {
		r.Until = r.Deadline
	}
	if r.Until.Year() < 1 || r.Until.Year() > 9999 {
		return invalidf("the actor waits for a time outside the years 1 to 9999")
	} else if !r.Until.IsZero() {
		t.outcome.Until = max(r.Until.Add(time.Microsecond-1).UnixMicro(), 1)
	}
	if r.Status = Waiting; r.Blocks.Running > 0 && len(wait.Signals) == 0 {
		r.Status = Running
	}
	t.outcome.Verdict = machine.Wait
	return nil
}

func (t *turn) addBlock(b Block) error {
	id := machine.Join(t.step.Node, b.Name)
	switch {
	case !isBlockName(b.Name):
		return invalidf("a block's name must be %s", blockNameRule)
	case strings.Count(id, "/") > 2*maxNesting || len(sortable(id)) > maxIDBytes:
		return invalidf("blocks and sub-workflows are nested over %d deep, or their ids have over %d bytes",
			maxNesting, maxIDBytes)
	}
	if !t.node.kind.builtIn {
		earlier, err := t.x.record(t.ctx, id)
		if t.reading(err) != nil {
			return err
		}
		sameName := func(c machine.Child) bool { return c.Name == b.Name }
		if earlier.ID != "" || slices.ContainsFunc(t.outcome.Add, sameName) {
			return invalidf("the node already has a block %s", b.Name)
		}
	}
	r := stepRecord{Step: Step{ID: id, Status: Running, Started: t.began, Port: b.Port}, Catch: b.Catch}
	start, err := t.blockStart(b, &r)
	if err != nil {
		return err
	}
	data, err := t.encode("a block's input", b.Input)
	if err != nil {
		return err
	}
	r.Input, r.InputRef = t.value(key(t.x.run.ID, id, "input"), data)
	t.save(r)
	t.rec.Blocks.Running++
	catch := b.Catch || t.node.connected(OnError)
	t.outcome.Add = append(t.outcome.Add, machine.Child{Name: b.Name, Start: start, Catch: catch})
	return nil
}

// blockStart returns the first nodes of a block, and notes in r what it runs.
func (t *turn) blockStart(b Block, r *stepRecord) (start []machine.Arrival, err error) {
	tenant := t.x.Tenant(t.x.run.Tenant)
	var p *plan
	switch {
	case b.Port != "" && b.Workflow == "" && b.Blueprint == nil:
		for _, e := range t.node.out {
			if e.opens && e.on == b.Port {
				start = append(start, machine.Arrival{To: e.to.ID, Need: len(e.to.in)})
			}
		}
		if start == nil {
			return nil, invalidf("no edge starts at a block port %.80q of the node", b.Port)
		}
		return start, nil
	case b.Workflow != "" && b.Port == "" && b.Blueprint == nil:
		var v Version
		if v.Number, err = t.earlierVersion(r.ID); err != nil {
			return nil, err
		}
		if v, err = tenant.Version(t.ctx, b.Workflow, cmp.Or(b.Version, v.Number)); err == nil {
			r.Workflow, r.Version, r.Plan = v.Workflow, v.Number, tenant.versionKey(v.Workflow, v.Number)
			p, err = t.x.plan(t.ctx, r.Plan)
		}
	case b.Blueprint != nil && b.Port == "" && b.Workflow == "":
		p, err = t.adopt(*b.Blueprint, r)
	default:
		return nil, invalidf("a block needs one of Port, Workflow and Blueprint")
	}
	if kind := assay.KindOf(err); kind == assay.KindNotFound || kind == assay.KindInvalidInput {
		return nil, err
	} else if t.reading(err) != nil {
		return nil, err
	}
	return []machine.Arrival{{To: p.start.ID}}, nil
}

// adopt stores a blueprint that an actor has made up, under a key of its content.
func (t *turn) adopt(bp Blueprint, r *stepRecord) (*plan, error) {
	bp.Name = cmp.Or(bp.Name, t.node.ID)
	data, err := t.encode("a block's blueprint", &bp)
	if err != nil {
		return nil, err
	}
	stored := &Blueprint{}
	if err := json.Unmarshal(data, stored); err != nil {
		return nil, invalidf("a block's blueprint: %w", err)
	}
	p, problems := t.x.compile(stored)
	if len(problems) > 0 {
		return nil, problems.err()
	}
	r.Plan = key(t.x.run.ID, digest(string(data)))
	storesPlan := func(w assay.Write) bool { return w.Record.Kind == blueprints.Kind && w.Record.Key == r.Plan }
	if !slices.ContainsFunc(t.writes, storesPlan) {
		t.add(blueprints.Put(r.Plan, stored, assay.IfAny))
	}
	return p, nil
}
