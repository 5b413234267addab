package console

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/flow"
	"github.com/assay/assay/internal/watch/wait"
)

// Start begins a run and returns once that is durable. Over one of the tenant's
// limits, the error has [assay.KindRateLimit].
func (c *Client) Start(ctx context.Context, workflow string, start Start) (flow.Run, error) {
	return fetch[flow.Run](ctx, c, post(workflowPath(workflow)+"/runs", start))
}

// Get returns a run.
func (c *Client) Get(ctx context.Context, id string) (flow.Run, error) {
	return fetch[flow.Run](ctx, c, get(runPath(id)))
}

// Graph returns the graph that a run follows. With the id of a step that runs a
// sub-workflow as block, it returns that workflow's.
func (c *Client) Graph(ctx context.Context, run, block string) (Graph, error) {
	return fetch[Graph](ctx, c, get(runPath(run)+"/graph").with("block", block))
}

// pages yields up to limit items of a listing, or all for zero.
func pages[T any](ctx context.Context, c *Client, path, after string, limit int, params ...string) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for cursor, count := after, 0; ; {
			size := strconv.Itoa(min(cmp.Or(limit, maxPage), maxPage))
			p, err := fetch[page[T]](ctx, c,
				get(path).with(append([]string{"after", cursor, "limit", size}, params...)...))
			if err != nil {
				var none T
				yield(none, err)
				return
			}
			for _, item := range p.Items {
				if count++; !yield(item, nil) || count == limit {
					return
				}
			}
			if cursor = p.Next; cursor == "" {
				return
			}
		}
	}
}

// Runs yields the runs that match f, newest first, and stops after an error.
func (c *Client) Runs(ctx context.Context, f flow.RunFilter) iter.Seq2[flow.Run, error] {
	moment := func(t time.Time) string {
		if t.IsZero() {
			return ""
		}
		return t.Format(time.RFC3339Nano)
	}
	return pages[flow.Run](ctx, c, "/runs", f.After, f.Limit,
		"workflow", f.Workflow, "version", strconv.Itoa(f.Version), "trials", strconv.FormatBool(f.Trials),
		"status", string(f.Status), "from", moment(f.From), "before", moment(f.Before))
}

// Steps yields steps of a run, and stops after an error.
func (c *Client) Steps(ctx context.Context, run string, f flow.StepFilter) iter.Seq2[flow.Step, error] {
	return pages[flow.Step](ctx, c, runPath(run)+"/steps", f.After, f.Limit,
		"parent", f.Parent, "failed", strconv.FormatBool(f.Failed), "waiting", strconv.FormatBool(f.Waiting))
}

// Step returns one step of a run, with its whole input and output.
func (c *Client) Step(ctx context.Context, run, id string) (flow.Step, error) {
	return fetch[flow.Step](ctx, c, get(runPath(run)+"/step").with("node", id))
}

// Follow yields the progress of a run now and whenever it has changed, until the run
// has ended. It reconnects when a stream breaks off, and stops after an error, such
// as a refused connection.
func (c *Client) Follow(ctx context.Context, run string) iter.Seq2[Progress, error] {
	return func(yield func(Progress, error) bool) {
		for {
			body, err := c.open(ctx, get(runPath(run)+"/events"))
			done := false
			if err == nil {
				done, err = readEvents(body, yield)
			}
			if err == nil && !done {
				err = wait.For(ctx, time.Second)
			}
			if err != nil {
				yield(Progress{}, err)
			}
			if done || err != nil {
				return
			}
		}
	}
}

// readEvents reads and closes one stream. A problem that the server reports in it
// comes back as an error of the next request, if it lasts.
func readEvents(body io.ReadCloser, yield func(Progress, error) bool) (done bool, err error) {
	defer body.Close()
	lines, event := bufio.NewReader(body), ""
	for {
		line, err := lines.ReadBytes('\n')
		if err == io.EOF && event == "" {
			return false, assay.Errorf(assay.KindInvalidResponse, "the answer is no stream of events")
		} else if err != nil {
			return false, nil
		}
		if name, ok := bytes.CutPrefix(line, []byte("event:")); ok {
			event = strings.TrimSpace(string(name))
		} else if data, ok := bytes.CutPrefix(line, []byte("data:")); ok && event == "progress" {
			var p Progress
			if err := json.Unmarshal(data, &p); err != nil {
				return false, assay.Errorf(assay.KindInvalidResponse, "an event is damaged: %w", err)
			}
			if !yield(p, nil) || p.Run.Status != flow.Running {
				return true, nil
			}
		}
	}
}

// Wait returns a run once it has ended. That it failed is no error of Wait.
func (c *Client) Wait(ctx context.Context, run string) (flow.Run, error) {
	for _, err := range c.Follow(ctx, run) {
		if err != nil {
			return flow.Run{}, err
		}
	}
	return c.Get(ctx, run)
}

// Signal sends a signal; see [flow.Tenant.Signal].
func (c *Client) Signal(ctx context.Context, run string, s flow.Signal) error {
	return c.do(ctx, post(runPath(run)+"/signals", s))
}

// UntakenSignals yields the signals that no node has taken, without data of over 2 KiB.
func (c *Client) UntakenSignals(ctx context.Context, run string) iter.Seq2[flow.Signal, error] {
	return pages[flow.Signal](ctx, c, runPath(run)+"/signals", "", 0)
}

// RetryItems starts a run that repeats the failed items of another; see [flow.Tenant.RetryItems].
func (c *Client) RetryItems(ctx context.Context, run string) (flow.Run, error) {
	return fetch[flow.Run](ctx, c, post(runPath(run)+"/retry-items", nil))
}

// Cancel asks a running or failed run to end.
func (c *Client) Cancel(ctx context.Context, run string) error {
	return c.do(ctx, post(runPath(run)+"/cancel", nil))
}

// Retry continues a failed run from the nodes that failed.
func (c *Client) Retry(ctx context.Context, run string) error {
	return c.do(ctx, post(runPath(run)+"/retry", nil))
}

// Delete erases a run that has succeeded or was canceled, with its marks.
func (c *Client) Delete(ctx context.Context, run string) error {
	return c.do(ctx, remove(runPath(run)))
}

// Session returns what the session of a node may know.
func (c *Client) Session(ctx context.Context, run, node string) (flow.Session, error) {
	return fetch[flow.Session](ctx, c, get(runPath(run)+"/session").with("node", node))
}

// CallTool has a session run one of its tools; see [flow.Tenant.CallTool].
func (c *Client) CallTool(ctx context.Context, run, node string, call assay.ToolCall) (assay.ToolResult, error) {
	return fetch[assay.ToolResult](ctx, c, post(runPath(run)+"/tool-calls", call).with("node", node))
}

// Conversation returns the messages of an agent or session node, and their marks.
func (c *Client) Conversation(ctx context.Context, run, node string) (Conversation, error) {
	return fetch[Conversation](ctx, c, get(runPath(run)+"/conversation").with("node", node))
}

// Mark stores a verdict, in place of an earlier one on the same message or tool call.
func (c *Client) Mark(ctx context.Context, run string, m Mark) (Mark, error) {
	return fetch[Mark](ctx, c, put(runPath(run)+"/marks", m))
}

// Unmark removes the verdict on what m names.
func (c *Client) Unmark(ctx context.Context, run string, m Mark) error {
	return c.do(ctx, remove(runPath(run)+"/marks").
		with("node", m.Node, "message", strconv.Itoa(m.Message), "tool_call", m.ToolCall))
}
