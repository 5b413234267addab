package chain

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/watch/shield"
)

// CacheOptions configure [Cache].
type CacheOptions[In any] struct {
	// MaxAge is how long an answer is kept. Zero means 30 days.
	MaxAge time.Duration
	// Key, if set, says which inputs get the same answer, such as the URL of a
	// document whose fetch time differs. Otherwise inputs must be equal in every
	// field, and cannot hold a function or a channel. A field that is not set does
	// not count, so the input's type can gain fields and keep its answers.
	Key func(In) string
	// Timeout bounds each read and write of the store. Zero means 2 s.
	Timeout time.Duration
}

const answerKind = "chain.answer"

type cached struct {
	Output json.RawMessage `json:"output"`
	Model  string          `json:"model,omitempty"`
	At     time.Time       `json:"at"`
}

// Cache returns a tier that gives the previous good answer for the same input,
// with its age in the origin, and fails with [assay.KindNotFound] if there is
// none. The answer's fields of type [assay.Usage] are zero, since it costs nothing
// now. opts may be nil.
//
// The chain stores each answer of the tiers before the cache, as JSON, before it
// returns; a failure to do so is a warning. It leaves out an answer whose method
// Outage() returns an error. Chains with the same name, types and
// name of the cache share their answers.
func Cache[In, Out any](name string, store assay.Store, opts *CacheOptions[In]) Tier[In, Out] {
	o := *cmp.Or(opts, &CacheOptions[In]{})
	return Tier[In, Out]{Name: name, role: roleCache, bind: func(t *Tier[In, Out], chain string) error {
		switch {
		case store == nil:
			return invalid("a cache needs a store")
		case o.MaxAge < 0 || o.Timeout < 0:
			return invalid("a cache's times cannot be negative")
		}
		c := &cache[In, Out]{store: store, opts: o}
		c.opts.MaxAge, c.opts.Timeout = cmp.Or(o.MaxAge, 30*24*time.Hour), cmp.Or(o.Timeout, 2*time.Second)
		for _, part := range []string{chain, t.Name, reflect.TypeFor[In]().String(), reflect.TypeFor[Out]().String()} {
			c.space += string(appendText(nil, part))
		}
		c.table = record.Table[cached]{Kind: answerKind, Format: 1, Index: func(v *cached) record.Index {
			return record.Index{Time: v.At, Expires: v.At.Add(c.opts.MaxAge)}
		}}
		t.Run, t.remember = c.recall, c.remember
		return nil
	}}
}

type cache[In, Out any] struct {
	store assay.Store
	opts  CacheOptions[In]
	table record.Table[cached]
	// space sets this cache's keys apart from those of others in the store.
	space string
}

func (c *cache[In, Out]) key(in In) (key string, err error) {
	if c.opts.Key != nil {
		key = c.opts.Key(in)
	} else if key, err = fingerprint(in); err != nil {
		return "", assay.Errorf(assay.KindBadRequest, "%w: set CacheOptions.Key", err)
	}
	return hash([]byte(c.space + key)), nil
}

// find returns the answer under key, or else the one that the first release has
// stored for the same input.
func (c *cache[In, Out]) find(ctx context.Context, key string, in In) (record.Row[cached], error) {
	ctx, cancel := context.WithTimeout(ctx, c.opts.Timeout)
	defer cancel()
	row, err := c.table.Find(ctx, c.store, key)
	if err != nil || c.opts.Key != nil || row.Version != "" && time.Since(row.Value.At) <= c.opts.MaxAge {
		return row, err
	}
	if first, err := firstFingerprint(in); err == nil {
		return c.table.Find(ctx, c.store, hash([]byte(c.space+first)))
	}
	return row, nil
}

func (c *cache[In, Out]) remember(ctx context.Context, in In, out Out, origin assay.Origin) error {
	ctx, cancel := context.WithTimeout(ctx, c.opts.Timeout)
	defer cancel()
	return shield.Call(func() error {
		key, err := c.key(in)
		if err != nil {
			return err
		}
		output, err := record.Marshal(out)
		if err != nil {
			return invalid("the answer cannot be stored as JSON: %w", err)
		}
		w, err := c.table.Put(key, &cached{output, origin.Model, time.Now()}, assay.IfAny)
		if err != nil {
			return err
		}
		return c.store.Commit(ctx, w)
	})
}

func (c *cache[In, Out]) recall(ctx context.Context, in In) (none Out, _ error) {
	key, err := c.key(in)
	if err != nil {
		return none, err
	}
	row, err := c.find(ctx, key, in)
	if assay.KindOf(err) == assay.KindInvalidInput { // The record's fault must not end the chain.
		return none, assay.Errorf(assay.KindUnavailable, "the cached answer cannot be read: %w", err)
	} else if err != nil {
		return none, err
	}
	origin := assay.Origin{Model: row.Value.Model, Age: max(time.Since(row.Value.At), 1)}
	if row.Version == "" || origin.Age > c.opts.MaxAge {
		return none, assay.Errorf(assay.KindNotFound, "no earlier answer is cached")
	}
	var out Out
	if err := json.Unmarshal(row.Value.Output, &out); err != nil {
		return none, assay.Errorf(assay.KindUnavailable, "the cached answer cannot be read: %w", err)
	}
	clearUsage(reflect.ValueOf(&out).Elem())
	if reply := asReply(out); reply != nil {
		reply.Origin.Tier, reply.Origin.Attempts = "", 0 // The cache is who gives it.
	}
	if reason := rejects(in, out); reason != nil {
		return none, assay.Errorf(assay.KindInvalidResponse, "the cached reply is rejected: %w", reason)
	}
	if s, ok := ctx.Value(scopeKey{}).(*scope); ok {
		s.report(origin)
	}
	return out, nil
}

// clearUsage zeroes the [assay.Usage] fields of an answer, which costs nothing now.
func clearUsage(answer reflect.Value) {
	if answer = reflect.Indirect(answer); answer.Kind() != reflect.Struct {
		return
	}
	for _, field := range answer.Fields() {
		if field.Type() == reflect.TypeFor[assay.Usage]() && field.CanSet() {
			field.SetZero()
		}
	}
}
