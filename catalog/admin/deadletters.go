package admin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"strconv"

	"github.com/assay/assay"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/internal/web"
)

// lettersSubject is the subject under which the log of changes has the dead letters.
const lettersSubject = "dead-letters"

type replay struct {
	IDs    []string `json:"ids,omitempty" doc:"Only these entries."`
	Reason string   `json:"reason,omitempty" doc:"Only the entries of this reason."`
}

type discard struct {
	Reason string `json:"reason" doc:"Why it is given up."`
}

func (s *server) deadLetterAPI() []operation {
	return []operation{
		op("GET /api/dead-letters", "listDeadLetters",
			"The open dead letters, oldest first; getStatus has them grouped by reason", s.deadLetters,
			"reason: Only the entries of this reason.", "status: open, the default, or discarded.",
			afterParam, limitParam),
		op("POST /api/dead-letters/replay", "replayDeadLetters",
			"Hand open dead letters back to the workers: all, or those named",
			func(r *http.Request, in replay) (dlq.Report, error) {
				if in.IDs != nil && len(in.IDs) == 0 {
					return dlq.Report{}, invalidf("ids is empty; leave it out to replay everything")
				}
				f := catalog.DeadLetterFilter()
				f.IDs, f.Reason = in.IDs, in.Reason
				report, err := s.cat.Replay(r.Context(), user(r), f)
				if err != nil || len(report.Selected) == 0 {
					return report, err
				}
				return report, s.log(r, "letter.replay", lettersSubject, strconv.Itoa(len(report.Selected)))
			}),
		op("POST /api/dead-letters/{id}/discard", "discardDeadLetter", "Give up an open dead letter", s.discard),
	}
}

func (s *server) deadLetters(r *http.Request, _ none) (list[dlq.Entry], error) {
	status := cmp.Or(dlq.Status(param(r, "status")), dlq.Open)
	return paged(r, func(after string, limit int) iter.Seq2[dlq.Entry, error] {
		f := catalog.DeadLetterFilter()
		f.Status, f.Reason, f.After, f.Limit = status, param(r, "reason"), after, limit
		return s.cat.DeadLetters().List(r.Context(), f)
	}, func(e dlq.Entry) string { return e.ID })
}

func (s *server) discard(r *http.Request, in discard) (dlq.Entry, error) {
	// The Store may also hold the dead letters of workflows, which are not the editors'.
	f := catalog.DeadLetterFilter()
	f.IDs = []string{r.PathValue("id")}
	own, err := web.Collect(s.cat.DeadLetters().List(r.Context(), f))
	if err != nil {
		return dlq.Entry{}, err
	}
	if len(own) == 0 {
		return dlq.Entry{}, assay.Errorf(assay.KindNotFound, "the catalog has no such dead letter")
	}
	e, err := s.cat.DeadLetters().Discard(r.Context(), own[0].ID, user(r), in.Reason)
	if err != nil {
		return e, err
	}
	return e, s.log(r, "letter.discard", lettersSubject, fmt.Sprintf("%s %.200s", payloadOf(e).Source, in.Reason))
}

// payload names the source of a dead letter.
type payload struct{ Source, URL string }

func payloadOf(e dlq.Entry) (p payload) {
	_ = json.Unmarshal(e.Input(), &p) // A payload of another form is shown by its key.
	return p
}

func (s *server) deadLettersPage(r *http.Request, d data) error {
	page, err := s.deadLetters(r, none{})
	type letter struct {
		dlq.Entry
		Of   payload
		Last dlq.Change
	}
	letters := make([]letter, len(page.Items))
	for i, e := range page.Items {
		letters[i] = letter{Entry: e, Of: payloadOf(e)}
		if n := len(e.History); n > 0 {
			letters[i].Last = e.History[n-1]
		}
	}
	d["List"] = list[letter]{letters, page.Next}
	return err
}
