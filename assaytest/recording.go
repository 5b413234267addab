package assaytest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/assay/assay"
)

const recordingVersion = 1

// exchange is one line of a recording.
type exchange struct {
	Version  int             `json:"version"`
	Request  *assay.Request  `json:"request"`
	Response *assay.Response `json:"response,omitempty"`
	Error    *assay.Error    `json:"error,omitempty"`
	// Pieces are there if the call was a stream.
	Pieces []piece `json:"pieces,omitempty"`
}

// Record returns a provider that calls p and writes each request, with its reply
// or error and the pieces of a stream, to a new file at path, a line of JSON each.
// A call that its caller ends is left out. The file holds prompts and replies, but
// no keys.
func Record(path string, p assay.Provider) (assay.Provider, error) {
	if p == nil {
		return nil, invalid("no provider to record")
	}
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = os.WriteFile(path, nil, 0o644)
	}
	if err != nil {
		return nil, invalid("%w", err)
	}
	return &recorder{path: path, live: p}, nil
}

type recorder struct {
	path string
	live assay.Provider
	mu   sync.Mutex
}

func (r *recorder) Info() assay.ProviderInfo { return assay.Describe(r.live) }

func (r *recorder) Generate(ctx context.Context, req *assay.Request) (*assay.Response, error) {
	resp, err := r.live.Generate(ctx, req)
	return r.record(ctx, exchange{Request: req, Response: resp}, err)
}

func (r *recorder) Stream(ctx context.Context, req *assay.Request, emit emitter) (*assay.Response, error) {
	var pieces []piece
	var stopped error
	resp, err := assay.AsStreamer(r.live).Stream(ctx, req, func(p assay.Piece) error {
		if p.Text != "" || p.Restart {
			pieces = append(pieces, piece{p.Text, p.Restart})
		}
		stopped = emit(p)
		return stopped
	})
	if stopped != nil {
		return resp, err
	}
	return r.record(ctx, exchange{Request: req, Response: resp, Pieces: pieces}, err)
}

// record writes the line of a call that ended with err, and returns the call's outcome.
func (r *recorder) record(ctx context.Context, line exchange, err error) (*assay.Response, error) {
	resp := line.Response
	if line.Request == nil || err != nil && ctx.Err() != nil {
		return resp, err
	}
	line.Version = recordingVersion
	if err != nil {
		line.Response, line.Error = nil, assay.Wrap(err)
	}
	if err := r.write(line); err != nil {
		return nil, assay.Errorf(assay.KindUnknown, "assaytest: recording: %w", err)
	}
	return resp, err
}

func (r *recorder) write(line exchange) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	f, err := os.OpenFile(r.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	enc := json.NewEncoder(f)
	enc.SetEscapeHTML(false)
	return errors.Join(enc.Encode(line), f.Close())
}

// Replay returns a provider that answers from the file that [Record] wrote. It
// finds a reply by the whole request, so the order of calls does not matter. A
// request that was recorded several times gets its outcomes in turn, and then
// the last one again. Any other request fails with [assay.KindNotFound].
//
// A recorded stream comes in the same pieces, and breaks at the same place. Any
// other reply streams word by word.
func Replay(path string) (assay.Provider, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, invalid("%w", err)
	}
	r := &replayer{path: path, outcomes: map[string][]exchange{}}
	dec := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff"))))
	for n := 1; ; n++ {
		var line exchange
		switch err := dec.Decode(&line); {
		case errors.Is(err, io.EOF):
			return streamFunc(r.stream), nil
		case line.Version > recordingVersion:
			return nil, invalid("%s has format %d, and this code reads up to %d", path, line.Version, recordingVersion)
		case err != nil:
			return nil, invalid("%s: call %d: %w", path, n, err)
		case line.Version < 1 || line.Request == nil || (line.Response == nil) == (line.Error == nil):
			return nil, invalid("%s: call %d needs a version, a request, and a response or an error", path, n)
		}
		if line.Response != nil && textOf(line.Pieces) != line.Response.Text { // No stream, or an edited reply.
			line.Pieces = words(line.Response.Text)
		}
		key := requestKey(line.Request)
		r.outcomes[key] = append(r.outcomes[key], line)
	}
}

type replayer struct {
	path     string
	mu       sync.Mutex
	outcomes map[string][]exchange
}

func (r *replayer) stream(ctx context.Context, req *assay.Request, emit emitter) (*assay.Response, error) {
	if err := ctx.Err(); err != nil {
		return nil, assay.Wrap(err)
	}
	line, ok := r.next(requestKey(req))
	if !ok {
		return nil, assay.Errorf(assay.KindNotFound,
			"assaytest: %s has no such request; if the prompt has changed, record it again", r.path)
	}
	if err := play(ctx, line.Pieces, emit); err != nil {
		return nil, err
	}
	if line.Error != nil {
		return nil, assay.Wrap(line.Error)
	}
	resp := *line.Response
	resp.ToolCalls = slices.Clone(resp.ToolCalls)
	return &resp, nil
}

func (r *replayer) next(key string) (exchange, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	left := r.outcomes[key]
	if len(left) == 0 {
		return exchange{}, false
	}
	if len(left) > 1 {
		r.outcomes[key] = left[1:]
	}
	return left[0], true
}

// requestKey is the same for a request and for its copy from a file. One that
// cannot be encoded was never recorded, and gets a key that matches nothing.
func requestKey(req *assay.Request) string {
	var stored *assay.Request
	data, _ := json.Marshal(req)
	_ = json.Unmarshal(data, &stored) // This replaces invalid UTF-8, as recording does.
	if stored != nil && len(stored.Messages) == 0 {
		stored.Messages = nil
	}
	data, _ = json.Marshal(stored)
	return string(data)
}

func invalid(format string, args ...any) error {
	return assay.Errorf(assay.KindInvalidInput, "assaytest: "+format, args...)
}
