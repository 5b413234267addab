package flow

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"iter"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/record"
)

// Tenant is an [Engine] as one tenant sees it. It owns its workflows, secrets and
// runs; those of others are [assay.KindNotFound] to it. It is safe for concurrent
// use, and costs nothing to get.
type Tenant struct {
	e    *Engine
	name string
	key  string
}

// Tenant returns the tenant with a name, which is any text of up to 256 bytes.
// The empty name means "default".
func (e *Engine) Tenant(name string) *Tenant {
	name = cmp.Or(name, "default")
	return &Tenant{e: e, name: name, key: digest(name)}
}

// digest returns a short key for any words.
func digest(words ...string) string {
	h := sha256.New()
	for _, word := range words {
		h.Write([]byte(padded(len(word)) + ":" + word))
	}
	return hex.EncodeToString(h.Sum(nil)[:12])
}

// Workflow is a name under which versions are published.
type Workflow struct {
	Name string `json:"name"`
	// Current is the version that starts by default, and Latest the highest.
	Current int       `json:"current"`
	Latest  int       `json:"latest"`
	Updated time.Time `json:"updated"`
	// Archived refuses new runs; see [Tenant.Archive].
	Archived bool `json:"archived,omitempty"`
}

// Version is a published blueprint. It never changes.
type Version struct {
	Workflow  string    `json:"workflow"`
	Number    int       `json:"number"`
	Published time.Time `json:"published"`
	// Digest is the same for equal blueprints.
	Digest string `json:"digest"`
}

// Validate returns an error that holds all [Problems] of a blueprint, or nil.
func (t *Tenant) Validate(ctx context.Context, bp *Blueprint) error {
	_, err := t.validate(ctx, bp)
	return err
}

// validate returns bp as it is stored.
func (t *Tenant) validate(ctx context.Context, bp *Blueprint) (json.RawMessage, error) {
	if !usable(t.name, 256) {
		return nil, invalidf("a tenant's name must be up to 256 bytes of UTF-8")
	}
	p, problems := t.e.compile(bp)
	if p == nil {
		return nil, problems.err()
	}
	for _, n := range bp.Nodes {
		if node := p.nodes[n.ID]; node != nil {
			problems.checkText(node)
			problems.checkFixed(node)
		}
		var s workflowSettings
		if n.Type != "workflow" || json.Unmarshal(n.Settings, &s) != nil || s.Name == "" {
			continue
		}
		if runsItself := s.Name == bp.Name && s.Version == 0; runsItself {
			continue
		}
		if _, err := t.Version(ctx, s.Name, s.Version); assay.KindOf(err) == assay.KindNotFound {
			problems.addf(n.ID, "settings/name", "%v", assay.Wrap(err).Err)
		} else if err != nil {
			return nil, err
		}
	}
	if len(problems) > 0 {
		return nil, problems.err()
	}
	data, err := json.Marshal(bp)
	if err != nil || len(data) > maxBlueprintBytes {
		return nil, Problems{{Message: "a blueprint must be JSON of at most 4 MiB"}}.err()
	}
	return data, nil
}

// Publish validates a blueprint, stores it as the next version of its workflow,
// and makes that the current one. If it equals the latest or the current version,
// no new one is made, so a program can publish at each start.
func (t *Tenant) Publish(ctx context.Context, bp *Blueprint) (v Version, err error) {
	data, err := t.validate(ctx, bp)
	if err != nil {
		return Version{}, err
	}
	sum := digest(string(data))
	err = record.Retry(ctx, maxTries, func() error {
		row, err := workflows.Find(ctx, t.e.store, key(t.key, bp.Name))
		if err != nil {
			return err
		}
		var b batch
		w := row.Value
		if row.Version == "" { // Processes keep compiled versions, so no number is used twice.
			last, err := spent.Find(ctx, t.e.store, row.Key)
			if err != nil {
				return err
			}
			w.Latest = last.Value
		}
		for _, number := range []int{w.Current, w.Latest} {
			if v, err = t.Version(ctx, bp.Name, number); v.Digest == sum {
				break
			} else if err != nil && assay.KindOf(err) != assay.KindNotFound {
				return err
			}
		}
		if v.Digest != sum || row.Version == "" {
			w.Archived = false
			w.Latest++
			v = Version{Workflow: bp.Name, Number: w.Latest, Published: time.Now().UTC(), Digest: sum}
			b.add(versions.Put(t.versionKey(bp.Name, v.Number), &v, assay.IfAbsent))
			b.add(blueprints.Put(t.versionKey(bp.Name, v.Number), bp, assay.IfAbsent))
		} else if v.Number == w.Current {
			return nil
		}
		w.Name, w.Current, w.Updated = bp.Name, v.Number, time.Now().UTC()
		b.add(workflows.Over(row).Put(row.Key, &w, row.Version))
		return t.e.commit(ctx, &b)
	})
	if err != nil {
		return Version{}, err
	}
	return v, nil
}

func (t *Tenant) versionKey(workflow string, number int) string {
	return key(t.key, workflow, padded(number))
}

// Activate makes a version the current one, to roll back or to promote it. Runs
// stay on the version that they started with.
func (t *Tenant) Activate(ctx context.Context, workflow string, version int) error {
	v, err := t.Version(ctx, workflow, version)
	if err != nil {
		return err
	}
	return t.changeWorkflow(ctx, workflow, func(w *Workflow) { w.Current = v.Number })
}

