package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing/synctest"
	"time"

	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/internal/engine"
)

// A replay puts a history to a new oracle, one call at a time and at the instants at which the subject had
// them. Wherever the history leaves something open, such as the order of two calls that overlapped, the
// replay follows its path of decisions.
type replay struct {
	comparer
	history
	path   *path
	oracle reflect.Value
	clock  *engine.Clock

	round    int // from 1
	answers  map[*call][]snapshot
	waiting  []*oracleCall
	atTheEnd map[*operation]int // see instant
	speed    float64            // of the oracle's clock

	mismatch *mismatch
	unfair   bool // the oracle slept in a burst, which held up calls that the subject ran side by side
}

// A mismatch is where the subject did not do as the oracle does.
type mismatch struct {
	round  int
	call   *call // whose return is wrong; nil if the round as a whole is
	clause props.Clause
	why    string
	in     reflect.Type // the type of the values that differ, if any do
}

// An oracleCall is a call that may wait, as the oracle has it.
type oracleCall struct {
	*call
	stop  context.CancelFunc
	phase engine.Phase
	want  []snapshot
	at    time.Duration
	crash error
}

var errMismatch = errors.New("mismatch")

func (r *replay) differ(c *call, clause props.Clause, why string) error {
	r.mismatch = &mismatch{round: r.round, call: c, clause: clause, why: why, in: r.differsIn}
	return errMismatch
}

func (r *replay) run() error {
	defer func() {
		for _, w := range slices.Backward(r.waiting) {
			w.stop()
			synctest.Wait()
		}
	}()
	// A subject in real time acts a little before or after the instants that were noted. That matters only
	// next to a deadline, so the oracle's clock may also run somewhat slow or fast.
	r.speed = 1
	if r.inexactTime {
		r.speed = []float64{1, 0.8, 1.25}[r.path.choose(3)]
	}
	play := r.playInOrder
	if r.servesAnyOrder() {
		play = r.playInAnyOrder
	}
	for i, round := range r.rounds {
		r.round = i + 1
		if err := play(round); err != nil {
			return err
		}
	}
	if r.crashed != nil {
		return r.playCrashed()
	}
	return nil
}

// playInOrder makes each call on the oracle when the subject had it, and lets it wait there. So the oracle
// decides which calls wake, and the subject must wake the same ones at the same time.
func (r *replay) playInOrder(round round) error {
	err := r.inSomeOrder(round.calls, func(c *call) error {
		switch {
		case c.Op == cancel:
			if i := slices.IndexFunc(r.waiting, func(w *oracleCall) bool { return w.call == c.target }); i >= 0 {
				r.waiting[i].stop()
			}
		case c.mayWait():
			r.waiting = append(r.waiting, r.startWaiter(c))
		case c.op != nil:
			if err := r.apply(c, len(round.calls) > 1); err != nil {
				return err
			}
		}
		return r.collect()
	})
	if err != nil {
		return err
	}
	r.advanceTo(round.end)
	if err := r.collect(); err != nil {
		return err
	}
	for _, w := range r.waiting {
		if w.endedIn == r.round {
			return r.differ(w.call, waits, "want it to wait")
		}
	}
	return nil
}

// collect compares the oracle's calls that have stopped waiting.
func (r *replay) collect() (err error) {
	if len(r.waiting) == 0 {
		return nil
	}
	synctest.Wait()
	r.waiting = slices.DeleteFunc(r.waiting, func(w *oracleCall) bool {
		ended := w.phase.Stage() != engine.Running
		if ended && err == nil {
			err = r.compareWaiter(w)
		}
		return ended
	})
	return err
}

func (r *replay) compareWaiter(w *oracleCall) error {
	switch {
	case w.crash != nil:
		return w.crash
	case w.endedIn != r.round:
		return r.differ(nil, waits, "want "+w.returning())
	case r.fakeTime && w.at != w.to && r.rounds[r.round-1].calls[0].Op == sleep:
		return r.differ(w.call, waits, "want it to return at "+w.at.String())
	}
	return r.compare(w.call, w.want)
}

func (w *oracleCall) returning() string {
	text := fmt.Sprintf("w%d to return", w.waiter)
	if w.at > w.from {
		text += fmt.Sprint(" at ", w.at)
	}
	return text + ": " + cmp.Or(answer(w.want), "ok")
}

// playInAnyOrder makes each call on the oracle when it returned from the subject, and there it must not
// wait. A call that the subject keeps waiting must be one that the oracle would keep waiting too.
func (r *replay) playInAnyOrder(round round) error {
	var ended []*call
	for _, c := range slices.Concat(round.calls, round.woken) {
		gaveUp := c.mayWait() && c.endedIn == r.round && errors.Is(failure(c.results), context.Canceled) && r.cancelled(c)
		if c.op != nil && c.endedIn == r.round && !gaveUp {
			ended = append(ended, c)
		}
	}
	var lastInstant time.Duration
	err := r.inSomeOrder(ended, func(c *call) error {
		if round.calls[0].Op == sleep && r.fakeTime && c.to > max(lastInstant, round.calls[0].from) {
			r.advanceTo(c.to - 1)
			if err := r.nobodyCanGoOn(c.to - 1); err != nil {
				return err
			}
		}
		lastInstant = c.to
		return r.apply(c, len(round.calls) > 1)
	})
	if err != nil {
		return err
	}
	r.advanceTo(round.end)
	return r.nobodyCanGoOn(round.end)
}

func (r *replay) cancelled(c *call) bool {
	return slices.ContainsFunc(r.rounds[c.madeIn-1:r.round], func(round round) bool {
		return slices.ContainsFunc(round.calls, func(other *call) bool { return other.target == c })
	})
}

