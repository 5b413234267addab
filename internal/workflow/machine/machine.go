package machine

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/assay/assay"
)

// Machine is the state of one run. It is not safe for concurrent use.
type Machine struct {
	s state

	// The rest is derived from s, or says which steps are handed out.
	ready       []string
	waiters     map[string][]string // by channel, the longest waiting first
	wake        int64               // no timer is due before this
	running     map[string]bool
	interrupted []string
}

type state struct {
	Format int               `json:"format"`
	Nodes  map[string]*node  `json:"nodes,omitempty"`
	Blocks map[string]*block `json:"blocks,omitempty"`
	// Inbox holds the ids of the signals that nobody waits for, by channel.
	Inbox map[string][]string `json:"inbox,omitempty"`
	Seq   int64               `json:"seq,omitempty"`
	// Failed holds the nodes that have halted the run.
	Failed   []string    `json:"failed,omitempty"`
	Canceled bool        `json:"canceled,omitempty"`
	Replays  int         `json:"replays,omitempty"`
	Recorded Status      `json:"recorded,omitempty"`
	Turn     int         `json:"turn,omitempty"` // of the Finish step
	Usage    assay.Usage `json:"usage,omitzero"`
}

type phase int

const (
	ready phase = iota
	waiting
	backingOff
	failed
)

type node struct {
	Phase phase `json:"phase,omitempty"`
	Mode  Mode  `json:"mode,omitempty"`
	// Seq orders the nodes by when they entered their phase.
	Seq      int64    `json:"seq"`
	Turn     int      `json:"turn,omitempty"`
	From     []string `json:"from,omitempty"`
	Notices  []Notice `json:"notices,omitempty"`
	Blocks   int      `json:"blocks,omitempty"`
	Channels []string `json:"channels,omitempty"`
	Until    int64    `json:"until,omitempty"`
}

type block struct {
	Live  int              `json:"live,omitempty"`
	Joins map[string]*join `json:"joins,omitempty"`
	Ends  []string         `json:"ends,omitempty"`
	Catch bool             `json:"catch,omitempty"`
}

// join collects the edges into a node that has several.
type join struct {
	Decided int      `json:"decided"`
	Taken   bool     `json:"taken,omitempty"`
	From    []string `json:"from,omitempty"`
}

// New returns the machine of a run that begins with the node start.
func New(start string) *Machine {
	m := index(state{Format: Format, Blocks: map[string]*block{"": {}}})
	m.arrive("", Arrival{To: start})
	return m
}

// Restore reads a snapshot. The steps that were handed out come out again.
func Restore(snapshot []byte) (*Machine, error) {
	var s state
	if err := json.Unmarshal(snapshot, &s); err != nil {
		return nil, assay.Errorf(assay.KindInvalidInput, "a run's state is damaged: %w", err)
	}
	if s.Format != Format {
		return nil, assay.Errorf(assay.KindInvalidInput,
			"a run's state has format %d, and this version of assay reads %d", s.Format, Format)
	}
	return index(s), nil
}

func index(s state) *Machine {
	if s.Nodes == nil {
		s.Nodes = map[string]*node{}
	}
	if s.Inbox == nil {
		s.Inbox = map[string][]string{}
	}
	m := &Machine{s: s, waiters: map[string][]string{}, running: map[string]bool{}}
	for _, id := range m.nodes(func(string, *node) bool { return true }) {
		if n := s.Nodes[id]; n.Phase == ready {
			m.ready = append(m.ready, id)
		} else {
			m.listen(id, n)
		}
	}
	return m
}

// Snapshot returns the state as JSON, kept signals included.
func (m *Machine) Snapshot() []byte {
	data, _ := json.Marshal(&m.s) // The state holds nothing that JSON cannot.
	return data
}

