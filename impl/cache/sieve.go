package cache

import (
	"sync/atomic"

	"github.com/stormproof/stormproof/impl/internal/release"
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
// Readers are not kept out during a write, so an entry never changes but for its bit: an update makes a new one.
// Only the holder of the lock changes a bit. A reader that finds the bit set has nothing to record, and returns
// without the lock. One that finds it clear takes the lock, and looks again.
//
// That makes an evicting write look like one instant, although it clears bits, links its entry and unlinks the
// victim one after another. Every entry that it has touched has a clear bit, so whoever meets one waits for the
// whole write. Whoever still saw a set bit came before the write. And since the new entry is linked first, nobody
// can miss both it and the victim.

// readSieve is Get or Peek.
func (c *Cache[K, V]) readSieve(key K, use bool) (value V, found bool) {
	h := c.hasher.Of(key)
	_, e := c.shards[c.shardOf(h.Position)].Load().Find(h, key)
	if e == nil {
		c.awaitClear()
	} else if atomic.LoadUint32(&e.visited) == 0 || c.expired(e) {
		c.mu.Lock()
		if e = c.live(h, key); e != nil && use {
			release.Uint32(&e.visited, 1)
		}
		c.mu.Unlock()
	}
	switch {
	case e == nil && use:
		c.reads.add(miss)
	case use:
		c.reads.add(hit)
	}
	if e == nil {
		return value, false
	}
	return e.value, true
}

// moveHand returns the slot to evict, and leaves the hand at the one after it. It needs the lock.
func (c *Cache[K, V]) moveHand() uint32 {
	for o := &c.order; ; o.hand = o.link(o.hand).newer {
		if o.hand == noSlot {
			o.hand = o.oldest
		}
		passed := c.occupant(o.hand)
		if atomic.LoadUint32(&passed.visited) == 0 {
			victim := o.hand
			o.hand = o.link(victim).newer
			return victim
		}
		release.Uint32(&passed.visited, 0)
	}
}
