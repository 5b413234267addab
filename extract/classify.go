package extract

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/assay/assay"
)

// noClass is what the model answers when no class fits. It stands only in the
// schema: listed in the task too, it draws a small model's every answer.
const noClass = "other"

// Class is one answer that a [Classifier] can give.
type Class struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}

// Classification is a classifier's answer.
type Classification struct {
	// Class is empty if none fits.
	Class string `json:"class"`
	// Reason is the model's own.
	Reason string `json:"reason"`
	// Confidence is the model's claim, from 0 to 1.
	Confidence float64      `json:"confidence"`
	Origin     assay.Origin `json:"origin,omitzero"`
	Usage      assay.Usage  `json:"usage,omitzero"`
}

// WithOrigin returns a copy of c that has passed through a chain.
func (c Classification) WithOrigin(outer assay.Origin) Classification {
	c.Origin = c.Origin.Within(outer)
	return c
}

// Classifier puts a text into one of the host's classes. It is safe for
// concurrent use.
type Classifier struct {
	ask  *Extractor[json.RawMessage]
	task string
	open bool // noClass was added to the host's classes.
}

// NewClassifier returns a classifier. Of the options, Instructions, Attempts,
// Temperature, MaxTokens, Timeout and MaxChars apply.
func NewClassifier(model assay.Provider, classes []Class, opts *Options) (*Classifier, error) {
	if len(classes) == 0 {
		return nil, invalidf("a classifier needs classes")
	}
	var names []string
	var task strings.Builder
	task.WriteString("Which class fits the document best?\n")
	for _, c := range classes {
		if c.Name == "" || slices.Contains(names, c.Name) {
			return nil, invalidf("each class needs a name of its own, and %q is not one", c.Name)
		}
		names = append(names, c.Name)
		fmt.Fprintf(&task, "- %s\n", strings.TrimSuffix(c.Name+": "+c.Description, ": "))
	}
	open := !slices.Contains(names, noClass) // The host may have such a class itself.
	if open {
		names = append(names, noClass)
	}
	// The class comes first: a small model that reasons first loses its way.
	task.WriteString(`Give the "class", your "reason" in one sentence, and your "confidence" that the class is right ` +
		`(such as 0.95 if you are sure, 0.5 if you guess).`)
	schema := objectSchema(object(
		"class", object("type", "string", "enum", stringArray(names...)),
		"reason", object("type", "string", "maxLength", 400),
		"confidence", shareSchema()))
	ask, err := NewSchema(model, schema.json(), opts)
	if err != nil {
		return nil, err
	}
	return &Classifier{ask, task.String(), open}, nil
}

// Classify is an [assay.Stage].
func (c *Classifier) Classify(ctx context.Context, text string) (Classification, error) {
	res, err := c.ask.AskAbout(ctx, text, c.task)
	if err != nil {
		return Classification{}, err
	}
	out := Classification{Origin: res.Origin, Usage: res.Usage}
	if err := json.Unmarshal(res.Value, &out); err != nil {
		return Classification{}, unusable(err)
	}
	if c.open && out.Class == noClass {
		out.Class = ""
	}
	return out, nil
}
