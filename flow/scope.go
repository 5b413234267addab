package flow

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"github.com/assay/assay"
	"github.com/assay/assay/flow/internal/template"
	"github.com/assay/assay/internal/workflow/machine"
)

// scope is a block of a run, as the nodes in it see it.
type scope struct {
	id    string
	plan  *plan
	block planBlock
	// outer is the block around it. It is nil at the top of a blueprint.
	outer *scope
	// input and workflow are unset for the run's own block.
	input    value
	workflow string
}

func (x *executor) scope(ctx context.Context, id string) (s *scope, err error) {
	s = &scope{id: id}
	if id == "" {
		s.plan, err = x.plan(ctx, x.run.Plan)
		return s, err
	}
	r, err := x.record(ctx, id)
	if err != nil {
		return nil, err
	} else if r.ID == "" {
		return nil, assay.Errorf(assay.KindNotFound, "the run has no block %.80q", id)
	}
	if s.input, s.workflow = r.input(), r.Workflow; r.Plan != "" {
		s.plan, err = x.plan(ctx, r.Plan)
		return s, err
	}
	owner, _ := machine.Split(id)
	outer, name := machine.Split(owner)
	if s.outer, err = x.scope(ctx, outer); err != nil {
		return nil, err
	}
	s.plan, s.block = s.outer.plan, planBlock{s.outer.plan.nodes[name], r.Port}
	return s, nil
}

// find returns the nearest of s and the blocks around it that matches, or else the top one.
func (s *scope) find(match func(*scope) bool) *scope {
	for s.outer != nil && !match(s) {
		s = s.outer
	}
	return s
}

func (s *scope) top() *scope { return s.find(func(*scope) bool { return false }) }

// locate finds the step's node.
func (t *turn) locate() (err error) {
	block, name := machine.Split(t.step.Node)
	if t.scope, err = t.x.scope(t.ctx, block); err != nil {
		return err
	}
	if t.node = t.scope.plan.nodes[name]; t.node == nil {
		return assay.Errorf(assay.KindNotFound, "the run has no node %.80q", t.step.Node)
	}
	return nil
}

func (t *turn) blockInput(s *scope) (json.RawMessage, error) {
	if s.id != "" {
		return t.read(s.input)
	}
	row, err := t.x.runRow(t.ctx)
	if t.reading(err) != nil {
		return nil, err
	}
	return t.read(value{row.Value.Input, row.Value.InputRef})
}

func (t *turn) previous(asObject bool) (json.RawMessage, error) {
	if len(t.step.From) == 0 {
		return t.blockInput(t.scope)
	}
	data, _, err := t.outputs(t.scope.id, t.step.From, asObject)
	return data, err
}

// lookup returns the value of a name, or of a member of nodes or vars.
func (t *turn) lookup(name, member string) (json.RawMessage, error) {
	switch name {
	case "prev":
		return t.previous(false)
	case "input":
		return t.blockInput(t.scope.top())
	case "run":
		return json.Marshal(map[string]string{"id": t.x.run.ID, "tenant": t.x.run.Tenant, "node": t.step.Node})
	case "vars":
		return t.variable(member)
	case "nodes":
		home := t.scope.find(func(s *scope) bool { return s.block == s.plan.nodes[member].block })
		data, _, err := t.outputs(home.id, []string{member}, false)
		return data, err
	}
	s := t.scope.find(func(s *scope) bool { return isTool(s.block.port) == (name == "args") })
	if s.outer == nil {
		return nil, nil
	} else if name != "index" {
		return t.blockInput(s)
	}
	_, blockName := machine.Split(s.id)
	if index, err := strconv.Atoi(blockName); err == nil {
		return json.Marshal(index)
	}
	return json.Marshal(blockName)
}

func (t *turn) variable(name string) (json.RawMessage, error) {
	top, v := t.scope.top(), t.scope.plan.variables[name]
	workflow := top.workflow
	if top.id == "" {
		row, err := t.x.runRow(t.ctx)
		if t.reading(err) != nil {
			return nil, err
		}
		if workflow = row.Value.Workflow; row.Value.Variables[name] != nil {
			return row.Value.Variables[name], nil
		}
	}
	if !v.Secret {
		return v.Value, nil
	}
	row, err := secrets.Find(t.ctx, t.x.store, key(digest(t.x.run.Tenant), workflow, name))
	if t.reading(err) != nil {
		return nil, err
	} else if row.Version == "" {
		return nil, invalidf("the secret %s is not set", name)
	}
	t.hide(row.Value)
	for _, token := range tokensIn(row.Value) {
		t.hide(token)
	}
	return json.Marshal(row.Value)
}

