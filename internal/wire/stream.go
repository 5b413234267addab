package wire

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/assay/assay"
)

// Assembler puts one reply together from the events of a stream.
type Assembler interface {
	// Add reads the data of one event that is no error. It must not keep the slice.
	Add(event []byte) (Step, error)
	// Reply returns what [Codec.Decode] would for the events so far.
	Reply() (assay.Response, error)
}

// Step is what an event adds to a reply. The zero value is a ping.
type Step struct {
	// Text continues the answer.
	Text string
	// Other is the size of whatever else the model has written, such as reasoning.
	Other int
	// Complete says that the vendor's last event has come. With Open, the stream is
	// still read to its end, since usage may follow.
	Complete, Open bool
}

// drainWait is how long a finished stream may take to end, so that its connection can be used again.
const drainWait = 100 * time.Millisecond

// Stream is Generate as an [assay.Streamer]. The timeout applies to each piece.
func (c *Client) Stream(
	ctx context.Context, req *assay.Request, emit func(assay.Piece) error,
) (*assay.Response, error) {
	if emit == nil {
		return nil, assay.Errorf(assay.KindInvalidInput, "%s: Stream needs a function for the pieces", c.cfg.Vendor)
	}
	out := &outlet{emit: emit, limit: c.limit(ctx)}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	out.timer = time.AfterFunc(maxWait, func() { cancel(silenceError(out.limit)) })
	defer out.timer.Stop()
	out.expect()
	return c.do(ctx, req, out)
}

// silenceError ends a stream whose next piece has not come in this time.
type silenceError time.Duration

func (e silenceError) Error() string {
	return fmt.Sprintf("the model wrote nothing for %v", time.Duration(e))
}

// outlet hands pieces to the consumer, and times the wait for the next one. Its
// methods begun and finish also work on nil, the outlet of a call that is no stream.
type outlet struct {
	emit    func(assay.Piece) error
	limit   time.Duration
	timer   *time.Timer
	said    strings.Builder
	started bool
}

func (o *outlet) expect() {
	if o.limit > 0 {
		o.timer.Reset(o.limit)
	}
}

func (o *outlet) begun() bool { return o != nil && o.started }

func (o *outlet) send(text string) *failure {
	o.timer.Stop() // A slow consumer is not the model's fault.
	o.started = true
	o.said.WriteString(text)
	if err := o.emit(assay.Piece{Text: text}); err != nil {
		return &failure{kind: assay.KindOf(err), note: "the stream was stopped: " + err.Error(), cause: err}
	}
	o.expect()
	return nil
}

// finish sends what the pieces so far lack of the reply's text.
func (o *outlet) finish(text string) *failure {
	if o == nil {
		return nil
	}
	rest, continues := strings.CutPrefix(text, o.said.String())
	switch {
	case !continues:
		return &failure{kind: assay.KindInvalidResponse, note: "the final reply differs from the pieces before it"}
	case rest != "":
		return o.send(rest)
	}
	return nil
}

// readStream reads a streamed reply with status 200. If the stream does not reach
// its end, no usage is returned, since counts so far would pass for the bill.
func (c *Client) readStream(ctx context.Context, call *Call, body io.Reader) (assay.Response, *failure) {
	r := bufio.NewReader(body)
	var next func() ([]byte, error)
	switch first := firstByte(r); {
	case first == 0:
		next = frames(r, c.cfg.MaxReplyBytes)
	case first == '<' || (first == '{' || first == '[') && !c.cfg.JSONLines:
		return c.readWhole(ctx, call, r) // The server does not stream.
	default:
		next = events(r, c.cfg.MaxReplyBytes, c.cfg.JSONLines)
	}
	reply, size, complete := c.codec.Assemble(call), 0, false
	for {
		event, err := next()
		if err != nil || ctx.Err() != nil {
			if complete && errors.Is(err, io.EOF) {
				break
			}
			return assay.Response{}, c.cut(ctx, err)
		}
		step, err := reply.Add(event)
		if f := embedded(event); f != nil {
			return assay.Response{}, f
		} else if err != nil {
			return assay.Response{}, undecodable(err)
		}
		written := len(step.Text) + step.Other
		if size += cmp.Or(written, len(event), 1); size > c.cfg.MaxReplyBytes {
			return assay.Response{}, c.tooLarge()
		}
		if call.wrapper != "" {
			step.Text = "" // The text is known only once it is unwrapped.
		}
		if written > 0 {
			if f := call.out.send(step.Text); f != nil {
				return assay.Response{}, f
			}
		}
		if complete = complete || step.Complete; step.Complete && !step.Open {
			call.out.timer.Reset(drainWait)
			_, _ = r.Discard(r.Size())
			break
		}
	}
	resp, err := reply.Reply()
	return resp, undecodable(err)
}

// cut classifies the end of a stream that is not complete.
func (c *Client) cut(ctx context.Context, err error) *failure {
	f, classified := errors.AsType[*failure](err)
	switch {
	case ctx.Err() != nil:
	case classified:
		return f
	case errors.Is(err, bufio.ErrTooLong):
		return c.tooLarge()
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		const note = "the stream broke off before its last event"
		return &failure{kind: assay.KindServer, note: note, cause: io.ErrUnexpectedEOF}
	}
	return broken(ctx, err)
}

// firstByte drops a byte order mark and blanks, and returns the byte that follows without reading it.
func firstByte(r *bufio.Reader) byte {
	for range maxErrorBytes {
		head, _ := r.Peek(1)
		if len(head) == 0 {
			break
		}
		if !bytes.Contains([]byte(byteOrderMark+" \t\r\n"), head) {
			return head[0]
		}
		_, _ = r.Discard(1)
	}
	return '\n'
}