// Next hands out a step, if there is one. The driver decides how many it takes.
// Each must be answered by its [Outcome] or by [Machine.Release].
func (m *Machine) Next() (Step, bool) {
	for len(m.ready) > 0 {
		id := m.ready[0]
		m.ready = m.ready[1:]
		n := m.s.Nodes[id]
		if n == nil || n.Phase != ready || m.running[id] || m.halted() && n.Mode != Abort {
			continue
		}
		m.running[id] = true
		notices := slices.Clone(n.Notices[:min(len(n.Notices), maxNotices)])
		return Step{Node: id, Turn: n.Turn, Mode: n.Mode, From: n.From, Notices: notices, Live: len(m.s.Nodes)}, true
	}
	status, from := m.end()
	if status == "" || status == m.s.Recorded || len(m.running) > 0 {
		return Step{}, false
	}
	m.running[""] = true
	step := Step{Turn: m.s.Turn, Mode: Finish, Status: status, From: slices.Clone(from), Usage: m.s.Usage}
	if status == Failed {
		step.Notices = m.endedBlocks()
	}
	return step, true
}

// maxEnded keeps the step that records a failure small.
const maxEnded = 2000

// endedBlocks returns the ends of blocks that their nodes have not heard of, with whole ids.
func (m *Machine) endedBlocks() (ended []Notice) {
	for _, id := range m.nodes(func(_ string, n *node) bool { return len(n.Notices) > 0 }) {
		for _, n := range m.s.Nodes[id].Notices {
			if n.Signal == nil && len(ended) < maxEnded {
				ended = append(ended, Notice{Block: Join(id, n.Block), Failure: n.Failure})
			}
		}
	}
	return ended
}

func (m *Machine) halted() bool { return len(m.s.Failed) > 0 }

func (m *Machine) end() (Status, []string) {
	switch {
	case m.halted():
		return Failed, m.s.Failed
	case len(m.s.Nodes) > 0:
		return "", nil
	case m.s.Canceled:
		return Canceled, nil
	}
	return Succeeded, m.s.Blocks[""].Ends
}

// Release takes back a step that ended without an outcome.
func (m *Machine) Release(node string) {
	delete(m.running, node)
	if m.s.Nodes[node] != nil {
		m.ready = append(m.ready, node)
	}
}

// Running counts the steps that are handed out.
func (m *Machine) Running() int { return len(m.running) }

// Interrupted returns the nodes that were given up, since the last call, while
// their step was handed out. The driver should cancel those steps.
func (m *Machine) Interrupted() []string {
	ids := m.interrupted
	m.interrupted = nil
	return ids
}

// Wake returns when to apply the next [Event.Now], or zero for never. It may be early.
func (m *Machine) Wake() int64 {
	if m.halted() || len(m.s.Nodes) == 0 {
		return 0
	}
	return m.wake
}

// Over reports whether the run has succeeded or was canceled, and that is
// recorded. A failed run is never over: its state waits for [Event.Resume].
func (m *Machine) Over() bool { return m.s.Recorded == Succeeded || m.s.Recorded == Canceled }

// Halted reports whether the run has failed, and that is recorded.
func (m *Machine) Halted() bool { return m.s.Recorded == Failed && m.halted() }

// nodes returns the ids of the nodes that match, in the order of their Seq.
func (m *Machine) nodes(match func(string, *node) bool) []string {
	var ids []string
	for id, n := range m.s.Nodes {
		if match(id, n) {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, func(a, b string) int { return cmp.Compare(m.s.Nodes[a].Seq, m.s.Nodes[b].Seq) })
	return ids
}

// enter moves a node into a phase.
func (m *Machine) enter(id string, n *node, p phase, until int64, channels []string) {
	for _, channel := range n.Channels {
		queue := slices.DeleteFunc(m.waiters[channel], func(other string) bool { return other == id })
		if m.waiters[channel] = queue; len(queue) == 0 {
			delete(m.waiters, channel)
		}
	}
	m.s.Seq++
	n.Phase, n.Seq, n.Until, n.Channels = p, m.s.Seq, until, channels
	if p == ready {
		m.ready = append(m.ready, id)
	}
	m.listen(id, n)
}

func (m *Machine) listen(id string, n *node) {
	for _, channel := range n.Channels {
		m.waiters[channel] = append(m.waiters[channel], id)
	}
	if n.Until != 0 && (m.wake == 0 || n.Until < m.wake) {
		m.wake = n.Until
	}
}
