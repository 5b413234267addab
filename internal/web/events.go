package web

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

const (
	heartbeat    = 15 * time.Second
	writeTimeout = 30 * time.Second
	// streamLife ends a stream, so that the client is authenticated again when it reconnects.
	streamLife = 5 * time.Minute
)

// Stream answers with server-sent events. It calls poll now and at each
// interval, and sends the value as JSON under the name event whenever it has
// changed. When poll reports done, the event "end" follows.
//
// Only an error of the first poll is returned, since nothing is written by then.
// A later one is sent as the event "problem" and ends the stream, and so do five
// minutes; browsers reconnect by themselves.
func Stream(
	w http.ResponseWriter, r *http.Request, event string, interval time.Duration,
	poll func(context.Context) (v any, done bool, err error),
) error {
	ctx := r.Context()
	control := http.NewResponseController(w)
	started, sent := time.Now(), time.Now()
	send := func(format string, args ...any) bool {
		sent = time.Now()
		_ = control.SetWriteDeadline(sent.Add(writeTimeout)) // Not every writer has deadlines.
		_, err := fmt.Fprintf(w, format, args...)
		return err == nil && control.Flush() == nil
	}
	var last []byte
	for {
		v, done, err := poll(ctx)
		var data []byte
		if err == nil {
			data, err = json.Marshal(v)
		}
		if err != nil && last == nil {
			return err
		}
		if err != nil {
			data, _ = json.Marshal(map[string]string{"detail": ProblemOf(err).Detail})
			send("event: problem\ndata: %s\n\n", data)
			return nil
		}
		open := true
		switch {
		case last == nil:
			w.Header().Set("Content-Type", "text/event-stream")
			w.Header().Set("X-Accel-Buffering", "no")
			open = send("retry: 1000\nevent: %s\ndata: %s\n\n", event, data)
		case !bytes.Equal(data, last):
			open = send("event: %s\ndata: %s\n\n", event, data)
		case time.Since(sent) >= heartbeat:
			open = send(": alive\n\n")
		}
		last = data
		if done {
			send("event: end\ndata: {}\n\n")
		}
		if done || !open || time.Since(started) >= streamLife {
			return nil
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(interval):
		}
	}
}
