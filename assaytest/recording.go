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
}

// Record returns a provider that calls p and writes each request, with its reply
// or error, to a new file at path, a line of JSON each. A call that ends because
// its context did is left out. The file holds prompts and replies, but no keys.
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
	return assay.WrapProvider(p, (&recorder{path: path}).record), nil
}

type recorder struct {
	path string
	mu   sync.Mutex
}

func (r *recorder) record(ctx context.Context, req *assay.Request, next assay.Provider) (*assay.Response, error) {
	resp, err := next.Generate(ctx, req)
	if req == nil || err != nil && ctx.Err() != nil {
		return resp, err
	}
	line := exchange{Version: recordingVersion, Request: req, Response: resp}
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
			return r, nil
		case line.Version > recordingVersion:
			return nil, invalid("%s has format %d, and this code reads up to %d", path, line.Version, recordingVersion)
		case err != nil:
			return nil, invalid("%s: call %d: %w", path, n, err)
		case line.Version < 1 || line.Request == nil || (line.Response == nil) == (line.Error == nil):
			return nil, invalid("%s: call %d needs a version, a request, and a response or an error", path, n)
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

func (r *replayer) Generate(ctx context.Context, req *assay.Request) (*assay.Response, error) {
	if err := ctx.Err(); err != nil {
		return nil, assay.Wrap(err)
	}
	key := requestKey(req)
	r.mu.Lock()
	defer r.mu.Unlock()
	left := r.outcomes[key]
	if len(left) == 0 {
		return nil, assay.Errorf(assay.KindNotFound,
			"assaytest: %s has no such request; if the prompt has changed, record it again", r.path)
	}
	if len(left) > 1 {
		r.outcomes[key] = left[1:]
	}
	if left[0].Error != nil {
		return nil, assay.Wrap(left[0].Error)
	}
	resp := *left[0].Response
	resp.ToolCalls = slices.Clone(resp.ToolCalls)
	return &resp, nil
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
