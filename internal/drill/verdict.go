package main

import (
	"fmt"
	"io"
)

// verdict prints a drill's checks and remembers whether all of them held.
type verdict struct {
	out    io.Writer
	missed int
}

// printf prints a figure that is not checked.
func (v *verdict) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(v.out, format+"\n", args...)
}

// check prints a figure, marked by whether it meets its target.
func (v *verdict) check(ok bool, format string, args ...any) {
	mark := "ok    "
	if !ok {
		mark = "MISSED"
		v.missed++
	}
	v.printf(mark+" "+format, args...)
}

// err returns an error if any check was missed.
func (v *verdict) err() error {
	if v.missed > 0 {
		return fmt.Errorf("missed %d of its targets", v.missed)
	}
	return nil
}
