package machine

import (
	"slices"
	"strings"
)

// Apply changes the state by one event.
func (m *Machine) Apply(e Event) {
	switch {
	case m.Over():
	case e.Outcome != nil && e.Outcome.Node == "":
		m.finished(e.Outcome)
	case e.Outcome != nil:
		m.outcome(e.Outcome)
	case e.Signal != nil:
		m.signal(*e.Signal, false)
	case e.Now != 0:
		m.tick(e.Now)
	case e.Cancel:
		if len(m.s.Nodes) > 0 {
			m.s.Canceled, m.s.Failed = true, nil
			m.abortWithin("")
		}
	case e.Resume > m.s.Replays:
		m.resume(e.Resume)
	}
}

func (m *Machine) finished(o *Outcome) {
	delete(m.running, "")
	if o.Turn == m.s.Turn {
		m.s.Recorded = o.Status
		m.s.Turn++
	}
}

func (m *Machine) resume(replays int) {
	m.s.Replays = replays
	if !m.halted() {
		return
	}
	m.s.Failed, m.s.Recorded = nil, ""
	m.s.Turn++ // The outcome of the Finish step may still be on its way.
	for _, id := range m.nodes(func(_ string, n *node) bool { return n.Phase == failed || n.Phase == ready }) {
		m.enter(id, m.s.Nodes[id], ready, 0, nil)
	}
}

func (m *Machine) tick(now int64) {
	if m.wake == 0 || now < m.wake {
		return
	}
	m.wake = 0
	due := m.nodes(func(_ string, n *node) bool {
		if n.Until > now && (m.wake == 0 || n.Until < m.wake) {
			m.wake = n.Until
		}
		return n.Until != 0 && n.Until <= now
	})
	for _, id := range due {
		m.enter(id, m.s.Nodes[id], ready, 0, nil)
	}
}

// signal gives s to the node that has waited longest for it, or keeps it: first
// in line if it comes back from a node that did not get to it.
func (m *Machine) signal(s Signal, returned bool) {
	switch queue := m.waiters[s.Channel]; {
	case len(queue) > 0:
		m.notify(queue[0], Notice{Signal: &s})
	case returned:
		m.s.Inbox[s.Channel] = slices.Insert(m.s.Inbox[s.Channel], 0, s.ID)
	default:
		m.s.Inbox[s.Channel] = append(m.s.Inbox[s.Channel], s.ID)
	}
}

func (m *Machine) notify(id string, notice Notice) {
	n := m.s.Nodes[id]
	n.Notices = append(n.Notices, notice)
	if n.Phase == waiting {
		m.enter(id, n, ready, 0, nil)
	}
}

func (m *Machine) outcome(o *Outcome) {
	id, n := o.Node, m.s.Nodes[o.Node]
	if n == nil || n.Turn != o.Turn {
		return
	}
	delete(m.running, id)
	n.Turn++
	n.Notices = n.Notices[min(o.Consumed, len(n.Notices)):]
	m.s.Usage = m.s.Usage.Add(o.Usage)
	if n.Mode == Abort {
		for _, child := range o.Add {
			m.orphan(Join(id, child.Name), &node{})
		}
		if o.Verdict == Done {
			m.retire(id, n)
		} else {
			m.enter(id, n, ready, 0, nil)
		}
		return
	}
	switch o.Verdict {
	case Done:
		m.done(id, n, o)
	case Wait:
		m.wait(id, n, o)
	case Retry:
		m.enter(id, n, backingOff, o.Until, nil)
	case Fail:
		m.fail(id, n)
	}
}

func (m *Machine) done(id string, n *node, o *Outcome) {
	if n.Blocks > 0 {
		m.abortWithin(id)
	}
	m.retire(id, n)
	blockID, name := Split(id)
	b := m.s.Blocks[blockID]
	if o.End {
		b.Ends = append(b.Ends, name)
	}
	for _, a := range o.Next {
		m.arrive(blockID, a)
	}
	if b.Live--; b.Live == 0 && blockID != "" {
		m.endBlock(blockID, Notice{Ends: b.Ends})
	}
}

