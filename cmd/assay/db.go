package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/dsn"
)

// dbFlag adds --db to cmd and its subcommands. The function that it returns
// opens that store, creating it if need be, and gives the function that closes it.
func dbFlag(cmd *cobra.Command) func() (assay.Store, func() error, error) {
	return addDBFlag(cmd, true)
}

// existingDBFlag is dbFlag for commands that inspect a store, where a mistyped
// path must not read as an empty one.
func existingDBFlag(cmd *cobra.Command) func() (assay.Store, func() error, error) {
	return addDBFlag(cmd, false)
}

func addDBFlag(cmd *cobra.Command, create bool) func() (assay.Store, func() error, error) {
	db := cmd.PersistentFlags().String("db", "assay.db", "the store: a SQLite `path` or a PostgreSQL URL")
	return func() (assay.Store, func() error, error) {
		if _, err := os.Stat(*db); !create && dsn.IsFile(*db) && errors.Is(err, fs.ErrNotExist) {
			return nil, nil, fmt.Errorf("there is no database at %s; name one with --db", *db)
		}
		return dsn.OpenStore(cmd.Root().Context(), *db)
	}
}
