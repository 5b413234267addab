package chain

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assay/assay"
)

// Stream is [ProviderChain.Generate] as an [assay.Streamer]; use it through
// [assay.Stream]. Until a model has sent text, the chain retries, hedges and falls
// back unseen. If that model then fails, or req.Check rejects its reply, the call
// fails, unless [Options.Restart] is set. The reply of a model that cannot stream is
// checked first, and is one piece.
//
// A tier's share of the deadline ends with its first text, and the time that emit
// takes counts against no model. With [Options.Hedge], emit may be called on
// another goroutine.
func (p *ProviderChain) Stream(
	ctx context.Context, req *assay.Request, emit func(assay.Piece) error,
) (*assay.Response, error) {
	if req == nil || emit == nil {
		return nil, invalid("a stream needs a request, and a function that takes its pieces")
	}
	if p.opts.Budget != nil {
		ctx = withOwnRun(ctx)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &stream{emit: emit, restarts: p.opts.Restart, cancel: cancel, turn: make(chan struct{}, 1)}
	reply, _, err := p.chain.do(ctx, req, s)
	if err == nil {
		if stopped := s.say(reply.Text[s.said.Len():]); stopped != nil {
			err = &assay.Error{Kind: assay.KindCanceled, Stage: p.opts.Name, Err: stopped, Usage: reply.Usage}
			reply = nil
		}
	}
	if s.panicked != nil {
		panic(s.panicked) // It is the caller's own, and was only held back until the attempt was settled.
	}
	return reply, err
}

// stream is the consumer's end of one streamed call.
type stream struct {
	emit     func(assay.Piece) error
	restarts bool
	cancel   context.CancelFunc
	// taken, if set, is told the tier whose attempt has taken the turn for good.
	taken func(tier int)
	// broken is whether an attempt has failed whose text cannot be taken back.
	broken atomic.Bool

	// turn is held by the one attempt that may use emit and the fields below.
	turn chan struct{}
	// said is the text of that attempt so far, and void whether the consumer still
	// holds the text of one before it.
	said     strings.Builder
	void     bool
	stopped  error
	panicked any
}

// over reports whether no further attempt may be made. A nil stream is a whole call.
func (s *stream) over() bool { return s != nil && s.broken.Load() }

// send passes on one piece. Once the consumer has failed, the whole call is canceled.
func (s *stream) send(piece assay.Piece) (err error) {
	if s.stopped != nil {
		return s.stopped
	}
	err = errNoReturn
	defer func() {
		if s.stopped = err; err != nil {
			s.panicked = recover()
			s.cancel()
		}
	}()
	return s.emit(piece)
}

var errNoReturn = errors.New("it has panicked, or ended its goroutine")

// say continues the answer, after the restart marker if one is due.
func (s *stream) say(text string) error {
	if s.void {
		s.void = false
		if err := s.send(assay.Piece{Restart: true}); err != nil {
			return err
		}
	}
	if text == "" {
		return nil
	}
	s.said.WriteString(text)
	return s.send(assay.Piece{Text: text})
}

// retract voids the text so far, and reports whether the host allows that.
func (s *stream) retract() bool {
	if s.said.Len() > 0 && !s.restarts {
		return false
	}
	s.void = s.void || s.said.Len() > 0
	s.said.Reset()
	return true
}

// feed is one attempt's part of a stream.
type feed struct {
	stream *stream
	gate   *gate
	ctx    context.Context
	start  time.Time
	// owns is whether the attempt holds the turn, and began whether its model has sent anything.
	owns, began bool
	refused     error // why a piece was not passed on, other than by the consumer
	// firstPiece and first are when the first piece and the first text came, and consumer how
	// long emit has taken in all.
	firstPiece, first, consumer time.Duration

	// The rest is for the watch on a model that streams. Times are counted from start.
	cancel context.CancelFunc
	mu     sync.Mutex
	timer  *time.Timer
	due    time.Duration // of the next piece; 0 for never
	share  time.Duration // when the tier's turn is over without text; 0 for never
	alarm  time.Duration // when the timer fires; 0 if it does not
	lapse  lapse
}

// watch returns a context that ends when the model is silent for too long, or has no text by end.
func (f *feed) watch(end time.Time) context.Context {
	f.ctx, f.cancel = context.WithCancel(f.ctx)
	if !end.IsZero() {
		f.share = max(end.Sub(f.start), 1)
	}
	f.expect(f.gate.timeout)
	return f.ctx
}

// expect sets when the next piece is due. A timer that fires early looks again, which is
// cheaper than moving it for every piece.
func (f *feed) expect(due time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.due = due; f.owns {
		f.share = 0
	}
	f.arm()
}

// textDue returns when the first text must have come, unless it has or need not.
func (f *feed) textDue() (time.Time, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.start.Add(f.share), f.share != 0
}

func (f *feed) next() time.Duration {
	if f.due == 0 || f.share != 0 && f.share < f.due {
		return f.share
	}
	return f.due
}

func (f *feed) arm() {
	next := f.next()
	if next == 0 || f.alarm != 0 && f.alarm <= next {
		return
	}
	if f.alarm = next; f.timer == nil {
		f.timer = time.AfterFunc(next-time.Since(f.start), f.look)
	} else {
		f.timer.Reset(next - time.Since(f.start))
	}
}

func (f *feed) look() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.alarm = 0
	next := f.next()
	if next == 0 || time.Since(f.start) < next {
		f.arm()
		return
	}
	f.lapse = lapse{expired: true, shared: next != f.due, allowed: next}
	f.cancel()
}

