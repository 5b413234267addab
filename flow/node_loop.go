package flow

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/assay/assay"
)

const (
	eachPort    = "each"
	breakBranch = "break"
	// A loop keeps its items in up to maxChunks parts, so that a turn reads one.
	minChunk, maxChunks = 100, 500
	// itemsPerTurn and bytesPerTurn bound what one turn starts.
	itemsPerTurn, bytesPerTurn = 100, 4 << 20
	maxListedFailures          = 100
)

type loopSettings struct {
	Window  int     `json:"window,omitempty" jsonschema:"minimum=1,maximum=1000,default=1" jsonschema_description:"How many items are under way at a time"`
	Rate    float64 `json:"rate,omitempty" jsonschema:"minimum=0" jsonschema_description:"How many items start in a second at most; 0 means any number"`
	OnError string  `json:"on_error,omitempty" jsonschema:"enum=fail,enum=continue,default=fail" jsonschema_description:"Whether a failed item fails the loop or is only counted"`
	Collect bool    `json:"collect,omitempty" jsonschema_description:"Whether the output lists the result of each item"`
}

// loopOutput accounts for every item: Total is the sum of the other counts.
type loopOutput struct {
	Total     int `json:"total"`
	Succeeded int `json:"succeeded"`
	Failed    int `json:"failed"`
	// Skipped were not started because of a break.
	Skipped  int               `json:"skipped"`
	Failures []loopItem        `json:"failures,omitempty"`
	Results  []json.RawMessage `json:"results,omitzero"`
}

type loopItem struct {
	Index  int             `json:"index"`
	Output json.RawMessage `json:"output,omitempty"`
	Err    *assay.Error    `json:"error,omitempty"`
}

type loopState struct {
	Total int `json:"total"`
	// Chunk is the number of items in a part. It is zero before the first turn.
	Chunk  int  `json:"chunk"`
	Next   int  `json:"next"`
	Broken bool `json:"broken,omitempty"`
	// Redo says that the loop only retries the failed items of another run.
	Redo bool `json:"redo,omitempty"`
	pace
	// Parts counts the kept lists of ended items, and Listed the failures in them.
	Parts  int `json:"parts,omitempty"`
	Listed int `json:"listed,omitempty"`
}

func loopType() NodeType {
	const about = "Runs the nodes behind its port each for every item of a list, in a window and at a rate."
	t := typed[loopSettings, any]("loop", about, loop)
	t.Input = json.RawMessage(`{"type":"array","description":"The items"}`)
	t.Output = json.RawMessage(`{"type":"object","properties":{` +
		`"total":{"type":"integer"},"succeeded":{"type":"integer"},` +
		`"failed":{"type":"integer"},"skipped":{"type":"integer"},"failures":{"type":"array"},` +
		`"results":{"type":"array"}},"additionalProperties":false}`)
	t.Ports.Blocks = []string{eachPort}
	return t
}

func breakType() NodeType {
	t := passType("break", breakBranch, "Stops its loop from starting further items. Those under way finish.")
	t.Ports.Branches = []string{}
	return t
}

func loop(_ context.Context, c *Call, set loopSettings) (Result, error) {
	var s loopState
	err := c.State(&s)
	if err == nil && s.Chunk == 0 {
		err = s.begin(c)
	}
	if err == nil {
		err = s.account(c, set)
	}
	if err != nil {
		return Result{}, err
	}
	left := s.Total - s.Next
	if s.Broken {
		left = 0
	}
	if left+c.Blocks.Running == 0 {
		return s.finish(c, set)
	}
	wanted := min(left, max(set.Window, 1)-c.Blocks.Running)
	add, err := s.start(c, set, min(wanted, itemsPerTurn, s.allowed(set.Rate, c.t.began)))
	next := s.spend(set.Rate, len(add), wanted-len(add))
	return Result{Add: add, Wait: &Wait{Until: next}, State: &s, Note: strconv.Itoa(s.Total) + " items"}, err
}

