package table

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"

	"github.com/assay/assay"
)

// Form is how a file holds its rows.
type Form int

// The forms, which are told apart by content.
const (
	Empty     Form = iota
	Plain          // CSV, or lines of text
	JSONLines      // objects, one after the other
	JSONArray
)

// File is a file of rows of which nothing is read yet. Read it once, with
// [File.Table] or [File.Items].
type File struct {
	Form Form
	row  *rowLimit
	text *bufio.Reader
}

// jsonArray tells an array from a first line such as "[1] TU Berlin".
var jsonArray = regexp.MustCompile(`^\[\s*(?:["{]|\]?$)`)

// Open finds the form of a file. It waits only for the first text, so as not to hold up a pipe.
func Open(r io.Reader) (*File, error) {
	text, err := Text(r)
	if err != nil {
		return nil, err
	}
	f := &File{row: &rowLimit{r: text}}
	f.text = bufio.NewReaderSize(f.row, headBytes)
	var head []byte
	for len(head) == 0 && err == nil {
		_, err = f.text.Peek(f.text.Buffered() + 1)
		head, _ = f.text.Peek(f.text.Buffered())
		head = bytes.TrimFunc(head, isBlank)
	}
	switch {
	case errors.Is(err, io.EOF):
		f.Form = Empty
	case err != nil && !errors.Is(err, bufio.ErrBufferFull):
		return nil, assay.Wrap(err)
	case jsonArray.Match(head):
		f.Form = JSONArray
	case bytes.HasPrefix(head, []byte("{")):
		f.Form = JSONLines
	default:
		f.Form = Plain
	}
	return f, nil
}

// Item is an element of a JSON array, or a line without its end.
type Item struct {
	Data []byte
	// Number counts the elements or the lines from 1.
	Number  int
	InArray bool
}

// Place names the item in a message.
func (i Item) Place() string {
	if i.InArray {
		return fmt.Sprint("item ", i.Number)
	}
	return fmt.Sprint("line ", i.Number)
}

// JSON returns Data without the blanks around it and a comma behind it.
func (i Item) JSON() []byte { return bytes.TrimSuffix(bytes.TrimFunc(i.Data, isBlank), []byte(",")) }

// Items yields the elements of an array, or else the lines, blank ones too. In
// JSON Lines, an object that is indented over several lines is one item. An
// error ends the listing.
func (f *File) Items() iter.Seq2[Item, error] {
	if f.Form == JSONArray {
		return f.elements
	}
	return f.lines
}

func (f *File) elements(yield func(Item, error) bool) {
	dec := json.NewDecoder(f.text)
	n := 1
	_, err := dec.Token()
	for ; err == nil && dec.More(); n++ {
		f.row.next()
		var raw json.RawMessage
		if err = dec.Decode(&raw); err != nil {
			break
		}
		if !yield(Item{raw, n, true}, nil) {
			return
		}
	}
	if err == nil {
		_, err = dec.Token()
	}
	if err == nil {
		if _, err = dec.Token(); errors.Is(err, io.EOF) {
			return
		}
		err = errors.New("more follows its closing bracket")
	}
	yield(Item{}, invalidf("the JSON array is cut off or broken at item %d: %w", n, err))
}

func (f *File) lines(yield func(Item, error) bool) {
	var item Item
	open := false // An indented object waits for its closing brace.
	for n := 1; ; n++ {
		line, err := f.text.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			yield(Item{}, fmt.Errorf("line %d: %w", n, err))
			return
		}
		if open {
			item.Data, open = append(item.Data, line...), !bytes.HasPrefix(line, []byte("}"))
		} else {
			item, open = Item{Data: line, Number: n}, f.Form == JSONLines && string(bytes.TrimSpace(line)) == "{"
		}
		if open && err == nil {
			continue
		}
		f.row.next()
		whole := Item{Data: bytes.TrimSuffix(item.Data, []byte("\n")), Number: item.Number}
		if len(item.Data) == 0 || !yield(whole, nil) || err != nil {
			return
		}
	}
}
