package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/assay/assay/flow"
)

// readNode reads the body as a part of a blueprint, so that faults name node and field.
func (r *request) readNode() (flow.Node, error) {
	data, err := io.ReadAll(r.Body)
	if err != nil {
		return flow.Node{}, err
	} else if !json.Valid(data) {
		return flow.Node{}, invalidf("the body must be a node, as JSON")
	}
	bp, err := flow.Parse(fmt.Appendf(nil, `{"nodes":[%s]}`, data))
	if err != nil {
		return flow.Node{}, err
	}
	return bp.Nodes[0], nil
}

func findNode(bp *flow.Blueprint, id string) (int, error) {
	i := slices.IndexFunc(bp.Nodes, func(n flow.Node) bool { return n.ID == id })
	if i < 0 {
		return 0, notFoundf("there is no node %.80q", id)
	}
	return i, nil
}

func (r *request) addNode() (any, error) {
	n, err := r.readNode()
	if err != nil {
		return nil, err
	}
	return r.edit(func(bp *flow.Blueprint) error {
		bp.Nodes = append(bp.Nodes, n)
		return nil
	})
}

func (r *request) setNode() (any, error) {
	n, err := r.readNode()
	if err != nil {
		return nil, err
	}
	move, err := r.flag("move_edges")
	if err != nil {
		return nil, err
	}
	id := r.PathValue("node")
	return r.edit(func(bp *flow.Blueprint) error {
		i, err := findNode(bp, id)
		if err != nil {
			return err
		}
		if n.ID, n.Type = cmp.Or(n.ID, id), cmp.Or(n.Type, bp.Nodes[i].Type); move {
			r.moveEdges(bp, bp.Nodes[i], n)
		}
		if bp.Nodes[i] = n; n.ID != id && isID(n.ID) {
			rename(bp, id, n.ID)
		}
		return nil
	})
}

// moveEdges has the edges of a port follow when its class, case or tool is renamed: that is,
// when a new port stands in the place of one that has gone.
func (r *request) moveEdges(bp *flow.Blueprint, old, next flow.Node) {
	names := func(n flow.Node) []string {
		ports, _ := r.engine.Ports(n) // Faulty settings give none.
		return slices.Concat(ports.Branches, ports.Blocks)
	}
	before, after := names(old), names(next)
	if len(before) != len(after) {
		return
	}
	for i, e := range bp.Edges {
		at := slices.Index(before, e.On)
		if e.From == old.ID && at >= 0 && !slices.Contains(after, e.On) && !slices.Contains(before, after[at]) {
			bp.Edges[i].On = after[at]
		}
	}
}

// expression matches a ${…} whose braces are nested at most once.
var expression = regexp.MustCompile(`\$\{(?:[^{}]|\{[^{}]*\})*\}`)

// rename points the start, the edges and each nodes.ID in an expression to a node's new id.
func rename(bp *flow.Blueprint, old, id string) {
	follow := func(ref *string) {
		if *ref == old {
			*ref = id
		}
	}
	follow(&bp.Start)
	for i := range bp.Edges {
		follow(&bp.Edges[i].From)
		follow(&bp.Edges[i].To)
	}
	// In JSON, the character before may be written as an escape.
	reference := regexp.MustCompile(`(\\u[0-9a-f]{4}|\\[nt]|[^\pL0-9_.])nodes(\??\.)` +
		regexp.QuoteMeta(old) + `([^\pL0-9_])`)
	for i := range bp.Nodes {
		bp.Nodes[i].Input = expression.ReplaceAllFunc(bp.Nodes[i].Input, func(text []byte) []byte {
			for range 2 { // Two references may share the character between them.
				text = reference.ReplaceAll(text, []byte("${1}nodes${2}"+id+"${3}"))
			}
			return text
		})
	}
}

func (r *request) removeNode() (any, error) {
	id := r.PathValue("node")
	return r.edit(func(bp *flow.Blueprint) error {
		i, err := findNode(bp, id)
		if err != nil {
			return err
		}
		if bp.Start == id {
			bp.Start = ""
		}
		bp.Nodes = slices.Delete(bp.Nodes, i, i+1)
		bp.Edges = slices.DeleteFunc(bp.Edges, func(e flow.Edge) bool { return e.From == id || e.To == id })
		return nil
	})
}

func (r *request) connect(e flow.Edge) (any, error) {
	return r.edit(func(bp *flow.Blueprint) error {
		for _, end := range [][2]string{{"from", e.From}, {"to", e.To}} {
			if _, err := findNode(bp, end[1]); err != nil {
				return flow.Problems{{Node: end[1], Field: end[0], Message: "there is no such node"}}
			}
		}
		if !slices.Contains(bp.Edges, e) {
			bp.Edges = append(bp.Edges, e)
		}
		return nil
	})
}

func (r *request) disconnect() (any, error) {
	e := flow.Edge{From: r.param("from"), To: r.param("to"), On: r.param("on")}
	return r.edit(func(bp *flow.Blueprint) error {
		i := slices.Index(bp.Edges, e)
		if i < 0 {
			return notFoundf("there is no edge %.200s", edgeName(e))
		}
		bp.Edges = slices.Delete(bp.Edges, i, i+1)
		return nil
	})
}

func findVariable(bp *flow.Blueprint, name string) int {
	return slices.IndexFunc(bp.Variables, func(v flow.Variable) bool { return v.Name == name })
}

// setVariable keeps the value of a secret out of the draft.
func (r *request) setVariable(v flow.Variable) (any, error) {
	name, secret := r.PathValue("name"), ""
	if v.Name = cmp.Or(v.Name, name); v.Name != name {
		return nil, flow.Problems{{Field: "name", Message: "must be the name in the path"}}
	}
	if v.Secret && len(v.Value) > 0 {
		if json.Unmarshal(v.Value, &secret) != nil {
			return nil, flow.Problems{{Field: "value", Message: "the value of a secret must be a string"}}
		}
		v.Value = nil
	}
	d, err := r.edit(func(bp *flow.Blueprint) error {
		if i := findVariable(bp, name); i >= 0 {
			bp.Variables[i] = v
		} else {
			bp.Variables = append(bp.Variables, v)
		}
		return nil
	})
	if err != nil || secret == "" {
		return d, err
	}
	if !slices.Contains(d.Secrets, name) {
		d.Secrets = append(d.Secrets, name)
		slices.Sort(d.Secrets)
	}
	return d, r.tenant.SetSecret(r.Context(), r.workflow, name, secret)
}

// removeVariable leaves a secret's value, which published versions may read.
func (r *request) removeVariable() (any, error) {
	name := r.PathValue("name")
	return r.edit(func(bp *flow.Blueprint) error {
		i := findVariable(bp, name)
		if i < 0 {
			return notFoundf("there is no variable %.80q", name)
		}
		bp.Variables = slices.Delete(bp.Variables, i, i+1)
		return nil
	})
}

func (r *request) setSecret(body secretValue) (any, error) {
	if body.Value == "" {
		return nil, flow.Problems{{Field: "value", Message: "a secret cannot be empty"}}
	} else if _, err := r.draft(); err != nil {
		return nil, err
	}
	return nil, r.tenant.SetSecret(r.Context(), r.workflow, r.PathValue("name"), body.Value)
}

func (r *request) removeSecret(*draftRow) (any, error) {
	return nil, r.tenant.SetSecret(r.Context(), r.workflow, r.PathValue("name"), "")
}
