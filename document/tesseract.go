package document

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/assay/assay"
	"github.com/assay/assay/document/internal/picture"
)

// Tesseract is an [OCR] that runs the program tesseract, version 4 or later. It
// reads pages that are turned or askew. The zero value works.
type Tesseract struct {
	// Program is a path, or a name in PATH. Empty means "tesseract".
	Program string
	// Languages are joined by "+". Empty means "deu+eng".
	Languages string
}

// Recognize lets the program find the page's turn and columns. That overlooks the
// lone figures of a table, and with several languages it drops umlauts. So unless
// the page is plainly prose in another language than German, it is read a second
// time, and the better reading is completed from the other. A table in a grid may be lost
// whole, so such a page is read once more without its rules. The program ends when ctx does.
func (t Tesseract) Recognize(ctx context.Context, page assay.Image) (*Recognition, error) {
	const automatic, oneBlock = "1", "6"
	// The program would take anything but a picture for a list of files to read.
	if format := Format(page.Data); format != "png" && format != "jpeg" {
		return nil, assay.Errorf(assay.KindInvalidInput, "tesseract is given PNG or JPEG only")
	}
	t.Languages = cmp.Or(t.Languages, "deu+eng")
	first, err := t.run(ctx, page, automatic)
	if err != nil {
		return nil, err
	}
	again, mode := t, oneBlock
	if slices.Contains(strings.Split(t.Languages, "+"), "deu") && isGerman(first) {
		again.Languages = "deu"
	}
	if isProse(first) {
		mode = automatic
	}
	best := first
	if mode != automatic || again != t {
		second, err := again.run(ctx, page, mode)
		if err != nil {
			return nil, err
		}
		if mode == oneBlock && score(second) > score(first) {
			first, second = second, first
		}
		best = complete(first, second)
	}
	plain := picture.WithoutGrid(page.Data)
	if plain == nil {
		return best, nil
	}
	third, err := again.run(ctx, assay.Image{MediaType: "image/png", Data: plain}, mode)
	if err != nil {
		return nil, err
	}
	if score(third) > 1.05*score(best) { // Erasing may also harm letters, so it must clearly help.
		best, third = third, best
	}
	return complete(best, third), nil
}

var withoutUmlauts = strings.NewReplacer("ä", "a", "ö", "o", "ü", "u", "Ä", "A", "Ö", "O", "Ü", "U", "ß", "B")

// complete adds to best the words that only the other reading is sure of, and its umlauts.
func complete(best, other *Recognition) *Recognition {
	var known []*Word
	for _, line := range best.Lines {
		for i := range line {
			known = append(known, &line[i])
		}
	}
	for _, line := range other.Lines {
		var added []Word
		for _, w := range line {
			i := slices.IndexFunc(known, func(k *Word) bool {
				return w.X0 < k.X1 && k.X0 < w.X1 && w.Y0 < k.Y1 && k.Y0 < w.Y1
			})
			switch {
			case w.Confidence < sure:
			case i < 0 && strings.ContainsFunc(w.Text, isAlphanumeric):
				added = append(added, w)
			case i >= 0 && known[i].Text != w.Text && known[i].Text == withoutUmlauts.Replace(w.Text):
				*known[i] = w
			}
		}
		best.Lines = append(best.Lines, added)
	}
	return best
}

// isGerman reports whether a reading has more of the commonest German words than of the English ones.
func isGerman(read *Recognition) bool {
	lead := 0
	for _, w := range slices.Concat(read.Lines...) {
		switch strings.ToLower(strings.TrimRight(w.Text, ":.,")) {
		case "der", "die", "das", "und", "für", "von", "mit", "sie", "wir", "rechnung", "summe", "datum", "mwst":
			lead++
		case "the", "and", "of", "for", "to", "with", "you", "invoice", "date":
			lead--
		}
	}
	return lead > 0
}

// sure is the confidence from which a word is taken to be read right.
const sure = 0.8

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// isProse reports whether most words of a reading are sure, and few have digits.
func isProse(read *Recognition) bool {
	words, unsure, figures := slices.Concat(read.Lines...), 0, 0
	for _, w := range words {
		if w.Confidence < sure {
			unsure++
		}
		if strings.ContainsFunc(w.Text, unicode.IsDigit) {
			figures++
		}
	}
	return len(words) >= 40 && 4*unsure < len(words) && 10*figures < len(words)
}

// score counts the letters that are likely to be right, less the others.
func score(read *Recognition) (total float64) {
	for _, w := range slices.Concat(read.Lines...) {
		total += float64(utf8.RuneCountInString(w.Text)) * (w.Confidence - 0.6)
	}
	return total
}

var missingLanguage = regexp.MustCompile(`Failed loading language '(.*)'`)

func (t Tesseract) run(ctx context.Context, page assay.Image, mode string) (*Recognition, error) {
	cmd := exec.CommandContext(ctx, cmp.Or(t.Program, "tesseract"), "stdin", "stdout",
		"-l", t.Languages, "--psm", mode, "-c", "tessedit_create_tsv=1")
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = bytes.NewReader(page.Data), &stderr, time.Second
	cmd.Env = append(cmd.Environ(), "OMP_THREAD_LIMIT=1") // Its threads make it slower on a busy machine.
	out, err := cmd.Output()
	missing := missingLanguage.FindSubmatch(stderr.Bytes())
	switch {
	case ctx.Err() != nil:
		return nil, assay.Wrap(ctx.Err())
	case errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("it needs OCR, and tesseract is not installed (%w)", err)
	case missing != nil && string(missing[1]) != "osd":
		return nil, fmt.Errorf("tesseract lacks the language %q: install it, or name other languages", missing[1])
	case err != nil:
		said := strings.Split(strings.TrimSpace(stderr.String()), "\n")
		return nil, fmt.Errorf("tesseract failed: %w: %s", err, said[len(said)-1])
	}
	return parseTSV(string(out)), nil
}

// parseTSV reads the program's table, whose rows are a page, and then its lines, each followed by its words.
func parseTSV(tsv string) *Recognition {
	const page, line, word = "1", "4", "5"
	read := &Recognition{}
	var width, height float64
	for row := range strings.Lines(tsv) {
		cells := strings.Split(row, "\t")
		if len(cells) < 12 {
			continue
		}
		var n [5]float64 // left, top, width, height, confidence
		for i := range n {
			n[i], _ = strconv.ParseFloat(cells[6+i], 64)
		}
		switch text := strings.TrimSpace(cells[11]); {
		case cells[0] == page:
			width, height = n[2], n[3]
		case cells[0] == line:
			read.Lines = append(read.Lines, nil)
		case cells[0] == word && text != "" && text != "|" && len(read.Lines) > 0: // A lone bar is a table's rule.
			last := &read.Lines[len(read.Lines)-1]
			*last = append(*last, Word{
				text, n[0] / width, n[1] / height, (n[0] + n[2]) / width, (n[1] + n[3]) / height, max(n[4], 1) / 100,
			})
		}
	}
	return read
}
