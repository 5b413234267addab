package flow

import (
	"context"
	"fmt"
	"strings"

	"github.com/assay/assay/internal/workflow/machine"
)

// Mermaid draws a blueprint as a Mermaid flowchart, with a box around each block.
// It draws a faulty one as far as it can.
func (e *Engine) Mermaid(bp *Blueprint) string { return e.draw(bp, nil) }

// Mermaid draws a run: its blueprint, with the status of each node and the counts
// of its blocks. Inside a block it marks the nodes that have failed.
func (t *Tenant) Mermaid(ctx context.Context, run string) (string, error) {
	bp, err := t.RunBlueprint(ctx, run)
	if err != nil {
		return "", err
	}
	states := map[string]Step{}
	for step, err := range t.Steps(ctx, run, StepFilter{}) {
		if err != nil {
			return "", err
		}
		states[step.ID] = step
	}
	for step, err := range t.Steps(ctx, run, StepFilter{Failed: true, Limit: 1000}) {
		if err != nil {
			return "", err
		}
		block, name := machine.Split(step.ID)
		if _, top := states[name]; !top {
			if r, err := t.step(ctx, run, block); err == nil && r.Plan == "" {
				states[name] = Step{Status: Failed}
			}
		}
	}
	return t.e.draw(bp, states), nil
}

func (e *Engine) draw(bp *Blueprint, states map[string]Step) string {
	d := drawing{ids: map[*planNode]string{}, inside: map[planBlock][]*planNode{}, states: states}
	d.WriteString("flowchart TD\n")
	p, _ := e.compile(bp)
	if p == nil {
		return d.String()
	}
	var all []*planNode
	for i, node := range bp.Nodes {
		if n := p.nodes[node.ID]; n != nil && d.ids[n] == "" {
			d.ids[n], d.inside[n.block], all = fmt.Sprint("n", i), append(d.inside[n.block], n), append(all, n)
		}
	}
	d.block(planBlock{}, "  ")
	for _, n := range all {
		for _, edge := range n.out {
			arrow := "-->"
			if edge.opens {
				arrow = "==>"
			} else if edge.on == OnError {
				arrow = "-.->"
			}
			if edge.on != "" {
				arrow += `|"` + escape(edge.on) + `"|`
			}
			fmt.Fprintf(&d, "  %s %s %s\n", d.ids[n], arrow, d.ids[edge.to])
		}
	}
	if states != nil {
		d.WriteString("  classDef succeeded fill:#d4edda,color:#000\n  classDef failed fill:#f8d7da,color:#000\n" +
			"  classDef running fill:#cfe2ff,color:#000\n" +
			"  classDef waiting fill:#fff3cd,color:#000\n" +
			"  classDef canceled fill:#e2e3e5,color:#000\n")
	}
	return d.String()
}

type drawing struct {
	strings.Builder
	ids    map[*planNode]string
	inside map[planBlock][]*planNode
	states map[string]Step
}

func (d *drawing) block(b planBlock, indent string) {
	for _, n := range d.inside[b] {
		label, class, shape := escape(n.ID)+"<br/>"+escape(n.Type), "", `["%s"]`
		if s, ok := d.states[n.ID]; ok {
			label, class = label+": "+string(s.Status), ":::"+string(s.Status)
			if n := s.Blocks; n != (Counts{}) {
				label += fmt.Sprintf("<br/>%d succeeded, %d failed, %d running", n.Succeeded, n.Failed, n.Running)
			}
		}
		if n.Type == "condition" || n.Type == "switch" || n.Type == "classify" {
			shape = `{"%s"}`
		}
		fmt.Fprintf(d, "%s%s%s%s\n", indent, d.ids[n], fmt.Sprintf(shape, label), class)
		if n.ports == nil {
			continue
		}
		for i, port := range n.ports.Blocks {
			if inner := (planBlock{n, port}); d.inside[inner] != nil {
				fmt.Fprintf(d, "%ssubgraph %s_%d[\"%s\"]\n", indent, d.ids[n], i, escape(n.ID+": "+port))
				d.block(inner, indent+"  ")
				d.WriteString(indent + "end\n")
			}
		}
	}
}

// escape writes as entities what Mermaid or HTML would read as markup.
func escape(text string) string {
	var b strings.Builder
	for _, r := range text {
		if r < ' ' || strings.ContainsRune("\"#&<>`|%\\", r) {
			fmt.Fprintf(&b, "#%d;", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
