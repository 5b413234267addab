package machine

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// play drives a machine with random actors, in random order, until it is over.
// After each event it calls check.
func play(t *testing.T, seed uint64, check func(*Machine, Event)) {
	rng := rand.New(rand.NewPCG(seed, 0))
	m := New("n0")
	var out []Step
	now, replays, signals := int64(1), 0, 0
	done := map[string]bool{}
	apply := func(e Event) {
		m.Apply(e)
		check(m, e)
	}
	for round := 0; !m.Over(); round++ {
		require.Less(t, round, 100_000, "the run does not end")
		for step, ok := m.Next(); ok; step, ok = m.Next() {
			sameNode := func(s Step) bool { return s.Node == step.Node }
			require.False(t, slices.ContainsFunc(out, sameNode), "%s is handed out twice", step.Node)
			require.False(t, done[step.Node] && step.Mode == Act, "%s runs after it has finished", step.Node)
			out = append(out, step)
		}
		require.Len(t, out, m.Running())
		switch dice := rng.IntN(400); {
		case dice == 0:
			apply(Event{Cancel: true})
		case dice < 20:
			signals++
			apply(Event{Signal: &Signal{Channel: "c", ID: strconv.Itoa(signals)}})
		case m.Halted():
			replays++
			apply(Event{Resume: replays})
		case len(out) == 0:
			require.NotZero(t, m.Wake(), "nothing can move the run on")
			now = max(now, m.Wake())
			apply(Event{Now: now})
		default:
			i := rng.IntN(len(out))
			step := out[i]
			if out = slices.Delete(out, i, i+1); dice < 40 {
				m.Release(step.Node)
				continue
			}
			o := answer(rng, step, now)
			done[step.Node] = done[step.Node] || step.Mode == Act && o.Verdict == Done
			apply(Event{Outcome: o})
		}
	}
	require.Empty(t, m.s.Nodes)
	require.Len(t, m.s.Blocks, 1)
}

// answer plays the graph n0 -> n1, n2 -> n3, of which any node may add blocks of that graph.
func answer(rng *rand.Rand, step Step, now int64) *Outcome {
	o := &Outcome{Node: step.Node, Turn: step.Turn, Status: step.Status, Consumed: len(step.Notices)}
	switch dice := rng.IntN(20); {
	case step.Mode != Act:
	case dice == 0:
		o.Verdict, o.Consumed = Fail, 0
	case dice == 1:
		o.Verdict, o.Consumed, o.Until = Retry, 0, now+5
	case dice < 12:
		o.Verdict, o.Until, o.Channels = Wait, now+1+rng.Int64N(9), []string{"c"}
		if strings.Count(step.Node, "/") < 4 && dice < 7 {
			o.Add = []Child{{Name: fmt.Sprint(step.Turn), Start: []Arrival{{To: "n0"}}, Catch: dice%2 == 0}}
		}
	}
	if _, name := Split(step.Node); o.Verdict == Done && step.Mode != Abort {
		dead := step.Mode == Skip || rng.IntN(4) == 0
		o.End = name == "n3"
		o.Next = map[string][]Arrival{
			"n0": {{To: "n1", From: name, Dead: dead}, {To: "n2", From: name}},
			"n1": {{To: "n3", From: name, Need: 2, Dead: dead}},
			"n2": {{To: "n3", From: name, Need: 2, Dead: dead}},
		}[name]
	}
	return o
}

func TestASnapshotAndItsEventsGiveTheSameState(t *testing.T) {
	for seed := range uint64(60) {
		shadow, events := New("n0"), 0
		play(t, seed, func(m *Machine, e Event) {
			data, err := json.Marshal(e)
			require.NoError(t, err)
			var stored Event
			require.NoError(t, json.Unmarshal(data, &stored))
			if shadow.Apply(stored); e.Signal == nil {
				shadow.Apply(stored) // A repeat must do no harm.
			}
			if events++; events%7 == 0 || m.Over() {
				require.Equal(t, string(m.Snapshot()), string(shadow.Snapshot()), "seed %d", seed)
				shadow, err = Restore(shadow.Snapshot())
				require.NoError(t, err)
			}
		})
	}
}

func TestASignalThatANodeDidNotTakeGoesBackFirst(t *testing.T) {
	m := New("a")
	m.Apply(Event{Signal: &Signal{Channel: "c", ID: "1"}})
	m.Apply(Event{Signal: &Signal{Channel: "c", ID: "2"}})
	m.Apply(Event{Outcome: &Outcome{Node: "a", Verdict: Wait, Channels: []string{"c"}}})
	m.Apply(Event{Outcome: &Outcome{Node: "a", Turn: 1, Next: []Arrival{{To: "b"}}}})
	m, err := Restore(m.Snapshot())
	require.NoError(t, err)
	m.Apply(Event{Outcome: &Outcome{Node: "b", Verdict: Wait, Channels: []string{"c"}}})
	step, _ := m.Next()
	require.Equal(t, []Notice{{Signal: &Signal{Channel: "c", ID: "1"}}}, step.Notices)
}

func TestANewerSnapshotIsRefused(t *testing.T) {
	_, err := Restore([]byte(`{"format": 2}`))
	require.ErrorContains(t, err, "format 2")
}
