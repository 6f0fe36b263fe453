// Package bucket is an exact token bucket with a fair queue. It counts in integers on the monotonic
// clock, so no fraction of a token is ever lost, and it neither polls nor keeps a goroutine.
package bucket

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// Options describes a bucket that holds up to Capacity tokens, starts with Initial, and gains Tokens
// every Per, continuously.
type Options struct {
	Capacity, Initial, Tokens int64
	Per                       time.Duration
}

// ErrBounds is a request that could never be met.
var ErrBounds = errors.New("bucket: the number of tokens is negative or over the capacity")

// Bucket is safe for concurrent use.
type Bucket struct {
	rate
	epoch time.Time
	lane  atomic.Pointer[lane] // holds the tokens while nobody waits, if they fit; else level does

	mu    sync.Mutex
	level level
	queue list.List // of *waiter
	timer *time.Timer
}

type waiter struct {
	ctx     context.Context
	n       int64
	granted chan struct{}
}

// New returns a bucket.
func New(o Options) (*Bucket, error) {
	switch {
	case o.Capacity < 1:
		return nil, fmt.Errorf("bucket: Capacity is %d; want 1 or more", o.Capacity)
	case o.Initial < 0 || o.Initial > o.Capacity:
		return nil, fmt.Errorf("bucket: Initial is %d; want 0 to Capacity (%d)", o.Initial, o.Capacity)
	case o.Tokens < 1:
		return nil, fmt.Errorf("bucket: Tokens is %d; want 1 or more", o.Tokens)
	case o.Per <= 0:
		return nil, fmt.Errorf("bucket: Per is %v; want more than 0", o.Per)
	}
	b := &Bucket{rate: newRate(o), epoch: time.Now(), level: level{whole: o.Initial}}
	b.openLane()
	return b, nil
}

// TryTake takes n tokens if they are there and nobody is waiting.
func (b *Bucket) TryTake(n int64) bool {
	if n <= 0 || n > b.capacity {
		return n == 0
	}
	if granted, decided := b.tryLane(n); decided {
		return granted
	}
	b.lock()
	defer b.unlock()
	granted := b.queue.Len() == 0 && b.level.whole >= n
	if granted {
		b.level.whole -= n
	}
	return granted
}

// Take waits its turn for n tokens. If the context ends first it returns that error, and takes nothing.
func (b *Bucket) Take(ctx context.Context, n int64) error {
	switch {
	case n == 0:
		return nil
	case n < 0 || n > b.capacity:
		return ErrBounds
	case ctx.Err() != nil:
		return ctx.Err()
	}
	if granted, _ := b.tryLane(n); granted {
		return nil
	}
	w := &waiter{ctx, n, make(chan struct{})}
	b.lock()
	place := b.queue.PushBack(w)
	b.unlock()

	select {
	case <-w.granted:
		return nil
	case <-ctx.Done():
	}
	b.lock()
	defer b.unlock()
	select {
	case <-w.granted:
		return nil
	default:
		b.queue.Remove(place)
		return ctx.Err()
	}
}

// Put adds n tokens, up to the capacity, and then serves waiters. An n of 0 or less does nothing.
func (b *Bucket) Put(n int64) {
	if n > 0 {
		b.lock()
		b.level = b.add(b.level, uint64(n), b.level.fraction)
		b.unlock()
	}
}

func (b *Bucket) now() time.Duration { return time.Since(b.epoch) }

// lock also brings the level and the queue up to the present.
func (b *Bucket) lock() {
	b.mu.Lock()
	b.closeLane()
	b.serve(b.now())
}

// unlock serves whoever the change has made servable, and arranges for what comes next.
func (b *Bucket) unlock() {
	defer b.mu.Unlock()
	b.serve(b.level.at)
	if b.queue.Len() == 0 {
		if b.timer != nil {
			b.timer.Stop()
		}
		b.openLane()
		return
	}
	wait := b.due(b.level, b.queue.Front().Value.(*waiter).n) - b.level.at
	if b.timer == nil {
		b.timer = time.AfterFunc(wait, func() { b.lock(); b.unlock() })
	} else {
		b.timer.Reset(wait)
	}
}

// serve charges each waiter at the moment that its tokens were there, so that a late timer costs no tokens.
func (b *Bucket) serve(now time.Duration) {
	for b.queue.Len() > 0 {
		w := b.queue.Front().Value.(*waiter)
		if due := b.due(b.level, w.n); w.ctx.Err() != nil {
			b.level = b.until(b.level, now) // it stood in the way until now
		} else if due <= now {
			b.level = b.until(b.level, due)
			b.level.whole -= w.n
			close(w.granted)
		} else {
			break
		}
		b.queue.Remove(b.queue.Front())
	}
	b.level = b.until(b.level, now)
}
