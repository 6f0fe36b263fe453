package cache

import (
	"runtime"
	"time"
	"weak"
)

const (
	// batchSize is how many slots a sweep looks at in one hold of the lock.
	batchSize = 64
	// A sweep sleeps briefly each time it has looked at so many slots. If it only yielded,
	// the kernel could leave it on a caller's core for a whole time slice.
	slotsPerPause = 1024
	pause         = 100 * time.Microsecond
	// The timer of a cache that was dropped without Close lives until it fires, so it is never set far ahead.
	longestSleep = 24 * time.Hour
)

// janitor is a timer, set only while some entry has a deadline. No goroutine waits between sweeps.
type janitor struct {
	every    time.Duration
	timer    *time.Timer
	soonest  int64 // no entry expires before this, apart from those that a running sweep has yet to reach
	due      int64 // when the timer fires
	sweeping bool
	closed   bool
}

// Close stops the janitor, which also stops when the cache is collected. The cache stays usable.
func (c *Cache[K, V]) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.janitor.closed = true
	if c.janitor.timer != nil {
		c.janitor.timer.Stop()
	}
}

// expectExpiry sets the timer for the first multiple of the interval at which there will be
// something to remove. It needs the lock.
func (c *Cache[K, V]) expectExpiry(deadline int64) {
	j := &c.janitor
	j.soonest = min(j.soonest, deadline)
	if j.soonest == never || j.sweeping || j.closed {
		return
	}
	now, every := c.now(), int64(j.every)
	due := min(max(j.soonest, now), now+int64(longestSleep))
	due += (every - due%every) % every // rounds up to a multiple
	if due >= j.due {
		return
	}
	j.due = due
	if j.timer != nil {
		j.timer.Reset(time.Duration(due - now))
		return
	}
	self := weak.Make(c) // so that the timer does not keep the cache alive
	j.timer = time.AfterFunc(time.Duration(due-now), func() {
		if c := self.Value(); c != nil {
			c.sweep()
		}
	})
}

// sweep removes the expired entries. Each stays in its slot, so none is overlooked while the lock is let go.
func (c *Cache[K, V]) sweep() {
	j, now := &c.janitor, c.now()
	c.mu.Lock()
	j.due = never
	if j.sweeping || now < j.soonest {
		c.expectExpiry(never)
		c.mu.Unlock()
		return
	}
	j.sweeping, j.soonest = true, never
	slots := c.slots.everUsed
	c.mu.Unlock()

	for first := 0; first < slots && c.sweepBatch(first, min(first+batchSize, slots), now); first += batchSize {
		if (first+batchSize)%slotsPerPause == 0 {
			time.Sleep(pause)
		}
		runtime.Gosched() // lets in a caller that was waiting
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	j.sweeping = false
	c.expectExpiry(never)
}

// sweepBatch removes the entries in some slots that had expired by now, unless the cache is closed.
func (c *Cache[K, V]) sweepBatch(first, end int, now int64) (open bool) {
	var batch [batchSize]*entry[K, V]
	removed := batch[:0]
	c.lock()
	j, callback := &c.janitor, c.onEvict
	open = !j.closed
	end = min(end, c.slots.everUsed) // A Clear may have given up the slots since the sweep began.
	for slot := uint32(first); open && slot < uint32(end); slot++ {
		if c.slots.place(slot).IsNowhere() {
			continue
		}
		if e := c.occupant(slot); e.deadline > now {
			j.soonest = min(j.soonest, e.deadline)
		} else {
			c.vacate(slot)
			removed = append(removed, e)
		}
	}
	c.stats.Expirations += uint64(len(removed))
	c.unlock()
	for i := 0; callback != nil && i < len(removed); i++ {
		callback(removed[i].key, removed[i].value, Expired)
	}
	return open
}
