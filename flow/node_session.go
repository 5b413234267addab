package flow

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/assay/assay"
	"github.com/assay/assay/flow/internal/template"
	"github.com/assay/assay/internal/workflow/machine"
)

const sessionPrefix = "session."

// The names of the signals of a session, which its node takes in the order in
// which they were sent. Address them with [Signal.Node].
const (
	// SignalStatus has a JSON string, such as "ringing", for [Session.Status].
	SignalStatus = sessionPrefix + "status"
	// SignalMessage has an [assay.Message] for the transcript.
	SignalMessage = sessionPrefix + "message"
	// SignalToolCall has an [assay.ToolCall]. [Tenant.CallTool] sends it and waits.
	SignalToolCall = sessionPrefix + "tool_call"
	// SignalTransfer has any JSON, for the output's "transfer". It ends the session
	// if an edge starts at the node's port "transfer", and is only noted otherwise.
	SignalTransfer = sessionPrefix + "transfer"
	// SignalComplete has any JSON, for the output's "result". It ends the session
	// once its open tool calls have.
	SignalComplete = sessionPrefix + "complete"
)

const transferBranch = "transfer"

// Session is what an outside session may know of its run. It holds no secrets.
type Session struct {
	Tenant string `json:"tenant"`
	Run    string `json:"run"`
	Node   string `json:"node"`
	// Open is false once the node has ended, timed out or been canceled: hang up.
	Open bool `json:"open"`
	// Status is what [SignalStatus] has last said.
	Status string          `json:"status,omitempty"`
	Input  json.RawMessage `json:"input,omitempty"`
	Tools  []assay.Tool    `json:"tools,omitempty"`
	// State has what the node's expressions can read: "input", "vars", "nodes",
	// "item", "index" and "args".
	State map[string]json.RawMessage `json:"state"`
}

type sessionSettings struct {
	Tools tools `json:"tools,omitempty" jsonschema_description:"What the session may call"`
}

type sessionOutput struct {
	Status   string          `json:"status"`
	Result   json.RawMessage `json:"result"`
	Transfer json.RawMessage `json:"transfer"`
	Messages []assay.Message `json:"messages"`
}

type sessionState struct {
	sessionOutput
	// Shown is true once the node has a record, and Opened once the host has the session.
	Shown  bool `json:"shown"`
	Opened bool `json:"opened"`
	// Ending is the branch to take once the open Calls, by block, have ended.
	Ending *string                   `json:"ending,omitempty"`
	Calls  map[string]assay.ToolCall `json:"calls,omitempty"`
}

// SessionType returns a node type that hands over to a long-lived outside session,
// such as a phone call, and waits for its signals without holding a goroutine.
//
// open begins the session and returns without waiting for it. [Current] gives it
// the ids to address signals to, and the idempotency key: after a crash it may be
// called again. The built-in type "session" has no open, for sessions that an
// earlier node asks for.
//
// The node's settings are {"tools": [{"name", "description", "schema"}]}, and the
// nodes of a tool lie behind the port "tool:NAME". Its output is {"status",
// "result", "transfer", "messages"}, and its branches are "", "transfer" and "timeout".
func SessionType[In any](name string, open func(ctx context.Context, in In) error) NodeType {
	const about = "Hands over to an outside session, such as a call or chat, and runs its tools until it ends."
	t := typed[sessionSettings, In](name, about,
		func(ctx context.Context, c *Call, set sessionSettings) (Result, error) {
			s := sessionState{Calls: map[string]assay.ToolCall{}}
			if err := c.State(&s); err != nil {
				return Result{}, err
			}
			if !s.Opened {
				var in In
				if err := c.Input(&in); err != nil {
					return Result{}, err
				}
				if open != nil && !s.Shown { // The session must find its node when it asks.
					return Result{State: sessionState{Shown: true}, Wait: again()}, nil
				} else if open != nil {
					if err := open(ctx, in); err != nil {
						return Result{}, err
					}
				}
				s.Opened = true
			}
			return s.turn(c, set.Tools)
		})
	t.Ports.Branches = []string{"", transferBranch, timeoutBranch}
	t.Configure = configure(func(s sessionSettings) (Ports, error) { return s.Tools.ports(t.Ports.Branches...) })
	t.Output = json.RawMessage(`{"type":"object","properties":{"status":{"type":"string"},"result":{},"transfer":{},` +
		`"messages":{"type":"array"}},"additionalProperties":false}`)
	t.builtIn = true
	return t
}

