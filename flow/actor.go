package flow

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/reply/schema"
)

// Actor runs one node, in one turn or several. It keeps nothing in memory between
// turns: it returns what to add to the run, what to wait for and its state, all of
// which is committed together, and its next turn may be in another process.
//
// A turn that was not recorded before a crash runs again, so give [Call.Key] to
// whatever has an effect outside. An error or a panic fails the attempt, and the
// next attempt or a replay repeats that turn. An actor must return soon after ctx ends.
type Actor func(ctx context.Context, c *Call) (Result, error)

// Result is what one turn of an [Actor] has decided. With Add or Wait the node
// has another turn. Without them it is finished, and its open blocks are canceled.
type Result struct {
	// Output is the value of a finished node.
	Output any
	// Branch is the port that a finished node takes.
	Branch string

	// Add grows the run by up to 250 blocks. The node has a turn whenever some end.
	Add []Block
	// Wait says what else gives the node its next turn.
	Wait *Wait
	// State, unless nil, replaces what [Call.State] reads.
	State any

	// Note, unless empty, replaces [Step.Note].
	Note string
	// Messages are appended to the node's conversation; see [Tenant.Messages].
	Messages []assay.Message
	// Usage and Origin describe the turn's model calls, also beside an error. If
	// they are zero, they are taken from the events that the turn emitted.
	Usage  assay.Usage
	Origin assay.Origin
}

// Wait is what a node waits for, besides the end of any of its blocks.
type Wait struct {
	// Until, if set, is when the node has its next turn at the latest.
	Until time.Time
	// Signals names the signals that give it a turn, one signal each.
	Signals []string
}

// Block is a graph that a node adds to its run. Set one of Port, Workflow and
// Blueprint. Its output is that of the node it ends in, or, if it ends in
// several, an object of their outputs by id.
type Block struct {
	// Name is unique among all blocks that the node adds: up to 40 letters, digits,
	// "_", "-" and ".". The block's id is the node's, "/" and Name.
	Name string
	// Port runs the nodes behind one of the node's [Ports.Blocks]. They read Input
	// as item, and Name as index if it is a number.
	Port string
	// Workflow runs a published workflow of the tenant, in Version or else the
	// current one.
	Workflow string
	Version  int
	// Blueprint runs nodes that the actor has made up.
	Blueprint *Blueprint
	Input     any
	// Catch reports a failure inside the block in [Call.Ended]. Otherwise that
	// fails the node if it has an error edge, and else whatever is around the node.
	Catch bool
}

// Ended tells an actor that one of its blocks has ended.
type Ended struct {
	Name   string
	Output json.RawMessage
	// Branch is the port that a last node of the block took, such as "break".
	Branch string
	// Err is the failure that was caught.
	Err *assay.Error
}

// Call is one turn of a node. It is valid until the actor returns, and not safe
// for concurrent use.
type Call struct {
	Tenant, Run string
	// Node is the id of the node within the run, such as "each/7/call".
	Node string
	// Key is the node's idempotency key. It is unique to this node of this run,
	// and the same in every turn, attempt and replay.
	Key string
	// Attempt counts from 1.
	Attempt int
	// Signal is the signal that caused this turn, if one did.
	Signal *Signal
	// Ended lists the blocks that have ended since the last turn, and Blocks counts
	// all that the node has added, these included.
	Ended  []Ended
	Blocks Counts

	t *turn
}

type callKey struct{}

// Current returns the turn that ctx belongs to, if any. Outside a node the Call
// has empty fields, and its methods must not be used.
func Current(ctx context.Context) (*Call, bool) {
	if c, ok := ctx.Value(callKey{}).(*Call); ok {
		return c, true
	}
	return &Call{}, false
}

// Input evaluates the node's input, checks it against its schema and decodes it into v.
func (c *Call) Input(v any) error {
	data, err := c.t.input()
	if err != nil {
		return err
	}
	if s := c.t.node.kind.looseInput; s != nil {
		if err := s.Validate(data); err != nil {
			return invalidf("the input: %w", err)
		}
	}
	return decode("the input", data, v)
}

// Previous decodes the output of the node before this one into v. After several
// nodes that is an object of their outputs by id, and for the first node of a run
// or block, the input of that.
func (c *Call) Previous(v any) error {
	data, err := c.t.previous(false)
	return cmp.Or(err, decode("the previous output", data, v))
}

// Settings decodes the node's settings into v.
func (c *Call) Settings(v any) error { return decode("the settings", c.t.node.Settings, v) }

// State decodes the latest [Result.State] into v, and leaves v alone if there is none.
func (c *Call) State(v any) error {
	data, err := c.t.read(value{c.t.rec.State, c.t.rec.StateRef})
	return cmp.Or(err, decode("the state", data, v))
}

// Keep stores v under a name that follows the rule of [Block.Name], together with
// the turn's result. It is for what is too large to rewrite with each turn's state.
func (c *Call) Keep(name string, v any) error { return c.t.keep(name, v) }

// Kept decodes what this or an earlier turn has kept into v. Its error has
// [assay.KindNotFound] if there is nothing under the name.
func (c *Call) Kept(name string, v any) error {
	data, err := c.t.kept(name)
	return cmp.Or(err, decode("the kept value", data, v))
}

// Connected reports whether an edge starts at a port of the node.
func (c *Call) Connected(port string) bool { return c.t.node.connected(port) }

func decode(what string, data json.RawMessage, v any) error {
	if len(data) == 0 {
		return nil
	}
	if err := schema.Unmarshal(data, v); err != nil {
		return invalidf("%s: %w", what, err)
	}
	return nil
}
