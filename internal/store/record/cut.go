package record

import (
	"fmt"
	"strings"

	"github.com/assay/assay"
)

const (
	maxText   = 16 << 10
	maxCauses = 64
)

// CutText returns the text of an error at a size that is always fit to store. A
// longer one keeps its start and its end.
func CutText(text string) string {
	if len(text) <= maxText {
		return text
	}
	const head, tail = maxText / 2, maxText / 4
	return strings.ToValidUTF8(
		fmt.Sprintf("%s … (%d bytes cut) … %s", text[:head], len(text)-head-tail, text[len(text)-tail:]), "")
}

// CutError is [assay.Wrap] with every text cut by [CutText], and a bounded number of causes.
func CutError(err error) *assay.Error {
	left := maxCauses
	return cutError(err, &left)
}

func cutError(err error, left *int) *assay.Error {
	e := assay.Wrap(err)
	if e.Stage = CutText(e.Stage); e.Err != nil {
		if text := e.Err.Error(); len(text) > maxText {
			e.Err = &cut{CutText(text), e.Err}
		}
	}
	causes := e.Causes
	e.Causes = nil
	for _, c := range causes {
		if *left--; *left >= 0 && c != nil {
			e.Causes = append(e.Causes, cutError(c, left))
		}
	}
	return e
}

type cut struct {
	text  string
	cause error
}

func (c *cut) Error() string { return c.text }
func (c *cut) Unwrap() error { return c.cause }
