package flow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/flow/internal/template"
	"github.com/assay/assay/internal/input/pattern"
	"github.com/assay/assay/internal/workflow/machine"
	"github.com/assay/assay/validate"
)

const (
	maxNodes = 10_000
	nameRule = `1 to 64 letters, digits, "_", "-" and "."`
	idRule   = `1 to 64 letters, digits and "_", and start with no digit`
)

var (
	isName = pattern.Short(`^[\pL0-9_][\pL0-9_.-]*$`, 64)
	isID   = pattern.Short(`^[\pL_][\pL0-9_]*$`, 64)
)

// plan is a blueprint, compiled. It never changes.
type plan struct {
	name      string
	start     *planNode
	nodes     map[string]*planNode
	variables map[string]Variable
	// loops is true if a run may hold a loop.
	loops bool
	// err is why this process cannot run a stored blueprint.
	err error
}

type planNode struct {
	Node
	kind    *nodeType // nil if the type is unknown
	ports   *Ports    // nil if they are unknown
	input   *template.Template
	in, out []planEdge
	block   planBlock
}

type planEdge struct {
	from, to *planNode
	on       string
	// opens is true for an edge from a block's port.
	opens bool
}

// planBlock names the block that a node lies in. It is zero at the top.
type planBlock struct {
	owner *planNode
	port  string
}

func (b planBlock) String() string {
	if b.owner == nil {
		return "outside any block"
	}
	return fmt.Sprintf("in the block %q of %s", b.port, b.owner.ID)
}

func (n *planNode) connected(port string) bool {
	return slices.ContainsFunc(n.out, func(e planEdge) bool { return e.on == port })
}

// follow decides the edges out of n, which took a port or was skipped. It passes
// over the nodes that can thus never run, as far as no other path leads to them.
func (n *planNode) follow(port string, skipped bool) (next []machine.Arrival, end bool) {
	end = !skipped
	dead := map[*planNode]int{}
	var touched []*planNode
	var kill func(*planNode)
	kill = func(to *planNode) {
		if dead[to]++; dead[to] == 1 {
			touched = append(touched, to)
		}
		for _, e := range to.out {
			if dead[to] == len(to.in) && !e.opens {
				kill(e.to)
			}
		}
	}
	for _, e := range n.out {
		switch {
		case e.opens:
		case e.on == port && !skipped:
			next, end = append(next, machine.Arrival{To: e.to.ID, From: n.ID, Need: len(e.to.in)}), false
		default:
			kill(e.to)
		}
	}
	for _, to := range touched {
		if dead[to] < len(to.in) {
			arrival := machine.Arrival{To: to.ID, Need: len(to.in), Dead: true}
			next = append(next, slices.Repeat([]machine.Arrival{arrival}, dead[to])...)
		}
	}
	return next, end
}

// before calls yield with each node that has ended by the time n runs, nearest first.
func (n *planNode) before(yield func(*planNode) bool) {
	seen := map[*planNode]bool{}
	for queue := []*planNode{n}; len(queue) > 0; queue = queue[1:] {
		for _, e := range queue[0].in {
			if seen[e.from] {
				continue
			}
			seen[e.from], queue = true, append(queue, e.from)
			if !e.opens && !yield(e.from) {
				return
			}
		}
	}
}

// compiler checks one blueprint and finds all its problems.
type compiler struct {
	*plan
	Problems
	types map[string]*nodeType
	list  []*planNode
	// ordered holds the pairs whose first node is known to have ended when the second runs.
	ordered map[[2]*planNode]bool
}

func (e *Engine) compile(bp *Blueprint) (*plan, Problems) {
	switch {
	case bp == nil || len(bp.Nodes) == 0:
		return nil, Problems{{Field: "nodes", Message: "a blueprint needs a node"}}
	case len(bp.Nodes) > maxNodes || len(bp.Edges) > 4*maxNodes:
		why := fmt.Sprintf("over the limit of %d nodes and %d edges", maxNodes, 4*maxNodes)
		return nil, Problems{{Field: "nodes", Message: why}}
	}
	c := &compiler{
		plan:  &plan{name: bp.Name, nodes: map[string]*planNode{}, variables: map[string]Variable{}},
		types: e.types,
	}
	if !isName(bp.Name) {
		c.addf("", "name", "must be %s", nameRule)
	}
	for i, v := range bp.Variables {
		c.addVariable(fmt.Sprintf("variables/%d", i), v)
	}
	for i, n := range bp.Nodes {
		c.addNode(i, n)
	}
	for i, edge := range bp.Edges {
		c.addEdge(fmt.Sprintf("edges/%d", i), edge)
	}
	if c.start = c.nodes[cmp.Or(bp.Start, bp.Nodes[0].ID)]; c.start == nil && bp.Start != "" {
		c.addf("", "start", "there is no node %.80q", bp.Start)
	}
	placed := c.checkGraph()
	for _, n := range c.list {
		c.checkInput(n, placed[n])
	}
	return c.plan, c.Problems
}

