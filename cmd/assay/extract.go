package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/open"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/document"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/retry"
	"github.com/assay/assay/validate"
)

func init() { register(newExtractCommand) }

// extractFlags are the flags that extract and eval share.
type extractFlags struct {
	opts        extract.Options
	fields      string
	models      []string
	judges      []string
	plain       bool
	calibration string
	timeout     time.Duration
	files       fileFlags
	// crawl has the reader of files once the flags are prepared.
	crawl crawl.Options
}

func (f *extractFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.fields, "fields", "", "YAML or JSON `FILE` that defines the fields")
	flags.StringArrayVar(&f.judges, "judge", nil, "`SPEC` of another model for phase two; repeat it for a chain")
	flags.IntVar(&f.opts.Attempts, "attempts", 4, "most calls per model for one request, retries and re-asks included")
	flags.BoolVar(&f.plain, "plain", false, "send the schema as given, without evidence or judging")
	flags.BoolVar(&f.opts.Lean, "lean", false, "ask for the values alone, in one call, and let code find their quotes")
	flags.BoolVar(&f.opts.SecondReading, "second-reading", false, "with --lean, read each field again, as a signal")
	flags.BoolVar(&f.opts.TokenProbs, "token-probs", false,
		"record token probabilities, as --lean and calibrate do anyway")
	flags.StringVar(&f.calibration, "calibration", "", "`FILE` from assay calibrate, which decides what is accepted")
	flags.BoolVar(&f.opts.NoJudge, "no-judge", false, "ask for evidence, but skip phase two")
	flags.Float64Var(&f.opts.Threshold, "threshold", 0.6, "confidence below which a field needs review")
	flags.IntVar(&f.opts.BatchSize, "batch", 0, "fields per call (default 25, or all with --lean or --plain)")
	flags.IntVar(&f.opts.Window, "window", 32_000, "tokens of a document above which it is split")
	flags.IntVar(&f.opts.MaxChars, "max-chars", 1_000_000, "characters of a document above which it is refused")
	flags.IntVar(&f.opts.MaxTokens, "max-tokens", 0, "cap on each reply (default 4096, more for many fields)")
	flags.StringVar(&f.opts.Locale, "locale", "",
		"language `TAG`, such as de or en-US, for numbers and dates that a document leaves open")
	flags.StringVar(&f.opts.Instructions, "instructions", "", "text to add to the system prompt")
	f.files.register(cmd)
	addSelectorFlags(cmd, &f.crawl.Selectors)
	addBrowserFlag(cmd, &f.crawl)
}

// prepare checks the flags and completes f.opts and f.models.
func (f *extractFlags) prepare(cmd *cobra.Command) error {
	switch o := f.opts; {
	case o.Attempts < 1 || o.Window < 1 || o.MaxChars < 1 || (cmd.Flags().Changed("timeout") && f.timeout <= 0):
		return usagef("--attempts, --window, --max-chars and --timeout must be above 0")
	case o.BatchSize < 0 || o.MaxTokens < 0:
		return usagef("--batch and --max-tokens cannot be negative")
	case !(o.Threshold > 0 && o.Threshold <= 1):
		return usagef("--threshold must be above 0 and at most 1")
	case len(f.judges) > 0 && (f.plain || o.NoJudge):
		return usagef("--judge has no use with --plain or --no-judge")
	case f.plain && (o.Lean || f.calibration != ""):
		return usagef("--plain accepts nothing, so it does not go with --lean or --calibration")
	case o.SecondReading && !o.Lean:
		return usagef("--second-reading goes with --lean")
	case len(f.judges) > 0 && o.Lean && !o.SecondReading && f.calibration == "":
		return usagef("with --lean, --judge is the model of --second-reading")
	}
	if f.calibration != "" {
		var err error
		if f.opts.Calibration, err = readCalibration(f.calibration); err != nil {
			return err
		}
	}
	f.opts.NoEvidence, f.opts.NoJudge = f.plain, f.plain || f.opts.NoJudge
	f.models = modelSpecs(f.models)
	var err error
	if f.crawl.Files, err = f.files.sources(); err != nil || len(f.judges) == 0 {
		return err
	}
	f.opts.Judge, err = f.chain(f.judges...)
	return err
}

