// Package xmltree reads XML into a small tree of bounded depth and size. It
// knows elements and attributes by their local names alone, since the editions
// of one format differ in little but their namespaces.
package xmltree

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"golang.org/x/net/html/charset"
)

const (
	maxDepth = 200
	maxText  = 64 << 20
	// maxNodes caps the elements and attributes that are held at a time.
	maxNodes = 4_000_000
)

// Node is an element. Its methods take a nil Node for an empty one.
type Node struct {
	Name  string
	Attrs []Attr
	Kids  []*Node
	// Text is the character data of an element without children.
	Text string
}

// Attr is an attribute. Prefixed tells "r:id" from "id".
type Attr struct {
	Name, Value string
	Prefixed    bool
}

// Parse returns the root element.
func Parse(ctx context.Context, r io.Reader) (*Node, error) { return Stream(ctx, r, "", nil) }

// Stream is Parse, except that each element of that name goes to visit and is not kept.
func Stream(ctx context.Context, r io.Reader, name string, visit func(*Node) error) (*Node, error) {
	decoder := xml.NewDecoder(r)
	decoder.CharsetReader = func(label string, r io.Reader) (io.Reader, error) {
		if _, decoded := r.(*strings.Reader); decoded {
			return r, nil
		}
		return charset.NewReaderLabel(label, r)
	}
	open, held, heldBefore := []*Node{{}}, 0, 0
	var text []byte // since the last tag
	for count := 0; ; count++ {
		if count%4096 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			return nil, errors.New("the XML is cut off")
		} else if err != nil {
			return nil, err
		}
		top := open[len(open)-1]
		switch t := token.(type) {
		case xml.StartElement:
			if t.Name.Local == name {
				heldBefore = held
			}
			if held += 1 + len(t.Attr); len(open) > maxDepth || held > maxNodes {
				return nil, fmt.Errorf("the XML has more than %d levels or %d nodes", maxDepth, maxNodes)
			}
			open, text = append(open, newNode(t)), text[:0]
		case xml.CharData:
			if len(text)+len(t) > maxText {
				return nil, fmt.Errorf("the XML has a text of more than %d MiB", maxText>>20)
			}
			text = append(text, t...)
		case xml.EndElement:
			if len(top.Kids) == 0 {
				top.Text = string(text)
			}
			text = text[:0]
			if top.Name != t.Name.Local {
				return nil, errors.New("the XML closes an element that is not open")
			}
			if open = open[:len(open)-1]; len(open) == 1 {
				return top, nil
			}
			if parent := open[len(open)-1]; top.Name != name {
				parent.Kids = append(parent.Kids, top)
			} else if err := visit(top); err != nil {
				return nil, err
			} else {
				held = heldBefore
			}
		}
	}
}

func newNode(t xml.StartElement) *Node {
	n := &Node{Name: t.Name.Local, Attrs: make([]Attr, 0, len(t.Attr))}
	for _, a := range t.Attr {
		if a.Name.Space != "xmlns" {
			n.Attrs = append(n.Attrs, Attr{a.Name.Local, a.Value, a.Name.Space != ""})
		}
	}
	return n
}

// Attr returns the value of an attribute, or "".
func (n *Node) Attr(name string) string {
	if n != nil {
		for _, a := range n.Attrs {
			if a.Name == name {
				return a.Value
			}
		}
	}
	return ""
}

// Children returns the elements directly in n.
func (n *Node) Children() []*Node {
	if n == nil {
		return nil
	}
	return n.Kids
}

// Value returns the trimmed text of n.
func (n *Node) Value() string {
	if n == nil {
		return ""
	}
	return strings.TrimSpace(n.Text)
}

// All returns the elements at a path of names such as "a/b".
func (n *Node) All(path string) (found []*Node) {
	name, rest, deeper := strings.Cut(path, "/")
	for _, kid := range n.Children() {
		switch {
		case kid.Name != name:
		case deeper:
			found = append(found, kid.All(rest)...)
		default:
			found = append(found, kid)
		}
	}
	return found
}

// Get returns the first element at a path, or nil.
func (n *Node) Get(path string) *Node {
	name, rest, deeper := strings.Cut(path, "/")
	for _, kid := range n.Children() {
		if kid.Name != name {
			continue
		}
		if !deeper {
			return kid
		}
		if found := kid.Get(rest); found != nil {
			return found
		}
	}
	return nil
}

// Find yields the elements of that name at any depth, but none inside another.
func (n *Node) Find(name string) iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.find(name, yield) }
}

func (n *Node) find(name string, yield func(*Node) bool) bool {
	for _, kid := range n.Children() {
		if (kid.Name == name && !yield(kid)) || (kid.Name != name && !kid.find(name, yield)) {
			return false
		}
	}
	return true
}

// First returns the first element of that name at any depth, or nil.
func (n *Node) First(name string) *Node {
	for found := range n.Find(name) {
		return found
	}
	return nil
}