func (t *Tenant) changeWorkflow(ctx context.Context, name string, change func(*Workflow)) error {
	return record.Retry(ctx, maxTries, func() error {
		row, err := findRow(ctx, t.e.store, workflows, key(t.key, name), noSuchWorkflow, name)
		if err != nil {
			return err
		}
		change(&row.Value)
		row.Value.Updated = time.Now().UTC()
		var b batch
		b.add(workflows.Rewrite(row))
		return t.e.commit(ctx, &b)
	})
}

const noSuchWorkflow = "there is no workflow %.80q"

// Workflow returns a workflow.
func (t *Tenant) Workflow(ctx context.Context, name string) (Workflow, error) {
	return find(ctx, t.e.store, workflows, key(t.key, name), noSuchWorkflow, name)
}

// Workflows yields the workflows by name, and stops after an error.
func (t *Tenant) Workflows(ctx context.Context) iter.Seq2[Workflow, error] {
	return list(workflows.List(ctx, t.e.store, assay.Query{Prefix: key(t.key, "")}), itself)
}

// Version returns a version of a workflow. Number zero means the current one.
func (t *Tenant) Version(ctx context.Context, workflow string, number int) (Version, error) {
	if number == 0 {
		w, err := t.Workflow(ctx, workflow)
		if err != nil {
			return Version{}, err
		}
		number = w.Current
	}
	return find(ctx, t.e.store, versions, t.versionKey(workflow, number), noSuchVersion, number, workflow)
}

const noSuchVersion = "there is no version %d of the workflow %.80q"

// Versions yields the versions of a workflow, newest first, and stops after an error.
func (t *Tenant) Versions(ctx context.Context, workflow string) iter.Seq2[Version, error] {
	return list(versions.List(ctx, t.e.store, assay.Query{Prefix: key(t.key, workflow, ""), Descending: true}), itself)
}

// Blueprint returns the blueprint of a version. Zero means the current one.
func (t *Tenant) Blueprint(ctx context.Context, workflow string, version int) (*Blueprint, error) {
	v, err := t.Version(ctx, workflow, version)
	if err != nil {
		return nil, err
	}
	return t.e.blueprint(ctx, t.versionKey(workflow, v.Number))
}

func (e *Engine) blueprint(ctx context.Context, key string) (*Blueprint, error) {
	row, err := blueprints.Get(ctx, e.store, key)
	if err != nil {
		return nil, err
	}
	return &row.Value, nil
}

const maxSecretBytes = 64 << 10

// SetSecret sets a secret variable for all versions and drafts of a workflow, and
// an empty value removes it. Nodes read it when they run. No method returns it,
// and it is masked in all that a run records, but the Store holds it unencrypted.
func (t *Tenant) SetSecret(ctx context.Context, workflow, name, value string) error {
	switch {
	case !isName(workflow):
		return invalidf("a workflow's name must be %s", nameRule)
	case !isID(name):
		return invalidf("a secret's name must be %s", idRule)
	case len(value) > maxSecretBytes || !utf8.ValidString(value):
		return invalidf("a secret must be up to %d bytes of UTF-8", maxSecretBytes)
	case value == "":
		return t.e.store.Commit(ctx, secrets.Delete(key(t.key, workflow, name), assay.IfAny))
	}
	_, err := secrets.Save(ctx, t.e.store, key(t.key, workflow, name), &value, assay.IfAny)
	return err
}

// Secrets returns the names of the secrets that are set for a workflow.
func (t *Tenant) Secrets(ctx context.Context, workflow string) ([]string, error) {
	var names []string
	prefix := key(t.key, workflow, "")
	for row, err := range secrets.List(ctx, t.e.store, assay.Query{Prefix: prefix}) {
		if err != nil {
			return nil, err
		}
		names = append(names, strings.TrimPrefix(row.Key, prefix))
	}
	return names, nil
}

// find reads a record under a key from a caller, and says what is missing.
func find[T any](
	ctx context.Context, store assay.Store, table record.Table[T], key, format string, args ...any,
) (T, error) {
	row, err := findRow(ctx, store, table, key, format, args...)
	return row.Value, err
}

func findRow[T any](
	ctx context.Context, store assay.Store, table record.Table[T], key, format string, args ...any,
) (row record.Row[T], err error) {
	if key != "" && usable(key, assay.MaxKeyBytes) {
		row, err = table.Find(ctx, store, key)
	}
	if err == nil && row.Version == "" {
		err = assay.Errorf(assay.KindNotFound, format, args...)
	}
	return row, err
}

func list[T, U any](rows iter.Seq2[record.Row[T], error], view func(T) U) iter.Seq2[U, error] {
	return func(yield func(U, error) bool) {
		for row, err := range rows {
			if !yield(view(row.Value), err) {
				return
			}
		}
	}
}

func itself[T any](v T) T { return v }

// maxTries is how often a change starts over because others came between.
const maxTries = 100

func (e *Engine) commit(ctx context.Context, b *batch) error {
	if b.err != nil {
		return b.err
	}
	return record.Raced(record.Commit(ctx, e.store, b.writes...))
}
