package flow

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/flow/internal/template"
	"github.com/assay/assay/internal/reply/schema"
)

// modelTypes returns the node types that call a model. None may read a secret,
// which would reach the vendor and could come back in any spelling.
func modelTypes(model assay.Provider) []NodeType {
	types := []NodeType{extractType(model), classifyType(model), agentType(model)}
	for i := range types {
		types[i].noSecrets = true
	}
	return types
}

// document reads a node's input: a document, text, or any other value as JSON.
func document(c *Call) (*assay.Document, error) {
	var in json.RawMessage
	if err := c.Input(&in); err != nil {
		return nil, err
	}
	var doc assay.Document
	strict := json.NewDecoder(strings.NewReader(string(in)))
	strict.DisallowUnknownFields()
	if strict.Decode(&doc) != nil || doc.Text == "" && doc.Title+doc.URL != "" && len(doc.Pages) == 0 {
		doc = assay.Document{Text: template.Text(in)}
	}
	if strings.TrimSpace(doc.Text) == "" {
		return nil, invalidf("the input has no text")
	}
	if len(doc.Pages)+len(doc.Layout)+len(doc.Metadata) == 0 { // An object of the author's, which the model sees whole.
		for _, member := range [][2]string{{"url", doc.URL}, {"title", doc.Title}} {
			if member[1] != "" {
				doc.Text = member[0] + ": " + member[1] + "\n\n" + doc.Text
			}
		}
	}
	return &doc, nil
}

type extractSettings struct {
	Fields       json.RawMessage `json:"fields,omitempty" jsonschema_description:"A list of field definitions, as for assay extract"`
	Schema       json.RawMessage `json:"schema,omitempty" jsonschema_description:"A JSON Schema, in place of fields"`
	Instructions string          `json:"instructions,omitempty"`

	Partial    bool `json:"partial,omitempty" jsonschema_description:"Whether to output the good fields when others fail"`
	NoEvidence bool `json:"no_evidence,omitempty" jsonschema_description:"Whether to ask for the value alone"`
	NoJudge    bool `json:"no_judge,omitempty" jsonschema_description:"Whether to leave out the second, judging call"`
}

func (s extractSettings) extractor(model assay.Provider) (*extract.Extractor[json.RawMessage], error) {
	opts := &extract.Options{
		Instructions: s.Instructions, Partial: s.Partial, NoEvidence: s.NoEvidence, NoJudge: s.NoJudge,
	}
	if (len(s.Fields) == 0) == (len(s.Schema) == 0) {
		return nil, invalidf("give either fields or schema")
	} else if len(s.Schema) > 0 {
		return extract.NewSchema(model, s.Schema, opts)
	}
	fields, err := extract.ParseFields(s.Fields)
	if err != nil {
		return nil, err
	}
	return extract.NewFields(model, fields, opts)
}

func extractType(model assay.Provider) NodeType {
	const about = "Extracts a value from text or a document, and outputs it with the evidence for its fields."
	t := typed[extractSettings, any]("extract", about,
		func(ctx context.Context, c *Call, s extractSettings) (Result, error) {
			doc, err := document(c)
			if err != nil {
				return Result{}, err
			}
			extractor, err := s.extractor(model)
			if err != nil {
				return Result{}, err
			}
			res, err := extractor.Extract(ctx, doc)
			if err != nil {
				return Result{}, err
			}
			return Result{Output: res, Usage: res.Usage, Origin: res.Origin}, nil
		})
	t.Configure = configure(func(s extractSettings) (Ports, error) {
		_, err := s.extractor(model)
		return Ports{}, err
	})
	return t
}

type classifySettings struct {
	Labels       []string `json:"labels" jsonschema:"minItems=2" jsonschema_description:"The classes, each of which is a branch"`
	Instructions string   `json:"instructions,omitempty" jsonschema_description:"What the classes mean"`
}

func (s classifySettings) classifier(model assay.Provider) (*extract.Classifier, error) {
	var classes []extract.Class
	for _, label := range s.Labels {
		classes = append(classes, extract.Class{Name: label})
	}
	return extract.NewClassifier(model, classes, &extract.Options{Instructions: s.Instructions})
}

type classifyOutput struct {
	Label      string  `json:"label" jsonschema_description:"Empty if none fits"`
	Confidence float64 `json:"confidence"`
	Reason     string  `json:"reason"`
	Degraded   bool    `json:"degraded,omitempty"`
}

