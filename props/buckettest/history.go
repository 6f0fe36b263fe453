package buckettest

import (
	"cmp"
	"slices"
	"time"

	"github.com/stormproof/stormproof/oracle"
	"github.com/stormproof/stormproof/props/internal/engine"
)

// A history is what a subject did in one case. Its times count from just before the subject was built.
type history struct {
	actions []*action
	engine.Closing
	pace
	built        time.Duration // when the constructor returned
	canWait      bool
	whyNoSetRate string // or empty, if it has one
	mostWaiters  int    // at one time
}

// An action is a step with all that was seen during it. It is one line of the account.
type action struct {
	step
	engine.Stamps
	parts    []*action // of a group
	events   []event
	from, to time.Duration
	timed    bool // the account shows its times, as they cannot be told from the sleeps
	overlaps int  // of a stress step or a group
}

type event struct {
	oracle.BucketEvent
	err error // that a Take returned
}

func (a *action) record(kind oracle.BucketEventKind, at time.Duration, call *oracle.BucketCall) {
	a.events = append(a.events, event{Kind: kind, At: at, Call: call})
}

// recordCall records a call that has returned.
func (a *action) recordCall(call *oracle.BucketCall, from, to time.Duration) {
	a.record(oracle.BucketCalled, from, call)
	a.record(oracle.BucketReturned, to, call)
}

// A placedEvent is an event with its place in the history.
type placedEvent struct {
	oracle.BucketEvent
	action int   // its index
	tick   int64 // which orders the events of one instant
}

// timeline returns all events in the order in which they happened.
func (h history) timeline() []placedEvent {
	count := 0
	for _, a := range h.actions {
		count += len(a.events)
	}
	events := make([]placedEvent, 0, count)
	for i, a := range h.actions {
		for _, e := range a.events {
			tick := a.Called
			if e.Kind != oracle.BucketCalled && a.threaded() {
				tick = a.Returned
			}
			events = append(events, placedEvent{e.BucketEvent, i, tick})
		}
	}
	inOrder := func(a, b placedEvent) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.tick, b.tick)) }
	if !slices.IsSortedFunc(events, inOrder) {
		slices.SortStableFunc(events, inOrder)
	}
	return events
}

// A pace is how slow the subject and the machine were seen to be. It is all zero for a subject whose calls
// take no fake time, which is then judged to the nanosecond.
type pace struct {
	realTime  bool
	latency   time.Duration // the longest call, other than a Take, that was made while nobody waited
	oversleep time.Duration // the most by which a real sleep was too long
}

const (
	// Nobody can time a Take, since it waits. It is allowed this many times the latency of the other calls.
	tripsPerTake = 4
	// In real time a goroutine has this long to get from its start into the queue, and from a wake-up to its return.
	startGrace, wakeGrace = 10 * time.Millisecond, 100 * time.Millisecond
	// A call that takes longer than this is waiting for something, and excuses nothing.
	longestLatency = time.Second
)

func (p pace) joinLag() time.Duration {
	if p.realTime {
		return startGrace + tripsPerTake*p.latency
	}
	return tripsPerTake * p.latency
}

// returnLag allows for so many waiters that leave one after another.
func (p pace) returnLag(waiters int) time.Duration {
	lag := time.Duration(tripsPerTake+waiters) * p.latency
	if p.realTime {
		lag += wakeGrace + 2*p.oversleep // The machine can hold up both the timer and the waiter that it wakes.
	}
	return lag
}

// A ledger follows the takes that have not returned, for a Go subject and for a program alike.
type ledger struct {
	open map[int]*openTake // by the waiter's number
	most int
}

type openTake struct {
	oracle.BucketCall
	contextEnded bool
}

// An ending is the return of a Take.
type ending struct {
	waiter       int
	at           time.Duration
	err          error
	contextError bool // err is that of its context
}

func (l *ledger) begin(a *action, s step, now time.Duration) {
	t := &openTake{Method: oracle.BucketTake, N: s.N, Waiter: s.Waiter, Expired: s.expired()}
	if t.contextEnded = t.Expired; s.Duration > 0 {
		t.Deadline = now + s.Duration
	}
	if l.open == nil {
		l.open = map[int]*openTake{}
	}
	l.open[s.Waiter] = t
	l.most = max(l.most, len(l.open))
	a.record(oracle.BucketCalled, now, &t.BucketCall)
}

func (l *ledger) endContext(a *action, waiter int, at time.Duration) {
	if t := l.open[waiter]; t != nil && !t.contextEnded {
		t.contextEnded = true
		a.record(oracle.BucketContextEnded, at, &t.BucketCall)
	}
}

// settle records the deadlines that have come, the takes that have returned, and that the rest still wait.
func (l *ledger) settle(a *action, endings []ending, now time.Duration) {
	// The order in which goroutines run at one instant means nothing.
	slices.SortFunc(endings, func(x, y ending) int { return cmp.Or(cmp.Compare(x.at, y.at), x.waiter-y.waiter) })
	for _, e := range endings {
		l.noteDeadline(a, e.waiter, e.at)
		call := &l.open[e.waiter].BucketCall
		call.Granted, call.ContextError = e.err == nil, e.contextError
		a.events = append(a.events, event{oracle.BucketEvent{Kind: oracle.BucketReturned, At: e.at, Call: call}, e.err})
		delete(l.open, e.waiter)
	}
	for waiter, t := range l.open {
		if t.Deadline != 0 {
			l.noteDeadline(a, waiter, now)
		}
	}
	a.record(oracle.BucketSettled, now, nil)
}

func (l *ledger) noteDeadline(a *action, waiter int, now time.Duration) {
	if deadline := l.open[waiter].Deadline; deadline != 0 && deadline <= now {
		l.endContext(a, waiter, deadline)
	}
}