// nobodyCanGoOn tries on the oracle each call that the subject kept waiting past an instant of this round.
func (r *replay) nobodyCanGoOn(instant time.Duration) error {
	for _, c := range r.everWaited {
		if c.madeIn > r.round || c.endedIn != 0 && (c.endedIn < r.round || c.endedIn == r.round && c.to <= instant) {
			continue
		}
		if r.cancelled(c) {
			return r.differ(nil, waits, fmt.Sprintf("want w%d to return, since it is cancelled", c.waiter))
		}
		if w, waited := r.attempt(c); !waited {
			return cmp.Or(w.crash, r.differ(nil, waits, "want "+w.returning()))
		}
	}
	return nil
}

// attempt makes a call that may wait, and cancels it if it does.
func (r *replay) attempt(c *call) (w *oracleCall, waited bool) {
	w = r.startWaiter(c)
	synctest.Wait()
	waited = w.phase.Stage() == engine.Running
	w.stop()
	synctest.Wait()
	return w, waited
}

// inSomeOrder plays calls in one of the orders that keep each behind those that returned before it was made.
func (r *replay) inSomeOrder(calls []*call, play func(*call) error) error {
	if len(calls) == 1 {
		return play(calls[0])
	}
	left := slices.SortedFunc(slices.Values(calls), func(a, b *call) int { return cmp.Compare(r.likelyPlace(a), r.likelyPlace(b)) })
	for len(left) > 0 {
		ready := slices.DeleteFunc(slices.Clone(left), func(c *call) bool {
			return slices.ContainsFunc(left, func(other *call) bool { return r.precedes(other, c) })
		})
		next := ready[r.path.choose(len(ready))]
		left = slices.DeleteFunc(left, func(c *call) bool { return c == next })
		if err := play(next); err != nil {
			return err
		}
	}
	return nil
}

// likelyPlace orders calls for the first try: the round's own by their start, and then those that they woke.
func (r *replay) likelyPlace(c *call) int64 {
	if c.madeIn < r.round {
		return c.Returned
	}
	return c.Called
}

// precedes reports whether a had its effect before b. A cancel has no fixed place in its round: its
// waiter notices it only later, and may then give back what an earlier call had already handed it.
func (r *replay) precedes(a, b *call) bool {
	if a.endedIn != r.round || a.Op == cancel || b.Op == cancel {
		return false
	}
	wokeEarlier := r.fakeTime && a.madeIn < r.round && b.madeIn < r.round && a.to < b.to
	return a.Returned < b.Called || wokeEarlier
}

// apply makes a call that is to return at once, or tells the oracle the subject's answer if it asks for that.
func (r *replay) apply(c *call, inBurst bool) error {
	r.clock.Tick()
	r.advanceTo(r.instant(c))
	if acceptor := r.acceptor(r.oracle, c.op); acceptor.IsValid() {
		told := r.arguments(c)
		for _, s := range c.results {
			told = append(told, s.value)
		}
		if r.answers[c] = c.results; !acceptor.Call(told)[0].Bool() {
			return r.differ(c, results, "the oracle's Accept"+c.Op+" refuses this")
		}
		return nil
	}
	if c.mayWait() {
		w, waited := r.attempt(c)
		if waited {
			return r.differ(c, waits, "want it to wait")
		} else if w.crash != nil {
			return w.crash
		}
		return r.compare(c, w.want)
	}
	before := time.Since(r.began)
	want := snapshotter{start: r.began}.takeAll(c.op.call(c.ctx, r.oracle, r.arguments(c)))
	if after := time.Since(r.began); after > before {
		if r.unfair = r.unfair || inBurst; r.fakeTime && after != c.to {
			return r.differ(c, waits, "want it to take "+(after-before).String())
		}
	}
	return r.compare(c, want)
}

// instant is when a call has its effect. One that took time may have read its clock at either end.
func (r *replay) instant(c *call) time.Duration {
	// With few such calls each is decided by itself. Otherwise the subject is slow throughout, and all calls
	// of a method are taken to be alike.
	const few = 6
	switch {
	case c.mayWait():
		return c.to
	case c.from == c.to || !r.fakeTime:
		return c.from
	}
	end, decided := r.atTheEnd[c.op]
	if !decided || r.slowCalls <= few {
		end = r.path.choose(2)
		r.atTheEnd[c.op] = end
	}
	return []time.Duration{c.from, c.to}[end]
}

func (r *replay) advanceTo(instant time.Duration) {
	if r.speed != 1 {
		instant = time.Duration(float64(instant) * r.speed)
	}
	if left := instant - time.Since(r.began); left > 0 {
		synctest.Sleep(left)
	}
}

// arguments builds a call's arguments afresh, with the oracle's own earlier results in place of the subject's.
func (r *replay) arguments(c *call) []reflect.Value {
	origins := c.origins
	b := builder{now: r.began.Add(c.from), earlier: func(reflect.Type, int64) reflect.Value {
		o := origins[0]
		origins = origins[1:]
		return o.in(r.answers[o.call]).value
	}}
	args, _ := b.arguments(c.op, c.Args) // they were built for the subject
	return args
}

func (r *replay) startWaiter(c *call) *oracleCall {
	r.clock.Tick()
	ctx, stop := context.WithCancel(context.Background())
	w, args := &oracleCall{call: c, stop: stop}, r.arguments(c)
	go w.phase.Run(func() {
		w.crash = engine.Guard(func() error {
			w.want = snapshotter{start: r.began}.takeAll(c.op.call(ctx, r.oracle, args))
			return nil
		})
		w.at = time.Since(r.began)
	})
	return w
}

func (r *replay) compare(c *call, want []snapshot) error {
	if !r.sameResults(want, c.results) {
		return r.differ(c, results, "want "+r.wanted(want))
	}
	r.answers[c] = want
	return nil
}