func (s *sessionState) turn(c *Call, offered tools) (res Result, err error) {
	answer := func(block string, result assay.ToolResult) {
		reply := assay.Message{Role: assay.RoleUser, ToolResults: []assay.ToolResult{result}}
		res.Messages = append(res.Messages, reply)
		err = cmp.Or(err, c.Keep(block, result))
	}
	for _, e := range c.Ended {
		answer(e.Name, toolResult(s.Calls[e.Name], e.Output, e.failure()))
		delete(s.Calls, e.Name)
	}
	if signal := c.Signal; signal != nil {
		data, _ := readSessionSignal(signal) // It was checked when it was sent.
		switch signal.Name {
		case SignalStatus:
			s.Status = data.status
		case SignalMessage:
			res.Messages = append(res.Messages, data.message)
		case SignalTransfer:
			if s.Transfer, s.Status = signal.Data, "transferred"; c.Connected(transferBranch) {
				s.Ending = new(transferBranch)
			}
		case SignalComplete:
			s.Result, s.Ending = signal.Data, new("")
		case SignalToolCall:
			asked := assay.Message{Role: assay.RoleAssistant, ToolCalls: []assay.ToolCall{data.call}}
			res.Messages = append(res.Messages, asked)
			name := digest(signal.ID)
			if block, refusal := offered.block(name, data.call); refusal != nil {
				answer(name, toolResult(data.call, nil, refusal))
			} else {
				res.Add, s.Calls[name] = []Block{block}, data.call
			}
		}
	}
	res.Note, res.State = s.Status, s
	switch {
	case err != nil:
	case s.Ending == nil:
		res.Wait = &Wait{Signals: []string{SignalStatus, SignalMessage, SignalToolCall, SignalTransfer, SignalComplete}}
	case len(s.Calls) > 0:
		res.Wait = &Wait{}
	default:
		s.Messages, err = c.conversation()
		s.Messages = append(s.Messages, res.Messages...)
		res.Output, res.Branch = s.sessionOutput, *s.Ending
	}
	return res, err
}

// conversation returns the messages of the node's earlier turns.
func (c *Call) conversation() ([]assay.Message, error) {
	said := []assay.Message{}
	if c.t.rec.Messages == 0 {
		return said, nil
	}
	all, err := c.t.x.conversation(c.t.ctx, c.Run, c.Node)
	for _, m := range all {
		said = append(said, m.Message)
	}
	return said, c.t.reading(err)
}

type sessionData struct {
	status  string
	message assay.Message
	call    assay.ToolCall
}

func readSessionSignal(s *Signal) (d sessionData, err error) {
	switch s.Name {
	case SignalStatus:
		if json.Unmarshal(s.Data, &d.status) != nil {
			err = invalidf(`the data of %s must be a JSON string, such as "ringing"`, s.Name)
		}
	case SignalMessage:
		m := &d.message
		roles := []assay.Role{"", assay.RoleUser, assay.RoleAssistant}
		if json.Unmarshal(s.Data, m) != nil || m.Text == "" || !slices.Contains(roles, m.Role) {
			err = invalidf(`the data of %s must be {"role": "user" or "assistant", "text": …}`, s.Name)
		}
	case SignalToolCall:
		var call struct {
			ID, Name  string
			Arguments json.RawMessage
		}
		if json.Unmarshal(s.Data, &call) != nil || call.Name == "" {
			err = invalidf(`the data of %s must be {"name": …, "arguments": …}`, s.Name)
		}
		d.call = assay.ToolCall{ID: cmp.Or(call.ID, s.ID), Name: call.Name, Arguments: template.Text(call.Arguments)}
	case SignalTransfer, SignalComplete:
	default:
		err = invalidf("the signals of a session are %s, %s, %s, %s and %s",
			SignalStatus, SignalMessage, SignalToolCall, SignalTransfer, SignalComplete)
	}
	return d, err
}

