package buckettest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stormproof/stormproof/oracle"
	"github.com/stormproof/stormproof/props/internal/engine"
)

// longestRealCase limits the sleeps of a case in real time, since a saved one may ask for years.
const longestRealCase = 5 * time.Second

func target(t *testing.T, newBucket func(Config) Bucket, o engine.Options) engine.Target[setup, step, history] {
	var fakeLatency atomic.Int64
	p, _ := profile{}.with(o) // The system has accepted these options.
	build := func(s setup) any { return unloaded(newBucket(Config(s))) }
	return engine.Timed(t, build, func(subject any, c bucketCase, h *history, clock *engine.Clock) error {
		m, err := methodsOf(subject, p.onlyBlocks)
		if err != nil {
			return err
		}
		s := &session{methods: m, setup: c.Setup, clock: clock, fakeLatency: &fakeLatency, waiters: map[int]waiter{}}
		return s.execute(c.Steps, h)
	}, o)
}

// A session is one case under way.
type session struct {
	methods
	pace
	setup setup
	clock *engine.Clock
	// fakeLatency is the longest call in any case of this check. One short case says little of a latency that varies.
	fakeLatency *atomic.Int64

	ledger  ledger
	ctx     context.Context
	waiters map[int]waiter
	timed   bool // some call has shown the latency

	mu      sync.Mutex
	endings []ending // that the ledger has not seen yet
	crash   error
}

// A waiter is the goroutine of a Take.
type waiter struct {
	cancel   func()
	returned chan struct{}
}

func (s *session) execute(steps []step, h *history) error {
	ctx, cancelAll := context.WithCancel(context.Background())
	defer cancelAll()
	s.ctx, s.realTime = ctx, !s.clock.Fake()
	if !s.realTime {
		s.latency = time.Duration(s.fakeLatency.Load())
	}
	h.built, h.actions, h.canWait = s.now(), s.plan(steps), s.taker != nil
	h.whyNoSetRate = s.whyNoSetRate
	if err := engine.Play(s.clock, h.actions, s.do); err != nil {
		return err
	}
	// A context cancels its children in the order of their addresses, which no seed of the scheduler's decides.
	for _, w := range s.waiters {
		w.cancel()
	}
	cancelAll()
	if err := s.finish(); err != nil {
		return err
	}
	h.pace, h.mostWaiters = s.pace, s.ledger.most
	h.Close(s.close)
	return nil
}

// plan returns an action for each step that the subject has the methods for.
func (s *session) plan(steps []step) []*action {
	left, actions := longestRealCase, make([]*action, 0, len(steps))
	for _, next := range steps {
		if next.setsRate() && s.setRate == nil { // The later steps were aimed at the new rate.
			break
		}
		needsTake := slices.Contains([]op{take, cancel, await, drainByTake, drainByWaiting}, next.Op)
		needsPut := next.Op == put || next.Op == cycle
		if needsTake && s.taker == nil || needsPut && s.putter == nil {
			continue
		}
		if s.realTime && next.Op == sleep {
			next.Duration = min(next.Duration, left)
			left -= next.Duration
		} else if s.realTime {
			next.Every = min(next.Every, left/time.Duration(next.repeats()))
			left -= next.Every * time.Duration(next.repeats())
		}
		actions = append(actions, &action{step: next, OnThread: next.Thread})
	}
	if slices.ContainsFunc(actions, (*action).waits) {
		return groupRaces(actions)
	}
	return actions
}

func (s *session) now() time.Duration { return time.Since(s.clock.Began()) }

func (s *session) do(a *action) {
	a.from = s.now()
	switch {
	case a.OnThread != 0: // Other threads are in here too, and there are no waiters.
		if a.Op != cancel {
			call := s.call(a.step)
			a.recordCall(call, a.from, s.now())
		}
	case a.Op == group:
		s.race(a)
	case a.stresses():
		engine.Abort(s.stress(a))
	default:
		a.events = slices.Grow(a.events, 2*int(a.repeats())) // Each call has a start and a return.
		for i := range int(a.repeats()) {
			next := a.step
			next.Waiter += i
			s.doOnce(a, next)
			if a.Every > 0 {
				s.sleep(a.Every)
				s.settle(a)
			}
			s.clock.Tick()
		}
	}
	a.to = s.now()
	a.timed = s.realTime || s.latency > 0
}

func (s *session) doOnce(a *action, next step) {
	switch next.Op {
	case try, put, setRate:
		from := s.now()
		call := s.call(next)
		to := s.now()
		a.recordCall(call, from, to)
		if len(s.ledger.open) == 0 {
			s.noteLatency(to - from)
		}
	case take:
		started := make(chan struct{})
		go s.prepareTake(a, next)(func() { close(started) })
		<-started
		s.letJoin()
	case cancel:
		s.ledger.endContext(a, next.Waiter, s.now())
		s.cancel(next.Waiter)
	case sleep:
		s.sleep(next.Duration)
	case await:
		s.await(next.Waiter, min(next.Duration+s.returnLag(s.ledger.most), longestRealCase))
	}
	s.settle(a)
}

