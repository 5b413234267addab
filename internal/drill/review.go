package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/review"
)

func init() {
	drills["review"] = drill{"start with no labels, certify from audits, and notice a model that turns bad", runReview}
}

// bill is what the simulated model reads. Each field is an amount in a line of its own.
type bill struct {
	Net      int `json:"net"`
	Shipping int `json:"shipping"`
	Total    int `json:"total"`
}

// reviewDrill is a host with a simulated model, and simulated people who never err.
type reviewDrill struct {
	random *rand.Rand
	store  assay.Store
	queue  *review.Queue[bill]
	alerts map[string]bool
	// truth is that of the document in hand. A bad model errs without showing it.
	truth     map[string]int
	bad       bool
	documents int
}

// Generate takes another amount of the document for one value in twelve, so that its
// evidence always holds. Its claimed confidence tells most of those, and not all.
func (d *reviewDrill) Generate(context.Context, *assay.Request) (*assay.Response, error) {
	values, evidence := map[string]int{}, []any{}
	for _, field := range []string{"net", "shipping", "total"} {
		value, confidence := d.truth[field], 0.85+0.15*d.random.Float64()
		if hard := d.random.Float64() < 0.12; hard {
			confidence = 0.6 + 0.25*d.random.Float64()
			if d.random.Float64() < 0.6 {
				value = d.truth["other"]
			}
		} else if chance := d.random.Float64(); chance < 0.01 || d.bad && chance < 0.25 {
			value = d.truth["other"]
		}
		values[field] = value
		evidence = append(evidence, map[string]any{
			"path": "/" + field, "quote": strconv.Itoa(value), "confidence": confidence,
		})
	}
	text, err := json.Marshal(map[string]any{"value": values, "evidence": evidence})
	return &assay.Response{Text: string(text), Origin: assay.Origin{Model: "simulated"}}, err
}

// document returns the next one. Its amounts stand in any order and have no labels,
// so that nothing gives an error away.
func (d *reviewDrill) document() *assay.Document {
	d.documents++
	d.truth = map[string]int{}
	var text strings.Builder
	fields := []string{"net", "shipping", "total", "other"}
	for row, i := range d.random.Perm(len(fields)) {
		d.truth[fields[i]] = 100*(row+1) + d.random.IntN(100)
		fmt.Fprintf(&text, "Amount: %d EUR\n\n", d.truth[fields[i]])
	}
	return &assay.Document{Text: text.String()}
}

func (d *reviewDrill) start(cal *extract.Calibration, audit, precision float64) error {
	e, err := extract.New[bill](d, &extract.Options{NoJudge: true, Calibration: cal})
	if err == nil {
		d.queue, err = review.New(d.store, "bills", e, nil, &review.Options{Audit: audit, Precision: precision})
	}
	return err
}

// phase counts documents and values: all, those that people saw, and the wrong ones among the others.
type phase struct{ documents, seenDocuments, values, seen, wrong int }

func (p phase) precision() float64 { return 1 - float64(p.wrong)/float64(p.values-p.seen) }

func (p phase) String() string {
	return fmt.Sprintf("%d documents; people saw %.0f%% of them and %.0f%% of the values",
		p.documents, 100*float64(p.seenDocuments)/float64(p.documents), 100*float64(p.seen)/float64(p.values))
}

// run adds documents, and has people decide them, until an alert fires or there have been enough.
func (d *reviewDrill) run(ctx context.Context, most int, until string) (p phase, err error) {
	for ; p.documents < most && !d.alerts[until]; p.documents++ {
		item, err := d.queue.Add(ctx, strconv.Itoa(d.documents), d.document(), nil)
		if err != nil {
			return p, err
		}
		var changes []review.Change
		for _, doubt := range item.Open {
			right := review.Decision{Action: review.Edit, Value: []byte(strconv.Itoa(d.truth[doubt.Path[1:]]))}
			changes = append(changes, review.Change{Path: doubt.Path, Decision: right})
		}
		if len(changes) > 0 {
			p.seenDocuments, p.seen = p.seenDocuments+1, p.seen+len(changes)
			item, err = d.queue.Decide(ctx, "simulated", item.Key, 0, changes...)
		}
		var final map[string]int
		if err == nil {
			err = json.Unmarshal(item.Value, &final)
		}
		if err == nil && item.Audit {
			_, err = d.queue.CheckAudits(ctx)
		}
		if err != nil {
			return p, err
		}
		for field, value := range final {
			if p.values++; value != d.truth[field] {
				p.wrong++
			}
		}
	}
	return p, nil
}

func runReview(ctx context.Context, args []string, out io.Writer) error {
	flags := flag.NewFlagSet("review", flag.ContinueOnError)
	documents := flags.Int("documents", 3000, "most documents in each of the three phases")
	audit := flags.Float64("audit", 0.1, "share of audits once there is a calibration")
	precision := flags.Float64("precision", 0.95, "precision to certify")
	seed := flags.Uint64("seed", 1, "seed of the documents and the model's errors")
	if err := flags.Parse(args); err != nil {
		return err
	}
	d := &reviewDrill{random: rand.New(rand.NewPCG(*seed, 0)), store: memory.NewStore(), alerts: map[string]bool{}}
	ctx = assay.WithObserver(ctx, assay.ObserverFunc(func(_ context.Context, e assay.Event) {
		if name, _, _ := strings.Cut(e.Message, ":"); e.Type == assay.EventAlert {
			d.alerts[name] = true
		}
	}))
	v := &verdict{out: out}

	if err := d.start(nil, 1, *precision); err != nil {
		return err
	}
	first, err := d.run(ctx, *documents, "enough")
	if err != nil {
		return err
	}
	v.check(d.alerts["enough"], "no labels, and all audited: told that there are enough after %v", first)
	cal, err := d.queue.Calibrate(ctx, time.Time{})
	if err == nil {
		err = d.start(cal, *audit, *precision)
	}
	if err != nil {
		return err
	}

	steady, err := d.run(ctx, *documents, "contradicted")
	if err != nil {
		return err
	}
	status, err := d.queue.Status(ctx)
	if err != nil {
		return err
	}
	v.check(2*steady.seen < steady.values, "calibrated: %v", steady)
	v.check(steady.precision() >= *precision,
		"of the values that nobody saw, %.1f%% were right; certified %.1f%%, audited %.1f%%",
		100*steady.precision(), 100*status.Quality.Certified, 100*status.Quality.Precision)
	v.check(!d.alerts["contradicted"], "no false alert in %d audits", status.Quality.Audits)

	d.bad = true
	bad, err := d.run(ctx, *documents, "contradicted")
	if err != nil {
		return err
	}
	v.check(d.alerts["contradicted"] && bad.documents > 0,
		"the model turns bad, with %.1f%% right: the alert fires after %d documents",
		100*bad.precision(), bad.documents)
	return v.err()
}
