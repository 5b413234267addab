package eval

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/certify"
	"github.com/assay/assay/internal/input/textenc"
)

const outcomeFormat = 1

// outcome is what one extractor made of one document: a line of a results file.
type outcome struct {
	Format int `json:"format"`
	key
	// Tokens says that token probabilities were asked for on top of what the extractor asks.
	Tokens  bool                             `json:"tokens,omitempty"`
	Seconds float64                          `json:"seconds"`
	Result  *extract.Result[json.RawMessage] `json:"result,omitempty"`
	Err     *assay.Error                     `json:"error,omitempty"`
}

type key struct {
	Contestant string `json:"contestant"`
	ID         string `json:"id"`
	// Input is a digest of the document and of the extractor's key.
	Input string `json:"input"`
}

func keyOf(name, extractor string, ex Example) key {
	return key{name, ex.ID, (&assay.Document{Title: extractor, Text: ex.Document.Digest()}).Digest()[:16]}
}

func (o outcome) usage() assay.Usage {
	switch {
	case o.Result != nil:
		return o.Result.Usage
	case o.Err != nil:
		return o.Err.Usage
	}
	return assay.Usage{}
}

// serves reports whether the outcome has the signals that a calibration may ask of it. cal may be nil.
func (o outcome) serves(setup extract.Setup, cal *extract.Calibration) bool {
	if o.Result == nil {
		return true
	}
	asked := o.Tokens || setup.Lean
	for _, f := range o.Result.Fields {
		_, has := f.Signals[certify.TokenMin]
		asked = asked || has
	}
	uses := func(c extract.Certificate) bool { return certify.Scorer(c.Weights).Uses(certify.TokenMin) }
	return o.Result.Setup == setup && (asked || cal == nil || !slices.ContainsFunc(cal.Certificates, uses))
}

// outage returns an error of the outcome that lies with the server or the account, or nil.
func (o outcome) outage() error {
	if e := o.Err; e != nil && (assay.Temporary(e) || e.Kind == assay.KindAuth || e.Kind == assay.KindQuota ||
		e.Kind == assay.KindModelGone) {
		return e
	}
	return o.Result.Outage()
}

// journal keeps outcomes, so that a run that was stopped goes on where it was.
type journal struct {
	// stored holds what earlier runs have left, also without their IDs. Of two lines with one key, the later holds.
	stored map[key]outcome

	mu   sync.Mutex
	file *os.File // nil if nothing is kept
}

// openJournal opens or creates a file of outcomes. With an empty path, none are kept.
func openJournal(path string) (*journal, error) {
	j := &journal{stored: map[key]outcome{}}
	if path == "" {
		return j, nil
	}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	const opening = `{"format":`
	number := 0
	for line := range bytes.Lines(bytes.TrimPrefix(data, []byte(textenc.BOM))) {
		number++
		var o outcome
		err := json.Unmarshal(line, &o)
		text := bytes.TrimSpace(line)
		switch {
		case err != nil && bytes.HasPrefix([]byte(opening), text[:min(len(text), len(opening))]):
			// A kill cut it short.
		case err != nil || o.Format != outcomeFormat || !utf8.Valid(line): // New lines are appended in UTF-8.
			return nil, invalid(fmt.Errorf("%s is not a file of results in format %d and UTF-8: see line %d",
				path, outcomeFormat, number))
		default:
			j.stored[o.key], j.stored[key{o.Contestant, "", o.Input}] = o, o
		}
	}
	if j.file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err != nil {
		return nil, err
	}
	if len(data) > 0 && data[len(data)-1] != '\n' {
		if _, err := j.file.WriteString("\n"); err != nil {
			return nil, errors.Join(err, j.close())
		}
	}
	return j, nil
}

// find returns a stored outcome. The ID may have changed, as that of a line does when one is put above it.
func (j *journal) find(k key) (outcome, bool) {
	o, ok := j.stored[k]
	if k.ID = ""; !ok {
		o, ok = j.stored[k]
	}
	return o, ok
}

// add keeps an outcome, unless it says nothing about the model's answers.
func (j *journal) add(o outcome) error {
	if j.file == nil || o.outage() != nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	return json.NewEncoder(j.file).Encode(o)
}

func (j *journal) close() error {
	if j.file == nil {
		return nil
	}
	return j.file.Close()
}
