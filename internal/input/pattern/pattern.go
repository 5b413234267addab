// Package pattern checks names against regular expressions that are quick to compile.
package pattern

import (
	"regexp"
	"unicode/utf8"
)

// Short returns a test for texts that match expr and have at most so many
// characters. A count inside the expression, as in \pL{1,64}, would copy
// Unicode's tables that often, and cost every program milliseconds at its start.
func Short(expr string, characters int) func(string) bool {
	re := regexp.MustCompile(expr)
	return func(text string) bool { return utf8.RuneCountInString(text) <= characters && re.MatchString(text) }
}
