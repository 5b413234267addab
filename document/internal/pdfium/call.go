package pdfium

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"unicode/utf16"

	library "github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly/imports"
)

// caller calls PDFium's C functions in one instance. After the first failure,
// which is kept in err, every call returns zero.
//
// It goes past the library's own wrappers, because those take no context, give
// one text object a new identity for each character, and cost three calls for one.
type caller struct {
	ctx       context.Context
	err       error
	lookup    func(name string) function
	read      func(offset, size uint32) ([]byte, bool)
	functions map[string]function
	stack     [16]uint64
	// out points to outBytes of the instance's memory, for results.
	out uint64
}

const outBytes = 64

type function interface {
	CallWithStack(ctx context.Context, stack []uint64) error
}

func newCaller(ctx context.Context, instance library.Pdfium) (*caller, error) {
	module := imports.NewModule(nil) // The type has no public name.
	field := reflect.Indirect(reflect.ValueOf(instance.GetImplementation())).FieldByName("Module")
	if !field.IsValid() || field.Type() != reflect.TypeOf(&module).Elem() {
		return nil, errors.New("this version of go-pdfium does not offer its module")
	}
	reflect.ValueOf(&module).Elem().Set(field)
	c := &caller{ctx: ctx, read: module.Memory().Read, functions: map[string]function{}}
	c.lookup = func(name string) function { return module.ExportedFunction(name) }
	c.out = c.alloc(outBytes)
	return c, c.err
}

// call64 returns the function's result as raw bits.
func (c *caller) call64(name string, args ...uint64) uint64 {
	if c.err != nil {
		return 0
	}
	f, ok := c.functions[name]
	if !ok {
		if f = c.lookup(name); f == nil {
			c.err = fmt.Errorf("this version of PDFium lacks %s", name)
			return 0
		}
		c.functions[name] = f
	}
	copy(c.stack[:], args)
	if err := f.CallWithStack(c.ctx, c.stack[:]); err != nil {
		if c.err = c.ctx.Err(); c.err == nil {
			cause, _, _ := strings.Cut(err.Error(), "\n")
			c.err = fmt.Errorf("it is damaged, or needs more than %d MiB in the PDF engine (%s)", MaxMemory>>20, cause)
		}
		return 0
	}
	return c.stack[0]
}

// call returns a pointer, a size or a truth value.
func (c *caller) call(name string, args ...uint64) uint64 {
	return uint64(uint32(c.call64(name, args...)))
}

// count returns a signed result, with 0 for the -1 of a failure.
func (c *caller) count(name string, args ...uint64) uint64 {
	return uint64(max(int32(c.call64(name, args...)), 0))
}

// alloc returns zeroed memory.
func (c *caller) alloc(size uint64) uint64 {
	pointer := c.call("malloc", min(size+1, MaxMemory))
	if pointer == 0 && c.err == nil {
		c.err = fmt.Errorf("it needs more than %d MiB in the PDF engine", MaxMemory>>20)
	}
	clear(c.bytes(pointer, size))
	return pointer
}

// bytes returns a view of the instance's memory that lasts until the next call.
func (c *caller) bytes(pointer, size uint64) []byte {
	if c.err != nil {
		return nil
	}
	view, _ := c.read(uint32(pointer), uint32(size))
	return view
}

// word returns the i-th 32 bits of the results.
func (c *caller) word(i uint64) uint32 {
	if view := c.bytes(c.out+4*i, 4); view != nil {
		return binary.LittleEndian.Uint32(view)
	}
	return 0
}

func (c *caller) float(i uint64) float64 { return finite(float64(math.Float32frombits(c.word(i)))) }

func (c *caller) double(i uint64) float64 {
	return finite(math.Float64frombits(uint64(c.word(2*i+1))<<32 | uint64(c.word(2*i))))
}

func finite(x float64) float64 {
	if math.Abs(x) < 1e9 {
		return x
	}
	return 0
}

// text calls a function whose last arguments are a buffer for UTF-16 and its size.
func (c *caller) text(name string, args ...uint64) string {
	size := c.call(name, append(args, 0, 0)...)
	if size <= 2 {
		return ""
	}
	buffer := c.alloc(size)
	defer c.call("free", buffer)
	c.call(name, append(args, buffer, size)...)
	view := c.bytes(buffer, size-2)
	units := make([]uint16, len(view)/2)
	for i := range units {
		units[i] = binary.LittleEndian.Uint16(view[2*i:])
	}
	return string(utf16.Decode(units))
}

// key returns a short C string that lasts until the results are next written.
func (c *caller) key(name string) uint64 {
	copy(c.bytes(c.out, outBytes), name+"\x00")
	return c.out
}
