// Package pdfium reads and draws PDF files with PDFium, which runs as
// WebAssembly and sees neither files nor the network.
package pdfium

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync"

	library "github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// MaxMemory is the most that the engine may use for one file.
const MaxMemory = 512 << 20

// Engine compiles PDFium when the first file is opened, and gives each file an
// instance of its own. It is safe for concurrent use.
type Engine struct {
	cacheDir string
	slots    chan struct{}

	once  sync.Once
	ready chan struct{}
	pool  library.Pool
	cache wazero.CompilationCache
	err   error
}

// NewEngine returns an engine that holds at most so many files open. It keeps
// the compiled code in cacheDir, unless that is empty.
func NewEngine(cacheDir string, files int) *Engine {
	return &Engine{cacheDir: cacheDir, slots: make(chan struct{}, files), ready: make(chan struct{})}
}

// start waits until the engine is compiled. A caller that gives up leaves the
// compilation running for the next one.
func (e *Engine) start(ctx context.Context) error {
	e.once.Do(func() {
		go func() {
			defer close(e.ready)
			if e.err = e.compile(e.cacheDir); e.err != nil && e.cacheDir != "" {
				e.err = e.compile("") // A cache that is damaged or read-only only costs time.
			}
		}()
	})
	select {
	case <-e.ready:
		return e.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (e *Engine) compile(cacheDir string) (err error) {
	config := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithCloseOnContextDone(true).WithMemoryLimitPages(MaxMemory >> 16).WithDebugInfoEnabled(false)
	if cacheDir != "" {
		if e.cache, err = wazero.NewCompilationCacheWithDir(cacheDir); err != nil {
			return err
		}
		config = config.WithCompilationCache(e.cache)
	}
	ctx := experimental.WithMemoryAllocator(context.Background(), experimental.MemoryAllocatorFunc(
		func(_, _ uint64) experimental.LinearMemory { return &memory{} }))
	e.pool, err = webassembly.Init(webassembly.Config{
		Context:       experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0)),
		MaxTotal:      cap(e.slots),
		RuntimeConfig: config,
		FSConfig:      wazero.NewFSConfig(), // Nil would mount the whole disk.
		Stdout:        io.Discard,
		Stderr:        io.Discard,
	})
	return err
}

// memory is an instance's memory. It grows in few steps, since the copies that
// small steps leave behind would come to several times MaxMemory.
type memory struct{ data []byte }

func (m *memory) Reallocate(size uint64) []byte {
	if size > uint64(cap(m.data)) {
		room := size + size/4
		if m.data != nil {
			room = min(2*size, MaxMemory)
		}
		if room > MaxMemory/4 {
			room = MaxMemory
		}
		m.data = append(make([]byte, 0, room), m.data...)
	}
	m.data = m.data[:size]
	return m.data
}

func (m *memory) Free() {}

// instance waits for a free slot and returns a fresh instance, and the function that ends it.
func (e *Engine) instance(ctx context.Context) (library.Pdfium, func(), error) {
	if err := e.start(ctx); err != nil {
		return nil, nil, err
	}
	select {
	case e.slots <- struct{}{}:
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	instance, err := e.pool.GetInstanceWithContext(ctx)
	if err != nil {
		<-e.slots
		return nil, nil, err
	}
	return instance, func() {
		_ = instance.Close() // Its memory goes as a whole, whatever state it is in.
		<-e.slots
	}, nil
}

// Close waits for the open files and frees the compiled code.
func (e *Engine) Close() error {
	e.once.Do(func() {
		e.err = errors.New("the reader is closed")
		close(e.ready)
	})
	if <-e.ready; e.err != nil {
		return nil
	}
	for range cap(e.slots) {
		e.slots <- struct{}{}
	}
	err := e.pool.Close()
	if e.cache != nil {
		err = errors.Join(err, e.cache.Close(context.Background()))
	}
	for range cap(e.slots) {
		<-e.slots
	}
	return err
}