// modelSpecs returns the specs given with --model, or else those in ASSAY_MODELS.
func modelSpecs(given []string) []string {
	if len(given) > 0 {
		return given
	}
	return open.Split(os.Getenv("ASSAY_MODELS"))
}

func (f *extractFlags) chain(specs ...string) (*chain.ProviderChain, error) {
	models := make([]chain.Model, len(specs))
	for i, spec := range specs {
		provider, err := open.Provider(spec, os.Getenv)
		if err != nil {
			return nil, usagef("%w", err)
		}
		models[i] = chain.Model{
			Provider: provider,
			Policy:   chain.Policy{Retry: &retry.Policy{Attempts: f.opts.Attempts}, Timeout: f.timeout},
		}
	}
	return chain.Providers(models, nil)
}

func readFieldsFile(path string) (extract.Fields, error) {
	data, err := readDefinition(path)
	if err != nil {
		return nil, err
	}
	fields, err := extract.ParseFields(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return fields, nil
}

// extractCommand holds the flags of "assay extract".
type extractCommand struct {
	extractFlags
	schema        string
	derived       []string
	rules, asJSON bool
	einvoice      bool
}

func newExtractCommand() *cobra.Command {
	var c extractCommand
	cmd := &cobra.Command{
		Use:   "extract (--schema FILE | --fields FILE) --model SPEC... [FILE|URL]",
		Short: "Extract a checked value from a document or website",
		Long: `Extract a value from a website, or from any file that "assay read" takes, and print it as JSON.
Fields that need review are named on standard error; --json has their evidence.

SPEC is ADAPTER:MODEL[@BASE_URL], with the adapter openai, anthropic, gemini,
ollama, bedrock (add #region=REGION) or vertex (add #project=ID&region=REGION).
Without --model, ASSAY_MODELS holds the specs, separated by commas. Keys come from
OPENAI_API_KEY, ANTHROPIC_API_KEY, GEMINI_API_KEY, AWS_BEARER_TOKEN_BEDROCK and
GOOGLE_OAUTH_ACCESS_TOKEN.`,
		Example: "  assay extract --schema project.json --model ollama:qwen3 https://project.example\n" +
			"  assay extract --fields fields.yaml --rules --json page.html\n" +
			"  assay extract --einvoice rechnung.pdf",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			res, err := c.run(cmd, args)
			if err == nil {
				return c.print(cmd, res)
			}
			if _, misuse := errors.AsType[usageError](err); c.asJSON && !misuse {
				failure := map[string]any{"kind": assay.KindOf(err), "message": err.Error()}
				return errors.Join(err, printJSON(cmd, map[string]any{"error": failure}))
			}
			return err
		},
	}
	c.registerAll(cmd)
	return cmd
}

func (c *extractCommand) registerAll(cmd *cobra.Command) {
	c.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&c.schema, "schema", "", "JSON Schema `FILE` of the value; --fields may add prompts to it")
	flags.StringArrayVar(&c.models, "model", nil, "`SPEC` of a model; repeat it for a fallback chain")
	flags.DurationVar(&c.timeout, "timeout", 0,
		"time limit of the whole command, in place of each call's (30s, or 10m for a local server)")
	flags.BoolVar(&c.asJSON, "json", false, "print the value with its fields, tier and usage, or the error")
	flags.StringSliceVar(&c.derived, "derived", nil,
		"`FIELDS` of the schema that are concluded, not copied, such as summary or team.kind")
	flags.BoolVar(&c.opts.Partial, "partial", false, "print what could be extracted even if some fields could not")
	flags.BoolVar(&c.rules, "rules", false, "use the rules in --fields instead of a model")
	flags.BoolVar(&c.einvoice, "einvoice", false, "take the fields of an e-invoice from its XML, with no model")
	flags.IntVar(&c.crawl.MaxPages, "pages", 5, "most pages to read from a URL")
	flags.BoolVar(&c.crawl.AllowPrivate, "allow-private", false,
		"permit a URL at a private, loopback or link-local address")
}

