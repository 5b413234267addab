package extract

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay"
)

// AgentOptions bound an [Agent]. The zero value works.
type AgentOptions struct {
	// MaxTurns caps the model's replies in one conversation. Zero means 8.
	MaxTurns int
	// MaxCalls caps the tool calls in one conversation. Zero means 32.
	MaxCalls int
	// Timeout bounds each tool call. Zero means 1 minute.
	Timeout time.Duration
}

// Agent lets a model call tools until it has an answer. It is safe for
// concurrent use if its tools are.
type Agent struct {
	model assay.Provider
	specs []assay.Tool
	tools map[string]*Tool
	opts  AgentOptions
}

// Conversation is what an [Agent] did.
type Conversation struct {
	// Text is the model's answer.
	Text string `json:"text"`
	// Messages are the request's, then every tool call and result, then the answer.
	Messages []assay.Message `json:"messages"`
	Origin   assay.Origin    `json:"origin"`
	Usage    assay.Usage     `json:"usage"`
}

// NewAgent returns an agent with the given tools.
func NewAgent(model assay.Provider, tools []*Tool, opts *AgentOptions) (*Agent, error) {
	o := *cmp.Or(opts, &AgentOptions{})
	if model == nil || o.MaxTurns < 0 || o.MaxCalls < 0 || o.Timeout < 0 {
		return nil, invalidf("an agent needs a model, and limits that are not negative")
	}
	a := &Agent{
		model: model, tools: map[string]*Tool{},
		opts: AgentOptions{cmp.Or(o.MaxTurns, 8), cmp.Or(o.MaxCalls, 32), cmp.Or(o.Timeout, time.Minute)},
	}
	for i, t := range tools {
		if t == nil || a.tools[t.spec.Name] != nil {
			return nil, invalidf("tool %d is nil or has the name of an earlier one", i+1)
		}
		a.tools[t.spec.Name], a.specs = t, append(a.specs, t.spec)
	}
	return a, nil
}

// Run is an [assay.Stage]. It runs the tools one after another, in the model's
// order, and never with arguments that fail their schema. Past a limit it fails
// with [assay.KindBudget]. Beside an error it returns the conversation so far,
// since tools may have had effects.
func (a *Agent) Run(ctx context.Context, req *assay.Request) (*Conversation, error) {
	return a.run(ctx, a.model, req)
}

// Stream is like Run, and also passes the answer to emit while the model writes it.
// If a model's words turn out to lead to a tool call, a piece with Restart follows
// them. An error of emit ends the run.
func (a *Agent) Stream(ctx context.Context, req *assay.Request, emit func(assay.Piece) error) (*Conversation, error) {
	if emit == nil {
		return nil, invalidf("a streaming agent needs a function for its pieces")
	}
	return a.run(ctx, &streaming{a.model, emit}, req)
}

func (a *Agent) run(ctx context.Context, model assay.Provider, req *assay.Request) (*Conversation, error) {
	if req == nil || len(req.Messages) == 0 {
		return nil, invalidf("an agent needs a request with a message")
	}
	return assay.Named("agent", 0, func(ctx context.Context, req *assay.Request) (*Conversation, error) {
		c := &Conversation{Messages: slices.Clone(req.Messages)}
		if err := a.converse(ctx, model, *req, c); err != nil {
			e := assay.Wrap(err)
			e.Usage = c.Usage
			return c, e
		}
		return c, nil
	})(ctx, req)
}

func (a *Agent) converse(ctx context.Context, model assay.Provider, req assay.Request, c *Conversation) error {
	req.Tools = a.specs
	caller := &run{plan: &plan{}, inFlight: make(chan struct{}, 1)}
	for turn, calls := 1, 0; ; turn++ {
		sent := req
		sent.Messages = slices.Clip(c.Messages)
		resp, err := caller.generate(ctx, model, &sent)
		if c.Usage = caller.usage; err != nil {
			return err
		}
		c.Origin = resp.Origin.Within(assay.Origin{Degraded: c.Origin.Degraded})
		c.Messages = append(c.Messages, assay.Message{
			Role: assay.RoleAssistant, Text: resp.Text, ToolCalls: resp.ToolCalls,
		})
		if len(resp.ToolCalls) == 0 {
			if c.Text = resp.Text; strings.TrimSpace(c.Text) == "" {
				return assay.Errorf(assay.KindInvalidResponse, "the model gave no answer")
			}
			return nil
		}
		if calls += len(resp.ToolCalls); turn == a.opts.MaxTurns || calls > a.opts.MaxCalls {
			return assay.Errorf(assay.KindBudget, "the model has no answer within %d turns and %d tool calls",
				a.opts.MaxTurns, a.opts.MaxCalls)
		}
		c.Messages = append(c.Messages, assay.Message{Role: assay.RoleUser})
		results := &c.Messages[len(c.Messages)-1].ToolResults
		for _, call := range resp.ToolCalls {
			result, err := a.answer(ctx, call)
			if err != nil {
				return err
			}
			*results = append(*results, result)
		}
	}
}

func (a *Agent) answer(ctx context.Context, call assay.ToolCall) (result assay.ToolResult, err error) {
	result = assay.ToolResult{ID: call.ID, Name: call.Name, Text: "There is no such tool.", Failed: true}
	if tool := a.tools[call.Name]; tool != nil && ctx.Err() == nil {
		ctx, cancel := context.WithTimeout(ctx, a.opts.Timeout)
		defer cancel()
		result.Text, result.Failed, err = tool.answer(ctx, call)
		return result, err
	}
	return result, ctx.Err()
}

// streaming is a model whose every call is a stream.
type streaming struct {
	model assay.Provider
	emit  func(assay.Piece) error
}

// maxStream bounds a whole stream. The model's own timeout holds for each piece.
const maxStream = 24 * time.Hour

func (s *streaming) Info() assay.ProviderInfo {
	info := assay.Describe(s.model)
	if info.Timeout >= 0 {
		info.Timeout = maxStream
	}
	return info
}

func (s *streaming) Generate(ctx context.Context, req *assay.Request) (*assay.Response, error) {
	patience := cmp.Or(assay.Describe(s.model).Timeout, defaultTimeout)
	if patience < 0 {
		patience = maxStream
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := assay.Errorf(assay.KindTimeout, "the model was silent for %s", patience)
	timer := time.AfterFunc(patience, func() { cancel(stalled) })
	defer timer.Stop()
	resp, err := assay.AsStreamer(s.model).Stream(ctx, req, func(piece assay.Piece) error {
		timer.Stop()
		defer timer.Reset(patience)
		if piece.Text == "" && !piece.Restart {
			return nil
		}
		return s.emit(piece)
	})
	switch {
	case err != nil && errors.Is(context.Cause(ctx), stalled):
		return nil, stalled
	case err == nil && resp != nil && len(resp.ToolCalls) > 0 && resp.Text != "":
		err = s.emit(assay.Piece{Restart: true})
	}
	return resp, err
}
