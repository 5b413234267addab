package flow

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/assay/assay"
)

// Blueprint describes a workflow: a graph without cycles. Build one with [Build],
// or read it with [Parse].
type Blueprint struct {
	// Name is made of letters, digits, "_", "-" and ".".
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Start is the id of the node that a run begins with. The default is the first.
	Start     string     `json:"start,omitempty"`
	Variables []Variable `json:"variables,omitempty"`
	Nodes     []Node     `json:"nodes"`
	Edges     []Edge     `json:"edges,omitempty"`
}

// Node is one piece of work. It runs once all edges into it are decided, if at
// least one of them was taken.
type Node struct {
	// ID is made of letters, digits and "_", and starts with no digit.
	ID string `json:"id"`
	// Type names a [NodeType].
	Type        string `json:"type"`
	Description string `json:"description,omitempty"`
	// Input is JSON whose strings may hold ${expressions}. Without it, the node
	// gets the output of the node before it.
	Input json.RawMessage `json:"input,omitempty"`
	// Settings are fixed, and checked when the blueprint is published.
	Settings json.RawMessage `json:"settings,omitempty"`
	Retry    Retry           `json:"retry,omitzero"`
	// Timeout bounds one attempt, its waits included. Without it a node may wait
	// for ever, and [Options.Timeout] bounds each call of its actor.
	Timeout Duration `json:"timeout,omitempty"`
}

// Retry says how often a node is tried. Only transient errors are retried (see
// [assay.Kind.Transient]), and none that has used up retries of its own. The
// waits are durable. A node that has waited goes on from where it was.
type Retry struct {
	// Attempts counts the first too. Zero means 1.
	Attempts int `json:"attempts,omitempty"`
	// Delay is the first wait, which then doubles up to MaxDelay. Zero means 1 s
	// and 5 minutes. A longer wait that the error asks for is obeyed.
	Delay    Duration `json:"delay,omitempty"`
	MaxDelay Duration `json:"max_delay,omitempty"`
	// On lists further kinds to retry, such as "unknown" for plain errors.
	On []assay.Kind `json:"on,omitempty"`
}

// Edge leads from a port of one node to another node. Several edges from one
// port run side by side.
type Edge struct {
	From string `json:"from"`
	To   string `json:"to"`
	// On names one of the node's [Ports], or [OnError]. It is empty for plain success.
	On string `json:"on,omitempty"`
}

// OnError is the port that every node takes when it has failed for good. The
// node's output is then {"error": {"kind", "message", …}}.
const OnError = "error"

// Variable is a value that expressions read as vars.NAME.
type Variable struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Value is the default, which a start may replace. A secret has none.
	Value json.RawMessage `json:"value,omitempty"`
	// Secret variables get their value from [Tenant.SetSecret].
	Secret bool `json:"secret,omitempty"`
}

// Duration is a [time.Duration] that JSON and YAML write as text: "90s", "1h30m", "7d".
type Duration time.Duration

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	s := strings.TrimSpace(string(text))
	var days uint64
	var err error
	if before, after, found := strings.Cut(s, "d"); found {
		days, err = strconv.ParseUint(before, 10, 15)
		s = "0s" + after
	}
	rest, restErr := time.ParseDuration(s)
	total := time.Duration(days)*24*time.Hour + rest
	if err != nil || restErr != nil || rest < 0 || total < 0 {
		return errors.New(`want a duration with its unit, such as "90s", "1h30m" or "7d"`)
	}
	*d = Duration(total)
	return nil
}

// Problem is one fault of a blueprint.
type Problem struct {
	// Node is the node's id, or empty if the fault lies with none.
	Node string `json:"node,omitempty"`
	// Field is a path such as "type", "input/url", "settings/window" or "edges/2/to".
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
}

// String returns "node ID, FIELD: message".
func (p Problem) String() string {
	switch {
	case p.Node != "" && p.Field != "":
		return fmt.Sprintf("node %s, %s: %s", p.Node, p.Field, p.Message)
	case p.Node != "":
		return fmt.Sprintf("node %s: %s", p.Node, p.Message)
	case p.Field != "":
		return p.Field + ": " + p.Message
	}
	return p.Message
}

// Problems is the cause of the error about a faulty blueprint, which has
// [assay.KindInvalidInput]. Get it with [errors.AsType].
type Problems []Problem

// Error returns the problems, one a line.
func (ps Problems) Error() string {
	if len(ps) == 1 {
		return ps[0].String()
	}
	var b strings.Builder
	fmt.Fprintf(&b, "the blueprint has %d problems:", len(ps))
	for _, p := range ps {
		b.WriteString("\n  " + p.String())
	}
	return b.String()
}

func (ps *Problems) addf(node, field, format string, args ...any) {
	*ps = append(*ps, Problem{node, field, fmt.Sprintf(format, args...)})
}

func (ps Problems) err() error {
	if len(ps) == 0 {
		return nil
	}
	return &assay.Error{Kind: assay.KindInvalidInput, Err: ps}
}

func invalidf(format string, args ...any) error {
	return assay.Errorf(assay.KindInvalidInput, format, args...)
}
