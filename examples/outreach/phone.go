package main

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/assay/assay"
	"github.com/assay/assay/flow"
)

// phones simulates a telephony service. It knows only the ids of a run and a node,
// as a service in another process would.
type phones struct {
	ctx    context.Context
	calls  *errgroup.Group
	tenant *flow.Tenant
}

// dial begins a call and returns at once. The node then waits for the call's signals.
func (p *phones) dial(ctx context.Context, _ contact) error {
	turn, _ := flow.Current(ctx)
	p.connect(turn.Run, turn.Node)
	return nil
}

// reconnect takes up the calls that ended with the last process, as real ones
// would not have. Their signals have ids, so those that are sent again do nothing.
func (p *phones) reconnect(run string) error {
	for item, err := range p.tenant.Steps(p.ctx, run, flow.StepFilter{Parent: "each"}) {
		if err != nil {
			return err
		}
		if call, err := p.tenant.Step(p.ctx, run, item.ID+"/call"); err == nil && call.Status == flow.Waiting {
			p.connect(run, call.ID)
		}
	}
	return nil
}

func (p *phones) connect(run, node string) {
	p.calls.Go(func() error {
		c := &call{phones: p, run: run, node: node}
		if c.talk(); p.ctx.Err() != nil {
			return nil
		}
		return c.err
	})
}

type call struct {
	*phones
	run, node string
	sent      int
	err       error
}

func (c *call) talk() {
	session, err := c.tenant.Session(c.ctx, c.run, c.node)
	var person contact
	var vars struct{ Practice string }
	if c.err = err; err != nil {
		return
	}
	if c.err = json.Unmarshal(session.Input, &person); c.err == nil {
		c.err = json.Unmarshal(session.State["vars"], &vars)
	}
	c.send(flow.SignalStatus, "ringing")
	if person.Reply == "" {
		c.say(assay.RoleAssistant, "(Niemand hebt ab.)")
		c.send(flow.SignalComplete, nil)
		return
	}
	c.send(flow.SignalStatus, "answered")
	c.say(assay.RoleAssistant, "Guten Tag, hier ist die "+vars.Practice+". Möchten Sie einen Termin?")
	switch person.Reply {
	case "Empfang":
		c.say(assay.RoleUser, "Ich möchte mit einem Menschen sprechen.")
		c.send(flow.SignalTransfer, "reception")
		return
	case "nein":
		c.say(assay.RoleUser, "Nein, danke.")
	default:
		c.say(assay.RoleUser, "Gern, am "+person.Reply+".")
		args, _ := json.Marshal(map[string]string{"day": person.Reply})
		booking := assay.ToolCall{ID: "booking", Name: session.Tools[0].Name, Arguments: string(args)}
		result, err := c.tenant.CallTool(c.ctx, c.run, c.node, booking)
		if err != nil || result.Failed {
			c.say(assay.RoleAssistant, "Das hat leider nicht geklappt. Wir melden uns wieder.")
		} else {
			c.say(assay.RoleAssistant, "Gebucht: "+result.Text+".")
		}
	}
	c.send(flow.SignalComplete, nil)
}

func (c *call) say(role assay.Role, text string) {
	time.Sleep(100 * time.Millisecond)
	c.send(flow.SignalMessage, assay.Message{Role: role, Text: text})
}

func (c *call) send(name string, v any) {
	data, _ := json.Marshal(v)
	if c.sent++; c.err == nil {
		signal := flow.Signal{ID: fmt.Sprint(c.node, "#", c.sent), Name: name, Node: c.node, Data: data}
		c.err = c.tenant.Signal(c.ctx, c.run, signal)
	}
}
