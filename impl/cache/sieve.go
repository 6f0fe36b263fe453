package cache

import (
	"sync/atomic"

	"github.com/stormproof/stormproof/impl/internal/release"
	"github.com/stormproof/stormproof/impl/internal/table"
)

// How SIEVE evicts, and why most of its hits write nothing
//
// The entries stand in the order in which their keys came, each with a bit that a hit or an update sets. To make
// room, a hand moves from the oldest towards the newest. It clears the bits that it passes, and evicts the first
// entry whose bit is clear. Here Set(e) evicts c:
//
//	 hand                          hand
//	  v                             v
//	  a*  b*  c   d*    ──>  a   b  d*  e
//
// Readers are not kept out during a write, but only the holder of the lock changes a bit. A reader that finds the bit
// set has nothing to record, and returns without the lock. One that finds it clear takes the lock, and looks again.
// Most updates find the bit set too. They need only keep others from that one entry: see entry.go.
//
// That makes an evicting write look like one instant, although it clears bits, links its entry and unlinks the
// victim one after another. Every entry that it has touched has a clear bit, so whoever meets one waits for the
// whole write. Whoever still saw a set bit came before the write. And since the new entry is linked first, nobody
// can miss both it and the victim.
//
// A call that found an entry just before it was deleted may go on to read or update it. That call was under way during
// the deletion, and counts as having come first.

// readSieve is Get or Peek.
func (c *Cache[K, V]) readSieve(key K, use bool) (value V, found bool) {
	h := c.hasher.Of(key)
	if _, e := c.shards[c.shardOf(h.Position)].Load().Find(h, key); e == nil {
		c.awaitClear()
	} else {
		version := atomic.LoadUint32(&e.version)
		value = e.value
		if found = e.visited() && !c.expired(e) && e.unchanged(version); !found {
			value, found = c.readSieveLocked(h, key, use)
		}
	}
	switch {
	case use && found:
		c.reads.add(hit)
	case use:
		c.reads.add(miss)
	}
	return value, found
}

func (c *Cache[K, V]) readSieveLocked(h table.Hash, key K, use bool) (value V, found bool) {
	c.mu.Lock()
	e := c.live(h, key)
	if e != nil {
		value = e.snapshot().value
		if use {
			e.mark()
		}
	}
	c.mu.Unlock()
	return value, e != nil
}

// updateVisited is a Set that takes no lock. It reports false, and does nothing, unless the value is all that there is to
// change: the bit is set, the janitor has no deadline to keep, and no callback is to be told. No load can be under
// way either, since the key is there.
func (c *Cache[K, V]) updateVisited(h table.Hash, key K, value V) (done bool) {
	_, e := c.shards[c.shardOf(h.Position)].Load().Find(h, key)
	if e == nil || !e.visited() || !e.tryLatch() {
		return false
	}
	if done = e.visited() && e.deadline == never && !c.observed.Load(); done {
		e.value = value
	}
	e.unlatch()
	return done
}

// updateSieve needs the lock.
func (c *Cache[K, V]) updateSieve(cell *atomic.Pointer[entry[K, V]], value V, deadline int64) {
	e := cell.Load()
	if !release.Plain {
		cell.Store(&entry[K, V]{key: e.key, value: value, deadline: deadline, slotWord: e.slot() | visitedBit})
		return
	}
	e.latch()
	e.value, e.deadline = value, deadline
	e.mark()
	e.unlatch()
}

// moveHand returns the slot to evict, and leaves the hand at the one after it. It needs the lock.
func (c *Cache[K, V]) moveHand() uint32 {
	for o := &c.order; ; o.hand = o.link(o.hand).newer {
		if o.hand == noSlot {
			o.hand = o.oldest
		}
		passed := c.occupant(o.hand)
		if !passed.visited() {
			victim := o.hand
			o.hand = o.link(victim).newer
			return victim
		}
		passed.unmark()
	}
}