func (s Status) open() bool { return s == Running || s == Waiting }

// Session returns what the session of a node may know. It takes the run's node types.
func (t *Tenant) Session(ctx context.Context, run, node string) (Session, error) {
	row, err := t.row(ctx, run)
	if err != nil {
		return Session{}, err
	}
	step, err := t.Step(ctx, run, node)
	if err != nil {
		return Session{}, err
	}
	x := &executor{Engine: t.e, run: row.Value.Driver, header: &row}
	reader := &turn{x: x, ctx: ctx, step: machine.Step{Node: node}}
	if err := reader.locate(); err != nil {
		return Session{}, err
	}
	var set sessionSettings
	_ = json.Unmarshal(reader.node.Settings, &set) // A node without such settings has no tools.
	s := Session{
		Tenant: t.name, Run: run, Node: node,
		Open: step.Status.open(), Status: step.Note, Input: step.Input, Tools: set.Tools.offer(),
	}
	s.State, err = reader.visible()
	return s, err
}

// visible returns all that the node's expressions could read, secrets aside.
func (t *turn) visible() (state map[string]json.RawMessage, err error) {
	state = map[string]json.RawMessage{}
	vars, nodes := map[string]json.RawMessage{}, map[string]json.RawMessage{}
	get := func(into map[string]json.RawMessage, name, member string) {
		data, lookupErr := t.lookup(name, member)
		if err = cmp.Or(err, lookupErr); data != nil {
			into[member] = data
		}
	}
	for _, name := range []string{"input", "item", "index", "args"} {
		get(state, name, name)
	}
	for name, v := range t.scope.plan.variables {
		if !v.Secret {
			get(vars, "vars", name)
		}
	}
	for n := range t.node.before {
		get(nodes, "nodes", n.ID)
	}
	state["vars"], _ = template.Encode(vars) // They came from JSON.
	state["nodes"], _ = template.Encode(nodes)
	return state, err
}

// CallTool has the session of a node run one of its tools, and waits for the
// result: the output of the tool's nodes, as JSON unless it is a string. An
// unknown tool, unfit arguments and a failed node give a result that is Failed.
//
// A repeat of call.ID returns the first result and runs nothing. If the session
// ends or its run fails before there is one, the error has [assay.KindConflict].
func (t *Tenant) CallTool(
	ctx context.Context, run, node string, call assay.ToolCall,
) (result assay.ToolResult, err error) {
	if node == "" {
		return result, invalidf("a tool call needs the id of its session's node")
	}
	call.ID = cmp.Or(call.ID, assay.NewVersion())
	data, _ := json.Marshal(call) // It has only strings.
	id := "tool:" + digest(node, call.ID)
	if err := t.Signal(ctx, run, Signal{ID: id, Name: SignalToolCall, Node: node, Data: data}); err != nil {
		return result, err
	}
	err = t.watch(ctx, run, node, func() (bool, error) {
		// The end is read first: a result is never stored after it.
		r, err := t.row(ctx, run)
		if err != nil {
			return false, err
		}
		step, err := steps.Find(ctx, t.e.store, stepKey(run, node))
		if err != nil {
			return false, err
		}
		kept, err := values.Find(ctx, t.e.store, keptKey(run, node, digest(id)))
		switch {
		case err != nil || kept.Version != "":
			return true, cmp.Or(err, decode("the result", kept.Value, &result))
		case r.Value.Status != Running:
			return false, wrongStatus(&r.Value)
		case step.Version != "" && !step.Value.Status.open():
			return false, assay.Errorf(assay.KindConflict, "the node %s has ended", node)
		}
		return false, nil
	})
	return result, err
}