// unwatch ends the watch, and returns whether it has ended the attempt.
func (f *feed) unwatch() lapse {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.due, f.share = 0, 0
	if f.timer != nil {
		f.timer.Stop()
	}
	f.cancel()
	if f.began && f.lapse.expired && !f.lapse.shared {
		f.lapse.allowed, f.lapse.stalled = f.gate.pieceTimeout, true
	}
	return f.lapse
}

// take waits for the turn. Whoever has it sees to it that the other attempts are canceled.
func (f *feed) take(ctx context.Context) error {
	if f.owns {
		return nil
	}
	select {
	case f.stream.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := ctx.Err(); err != nil {
		<-f.stream.turn
		return err
	}
	f.owns, f.first = true, time.Since(f.start)
	if f.stream.taken != nil {
		f.stream.taken(f.gate.index)
	}
	return nil
}

// piece takes a piece from the model.
func (f *feed) piece(piece assay.Piece) (err error) {
	if f.refused != nil {
		return f.refused
	}
	if !f.began {
		f.began, f.firstPiece = true, time.Since(f.start)
	}
	if piece.Text != "" {
		if f.refused = f.take(f.ctx); f.refused != nil {
			return f.refused
		}
	}
	f.expect(0)
	came := time.Since(f.start)
	switch s := f.stream; {
	case piece.Text != "":
		err = s.say(piece.Text)
	case f.owns && piece.Restart && !s.retract():
		f.refused = assay.Errorf(assay.KindUnavailable, "a chain inside has restarted, and this one has no Restart")
		return f.refused
	case f.owns:
		err = s.send(assay.Piece{})
	default:
		select {
		case s.turn <- struct{}{}:
			err = s.send(assay.Piece{})
			<-s.turn
		default:
		}
	}
	now := time.Since(f.start)
	if f.consumer += now - came; f.gate.pieceTimeout > 0 {
		f.expect(now + f.gate.pieceTimeout)
	}
	if err != nil {
		f.refused = &assay.Error{Kind: assay.KindCanceled, Err: fmt.Errorf("the consumer has stopped: %w", err)}
	}
	return err
}

// verify returns the failure of an attempt whose model has returned reply and err.
func (f *feed) verify(reply *assay.Response, err error) error {
	cause := f.refused
	if cause == nil && err == nil && reply != nil && f.owns && !strings.HasPrefix(reply.Text, f.stream.said.String()) {
		cause = assay.Errorf(assay.KindInvalidResponse, "the reply is not the text that was streamed")
	}
	if cause == nil {
		return err
	}
	e := assay.Wrap(cause)
	if err != nil {
		own := assay.Wrap(err)
		e.Usage, e.Attempts, e.Causes = own.Usage, own.Attempts, own.Causes
	} else if reply != nil {
		e.Usage = reply.Usage
	}
	return e
}

// fail gives up the turn of an attempt that has failed with e, or breaks the stream.
func (f *feed) fail(e *assay.Error) {
	switch s := f.stream; {
	case !f.owns:
	case s.retract():
		<-s.turn
	default:
		s.broken.Store(true)
		if e.Exhausted = true; e.Kind != assay.KindCanceled {
			e.Err = fmt.Errorf("after %d bytes of the reply: %w", s.said.Len(), causeOf(e))
		}
	}
}

func causeOf(e *assay.Error) error {
	if e.Err == nil {
		return errors.New("no reason is given")
	}
	return e.Err
}
