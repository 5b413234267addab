package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

func init() {
	drills["bench"] = drill{"time the library beside its peers ([PAGES_DIR])", drillBench}
}

// drillBench builds internal/bench, a module of its own, and runs it in the
// current folder, so that relative paths keep their meaning.
func drillBench(ctx context.Context, args []string, out io.Writer) error {
	const module = "github.com/assay/assay"
	root, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	if err != nil {
		return fmt.Errorf("bench needs Go, and must run inside the repository: %w", err)
	}
	dir, err := os.MkdirTemp("", "assay-drill-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	program := filepath.Join(dir, "bench.exe")
	build := exec.CommandContext(ctx, "go", "build", "-o", program, ".")
	build.Dir, build.Stderr = filepath.Join(strings.TrimSpace(string(root)), "internal", "bench"), os.Stderr
	if err := build.Run(); err != nil {
		return fmt.Errorf("building internal/bench: %w", err)
	}
	bench := exec.CommandContext(ctx, program, args...)
	bench.Stdout, bench.Stderr = out, os.Stderr
	bench.Cancel, bench.WaitDelay = func() error { return bench.Process.Signal(os.Interrupt) }, 30*time.Second
	if err := bench.Run(); err != nil {
		return errors.Join(ctx.Err(), fmt.Errorf("bench: %w", err))
	}
	return nil
}
