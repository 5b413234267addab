package flow

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/assay/assay/flow/internal/template"
)

// Warnings returns what is valid in a blueprint and yet probably not meant: a ${…}
// in settings, which stays as it is typed.
func (e *Engine) Warnings(bp *Blueprint) Problems {
	var warnings Problems
	if bp == nil {
		return nil
	}
	samePath := func(a, b *template.Expr) bool { return a.Path == b.Path }
	for _, n := range bp.Nodes {
		settings, _ := template.Compile(n.Settings)
		for _, e := range slices.CompactFunc(settings.Exprs, samePath) {
			warnings.addf(n.ID, "settings"+e.Path,
				"${…} is not filled in here, and stays as typed; put it in the input")
		}
	}
	return warnings
}

// checkFixed judges the fixed part of an input that also holds expressions. Like checkText, only
// publishing does so.
func (ps *Problems) checkFixed(n *planNode) {
	faulty := func(p Problem) bool { return p.Node == n.ID && (p.Field == "input" || p.Field == "input/url") }
	if n.kind == nil || n.kind.fixedPart == nil || n.input == nil || len(n.input.Exprs) == 0 ||
		slices.ContainsFunc(*ps, faulty) {
		return
	}
	fixed, _ := json.Marshal(n.kind.fixedPart(n.Input)) // It was decoded from JSON.
	ps.addError(n.ID, "input", n.kind.checkInput(fixed), nil)
}

// checkText refuses text around an expression where the input cannot be text. Only
// publishing checks it, since stored versions must go on compiling.
func (ps *Problems) checkText(n *planNode) {
	if n.kind == nil || n.input == nil {
		return
	}
	for _, path := range n.input.Texts {
		schema, _ := n.kind.inputTree.(map[string]any)
		for _, member := range strings.Split(path, "/")[1:] {
			properties, _ := schema["properties"].(map[string]any)
			if _, err := strconv.Atoi(member); err == nil && properties == nil {
				schema, _ = schema["items"].(map[string]any)
			} else {
				schema, _ = properties[member].(map[string]any)
			}
		}
		types, several := schema["type"].([]any)
		if !several && schema["type"] != nil {
			types = []any{schema["type"]}
		}
		switch {
		case len(types) == 0 || slices.Contains(types, "string"):
		case types[0] == "object":
			ps.addf(n.ID, "input"+path, `is text, but must be an object such as {"Name": "${…}"}`)
		default:
			ps.addf(n.ID, "input"+path,
				"is text, but must be of the type %v; write one ${…} with nothing around it", types[0])
		}
	}
}
