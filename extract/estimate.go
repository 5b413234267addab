package extract

import (
	"strings"

	"github.com/assay/assay"
)

// estimate returns the usage of a run without faults.
func (r *run) estimate() assay.Usage {
	const valueTokens, evidenceTokens, verdictTokens = 20, 45, 60 // for each field
	var usage assay.Usage
	add := func(req *assay.Request, output int) {
		input := r.opts.Split.CountTokens(req.System) + r.opts.Split.CountTokens(string(req.Schema))
		for _, m := range req.Messages {
			input += r.opts.Split.CountTokens(m.Text)
		}
		usage = usage.Add(assay.Usage{Calls: 1, InputTokens: input, OutputTokens: output})
	}
	perField := valueTokens + evidenceTokens
	if r.opts.NoEvidence || r.opts.Lean {
		perField = valueTokens
	}
	for _, round := range rounds(r.asked) {
		for _, batch := range r.batches(round) {
			for _, p := range r.parts {
				add(r.extractRequest(p, batch, nil), perField*len(batch))
			}
		}
	}
	if r.opts.SecondReading && r.opts.Calibration == nil {
		for _, s := range r.asked {
			add(r.secondRequest(r.parts[0], s), 2*valueTokens)
		}
	}
	if r.opts.NoJudge || r.opts.Lean {
		return usage
	}
	for _, batch := range r.batches(r.asked) { // The values are taken to be spread over the parts.
		claims := make([][]claim, min(len(batch), len(r.parts)))
		for i, s := range batch {
			sample := leaf{scalar(strings.Repeat("word ", valueTokens)), s.path, s.traits}
			claims[i%len(claims)] = append(claims[i%len(claims)], claim{sample, s})
		}
		for i, group := range claims {
			add(r.judgeRequest(r.parts[i], group), verdictTokens*len(group))
		}
	}
	return usage
}
