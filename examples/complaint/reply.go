package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
)

// Understanding is what the complaint is about.
type Understanding struct {
	Problem string `json:"problem" jsonschema:"maxLength=200"`
	Wish    string `json:"wish" jsonschema:"maxLength=200"`
}

// Plan is what the reply should say.
type Plan struct {
	Points []string `json:"points" jsonschema:"minItems=1,maxItems=3"`
}

// Letter is the text of the reply.
type Letter struct {
	Reply string `json:"reply" jsonschema:"minLength=40,maxLength=600"`
}

// replier answers a complaint. Its stages pass on notes: the message, followed
// by what each stage has added.
type replier struct {
	understanding *extract.Extractor[Understanding]
	plans         *extract.Extractor[Plan]
	letters       *extract.Extractor[Letter]
	verdicts      *extract.Extractor[extract.Verdict]
}

func newReplier(model assay.Provider) (handler, error) {
	var r replier
	var errs [4]error
	opts := &extract.Options{MaxTokens: 1000}
	r.understanding, errs[0] = extract.New[Understanding](model, opts)
	r.plans, errs[1] = extract.New[Plan](model, opts)
	r.letters, errs[2] = extract.New[Letter](model, opts)
	r.verdicts, errs[3] = extract.New[extract.Verdict](model, opts)

	planned := assay.Then(assay.Named("understand", 0, r.understand), assay.Named("plan", 0, r.plan))
	written := assay.Then(planned, extract.Refine(3, r.write, r.verify))
	return assay.Then(written, format), errors.Join(errs[:]...)
}

func (r *replier) understand(ctx context.Context, c extract.Case[string]) (string, error) {
	res, err := r.understanding.AskAbout(ctx, c.Input, "What is the customer's problem, and what do they wish for?")
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Customer: %s\nProblem: %s\nWish: %s", c.Input, res.Value.Problem, res.Value.Wish), nil
}

func (r *replier) plan(ctx context.Context, notes string) (string, error) {
	const task = "You work for the shop. List up to three short points that your reply should make."
	res, err := r.plans.AskAbout(ctx, notes, task)
	if err != nil {
		return "", err
	}
	return notes + "\nPlan: " + strings.Join(res.Value.Points, "; "), nil
}

func (r *replier) write(ctx context.Context, notes string, rejected *extract.Draft[string]) (string, error) {
	task := "You work for the shop. Write a polite reply of three sentences to the customer, in their language: " +
		"apologise, and say what we will do."
	if rejected != nil {
		notes += "\nRejected draft: " + rejected.Value + "\nIts faults: " + strings.Join(rejected.Verdict.Issues, "; ")
		task += " Avoid the faults of the rejected draft."
	}
	res, err := r.letters.AskAbout(ctx, notes, task)
	if err != nil {
		return "", err
	}
	return res.Value.Reply, nil
}

func (r *replier) verify(ctx context.Context, notes, reply string) (extract.Verdict, error) {
	const question = "Is our reply polite, and does it deal with the problem without inventing facts?"
	res, err := r.verdicts.AskAbout(ctx, notes+"\nOur reply: "+reply, question)
	if err != nil {
		return extract.Verdict{}, err
	}
	return res.Value, nil
}

func format(_ context.Context, d extract.Draft[string]) (string, error) {
	status := fmt.Sprintf("Draft %d passed the check with a score of %.2f.", d.Round, d.Verdict.Score)
	if !d.Verdict.Passed {
		status = "No draft passed the check, so a person must read this one. Issues: " +
			strings.Join(d.Verdict.Issues, "; ")
	}
	return fmt.Sprintf("%s\n\n%s\n\nCustomer service", status, strings.TrimSpace(d.Value)), nil
}
