package anthropic

import (
	"encoding/json"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/wire"
)

func (codec) Assemble(*wire.Call) wire.Assembler { return &stream{byIndex: map[int]*growing{}} }

// stream joins events into the reply that a call without a stream would get.
type stream struct {
	whole   reply
	blocks  []*growing
	byIndex map[int]*growing
}

// growing is a content block as it began, and what deltas have added to its fields.
type growing struct {
	start wire.Object
	added map[string]*strings.Builder
}

func (s *stream) Add(data []byte) (step wire.Step, err error) {
	event := struct {
		Type    string
		Index   int
		Message *reply
		Usage   any
		Block   wire.Object `json:"content_block"`
		Delta   struct {
			Text, Thinking, Signature string
			PartialJSON               string  `json:"partial_json"`
			StopReason                *string `json:"stop_reason"`
		}
	}{Message: &s.whole, Usage: &s.whole.Usage} // Counts are cumulative, so later ones overwrite.
	if err := json.Unmarshal(data, &event); err != nil {
		return step, err
	}
	switch delta := event.Delta; event.Type {
	case "content_block_start":
		block := &growing{start: event.Block, added: map[string]*strings.Builder{}}
		s.blocks, s.byIndex[event.Index] = append(s.blocks, block), block
		if block.start["type"] == "text" {
			step.Text, _ = block.start["text"].(string)
		} else {
			step.Other = len(data)
		}
	case "content_block_delta":
		block := s.byIndex[event.Index]
		if block == nil || block.start == nil {
			return step, wire.Fail(assay.KindInvalidResponse, "the stream continues a block that has not begun")
		}
		block.add("text", delta.Text)
		step.Text = delta.Text
		step.Other = block.add("thinking", delta.Thinking) + block.add("signature", delta.Signature) +
			block.add("input", delta.PartialJSON)
	case "message_delta":
		if delta.StopReason != nil {
			s.whole.StopReason = *delta.StopReason
		}
	case "message_stop":
		step.Complete = true
	}
	return step, nil
}

func (g *growing) add(field, text string) int {
	if text == "" {
		return 0
	}
	if g.added[field] == nil {
		g.added[field] = &strings.Builder{}
	}
	g.added[field].WriteString(text)
	return len(text)
}

func (s *stream) Reply() (assay.Response, error) {
	for _, block := range s.blocks {
		for field, added := range block.added {
			// The input stays a string, since the model may have garbled its JSON.
			begun, _ := block.start[field].(string)
			block.start[field] = begun + added.String()
		}
		raw, _ := json.Marshal(block.start) // It was JSON.
		s.whole.Content = append(s.whole.Content, raw)
	}
	return s.whole.response()
}
