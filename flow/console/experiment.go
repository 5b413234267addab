package console

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/flow"
	"github.com/assay/assay/internal/store/record"
)

// experiments has the running A/B tests, by tenant and workflow.
var experiments = record.Table[experimentRecord]{Kind: "console.experiment", Format: 1}

type experimentRecord struct {
	Arms    []Arm     `json:"arms"`
	Started time.Time `json:"started"`
}

const maxArms, maxWeight = 10, 1_000_000

// startSplit starts a run on the version that an experiment picks, if there is one.
func (r *request) startSplit(s Start) (flow.Run, error) {
	row, err := experiments.Find(r.Context(), r.store, r.key())
	if err != nil {
		return flow.Run{}, err
	}
	arms := row.Value.Arms
	version := pick(arms, r.key(), cmp.Or(s.SplitKey, s.Key, assay.NewVersion()))
	variables, err := r.variablesByArm(arms, s.Variables)
	if err != nil {
		return flow.Run{}, err
	}
	start := func(version int) (flow.Run, error) {
		opts := &flow.StartOptions{Key: s.Key, Version: version, Variables: variables[version]}
		return r.tenant.Start(r.Context(), r.workflow, s.Input, opts)
	}
	run, err := start(version)
	// Under other weights, the first start with this key may have gone to another version, with its variables.
	for _, arm := range arms {
		if s.Key != "" && arm.Version != version && assay.KindOf(err) == assay.KindConflict {
			run, err = start(arm.Version)
		}
	}
	return run, err
}

// variablesByArm returns a start's variables by version, without those that only other arms
// declare. One that no arm declares stays, so that the start is refused. Version zero has all.
func (r *request) variablesByArm(arms []Arm, given map[string]any) (map[int]map[string]any, error) {
	all, declared := map[int]map[string]any{0: given}, map[string][]int{}
	if len(given) == 0 {
		return all, nil
	}
	for _, arm := range arms {
		bp, err := r.tenant.Blueprint(r.Context(), r.workflow, arm.Version)
		if err != nil {
			return nil, err
		}
		for _, v := range bp.Variables {
			if !v.Secret {
				declared[v.Name] = append(declared[v.Name], arm.Version)
			}
		}
	}
	for _, arm := range arms {
		all[arm.Version] = maps.Clone(given)
		maps.DeleteFunc(all[arm.Version], func(name string, _ any) bool {
			return declared[name] != nil && !slices.Contains(declared[name], arm.Version)
		})
	}
	return all, nil
}

// pick is weighted rendezvous hashing: each arm draws an exponential time from the
// key, and the earliest wins. Raising a weight thus only moves keys to that arm.
func pick(arms []Arm, salt, key string) (version int) {
	earliest := math.Inf(1)
	for _, arm := range arms {
		sum := sha256.Sum256(fmt.Appendf(nil, "%s %d %s", salt, arm.Version, key))
		uniform := (float64(binary.BigEndian.Uint64(sum[:])>>12) + 0.5) / (1 << 52)
		if drawn := -math.Log(uniform) / float64(arm.Weight); drawn < earliest {
			earliest, version = drawn, arm.Version
		}
	}
	return version
}

func (r *request) checkArms(arms []Arm) error {
	if len(arms) < 2 || len(arms) > maxArms {
		return flow.Problems{{Field: "arms", Message: fmt.Sprintf("an experiment has 2 to %d versions", maxArms)}}
	}
	total := 0
	for i, arm := range arms {
		fault := func(field, message string) error {
			return flow.Problems{{Field: fmt.Sprintf("arms/%d/%s", i, field), Message: message}}
		}
		_, err := r.tenant.Version(r.Context(), r.workflow, arm.Version)
		switch {
		case arm.Version < 1 || assay.KindOf(err) == assay.KindNotFound:
			return fault("version", "there is no such version")
		case err != nil:
			return err
		case hasVersion(arms[:i], arm.Version):
			return fault("version", "stands twice")
		case arm.Weight < 0 || arm.Weight > maxWeight:
			return fault("weight", fmt.Sprintf("must be from 0 to %d", maxWeight))
		}
		total += arm.Weight
	}
	if total == 0 {
		return flow.Problems{{Field: "arms", Message: "some weight must be over 0"}}
	}
	return nil
}

func hasVersion(arms []Arm, version int) bool {
	return slices.ContainsFunc(arms, func(a Arm) bool { return a.Version == version })
}

