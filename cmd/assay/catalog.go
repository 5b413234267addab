package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/open"
	"github.com/assay/assay/adapter/open/opendb"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/catalog/site"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/extract"
)

const catalogBatch = 25

// catalogFlags are the flags that run and serve share, and what they open.
type catalogFlags struct {
	opts                 catalog.Options
	site                 site.Options
	models, prices       []string
	calibrations         []string
	queue, registry, out string
	by                   string
	linkPicks            bool
	openStore            storeOpener

	store   assay.Store
	catalog *catalog.Catalog
}

func (f *catalogFlags) register(cmd *cobra.Command) {
	f.openStore = dbFlag(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.models, "model", nil,
		"`SPEC` of a model; repeat it for a fallback chain (default ASSAY_MODELS, or else the fields' rules)")
	flags.StringArrayVar(&f.prices, "price", nil,
		"`IN,OUT`: what a million input and output tokens cost; one for each model, in their order")
	flags.StringVar(&f.queue, "queue", "",
		"postgres:// or redis:// `URL` of a queue that wakes other processes at once")
	flags.IntVar(&f.opts.Jobs.Workers, "workers", 3, "sources at a time")
	flags.IntVar(&f.opts.MaxInFlight, "calls", 5, "model calls at a time")
	flags.IntVar(&f.opts.Extract.BatchSize, "batch", catalogBatch, "fields per call; small models do better with few")
	flags.IntVar(&f.opts.Extract.Window, "window", 32_000, "tokens of a site above which it is split")
	flags.IntVar(&f.opts.Crawl.MaxPages, "pages", 5, "most pages to read from a site")
	flags.BoolVar(&f.opts.Crawl.AllowPrivate, "allow-private", false,
		"permit sites at private, loopback or link-local addresses")
	flags.BoolVar(&f.opts.Crawl.DecodeEmails, "decode-emails", false, "restore email addresses that a page disguises")
	addBrowserFlag(cmd, &f.opts.Crawl)
	flags.StringVar(&f.registry, "registry", "", "`FILE` of entities to import first: CSV, JSON Lines or a ROR dump")
	flags.BoolVar(&f.linkPicks, "link-picks", false,
		"link the entities that the model picks, instead of sending them to review")
	flags.StringVar(&f.out, "out", "", "`DIR` of the published site, which is replaced whole")
	flags.StringVar(&f.site.Title, "title", "", "title of the site")
	flags.StringVar(&f.site.Language, "language", "", "language of the site: en or de")
	flags.StringVar(&f.site.BaseURL, "base-url", "", "`URL` at which the site will stand, for its sitemap")
	ageFlag(cmd, &f.opts.Retention, "retention",
		"delete the catalog's runs and changes that are older, such as 90d (default keep them)")
	flags.BoolVar(&f.opts.Extract.Lean, "lean", false, "ask for the values alone, and let code find their quotes")
	flags.StringArrayVar(&f.calibrations, "calibration", nil,
		"`FILE` from assay calibrate, which decides what is accepted; or CATEGORY=FILE, for each that has one")
	flags.StringVar(&f.by, "by", "", "your `NAME` in the log of changes (default your login)")
}

// prepare checks the flags and completes f.opts.
func (f *catalogFlags) prepare() error {
	if o := f.opts; min(o.Jobs.Workers, o.MaxInFlight, o.Extract.BatchSize, o.Extract.Window, o.Crawl.MaxPages) < 1 {
		return usagef("--workers, --calls, --batch, --window and --pages must be above 0")
	}
	if err := f.readCalibrations(); err != nil {
		return err
	}
	f.opts.Crawl.Files = defaultFiles()
	if !slices.Contains([]string{"", "en", "de"}, f.site.Language) {
		return usagef("--language is en or de")
	}
	u, err := url.Parse(f.site.BaseURL)
	isWeb := err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
	if f.site.BaseURL != "" && !isWeb {
		return usagef("--base-url is an http or https address, such as https://uni.example/map/")
	}
	f.models = modelSpecs(f.models)
	if len(f.prices) > 0 && len(f.prices) != len(f.models) {
		return usagef("give one --price for each model, or none")
	}
	for i, spec := range f.models {
		provider, err := open.Provider(spec, os.Getenv)
		if err != nil {
			return usagef("%w", err)
		}
		model := chain.Model{Provider: provider}
		if len(f.prices) > 0 {
			if model.Price, err = parsePrice(f.prices[i]); err != nil {
				return err
			}
		}
		f.opts.Models = append(f.opts.Models, model)
	}
	f.opts.Link.ReviewPicks = !f.linkPicks
	f.by = cmp.Or(f.by, loginOr("operator"))
	return nil
}

