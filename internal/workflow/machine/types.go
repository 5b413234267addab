// Package machine is the orchestrator of one workflow run: events go in through
// [Machine.Apply], and steps come out of [Machine.Next]. It knows only which
// nodes are ready. It holds no blueprint and no values: each outcome names the
// nodes that follow, and a finished node leaves the state, so a snapshot grows
// with the live nodes alone.
//
// The machine is deterministic. It has no clock, goroutine, randomness or I/O,
// and sorts whatever it collects from a map. A snapshot and the events after it
// give the same state again, whichever steps were handed out in between. A change
// of behaviour must raise [Format], since histories are replayed through it.
//
// Ids are paths. The run's own block is "", a node is its block and its name
// ("each"), and a block is its node and its name ("each/7", "each/7/call").
package machine

import (
	"strings"

	"github.com/assay/assay"
)

// Format is the version of the snapshot and of the machine's behaviour.
const Format = 1

// maxNotices is how many notices one step carries at most.
const maxNotices = 100

// Status is how a run has ended.
type Status string

// The ends of a run. A failed run can be resumed or canceled.
const (
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
	Canceled  Status = "canceled"
)

// Event is one input of the machine. Exactly one field is set. Every event may
// be applied twice without harm, except that a repeated signal reaches an
// executor again, which drops it.
type Event struct {
	Outcome *Outcome `json:"outcome,omitempty"`
	Signal  *Signal  `json:"signal,omitempty"`
	// Now is the time in Unix microseconds. It wakes the nodes that are due.
	Now    int64 `json:"now,omitempty"`
	Cancel bool  `json:"cancel,omitempty"`
	// Resume continues a failed run. It counts the run's replays, from 1.
	Resume int `json:"resume,omitempty"`
}

// Signal points to a stored signal. It is kept until a node waits on its channel.
type Signal struct {
	Channel string `json:"channel"`
	ID      string `json:"id"`
}

// Mode says what a [Step] is for.
type Mode string

// The modes of a step.
const (
	Act    Mode = ""       // run one turn of the node's actor
	Skip   Mode = "skip"   // no edge into the node was taken: pass that on
	Abort  Mode = "abort"  // record that the node or block was given up
	Finish Mode = "finish" // record the end of the run
)

// Step is one command: work for an executor, which answers with an [Outcome].
// Node and Turn identify it within its run.
type Step struct {
	Node string `json:"node"`
	Turn int    `json:"turn"`
	Mode Mode   `json:"mode,omitempty"`
	// From names the nodes whose edges led here. For Finish it names the nodes
	// that the run ended in, or holds the ids of those that failed.
	From    []string `json:"from,omitempty"`
	Notices []Notice `json:"notices,omitempty"`
	// Live counts the run's live nodes.
	Live int `json:"live,omitempty"`
	// Status and Usage are set for Finish.
	Status Status      `json:"status,omitempty"`
	Usage  assay.Usage `json:"usage,omitzero"`
	// Refuse, which a driver may set, fails the node with this reason instead of
	// running it.
	Refuse string `json:"refuse,omitempty"`
}

// Notice tells a node of a signal, or that one of its blocks has ended.
type Notice struct {
	Signal *Signal `json:"signal,omitempty"`
	Block  string  `json:"block,omitempty"`
	// Ends names the nodes that the block ended in.
	Ends []string `json:"ends,omitempty"`
	// Failure is the id of the node that failed the block.
	Failure string `json:"failure,omitempty"`
}

// Verdict says where a step leaves its node.
type Verdict string

// The verdicts. Retry and Fail leave the step's notices with the node.
const (
	Done  Verdict = ""      // follow Next, and give up the node's live blocks
	Wait  Verdict = "wait"  // start Add, and wait for a block's end, Channels or Until
	Retry Verdict = "retry" // repeat the step at Until
	Fail  Verdict = "fail"  // fail the nearest catching block, or else halt the run
)

// Outcome answers the [Step] with the same Node and Turn.
type Outcome struct {
	Node    string  `json:"node"`
	Turn    int     `json:"turn"`
	Verdict Verdict `json:"verdict,omitempty"`
	// Consumed counts the notices that the step has dealt with.
	Consumed int       `json:"consumed,omitempty"`
	Next     []Arrival `json:"next,omitempty"`
	// End says that the node's path ends with it.
	End      bool     `json:"end,omitempty"`
	Add      []Child  `json:"add,omitempty"`
	Channels []string `json:"channels,omitempty"`
	// Until is in Unix microseconds; zero means no timer.
	Until int64       `json:"until,omitempty"`
	Usage assay.Usage `json:"usage,omitzero"`
	// Status repeats that of a Finish step.
	Status Status `json:"status,omitempty"`
}

// Arrival is an edge that has been decided. Its node is ready once Need edges are.
type Arrival struct {
	To   string `json:"to"`
	From string `json:"from,omitempty"`
	// Need is the number of edges into To. Zero means 1.
	Need int `json:"need,omitempty"`
	// Dead marks an edge that was not taken.
	Dead bool `json:"dead,omitempty"`
}

// Child is a block to add to the execution graph.
type Child struct {
	Name  string    `json:"name"`
	Start []Arrival `json:"start"`
	// Catch makes a failure inside the block a notice to its node.
	Catch bool `json:"catch,omitempty"`
}

// Join returns the id of name within parent.
func Join(parent, name string) string {
	if parent == "" {
		return name
	}
	return parent + "/" + name
}

// Split undoes [Join].
func Split(id string) (parent, name string) {
	i := strings.LastIndexByte(id, '/')
	return id[:max(i, 0)], id[i+1:]
}
