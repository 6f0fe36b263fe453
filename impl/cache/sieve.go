package cache

import (
	"math"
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
// Only the holder of the lock changes a bit. A reader that finds the bit set has nothing to record, and returns
// without the lock. One that finds it clear takes the lock, and looks again.
//
// That makes an evicting write look like one instant, although it clears bits, links its entry and unlinks the
// victim one after another. Every entry that it has touched has a clear bit, so whoever meets one waits for the
// whole write. Whoever still saw a set bit came before the write. And since the new entry is linked first, nobody
// can miss both it and the victim.

// A sieve is the order of the slots, as a doubly linked list. It belongs to the writer.
type sieve struct {
	links          [][]link // by page
	oldest, newest uint32
	hand           uint32 // the next slot to look at; at noSlot, it starts from the oldest
}

type link struct{ older, newer uint32 }

const noSlot = math.MaxUint32

func newSieve() *sieve { return &sieve{oldest: noSlot, newest: noSlot, hand: noSlot} }

func (s *sieve) link(slot uint32) *link { return &s.links[slot/pageSlots][slot%pageSlots] }

func (s *sieve) push(slot uint32) {
	*s.link(slot) = link{older: s.newest, newer: noSlot}
	if s.newest == noSlot {
		s.oldest = slot
	} else {
		s.link(s.newest).newer = slot
	}
	s.newest = slot
}

func (s *sieve) remove(slot uint32) {
	l := *s.link(slot)
	if l.older == noSlot {
		s.oldest = l.newer
	} else {
		s.link(l.older).newer = l.newer
	}
	if l.newer == noSlot {
		s.newest = l.older
	} else {
		s.link(l.newer).older = l.older
	}
	if s.hand == slot {
		s.hand = l.newer
	}
}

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

// evictSieve gives e the slot at which the hand stops, and returns the entry that was there. It needs the lock.
func (c *Cache[K, V]) evictSieve(t *shard[K, V], h table.Hash, e *entry[K, V]) *entry[K, V] {
	s := c.sieve
	for ; ; s.hand = s.link(s.hand).newer {
		if s.hand == noSlot {
			s.hand = s.oldest
		}
		place := c.slots.place(s.hand)
		passed := c.shards[c.shardOf(place.Position)].Load().At(*place)
		if atomic.LoadUint32(&passed.visited) == 0 {
			break
		}
		release.Uint32(&passed.visited, 0)
	}
	slot := s.hand
	s.remove(slot)
	s.push(slot)
	e.ref = newSlotRef(slot, 0, occupant)
	return c.replaceOccupant(slot, t.Link(h, e))
}
