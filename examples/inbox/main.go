// Command inbox watches a folder of invoices, sends the doubtful ones to the browser,
// and books each into a CSV ledger exactly once. It uses no model: rules read the
// invoices. A new folder is filled with invented ones.
//
//	go run ./examples/inbox [-dir DIR] [-addr HOST:PORT]
package main

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"time"

	"github.com/assay/assay/adapter/sqlite"
	"github.com/assay/assay/document"
	"github.com/assay/assay/job"
	"github.com/assay/assay/review"
	"github.com/assay/assay/review/pages"
)

//go:embed samples
var samples embed.FS

func main() {
	dir := flag.String("dir", filepath.Join(os.TempDir(), "assay-inbox"),
		"folder for the inbox, the ledger and the database")
	addr := flag.String("addr", "127.0.0.1:8322", "address to listen on")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *dir, *addr, os.Stdout)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, dir, addr string, out io.Writer) error {
	say, inbox := log.New(out, "", 0), filepath.Join(dir, "inbox")
	if err := fill(inbox); err != nil {
		return err
	}
	store, err := sqlite.Open(ctx, filepath.Join(dir, "inbox.db"), nil)
	if err != nil {
		return err
	}
	defer store.Close()
	cache, _ := os.UserCacheDir() // Without one, the cache lands below the working folder.
	files, err := document.New(&document.Options{
		OCR: document.Tesseract{Languages: "deu+eng"}, CacheDir: filepath.Join(cache, "assay", "pdf"),
	})
	if err != nil {
		return err
	}
	defer files.Close()

	invoices, err := newExtractor()
	if err != nil {
		return err
	}
	ledger := &ledger{path: filepath.Join(dir, "ledger.csv")}
	book := job.Effect[booking, bool]{Name: "book", Enforced: true, Do: ledger.add}
	queue, err := review.New(store, "invoices", invoices, func(ctx context.Context, key string, invoice Invoice) error {
		_, err := book.Run(ctx, booking{key, invoice})
		if err == nil {
			say.Printf("booked %q: %s EUR", key, invoice.Total)
		}
		return err
	}, nil)
	if err != nil {
		return err
	}
	token := login(rand.Text())
	handler, err := pages.New(queue.Desk, token.user, &pages.Options{Render: files.Render})
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("/review/", handler)
	mux.HandleFunc("/", token.signIn)

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
	if err != nil {
		return err
	}
	say.Printf("No model is used: rules read the invoices, and the samples are invented.")
	say.Printf("Watching %s, and booking into %s.", inbox, ledger.path)
	say.Printf("Review at http://%s/?token=%s", listener.Addr(), token)

	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	var workers sync.WaitGroup
	defer workers.Wait()
	workers.Go(func() { _ = server.Serve(listener) }) // It ends when the server is closed.
	workers.Go(func() { watch(ctx, inbox, files, queue, say) })
	return errors.Join(queue.Run(ctx), server.Close())
}

// fill makes the inbox, with the samples in it, unless it is there.
func fill(inbox string) error {
	if _, err := os.Stat(inbox); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	invented, err := fs.Sub(samples, "samples")
	if err != nil {
		return err
	}
	return os.CopyFS(inbox, invented)
}

// watch adds each file under its name, once it has stopped growing. After a restart it
// adds them all again, which changes nothing.
func watch(ctx context.Context, inbox string, files *document.Reader, queue *review.Queue[Invoice], say *log.Logger) {
	seen, done := map[string]string{}, map[string]string{}
	for tick := time.Tick(500 * time.Millisecond); ctx.Err() == nil; {
		entries, err := os.ReadDir(inbox)
		if err != nil {
			say.Print(err)
		}
		for _, entry := range entries {
			name := entry.Name()
			info, err := entry.Info()
			if err != nil || info.IsDir() || name[0] == '.' {
				continue
			}
			state := fmt.Sprint(info.Size(), info.ModTime())
			if seen[name] == state && done[name] != state {
				done[name] = state
				if item, err := add(ctx, filepath.Join(inbox, name), files, queue); err != nil {
					say.Printf("not read %q: %v", name, err)
				} else if item.State == review.Waiting {
					say.Printf("to review %q: %v", name, item.Open)
				}
			}
			seen[name] = state
		}
		select {
		case <-tick:
		case <-ctx.Done():
		}
	}
}

func add(ctx context.Context, path string, files *document.Reader, queue *review.Queue[Invoice]) (review.Item, error) {
	in, err := os.Open(path)
	if err != nil {
		return review.Item{}, err
	}
	defer in.Close()
	file, err := files.Load(filepath.Base(path), in)
	if err != nil {
		return review.Item{}, err
	}
	doc, err := files.Read(ctx, file)
	if err != nil {
		return review.Item{}, err
	}
	return queue.Add(ctx, file.Name, doc, &file)
}
