package catalog

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/assay/assay/internal/input/table"
)

const maxURLBytes = 2000

// urlColumns are the headers of a column of addresses, the likeliest first.
var urlColumns = []string{
	"url", "urls", "website", "websites", "webseite", "webseiten", "homepage", "webadresse", "internetadresse",
	"source url", "website url", "web address", "link", "links", "web", "internet", "www",
}

var hostName = regexp.MustCompile(`^(localhost|([\pL\pN_-]+\.)+\pL[\pL\pN-]+\.?)$`)

// cleanURL returns an address as it is stored. One without a scheme means https.
func cleanURL(text string) (string, error) {
	text = strings.TrimFunc(norm.NFC.String(text), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("\u200b\ufeff<>\"'„“”", r)
	})
	if text == "" {
		return "", invalidf("the address is missing")
	}
	address := text
	if before, _, ok := strings.Cut(text, "://"); !ok || strings.ContainsAny(before, "/?") {
		address = "https://" + text
	}
	u, err := url.Parse(address)
	isWeb := err == nil && u.User == nil && (u.Scheme == "http" || u.Scheme == "https")
	if !isWeb || strings.ContainsFunc(text, unicode.IsSpace) {
		if strings.Contains(text, "@") { // It may hold a password.
			return "", invalidf("an address cannot hold a user name, and an email address is no website")
		}
		return "", invalidf("%.80q is not one http or https address", text)
	}
	if _, err := netip.ParseAddr(u.Hostname()); err != nil && !hostName.MatchString(u.Hostname()) {
		return "", invalidf("%.80q is not a web address", text)
	}
	u.Host = strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	u.Fragment, u.RawFragment, u.Path = "", "", cmp.Or(u.Path, "/")
	if address = u.String(); len(address) > maxURLBytes {
		return "", invalidf("the address is over the limit of %d bytes", maxURLBytes)
	}
	return address, nil
}

// withoutScheme returns a clean address without its scheme and last slash.
func withoutScheme(address string) string {
	_, rest, _ := strings.Cut(address, "://")
	return strings.TrimSuffix(rest, "/")
}

// sourceList is the addresses and the bad rows of a file.
type sourceList struct {
	urls     []string
	problems []ImportProblem
}

func (l *sourceList) add(line int, address string, err error) {
	if err == nil {
		l.urls = append(l.urls, address)
		return
	}
	message := cmp.Or(errors.Unwrap(err), err).Error()
	l.problems = append(l.problems, ImportProblem{line, strings.TrimPrefix(message, fmt.Sprintf("line %d ", line))})
}

// readSourceList reads CSV with a column of addresses, or else lines that each hold one.
func readSourceList(r io.Reader, limit int) (sourceList, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err == nil && len(data) > limit {
		err = invalidf("the list is over the limit of %d bytes", limit)
	}
	if err == nil {
		r, err = table.Text(bytes.NewReader(data))
	}
	if err == nil {
		data, err = io.ReadAll(r)
	}
	if err != nil {
		return sourceList{}, err
	}
	lines := strings.Split(string(data), "\n")
	names := urlColumns
	t, err := table.Read(bytes.NewReader(data), names...)
	if errors.Is(err, table.ErrNoHeader) {
		if names = longerHeader(lines); names != nil {
			t, err = table.Read(bytes.NewReader(data), names...)
		}
	}
	if errors.Is(err, table.ErrNoHeader) || (err == nil && isPlainList(t.Header)) {
		return readLines(lines), nil
	} else if err != nil {
		return sourceList{}, err
	}
	var list sourceList
	column := t.Column(names...)
	for row, err := range t.Rows() {
		if row.Line == 0 {
			return list, err
		}
		if len(row.Cells) > 0 && (strings.HasPrefix(row.Cells[0], "# ") || strings.HasPrefix(row.Cells[0], "```")) {
			continue
		}
		var address string
		if err == nil {
			address, err = cleanURL(row.Cell(column))
		}
		if joinedURLs.MatchString(row.Cell(column)) {
			err = invalidf("has several addresses: put each in a row of its own")
		}
		list.add(row.Line, address, err)
	}
	return list, nil
}

var urlHeader = regexp.MustCompile(`(?i)\b(url|link)\b|website|webseite|homepage`)

