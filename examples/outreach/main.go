// Command outreach runs a calling campaign as a workflow. It loads a list, loops
// over it at a set rate, holds a simulated call for each contact in which a tool
// books an appointment, and then analyses the transcript. All contacts are invented.
//
//	go run ./examples/outreach [--db FILE] [--temporal ADDRESS] [--mermaid]
//
// With --db, interrupt it and start it again: the campaign goes on where it was.
// With --temporal, the same blueprint and nodes run on that Temporal cluster.
// ASSAY_MODELS names the models that analyse the calls; without it, keywords do.
package main

import (
	"context"
	_ "embed"
	"encoding/csv"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/adapter/open"
	"github.com/assay/assay/adapter/open/opendb"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/flow"
)

var (
	//go:embed outreach.yaml
	blueprint []byte
	//go:embed contacts.csv
	contacts string
)

type config struct {
	db       string
	temporal string
	mermaid  bool
	getenv   func(string) string
}

func main() {
	c := config{getenv: os.Getenv}
	flag.StringVar(&c.db, "db", "", "a SQLite path or PostgreSQL URL (default: in memory)")
	flag.StringVar(&c.temporal, "temporal", "", "run on the Temporal cluster at this host:port")
	flag.BoolVar(&c.mermaid, "mermaid", false, "also print the run as a Mermaid diagram")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, c, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "outreach:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, c config, out io.Writer) error {
	var store assay.Store = memory.NewStore()
	if c.db != "" {
		opened, closeStore, err := opendb.Store(ctx, c.db)
		if err != nil {
			return err
		}
		defer func() { _ = closeStore() }()
		store = opened
	}
	model, err := analyst(c.getenv)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	phones := &phones{ctx: ctx, calls: group}
	engine, closeEngine, err := newEngine(ctx, c.temporal, store, flow.Options{Model: model, Types: []flow.NodeType{
		flow.Stage("load_contacts", loadContacts),
		flow.Stage("calendar", book),
		flow.SessionType("phone_call", phones.dial),
	}})
	if err != nil {
		return err
	}
	defer closeEngine()
	phones.tenant = engine.Tenant("")
	group.Go(func() error { return engine.Run(ctx) })
	group.Go(func() error {
		defer stop()
		return campaign(ctx, phones, c.mermaid, out)
	})
	return group.Wait()
}

func campaign(ctx context.Context, phones *phones, mermaid bool, out io.Writer) error {
	tenant := phones.tenant
	bp, err := flow.Parse(blueprint)
	if err != nil {
		return err
	}
	if _, err := tenant.Publish(ctx, bp); err != nil {
		return err
	}
	run, err := tenant.Start(ctx, "outreach", contacts, &flow.StartOptions{Key: "spring campaign"})
	if err != nil {
		return err
	}
	if err := phones.reconnect(run.ID); err != nil {
		return err
	}
	if run, err = tenant.Wait(ctx, run.ID); err != nil {
		return err
	} else if run.Status != flow.Succeeded {
		//nolint:errorlint // Err may be nil.
		return fmt.Errorf("the run %s has the status %s: %v", run.ID, run.Status, run.Err)
	}

	var summary struct {
		Total, Failed int
		Results       []string
		Failures      []struct{ Error *assay.Error }
	}
	if err := json.Unmarshal(run.Output, &summary); err != nil {
		return err
	}
	var report strings.Builder
	fmt.Fprintf(&report, "%s\n%d calls, %d failed, %d tokens, run %s\n",
		strings.Join(summary.Results, "\n"), summary.Total, summary.Failed, run.Usage.Tokens(), run.ID)
	for _, failure := range summary.Failures {
		report.WriteString(failure.Error.Error() + "\n")
	}
	if mermaid {
		diagram, err := tenant.Mermaid(ctx, run.ID)
		if err != nil {
			return err
		}
		report.WriteString("\n" + diagram)
	}
	_, err = io.WriteString(out, report.String())
	return err
}

type contact struct {
	Name  string `json:"name"`
	Phone string `json:"phone"`
	// Reply scripts the simulated person: a day, "nein", "Empfang", or nothing.
	Reply string `json:"reply"`
}

func loadContacts(_ context.Context, list string) ([]contact, error) {
	reader := csv.NewReader(strings.NewReader(list))
	reader.FieldsPerRecord = 3
	rows, err := reader.ReadAll()
	if err != nil || len(rows) == 0 {
		return nil, errors.Join(errors.New("the list must be CSV with name, phone and reply"), err)
	}
	var all []contact
	for _, row := range rows[1:] {
		all = append(all, contact{row[0], row[1], row[2]})
	}
	return all, nil
}

type appointment struct {
	Name string `json:"name"`
	Day  string `json:"day"`
}

// book stands for a calendar service. A real one would get the Key of
// flow.Current, so that a repeat after a crash books nothing twice.
func book(_ context.Context, a appointment) (string, error) { return a.Day + ", 10:30 Uhr", nil }

// analyst returns the models of ASSAY_MODELS, or else keywords in a model's place.
func analyst(getenv func(string) string) (assay.Provider, error) {
	models, err := open.Models(getenv("ASSAY_MODELS"), getenv)
	if err != nil {
		return nil, err
	}
	if len(models) > 0 {
		return chain.Providers(models, nil)
	}
	return assay.ProviderFunc(func(_ context.Context, req *assay.Request) (*assay.Response, error) {
		class := "unreachable"
		for _, m := range req.Messages {
			if strings.Contains(m.Text, "Gebucht") {
				class = "booked"
			} else if strings.Contains(m.Text, "Nein") {
				class = "declined"
			}
		}
		return &assay.Response{Text: `{"reason": "a keyword", "class": "` + class + `", "confidence": 1}`}, nil
	}), nil
}
