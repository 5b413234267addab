// Command drill measures the library's promises under faults and on real data.
// Each drill prints its figures and exits 1 if one falls short.
//
//	go run ./internal/drill NAME [flags]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
)

// drill is one subcommand. One without a summary is a helper process of another.
type drill struct {
	summary string
	run     func(ctx context.Context, args []string, out io.Writer) error
}

// drills holds every drill by name; its file registers it.
var drills = map[string]drill{}

func main() {
	if len(os.Args) < 2 || drills[os.Args[1]].run == nil {
		fmt.Fprintln(os.Stderr, "usage: drill NAME [flags]")
		for _, name := range slices.Sorted(maps.Keys(drills)) {
			if summary := drills[name].summary; summary != "" {
				fmt.Fprintf(os.Stderr, "  %-10s %s\n", name, summary)
			}
		}
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := drills[os.Args[1]].run(ctx, os.Args[2:], os.Stdout)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "drill:", err)
		os.Exit(1)
	}
}

// startHelper runs a subcommand in a process of its own. The process's standard
// input closes when the drill dies.
func startHelper(ctx context.Context, out io.Writer, args ...string) (*exec.Cmd, io.WriteCloser, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, nil, err
	}
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Stdout, cmd.Stderr = out, os.Stderr
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, nil, fmt.Errorf("starting a worker: %w", err)
	}
	return cmd, stdin, nil
}
