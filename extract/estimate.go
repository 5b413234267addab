package extract

import (
	"math"
	"slices"
	"strings"

	"github.com/assay/assay"
)

// valueTokens and evidenceTokens are about the size of a field's value and evidence in a reply.
const valueTokens, evidenceTokens = 20, 45

// estimator adds up the usage of a run without faults.
type estimator struct {
	*run
	total assay.Usage
	// judged holds the fields whose values are judged beside the document, and how many each has.
	judged map[*slot]int
}

func (r *run) estimate() assay.Usage {
	e := &estimator{run: r, judged: map[*slot]int{}}
	for _, round := range rounds(r.asked) {
		for _, batch := range r.batches(round) {
			e.phaseOne(batch)
		}
	}
	if r.opts.SecondReading && r.opts.Calibration == nil {
		for _, s := range r.asked {
			e.add(r.secondRequest(r.parts[0], s), 2*valueTokens)
		}
	}
	for _, batch := range r.batches(r.asked) { // The values are taken to be spread over the parts.
		var claims []claim
		for _, s := range batch {
			claims = append(claims, samples(s, e.judged[s])...)
		}
		n := min(len(claims), len(r.parts))
		for i := range n {
			e.phaseTwo(r.parts[i], claims[i*len(claims)/n:(i+1)*len(claims)/n])
		}
	}
	return e.total
}

func (e *estimator) add(req *assay.Request, output int) {
	input := e.opts.Split.CountTokens(req.System) + e.opts.Split.CountTokens(string(req.Schema))
	for _, m := range req.Messages {
		input += e.opts.Split.CountTokens(m.Text)
	}
	e.total = e.total.Add(assay.Usage{Calls: 1, InputTokens: input, OutputTokens: output})
}

// phaseOne takes the list with the most members to have an item for each record of the longest run.
func (e *estimator) phaseOne(batch []*slot) {
	perField, rows := valueTokens+evidenceTokens, 0
	if e.opts.NoEvidence || e.opts.Lean {
		perField = valueTokens
	}
	for _, s := range batch {
		e.judged[s] = 1
	}
	if lists := listsIn(batch); len(lists) > 0 && !lists[0].Derived {
		list := slices.MaxFunc(lists, func(a, b *slot) int { return len(a.members) - len(b.members) })
		units := e.units(lists)
		run := longestRun(units)
		rows, e.judged[list] = answerTokens(run), max(len(run)*len(list.members), 1)
		if limit := e.opts.maxTokens(len(batch)); rows > limit {
			if !e.opts.Lean || e.overlong(batch) == nil { // The first reply shows that it does not fit.
				e.add(e.extractRequest(e.parts[0], batch, nil), limit)
			}
			for _, group := range e.pack(units, len(lists), math.MaxInt) {
				p := e.partOf(group)
				e.add(e.extractRequest(p, lists, nil), answerTokens(group))
				e.phaseTwo(p, samples(list, countRecords(group)*len(list.members)))
			}
			batch = slices.DeleteFunc(slices.Clone(batch), func(s *slot) bool { return slices.Contains(lists, s) })
			rows, e.judged[list] = 0, 0
		}
	}
	for i := 0; i < len(e.parts) && len(batch) > 0; i++ {
		e.add(e.extractRequest(e.parts[i], batch, nil), perField*len(batch)+rows/len(e.parts))
	}
}

func (e *estimator) phaseTwo(p *part, claims []claim) {
	if !e.opts.NoJudge && !e.opts.Lean {
		for group := range slices.Chunk(claims, maxVerdicts) {
			e.add(e.judgeRequest(p, group), verdictTokens*len(group))
		}
	}
}

// samples returns n values that stand for those of a field.
func samples(s *slot, n int) []claim {
	value := scalar(strings.Repeat("word ", valueTokens))
	if n > 1 {
		value = scalar(strings.Repeat("word ", valueTokens/2))
	}
	return slices.Repeat([]claim{{leaf{value, s.path, s.traits}, s}}, n)
}

// answerTokens returns about the size of a reply with an item for each record among units.
func answerTokens(units []unit) (n int) {
	for _, u := range units {
		if u.record {
			n += u.answer
		}
	}
	return n
}
