package extract

import (
	"context"
	"encoding/json"
	"reflect"
	"regexp"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/reply/schema"
	"github.com/assay/assay/validate"
)

// toolName is what all four vendors accept.
var toolName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`)

// Tool is a Go function that a model may call. See [NewAgent].
type Tool struct {
	spec   assay.Tool
	schema *validate.Schema
	run    assay.Stage[json.RawMessage, string]
}

// NewTool makes a tool of run, whose input is a struct. The model gets its output
// as JSON, or as it is if that is a string. It also gets the text of an error of
// [assay.KindInvalidInput] or [assay.KindNotFound], so that it can try something
// else; any other error ends the conversation.
func NewTool[In, Out any](name, description string, run assay.Stage[In, Out]) (*Tool, error) {
	if !toolName.MatchString(name) || run == nil {
		return nil, invalidf("the tool %q needs a function, and a name of at most 64 letters, digits, _ and -", name)
	}
	arguments, err := schema.For(reflect.TypeFor[In]())
	if err != nil {
		return nil, err
	}
	var root struct{ Type any }
	if json.Unmarshal(arguments, &root) != nil || root.Type != "object" {
		return nil, invalidf("the input of the tool %q must be a struct", name)
	}
	reading, err := schema.Reading(reflect.TypeFor[In]())
	if err != nil {
		return nil, err
	}
	compiled, err := validate.Compile(reading)
	if err != nil {
		return nil, err
	}
	call := func(ctx context.Context, arguments json.RawMessage) (string, error) {
		var in In
		if err := schema.Unmarshal(arguments, &in); err != nil {
			return "", invalidf("%w", err)
		}
		out, err := run(ctx, in)
		if text, isText := any(out).(string); isText || err != nil {
			return text, err
		}
		text, err := json.Marshal(out)
		return string(text), err
	}
	return &Tool{
		assay.Tool{Name: name, Description: description, Schema: arguments}, compiled, assay.Named(name, 0, call),
	}, nil
}

// answer runs a call whose arguments are valid, or tells the model what is wrong.
func (t *Tool) answer(ctx context.Context, call assay.ToolCall) (text string, failed bool, err error) {
	if strings.TrimSpace(call.Arguments) == "" {
		call.Arguments = "{}"
	}
	arguments, _, err := Parse(call.Arguments, t.schema)
	if err != nil {
		return "The arguments cannot be used: " + cause(err).Error(), true, nil
	}
	text, err = t.run(ctx, arguments)
	if kind := assay.KindOf(err); kind == assay.KindInvalidInput || kind == assay.KindNotFound {
		return cause(err).Error(), true, nil
	}
	return text, false, err
}
