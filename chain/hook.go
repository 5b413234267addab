package chain

import (
	"context"
	"reflect"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/watch/shield"
)

// hook is all that the core of a chain knows about what a tier's calls mean. The
// tiers of [Providers] have a [provider], and all others [plain].
type hook[In, Out any] interface {
	// policy returns p with the tier's defaults.
	policy(p Policy) (Policy, error)
	// attempts returns the cap on the calls for an input, given the policy's.
	attempts(in In, most int) int
	// reserve waits, until limit, for what one attempt needs besides a place and its
	// pace. It returns the input to send, and a claim or nil.
	reserve(ctx context.Context, in In, limit time.Time) (In, claim, error)
	// open returns what an output says of itself, or why it is none.
	open(out Out) (assay.Usage, assay.Origin, error)
	// check returns why the input rejects an output.
	check(in In, out Out) error
	// reask returns the input that follows a rejected output.
	reask(first In, out Out, reason error) In
	// account returns an attempt's whole usage, and what its claim is charged.
	account(in In, o outcome[Out]) (usage, charged assay.Usage)
	// describe completes an attempt's event: at its start, and again at its end.
	describe(event *assay.Event, in In, o outcome[Out])
}

// claim is what a hook has reserved for one attempt.
type claim interface {
	// pace draws on the hook's own rate, and returns how long to wait.
	pace(now time.Time) time.Duration
	// settle ends the claim, and returns the warnings that are due. e is the
	// attempt's failure, if any, which it may explain.
	settle(used assay.Usage, e *assay.Error) (warnings []string)
}

// plain is the hook of a tier that is any stage. If a host chains stages over
// requests and replies, it passes on what those say, and no more.
type plain[In, Out any] struct{ model bool }

func (h plain[In, Out]) policy(p Policy) (Policy, error) {
	if p.TokensPerMinute > 0 {
		return p, invalid("TokensPerMinute needs to see the requests: set it on a tier of chain.Providers")
	}
	if h.model {
		p = modelPolicy(p, assay.ProviderInfo{})
	}
	return p, nil
}

func (plain[In, Out]) attempts(_ In, most int) int { return most }

func (plain[In, Out]) reserve(_ context.Context, in In, _ time.Time) (In, claim, error) {
	return in, nil, nil
}

func (plain[In, Out]) open(out Out) (assay.Usage, assay.Origin, error) {
	if reply := asReply(out); reply != nil {
		return reply.Usage, reply.Origin, nil
	}
	return assay.Usage{}, assay.Origin{}, nil
}

func (plain[In, Out]) check(In, Out) error { return nil }

func (plain[In, Out]) reask(first In, _ Out, _ error) In { return first }

func (plain[In, Out]) account(_ In, o outcome[Out]) (usage, charged assay.Usage) {
	return o.usage, o.usage
}

func (plain[In, Out]) describe(event *assay.Event, in In, o outcome[Out]) {
	event.Response = asReply(o.out)
	if asRequest(in) != nil && !o.nested() { // Any other stage reports the calls that it makes.
		event.Usage = o.usage
	}
}

func asRequest[In any](in In) *assay.Request {
	req, _ := any(in).(*assay.Request)
	return req
}

func asReply[Out any](out Out) *assay.Response {
	reply, _ := any(out).(*assay.Response)
	return reply
}

func mayBeReply[Out any]() bool {
	return reflect.TypeFor[*assay.Response]().AssignableTo(reflect.TypeFor[Out]())
}

// rejects returns why in, if it is a request, rejects out, if that is a reply.
func rejects[In, Out any](in In, out Out) error {
	req, reply := asRequest(in), asReply(out)
	if req == nil || req.Check == nil || reply == nil {
		return nil
	}
	return shield.Call(func() error { return req.Check(reply) })
}
