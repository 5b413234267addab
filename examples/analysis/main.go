// Analysis reads a document of any length and writes a checked report on it.
//
//	go run ./examples/analysis [FILE]
//
// It needs a model in ASSAY_MODELS. Without a file it uses an invented text.
package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/open"
	"github.com/assay/assay/chain"
)

//go:embed sample.md
var sample string

func run(ctx context.Context, model assay.Provider, input io.Reader, out, warnings io.Writer) error {
	analyse, err := newAnalysis(model)
	if err != nil {
		return err
	}
	res, err := analyse(ctx, input)
	if err != nil {
		return err
	}
	if !res.Quality.Passed {
		_, _ = fmt.Fprintln(warnings,
			"warning: the report failed its quality check; its score and issues are at its end")
	}
	_, err = fmt.Fprintf(out, "%s## Quality\n\nScore %.2f, passed: %t\n%s",
		res.Report.markdown(), res.Quality.Score, res.Quality.Passed, bullets(res.Quality.Issues))
	return err
}

func start(ctx context.Context) error {
	models, err := open.Models(os.Getenv("ASSAY_MODELS"), os.Getenv)
	if err != nil {
		return fmt.Errorf("ASSAY_MODELS: %w", err)
	}
	if len(models) == 0 {
		return errors.New("set ASSAY_MODELS to, say, openai:MODEL, or to what scripts/local-model prints")
	}
	model, err := chain.Providers(models, nil)
	if err != nil {
		return err
	}
	if len(os.Args) < 2 {
		return run(ctx, model, strings.NewReader(sample), os.Stdout, os.Stderr)
	}
	file, err := os.Open(os.Args[1])
	if err != nil {
		return err
	}
	defer file.Close()
	return run(ctx, model, file, os.Stdout, os.Stderr)
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := start(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "analysis:", err)
		os.Exit(1)
	}
}