func (c *compiler) addVariable(field string, v Variable) {
	_, twice := c.variables[v.Name]
	switch {
	case !isID(v.Name):
		c.addf("", field+"/name", "%.80q must be %s", v.Name, idRule)
	case twice:
		c.addf("", field+"/name", "the variable %s is declared twice", v.Name)
	case v.Secret && len(v.Value) > 0:
		c.addf("", field+"/value", "the secret %s cannot have its value in the blueprint", v.Name)
	case len(v.Value) > 0 && !json.Valid(v.Value):
		c.addf("", field+"/value", "is not JSON")
	}
	c.variables[v.Name] = v
}

func (c *compiler) addNode(i int, node Node) {
	switch {
	case node.ID == "":
		c.addf("", fmt.Sprintf("nodes/%d/id", i), "a node needs an id")
		return
	case c.nodes[node.ID] != nil:
		c.addf(node.ID, "id", "two nodes have this id")
		return
	case !isID(node.ID):
		c.addf(node.ID, "id", "must be %s", idRule)
	}
	n := &planNode{Node: node, kind: c.types[node.Type]}
	c.nodes[n.ID], c.list = n, append(c.list, n)
	if n.Timeout < 0 {
		c.addf(n.ID, "timeout", "cannot be negative")
	}
	if r := n.Retry; r.Attempts < 0 || r.Delay < 0 || r.MaxDelay < 0 {
		c.addf(n.ID, "retry", "cannot hold a negative number")
	}
	for _, kind := range n.Retry.On {
		if !kind.Transient() && !slices.Contains(strings.Fields(otherKinds), string(kind)) {
			c.addf(n.ID, "retry/on", "%.80q is not among the kinds %s", kind, otherKinds)
		}
	}
	if n.kind == nil {
		known := strings.Join(sortedKeys(c.types), ", ")
		c.addf(n.ID, "type", "unknown node type %.80q; the types are %s", n.Type, known)
		return
	}
	n.ports = c.configure(n.kind, node)
}

const otherKinds = "unknown unavailable budget quota auth model_gone invalid_response context_length " +
	"truncated refused bad_request invalid_input not_found conflict"

// configure checks a node's settings and returns its ports, or nil if they are unknown.
func (ps *Problems) configure(kind *nodeType, n Node) *Ports {
	settings := n.Settings
	if len(settings) == 0 {
		settings = json.RawMessage("{}")
	}
	ports, err := kind.Ports, error(nil)
	if !json.Valid(settings) {
		err = errors.New("is not JSON")
	} else if kind.settings != nil {
		err = kind.settings.Validate(settings)
	}
	if err == nil {
		_, err = assay.Stage[json.RawMessage, none](func(_ context.Context, s json.RawMessage) (_ none, err error) {
			if kind.checkSettings != nil {
				err = kind.checkSettings(s)
			}
			if err == nil && kind.Configure != nil {
				ports, err = kind.Configure(s)
			}
			return none{}, err
		}).Run(context.Background(), settings)
	}
	if err != nil {
		if ps.addError(n.ID, "settings", err, nil); kind.Configure != nil {
			return nil
		}
	}
	if ports.Branches == nil {
		ports.Branches = []string{""}
	}
	return &ports
}

// addError adds what err says about a field, except at the paths to skip.
func (ps *Problems) addError(node, field string, err error, skip func(path string) bool) {
	if found, ok := errors.AsType[validate.Problems](err); ok {
		for _, p := range found {
			if skip == nil || !skip(p.Path) {
				ps.addf(node, field+p.Path, "%s", p.Message)
			}
		}
	} else if found, ok := errors.AsType[Problems](err); ok {
		for _, p := range found {
			ps.addf(node, strings.TrimSuffix(field+"/"+p.Field, "/"), "%s", p.Message)
		}
	} else if err != nil {
		ps.addf(node, field, "%s", strings.TrimPrefix(err.Error(), "invalid_input: "))
	}
}

func (c *compiler) addEdge(field string, edge Edge) {
	from, to := c.nodes[edge.From], c.nodes[edge.To]
	switch {
	case from == nil && to == nil:
		c.addf("", field, "there are no nodes %.80q and %.80q", edge.From, edge.To)
		return
	case from == nil:
		c.addf(to.ID, field+"/from", "there is no node %.80q", edge.From)
		return
	case to == nil:
		c.addf(from.ID, field+"/to", "there is no node %.80q", edge.To)
		return
	case slices.ContainsFunc(from.out, func(e planEdge) bool { return e.to == to && e.on == edge.On }):
		c.addf(from.ID, field, "the edge to %s stands twice", to.ID)
		return
	}
	e := planEdge{from: from, to: to, on: edge.On}
	if p := from.ports; p != nil {
		e.opens = slices.Contains(p.Blocks, e.on)
		if all := slices.Concat(p.Branches, p.Blocks, []string{OnError}); !slices.Contains(all, e.on) {
			c.addf(from.ID, field+"/on", "there is no port %.80q; the ports are %q", e.on, all)
		}
	}
	from.out, to.in = append(from.out, e), append(to.in, e)
}