// input evaluates the node's input, once a turn. Only what it names is read.
func (t *turn) input() (data json.RawMessage, err error) {
	if t.given != nil {
		return t.given, nil
	}
	if t.node.input == nil {
		t.given, err = t.previous(t.node.Type == "join")
		t.shown = t.given
		return t.given, err
	}
	if data, err := t.selected(); data != nil || err != nil {
		t.given, t.shown = data, data
		return data, err
	}
	long := false
	env, err := t.environment(func(data []byte) (any, error) {
		long = long || template.MayLoseDigits(data)
		return template.Decode(data)
	})
	exact := env // What is only passed on keeps all its digits.
	if err == nil && long {
		exact, err = t.environment(template.DecodeExact)
	}
	if err != nil {
		return nil, err
	}
	results := map[*template.Expr]any{}
	data, err = t.node.input.Eval(func(e *template.Expr) (any, error) {
		from := env
		if e.Selects() {
			from = exact
		}
		v, err := e.Run(t.acting, from)
		if results[e] = v; t.readsSecret(e) {
			results[e] = mask
			if derived, ok := v.(string); ok && len(derived) >= 8 {
				t.hide(derived)
			}
		}
		if err != nil && t.readsSecret(e) {
			err = errors.New("an expression that reads a secret has failed")
		}
		return v, err
	})
	if err != nil && t.acting.Err() != nil {
		return nil, t.acting.Err()
	} else if err != nil {
		return nil, invalidf("the input: %w", err)
	} else if len(data) > t.x.opts.MaxBytes || depth(data) > maxDepth {
		return t.x.encode("the input", data)
	}
	if t.given, t.shown = data, data; len(t.secrets) > 0 {
		t.shown, err = t.node.input.Eval(func(e *template.Expr) (any, error) { return results[e], nil })
	}
	return data, err
}

// selected serves an input such as ${input.items}, which only selects a value,
// without decoding that. It returns nil for any other.
func (t *turn) selected() (json.RawMessage, error) {
	e := t.node.input.Selection()
	if e == nil || t.readsSecret(e) {
		return nil, nil
	}
	name, member, path := e.Refs[0][0], "", e.Refs[0][1:]
	if name == "nodes" || name == "vars" {
		member, path = path[0], path[1:]
	}
	data, err := t.lookup(name, member)
	for _, field := range path {
		var object map[string]json.RawMessage
		_ = json.Unmarshal(data, &object) // What is no object is left to the expression.
		data = object[field]
	}
	return data, err
}

func (t *turn) environment(decode func([]byte) (any, error)) (map[string]any, error) {
	env := map[string]any{"nodes": map[string]any{}, "vars": map[string]any{}}
	for _, e := range t.node.input.Exprs {
		for _, ref := range e.Refs {
			into, name := env, ref[0]
			if name == "nodes" || name == "vars" {
				into, name = env[name].(map[string]any), ref[1]
			}
			if _, loaded := into[name]; loaded {
				continue
			}
			data, err := t.lookup(ref[0], name)
			if err == nil {
				into[name], err = decode(data)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return env, nil
}

func (t *turn) readsSecret(e *template.Expr) bool {
	return slices.ContainsFunc(e.Refs, func(ref []string) bool {
		return ref[0] == "vars" && t.scope.plan.variables[ref[1]].Secret
	})
}

func (t *turn) keep(name string, v any) error {
	if !isBlockName(name) {
		return invalidf("the name of a kept value must be %s", blockNameRule)
	}
	data, err := t.encode("the kept value", v)
	if err != nil {
		return err
	}
	if t.keeping == nil {
		t.keeping = map[string]json.RawMessage{}
	}
	t.keeping[name] = data
	return nil
}

func keptKey(run, node, name string) string { return key(run, node, "kept", name) }

func (t *turn) kept(name string) (json.RawMessage, error) {
	if data, ok := t.keeping[name]; ok {
		return data, nil
	}
	at := keptKey(t.x.run.ID, t.step.Node, name)
	data, err := find(t.ctx, t.x.store, values, at, "nothing is kept as %.80q", name)
	if assay.KindOf(err) == assay.KindNotFound {
		return nil, err
	}
	return data, t.reading(err)
}
