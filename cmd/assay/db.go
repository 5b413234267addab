package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/open/opendb"
)

// storeOpener opens the store that --db names, and gives the function that closes it.
type storeOpener func() (assay.Store, func() error, error)

// with keeps the store open for the time of work.
func (open storeOpener) with(work func(assay.Store) error) error {
	store, closeStore, err := open()
	if err != nil {
		return err
	}
	return errors.Join(work(store), closeStore())
}

// dbFlag adds --db to cmd and its subcommands. A missing store is created.
func dbFlag(cmd *cobra.Command) storeOpener {
	return addDBFlag(cmd, true)
}

// existingDBFlag is dbFlag for commands that inspect a store, where a mistyped
// path must not read as an empty one.
func existingDBFlag(cmd *cobra.Command) storeOpener {
	return addDBFlag(cmd, false)
}

func addDBFlag(cmd *cobra.Command, create bool) storeOpener {
	db := cmd.PersistentFlags().String("db", "assay.db", "the store: a SQLite `path` or a PostgreSQL URL")
	return func() (assay.Store, func() error, error) {
		if _, err := os.Stat(*db); !create && opendb.IsFile(*db) && errors.Is(err, fs.ErrNotExist) {
			return nil, nil, fmt.Errorf("there is no database at %s; name one with --db", *db)
		}
		return opendb.Store(cmd.Root().Context(), *db)
	}
}
