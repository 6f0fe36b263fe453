package cache

import (
	"runtime"
	"slices"
	"time"
	"weak"
)

const (
	// batchSize is how many entries a sweep removes in one hold of the lock.
	batchSize = 64
	// A sweep sleeps briefly each time it has looked at or removed so many entries. If it only yielded,
	// the kernel could leave it on a caller's core for a whole time slice.
	entriesPerPause = 1024
	pause           = 100 * time.Microsecond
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

// sweep looks for expired entries without the lock, as a reader would, and takes it only to remove them.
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
	c.mu.Unlock()

	soonest := int64(never)
	var expired []*entry[K, V]
	sincePause := 0
	pauseIfDue := func() {
		if sincePause >= entriesPerPause {
			time.Sleep(pause)
			sincePause = 0
		}
	}
	for i := range c.shards {
		pauseIfDue()
		expired = expired[:0]
		for e := range c.shards[i].Load().All {
			sincePause++
			if e.deadline <= now {
				expired = append(expired, e)
			} else {
				soonest = min(soonest, e.deadline)
			}
		}
		for batch := range slices.Chunk(expired, batchSize) {
			if !c.removeExpired(batch) {
				return
			}
			sincePause += len(batch)
			pauseIfDue()
			runtime.Gosched() // lets in a writer that was waiting
		}
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	j.sweeping = false
	c.expectExpiry(soonest)
}

// removeExpired removes those of the entries that are still in the cache, unless it is closed.
func (c *Cache[K, V]) removeExpired(entries []*entry[K, V]) (open bool) {
	c.mu.Lock()
	if c.janitor.closed {
		c.mu.Unlock()
		return false
	}
	removed := entries[:0]
	for _, e := range entries {
		if c.holds(e) {
			c.vacate(e.ref.slot())
			removed = append(removed, e)
		}
	}
	c.writeStats.expirations += uint64(len(removed))
	callback := c.onEvict
	c.mu.Unlock()
	for i := 0; callback != nil && i < len(removed); i++ {
		callback(removed[i].key, removed[i].value, Expired)
	}
	return true
}

// holds reports whether e is still in the cache. It needs the lock.
func (c *Cache[K, V]) holds(e *entry[K, V]) bool {
	p := *c.slots.place(e.ref.slot())
	return c.shards[c.shardOf(p.Position)].Load().Holds(p, e)
}
