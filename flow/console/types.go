package console

import (
	"encoding/json"
	"time"

	"github.com/assay/assay/flow"
)

// Draft is the editable state of a workflow. Until someone edits it, and again
// once it is published, it is the current version.
type Draft struct {
	Blueprint flow.Blueprint `json:"blueprint"`
	// Revision changes with each edit. An edit that names an older one is refused.
	Revision string `json:"revision"`
	// Base is the version that the edits began from, and Current the one that starts
	// by default. Zero means none. If they differ, publishing undoes a change.
	Base    int `json:"base"`
	Current int `json:"current"`
	// Changed is true if the blueprint differs from the current version.
	Changed  bool      `json:"changed"`
	EditedBy string    `json:"edited_by,omitempty"`
	Edited   time.Time `json:"edited,omitzero"`
	// Problems keep the draft from being tried and published.
	Problems flow.Problems `json:"problems"`
	// Warnings name what is valid and yet probably not meant.
	Warnings flow.Problems `json:"warnings,omitempty"`
	// Archived is true if the workflow takes no starts.
	Archived bool `json:"archived,omitempty"`
	// Ports has the ports of each node, by id.
	Ports map[string]flow.Ports `json:"ports"`
	// Secrets names the secrets that have a value.
	Secrets []string `json:"secrets"`
}

// Workflow is an entry in the list of workflows. One that was never published has
// no current version.
type Workflow struct {
	flow.Workflow
	// Draft is true if it has been edited since it was published, and Experiment if
	// its starts are split.
	Draft      bool `json:"draft"`
	Experiment bool `json:"experiment"`
}

// Change is one difference between two blueprints. What was added has no Before,
// and what was removed no After.
type Change struct {
	// Part is "workflow", "variable", "node" or "edge".
	Part   string          `json:"part"`
	Name   string          `json:"name"`
	Before json.RawMessage `json:"before,omitempty"`
	After  json.RawMessage `json:"after,omitempty"`
}

// Start asks for a run.
type Start struct {
	// Input is anything that encodes as JSON.
	Input any `json:"input,omitempty"`
	// Key makes the start idempotent; see [flow.StartOptions].
	Key string `json:"key,omitempty"`
	// SplitKey, such as a customer's id, picks the version in an [Experiment]. The
	// default is Key, and without one chance decides.
	SplitKey string `json:"split_key,omitempty"`
	// Version pins the run to a version, whatever an experiment says.
	Version   int            `json:"version,omitempty"`
	Variables map[string]any `json:"variables,omitempty"`
}

// Progress is a run and its own nodes at one moment. Inputs and outputs of over
// 2 KiB are left out.
type Progress struct {
	Run   flow.Run    `json:"run"`
	Steps []flow.Step `json:"steps"`
}

// Graph is what it takes to draw a run: its blueprint, and the ports of each node by id.
type Graph struct {
	Blueprint flow.Blueprint        `json:"blueprint"`
	Ports     map[string]flow.Ports `json:"ports"`
}

// Conversation is what an agent or session has said and called, with its marks.
type Conversation struct {
	Messages []flow.Message `json:"messages"`
	Marks    []Mark         `json:"marks"`
}

// Verdict is what an auditor thinks of a message or tool call.
type Verdict string

// The verdicts.
const (
	Good Verdict = "good"
	Bad  Verdict = "bad"
)

// Mark is a verdict on a message of a node, or on one of its tool calls. Each has
// at most one.
type Mark struct {
	Node string `json:"node"`
	// Message is a [flow.Message.Index], and ToolCall the id of a call in it.
	Message  int     `json:"message"`
	ToolCall string  `json:"tool_call,omitempty"`
	Verdict  Verdict `json:"verdict"`
	// Note has up to 4,000 bytes.
	Note string `json:"note,omitempty"`
	// By and Time are set by the server.
	By   string    `json:"by,omitempty"`
	Time time.Time `json:"time,omitzero"`
}

// Arm is a version's part in an [Experiment].
type Arm struct {
	Version int `json:"version"`
	// Weight, from 0 to 1,000,000, is its share of the starts.
	Weight int `json:"weight"`
}

// Experiment is an A/B test, with its results so far. They cover the runs of its
// versions that have started since it began.
type Experiment struct {
	Started time.Time   `json:"started"`
	Arms    []ArmResult `json:"arms"`
	// Leaders names, for "success", "latency", "cost" and "audits", the version
	// whose interval is wholly better than all others, if there is one.
	Leaders map[string]int `json:"leaders"`
}

// ArmResult is how a version has done.
type ArmResult struct {
	Arm
	// Runs counts the runs that were read, by status. Truncated is true if older
	// ones were left out; see [Options.MaxSample].
	Runs      map[flow.Status]int `json:"runs"`
	Truncated bool                `json:"truncated,omitempty"`
	// Success is the share of succeeded runs among those that succeeded or failed,
	// and Cost the mean cost of the same runs.
	Success Estimate `json:"success"`
	Cost    Estimate `json:"cost"`
	// WithFailedItems counts the succeeded runs whose loops passed over failed items.
	WithFailedItems int `json:"with_failed_items,omitempty"`
	// Latency is the mean duration of succeeded runs in seconds, waits included.
	Latency Estimate `json:"latency"`
	// Audits is the share of marked runs that have no bad mark. It counts runs since
	// the marks of one conversation are not independent.
	Audits    Estimate `json:"audits"`
	GoodMarks int      `json:"good_marks"`
	BadMarks  int      `json:"bad_marks"`
}

// Estimate is a value measured on N runs.
type Estimate struct {
	N     int     `json:"n"`
	Value float64 `json:"value"`
	// Interval is the 95% confidence interval: Wilson's for a share, and Student's
	// for a mean. It is nil if there are too few runs for one.
	Interval *Interval `json:"interval,omitempty"`
}

// Interval is a range of values.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// page is every list that the API answers with. Next is the cursor of the next page.
type page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next,omitempty"`
}

type versionChoice struct {
	Version int `json:"version"`
}

type secretValue struct {
	Value string `json:"value"`
}

type split struct {
	Arms []Arm `json:"arms"`
}
