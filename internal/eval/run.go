package eval

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
)

const outcomeFormat = 1

// Outcome is what one contestant made of one document.
type Outcome struct {
	Format     int    `json:"format"`
	Contestant string `json:"contestant"`
	ID         string `json:"id"`
	// Input is a digest of the document and of the contestant's setup.
	Input   string                           `json:"input"`
	Seconds float64                          `json:"seconds"`
	Result  *extract.Result[json.RawMessage] `json:"result,omitempty"`
	Err     *assay.Error                     `json:"error,omitempty"`
}

// Contestant is a model, or a way of using one.
type Contestant struct {
	Name string
	// Setup describes its fields and options. Stored outcomes of another setup are not reused.
	Setup   string
	Extract assay.Stage[*assay.Document, *extract.Result[json.RawMessage]]
}

// Journal keeps outcomes, so that a run that was stopped goes on where it was.
type Journal struct {
	file   *os.File // nil if nothing is stored
	stored map[[3]string]Outcome
}

// OpenJournal opens or creates a file of outcomes. An empty path keeps them in memory.
func OpenJournal(path string) (*Journal, error) {
	j := &Journal{stored: map[[3]string]Outcome{}}
	if path == "" {
		return j, nil
	}
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	const opening = `{"format":`
	for line := range bytes.Lines(data) {
		var o Outcome
		err := json.Unmarshal(line, &o)
		text := bytes.TrimSpace(line)
		switch {
		case err != nil && bytes.HasPrefix([]byte(opening), text[:min(len(text), len(opening))]): // A kill cut it short.
		case err != nil || o.Format != outcomeFormat:
			return nil, fmt.Errorf("%s is not a file of results in format %d", path, outcomeFormat)
		default:
			j.stored[[3]string{o.Contestant, o.ID, o.Input}] = o
		}
	}
	if j.file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err != nil {
		return nil, err
	}
	if len(data) > 0 && data[len(data)-1] != '\n' {
		if _, err := j.file.WriteString("\n"); err != nil {
			return nil, errors.Join(err, j.Close())
		}
	}
	return j, nil
}

// Close closes the file.
func (j *Journal) Close() error {
	if j.file == nil {
		return nil
	}
	return j.file.Close()
}

// Stored returns the outcome of an earlier run, if there is one.
func (j *Journal) Stored(who Contestant, c Case) (Outcome, bool) {
	o, ok := j.stored[[3]string{who.Name, c.ID, inputOf(who, c)}]
	return o, ok
}

func inputOf(who Contestant, c Case) string {
	return (&assay.Document{Title: who.Setup, Text: c.Doc.Digest()}).Digest()[:16]
}

// Run returns the stored outcome, or else extracts and stores it. A failure that
// says nothing about the model's answers, such as an outage, is not stored.
func (j *Journal) Run(ctx context.Context, who Contestant, c Case) (Outcome, error) {
	if o, ok := j.Stored(who, c); ok {
		return o, nil
	}
	start := time.Now()
	res, err := who.Extract.Run(ctx, c.Doc)
	o := Outcome{outcomeFormat, who.Name, c.ID, inputOf(who, c), time.Since(start).Seconds(), res, nil}
	if err != nil {
		o.Err = assay.Wrap(err)
	}
	if ctx.Err() != nil {
		return o, ctx.Err()
	}
	if o.Outage() != nil {
		return o, nil
	}
	j.stored[[3]string{o.Contestant, o.ID, o.Input}] = o
	if j.file == nil {
		return o, nil
	}
	return o, json.NewEncoder(j.file).Encode(o)
}

// Outage returns an error of the outcome that lies with the server or the account, or nil.
func (o Outcome) Outage() error {
	errs := []*assay.Error{o.Err}
	if o.Result != nil {
		for _, f := range o.Result.Fields {
			errs = append(errs, f.Err)
		}
	}
	for _, e := range errs {
		if e != nil && (assay.Temporary(e) || e.Kind == assay.KindAuth || e.Kind == assay.KindQuota || e.Kind == assay.KindModelGone) {
			return e
		}
	}
	return nil
}