func (f *catalogFlags) readCalibrations() (err error) {
	f.opts.Calibrations = map[string]*extract.Calibration{}
	for _, given := range f.calibrations {
		switch category, file, named := strings.Cut(given, "="); {
		case named && !isFile(given):
			f.opts.Calibrations[category], err = readCalibration(file)
		case len(f.calibrations) > 1:
			err = usagef("with more than one --calibration, write each as CATEGORY=FILE")
		default:
			f.opts.Extract.Calibration, err = readCalibration(given)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkCalibrations warns of the categories in which a calibration would send every value to review.
func (f *catalogFlags) checkCalibrations(cmd *cobra.Command, used ...string) error {
	if f.opts.Extract.Calibration == nil {
		used = slices.Sorted(maps.Keys(f.opts.Calibrations))
	}
	for _, name := range used {
		e, err := f.catalog.Extractor(cmd.Context(), name)
		if err != nil {
			return fmt.Errorf("--calibration: %w", err)
		}
		if cal := e.Calibration(); cal != nil && cal.Setup != e.Setup() {
			notef(cmd, "warning: the calibration for %s has other fields or flags, so it accepts nothing", name)
		}
	}
	return nil
}

func parsePrice(text string) (*chain.Price, error) {
	first, second, _ := strings.Cut(text, ",")
	in, inErr := strconv.ParseFloat(first, 64)
	out, outErr := strconv.ParseFloat(second, 64)
	if inErr != nil || outErr != nil || in < 0 || out < 0 {
		return nil, usagef("--price is two numbers, such as 0.25,2")
	}
	return &chain.Price{Input: in, Output: out}, nil
}

// withCatalog opens the store, the queue and the catalog for the time of work.
func (f *catalogFlags) withCatalog(cmd *cobra.Command, work func(context.Context) error) (err error) {
	var closeStore, closeQueue func() error
	if f.store, closeStore, err = f.openStore(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, closeStore()) }()
	if f.queue != "" {
		if f.opts.Jobs.Queue, closeQueue, err = opendb.Queue(cmd.Context(), f.queue); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, closeQueue()) }()
	}
	if f.catalog, err = catalog.New(f.store, &f.opts); err != nil {
		return err
	}
	if len(f.opts.Models) == 0 {
		notef(cmd, "No --model and no ASSAY_MODELS: the fields' rules fill what they can.")
	}
	if err := f.importRegistry(cmd); err != nil {
		return err
	}
	return work(assay.WithObserver(cmd.Context(), assay.ObserverFunc(func(_ context.Context, e assay.Event) {
		if e.Type == assay.EventWarning || e.Type == assay.EventAlert {
			notef(cmd, "%s: %s", e.Type, e.Message)
		}
	})))
}

func (f *catalogFlags) importRegistry(cmd *cobra.Command) error {
	if f.registry == "" {
		return nil
	}
	file, err := os.Open(f.registry)
	if err != nil {
		return err
	}
	defer file.Close()
	report, err := f.catalog.Registry().Import(cmd.Context(), file, nil)
	for _, p := range report.Problems {
		notef(cmd, "%s: line %d: %s", f.registry, p.Line, p.Message)
	}
	if changed := report.Added + report.Updated; changed > 0 {
		change := catalog.Change{By: f.by, Action: "entity.import", Subject: "entities", Detail: strconv.Itoa(changed)}
		err = errors.Join(err, f.catalog.Log(cmd.Context(), change))
	}
	return err
}

