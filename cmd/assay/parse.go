package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/reply"
	"github.com/assay/assay/internal/textenc"
	"github.com/assay/assay/validate"
)

func init() { register(newParseCommand) }

func newParseCommand() *cobra.Command {
	var schemaFile string
	cmd := &cobra.Command{
		Use:   "parse --schema FILE [FILE]",
		Short: "Repair a model's reply and check it against a JSON Schema",
		Long: "Parse prints the JSON value in a model's reply, and lists its repairs on standard error.\n" +
			"A reply that is cut off, has two readings or fails the schema is refused with status 1.",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			data, err := os.ReadFile(schemaFile)
			if err != nil {
				return err
			}
			schema, err := validate.Compile(data)
			if err != nil {
				return fmt.Errorf("%s: %w", schemaFile, err)
			}
			text, err := readReply(cmd, args)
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
	_ = cmd.MarkFlagRequired("schema") // It fails only for an unknown flag.
	return cmd
}

func readReply(cmd *cobra.Command, args []string) (string, error) {
	in, err := openInput(cmd, args)
	if err != nil {
		return "", err
	}
	defer in.Close()
	data, err := io.ReadAll(io.LimitReader(in, reply.MaxBytes+1))
	if err != nil {
		return "", err
	}
	if len(data) > reply.MaxBytes {
		return "", fmt.Errorf("the reply is larger than %d bytes", reply.MaxBytes)
	}
	return textenc.Decode(data)
}
