package extract

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/assay/assay"
)

// result decides on every value and sums up the run.
func (r *run) result() *Result[json.RawMessage] {
	var outage *assay.Error
	layout := newLayout(r.doc)
	for _, c := range r.claims(r.asked) {
		layout.place(c.leaf)
		r.decide(c.leaf)
		if err := c.facts.unjudged; err != nil && outage == nil && isOutage(assay.Wrap(err)) {
			outage = assay.Wrap(fmt.Errorf("phase two: %w", err))
		}
	}
	root, missing := r.assemble(r.answers)
	res := &Result[json.RawMessage]{
		Value: r.unwrap(root), Fields: map[string]Finding{}, Missing: missing,
		Warnings: slices.Clone(r.doc.Warnings), Usage: r.usage,
	}
	if r.measured {
		res.Setup = r.setup()
	}
	repaired := map[Repair]bool{}
	for _, s := range r.asked {
		a, path := r.answers[s.Name], r.public(s.path)
		switch {
		case a.err != nil:
			res.Fields[path] = Finding{Err: a.err, Reason: ReasonFailed, Detail: a.err.Error()}
			if outage == nil && isOutage(a.err) {
				outage = a.err
			}
		case a.value == nil:
			res.Fields[path] = Finding{Absent: true, Origin: a.origin}
		default:
			report(res.Fields, path, a.value, a.origin)
		}
		res.Fields[path] = res.Fields[path].lacking(slices.Concat(res.Fields[path].Gaps, a.gaps))
		for _, g := range a.gaps {
			if outage == nil && g.Err != nil && isOutage(g.Err) {
				outage = g.asError()
			}
		}
		res.Origin = worse(res.Origin, res.Fields[path].Origin)
		for _, repair := range a.repairs {
			if repair := (Repair{Kind: repair.Kind, Path: r.public(repair.Path)}); !repaired[repair] {
				res.Repairs, repaired[repair] = append(res.Repairs, repair), true
			}
		}
	}
	res.OutageErr, res.Origin.Degraded = outage, res.Origin.Degraded || outage != nil
	return res
}

// isOutage reports whether a call failed for a cause that lies with the vendor or
// the account, and not with this document or the model's answer to it.
func isOutage(err *assay.Error) bool {
	if len(err.Causes) > 0 {
		return err.Kind != assay.KindParked && slices.ContainsFunc(err.Causes, isOutage)
	}
	return assay.Temporary(err) || lockedOut(err) || err.Kind == assay.KindUnknown
}

// lockedOut reports whether no call to that model can succeed until somebody acts.
func lockedOut(err *assay.Error) bool {
	return err.Kind == assay.KindAuth || err.Kind == assay.KindQuota || err.Kind == assay.KindModelGone
}

// report adds the findings of n and its members, and returns that of n.
func report(findings map[string]Finding, path string, n *node, origin assay.Origin) Finding {
	f := n.finding
	if n.delim != 0 {
		f = Finding{Accepted: true, Value: n.json(), Confidence: new(1.0)}
		f.Raw = n.appendJSON(nil, func(l *node) json.RawMessage {
			if l.finding.Raw != nil {
				return l.finding.Raw
			}
			return l.raw
		})
	}
	for i, kid := range n.kids {
		member := report(findings, n.pathOf(path, i), kid, origin)
		if member.Absent {
			continue
		}
		if !member.Accepted && (f.Accepted || f.Reason == ReasonLowConfidence) {
			f.Accepted, f.Reason, f.Detail = false, member.Reason, member.Detail
		}
		if f.Confidence != nil && (member.Confidence == nil || *member.Confidence < *f.Confidence) {
			f.Confidence = member.Confidence
		}
		f.Origin = worse(f.Origin, member.Origin)
	}
	if n.absent() {
		f = Finding{Absent: true, Origin: origin}
	}
	f = f.lacking(n.finding.Gaps)
	findings[path] = f
	return f
}

// worse returns the origin that stands for two: the first, unless only the second is degraded.
func worse(a, b assay.Origin) assay.Origin {
	if a == (assay.Origin{}) || (b.Degraded && !a.Degraded) {
		return b
	}
	return a
}
