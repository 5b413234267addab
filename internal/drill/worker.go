package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
)

// worker is a process of its own that works for a drill. Its standard input brings
// its spec, and closes when the drill dies.
type worker struct {
	*exec.Cmd
	stdin io.WriteCloser
	out   bytes.Buffer
}

func startWorker(name string, spec any) (*worker, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	w := &worker{Cmd: exec.Command(self, name)}
	w.Stdout, w.Stderr = &w.out, os.Stderr
	if w.stdin, err = w.StdinPipe(); err == nil {
		err = w.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("starting a worker: %w", err)
	}
	return w, json.NewEncoder(w.stdin).Encode(spec)
}

// kill does nothing to a worker that has ended, or was never started.
func (w *worker) kill() {
	if w != nil {
		_ = w.Process.Kill()
		_ = w.Wait() // It reports the kill.
	}
}

// asWorker returns the subcommand of a worker, whose context ends with its standard input.
func asWorker[Spec any](work func(Spec, context.Context) error) drill {
	return drill{run: func(ctx context.Context, _ []string, _ io.Writer) error {
		var spec Spec
		if err := json.NewDecoder(os.Stdin).Decode(&spec); err != nil {
			return fmt.Errorf("only a drill starts this: %w", err)
		}
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin)
			stop()
		}()
		return work(spec, ctx)
	}}
}
