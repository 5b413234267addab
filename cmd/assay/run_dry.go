package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/adapter/open/opendb"
)

// dryKinds are the records that an estimate compares the sites with.
const dryKinds = "catalog.category catalog.prompt catalog.source catalog.profile"

// dryStore makes open give a copy in memory, so that a dry run can import its
// category and list and leave the database as it is.
func dryStore(cmd *cobra.Command, open storeOpener) storeOpener {
	return func() (assay.Store, func() error, error) {
		scratch, done := memory.NewStore(), func() error { return nil }
		if db := cmd.Flag("db").Value.String(); opendb.IsFile(db) && !isFile(db) {
			return scratch, done, nil
		}
		err := open.with(func(store assay.Store) error { return copyRecords(cmd.Context(), store, scratch) })
		return scratch, done, err
	}
}

func copyRecords(ctx context.Context, from, to assay.Store) error {
	for kind := range strings.FieldsSeq(dryKinds) {
		for rec, err := range from.List(ctx, assay.Query{Kind: kind, ByKey: true}) {
			if err == nil {
				err = to.Commit(ctx, assay.Write{Record: rec})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
