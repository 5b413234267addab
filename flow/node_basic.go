package flow

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assay/assay/flow/internal/template"
)

// builtIn returns the node types of every engine. They are actors like a host's.
func builtIn(o *Options) []NodeType {
	control := []NodeType{
		passType("set", "", "Outputs its input, to shape a value."),
		passType("parallel", "", "Runs all nodes behind it side by side."),
		passType("join", "", "Waits for all paths into it, and outputs their outputs by node id."),
		conditionType(), switchType(), loopType(), breakType(), workflowType(), timerType(), waitType(),
		SessionType[any]("session", nil),
	}
	for i := range control {
		control[i].noSecrets = true
	}
	types := append(control, httpType(o), crawlType(o))
	if o.Files != nil {
		types = append(types, readType(o.Files))
	}
	if o.Model != nil {
		types = append(types, modelTypes(o.Model)...)
	}
	for i := range types {
		types[i].builtIn = true
	}
	return types
}

type none = struct{}

func passType(name, branch, description string) NodeType {
	return typed[none, any](name, description, func(_ context.Context, c *Call, _ none) (Result, error) {
		var in json.RawMessage
		err := c.Input(&in)
		return Result{Output: in, Branch: branch}, err
	})
}

// passOn finishes a node with the output of the one before it.
func passOn(c *Call, branch string) (Result, error) {
	var previous json.RawMessage
	err := c.Previous(&previous)
	return Result{Output: previous, Branch: branch}, err
}

func conditionType() NodeType {
	const about = "Takes the branch true or false, as its input says, and passes the previous output on."
	t := typed[none, bool]("condition", about,
		func(_ context.Context, c *Call, _ none) (Result, error) {
			var holds bool
			if err := c.Input(&holds); err != nil {
				return Result{}, err
			}
			return passOn(c, strconv.FormatBool(holds))
		})
	t.Ports.Branches, t.needsInput = []string{"true", "false"}, true
	return t
}

type switchSettings struct {
	Cases []json.RawMessage `json:"cases"`
}

const defaultBranch = "default"

func switchType() NodeType {
	const about = "Takes the branch that equals its input, or else default, and passes the previous output on."
	t := typed[none, any]("switch", about,
		func(_ context.Context, c *Call, _ none) (Result, error) {
			var in json.RawMessage
			if err := c.Input(&in); err != nil {
				return Result{}, err
			}
			branch := template.Text(in)
			if !slices.Contains(c.t.node.ports.Branches, branch) {
				branch = defaultBranch
			}
			return passOn(c, branch)
		})
	t.Settings = json.RawMessage(`{"type":"object","properties":{"cases":{"type":"array","minItems":1,` +
		`"description":"The values that have a branch of their own",` +
		`"items":{"type":["string","integer","boolean"]}}},` +
		`"required":["cases"],"additionalProperties":false}`)
	t.Ports.Branches, t.needsInput = []string{defaultBranch}, true
	t.Configure = configure(func(s switchSettings) (Ports, error) {
		var cases []string
		for _, c := range s.Cases {
			cases = append(cases, template.Text(c))
		}
		return branches("cases", cases, defaultBranch)
	})
	return t
}

// branches returns ports with the names from a field of the settings, and others.
func branches(field string, names []string, others ...string) (Ports, error) {
	for i, name := range names {
		if name == "" || name == OnError || name == breakBranch || name == timeoutBranch ||
			slices.Contains(others, name) || slices.Contains(names[:i], name) {
			why := strconv.Quote(name) + " is empty, reserved or stands twice"
			return Ports{}, Problems{{Field: field + "/" + strconv.Itoa(i), Message: why}}
		}
	}
	return Ports{Branches: slices.Concat(names, others)}, nil
}

type workflowSettings struct {
	Name    string `json:"name" jsonschema:"minLength=1" jsonschema_description:"The workflow to run"`
	Version int    `json:"version,omitempty" jsonschema:"minimum=0" jsonschema_description:"Its version; by default the one that is current when the node starts"`
}

func workflowType() NodeType {
	const about = "Runs another workflow on its input, within this run, and outputs its output."
	return typed[workflowSettings, any]("workflow", about,
		func(_ context.Context, c *Call, s workflowSettings) (Result, error) {
			if len(c.Ended) > 0 {
				return Result{Output: c.Ended[0].Output}, nil
			} else if c.Blocks.Running > 0 {
				return Result{Wait: &Wait{}}, nil
			}
			var in json.RawMessage
			err := c.Input(&in)
			return Result{Add: []Block{{Name: "run", Workflow: s.Name, Version: s.Version, Input: in}}}, err
		})
}

func timerType() NodeType {
	const about = `Waits for a duration such as "90s" or "7d", or until an RFC 3339 time, ` +
		"and passes the previous output on."
	t := typed[none, string]("timer", about,
		func(_ context.Context, c *Call, _ none) (Result, error) {
			var until time.Time
			err := c.State(&until)
			if err == nil && until.IsZero() {
				var in string
				if err = c.Input(&in); err == nil {
					until, err = moment(in)
				}
			}
			if err != nil || time.Now().Before(until) {
				return Result{Wait: &Wait{Until: until}, State: until}, err
			}
			return passOn(c, "")
		})
	t.needsInput = true
	t.checkInput = func(in json.RawMessage) error {
		_, err := moment(template.Text(in))
		return err
	}
	return t
}

func moment(text string) (time.Time, error) {
	var d Duration
	if d.UnmarshalText([]byte(text)) == nil {
		return time.Now().Add(time.Duration(d)), nil
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return at, invalidf(`want a duration such as "90s" or "7d", or a time such as "2027-01-31T09:00:00+01:00"`)
	}
	return at, nil
}

type waitSettings struct {
	Signal string `json:"signal" jsonschema_description:"The name of the signal"`
}

func waitType() NodeType {
	const about = "Waits for a signal and outputs its data. " +
		"After the node's timeout it takes the branch timeout, or fails."
	t := typed[waitSettings, any]("wait", about,
		func(_ context.Context, c *Call, s waitSettings) (Result, error) {
			if c.Signal != nil {
				return Result{Output: c.Signal.Data}, nil
			}
			return Result{Wait: &Wait{Signals: []string{s.Signal}}}, nil
		})
	t.Ports.Branches = []string{"", timeoutBranch}
	t.Configure = configure(func(s waitSettings) (Ports, error) {
		if !isName(s.Signal) || strings.HasPrefix(s.Signal, sessionPrefix) {
			why := "must be " + nameRule + ", and not start with " + sessionPrefix
			return Ports{}, Problems{{Field: "signal", Message: why}}
		}
		return t.Ports, nil
	})
	return t
}

// again asks for the next turn as soon as this one is recorded.
func again() *Wait { return &Wait{Until: time.Now()} }