// longerHeader returns the one header that says more than a name of urlColumns,
// such as "Projekt-Website", in the line above the first address.
func longerHeader(lines []string) (names []string) {
	first := slices.IndexFunc(lines, func(line string) bool {
		return strings.Contains(line, "://") || strings.Contains(line, "www.")
	})
	comma := separatorOf(lines)
	if first < 1 || comma == 0 || !strings.ContainsRune(lines[first-1], comma) {
		return nil
	}
	for cell := range strings.SplitSeq(lines[first-1], string(comma)) {
		if urlHeader.MatchString(cell) && !strings.Contains(cell, ".") {
			names = append(names, strings.Trim(cell, "\" \r"))
		}
	}
	if len(names) != 1 {
		return nil
	}
	return names
}

// isPlainList reports whether a header is only a heading above lines, or is no
// header but a row with an address.
func isPlainList(header []string) bool {
	return len(header) == 1 || slices.ContainsFunc(header, func(cell string) bool {
		return strings.Contains(cell, "://")
	})
}

// readLines reads lines that hold an address, and perhaps other cells or words.
func readLines(lines []string) (list sourceList) {
	comma := separatorOf(lines)
	for i, line := range lines {
		line = strings.TrimSpace(line)
		if skipLine(line) {
			continue
		}
		line = strings.TrimSpace(listMarkup.ReplaceAllString(line, " $1 "))
		if strings.Contains(line, " ") { // The full stop ends a sentence.
			line = strings.TrimSuffix(line, ".")
		}
		cells := looseSeparator.Split(line, -1)
		if comma != 0 {
			r := csv.NewReader(strings.NewReader(line))
			r.Comma, r.LazyQuotes, r.TrimLeadingSpace = comma, true, comma != '\t'
			if record, err := r.Read(); err == nil {
				cells = record
			}
		}
		address, err := addressIn(line, cells)
		list.add(i+1, address, err)
	}
	return list
}

// listMarkup matches a bullet, or else an address in a Markdown link or in brackets.
var listMarkup = regexp.MustCompile(`^(?:[-*•]|\d+[.)])\s+|(?:\[[^\]]*\]|^|\s)\((https?://(?:[^\s()]|\([^\s()]*\))+)\)`)

// looseSeparator parts the words of a line. A comma or semicolon in the middle of
// a word belongs to it, since paths have them.
var looseSeparator = regexp.MustCompile(`[,;|]*(?:[\s\x{a0}]+|$)`)

func skipLine(line string) bool {
	word := strings.ToLower(strings.Trim(line, " \t\u00a0,;|\":-"))
	return word == "" || strings.HasPrefix(word, "```") || line[0] == '#' ||
		strings.HasPrefix(word, "sep=") || slices.Contains(urlColumns, word)
}

// separatorOf returns the separator that every line with an address has, or 0.
func separatorOf(lines []string) rune {
	for _, comma := range "\t;,|" {
		with, without := 0, 0
		for _, line := range lines {
			switch line = strings.TrimSpace(line); {
			case skipLine(line) || !strings.Contains(line, "."):
			case strings.ContainsRune(line, comma):
				with++
			case strings.Contains(line, "://"):
				without++
			}
		}
		if with > 1 && without == 0 {
			return comma
		}
	}
	return 0
}

// addressIn returns the one address among a line's cells. Beside other words, it
// needs a scheme or "www." to count.
func addressIn(line string, cells []string) (string, error) {
	var marked, bare []string
	for _, cell := range cells {
		address, err := cleanURL(cell)
		switch lower := strings.ToLower(cell); {
		case err != nil:
		case strings.Contains(lower, "://") || strings.HasPrefix(strings.TrimSpace(lower), "www."):
			marked = append(marked, address)
		default:
			bare = append(bare, address)
		}
	}
	switch {
	case len(marked) > 1, len(marked) == 0 && len(bare) > 1, len(marked) == 1 && joinedURLs.MatchString(marked[0]):
		return "", invalidf(`has several addresses: put each on a line of its own, or head their column "url"`)
	case len(marked) == 1:
		return marked[0], nil
	case len(bare) == 1 && (strings.ContainsAny(line, "\t;,|") || !strings.Contains(line, " ")):
		return bare[0], nil
	}
	split := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune("\t;,|", r) })
	if len(split) > 1 && !slices.Equal(split, cells) {
		return addressIn(line, split)
	}
	return cleanURL(line)
}

var joinedURLs = regexp.MustCompile(`[,;]\s*https?://`)
