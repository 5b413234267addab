package flow

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/assay/assay/flow/internal/template"
)

// checkGraph finds cycles, unreachable nodes and edges that leave a block. It
// sets each node's block, and returns the nodes of which that is certain.
func (c *compiler) checkGraph() (placed map[*planNode]bool) {
	const open, closed = 1, 2
	state := map[*planNode]int{}
	var path, order []*planNode
	var visit func(*planNode)
	cycles := 0
	visit = func(n *planNode) {
		state[n], path = open, append(path, n)
		for _, e := range n.out {
			if state[e.to] == 0 {
				visit(e.to)
			} else if state[e.to] == open && cycles < 20 {
				cycles++
				var ids []string
				for _, step := range path[slices.Index(path, e.to):] {
					ids = append(ids, step.ID)
				}
				cycle := strings.Join(ids, " -> ")
				c.addf(n.ID, "edges", "the edges form the cycle %s -> %s; repeat with a loop node", cycle, e.to.ID)
			}
		}
		state[n], path, order = closed, path[:len(path)-1], append(order, n)
	}
	if c.start == nil {
		return nil
	}
	visit(c.start)
	reached := order
	for _, n := range c.list {
		if state[n] == 0 {
			c.addf(n.ID, "edges", "unreachable: no path leads here from the start, %s", c.start.ID)
		}
	}
	for _, n := range c.list {
		if state[n] == 0 {
			visit(n)
		}
	}
	placed = map[*planNode]bool{}
	for _, n := range slices.Backward(reached) {
		placed[n] = c.place(n, placed)
	}
	return placed
}

func (c *compiler) place(n *planNode, placed map[*planNode]bool) bool {
	for i, e := range n.in {
		block := e.from.block
		if e.opens {
			block = planBlock{e.from, e.on}
		}
		switch {
		case !placed[e.from] || e.from.ports == nil:
			return false
		case i > 0 && block != n.block:
			c.addf(n.ID, "edges", "lies both %s and %s; what comes after a block follows the node that owns it",
				n.block, block)
			return false
		}
		n.block = block
	}
	if n.ports != nil && n.kind.builtIn {
		for _, port := range n.ports.Blocks {
			if !n.connected(port) {
				c.addf(n.ID, "edges", "no edge starts at its port %q", port)
			}
		}
		if n.Type == "break" && (n.block.owner == nil || isTool(n.block.port)) {
			c.addf(n.ID, "type", "a break must lie in the body of a loop")
		}
	}
	return true
}

// checkInput compiles a node's input and checks what it reads.
func (c *compiler) checkInput(n *planNode, placed bool) {
	if len(n.Input) == 0 {
		if n.kind != nil && n.kind.needsInput {
			c.addf(n.ID, "input", "a %s node needs an input", n.Type)
		}
		return
	}
	if !json.Valid(n.Input) {
		c.addf(n.ID, "input", "is not JSON")
		return
	}
	var errs []template.Error
	n.input, errs = template.Compile(n.Input)
	for _, e := range errs {
		c.addf(n.ID, "input"+e.Path, "%v", e.Err)
	}
	for _, e := range n.input.Exprs {
		for _, ref := range e.Refs {
			c.checkRef(n, "input"+e.Path, ref, placed)
		}
	}
	if n.kind == nil {
		return
	}
	before := len(c.Problems)
	if n.kind.input != nil {
		c.addError(n.ID, "input", n.kind.input.Validate(n.Input), func(path string) bool {
			computed := slices.ContainsFunc(n.input.Exprs, func(e *template.Expr) bool { return e.Path == path })
			unknown, _ := unknownField(n.kind.inputTree, strings.Split(path, "/")[1:])
			return computed && unknown == ""
		})
	}
	if n.kind.checkInput != nil && len(n.input.Exprs) == 0 && len(c.Problems) == before {
		c.addError(n.ID, "input", n.kind.checkInput(n.Input), nil)
	}
}

func (c *compiler) checkRef(n *planNode, field string, ref []string, placed bool) {
	switch name := ref[0]; name {
	case "input", "prev":
	case "run":
		if len(ref) > 1 && ref[1] != "id" && ref[1] != "tenant" && ref[1] != "node" {
			c.addf(n.ID, field, "run has the fields id, tenant and node, but no %s", ref[1])
		}
	case "item", "index", "args":
		b := n.block
		for b.owner != nil && isTool(b.port) != (name == "args") {
			b = b.owner.block
		}
		if placed && b.owner == nil && name == "args" {
			c.addf(n.ID, field, "args exists only in the nodes of a tool")
		} else if placed && b.owner == nil {
			c.addf(n.ID, field, "%s exists only in the body of a loop", name)
		}
	case "vars", "nodes":
		if len(ref) == 1 {
			c.addf(n.ID, field, "%s must be followed by a name, as in %[1]s.NAME", name)
		} else if name == "nodes" {
			c.checkNodeRef(n, field, ref[1], ref[2:], placed)
		} else if v, ok := c.variables[ref[1]]; !ok {
			c.addf(n.ID, field, "there is no variable %.80q", ref[1])
		} else if v.Secret && n.kind != nil && n.kind.noSecrets {
			c.addf(n.ID, field, "a %s node would reveal the secret %s", n.Type, v.Name)
		}
	default:
		const names = "input, prev, nodes, vars, run, item, index and args"
		c.addf(n.ID, field, "unknown name %.80q; expressions can read %s", name, names)
	}
}

func (c *compiler) checkNodeRef(n *planNode, field, id string, members []string, placed bool) {
	other := c.nodes[id]
	if other == nil {
		c.addf(n.ID, field, "there is no node %.80q", id)
		return
	}
	ended := !placed
	for earlier := range n.before {
		if ended = ended || earlier == other || c.ordered[[2]*planNode{other, earlier}]; ended {
			break
		}
	}
	if !ended {
		c.addf(n.ID, field, "the node %s has not ended when this one runs: no path leads from it to here", id)
		return
	}
	if c.ordered == nil {
		c.ordered = map[[2]*planNode]bool{}
	}
	c.ordered[[2]*planNode{other, n}] = placed
	if other.kind == nil || len(members) > 0 && members[0] == OnError && other.connected(OnError) {
		return
	}
	if unknown, known := unknownField(other.kind.outputTree, members); unknown != "" {
		c.addf(n.ID, field, "the output of %s has no field %.80q; there are %s", id, unknown, strings.Join(known, ", "))
	}
}

// unknownField returns the first field along a path that a decoded schema rules
// out, if any, and the fields that it has there.
func unknownField(tree any, path []string) (field string, known []string) {
	schema, _ := tree.(map[string]any)
	for _, member := range path {
		properties, _ := schema["properties"].(map[string]any)
		if _, ok := properties[member]; !ok && schema["additionalProperties"] == false {
			return member, sortedKeys(properties)
		}
		next, ok := properties[member].(map[string]any)
		if !ok {
			next, _ = schema["items"].(map[string]any)
		}
		schema = next
	}
	return "", nil
}
