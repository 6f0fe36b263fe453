package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/stormproof/stormproof/props/internal/reach"
)

// An Execution applies a case to a Go value. It writes the history as it goes, so that a crash
// leaves the part before it.
type Execution[Setup, Step, History any] func(Case[Setup, Step], *History, *Clock) error

// InProcess makes a target that runs in real time. It turns a panic into a [Crash], and a case whose clock
// does not tick for as long as the watchdog into an error with every goroutine's stack.
func InProcess[Setup, Step, History any](
	execute Execution[Setup, Step, History], watchdog time.Duration,
) Target[Setup, Step, History] {
	watched := withWatchdog(execute, watchdog)
	return orScheduled(func(ctx context.Context, c Case[Setup, Step]) (History, error) {
		underObservation.RLock()
		defer underObservation.RUnlock()
		return watched(ctx, c)
	}, execute)
}

func withWatchdog[Setup, Step, History any](
	execute Execution[Setup, Step, History], patience time.Duration,
) Target[Setup, Step, History] {
	return func(ctx context.Context, c Case[Setup, Step]) (History, error) {
		var history, nothing History // a stalled execution still owns history
		var clock Clock
		done := make(chan error, 1)
		go func() {
			err := errGoexit
			defer func() { done <- err }()
			err = Guard(func() error { return execute(c, &history, &clock) })
		}()

		look := time.NewTicker(lookEvery)
		defer look.Stop()
		dog := watchdog{clock: &clock, patience: patience, began: time.Now()}
		for {
			select {
			case err := <-done:
				return history, err
			case <-ctx.Done():
				return nothing, ctx.Err()
			case <-look.C:
			}
			if err := dog.look(); err != nil {
				return nothing, stall{err, int(clock.stepsDone.Load())}
			}
		}
	}
}

// A stall is a case that the watchdog gave up on.
type stall struct {
	error
	stepsDone int
}

func (s stall) Unwrap() error { return s.error }

var errGoexit = errors.New("the subject ended its goroutine, as t.Fatal and the race detector do")

type abortion struct{ error }

// Abort ends a case from within a call that cannot return an error, unless err is nil.
func Abort(err error) {
	if err != nil {
		panic(abortion{err})
	}
}

// Guard calls f, and returns its panic as a [Crash], or the error that it gave to [Abort].
func Guard(f func() error) (err error) {
	defer func() {
		value := recover()
		if aborted, ok := value.(abortion); ok {
			err = aborted.error
		} else if value != nil {
			err = &Crash{Clause: NoPanic, Why: fmt.Sprint("panic: ", value), Detail: subjectStack()}
		}
	}()
	growStack()
	return f()
}

// growStack gives a new goroutine the stack that a case usually needs. Go would otherwise double it two or three
// times deep inside a call, and each time adjust every frame.
//
//go:noinline
func growStack() {
	var room [5 << 10]byte
	runtime.KeepAlive(&room)
}

// subjectStack lists the frames between a panic and the suite that made the call.
func subjectStack() string {
	callers := make([]uintptr, 24)
	frames := runtime.CallersFrames(callers[:runtime.Callers(3, callers)])
	var stack strings.Builder
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if reach.InSuite(frame) && stack.Len() > 0 {
			break
		}
		if !isRuntimeFrame(frame) && !reach.InSuite(frame) {
			fmt.Fprintf(&stack, "    in %s (%s:%d)\n", frame.Function, frame.File, frame.Line)
		}
	}
	return stack.String()
}

func isRuntimeFrame(frame runtime.Frame) bool {
	return slices.ContainsFunc([]string{"runtime.", "reflect.", "internal/"}, func(prefix string) bool { return strings.HasPrefix(frame.Function, prefix) })
}
