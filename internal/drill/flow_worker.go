package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync/atomic"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/open/opendb"
	"github.com/assay/assay/flow"
)

func init() { drills["flow-worker"] = asWorker(flowSpec.work) }

// flowSpec is what the drill and its workers must agree on.
type flowSpec struct {
	DB, Log, Tenant string
	Lease           time.Duration
	// Temporal is the address of a cluster, or empty for the local driver.
	Temporal string
	// Traps are items. The first worker to run the middle node of one of them, or of
	// a later item, stays inside that node until it is killed.
	Traps []int
}

// flowExecution is one line of the log that workers write outside the Store.
type flowExecution struct {
	Node string    `json:"node"`
	Key  string    `json:"key"`
	PID  int       `json:"pid"`
	At   time.Time `json:"at"`
	// Token is the node's output, new for each execution. Got is its input.
	Token string `json:"token"`
	Got   string `json:"got"`
	// Recorded says that the node had succeeded before this execution.
	Recorded bool `json:"recorded,omitempty"`
}

// open returns an engine whose node type "work" logs each of its executions.
func (s flowSpec) open(ctx context.Context) (engine *flow.Engine, closeAll func(), err error) {
	log, err := os.OpenFile(s.Log, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, nil, err
	}
	store, closeStore, err := opendb.Store(ctx, s.DB)
	if err != nil {
		return nil, nil, errors.Join(err, log.Close())
	}
	closeFiles := func() { _, _ = closeStore(), log.Close() }
	var caught atomic.Bool
	work := flow.Stage("work", func(ctx context.Context, in string) (string, error) {
		call, _ := flow.Current(ctx)
		e := flowExecution{
			Node: call.Node, Key: call.Key, PID: os.Getpid(), At: time.Now(), Token: assay.NewVersion()[:10], Got: in,
		}
		step, err := engine.Tenant(call.Tenant).Step(ctx, call.Run, call.Node)
		if err != nil && assay.KindOf(err) != assay.KindNotFound {
			return "", err
		}
		e.Recorded = step.Status == flow.Succeeded
		if err := json.NewEncoder(log).Encode(e); err != nil {
			return "", err
		}
		return e.Token, s.trap(ctx, e, &caught)
	})
	engine, closeEngine, err := s.newEngine(ctx, store, flow.Options{
		Types: []flow.NodeType{work}, Lease: s.Lease, Grace: -1,
	})
	if err != nil {
		closeFiles()
		return nil, nil, err
	}
	return engine, func() { closeEngine(); closeFiles() }, nil
}

func (s flowSpec) trapFile(number int) string { return fmt.Sprint(s.Log, ".trap", number) }

// trap holds a node until its worker dies, if it is the first to reach a trap. A
// worker is caught only once, so that each trap costs one.
func (s flowSpec) trap(ctx context.Context, e flowExecution, caught *atomic.Bool) error {
	var item int
	if _, err := fmt.Sscanf(e.Node, "items/%d/b", &item); err != nil {
		return nil //nolint:nilerr // It is another node.
	}
	for number, first := range s.Traps {
		if item < first || !caught.CompareAndSwap(false, true) {
			return nil
		}
		file, err := os.OpenFile(s.trapFile(number), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
		if err == nil {
			if err = errors.Join(json.NewEncoder(file).Encode(e), file.Close()); err == nil {
				<-ctx.Done()
			}
			return cmp.Or(err, ctx.Err())
		}
		if caught.Store(false); !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

func readExecutions(path string) ([]flowExecution, error) {
	data, err := os.ReadFile(path)
	var log []flowExecution
	for line := range bytes.Lines(data) {
		var e flowExecution
		if json.Unmarshal(line, &e) == nil { // A kill may have cut the line.
			log = append(log, e)
		}
	}
	return log, err
}

func (s flowSpec) work(ctx context.Context) error {
	engine, closeAll, err := s.open(ctx)
	if err != nil {
		return err
	}
	defer closeAll()
	return engine.Run(assay.WithObserver(ctx, assay.ObserverFunc(func(_ context.Context, e assay.Event) {
		if e.Type == assay.EventWarning {
			fmt.Fprintf(os.Stderr, "worker %d: %s: %v\n", os.Getpid(), e.Message, e.Err)
		}
	})))
}