// retire removes a node, unless the ends of its blocks are still to be recorded.
// A signal that it did not get to goes back.
func (m *Machine) retire(id string, n *node) {
	var blocks []Notice
	for _, notice := range n.Notices {
		if notice.Signal != nil {
			m.signal(*notice.Signal, true)
		} else {
			blocks = append(blocks, notice)
		}
	}
	if n.Notices = blocks; len(blocks) > 0 {
		m.orphan(id, n)
	} else {
		delete(m.s.Nodes, id)
	}
}

func (m *Machine) wait(id string, n *node, o *Outcome) {
	for _, child := range o.Add {
		blockID := Join(id, child.Name)
		n.Blocks++
		m.s.Blocks[blockID] = &block{Catch: child.Catch}
		for _, a := range child.Start {
			m.arrive(blockID, a)
		}
	}
	m.take(n, o.Channels)
	if len(n.Notices) > 0 {
		m.enter(id, n, ready, 0, nil)
	} else {
		m.enter(id, n, waiting, o.Until, o.Channels)
	}
}

// take moves a kept signal to a node. A node holds one signal at a time, so that
// it cannot take more than it wants.
func (m *Machine) take(n *node, channels []string) {
	if slices.ContainsFunc(n.Notices, func(notice Notice) bool { return notice.Signal != nil }) {
		return
	}
	for _, channel := range channels {
		if kept := m.s.Inbox[channel]; len(kept) > 0 {
			n.Notices = append(n.Notices, Notice{Signal: &Signal{Channel: channel, ID: kept[0]}})
			if m.s.Inbox[channel] = kept[1:]; len(kept) == 1 {
				delete(m.s.Inbox, channel)
			}
			return
		}
	}
}

func (m *Machine) fail(id string, n *node) {
	for blockID, _ := Split(id); blockID != ""; {
		if m.s.Blocks[blockID].Catch {
			m.abortWithin(blockID)
			m.retire(id, n)
			m.endBlock(blockID, Notice{Failure: id})
			return
		}
		owner, _ := Split(blockID)
		blockID, _ = Split(owner)
	}
	m.enter(id, n, failed, 0, nil)
	m.s.Failed = append(m.s.Failed, id)
}

func (m *Machine) arrive(blockID string, a Arrival) {
	b := m.s.Blocks[blockID]
	j := b.Joins[a.To]
	if j == nil {
		j = &join{}
	}
	j.Decided++
	j.Taken = j.Taken || !a.Dead
	if !a.Dead && a.From != "" && !slices.Contains(j.From, a.From) {
		j.From = append(j.From, a.From)
	}
	if j.Decided < a.Need {
		if b.Joins == nil {
			b.Joins = map[string]*join{}
		}
		b.Joins[a.To] = j
		return
	}
	delete(b.Joins, a.To)
	n := &node{From: j.From}
	if !j.Taken {
		n.Mode = Skip
	}
	b.Live++
	id := Join(blockID, a.To)
	m.s.Nodes[id] = n
	m.enter(id, n, ready, 0, nil)
}

func (m *Machine) endBlock(id string, notice Notice) {
	delete(m.s.Blocks, id)
	var owner string
	owner, notice.Block = Split(id)
	m.s.Nodes[owner].Blocks--
	m.notify(owner, notice)
}

// abortWithin gives up the nodes and blocks below an id.
func (m *Machine) abortWithin(id string) {
	prefix := Join(id, "")
	within := func(inner string, n *node) bool { return n.Mode != Abort && strings.HasPrefix(inner, prefix) }
	for _, inner := range m.nodes(within) {
		if m.running[inner] {
			m.interrupted = append(m.interrupted, inner)
		}
		m.orphan(inner, m.s.Nodes[inner])
	}
	var blocks []string
	for inner := range m.s.Blocks {
		if inner != "" && strings.HasPrefix(inner, prefix) {
			blocks = append(blocks, inner)
		}
	}
	slices.Sort(blocks)
	for _, inner := range blocks {
		delete(m.s.Blocks, inner)
		m.orphan(inner, &node{})
	}
}

// orphan keeps a node or block, outside any block, until its end is recorded.
func (m *Machine) orphan(id string, n *node) {
	n.Mode, n.Blocks = Abort, 0
	m.s.Nodes[id] = n
	m.enter(id, n, ready, 0, nil)
}
