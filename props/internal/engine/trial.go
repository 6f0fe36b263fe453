package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stormproof/stormproof/props/internal/config"
	"github.com/stormproof/stormproof/props/internal/reach"
)

const (
	// A rehearsal's sleeps are cut to this, which is enough for the probe's quickest waiter to be served.
	rehearsalSleep = 3 * time.Millisecond
	// One that takes longer than this is cut off: the subject may have deadlocked, which a bubble can prove.
	longestRehearsal = 2 * time.Second
	// A run in real time may repeat a deadlock, so it has only this long between ticks. No probe sleeps as long.
	realPatience = 5 * time.Second
	// A breach counts only if it comes this many times in a row, since a race or a random choice says nothing about the clock.
	runsInBubble = 12
	// For the same reason, it must be gone this many times in a row before real time is taken to have cured it.
	pacedRuns = 3
)

// No bubble that is compared with real time runs ahead of it. A package's clock that never goes back would stay ahead for
// good, and spoil the process for every later test.
var longAgo = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// TryFakeTime finds out whether a subject can be checked in fake time, by way of its system's probe. It returns
// nil if so, [NeedsRealTime] if real time will do, and any other error if neither can be trusted.
//
//	rehearse outside any bubble --- it shares a worker, a pool or a server ---> real time
//	    |
//	run in a bubble --- holds ---> fake time
//	    |
//	    +-- stalls: run in real time --- ends ---> real time
//	    |
//	    +-- breaks: run in a bubble while real time keeps pace --- breaks alike ---> fake time, to blame it
//	            |
//	        run in a bubble that starts at the present --- holds ---> fake time
//	            |
//	        its clock is elsewhere: inconclusive
//
// The rehearsal also lets the subject start whatever it starts on first use, outside a bubble.
// What it learns for the cases to come, it leaves in o.
func TryFakeTime[Setup, Step, History any](
	ctx context.Context, fit func(Options) (System[Setup, Step, History], error), target func(Options) Target[Setup, Step, History], o *Options,
) error {
	t := trial[Setup, Step, History]{ctx: ctx, target: target, options: *o, tested: map[string]bool{}}
	t.options.RealTime = true
	var err error
	if t.system, err = fit(t.options); err != nil || t.system.Probe == nil {
		return nil //nolint:nilerr // the suite has no clock, or its settings rule out real time
	}
	if err := t.lookOutside(); err != nil {
		return err
	}
	o.Finalized = t.options.Finalized
	if err := t.compareClocks(); err != nil {
		return err
	}
	exact := t
	exact.options.RealTime = false
	exact.system, _ = fit(exact.options) // these are the options that the check has accepted
	return exact.suspectClock(t.tested)
}

// A trial runs a probe in several ways. Its system is the one for real time, whose judge objects only to gross errors.
type trial[Setup, Step, History any] struct {
	ctx     context.Context
	system  System[Setup, Step, History]
	target  func(Options) Target[Setup, Step, History]
	options Options
	tested  map[string]bool // the clauses that its runs have put to the test, or broken
}

// underObservation is locked while a subject is observed, by means that see the whole process. Every other case
// runs under its read lock.
var underObservation sync.RWMutex

func (t *trial[Setup, Step, History]) lookOutside() error {
	underObservation.Lock()
	defer underObservation.Unlock()
	findings := reach.Watch(t.rehearse)
	t.options.Finalized = findings.Finalized
	if findings.Outside != "" {
		return &NeedsRealTime{Reason: findings.Outside}
	}
	if findings.CallsWait {
		return t.catchOutsideWait()
	}
	return nil
}

// catchOutsideWait looks for a free list that an earlier test has filled, and to which the rehearsal so added
// nothing. Its channels work in a bubble until the list runs out and gains one of the bubble's, which is fatal to
// the next case. Only a stack dump tells them from the bubble's own, so this takes dumps while the probe repeats.
//
// Such a wait lasts under a microsecond. But on one core, a timer that is due fires just as some goroutine
// blocks. So short sleeps step through the probe from one wait to another, however busy the machine is.
func (t trial[Setup, Step, History]) catchOutsideWait() error {
	const (
		mostDumps  = 60
		mostStacks = 10_000                // in all the dumps, as earlier tests may have left thousands of goroutines
		pause      = 500 * time.Nanosecond // and up to 8 times that, to suit a slower machine
	)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var latest atomic.Int64
	t.options.Trial = &config.Trial{BubbleAt: longAgo, Entered: latest.Store}
	ours := func(bubble int64) bool { return bubble != 0 && bubble == latest.Load() }

	var stop atomic.Bool
	ended := make(chan error)
	go func() {
		var err error
		for target := t.target(t.options); err == nil && !stop.Load(); {
			_, err = target(t.ctx, *t.system.Probe)
			runtime.Gosched() // Goroutines that wake one another can keep the dumps off the one core for many seconds.
		}
		ended <- err
	}()
	var caught error
	for dump := 0; caught == nil && dump < min(mostDumps, mostStacks/runtime.NumGoroutine()); dump++ {
		time.Sleep(pause << (dump % 4))
		for _, g := range goroutinesIn(ours) {
			if g.callWaitsForOutside() {
				reach.Mark(g.frames[0].Function)
				caught = errWaitsForOutside
			}
		}
	}
	stop.Store(true)
	if need, ok := errors.AsType[*NeedsRealTime](<-ended); ok {
		return need
	}
	return caught
}