func (s *loopState) begin(c *Call) error {
	items, err := s.items(c.t)
	if err != nil {
		return err
	}
	s.Total, s.Chunk = len(items), max(minChunk, (len(items)+maxChunks-1)/maxChunks)
	s.pace = pace{Tokens: 1, At: c.t.began}
	for first := 0; first < len(items); first += s.Chunk {
		if err := c.Keep("items"+strconv.Itoa(first/s.Chunk), items[first:min(first+s.Chunk, len(items))]); err != nil {
			return err
		}
	}
	return nil
}

func (s *loopState) items(t *turn) (items []json.RawMessage, err error) {
	if s.Redo = t.earlier.Status == Succeeded; s.Redo {
		return t.redoItems()
	}
	if err := t.keepItems(); err != nil {
		return nil, err
	}
	raw, err := t.input() // Checking it against the schema would decode every item.
	if err != nil {
		return nil, err
	}
	if string(raw) == "null" {
		return nil, invalidf("the input is null, and no list; add ?? [] to its expression if that means none")
	} else if json.Unmarshal(raw, &items) != nil {
		return nil, invalidf("the input is no list")
	}
	return items, nil
}

// account notes the items that have ended.
func (s *loopState) account(c *Call, set loopSettings) error {
	var part []loopItem
	for _, e := range c.Ended {
		index, _ := strconv.Atoi(e.Name)
		s.Broken = s.Broken || e.Branch == breakBranch && !s.Redo
		if e.Err != nil && s.Listed < maxListedFailures {
			part, s.Listed = append(part, loopItem{Index: index, Err: e.Err}), s.Listed+1
		} else if e.Err == nil && set.Collect {
			part = append(part, loopItem{Index: index, Output: e.Output})
		}
	}
	if part == nil {
		return nil
	}
	s.Parts++
	return c.Keep("ended"+strconv.Itoa(s.Parts-1), part)
}

func (s *loopState) start(c *Call, set loopSettings, n int) (add []Block, err error) {
	var chunk []json.RawMessage
	for size := 0; len(add) < n; s.Next++ {
		if chunk == nil || s.Next%s.Chunk == 0 {
			chunk = nil
			if err := c.Kept("items"+strconv.Itoa(s.Next/s.Chunk), &chunk); err != nil {
				return nil, err
			}
		}
		item := chunk[s.Next%s.Chunk]
		if size += len(item); size > bytesPerTurn && len(add) > 0 {
			break
		}
		name := strconv.Itoa(s.Next)
		if s.Redo {
			var pair [2]json.RawMessage
			if err := decode("the kept item", item, &pair); err != nil {
				return nil, err
			}
			name, item = string(pair[0]), pair[1]
		}
		add = append(add, Block{Name: name, Port: eachPort, Input: item, Catch: set.OnError == "continue"})
	}
	return add, nil
}

func (s *loopState) finish(c *Call, set loopSettings) (Result, error) {
	out := loopOutput{Total: s.Total, Succeeded: c.Blocks.Succeeded, Failed: c.Blocks.Failed, Skipped: s.Total - s.Next}
	if set.Collect {
		out.Results = make([]json.RawMessage, s.Next)
	}
	if s.Redo {
		var err error
		if out, err = c.t.earlierOutput(); err != nil {
			return Result{}, err
		}
		out.Succeeded, out.Failed = out.Succeeded-c.Blocks.Failed, c.Blocks.Failed
	}
	for i := range s.Parts {
		var part []loopItem
		if err := c.Kept("ended"+strconv.Itoa(i), &part); err != nil {
			return Result{}, err
		}
		for _, item := range part {
			if item.Err != nil {
				out.Failures = append(out.Failures, item)
			} else {
				out.Results[item.Index] = item.Output
			}
		}
	}
	slices.SortFunc(out.Failures, func(a, b loopItem) int { return a.Index - b.Index })
	return Result{Output: out}, c.t.noteLost(out.Failed)
}
