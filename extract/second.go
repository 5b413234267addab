package extract

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/certify"
	"github.com/assay/assay/internal/reply"
)

// The second reading is built to err differently from the first. It does not see the
// first answer, asks for one field, and has the model find the place before the value.
const secondPrompt = "Find in the document above: %s.\n" +
	`Copy the line that shows it into "line". Then give only the value in "value".`

// secondReadings buys a second reading of each field that has a value in need of one.
func (r *run) secondReadings(ctx context.Context) {
	var hearings []hearing
	for _, s := range r.asked {
		claims := slices.DeleteFunc(r.claims([]*slot{s}), func(c claim) bool { return !r.needsSecond(c) })
		for len(claims) > 0 {
			h := hearing{part: claims[0].part}
			claims = slices.DeleteFunc(claims, func(c claim) bool {
				if c.part == h.part {
					h.claims = append(h.claims, c)
				}
				return c.part == h.part
			})
			hearings = append(hearings, h)
		}
	}
	items, _ := assay.Map(r.opts.Concurrency, r.readSecond)(ctx, hearings) // The items carry the context's error.
	for i, item := range items {
		if item.Err != nil {
			unjudged(hearings[i].claims, item.Err)
		}
	}
}

// needsSecond reports whether a second reading could change what becomes of a value.
func (r *run) needsSecond(c claim) bool {
	if reason, _ := c.objection(); reason != "" {
		return false
	}
	if r.opts.Calibration == nil {
		return r.opts.SecondReading
	}
	cert, _ := r.opts.Calibration.certificate(r.setup(), c.finding)
	if cert == nil {
		return false
	}
	_, lacks := cert.rule().Score(c.finding.Field, c.finding.Signals)
	return lacks == certify.Second
}

// readSecond asks for the field of a hearing, and notes for each value whether the answer has it too.
func (r *run) readSecond(ctx context.Context, h hearing) (struct{}, error) {
	s := h.claims[0].slot
	read := func(text string) (*node, error) {
		parsed, err := reply.Parse(text, r.anyObject)
		if err != nil {
			return nil, unusable(err)
		}
		value := parseTree(parsed.JSON).get("value")
		if value == nil {
			return nil, unusable(fmt.Errorf(`the answer needs a "value" for %s`, s.Name))
		}
		if a, err := r.fitAnswer(s, value); err == nil { // One that does not fit is an answer that disagrees.
			return a.value, nil
		}
		return nil, nil
	}
	req := r.secondRequest(h.part, s)
	req.Check = func(resp *assay.Response) error {
		_, err := read(resp.Text)
		return err
	}
	resp, _, err := r.call(ctx, cmp.Or(r.opts.Judge, r.provider), req, r.opts.attempts())
	if err != nil {
		return struct{}{}, err
	}
	given := map[string][]*node{}
	if value, _ := read(resp.Text); value != nil { // It has passed the check.
		value.nameFields(r.fieldName(s), s.shape())
		for l := range value.leaves("", traits{}) {
			given[l.finding.Field] = append(given[l.finding.Field], l.node)
		}
	}
	for _, c := range h.claims {
		f := &c.finding
		f.Signals[certify.Second] = flag(slices.ContainsFunc(given[f.Field], c.agrees))
		f.JudgedBy, f.Origin.Degraded = modelOf(resp.Origin), f.Origin.Degraded || resp.Origin.Degraded
	}
	return struct{}{}, nil
}

func (r *run) secondRequest(p *part, s *slot) *assay.Request {
	task := fmt.Sprintf(secondPrompt, strings.Join(describe(s.Field, s.description, "", 0), "; "))
	line := object("type", "string", "maxLength", maxQuoteChars)
	schema := r.withShared(objectSchema(object("line", line, "value", freeText(s.wire))))
	return r.request(p, r.dependencies([]*slot{s})+task, schema, 1)
}
