package assaytest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/assay/assay"
)

// events makes the events of one stream, in the order of its methods.
type events interface {
	start() []event
	// text may get an empty piece, which says that the model is at work.
	text(piece string) []event
	calls(calls []assay.ToolCall) []event
	end(resp *assay.Response, reason string) []event
	// failure ends the stream at any point. envelope is the body that p has as a status.
	failure(p problem, envelope object) event
}

// event is one step of a stream. Its data is an object, or text to send as it is.
type event struct {
	name string
	data any
}

// typed returns an event that has its name as its type too.
func typed(name string, data object) event {
	data["type"] = name
	return event{name, data}
}

// framing is how events travel.
type framing struct {
	contentType string
	frame       func(name string, data []byte) []byte
}

var serverSentEvents = framing{"text/event-stream", func(name string, data []byte) []byte {
	if name == "" {
		return fmt.Appendf(nil, "data: %s\n\n", data)
	}
	return fmt.Appendf(nil, "event: %s\ndata: %s\n\n", name, data)
}}

// halves cuts a tool call's arguments in two, since a client has to join them.
func halves(arguments string) []string {
	runes := []rune(arguments)
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}

// relay streams all of p's reply but its end.
func (c *call) relay(ctx context.Context, p assay.Provider, req *assay.Request) (resp *assay.Response, err error) {
	if s, ok := p.(assay.Streamer); ok {
		resp, err = s.Stream(ctx, req, c.emit)
	} else {
		resp, err = p.Generate(ctx, req)
	}
	if err != nil || resp == nil {
		return nil, err
	}
	rest, ok := strings.CutPrefix(resp.Text, c.said.String())
	if !ok {
		return nil, errors.New("the pieces do not add up to the reply")
	}
	if err := play(ctx, words(rest), c.emit); err != nil {
		return nil, err
	}
	c.begin()
	c.write(c.events.calls(resp.ToolCalls)...)
	return resp, c.strike()
}

func (c *call) emit(piece assay.Piece) error {
	if piece.Restart {
		return errors.New("no wire format can restart a reply")
	}
	if piece.Text != "" {
		c.pieces++
	}
	if c.later.Kind != "" && c.pieces >= c.later.Piece {
		if err := c.strike(); err != nil {
			return err
		}
	}
	c.say(piece.Text)
	return c.r.Context().Err()
}

// strike lets the fault that has waited happen, and fails if that ends the stream.
func (c *call) strike() error {
	c.begin()
	if c.later = c.delay(c.later); c.later.Kind == "" {
		return nil
	}
	c.struck = true
	return errors.New("the server's fault ends the stream")
}

func (c *call) say(text string) {
	c.begin()
	c.said.WriteString(text)
	c.write(c.events.text(text)...)
}

// begin sends the status and the opening events, once.
func (c *call) begin() {
	if !c.begun {
		c.begun = true
		c.w.Header().Set("Content-Type", c.format.framing.contentType)
		c.write(c.events.start()...)
	}
}

// write ignores errors, since a client that has left also ends the call's context.
func (c *call) write(list ...event) {
	for _, e := range list {
		data, _ := json.Marshal(e.data)
		if text, ok := e.data.(string); ok {
			data = []byte(text)
		}
		_, _ = c.w.Write(c.format.framing.frame(e.name, data))
	}
	_ = http.NewResponseController(c.w).Flush()
}
