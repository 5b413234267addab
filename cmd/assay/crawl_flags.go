package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay/assay/crawl"
)

// addSelectorFlags adds --keep, --drop and --follow to cmd.
func addSelectorFlags(cmd *cobra.Command, s *crawl.Selectors) {
	addSelectorFlag(cmd, s, &s.Keep, "keep", "the part of a page to keep")
	addSelectorFlag(cmd, s, &s.Drop, "drop", "the parts of a page to leave out")
	addSelectorFlag(cmd, s, &s.Follow, "follow", "the links to follow")
}

// addSelectorFlag adds a flag for one member of s. Repeating it makes a list.
func addSelectorFlag(cmd *cobra.Command, s *crawl.Selectors, member *string, name, what string) {
	cmd.Flags().Func(name, "CSS `SELECTOR` of "+what, func(selector string) error {
		*member = strings.TrimPrefix(*member+", "+selector, ", ")
		return s.Validate()
	})
}
