// Complaint routes a customer's message, and drafts a checked reply to a complaint.
//
//	go run ./examples/complaint [MESSAGE]
//
// It needs a model in ASSAY_MODELS. Without a message it uses an invented one.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/open"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/extract"
)

const sample = "I want to complain about order 4711. " +
	"The coffee grinder arrived two weeks late and its lid is cracked. Please send me a new one."

var classes = []extract.Class{
	{Name: "complaint", Description: "the customer is unhappy and wants a problem fixed"},
	{Name: "question", Description: "the customer asks for information"},
	{Name: "feedback", Description: "praise or a suggestion"},
	{Name: "spam", Description: "advertising or nonsense"},
	{Name: "urgent", Description: "injury, danger or a legal threat"},
}

type handler = assay.Stage[extract.Case[string], string]

func say(text string) handler {
	return func(context.Context, extract.Case[string]) (string, error) { return text, nil }
}

func run(ctx context.Context, model assay.Provider, message string, out io.Writer) error {
	classifier, err := extract.NewClassifier(model, classes, nil)
	if err != nil {
		return err
	}
	reply, err := newReplier(model)
	if err != nil {
		return err
	}
	route, err := extract.Route(classifier.Classify, extract.Routes[string, string]{
		Handlers: map[string]handler{
			"complaint": reply,
			"question":  say("Passed to the help desk."),
			"feedback":  say("Filed for the product team."),
			"spam":      say("Moved to the spam folder."),
			"urgent":    say("Passed to a person at once."),
		},
		Unknown: say("Passed to a person: no class fits."),
		Unsure:  say("Passed to a person: the model is not sure."),
		// A real message that is taken for spam is lost, so that class is checked twice.
		HighStakes: []string{"spam"},
		Verify:     classifier.Classify,
	})
	if err != nil {
		return err
	}
	res, err := route(ctx, message)
	if err != nil {
		return err
	}
	c := res.Classification
	_, err = fmt.Fprintf(out, "Message: %s\nClass:   %s (confidence %.2f, by %s)\nReason:  %s\n\n%s\n",
		message, cmp.Or(c.Class, "none"), c.Confidence, c.Origin.Model, c.Reason, res.Value)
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
	return run(ctx, model, cmp.Or(strings.Join(os.Args[1:], " "), sample), os.Stdout)
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := start(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "complaint:", err)
		os.Exit(1)
	}
}
