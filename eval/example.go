package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/input/exactjson"
	"github.com/assay/assay/internal/input/table"
)

// Example is one labelled document.
type Example struct {
	// ID names it in reports and stored results. Empty means its number, from 1.
	ID       string          `json:"id,omitempty"`
	Document *assay.Document `json:"document"`
	// Labels is the right value, as anything that encodes to JSON: a value of the
	// extractor's type, a map, or a [json.RawMessage]. A field that is left out is not
	// scored, and null or "" says that the document does not state it. A list in the
	// place of a single value names all the answers that count as right.
	Labels any `json:"labels"`
	// Group names documents that are much alike, such as those of one sender. They
	// stay on one side of a calibration's split, and count as erring together.
	Group string `json:"group,omitempty"`
	// Selected says that the document was not drawn at random, for example because it
	// was labelled in review. It helps to fit a calibration, and proves nothing.
	Selected bool `json:"selected,omitempty"`
	// Result, if set, is used instead of a call, provided that it has the extractor's
	// setup and met no outage. The caller vouches that it is that model's.
	Result *extract.Result[json.RawMessage] `json:"result,omitempty"`

	line int // in the file that it was read from
}

// stored is a line of a labels file. It has one of Text, File and Document.
type stored struct {
	Example
	ID     any             `json:"id"`
	Labels json.RawMessage `json:"labels"`
	Group  any             `json:"group"`
	Result json.RawMessage `json:"result"`
	Text   string          `json:"text"`
	File   string          `json:"file"`
	URL    string          `json:"url"`
}

// Read reads examples from JSON Lines, or from one JSON list, and reports every
// faulty line. In the place of "document", a line may have a "text" with an optional
// "url", or a "file" that load turns into a document. load may be nil if none has.
// The caller bounds r.
func Read(r io.Reader, load func(file string) (*assay.Document, error)) ([]Example, error) {
	r, err := table.Text(r)
	var data []byte
	if err == nil {
		data, err = io.ReadAll(r)
	}
	if err != nil {
		return nil, invalid(fmt.Errorf("the labelled documents: %w", err))
	}
	text := string(data)
	dec := json.NewDecoder(strings.NewReader(text))
	if strings.HasPrefix(strings.TrimSpace(text), "[") {
		_, _ = dec.Token() // The bracket that was just seen.
	}
	var examples []Example
	var faults []error
	ids, line, counted := map[string]bool{}, 1, 0
	for dec.More() || strings.Trim(text[dec.InputOffset():], "] \t\n") != "" {
		start := len(text) - len(strings.TrimLeft(text[dec.InputOffset():], ", \t\n"))
		line, counted = line+strings.Count(text[counted:start], "\n"), start
		var raw json.RawMessage
		if err := dec.Decode(&raw); err != nil {
			faults = append(faults, fmt.Errorf("line %d: it is not JSON: %w", line, err))
			break
		}
		ex, err := readExample(raw, load)
		if ex.line = line; ex.ID == "" {
			ex.ID = "line " + strconv.Itoa(line)
			if ids[ex.ID] {
				ex.ID += "/" + strconv.Itoa(len(examples)+1)
			}
		}
		if err == nil && ids[ex.ID] {
			err = fmt.Errorf("the id %q is used twice", ex.ID)
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("line %d: %w", line, err))
		}
		examples, ids[ex.ID] = append(examples, ex), true
	}
	if len(examples) == 0 && len(faults) == 0 {
		faults = append(faults, errNoExamples)
	}
	if len(faults) > 0 {
		return nil, invalid(errors.Join(faults...))
	}
	return examples, nil
}

var errNoExamples = errors.New("there are no labelled documents")

func invalid(err error) error { return &assay.Error{Kind: assay.KindInvalidInput, Err: err} }

func readExample(raw []byte, load func(string) (*assay.Document, error)) (Example, error) {
	var s stored
	if err := exactjson.Decode(raw, &s); err != nil {
		return Example{}, fmt.Errorf(
			`it must be an object with "labels" and one of "text", "file" and "document": %w`, err)
	}
	ex := s.Example
	if ex.Labels = s.Labels; s.ID != nil {
		ex.ID = fmt.Sprint(s.ID)
	}
	if s.Group != nil {
		ex.Group = fmt.Sprint(s.Group)
	}
	if json.Unmarshal(s.Result, &ex.Result) != nil { // A file may have notes of its own under that key.
		ex.Result = nil
	}
	var err error
	switch {
	case s.Text != "" && s.File == "" && s.Document == nil:
		ex.Document = &assay.Document{Text: s.Text, URL: s.URL}
	case s.Text != "" || (s.File == "") == (s.Document == nil):
		err = errors.New(`it needs exactly one of "text", "file" and "document", and that cannot be empty`)
	case s.File != "" && load == nil:
		err = errors.New(`it names a "file", and no function to load one was given`)
	case s.File != "":
		ex.Document, err = load(s.File)
	}
	if err == nil && s.Labels == nil {
		err = errNoLabels
	}
	return ex, err
}