func (t trial[Setup, Step, History]) rehearse() (subject any, more bool) {
	built := make(chan any, 1)
	t.options.Trial = &config.Trial{LongestSleep: rehearsalSleep, Built: func(subject any) { built <- subject }}
	ctx, cancel := context.WithTimeout(t.ctx, longestRehearsal)
	defer cancel()
	_, _ = t.target(t.options)(ctx, *t.system.Probe) // the cases will meet any error again
	if len(built) > 0 {
		subject = <-built
	}
	return subject, ctx.Err() == nil
}

func (t trial[Setup, Step, History]) compareClocks() error {
	unpaced, err := t.runInBubbles(longAgo)
	if _, ok := errors.AsType[*lockStall](err); ok {
		t.options.Watchdog = realPatience
		if _, realErr := t.run(config.Trial{}); realErr != nil {
			return err
		}
		return errWaitsUnderMutex
	}
	if _, ok := errors.AsType[*NeedsRealTime](err); ok {
		return err
	}
	if unpaced == nil { // any other error is left for the cases to meet
		return nil
	}

	// To a subject that reads only the bubble's clock, it makes no difference whether real time passes too.
	// So a fault shows just as before, however busy the machine is.
	present := time.Now()
	for range pacedRuns {
		paced, err := t.runPaced()
		if err != nil || paced != nil && paced.clause == unpaced.clause && paced.line <= unpaced.line {
			return nil //nolint:nilerr // the cases will meet any error again
		}
	}
	// A subject that counts from its package's start needs only a clock that starts after that.
	if unpaced, _ = t.runInBubbles(present); unpaced == nil {
		return nil
	}
	return ownClock(fmt.Sprintf("it breaks %q in fake time, and does otherwise if real time passes too", unpaced.clause.Name))
}

// runPaced runs the probe in a bubble that starts now, and whose sleeps take real time as well.
func (t trial[Setup, Step, History]) runPaced() (*breach, error) {
	// Only a goroutine outside the bubble can really sleep, and only channels made out here can reach it.
	sleeps, woken, ended := make(chan time.Duration), make(chan struct{}), make(chan struct{})
	defer close(ended)
	go func() {
		for {
			select {
			case d := <-sleeps:
				time.Sleep(d)
				woken <- struct{}{}
			case <-ended:
				return
			}
		}
	}()
	return t.run(config.Trial{BubbleAt: time.Now(), RealSleep: func(d time.Duration) {
		select {
		case sleeps <- d:
			<-woken
		case <-ended: // the case has crashed, and this is what is left of it
		}
	}})
}

// suspectClock is for a subject whose settings, such as a time to live of an hour, leave nothing that real time
// could compare. If the probe for fake time breaks a clause that the other could not test, that may be a fault or
// a package's clock. It is taken for a fault unless a goroutine is running that could be such a clock.
func (t trial[Setup, Step, History]) suspectClock(compared map[string]bool) error {
	t.tested = map[string]bool{}
	found, _ := t.runInBubbles(nextNewYear()) // the cases will meet any error again
	if found == nil || compared[found.clause.Name] {
		return nil
	}
	if keeper := possibleTimekeeper(); keeper != "" {
		return ownClock(fmt.Sprintf("a case that is too long for real time breaks %q, and %s runs outside the cases", found.clause.Name, keeper))
	}
	return nil
}

func ownClock(evidence string) error {
	return fmt.Errorf("the subject seems to have a clock of its own, which fake time does not move: %s. Pass props.RealTime() and, "+
		"if that clock is coarse, the setting that says so, such as cachetest.CoarseTTL or buckettest.Tolerance", evidence)
}

// runInBubbles returns the probe's breach, if it breaks the same clause every time. It is the one furthest into the case.
func (t trial[Setup, Step, History]) runInBubbles(start time.Time) (furthest *breach, err error) {
	for range runsInBubble {
		found, err := t.run(config.Trial{BubbleAt: start})
		if found == nil || furthest != nil && found.clause != furthest.clause {
			return nil, err
		}
		if furthest == nil || found.line > furthest.line {
			furthest = found
		}
	}
	return furthest, nil
}

// run returns the probe's breach, if it has one.
func (t trial[Setup, Step, History]) run(how config.Trial) (*breach, error) {
	t.options.Trial = &how
	checker, err := NewChecker(t.system, t.target(t.options), t.options)
	if err != nil {
		return nil, err
	}
	found, err := checker.runOnce(t.ctx, *t.system.Probe)
	for _, status := range checker.report.Clauses {
		t.tested[status.Name] = t.tested[status.Name] || status.Tested > 0 || found != nil
	}
	if found == nil {
		return nil, err
	}
	return &found.breach, nil
}
