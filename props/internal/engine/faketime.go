package engine

import (
	"cmp"
	"reflect"
	"testing"
	"time"

	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/internal/config"
)

// NoDeadlock is a clause of the contracts that are checked under fake time, which can prove it broken.
var NoDeadlock = props.Clause{
	Name: "no-deadlock", Promise: "no call waits for something that can never happen",
	Situation: "cases run to their end in fake time", Universal: true,
}

func errDeadlock() *Crash {
	return &Crash{Clause: NoDeadlock, Why: "never returns: every goroutine is blocked, and no timer is set"}
}

// NeedsRealTime is the error of a subject that cannot be checked in fake time. The check then starts again
// in real time, and its report gives the reason.
type NeedsRealTime struct{ Reason string }

func (e *NeedsRealTime) Error() string { return e.Reason }

// Timed makes a target that runs each case in a synctest bubble, unless the options ask for real time.
// A case in which fake time cannot pass ends with [NeedsRealTime].
func Timed[Subject, Setup, Step, History any](
	t *testing.T, build func(Setup) Subject, execute func(Subject, Case[Setup, Step], *History, *Clock) error, o Options,
) Target[Setup, Step, History] {
	trial := cmp.Or(o.Trial, &config.Trial{})
	start := trial.BubbleAt
	if !o.RealTime {
		start = nextNewYear()
	}
	test := hostOf(t)
	run := func(c Case[Setup, Step], h *History, clock *Clock) error {
		clock.fake, clock.longestSleep, clock.realSleep = !o.RealTime, trial.LongestSleep, trial.RealSleep
		subject := new(Subject)
		use := func() error {
			clock.began = time.Now()
			*subject = build(c.Setup)
			if trial.Built != nil {
				trial.Built(*subject)
			}
			if o.Finalized && !hasClose(*subject) {
				kept.Store(subject, nil)
			}
			return execute(*subject, c, h, clock)
		}
		if start.IsZero() {
			return use()
		}
		return inBubble(test, subject, h, func() error {
			clock.onTrial.Store(o.Trial != nil)
			clock.bubble.Store(currentBubble())
			if trial.Entered != nil {
				trial.Entered(clock.bubble.Load())
			}
			time.Sleep(time.Until(start))
			return use()
		})
	}
	if trial.Built != nil || trial.Entered != nil { // its observer holds the lock that other cases wait for
		return withWatchdog(run, o.Watchdog)
	}
	return orScheduled(InProcess(run, o.Watchdog), func(c Case[Setup, Step], h *History, clock *Clock) error {
		clock.began = time.Now()
		return execute(build(c.Setup), c, h, clock)
	})
}

// nextNewYear is when a bubble's clock starts. Go would start it in 2000, and then a subject that counts
// from its package's start, with var epoch = time.Now(), would see negative times. A round date keeps the
// seconds, hours and days of every run in step.
func nextNewYear() time.Time {
	return time.Date(time.Now().UTC().Year()+1, time.January, 1, 0, 0, 0, 0, time.UTC)
}

func hasClose[Subject any](subject Subject) bool {
	return reflect.ValueOf(subject).MethodByName("Close").IsValid()
}
