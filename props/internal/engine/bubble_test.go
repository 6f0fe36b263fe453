package engine

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"
)

type emptyCase = Case[NoStep, NoStep]

// runInBubble runs one case in fake time, in which execute is all that happens.
func runInBubble(ctx context.Context, t *testing.T, execute func() error) error {
	build := func(NoStep) int { return 0 }
	_, err := Timed(t, build, func(int, emptyCase, *NoStep, *Clock) error { return execute() }, Options{Watchdog: time.Hour})(ctx, emptyCase{})
	return err
}

var errPlanted = errors.New("planted")

func TestTestWaitsForTheBubbleOfACaseThatFailed(t *testing.T) {
	var ended atomic.Bool
	release := make(chan struct{})
	t.Run("user's test", func(t *testing.T) {
		err := runInBubble(t.Context(), t, func() error {
			go func() {
				<-release
				ended.Store(true)
			}()
			return errPlanted
		})
		if !errors.Is(err, errPlanted) {
			t.Errorf("got %v", err)
		}
		time.AfterFunc(time.Millisecond, func() { close(release) })
	})
	if !ended.Load() {
		t.Error("the test ended before its bubble")
	}
}

func TestTestEndsThoughTheBubbleOfACaseThatFailedNeverDoes(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	t.Run("user's test", func(t *testing.T) {
		err := runInBubble(t.Context(), t, func() error {
			go func() { <-release }()
			return errPlanted
		})
		if !errors.Is(err, errPlanted) {
			t.Errorf("got %v", err)
		}
	})
}

func TestCaseThatWasGivenUpNeverReportsToATestThatIsOver(t *testing.T) {
	var bubble atomic.Int64
	release, released := make(chan struct{}), make(chan struct{})
	t.Run("user's test", func(t *testing.T) {
		ctx, giveUp := context.WithCancel(t.Context())
		defer giveUp()
		entered := make(chan struct{})
		go func() {
			<-entered
			giveUp()
		}()
		err := runInBubble(ctx, t, func() error {
			bubble.Store(currentBubble())
			close(entered)
			<-release
			close(released)
			return nil
		})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
	close(release)
	<-released
	for {
		goroutines := goroutinesIn(func(b int64) bool { return b == bubble.Load() })
		if len(goroutines) == 0 {
			t.Fatal("the bubble ended after its test")
		}
		if slices.ContainsFunc(goroutines, func(g goroutine) bool { return g.state == "sync.RWMutex.RLock" }) {
			return
		}
		runtime.Gosched()
	}
}