// call makes a TryTake, a Put or a SetRate.
func (s *session) call(next step) *oracle.BucketCall {
	switch next.Op {
	case put:
		s.putter.Put(next.N)
		return &oracle.BucketCall{Method: oracle.BucketPut, N: next.N}
	case setRate:
		return &oracle.BucketCall{Method: oracle.BucketSetRate, Rate: next.rate(), Granted: s.setRate(next.Tokens, next.Per) == nil}
	}
	return &oracle.BucketCall{Method: oracle.BucketTryTake, N: next.N, Granted: s.bucket.TryTake(next.N)}
}

func (s *session) noteLatency(d time.Duration) {
	s.timed, s.latency = true, max(s.latency, min(d, longestLatency))
	if !s.realTime && d > 0 {
		s.fakeLatency.Store(int64(s.latency))
	}
}

func (s *session) sleep(d time.Duration) {
	from := s.now()
	if !s.realTime {
		d = min(d, longestCase-from) // A slow subject has used up some of the time.
	}
	s.clock.Sleep(d)
	s.oversleep = max(s.oversleep, s.now()-from-max(0, d))
}

// letJoin gives a slow Take the time to join the queue, so that its place there is known.
func (s *session) letJoin() {
	if lag := s.joinLag(); lag > 0 {
		s.sleep(lag + tripsPerTake*s.latency) // The judge goes by the latency of the whole case, which may yet grow.
	}
}

// settle lets the waiters do what they can, and records what they did.
func (s *session) settle(a *action) {
	if len(s.ledger.open) == 0 {
		return
	}
	s.clock.Settle()
	s.mu.Lock()
	defer s.mu.Unlock()
	engine.Abort(s.crash)
	s.ledger.settle(a, s.endings, s.now())
	s.endings = nil
}

var errCause = errors.New("the cause of the context's end")

// contextFor returns the context of a take.
func (s *session) contextFor(next step) (context.Context, func()) {
	var cause error
	if next.Context == withCause {
		cause = errCause
	}
	ctx, cancelWith := context.WithCancelCause(s.ctx)
	if next.Context == cancelledBefore {
		cancelWith(nil)
	}
	if next.Duration == 0 {
		return ctx, func() { cancelWith(cause) }
	}
	ctx, release := context.WithTimeoutCause(ctx, next.Duration, cause)
	return ctx, func() { cancelWith(cause); release() }
}

// prepareTake records a Take, and returns the body of its goroutine. That calls ready just before the Take.
func (s *session) prepareTake(a *action, next step) func(ready func()) {
	s.ledger.begin(a, next, s.now())
	ctx, stop := s.contextFor(next)
	w := waiter{stop, make(chan struct{})}
	s.waiters[next.Waiter] = w
	return func(ready func()) {
		defer close(w.returned)
		ready()
		err := s.guard(func() error { return s.taker.Take(ctx, next.N) })
		s.clock.Tick()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.endings = append(s.endings, ending{next.Waiter, s.now(), err, isContextError(ctx, err)})
	}
}

func isContextError(ctx context.Context, err error) bool {
	// A limiter's own timer may tell it of a deadline before the context's timer has fired.
	if deadline, ok := ctx.Deadline(); ok && !time.Now().Before(deadline) {
		<-ctx.Done()
	}
	return ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx)))
}

func (s *session) cancel(number int) {
	if w, ok := s.waiters[number]; ok {
		w.cancel()
	}
}

// await reports whether a waiter returns within the limit.
func (s *session) await(number int, limit time.Duration) bool {
	w, ok := s.waiters[number]
	if !ok {
		return true
	}
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-w.returned:
		return true
	case <-timer.C:
		return false
	}
}

// finish lets the cancelled waiters leave. If the case has not shown how slow the subject is, one more call does.
func (s *session) finish() error {
	limit, allLeft := longestLatency, true
	if s.realTime {
		limit = min(s.returnLag(s.ledger.most), longestRealCase)
	} else if s.bucket == nil { // Its waiters may not be cancellable, and would stay in memory if they were not served.
		limit += time.Duration(min(float64(len(s.ledger.open))*s.setup.nanosecondsToFill(), float64(day)))
	}
	for number := range s.ledger.open {
		allLeft = allLeft && s.await(number, limit)
	}
	if err := s.crashed(); err != nil {
		return err
	}
	if allLeft && len(s.waiters) > 0 && !s.timed && s.bucket != nil {
		from := s.now()
		s.bucket.TryTake(1)
		s.noteLatency(s.now() - from)
	}
	s.clock.Settle()
	return nil
}

// guard runs f on a goroutine that the engine does not watch.
func (s *session) guard(f func() error) error {
	err := engine.Guard(f)
	if crash, crashed := errors.AsType[*engine.Crash](err); crashed {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.crash = crash
	}
	return err
}

func (s *session) crashed() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.crash
}
