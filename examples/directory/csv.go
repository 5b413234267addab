package main

import (
	"encoding/csv"
	"errors"
	"os"
	"strings"
)

// rowOf returns a person's row. Its last column names the fields that someone should check.
func rowOf(url string, res result) []string {
	if res == nil {
		return []string{"", "", "", "", url, "all"}
	}
	p := res.Value
	return []string{cell(&p.Name), cell(p.Role), cell(p.Email), cell(p.Phone), url, strings.Join(res.Review(), " ")}
}

// cell returns a value in a form that no spreadsheet takes for a formula.
func cell(value *string) string {
	switch {
	case value == nil:
		return ""
	case strings.IndexAny(*value, "=+-@\t\r") == 0:
		return "'" + *value
	}
	return *value
}

// writeCSV replaces the file at once, so that a kill leaves the old one or the new.
func writeCSV(path string, rows [][]string) error {
	file, err := os.Create(path + ".new")
	if err != nil {
		return err
	}
	rows = append([][]string{{"name", "role", "email", "phone", "url", "review"}}, rows...)
	if err := errors.Join(csv.NewWriter(file).WriteAll(rows), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
