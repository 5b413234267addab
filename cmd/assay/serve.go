package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/assay/assay/catalog"
	"github.com/assay/assay/catalog/admin"
	"github.com/assay/assay/flow"
	"github.com/assay/assay/flow/console"
	"github.com/assay/assay/internal/web"
	"github.com/assay/assay/review"
	"github.com/assay/assay/review/pages"
)

func init() { register(newServeCommand) }

// serveCommand holds the flags of "assay serve".
type serveCommand struct {
	catalogFlags
	cmd        *cobra.Command
	addr       string
	categories []string
	reviewName string
	// workers run beside the server until it stops.
	workers []func(context.Context) error
}

func newServeCommand() *cobra.Command {
	var c serveCommand
	c.cmd = &cobra.Command{
		Use:   "serve [--db FILE] [--out DIR] [--addr HOST:PORT]",
		Short: "Serve the catalog's admin, API and site and the workflow console, and work on their runs",
		Long: `Serve the admin at /admin/, the workflow console at /console/, the queue of
"assay review" at /review/, the read-only public API at /api/ and the site in --out
at /, and work on the runs of the catalog and of workflows. It prints a link with a
token that signs you in for as long as it runs; programs send that token as
"Authorization: Bearer".`,
		Example: "  assay serve --db map.db --out site",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := c.prepare(); err != nil {
				return err
			}
			return c.withCatalog(cmd, c.serve)
		},
	}
	c.register(c.cmd)
	c.cmd.Flags().StringVar(&c.addr, "addr", "127.0.0.1:8321", "`HOST:PORT` to listen on; port 0 takes a free one")
	c.cmd.Flags().StringArrayVar(&c.categories, "category", nil,
		"`NAME` of a ready category, or a file, to import first (default the ready ones, in an empty catalog)")
	c.cmd.Flags().StringVar(&c.reviewName, "review", defaultReviewQueue, "`NAME` of the review queue at /review/")
	return c.cmd
}

func (c *serveCommand) serve(ctx context.Context) error {
	if err := c.importCategories(ctx); err != nil {
		return err
	}
	login := web.NewLogin(c.by, "")
	handler, err := c.handler(login)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.addr)
	if err != nil {
		return fmt.Errorf("%w; name another with --addr", err)
	}
	if addr, ok := listener.Addr().(*net.TCPAddr); ok && !addr.IP.IsLoopback() {
		notef(c.cmd, "warning: other machines can reach %s, and the token travels unencrypted", addr)
	}
	group, ctx := errgroup.WithContext(ctx)
	server := &http.Server{
		Handler: login.Wrap(handler), ReadHeaderTimeout: 10 * time.Second,
		BaseContext: func(net.Listener) context.Context { return ctx }, // It ends the event streams.
	}
	for _, work := range append(c.workers, c.catalog.Run) {
		group.Go(func() error { return work(ctx) })
	}
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	_, _ = fmt.Fprintln(c.cmd.OutOrStdout(), login.Link("http://"+listener.Addr().String()+"/admin/"))
	notef(c.cmd, "Open that link to sign in. Workflows are then at http://%[1]s/console/, and documents to review at "+
		"http://%[1]s/review/. Press Ctrl-C to stop.", listener.Addr())

	<-ctx.Done()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil {
		_ = server.Close() // Only slow clients are left.
	}
	return group.Wait()
}

func (c *serveCommand) importCategories(ctx context.Context) error {
	known, err := c.catalog.Categories(ctx)
	if err != nil {
		return err
	}
	if len(known)+len(c.categories) == 0 {
		for _, cat := range catalog.ReadyCategories() {
			c.categories = append(c.categories, cat.Name)
		}
	}
	var names []string
	for _, cat := range known {
		names = append(names, cat.Name)
	}
	for _, given := range c.categories {
		name, err := c.importCategory(ctx, given)
		if err != nil {
			return err
		} else if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return c.checkCalibrations(c.cmd, names...)
}

func (c *serveCommand) handler(login *web.Login) (http.Handler, error) {
	mux := http.NewServeMux()
	opts := &admin.Options{Logger: slog.New(slog.NewTextHandler(c.cmd.ErrOrStderr(), nil))}
	if c.out == "" {
		mux.Handle("GET /{$}", http.RedirectHandler("/admin/", http.StatusFound))
		notef(c.cmd, "Without --out there is no site to publish.")
	} else {
		opts.SiteURL, opts.Publish = "/", func(ctx context.Context) error { return c.publish(ctx, c.cmd) }
		mux.Handle("/", siteHandler(c.out))
	}
	editors, err := admin.New(c.catalog, login.User, opts)
	if err != nil {
		return nil, err
	}
	public, err := admin.NewPublic(c.catalog, nil)
	if err != nil {
		return nil, err
	}
	workflows, err := c.console(login, opts.Logger)
	if err != nil {
		return nil, err
	}
	reviewers, err := c.review(login, opts.Logger)
	if err != nil {
		return nil, err
	}
	mux.Handle("/review/", reviewers)
	mux.Handle("/admin/", editors)
	mux.Handle("/console/", workflows)
	mux.Handle("/api/", http.StripPrefix("/api", public))
	return mux, nil
}

// review returns the pages of the queue that "assay review" fills.
func (c *serveCommand) review(login *web.Login, logger *slog.Logger) (http.Handler, error) {
	desk, err := review.Open(c.store, c.reviewName)
	if err != nil {
		return nil, usagef("--review: %w", err)
	}
	reader, err := new(fileFlags).reader()
	if err != nil {
		return nil, err
	}
	c.workers = append(c.workers, func(ctx context.Context) error {
		<-ctx.Done()
		return reader.Close()
	})
	return pages.New(desk, login.User, &pages.Options{Render: reader.Render, Logger: logger})
}

// console returns the handler of an engine that shares the catalog's store, queue and models.
func (c *serveCommand) console(login *web.Login, logger *slog.Logger) (http.Handler, error) {
	opts := &flow.Options{AllowPrivate: c.opts.Crawl.AllowPrivate, Queue: c.opts.Jobs.Queue, Files: c.opts.Crawl.Files}
	if models := c.catalog.Models(); models != nil {
		opts.Model = models
	}
	if err := shareBrowser(&c.opts.Crawl, opts); err != nil {
		return nil, err
	}
	engine, err := flow.New(c.store, opts)
	if err != nil {
		return nil, err
	}
	c.workers = append(c.workers, engine.Run)
	return console.New(engine, c.store, login.Authenticate, &console.Options{Logger: logger})
}

// siteHandler serves the published site without its dot-files, such as .git. Until
// there is one, its start page leads to the admin.
func siteHandler(dir string) http.Handler {
	files := http.FileServer(http.Dir(dir))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch published := isFile(filepath.Join(dir, "index.html")); {
		case !published && r.URL.Path == "/":
			http.Redirect(w, r, "/admin/", http.StatusFound)
		case !published || strings.Contains(r.URL.Path, "/."):
			http.NotFound(w, r)
		default:
			files.ServeHTTP(w, r)
		}
	})
}
