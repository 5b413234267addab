package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/input/textenc"
)

func init() { register(newAskCommand) }

const maxPrompt = 16 << 20

func newAskCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ask --model SPEC... [--stream] [PROMPT]",
		Short: "Ask a model, or a chain of them, and print the reply",
		Long: `Ask a model, or a chain of them, and print the reply.

Without PROMPT, or with "-", the prompt is read from standard input. A stream falls
back to the next model only before its first piece. If it breaks later, the text so
far stays printed and the exit status is 1.`,
		Args: cobra.MaximumNArgs(1),
	}
	var f extractFlags
	var req assay.Request
	flags := cmd.Flags()
	flags.StringArrayVar(&f.models, "model", nil,
		"`SPEC` of a model; repeat it for a fallback chain (default $ASSAY_MODELS)")
	stream := flags.Bool("stream", false, "print the reply while the model writes it")
	flags.StringVar(&req.System, "system", "", "instructions for the model")
	flags.IntVar(&req.MaxTokens, "max-tokens", 0, "cap on the reply (default the model's)")
	flags.IntVar(&f.opts.Attempts, "attempts", 0, "calls to each model (default the chain's)")
	flags.DurationVar(&f.timeout, "timeout", 0,
		"time for a reply, or with --stream for each piece (default the model's)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		f.models = modelSpecs(f.models)
		if len(f.models) == 0 {
			return usagef("name a model with --model or ASSAY_MODELS, such as ollama:qwen3")
		} else if req.MaxTokens < 0 || f.opts.Attempts < 0 || f.timeout < 0 {
			return usagef("--max-tokens, --attempts and --timeout cannot be negative")
		}
		var models assay.Provider
		models, err := f.chain(f.models...)
		if err != nil {
			return err
		}
		prompt, err := readPrompt(cmd, args)
		if err != nil {
			return err
		}
		if req.Messages = []assay.Message{{Text: prompt}}; !*stream {
			models = assay.ProviderFunc(models.Generate)
		}
		return printReply(cmd.Context(), cmd, models, &req)
	}
	return cmd
}

func readPrompt(cmd *cobra.Command, args []string) (prompt string, err error) {
	if len(args) == 1 && args[0] != "-" {
		prompt = args[0]
	} else if data, err := readAtMost(cmd.InOrStdin(), maxPrompt); err != nil {
		return "", fmt.Errorf("the prompt: %w", err)
	} else if prompt, err = textenc.Decode(data); err != nil {
		return "", fmt.Errorf("the prompt: %w", err)
	}
	if strings.TrimSpace(prompt) == "" {
		return "", usagef("the prompt is empty")
	}
	return prompt, nil
}

func printReply(ctx context.Context, cmd *cobra.Command, model assay.Provider, req *assay.Request) error {
	out, last := cmd.OutOrStdout(), ""
	defer func() {
		if last != "" && !strings.HasSuffix(last, "\n") {
			_, _ = fmt.Fprintln(out)
		}
	}()
	for piece, err := range assay.Stream(ctx, model, req) {
		switch {
		case err != nil && last != "":
			return fmt.Errorf("the reply is incomplete: %w", err)
		case err != nil:
			return err
		case piece.Response == nil:
			if _, err := io.WriteString(out, piece.Text); err != nil {
				return err
			}
			last = piece.Text
		case piece.Response.Origin.Degraded:
			notef(cmd, "A fallback answered: %s.", piece.Response.Origin.Model)
		}
	}
	return nil
}
