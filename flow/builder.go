package flow

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/assay/assay/flow/internal/template"
)

// Builder assembles a [Blueprint]. Values are anything that encodes as JSON.
type Builder struct {
	blueprint Blueprint
	problems  Problems
}

// Build begins a blueprint. A run starts at the first node that is added.
func Build(name string) *Builder { return &Builder{blueprint: Blueprint{Name: name}} }

// Variable declares a variable with its default.
func (b *Builder) Variable(name string, value any) *Builder {
	v := Variable{Name: name, Value: b.encode("", "variables/"+name, value)}
	b.blueprint.Variables = append(b.blueprint.Variables, v)
	return b
}

// Secret declares a secret variable.
func (b *Builder) Secret(name string) *Builder {
	b.blueprint.Variables = append(b.blueprint.Variables, Variable{Name: name, Secret: true})
	return b
}

// Node adds a node of a type.
func (b *Builder) Node(id, nodeType string) NodeBuilder {
	b.blueprint.Nodes = append(b.blueprint.Nodes, Node{ID: id, Type: nodeType})
	return NodeBuilder{b, len(b.blueprint.Nodes) - 1}
}

// Blueprint returns what has been built. It fails only for a value that is not
// JSON; [Tenant.Publish] and [Tenant.Validate] check the rest.
func (b *Builder) Blueprint() (*Blueprint, error) {
	bp := b.blueprint
	bp.Variables, bp.Nodes, bp.Edges = slices.Clone(bp.Variables), slices.Clone(bp.Nodes), slices.Clone(bp.Edges)
	return &bp, b.problems.err()
}

func (b *Builder) encode(node, field string, v any) json.RawMessage {
	data, err := template.Encode(v)
	if err != nil {
		b.problems.addf(node, field, "%v", err)
	}
	return data
}

// NodeBuilder configures and connects one node of a [Builder].
type NodeBuilder struct {
	b     *Builder
	index int
}

func (n NodeBuilder) node() *Node { return &n.b.blueprint.Nodes[n.index] }

// Input sets [Node.Input].
func (n NodeBuilder) Input(v any) NodeBuilder {
	n.node().Input = n.b.encode(n.node().ID, "input", v)
	return n
}

// Settings sets [Node.Settings].
func (n NodeBuilder) Settings(v any) NodeBuilder {
	n.node().Settings = n.b.encode(n.node().ID, "settings", v)
	return n
}

// Retry sets [Node.Retry].
func (n NodeBuilder) Retry(r Retry) NodeBuilder {
	n.node().Retry = r
	return n
}

// Timeout sets [Node.Timeout].
func (n NodeBuilder) Timeout(d time.Duration) NodeBuilder {
	n.node().Timeout = Duration(d)
	return n
}

// Then adds a plain edge to next, and returns next.
func (n NodeBuilder) Then(next NodeBuilder) NodeBuilder { return n.On("", next) }

// On adds an edge from a port to next, and returns next.
func (n NodeBuilder) On(port string, next NodeBuilder) NodeBuilder {
	n.b.blueprint.Edges = append(n.b.blueprint.Edges, Edge{From: n.node().ID, To: next.node().ID, On: port})
	return next
}
