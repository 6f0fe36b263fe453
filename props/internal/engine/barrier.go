package engine

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/stormproof/stormproof/props/internal/schedule"
)

// A Barrier holds a fixed number of goroutines until all have reached it, and can be used again and again.
//
// A race is over in nanoseconds, and waking a goroutine on another core takes some tens of microseconds. So the
// goroutines wait by spinning. That pays only while each has a core:
//
//	                 Release may spin for long enough to get a core woken
//	taking turns  ------------------------------------------------------->  side by side
//	(no spinning) <-------------------------------------------------------  (a brief spin is enough)
//	                      a spin runs out, and the goroutine sleeps
type Barrier struct {
	size        int64
	crowded     bool // there are more goroutines than cores
	wakingOneIn int
	arrivals    atomic.Int64
	sleepers    atomic.Int64
	failed      atomic.Bool
	sideBySide  atomic.Bool
	mu          sync.Mutex
	wake        sync.Cond
}

// NewBarrier returns a barrier for n goroutines that the caller starts. It waits for a core to wake only now and
// then, which is enough for a suite that also has a stress step.
func NewBarrier(n int) *Barrier {
	const wakingOneIn = 8
	b := &Barrier{size: int64(n), crowded: n > runtime.GOMAXPROCS(0), wakingOneIn: wakingOneIn}
	b.wake.L = &b.mu
	return b
}

// Insisting returns b, which then waits for a core to wake at every release.
func (b *Barrier) Insisting() *Barrier {
	b.wakingOneIn = 1
	return b
}

// Together runs threads 0 to n-1, which share a barrier, and returns at the first crash or when all are done.
func Together(n int, thread func(b *Barrier, i int)) error {
	b := NewBarrier(n)
	done := make(chan error, n)
	for i := n - 1; i >= 0; i-- { // under a schedule, the first then finds the others at rest
		go func() {
			err := errGoexit
			defer func() { done <- err }()
			err = Guard(func() error { thread(b, i); return nil })
		}()
	}
	for range n {
		if err := <-done; err != nil {
			b.failed.Store(true)
			b.wakeAll()
			return err
		}
	}
	return nil
}

// Release returns to all goroutines at nearly the same instant. Each is then held back by a small random
// amount, so that over many runs every part of one call meets every part of another.
func (b *Barrier) Release() {
	const offsetBits = 10   // up to 1,024 loads, which is about as long as a call takes
	b.wait()                // wakes any that had gone to sleep
	if schedule.Running() { // the schedule decides who goes first
		return
	}
	offset := rand.IntN(1 << rand.IntN(offsetBits+1))
	b.arrive(true)
	for range offset {
		b.failed.Load()
	}
}

// wait returns once every goroutine has called it as often. If one has crashed, it ends the caller.
func (b *Barrier) wait() { b.arrive(false) }

func (b *Barrier) arrive(wantsCores bool) {
	arrival := b.arrivals.Add(1)
	everyone := (arrival + b.size - 1) / b.size * b.size // the next multiple of size
	if arrival == everyone {
		if b.sleepers.Load() > 0 {
			b.wakeAll()
		}
		return
	}
	met := b.spin(everyone, wantsCores)
	if b.sideBySide.Load() != met {
		b.sideBySide.Store(met)
	}
	if met {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.sleepers.Add(1)
	defer b.sleepers.Add(-1)
	for b.arrivals.Load() < everyone {
		if b.failed.Load() {
			runtime.Goexit()
		}
		b.wake.Wait()
	}
}

// spin reports whether the arrivals came to this number soon. It must end, or fake time could not pass.
func (b *Barrier) spin(everyone int64, wantsCores bool) bool {
	const (
		loadsPerRound             = 512
		briefRounds, wakingRounds = 64, 768 // about 10 and 120 microseconds
	)
	rounds := briefRounds
	switch {
	case schedule.Running():
		return false
	case b.sideBySide.Load():
	case wantsCores && rand.IntN(b.wakingOneIn) == 0:
		rounds = wakingRounds
		// Go keeps the goroutine that was woken last for the waker's own core, and another core takes it only after a
		// sleep of some 60 microseconds. An empty goroutine takes that place, so that ours can move at once.
		go func() {}()
	default:
		return false
	}
	for range rounds {
		for range loadsPerRound {
			if b.arrivals.Load() >= everyone {
				return true
			}
		}
		if b.crowded {
			runtime.Gosched()
		}
	}
	return false
}

func (b *Barrier) wakeAll() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.wake.Broadcast()
}
