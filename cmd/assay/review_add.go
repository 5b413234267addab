package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay/assay"
	"github.com/assay/assay/review"
)

// reviewAdd holds the flags of "assay review add".
type reviewAdd struct {
	extractCommand
	review review.Options
}

func newReviewAdd() *cobra.Command {
	var c reviewAdd
	cmd := &cobra.Command{
		Use:   "add (--fields FILE | --schema FILE) --model SPEC... FILE...",
		Short: "Extract files, and keep the doubtful ones for people",
		Long: `Extract each file once, and store it under its path as the key. A file that is known already
costs no call. One that fails does not stop the others. The flags are those of "assay extract".`,
		Example: "  assay review add --db inbox.db --fields invoice.yaml --model ollama:qwen3 inbox/*.pdf",
		Args:    cobra.MinimumNArgs(1),
	}
	openStore, name := dbFlag(cmd), reviewNameFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		extractor, err := c.build(cmd)
		if err != nil {
			return err
		}
		store, closeStore, err := openStore()
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, closeStore()) }()
		queue, err := review.New(store, *name, extractor, nil, &c.review)
		if err != nil {
			return usagef("%w", err)
		}
		return c.addAll(cmd, queue, paths)
	}
	c.registerAll(cmd)
	flags := cmd.Flags()
	flags.Lookup("json").Usage = "print each item as a line of JSON"
	flags.Lookup("partial").Usage = "always so here: what could not be extracted goes to review"
	flags.Lookup("timeout").Usage = "time limit for each file, in place of each call's"
	flags.Float64Var(&c.review.Audit, "audit", 0, "`SHARE` of the documents, from 0 to 1, to check in every field")
	flags.Float64Var(&c.review.Precision, "precision", 0.95, "the precision that the audits are to certify")
	return cmd
}

func (c *reviewAdd) addAll(cmd *cobra.Command, queue *review.Queue[json.RawMessage], paths []string) error {
	ctx, failed := cmd.Context(), 0
	for _, path := range paths {
		item, err := c.add(ctx, cmd, queue, path)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			failed++
			notef(cmd, "%q: %v", path, err)
		case c.asJSON:
			if err := printLine(cmd, item); err != nil {
				return err
			}
		default:
			noteItem(cmd, item)
		}
	}
	quality, err := queue.CheckAudits(ctx)
	switch {
	case quality.Contradicted:
		notef(cmd, "warning: audits refute the certified precision of %.4g%%", 100*quality.Certified)
	case quality.Enough:
		notef(cmd, `There are enough audits to certify: give "assay review export --labels" to "assay calibrate".`)
	}
	if failed > 0 {
		err = errors.Join(err, fmt.Errorf("%d of %d files were not added", failed, len(paths)))
	}
	return err
}

func (c *reviewAdd) add(
	ctx context.Context, cmd *cobra.Command, queue *review.Queue[json.RawMessage], path string,
) (review.Item, error) {
	if c.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.timeout)
		defer cancel()
	}
	var file *assay.File
	switch {
	case path == "-":
		return review.Item{}, errors.New("standard input has no path to be stored under")
	case !strings.Contains(path, "://"):
		data, err := readFileAtMost(path, maxFileBytes)
		if err != nil {
			return review.Item{}, err
		}
		file = &assay.File{Name: path, Data: data}
	}
	// Reading a scan takes long, so a known file is not read again.
	known, err := queue.Get(ctx, path)
	same := file == nil || known.FileSum == fmt.Sprintf("%x", sha256.Sum256(file.Data))
	if err == nil && same && !known.Incomplete {
		return known, nil
	}
	defer cmd.SetContext(cmd.Context())
	cmd.SetContext(ctx)
	doc, err := loadExtractInput(cmd, path, &c.crawl, c.opts.MaxChars)
	if err == nil {
		err = c.admit(cmd, doc)
	}
	if err != nil {
		return review.Item{}, err
	}
	return queue.Add(ctx, path, doc, file)
}
