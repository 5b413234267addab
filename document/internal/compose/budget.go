package compose

import (
	"errors"
	"fmt"
)

// The most bytes of text in a document, and the most cells with a value.
const (
	MaxText  = 32 << 20
	MaxCells = 1_000_000
)

// LargePicture is the share of a page from which a picture that is not read gets a warning: it may be a pasted scan.
const LargePicture = 0.2

// ErrCells is the error for a file past MaxCells.
var ErrCells = errors.New("it has more than a million cells")

// Budget is what a file and all its attachments may still use.
type Budget struct {
	// Text is in bytes, and negative once it is spent.
	Text int

	unpacked, maxUnpacked int64
	pages, maxPages       int
	cells                 int
}

// NewBudget returns a budget of so many unpacked bytes and pages.
func NewBudget(unpacked int64, pages int) *Budget {
	return &Budget{Text: MaxText, maxUnpacked: unpacked, maxPages: pages}
}

// Unpack takes n bytes from the budget.
func (b *Budget) Unpack(n int64) error {
	if n < 0 || n > b.maxUnpacked-b.unpacked {
		return fmt.Errorf("it unpacks to more than %d bytes (MaxUnpackedBytes)", b.maxUnpacked)
	}
	b.unpacked += n
	return nil
}

// AddPages takes n pages, slides or sheets from the budget.
func (b *Budget) AddPages(n int) error {
	if n > b.maxPages-b.pages {
		return fmt.Errorf("it has more than %d pages (MaxPages)", b.maxPages)
	}
	b.pages += n
	return nil
}

// AddCells takes n cells from the budget.
func (b *Budget) AddCells(n int) error {
	if b.cells += n; b.cells > MaxCells {
		return ErrCells
	}
	return nil
}

// ErrPassword is the cause of the error for an encrypted file.
var ErrPassword = errors.New("it is encrypted, and the password is missing or wrong")
