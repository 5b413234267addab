package flow

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/flow/internal/template"
	"github.com/assay/assay/validate"
)

// toolPrefix starts the block port of a tool, whose nodes read args.
const toolPrefix = "tool:"

func isTool(port string) bool { return strings.HasPrefix(port, toolPrefix) }

var isToolName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,63}$`).MatchString

// tool is a tool in the settings of an agent or session.
type tool struct {
	Name        string          `json:"name" jsonschema_description:"Its nodes lie behind the port tool:NAME"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"schema,omitempty" jsonschema_description:"The JSON Schema of its arguments"`
}

type tools []tool

// ports checks the tools and returns a block port for each.
func (ts tools) ports(branches ...string) (Ports, error) {
	ports := Ports{Branches: branches}
	var problems Problems
	for i, t := range ts.offer() {
		field := "tools/" + strconv.Itoa(i)
		if !isToolName(t.Name) || slices.Contains(ports.Blocks, toolPrefix+t.Name) {
			problems.addf("", field+"/name", `must be unique, and 1 to 64 ASCII letters, digits, "_" and "-"`)
		}
		_, err := validate.Compile(t.Schema)
		problems.addError("", field+"/schema", err, nil)
		ports.Blocks = append(ports.Blocks, toolPrefix+t.Name)
	}
	return ports, problems.err()
}

func (ts tools) offer() []assay.Tool {
	var offered []assay.Tool
	for _, t := range ts {
		if len(t.Schema) == 0 {
			t.Schema = json.RawMessage(`{"type":"object","properties":{}}`)
		}
		offered = append(offered, assay.Tool(t))
	}
	return offered
}

// block returns the block that answers a call. Its error is for the caller to read.
func (ts tools) block(name string, call assay.ToolCall) (Block, error) {
	i := slices.IndexFunc(ts, func(t tool) bool { return t.Name == call.Name })
	if i < 0 {
		return Block{}, invalidf("there is no tool %.80q", call.Name)
	}
	schema, err := validate.Compile(ts.offer()[i].Schema)
	if err != nil {
		return Block{}, err
	}
	if strings.TrimSpace(call.Arguments) == "" {
		call.Arguments = "{}"
	}
	args, _, err := extract.Parse(call.Arguments, schema)
	if err != nil {
		return Block{}, invalidf("the arguments cannot be used: %v", assay.Wrap(err).Err)
	}
	return Block{Name: name, Port: toolPrefix + call.Name, Input: args, Catch: true}, nil
}

// toolResult answers a call with the output of its block, or with a failure.
func toolResult(call assay.ToolCall, output json.RawMessage, err error) assay.ToolResult {
	if err != nil {
		return assay.ToolResult{ID: call.ID, Name: call.Name, Text: err.Error(), Failed: true}
	}
	return assay.ToolResult{ID: call.ID, Name: call.Name, Text: template.Text(output)}
}

func (e Ended) failure() error {
	if e.Err == nil {
		return nil
	}
	return e.Err
}
