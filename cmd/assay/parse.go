package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/input/textenc"
	"github.com/assay/assay/internal/reply/jsoncheck"
	"github.com/assay/assay/validate"
)

func init() { register(newParseCommand) }

func newParseCommand() *cobra.Command {
	var schemaFile string
	var limits validate.Limits
	cmd := &cobra.Command{
		Use:   "parse --schema FILE [FILE]",
		Short: "Repair a model's reply and check it against a JSON Schema",
		Long: "Parse prints the JSON value in a model's reply, and lists its repairs on standard error.\n" +
			"A reply that is cut off, has two readings or fails the schema is refused with status 1.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if limits.MaxBytes < 1 || limits.MaxDepth < 1 {
				return usagef("--max-bytes and --max-depth must be above 0")
			}
			data, err := readDefinition(schemaFile)
			if err != nil {
				return err
			}
			schema, err := validate.Compile(data)
			if err != nil {
				return fmt.Errorf("%s: %w", schemaFile, err)
			}
			if schema, err = schema.WithLimits(limits); err != nil {
				return usagef("--max-depth: %w", err)
			}
			text, err := readReply(cmd, args, limits.MaxBytes)
			if err != nil {
				return err
			}
			value, repairs, err := extract.Parse(text, schema)
			if err != nil {
				return err
			}
			for _, r := range repairs {
				notef(cmd, "repaired: %s", strings.TrimSpace(r.Kind+" "+r.Path))
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", value)
			return err
		},
	}
	cmd.Flags().StringVar(&schemaFile, "schema", "", "the JSON Schema `FILE` that the value must satisfy")
	cmd.Flags().IntVar(&limits.MaxBytes, "max-bytes", jsoncheck.MaxBytes, "size limit of the reply")
	cmd.Flags().IntVar(&limits.MaxDepth, "max-depth", jsoncheck.MaxDepth, "how deep the reply's values may nest")
	_ = cmd.MarkFlagRequired("schema") // It fails only for an unknown flag.
	return cmd
}

func readReply(cmd *cobra.Command, args []string, maxBytes int) (string, error) {
	in, err := openInput(cmd, args)
	if err != nil {
		return "", err
	}
	defer in.Close()
	data, err := readAtMost(in, maxBytes)
	if err != nil {
		return "", fmt.Errorf("the reply: %w", err)
	}
	return textenc.Decode(data)
}
