package gemini

import (
	"cmp"
	"encoding/json"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/wire"
)

func (codec) Assemble(*wire.Call) wire.Assembler { return &stream{} }

// stream joins partial replies into the one that a call without a stream would get.
type stream struct {
	whole reply
	first candidate
}

func (s *stream) Add(event []byte) (step wire.Step, err error) {
	s.whole.Candidates = nil // The other fields keep their last values.
	if err := json.Unmarshal(event, &s.whole); err != nil {
		return step, err
	}
	if len(s.whole.Candidates) > 0 && s.whole.Candidates[0].Index == 0 {
		more, tokens := &s.whole.Candidates[0], &s.first.LogProbsResult
		for _, part := range more.Content.Parts {
			if part.FunctionCall != nil || part.Thought || part.ThoughtSignature != "" {
				step.Other = len(event)
			}
			if part.FunctionCall == nil && !part.Thought {
				step.Text += part.Text
			}
			if part.FunctionCall != nil || part.Text != "" {
				s.first.Content.Parts = append(s.first.Content.Parts, part)
			}
		}
		if len(more.LogProbsResult.ChosenCandidates) > 0 {
			tokens.ChosenCandidates = append(tokens.ChosenCandidates, more.LogProbsResult.sampled()...)
			step.Other = len(event)
		}
		if more.FinishReason != "FINISH_REASON_UNSPECIFIED" {
			s.first.FinishReason = cmp.Or(more.FinishReason, s.first.FinishReason)
		}
	}
	step.Complete, step.Open = s.first.FinishReason != "" || s.whole.blocked(), true
	return step, nil
}

func (s *stream) Reply() (assay.Response, error) {
	s.whole.Candidates = []candidate{s.first}
	return s.whole.response()
}
