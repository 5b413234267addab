package flow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/flow/internal/template"
	"github.com/assay/assay/internal/reply/schema"
	"github.com/assay/assay/validate"
)

// NodeType is a kind of node that blueprints can name. Make one with [Stage],
// [StageWith] or [SessionType], or fill it in around an [Actor] of your own, and
// register it in [Options.Types].
type NodeType struct {
	// Name is made of letters, digits, "_", "-" and ".".
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Input, Settings and Output are JSON Schemas; a missing one allows anything.
	// Publishing checks the settings, what is fixed of the input, and the fields
	// of the output that expressions read. A running node checks its input, but
	// lets extra fields pass.
	Input    json.RawMessage `json:"input,omitempty"`
	Settings json.RawMessage `json:"settings,omitempty"`
	Output   json.RawMessage `json:"output,omitempty"`
	Ports    Ports           `json:"ports"`
	// Configure, if set, checks a node's settings further and returns its ports.
	// An error that holds [Problems] names the fields within the settings.
	Configure func(settings json.RawMessage) (Ports, error) `json:"-"`
	Actor     Actor                                         `json:"-"`

	err error // from deriving a schema
	// needsInput refuses a node without an input, and noSecrets one whose input
	// reads a secret, which the node would pass on.
	needsInput, noSecrets bool
	// checkInput, if set, judges an input that holds no expression.
	checkInput func(json.RawMessage) error
	// fixedPart, if set, turns an input with expressions into one without, for checkInput.
	fixedPart func(json.RawMessage) any
	// checkSettings, if set, refuses settings that pass their schema and yet do not decode.
	checkSettings func(json.RawMessage) error
	// builtIn actors never use a block's name twice.
	builtIn bool
}

// Ports are where the edges of a node can start, besides [OnError].
type Ports struct {
	// Branches are the ways on, of which a node takes one; see [Result.Branch].
	// Nil means the plain one, "", alone.
	Branches []string `json:"branches"`
	// Blocks are the ports behind which lie nodes that the node runs as often as it
	// likes, such as the body of a loop; see [Block].
	Blocks []string `json:"blocks,omitempty"`
}

// Stage makes a typed stage a node type, with schemas from In and Out. The stage
// finds its idempotency key with [Current].
func Stage[In, Out any](name string, stage assay.Stage[In, Out]) NodeType {
	t := StageWith(name, func(ctx context.Context, _ struct{}, in In) (Out, error) { return stage(ctx, in) })
	if stage == nil {
		t.Actor = nil
	}
	return t
}

// StageWith is like [Stage] for a function that also takes the node's settings.
// Their fields are required unless they are tagged omitempty.
func StageWith[Settings, In, Out any](name string, run func(context.Context, Settings, In) (Out, error)) NodeType {
	t := typed[Settings, In](name, "", func(ctx context.Context, c *Call, settings Settings) (Result, error) {
		var in In
		if err := c.Input(&in); err != nil {
			return Result{}, err
		}
		out, err := run(ctx, settings, in)
		return Result{Output: out}, err
	})
	t.Output, _ = schema.For(reflect.TypeFor[Out]()) // An output may do without.
	if run == nil {
		t.Actor = nil
	}
	return t
}

// typed returns a node type whose actor gets its settings decoded.
func typed[Settings, In any](
	name, description string, act func(context.Context, *Call, Settings) (Result, error),
) NodeType {
	t := NodeType{Name: name, Description: description}
	var inputErr, settingsErr error
	if reflect.TypeFor[In]() != reflect.TypeFor[any]() {
		t.Input, inputErr = schema.For(reflect.TypeFor[In]())
	}
	t.Settings, settingsErr = schema.For(reflect.TypeFor[Settings]())
	t.err = cmp.Or(inputErr, settingsErr)
	t.checkSettings = func(data json.RawMessage) error {
		err := schema.Unmarshal(data, new(Settings))
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			field := strings.ReplaceAll(mismatch.Field, ".", "/")
			return Problems{{Field: field, Message: mismatch.Value + " is no " + mismatch.Type.String()}}
		}
		return err
	}
	t.Actor = func(ctx context.Context, c *Call) (Result, error) {
		var settings Settings
		if err := c.Settings(&settings); err != nil {
			return Result{}, err
		}
		return act(ctx, c, settings)
	}
	return t
}

// configure adapts a function of typed settings to [NodeType.Configure].
func configure[Settings any](f func(Settings) (Ports, error)) func(json.RawMessage) (Ports, error) {
	return func(data json.RawMessage) (Ports, error) {
		var settings Settings
		if err := schema.Unmarshal(data, &settings); err != nil {
			return Ports{}, err
		}
		return f(settings)
	}
}

// nodeType is a registered NodeType with its schemas compiled.
type nodeType struct {
	NodeType
	input, looseInput, settings *validate.Schema
	inputTree, outputTree       any // the schemas, decoded
}

func register(t NodeType) (*nodeType, error) {
	if t.Ports.Branches == nil {
		t.Ports.Branches = []string{""}
	}
	switch {
	case !isName(t.Name):
		return nil, invalidf("the node type name %.80q must be %s", t.Name, nameRule)
	case t.Actor == nil:
		return nil, invalidf("the node type %s has nothing to run", t.Name)
	}
	n, err := &nodeType{NodeType: t}, t.err
	compile := func(data json.RawMessage) (s *validate.Schema) {
		if len(data) > 0 && err == nil {
			s, err = validate.Compile(data)
		}
		return s
	}
	loosened := func(open bool) *validate.Schema {
		tree, _ := template.Decode(t.Input) // It has compiled as it is.
		loosen(tree, open)
		data, _ := template.Encode(tree)
		return compile(data)
	}
	if n.settings = compile(t.Settings); compile(t.Input) != nil {
		n.input, n.looseInput = loosened(false), loosened(true)
	}
	if err == nil {
		n.inputTree, _ = template.Decode(t.Input)
		n.outputTree, err = template.Decode(t.Output)
	}
	if err != nil {
		return nil, invalidf("a schema of the node type %s: %w", t.Name, err)
	}
	return n, nil
}

// loosen lets a schema accept what Go decodes without guessing: a missing pointer
// and, if open, extra fields and null for an empty list or map.
func loosen(schema any, open bool) {
	s, ok := schema.(map[string]any)
	if !ok {
		return
	}
	if open && s["additionalProperties"] == false {
		delete(s, "additionalProperties")
	}
	properties, _ := s["properties"].(map[string]any)
	required, _ := s["required"].([]any)
	if required != nil {
		required = slices.DeleteFunc(required, func(name any) bool {
			text, _ := name.(string)
			property, _ := properties[text].(map[string]any)
			types, _ := property["type"].([]any)
			return slices.Contains(types, "null")
		})
		s["required"] = required
	}
	if open && (s["type"] == "array" || s["type"] == "object" && len(required) == 0) {
		s["type"] = []any{s["type"], "null"}
	}
	definitions, _ := s["$defs"].(map[string]any)
	alternatives, _ := s["anyOf"].([]any)
	for _, inner := range slices.Concat(alternatives, slices.Collect(maps.Values(properties)),
		slices.Collect(maps.Values(definitions)), []any{s["items"], s["additionalProperties"]}) {
		loosen(inner, open)
	}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
