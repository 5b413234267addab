package testenv

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// Released holds what the product offers, such as its flags, to the list in a
// file, one on each line. Nothing may go, and what is new must be added.
func Released(t testing.TB, file string, offered []string) {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	released := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	without := func(all, some []string) string {
		inSome := func(s string) bool { return slices.Contains(some, s) }
		return strings.Join(slices.DeleteFunc(slices.Sorted(slices.Values(all)), inSome), "\n")
	}
	if gone := without(released, offered); gone != "" {
		t.Errorf("these are released, and must keep working:\n%s", gone)
	}
	if added := without(offered, released); added != "" {
		t.Errorf("add these to %s:\n%s", file, added)
	}
}
