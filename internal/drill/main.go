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
