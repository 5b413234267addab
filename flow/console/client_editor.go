package console

import (
	"context"
	"net/url"

	"github.com/assay/assay/flow"
)

// Editor edits the draft of one workflow. Each call is one request, which fails with
// [assay.KindConflict] if someone else has changed the draft since this Editor saw
// it; [Client.Edit] then gives a fresh one. It is not safe for concurrent use.
//
// An edit that leaves the graph faulty succeeds, and shows in Draft.Problems.
type Editor struct {
	// Draft is the draft after the latest call. A Revision of "*" matches any.
	Draft Draft

	c    *Client
	path string
}

func (e *Editor) apply(ctx context.Context, call call) error {
	d, err := fetch[Draft](ctx, e.c, call.at(e.Draft.Revision))
	if err == nil {
		e.Draft = d
	}
	return err
}

// Replace replaces the whole draft.
func (e *Editor) Replace(ctx context.Context, bp *flow.Blueprint) error {
	return e.apply(ctx, put(e.path+"/draft", bp))
}

// AddNode adds a node. Runs start at the first, unless the blueprint names another.
func (e *Editor) AddNode(ctx context.Context, n flow.Node) error {
	return e.apply(ctx, post(e.path+"/draft/nodes", n))
}

// SetNode replaces a node. An empty ID or Type stays as it is. With a new ID, the
// edges and the nodes.ID in expressions follow.
func (e *Editor) SetNode(ctx context.Context, id string, n flow.Node) error {
	return e.apply(ctx, put(e.path+"/draft/nodes/"+url.PathEscape(id), n))
}

// RemoveNode removes a node and its edges.
func (e *Editor) RemoveNode(ctx context.Context, id string) error {
	return e.apply(ctx, remove(e.path+"/draft/nodes/"+url.PathEscape(id)))
}

// Connect adds an edge, unless it is there.
func (e *Editor) Connect(ctx context.Context, edge flow.Edge) error {
	return e.apply(ctx, post(e.path+"/draft/edges", edge))
}

// Disconnect removes an edge.
func (e *Editor) Disconnect(ctx context.Context, edge flow.Edge) error {
	return e.apply(ctx, remove(e.path+"/draft/edges").with("from", edge.From, "to", edge.To, "on", edge.On))
}

// SetVariable declares or replaces a variable. The Value of a secret, a JSON string,
// does not enter the draft, but takes effect at once as with [Client.SetSecret].
func (e *Editor) SetVariable(ctx context.Context, v flow.Variable) error {
	return e.apply(ctx, put(e.path+"/draft/variables/"+url.PathEscape(v.Name), v))
}

// RemoveVariable removes a variable. A secret keeps its value for the published versions.
func (e *Editor) RemoveVariable(ctx context.Context, name string) error {
	return e.apply(ctx, remove(e.path+"/draft/variables/"+url.PathEscape(name)))
}

// Validate returns an error that holds the draft's [flow.Problems], or nil.
func (e *Editor) Validate(ctx context.Context) error {
	return e.c.do(ctx, post(e.path+"/draft/validate", nil).at(e.Draft.Revision))
}

// Try starts a run of the draft, whose nodes really run; see [flow.Tenant.Try].
func (e *Editor) Try(ctx context.Context, start Start) (flow.Run, error) {
	return fetch[flow.Run](ctx, e.c, post(e.path+"/draft/runs", start).at(e.Draft.Revision))
}

// Publish makes the draft the current version. The Editor goes on from there.
func (e *Editor) Publish(ctx context.Context) (flow.Version, error) {
	v, err := fetch[flow.Version](ctx, e.c, post(e.path+"/versions", nil).at(e.Draft.Revision))
	if err == nil {
		d := &e.Draft
		*d = Draft{Blueprint: d.Blueprint, Revision: revision(&draftRow{Value: draftRecord{Base: v.Number}}),
			Base: v.Number, Current: v.Number, Ports: d.Ports, Secrets: d.Secrets}
	}
	return v, err
}

// Discard drops the unpublished edits, and with them a workflow that was never
// published. The Editor is of no use afterwards.
func (e *Editor) Discard(ctx context.Context) error {
	return e.c.do(ctx, remove(e.path+"/draft").at(e.Draft.Revision))
}
