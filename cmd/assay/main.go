// Command assay turns websites and documents into typed, checked values, and
// operates the catalog, dead letters and workflows. Run "assay --help".
//
// Results go to standard output, progress and reasons to standard error. The
// exit status is 0 for success, 1 for failure and 2 for misuse.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second interrupt ends the process at once.
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// commands holds the constructor of each subcommand; its file registers it.
var commands []func() *cobra.Command

func register(newCommand ...func() *cobra.Command) { commands = append(commands, newCommand...) }

// run runs the command line and returns its exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	out, notes := newTerminal(stdout), newTerminal(stderr)
	defer out.Close()
	defer notes.Close()
	stdout, stderr = out, notes
	root := &cobra.Command{
		Use:           "assay",
		Short:         "Turn websites and documents into typed, checked values",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	for _, newCommand := range commands {
		root.AddCommand(newCommand())
	}
	started := false
	markStart(root, &started)
	root.SetArgs(append([]string{}, args...))
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	_, _ = fmt.Fprintln(stderr, "assay:", err)
	if _, misuse := errors.AsType[usageError](err); misuse || !started {
		_, _ = fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
		return 2
	}
	return 1
}

// markStart makes every command set started when it begins its work: an error
// before that point is about flags or arguments. A bare group is misuse.
func markStart(cmd *cobra.Command, started *bool) {
	work := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		*started = true
		switch {
		case work != nil:
			return work(cmd, args)
		case len(args) > 0:
			return usagef("unknown command %q", args[0])
		}
		return usagef("a command is missing\n%s", cmd.UsageString())
	}
	for _, sub := range cmd.Commands() {
		markStart(sub, started)
	}
}

// usageError is misuse of the command line, which exits with status 2.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }
