package extract

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/reply"
)

// envelopeSchema takes a reply apart. The fields in it are checked one by one.
const envelopeSchema = `{"type":"object","properties":{"value":{"type":"object"},"evidence":{}},"required":["value"]}`

// reading is what one reply says about the fields of a batch.
type reading struct {
	// good holds the fields that fit their schema, and bad says why others do not.
	good answers
	bad  map[string]error
	// doubts say what is wrong with the evidence of good fields.
	doubts map[string][]string
	// err rejects the reply as a whole.
	err error
	// refused is the reading that only the host's check has rejected.
	refused *reading
	// pathInReply returns where the reply has the value at a path.
	pathInReply func(string) string
}

// problems returns the errors of the bad fields, in order.
func (rd *reading) problems(fields []*slot) error {
	var errs []error
	for _, s := range fields {
		errs = append(errs, cause(rd.bad[s.Name]))
	}
	return errors.Join(errs...)
}

// verbatim reports whether a call sends the schema as the host gave it.
func (r *run) verbatim(p *part, fields []*slot) bool {
	return r.opts.NoEvidence && !p.partial && len(fields) == len(r.fields)
}

// askBatch asks a part for some fields, and then again for only those that were
// bad. A field whose evidence fails is asked for once more. It returns an answer
// for every field, and the error of any that failed.
func (r *run) askBatch(ctx context.Context, p *part, fields []*slot, t task) (answers, *assay.Error) {
	failure := r.doomed()
	got, doubted := answers{}, map[string]bool{}
	pending, notes, used := fields, t.notes, 0
	for len(pending) > 0 && failure == nil {
		read := func(text string) *reading { return r.read(p, pending, text) }
		if r.verbatim(p, pending) {
			read = func(text string) *reading { return r.readVerbatim(p, text) }
		}
		rd, calls, err := r.ask(ctx, r.extractRequest(p, pending, notes), pending, t.budget-used, !p.partial, read)
		used, failure = used+calls, err
		if failure != nil && rd.refused != nil && r.opts.Partial && ctx.Err() == nil {
			rd, used = rd.refused, t.budget // A person gets the value, and the model no further try.
		}
		for name, a := range rd.good {
			if old := got[name].value; old == nil || !keeps(old, a.value, p) {
				if a.reasks = used - 1; doubted[name] && old == nil && a.value != nil {
					for l := range a.value.leaves("", traits{}) {
						l.facts.coaxed = true
					}
				}
				got[name] = a
			}
		}

		var again []*slot
		notes = slices.Clip(t.notes)
		for _, s := range pending {
			if err := rd.bad[s.Name]; err != nil {
				again, notes = append(again, s), append(notes, cause(err).Error())
			} else if doubts := rd.doubts[s.Name]; len(doubts) > 0 && !doubted[s.Name] {
				if doubted[s.Name] = true; s.echoedBy(rd.good[s.Name].value) {
					again = append(again, s.undescribed())
				} else {
					again, notes = append(again, s), append(notes, doubts...)
				}
			}
		}
		if problems := rd.problems(pending); used >= t.budget && failure == nil && problems != nil {
			failure = &assay.Error{Kind: assay.KindInvalidResponse, Err: problems, Attempts: used, Exhausted: true}
		}
		if pending = again; used >= t.budget {
			break
		}
	}
	if !t.optional {
		r.mu.Lock()
		r.spent = max(r.spent, used)
		r.mu.Unlock()
	}
	return settle(got, fields, failure)
}

// settle gives the fields without an answer the failure, and returns it if there were any.
func settle(got answers, fields []*slot, failure *assay.Error) (answers, *assay.Error) {
	var failed *assay.Error
	for _, s := range fields {
		if _, ok := got[s.Name]; !ok {
			got[s.Name], failed = answer{err: failure}, failure
		}
	}
	return got, failed
}

// ask makes one request for fields. It rejects a reply in which nothing is of use,
// and on the last attempt one with any bad field, so that a chain moves on. If it
// fails, the reading holds the good fields of the best reply that was rejected.
func (r *run) ask(
	ctx context.Context, req *assay.Request, fields []*slot, budget int, wholeDoc bool, read func(string) *reading,
) (*reading, int, *assay.Error) {
	var (
		mu         sync.Mutex
		readings   = map[string]*reading{}
		rejections int
		best       = &reading{}
		bestReply  assay.Response
	)
	readOnce := func(text string) *reading {
		if readings[text] == nil {
			rd := read(text)
			if rd.err == nil && wholeDoc && len(rd.good) == len(r.fields) && len(r.missing(rd.good)) == 0 {
				if err := r.verify(ctx, rd.good); byHost(err) {
					rd = &reading{err: err, refused: rd}
				} else if err != nil {
					rd = &reading{err: err}
				}
			}
			readings[text] = rd
		}
		return readings[text]
	}
	req.Check = func(resp *assay.Response) error {
		mu.Lock()
		defer mu.Unlock()
		rd := readOnce(resp.Text)
		err := rd.err
		if err == nil && (len(rd.good) == 0 || rejections >= budget-1) {
			err = rd.problems(fields)
		}
		if err == nil {
			return nil
		}
		if rejections++; rd.refused != nil || (best.refused == nil && len(rd.good) > len(best.good)) {
			best, bestReply = rd, *resp
		}
		return unusable(err)
	}
	resp, calls, err := r.call(ctx, r.provider, req, budget)
	mu.Lock()
	defer mu.Unlock()
	if err != nil {
		failure := assay.Wrap(err)
		if len(failure.Causes) > 1 { // Which tier gave it is not known.
			bestReply.Origin.Degraded = true
		}
		return best.from(&bestReply), calls, failure
	}
	return readOnce(resp.Text).from(resp), calls, nil
}

// from stamps the good fields with who gave them, and how sure it was.
func (rd *reading) from(resp *assay.Response) *reading {
	origin := resp.Origin
	rd.noteTokens(resp)
	if rd.refused != nil {
		rd.refused.from(resp)
	}
	for name, a := range rd.good {
		a.origin = origin
		rd.good[name] = a
		if a.value != nil {
			for l := range a.value.leaves("", traits{}) {
				l.finding.Origin = origin
			}
		}
	}
	return rd
}

// read reads a reply field by field.
func (r *run) read(p *part, fields []*slot, text string) *reading {
	schema, prefix := r.anyObject, ""
	if r.quotes(fields) {
		schema, prefix = r.envelope, "/value"
	}
	parsed, err := reply.Parse(text, schema)
	if err != nil {
		return &reading{err: err}
	}
	root := parseTree(parsed.JSON)
	values := root
	if prefix != "" {
		values = root.get("value")
	}
	rd := &reading{good: answers{}, bad: map[string]error{}, doubts: map[string][]string{}}
	rd.pathInReply = func(path string) string { return prefix + path }
	quotes := readEvidence(root.get("evidence"), values)
	strangers := slices.ContainsFunc(values.keys, func(key string) bool { return r.root.field.Fields.find(key) == nil })
	for _, s := range fields {
		value := values.get(s.Name)
		if value == nil && strangers { // It may stand there under a wrong name.
			rd.bad[s.Name] = fmt.Errorf("%s: the field is missing; use exactly this name", s.path)
			continue
		}
		a, err := r.fitAnswer(s, value)
		if err != nil {
			rd.bad[s.Name] = err
			continue
		}
		a.repairs = append(repairsOf(s, prefix, parsed.Repairs), a.repairs...)
		rd.good[s.Name] = a
		switch {
		case a.value == nil && s.required && s.empty == nil && !p.partial && !r.opts.Partial:
			rd.doubts[s.Name] = []string{
				s.path + ": it was empty. Look again, and leave it empty only if the document does not state it.",
			}
		case a.value != nil:
			mark(a.value, p)
			if r.opts.Lean { // A value that is not there is not worth a second call.
				r.findMentions(quotes, s, a.value, p)
			} else if !r.opts.NoEvidence {
				rd.doubts[s.Name] = r.attach(quotes, s, a.value, p)
			}
		}
	}
	return rd
}

// fitAnswer checks a field's value. One that says nothing is absent.
func (r *run) fitAnswer(s *slot, value *node) (answer, error) {
	var a answer
	if !value.absent() {
		var err error
		if value, a.repairs, err = r.fit(s, value); err != nil {
			return a, err
		}
	}
	if !value.absent() {
		a.value = value
	}
	return a, nil
}

// repairsOf returns the repairs of a reply that bear on a field, with the field's paths.
func repairsOf(s *slot, prefix string, repairs []reply.Repair) []reply.Repair {
	var own []reply.Repair
	for _, repair := range repairs {
		path, inValue := strings.CutPrefix(repair.Path, prefix)
		if !inValue {
			path = ""
		}
		if path == "" || within(path, s.path) {
			own = append(own, reply.Repair{Kind: repair.Kind, Path: path})
		}
	}
	return own
}

// within reports whether path is parent or lies inside it.
func within(path, parent string) bool { return path == parent || strings.HasPrefix(path, parent+"/") }

// mark notes on each single value what it was at first, and where it was read.
func mark(value *node, p *part) {
	for l := range value.leaves("", traits{}) {
		l.part, l.finding.Raw = p, l.raw
	}
}

// readVerbatim reads a reply to the schema as given, which must fit as a whole.
func (r *run) readVerbatim(p *part, text string) *reading {
	parsed, err := reply.Parse(text, r.schema)
	rd := &reading{good: answers{}, err: err, pathInReply: r.public}
	if parsed.JSON == nil || (err != nil && r.wrapped) {
		return rd
	}
	root := parseTree(parsed.JSON)
	if r.wrapped {
		root = object(wrapperName, root)
		for i := range parsed.Repairs {
			parsed.Repairs[i].Path = "/" + wrapperName + parsed.Repairs[i].Path
		}
	}
	mark(root, p)
	for _, s := range r.fields {
		a := answer{value: root.get(s.Name), repairs: parsed.Repairs}
		s.setFormats(a.value)
		if err == nil {
			a.reply = root
		} else if a.value == nil || !s.allows(a.value) || r.decode(object(s.Name, a.value).json()) != nil {
			if a.value != nil || s.required {
				continue // The other fields may make a partial result.
			}
		}
		if a.value.absent() && (err != nil || a.value == nil || a.value.delim == 0) {
			a.value = nil
		}
		rd.good[s.Name] = a
	}
	if err != nil && (len(rd.good) == len(r.fields) || root.absent() || root.delim != '{') {
		rd.good = nil // No field is to blame, or none has anything to keep.
	}
	return rd
}

// askOnly runs the host's own request under the schema as given.
func (r *run) askOnly(ctx context.Context, req assay.Request) error {
	r.ownCap = req.MaxTokens != 0
	req.Schema, req.MaxTokens = r.given, cmp.Or(req.MaxTokens, r.opts.maxTokens(len(r.fields)))
	budget := r.opts.attempts()
	if req.Attempts > 0 {
		budget = min(budget, req.Attempts)
	}
	rd, _, failure := r.ask(ctx, &req, r.fields, budget, true, func(text string) *reading {
		return r.readVerbatim(nil, text)
	})
	r.answers = answers{}
	maps.Copy(r.answers, rd.good)
	r.answers, _ = settle(r.answers, r.fields, failure)
	if failure != nil && ctx.Err() != nil {
		return failure
	}
	return r.failure()
}