// build checks the flags, and returns their extractor.
func (c *extractCommand) build(cmd *cobra.Command) (*extract.Extractor[json.RawMessage], error) {
	switch {
	case c.einvoice && (c.schema != "" || c.fields != "" || len(c.models) > 0):
		return nil, usagef("--einvoice has its own fields, and goes without --schema, --fields and --model")
	case c.schema == "" && c.fields == "" && !c.einvoice:
		return nil, usagef("--schema or --fields is required")
	case c.rules && (c.schema != "" || len(c.models) > 0):
		return nil, usagef("--rules goes with --fields, and not with --schema or --model")
	case c.crawl.MaxPages < 1:
		return nil, usagef("--pages must be above 0")
	}
	if err := c.prepare(cmd); err != nil {
		return nil, err
	}
	extractor, err := c.extractor()
	_, misuse := errors.AsType[usageError](err)
	if _, classified := errors.AsType[*assay.Error](err); err != nil && !classified && !misuse {
		return nil, assay.Errorf(assay.KindInvalidInput, "%w", err)
	}
	return extractor, err
}

// admit names a document's warnings, and refuses one that the flags do not suit.
func (c *extractCommand) admit(cmd *cobra.Command, doc *assay.Document) error {
	noteWarnings(cmd, doc)
	if c.einvoice && !slices.ContainsFunc(doc.Metadata, func(m assay.Meta) bool { return m.Source == "einvoice" }) {
		return assay.Errorf(assay.KindInvalidInput, "the file holds no e-invoice: extract it with --fields and --model")
	}
	return nil
}

func (c *extractCommand) run(cmd *cobra.Command, args []string) (*extract.Result[json.RawMessage], error) {
	extractor, err := c.build(cmd)
	if err != nil {
		return nil, err
	}
	ctx := cmd.Context()
	if c.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.timeout)
		defer cancel()
		cmd.SetContext(ctx)
	}
	loaded := make(chan assay.Item[*assay.Document], 1)
	go func() { // A read from standard input cannot be interrupted; it ends with the process.
		doc, err := loadExtractInput(cmd, strings.Join(args, ""), &c.crawl, c.opts.MaxChars)
		if err != nil {
			loaded <- assay.Item[*assay.Document]{Err: assay.Wrap(err)}
			return
		}
		loaded <- assay.Item[*assay.Document]{Value: doc}
	}()
	select {
	case <-ctx.Done():
		return nil, fmt.Errorf("reading the input: %w", ctx.Err())
	case in := <-loaded:
		if in.Err != nil {
			return nil, in.Err
		}
		if err := c.admit(cmd, in.Value); err != nil {
			return nil, err
		}
		return extractor.Extract(ctx, in.Value)
	}
}

func (c *extractCommand) extractor() (*extract.Extractor[json.RawMessage], error) {
	if c.einvoice {
		return extract.NewRules[json.RawMessage](document.InvoiceFields[any](), &c.opts)
	}
	if len(c.models) == 0 && !c.rules {
		return nil, usagef("--model or ASSAY_MODELS is required")
	}
	var fields extract.Fields
	var err error
	if c.fields != "" {
		if fields, err = readFieldsFile(c.fields); err != nil {
			return nil, err
		}
	}
	for _, path := range c.derived {
		c.opts.Fields = declareDerived(c.opts.Fields, strings.Split(path, "."))
	}
	if c.schema == "" && len(c.derived) > 0 {
		return nil, usagef(`--derived goes with --schema; in --fields, write "derived: true"`)
	}
	if c.rules {
		return extract.NewRules[json.RawMessage](fields, &c.opts)
	}
	models, err := c.chain(c.models...)
	if err != nil {
		return nil, err
	}
	if c.schema == "" {
		return extract.NewFields(models, fields, &c.opts)
	}
	schema, err := readDefinition(c.schema)
	if err != nil {
		return nil, err
	}
	c.opts.Fields = append(c.opts.Fields, fields...)
	return extract.NewSchema(models, schema, &c.opts)
}