// publish builds the site in --out.
func (f *catalogFlags) publish(ctx context.Context, cmd *cobra.Command) error {
	report, err := site.Build(ctx, f.catalog, f.out, &f.site)
	if err != nil {
		return err
	}
	for _, warning := range report.Warnings {
		notef(cmd, "warning: %s", warning)
	}
	notef(cmd, "Profiles published in %s: %d", f.out, report.Profiles)
	return nil
}

// findCategory returns the category in a file, or else the stored or ready one of
// that name, and whether it is stored.
func findCategory(ctx context.Context, c *catalog.Catalog, name string) (cat catalog.Category, stored bool, err error) {
	if isFile(name) {
		cat, err = readCategoryFile(name)
		return cat, false, err
	}
	if cat, err = c.Category(ctx, name); assay.KindOf(err) != assay.KindNotFound {
		return cat, true, err
	}
	if strings.ContainsAny(name, `./\`) {
		return cat, false, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	known, err := c.Categories(ctx)
	if err != nil {
		return cat, false, err
	}
	var names []string
	for _, cat := range append(known, catalog.ReadyCategories()...) {
		if names = append(names, cat.Name); cat.Name == name {
			return cat, false, nil
		}
	}
	slices.Sort(names)
	choices := strings.Join(slices.Compact(names), ", ")
	return cat, false, usagef("there is no category %q: name a file, or one of %s", name, choices)
}

// importCategory stores the category of a name or file, unless it is a stored one, and returns its name.
func (f *catalogFlags) importCategory(ctx context.Context, name string) (string, error) {
	cat, stored, err := findCategory(ctx, f.catalog, name)
	if err == nil && !stored {
		cat.Revision = assay.IfAny
		_, err = f.catalog.SaveCategory(ctx, f.by, cat)
	}
	return cat.Name, err
}

func readCategoryFile(path string) (catalog.Category, error) {
	data, err := readDefinition(path)
	if err != nil {
		return catalog.Category{}, err
	}
	cat, err := catalog.ParseCategory(data)
	if err != nil {
		return cat, fmt.Errorf("%s: %w", path, err)
	}
	return cat, nil
}

func init() { register(newCategoryCommand, newCatalogCommand) }

func newCatalogCommand() *cobra.Command {
	prune := &cobra.Command{
		Use:   "prune --older-than DURATION",
		Short: "Delete old runs, changes and settled dead letters; sources and their values stay",
		Args:  cobra.NoArgs,
	}
	open := existingDBFlag(prune)
	before := olderThanFlag(prune, "ended")
	prune.RunE = func(cmd *cobra.Command, _ []string) error {
		return open.with(func(store assay.Store) error {
			c, err := catalog.New(store, nil)
			if err != nil {
				return err
			}
			n, err := c.Prune(cmd.Context(), *before)
			notef(cmd, "records deleted: %d", n)
			return err
		})
	}
	cmd := &cobra.Command{Use: "catalog", Short: "Look after the catalog's database"}
	cmd.AddCommand(prune)
	return cmd
}

func newCategoryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "category NAME|FILE",
		Short:   "Print a stored or ready category as a file, or check a file",
		Example: "  assay category forschungsprojekt > projekte.yaml",
		Args:    cobra.ExactArgs(1),
	}
	open := optionalDB(cmd)
	show := func(store assay.Store, name string) error {
		c, err := catalog.New(store, nil)
		if err != nil {
			return err
		}
		cat, _, err := findCategory(cmd.Context(), c, name)
		if err != nil {
			return err
		}
		data, err := cat.Export()
		if err == nil {
			_, err = cmd.OutOrStdout().Write(data)
		}
		return err
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return open.with(func(store assay.Store) error { return show(store, args[0]) })
	}
	return cmd
}
