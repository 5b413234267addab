// Command catalog maps three invented sample sites: it crawls them, extracts their
// fields into SQLite, publishes a site, and serves that with the admin.
//
//	go run ./examples/catalog
//
// It needs only Go: without ASSAY_MODELS, the fields' rules fill what they can.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"github.com/assay/assay/adapter/open"
	"github.com/assay/assay/adapter/sqlite"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/catalog/admin"
	"github.com/assay/assay/catalog/site"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/examples/samplesite"
	"github.com/assay/assay/normalize"
)

// registry holds invented institutions.
const registry = `id,name,variants,city
uni-gruenfeld,Universität Grünfeld,UGF|Uni Grünfeld,Grünfeld
hs-sielbrueck,Hochschule Sielbrück,HSB,Sielbrück
eastwick-sands,University of Eastwick Sands,UES,Eastwick Sands
weites-land,Stiftung Weites Land für Natur,,Grünfeld
`

// siteOf says which sample site goes into each ready category.
var siteOf = map[string]int{"forschungsprojekt": 0, "leitlinie": 1, "initiative": 1, "service": 2}

func main() {
	addr := flag.String("addr", "127.0.0.1:0", "address to listen on")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *addr, os.Stdout)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, addr string, out io.Writer) error {
	sites, err := samplesite.Start(0)
	if err != nil {
		return err
	}
	defer sites.Close()
	dir, err := os.MkdirTemp("", "assay-catalog-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	store, err := sqlite.Open(ctx, filepath.Join(dir, "catalog.db"), nil)
	if err != nil {
		return err
	}
	defer store.Close()

	models, err := open.Models(os.Getenv("ASSAY_MODELS"), os.Getenv)
	if err != nil {
		return err
	}
	c, err := catalog.New(store, &catalog.Options{
		Models: models,
		Crawl:  crawl.Options{AllowPrivate: true, Delay: -1}, // A crawler refuses loopback by default.
		Link:   normalize.Options{ReviewPicks: true},
	})
	if err != nil {
		return err
	}
	if err := fill(ctx, c, sites.URLs); err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	stopped := make(chan error, 1)
	go func() { stopped <- c.Run(ctx) }()
	if err = process(ctx, c, out); err == nil {
		err = serve(ctx, c, addr, filepath.Join(dir, "site"), out)
	}
	stop()
	return errors.Join(err, <-stopped)
}

func fill(ctx context.Context, c *catalog.Catalog, urls []string) error {
	if _, err := c.Registry().Import(ctx, strings.NewReader(registry), nil); err != nil {
		return err
	}
	for _, category := range catalog.ReadyCategories() {
		if _, err := c.SaveCategory(ctx, "example", category); err != nil {
			return err
		}
		if _, err := c.AddSource(ctx, "example", category.Name, urls[siteOf[category.Name]]); err != nil {
			return err
		}
	}
	return nil
}

func process(ctx context.Context, c *catalog.Catalog, out io.Writer) error {
	r, err := c.Start(ctx, "example", nil)
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintf(out, "Reading %d sources.\n", r.Total)
	if r, err = c.Wait(ctx, r.ID, nil); err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "%d profiles, %d fields in review, %d model calls.\n",
		r.Changed, r.InReview, r.Usage.Calls)
	return err
}

func serve(ctx context.Context, c *catalog.Catalog, addr, dir string, out io.Writer) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
	if err != nil {
		return err
	}
	defer listener.Close()
	base := "http://" + listener.Addr().String() + "/"
	publish := func(ctx context.Context) error {
		opts := &site.Options{Title: "AI at invented universities", Language: "en", BaseURL: base}
		_, err := site.Build(ctx, c, dir, opts)
		return err
	}
	if err := publish(ctx); err != nil {
		return err
	}
	token := login(rand.Text())
	editors, err := admin.New(c, token.user, &admin.Options{Publish: publish, SiteURL: "/"})
	if err != nil {
		return err
	}
	public, err := admin.NewPublic(c, nil)
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /login", token.signIn)
	mux.Handle("/admin/", editors)
	mux.Handle("/api/", http.StripPrefix("/api", public))
	mux.Handle("/", http.FileServer(http.Dir(dir)))
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()

	_, _ = fmt.Fprintf(out, "Site:  %s\nAdmin: %slogin?token=%s\nPress Ctrl-C to stop.\n", base, base, token)
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