func declareDerived(fields extract.Fields, path []string) extract.Fields {
	f := extract.Field{Name: path[0], Derived: len(path) == 1}
	if !f.Derived {
		f.Fields = declareDerived(nil, path[1:])
	}
	return append(fields, f)
}

// loadExtractInput crawls a URL, converts a saved page, or reads a file or
// standard input, and puts the document through the input guards.
func loadExtractInput(cmd *cobra.Command, name string, opts *crawl.Options, maxChars int) (*assay.Document, error) {
	guard, err := validate.NewGuard(&validate.GuardOptions{MaxChars: maxChars})
	if err != nil {
		return nil, err
	}
	doc, err := readDocument(cmd, name, opts, guard)
	if assay.KindOf(err) == assay.KindUnknown {
		return nil, &assay.Error{Kind: assay.KindInvalidInput, Err: err}
	}
	return doc, withCrawlHint(err)
}

func readDocument(
	cmd *cobra.Command, name string, opts *crawl.Options, guard *validate.Guard,
) (*assay.Document, error) {
	crawler, err := crawl.New(opts)
	if err != nil {
		return nil, err
	}
	defer crawler.CloseIdleConnections()
	if strings.Contains(name, "://") {
		return assay.Then(crawler.Crawl, guard.Check)(cmd.Context(), name)
	}
	file, err := openInput(cmd, []string{cmp.Or(name, "-")})
	if err != nil {
		return nil, err
	}
	defer file.Close()
	in, format := sniff(file)
	switch {
	case needsReader(format):
		doc, err := readFile(cmd.Context(), opts.Files, name, in)
		if err != nil {
			return nil, err
		}
		return guard.Check(cmd.Context(), doc)
	case format != "html" && !strings.Contains(strings.ToLower(filepath.Ext(name)), "htm"):
		return guard.Read(cmd.Context(), in)
	}
	body, err := readAtMost(in, cmp.Or(opts.MaxBytes, 10<<20))
	if err != nil {
		return nil, fmt.Errorf("the page: %w", err)
	}
	return assay.Then(crawler.Convert, guard.Check)(cmd.Context(), crawl.Resource{ContentType: "text/html", Body: body})
}

func (c *extractCommand) print(cmd *cobra.Command, res *extract.Result[json.RawMessage]) error {
	tier := cmp.Or(res.Origin.Tier, res.Origin.Model)
	if err := res.Outage(); err != nil {
		notef(cmd, "degraded: %v", err)
	} else if res.Origin.Degraded {
		notef(cmd, "degraded: the answer is from the fallback %s", tier)
	}
	for _, path := range res.Review() {
		if !c.plain {
			notef(cmd, "review %s: %s", path, res.Fields[path].Detail)
		}
	}
	if len(res.Missing) > 0 {
		notef(cmd, "partial result, without %s", strings.Join(res.Missing, ", "))
	}
	if !c.asJSON {
		return printJSON(cmd, res.Value)
	}
	return printJSON(cmd, struct {
		Value    json.RawMessage            `json:"value"`
		Fields   map[string]extract.Finding `json:"fields"`
		Tier     string                     `json:"tier"`
		Degraded bool                       `json:"degraded"`
		Outage   *assay.Error               `json:"outage,omitempty"`
		Usage    assay.Usage                `json:"usage"`
		Missing  []string                   `json:"missing,omitempty"`
		Repairs  []extract.Repair           `json:"repairs,omitempty"`
		Warnings []assay.Warning            `json:"warnings,omitempty"`
	}{
		res.Value, res.Fields, tier, res.Origin.Degraded, res.OutageErr,
		res.Usage, res.Missing, res.Repairs, res.Warnings,
	})
}
