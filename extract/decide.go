package extract

import (
	"cmp"
	"fmt"

	"github.com/assay/assay/internal/input/mention"
)

// facts is what a run has learned about a single value, beside what its
// [Finding] shows. Every step records facts, and only [run.decide] weighs them.
type facts struct {
	evidence standing
	// value is what was looked for, or nil if it is not copied, and spot is where it was found.
	value *mention.Value
	spot  spot
	// tokens are the signals from token probabilities.
	tokens signals
	// ownRow marks an item of a list that is one row of the text, and so has no twin in another part.
	ownRow bool
	// isMap marks an object whose keys come from the document, so that its members are like the items of a list.
	isMap bool
	// coaxed says that the model gave the value only when told that it is required.
	coaxed bool
	// conflict says in what way parts of the document disagree about the value.
	conflict string
	// lostDependency names a field that the value depends on, and that failed.
	lostDependency string
	// rejected is why the host's check refuses the whole value.
	rejected error
	// unjudged is why phase two gave no verdict.
	unjudged error
	// badCleaning says why the value as cleaned by phase two was not taken.
	badCleaning string
}

// standing is how far the source bears out a value.
type standing int

const (
	unasked     standing = iota // no evidence was asked for
	unquoted                    // the model gave no quote
	unfound                     // its quote is not in the source
	unmentioned                 // no quote was asked for, and the source does not state the value
	unsupported                 // its quote does not state the value
	misplaced                   // only the row of another item states it
	unkeyed                     // the source lacks the key that a map has it under
	open                        // the source may state the value
	stated                      // the source states the value
)

// fault returns what is wrong with evidence that was asked for, in words that
// suit both a person and the model.
func (s standing) fault() (Reason, string) {
	switch s {
	case unquoted:
		return ReasonNoEvidence, "no quote was given for it"
	case unfound:
		return ReasonNoEvidence, "its quote is not in the document"
	case unmentioned:
		return ReasonNoEvidence, "the document does not state it"
	case unsupported:
		return ReasonUnsupported, "its quote does not state that value"
	case misplaced:
		return ReasonUnsupported, "its quote stands in another row than the rest of its item"
	case unkeyed:
		return ReasonUnsupported, "its key is not in the document"
	}
	return "", ""
}

// fails reports whether evidence was asked for and does not hold.
func (s standing) fails() bool { return s != unasked && s != open && s != stated }

// decide settles the fate of a value. It is accepted if nothing objects to it and
// its confidence is high enough, by the calibration if there is one.
func (r *run) decide(l leaf) {
	f := &l.finding
	f.Value, f.Confidence = l.raw, confidence(l)
	f.Reason, f.Detail = l.objection()

	switch threshold := r.threshold(l.traits); {
	case r.opts.Calibration != nil && r.measured:
		if *f = r.opts.Calibration.Decide(r.setup(), *f); f.Accepted && l.facts.coaxed {
			f.Accepted, f.Certified, f.Confidence = false, 0, nil
			f.Reason, f.Detail = ReasonUncalibrated, "the model gave it only when told that it is required"
		}
	case f.Reason != "":
	case r.opts.Lean && r.provider != nil: // The source states it, and nothing more is known.
		f.Accepted = true
	case f.Confidence == nil:
		f.Reason, f.Detail = ReasonUnmeasured, "no confidence between 0 and 1 was given"
	case *f.Confidence < threshold:
		f.Reason, f.Detail = ReasonLowConfidence, fmt.Sprintf("the confidence %g is below %g", *f.Confidence, threshold)
	default:
		f.Accepted = true
	}
}

// objection returns the first thing that sends a value to review whatever its confidence.
func (l leaf) objection() (Reason, string) {
	switch known := l.facts; {
	case known.evidence.fails():
		return known.evidence.fault()
	case known.conflict != "":
		return ReasonConflict, known.conflict
	case known.evidence == open:
		return ReasonAmbiguous, "the document may state it, but " + known.spot.at.Doubt
	case known.lostDependency != "":
		return ReasonDependency, fmt.Sprintf("it depends on %q, which failed", known.lostDependency)
	case known.rejected != nil:
		return ReasonCheck, cause(known.rejected).Error()
	case l.flaw() != "":
		return ReasonBadIdentifier, l.flaw()
	case known.unjudged != nil:
		return ReasonJudgeFailed, "phase two failed: " + known.unjudged.Error()
	case l.finding.Level == LevelInsufficient:
		return ReasonInsufficient, "phase two finds too little support in the document"
	case known.badCleaning != "":
		return ReasonBadCleaning, known.badCleaning
	case known.evidence == unasked:
		return ReasonNoEvidence, "no evidence was asked for"
	}
	return "", ""
}

// confidence returns the lower of what the two phases say, or 0 if the evidence fails.
func confidence(l leaf) *float64 {
	switch f := l.finding; {
	case l.facts.evidence.fails():
		return new(0.0)
	case l.facts.evidence == unasked:
		return f.Score
	case f.Claimed != nil && f.Score != nil:
		return new(min(*f.Claimed, *f.Score))
	default:
		return f.Claimed
	}
}

func (p *plan) threshold(t traits) float64 {
	if t.critical {
		return cmp.Or(t.threshold, p.opts.CriticalThreshold)
	}
	return cmp.Or(t.threshold, p.opts.Threshold)
}
