package extract

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/certify"
	"github.com/assay/assay/internal/reply"
)

// verdictsSchema takes a reply apart. The verdicts in it are checked one by one.
const verdictsSchema = `{"type":"object","properties":{"verdicts":{"type":"array"}},"required":["verdicts"]}`

// maxVerdicts caps the values that one call judges, to keep its reply in bounds.
const maxVerdicts = 100

// minVerdicts is how many verdicts any model has room for, and verdictTokens about the size of one.
const minVerdicts, verdictTokens = 20, 60

var levels = []string{string(LevelHigh), string(LevelMedium), string(LevelLow), string(LevelInsufficient)}

// hearing is one call of phase two.
type hearing struct {
	part   *part
	claims []claim
}

// phaseTwo has every value judged beside the part that it was read from. A
// value whose quote is not in the source is not worth the tokens.
func (r *run) phaseTwo(ctx context.Context) {
	var hearings []hearing
	for _, batch := range r.batches(r.asked) {
		claims := slices.DeleteFunc(r.claims(batch), func(c claim) bool {
			return c.facts.evidence == unquoted || c.facts.evidence == unfound
		})
		hearings = append(hearings, group(claims, func(c claim) *part { return c.part })...)
	}
	cleanings, err := each(ctx, r.opts.Concurrency, hearings, func(ctx context.Context, h hearing) ([]cleaning, error) {
		return r.judge(ctx, h), nil
	})
	if err != nil {
		for _, h := range hearings {
			unjudged(h.claims, err)
		}
	}
	r.clean(ctx, slices.Concat(cleanings...))
}

// group returns hearings that each hold claims of one part.
func group(claims []claim, partOf func(claim) *part) []hearing {
	var hearings []hearing
	latest := map[*part]int{}
	for _, c := range claims {
		p := partOf(c)
		i, ok := latest[p]
		if !ok || len(hearings[i].claims) == maxVerdicts {
			i, hearings = len(hearings), append(hearings, hearing{part: p})
			latest[p] = i
		}
		hearings[i].claims = append(hearings[i].claims, c)
	}
	return hearings
}

func unjudged(claims []claim, err error) {
	for _, c := range claims {
		c.facts.unjudged = err
	}
}

// judge gets a verdict on each claim, asking again for those that a reply leaves out.
func (r *run) judge(ctx context.Context, h hearing) []cleaning {
	var cleanings []cleaning
	var err error = unusable(errors.New("the reply has no verdict with a level and a score from 0 to 1"))
	for left := r.opts.attempts(); len(h.claims) > 0 && left > 0; {
		claims := h.claims
		req := r.judgeRequest(h.part, claims)
		req.Check = func(resp *assay.Response) error {
			_, err := r.readVerdicts(resp.Text, claims)
			return err
		}
		resp, calls, callErr := r.call(ctx, cmp.Or(r.opts.Judge, r.provider), req, left)
		if callErr != nil {
			if pieces := r.smallerHearings(h, assay.Wrap(callErr)); pieces != nil {
				for _, smaller := range pieces {
					cleanings = append(cleanings, r.judge(ctx, smaller)...)
				}
				return cleanings
			}
			err = callErr
			break
		}
		verdicts, _ := r.readVerdicts(resp.Text, claims) // It has passed the check.
		left, h.claims = left-calls, nil
		for _, c := range claims {
			v := verdicts[c.path]
			if v == nil {
				h.claims = append(h.claims, c)
				continue
			}
			f := &c.finding
			f.Level, f.Score, f.Notes = levelOf(v), share(v.get("score")), v.get("notes").text()
			f.Signals[certify.Judge], f.JudgedBy = *f.Score, modelOf(resp.Origin)
			f.Origin.Degraded = f.Origin.Degraded || resp.Origin.Degraded
			cleaned := v.get("cleaned")
			changed := !cleaned.absent() && scalarText(cleaned) != null && scalarText(cleaned) != scalarText(c.node)
			if changed && f.Level != LevelInsufficient {
				cleanings = append(cleanings, cleaning{c, cleaned})
			}
		}
	}
	unjudged(h.claims, err)
	return cleanings
}

// smallerHearings returns a hearing that was too long for the judge as several, each with the piece
// that holds its quotes, and one whose verdicts did not fit a reply as two. Otherwise it returns nil.
func (r *run) smallerHearings(h hearing, err *assay.Error) []hearing {
	if n := len(h.claims); cutOff(err) && n > 1 && (n > minVerdicts || 2*n*verdictTokens > r.opts.maxTokens(n)) {
		return []hearing{{h.part, h.claims[:n/2]}, {h.part, h.claims[n/2:]}}
	}
	if !tooLong(err) || r.opts.NoEvidence {
		return nil
	}
	pieces := h.part.smaller(r.opts.Split)
	if pieces == nil {
		return nil
	}
	return group(h.claims, func(c claim) *part {
		return pieces[max(slices.IndexFunc(pieces, func(p *part) bool { return c.finding.End <= p.End }), 0)]
	})
}

func levelOf(verdict *node) Level {
	return Level(strings.ToUpper(strings.TrimSpace(verdict.get("level").text())))
}

// readVerdicts returns the usable verdicts by path. Of two on one value, the harsher holds.
func (r *run) readVerdicts(text string, claims []claim) (map[string]*node, error) {
	parsed, err := reply.Parse(text, r.verdicts)
	if err != nil {
		return nil, unusable(err)
	}
	names, asked := object(), map[string]bool{}
	for _, c := range claims {
		names.set(c.slot.Name, c.node)
		asked[c.path] = true
	}
	verdicts := map[string]*node{}
	for _, v := range parseTree(parsed.JSON).get("verdicts").list() {
		path, score := normalPath(v.get("path").text(), names), share(v.get("score"))
		if score == nil || !slices.Contains(levels, string(levelOf(v))) || !asked[path] {
			continue
		}
		if old := verdicts[path]; old == nil || levelOf(v) == LevelInsufficient ||
			(levelOf(old) != LevelInsufficient && *score < *share(old.get("score"))) {
			verdicts[path] = v
		}
	}
	if len(verdicts) == 0 {
		return nil, unusable(errors.New("each verdict needs one of the paths, a level and a score from 0 to 1"))
	}
	return verdicts, nil
}