func classifyType(model assay.Provider) NodeType {
	const about = "Gives text one of its labels and takes that branch, " +
		"or the plain one if none fits or no edge starts there."
	t := typed[classifySettings, any]("classify", about,
		func(ctx context.Context, c *Call, s classifySettings) (Result, error) {
			doc, err := document(c)
			if err != nil {
				return Result{}, err
			}
			classifier, err := s.classifier(model)
			if err != nil {
				return Result{}, err
			}
			got, err := classifier.Classify(ctx, doc.Text)
			out := classifyOutput{got.Class, got.Confidence, got.Reason, got.Origin.Degraded}
			res := Result{Output: out, Usage: got.Usage, Origin: got.Origin}
			if c.Connected(got.Class) {
				res.Branch = got.Class
			}
			return res, err
		})
	t.Output, _ = schema.For(reflect.TypeFor[classifyOutput]()) // It has plain fields.
	t.Configure = configure(func(s classifySettings) (Ports, error) {
		ports, err := branches("labels", s.Labels, "")
		if err == nil {
			_, err = s.classifier(model)
		}
		return ports, err
	})
	return t
}

type agentSettings struct {
	Instructions string `json:"instructions,omitempty" jsonschema_description:"The system prompt"`
	Tools        tools  `json:"tools,omitempty" jsonschema_description:"What the model may call"`
	MaxTurns     int    `json:"max_turns,omitempty" jsonschema:"minimum=1,default=10" jsonschema_description:"How often the model is asked at most"`
}

// agentState holds the model's latest tool calls, and their results so far.
type agentState struct {
	Turns   int                `json:"turns"`
	Calls   []assay.ToolCall   `json:"calls,omitempty"`
	Results []assay.ToolResult `json:"results,omitempty"`
}

// agentType asks the model once a turn, so that each answer and each tool's result
// is recorded and a crash repeats neither.
func agentType(model assay.Provider) NodeType {
	const about = "Lets a model work on its input with tools, each of which runs nodes, and outputs its answer."
	t := typed[agentSettings, any]("agent", about,
		func(ctx context.Context, c *Call, set agentSettings) (Result, error) {
			var s agentState
			if err := c.State(&s); err != nil {
				return Result{}, err
			}
			for _, e := range c.Ended {
				_, number, _ := strings.Cut(e.Name, "-")
				i, _ := strconv.Atoi(number)
				s.Results[i] = toolResult(s.Calls[i], e.Output, e.failure())
			}
			if c.Blocks.Running > 0 {
				return Result{Wait: &Wait{}, State: s}, nil
			}
			return s.ask(ctx, c, model, set)
		})
	t.Output = json.RawMessage(`{"type":"object","properties":{"text":{"type":"string"},` +
		`"degraded":{"type":"boolean"}},"additionalProperties":false}`)
	t.Configure = configure(func(s agentSettings) (Ports, error) { return s.Tools.ports() })
	return t
}

func (s *agentState) ask(ctx context.Context, c *Call, model assay.Provider, set agentSettings) (Result, error) {
	next := assay.Message{Role: assay.RoleUser, ToolResults: s.Results}
	if s.Turns == 0 {
		doc, err := document(c)
		if err != nil {
			return Result{}, err
		}
		next.Text = doc.Text
	}
	earlier, err := c.conversation()
	if err != nil {
		return Result{}, err
	}
	req := &assay.Request{System: set.Instructions, Messages: append(earlier, next), Tools: set.Tools.offer()}
	reply, err := model.Generate(ctx, req)
	if err != nil {
		return Result{}, err
	}
	res := Result{Usage: reply.Usage, Origin: reply.Origin,
		Messages: []assay.Message{next, {Role: assay.RoleAssistant, Text: reply.Text, ToolCalls: reply.ToolCalls}}}
	*s = agentState{Turns: s.Turns + 1, Calls: reply.ToolCalls, Results: make([]assay.ToolResult, len(reply.ToolCalls))}
	switch {
	case len(s.Calls) == 0 && strings.TrimSpace(reply.Text) == "":
		return res, assay.Errorf(assay.KindInvalidResponse, "the model gave no answer")
	case len(s.Calls) == 0:
		res.Output = struct {
			Text     string `json:"text"`
			Degraded bool   `json:"degraded,omitempty"`
		}{reply.Text, reply.Origin.Degraded || c.t.rec.Origin.Degraded}
		return res, nil
	case s.Turns >= cmp.Or(set.MaxTurns, 10):
		return res, assay.Errorf(assay.KindInvalidResponse,
			"the model still calls tools in its turn %d; see max_turns", s.Turns)
	}
	for i, call := range s.Calls {
		if block, refusal := set.Tools.block(fmt.Sprintf("%03d-%d", s.Turns, i), call); refusal != nil {
			s.Results[i] = toolResult(call, nil, refusal)
		} else {
			res.Add = append(res.Add, block)
		}
	}
	if res.State = s; len(res.Add) == 0 {
		res.Wait = again()
	}
	return res, nil
}
