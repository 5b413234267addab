package console

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/flow"
	"github.com/assay/assay/internal/store/record"
)

// audits has the marks of a run, by tenant, workflow, version and run.
var audits = record.Table[[]Mark]{Kind: "console.audit", Format: 1}

// sweeps has, by tenant, the key of audits after which the next sweep goes on.
var sweeps = record.Table[string]{Kind: "console.sweep", Format: 1}

const maxNoteBytes, maxMarks, sweptPerMark = 4000, 2000, 20

func (r *request) auditKey(run flow.Run) string {
	return r.prefix + run.Workflow + " " + strconv.Itoa(run.Version) + " " + run.ID
}

func (r *request) conversation() (any, error) {
	node := r.param("node")
	run, err := r.tenant.Get(r.Context(), r.run)
	if err == nil {
		_, err = r.tenant.Step(r.Context(), r.run, node)
	}
	if err != nil {
		return nil, err
	}
	messages, err := r.tenant.Messages(r.Context(), r.run, node)
	if err != nil {
		return nil, err
	}
	row, err := audits.Find(r.Context(), r.store, r.auditKey(run))
	marks := slices.DeleteFunc(row.Value, func(m Mark) bool { return m.Node != node })
	return Conversation{Messages: append([]flow.Message{}, messages...), Marks: append([]Mark{}, marks...)}, err
}

func (r *request) mark(m Mark) (any, error) {
	switch {
	case m.Verdict != Good && m.Verdict != Bad:
		return nil, flow.Problems{{Node: m.Node, Field: "verdict", Message: "must be good or bad"}}
	case len(m.Note) > maxNoteBytes:
		return nil, flow.Problems{{Node: m.Node, Field: "note", Message: "must be at most 4,000 bytes"}}
	}
	messages, err := r.tenant.Messages(r.Context(), r.run, m.Node)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(messages, func(said flow.Message) bool {
		isMarked := func(c assay.ToolCall) bool { return c.ID == m.ToolCall }
		return said.Index == m.Message && (m.ToolCall == "" || slices.ContainsFunc(said.ToolCalls, isMarked))
	}) {
		return nil, notFoundf("the node %.80q has no such message or tool call", m.Node)
	}
	m.By, m.Time = r.user, time.Now().UTC()
	if err := r.replaceMark(m); err != nil {
		return nil, err
	}
	return m, r.sweepSome()
}

// sweepSome looks at a few of the tenant's marked runs, and at the next few the next time.
// Marks thus go faster than they come once the host has pruned their runs.
func (r *request) sweepSome() error {
	row, err := sweeps.Find(r.Context(), r.store, r.prefix)
	if err != nil {
		return err
	}
	last, err := r.sweepMarks(assay.Query{Prefix: r.prefix, AfterKey: row.Value, Limit: sweptPerMark})
	if err == nil {
		_, err = sweeps.Save(r.Context(), r.store, r.prefix, &last, assay.IfAny)
	}
	return err
}

// sweepMarks erases those of the marks whose run is gone, and returns the key after which
// to go on, or "" at the end.
func (r *request) sweepMarks(q assay.Query) (last string, err error) {
	seen := 0
	for row, err := range audits.List(r.Context(), r.store, q) {
		seen++
		if last = row.Key; err == nil {
			_, err = r.tenant.Get(r.Context(), last[strings.LastIndex(last, " ")+1:])
		}
		if assay.KindOf(err) == assay.KindNotFound {
			err = r.store.Commit(r.Context(), audits.Delete(last, assay.IfAny))
		}
		if err != nil {
			return "", err
		}
	}
	if seen < q.Limit {
		return "", nil
	}
	return last, nil
}

func (r *request) unmark() (any, error) {
	message, err := number("message", r.param("message"))
	if err != nil {
		return nil, err
	}
	return nil, r.replaceMark(Mark{Node: r.param("node"), Message: message, ToolCall: r.param("tool_call")})
}

// replaceMark removes the mark on m's target, and stores m if it has a verdict.
func (r *request) replaceMark(m Mark) error {
	run, err := r.tenant.Get(r.Context(), r.run)
	if err != nil {
		return err
	}
	_, err = audits.Update(r.Context(), r.store, r.auditKey(run), func(row *record.Row[[]Mark]) error {
		row.Value = slices.DeleteFunc(row.Value, func(old Mark) bool {
			return old.Node == m.Node && old.Message == m.Message && old.ToolCall == m.ToolCall
		})
		if m.Verdict != "" {
			row.Value = append(row.Value, m)
		}
		if len(row.Value) > maxMarks {
			return invalidf("a run can have %d marks", maxMarks)
		}
		return nil
	})
	return err
}
