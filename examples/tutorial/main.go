// Command tutorial is the program of docs/tutorial.md. Each step is one function.
//
//	go run ./examples/tutorial [-dir DIR] [-addr HOST:PORT] [read|measure|calibrate|serve]
//
// It asks the models in ASSAY_MODELS, or else a stand-in. All its invoices are invented.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/open"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/document"
)

// Invoice is what the bookkeeping needs.
type Invoice struct {
	Number string    `json:"number"`
	Date   time.Time `json:"date" jsonschema:"format=date"`
	Total  string    `json:"total" jsonschema:"format=decimal" jsonschema_description:"The amount to pay, with VAT"`
}

// app holds what the steps share.
type app struct {
	dir, addr, password string
	model               assay.Provider
	files               *document.Reader
	log                 *log.Logger
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Getenv, os.Stdout)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string, getenv func(string) string, out io.Writer) (err error) {
	a := &app{password: getenv("TUTORIAL_PASSWORD"), log: log.New(out, "", 0)}
	flags := flag.NewFlagSet("tutorial", flag.ContinueOnError)
	flags.StringVar(&a.dir, "dir", filepath.Join(os.TempDir(), "assay-tutorial"), "folder for the files of all steps")
	flags.StringVar(&a.addr, "addr", "127.0.0.1:8323", "address of the service")
	if err := flags.Parse(args); err != nil {
		return err
	}
	step := map[string]func(context.Context) error{
		"": a.read, "read": a.read, "measure": a.measure, "calibrate": a.calibrate, "serve": a.serve,
	}[flags.Arg(0)]
	if step == nil || flags.NArg() > 1 {
		return fmt.Errorf("after any flags, name one step: read, measure, calibrate or serve; got %q", flags.Args())
	}
	if err := writeSamples(a.dir); err != nil {
		return err
	}
	if a.model, err = a.openModel(getenv); err != nil {
		return err
	}
	if a.files, err = document.New(&document.Options{CacheDir: a.path("cache")}); err != nil {
		return err
	}
	defer a.files.Close()
	return step(ctx)
}

func (a *app) path(name string) string { return filepath.Join(a.dir, name) }

func (a *app) openModel(getenv func(string) string) (assay.Provider, error) {
	models, err := open.Models(getenv("ASSAY_MODELS"), getenv)
	if err != nil {
		return nil, err
	}
	if len(models) == 0 {
		a.log.Print("ASSAY_MODELS is not set, so a stand-in answers. It errs on purpose.")
		models = []chain.Model{{Provider: assay.ProviderFunc(standIn)}}
	}
	return chain.Providers(models, nil)
}