// setExperiment keeps the results so far if only the weights change.
func (r *request) setExperiment(body split) (any, error) {
	if _, err := r.draft(); err != nil {
		return nil, err
	} else if err := r.checkArms(body.Arms); err != nil {
		return nil, err
	}
	slices.SortFunc(body.Arms, func(a, b Arm) int { return cmp.Compare(a.Version, b.Version) })
	row, err := experiments.Update(r.Context(), r.store, r.key(), func(row *record.Row[experimentRecord]) error {
		if !slices.EqualFunc(row.Value.Arms, body.Arms, func(a, b Arm) bool { return a.Version == b.Version }) {
			row.Value.Started = time.Now().UTC().Truncate(time.Microsecond)
		}
		row.Value.Arms = body.Arms
		return nil
	})
	if err != nil {
		return nil, err
	}
	return r.compare(row.Value)
}

func (r *request) experiment() (experimentRecord, error) {
	row, err := experiments.Find(r.Context(), r.store, r.key())
	if err == nil && row.Version == "" {
		err = notFoundf("the workflow %s has no experiment", r.workflow)
	}
	return row.Value, err
}

func (r *request) getExperiment() (any, error) {
	e, err := r.experiment()
	if err != nil {
		return nil, err
	}
	return r.compare(e)
}

func (r *request) endExperiment() (any, error) {
	if _, err := r.experiment(); err != nil {
		return nil, err
	}
	return nil, r.store.Commit(r.Context(), experiments.Delete(r.key(), assay.IfAny))
}

func (r *request) promote(choice versionChoice) (any, error) {
	e, err := r.experiment()
	if err != nil {
		return nil, err
	} else if !hasVersion(e.Arms, choice.Version) {
		return nil, flow.Problems{{Field: "version", Message: "must be a version of the experiment"}}
	}
	return nil, r.makeCurrent(choice.Version)
}

func (r *request) compare(e experimentRecord) (Experiment, error) {
	result := Experiment{Started: e.Started, Leaders: map[string]int{}}
	metrics := map[string][]Estimate{}
	for _, arm := range e.Arms {
		a, err := r.measure(arm, e.Started)
		if err != nil {
			return result, err
		}
		result.Arms = append(result.Arms, a)
		estimates := map[string]Estimate{"success": a.Success, "latency": a.Latency, "cost": a.Cost, "audits": a.Audits}
		for name, estimate := range estimates {
			metrics[name] = append(metrics[name], estimate)
		}
	}
	for name, estimates := range metrics {
		if i := leader(estimates, name == "success" || name == "audits"); i >= 0 {
			result.Leaders[name] = e.Arms[i].Version
		}
	}
	return result, nil
}

func (r *request) measure(arm Arm, since time.Time) (ArmResult, error) {
	a := ArmResult{Arm: arm, Runs: map[flow.Status]int{}}
	var seconds, costs []float64
	sampled := map[string]bool{}
	filter := flow.RunFilter{Workflow: r.workflow, Version: arm.Version, From: since}
	for run, err := range r.tenant.Runs(r.Context(), filter) {
		if err != nil {
			return a, err
		} else if run.RetryOf != "" { // It was no start, and did only a part of the work.
			continue
		}
		if a.Truncated = len(sampled) == r.opts.MaxSample; a.Truncated {
			break
		}
		sampled[r.auditKey(run)] = true
		if a.Runs[run.Status]++; run.Status == flow.Succeeded {
			seconds = append(seconds, run.Ended.Sub(run.Started).Seconds())
			a.WithFailedItems += min(run.FailedItems, 1)
		}
		if run.Status == flow.Succeeded || run.Status == flow.Failed {
			costs = append(costs, run.Usage.Cost)
		}
	}
	marked, clean := 0, 0
	prefix := r.auditKey(flow.Run{Workflow: r.workflow, Version: arm.Version})
	for row, err := range audits.List(r.Context(), r.store, assay.Query{Prefix: prefix}) {
		if err != nil {
			return a, err
		} else if !sampled[row.Key] || len(row.Value) == 0 {
			continue
		}
		all := len(row.Value)
		good := len(slices.DeleteFunc(row.Value, func(m Mark) bool { return m.Verdict == Bad }))
		a.GoodMarks, a.BadMarks = a.GoodMarks+good, a.BadMarks+all-good
		if marked++; good == all {
			clean++
		}
	}
	a.Success, a.Audits = share(len(seconds), len(costs)), share(clean, marked)
	a.Latency, a.Cost = mean(seconds), mean(costs)
	return a, nil
}
