package console

import (
	"bytes"
	"cmp"
	"encoding/json"

	"github.com/assay/assay/flow"
)

func (r *request) diff() (any, error) {
	from, fromErr := number("from", r.param("from"))
	to, toErr := number("to", r.param("to"))
	row, err := r.draft()
	if err = cmp.Or(fromErr, toErr, err); err != nil {
		return nil, err
	}
	var before *flow.Blueprint
	if from == 0 {
		_, before, err = r.published()
	} else {
		before, err = r.tenant.Blueprint(r.Context(), r.workflow, from)
	}
	after := &row.Value.Blueprint
	if err == nil && to != 0 {
		after, err = r.tenant.Blueprint(r.Context(), r.workflow, to)
	}
	if err != nil {
		return nil, err
	}
	return page[Change]{Items: changes(before, after)}, nil
}

func edgeName(e flow.Edge) string {
	if e.On == "" {
		return e.From + " → " + e.To
	}
	return e.From + " (" + e.On + ") → " + e.To
}

// parts lists what a blueprint is made of, each as if it had been added.
func parts(bp *flow.Blueprint) []Change {
	var all []Change
	add := func(part, name string, v any) {
		data, _ := json.Marshal(v) // The blueprint came from JSON.
		all = append(all, Change{Part: part, Name: name, After: data})
	}
	if bp.Description != "" {
		add("workflow", "description", bp.Description)
	}
	if len(bp.Nodes) > 0 {
		add("workflow", "start", cmp.Or(bp.Start, bp.Nodes[0].ID))
	}
	for _, v := range bp.Variables {
		add("variable", v.Name, v)
	}
	for _, n := range bp.Nodes {
		add("node", n.ID, n)
	}
	for _, e := range bp.Edges {
		add("edge", edgeName(e), e)
	}
	return all
}

// changes ignores the order of nodes, edges and variables.
func changes(before, after *flow.Blueprint) []Change {
	old, earlier := parts(before), map[[2]string]json.RawMessage{}
	for _, c := range old {
		earlier[[2]string{c.Part, c.Name}] = c.After
	}
	found := []Change{}
	for _, c := range parts(after) {
		id := [2]string{c.Part, c.Name}
		if c.Before = earlier[id]; !bytes.Equal(c.Before, c.After) {
			found = append(found, c)
		}
		delete(earlier, id)
	}
	for _, c := range old {
		if data, gone := earlier[[2]string{c.Part, c.Name}]; gone {
			found = append(found, Change{Part: c.Part, Name: c.Name, Before: data})
		}
	}
	return found
}
