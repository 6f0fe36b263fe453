package cache

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/stormproof/stormproof/impl/internal/release"
	"github.com/stormproof/stormproof/impl/internal/table"
)

// Set gives key a value that does not expire, and counts as a use of it. Under SIEVE, a new key starts as unused.
func (c *Cache[K, V]) Set(key K, value V) { c.set(key, value, never) }

// SetWithTTL is Set for a value that misses from ttl after now. With a ttl of 0 or less it has
// expired already, so the key is only removed.
func (c *Cache[K, V]) SetWithTTL(key K, value V, ttl time.Duration) {
	if ttl <= 0 {
		c.remove(key, Replaced)
		return
	}
	c.set(key, value, c.after(ttl))
}

// Delete removes key, if it is there.
func (c *Cache[K, V]) Delete(key K) { c.remove(key, Deleted) }

// Clear removes every entry, as if at one instant. Until it is done, writes and misses wait for it.
func (c *Cache[K, V]) Clear() {
	c.mu.Lock()
	c.clearing.Store(true)
	clear(c.loads)
	callback := c.onEvict
	var gone []*entry[K, V]
	for i := range c.shards {
		if callback == nil {
			gone = gone[:0]
		}
		earlier := len(gone)
		gone = slices.AppendSeq(gone, c.shards[i].Load().All)
		for _, e := range gone[earlier:] {
			c.vacate(e.ref.slot())
		}
	}
	c.clearing.Store(false)
	c.mu.Unlock()
	for i := 0; callback != nil && i < len(gone); i++ {
		c.notify(callback, gone[i], Deleted)
	}
}

// awaitClear makes a Clear look atomic. It removes entries one by one, and a miss that it has caused must not
// return while another entry can still be hit.
func (c *Cache[K, V]) awaitClear() {
	if c.clearing.Load() {
		c.mu.Lock()
		defer c.mu.Unlock()
	}
}

func (c *Cache[K, V]) set(key K, value V, deadline int64) {
	h, e := c.hasher.Of(key), &entry[K, V]{key: key, value: value, deadline: deadline}
	c.mu.Lock()
	c.unlockAndNotify(c.store(h, e))
}

func (c *Cache[K, V]) remove(key K, cause Cause) {
	h := c.hasher.Of(key)
	c.mu.Lock()
	c.supersedeLoad(key)
	_, e := c.shards[c.shardOf(h.Position)].Load().Find(h, key)
	if e != nil {
		c.vacate(e.ref.slot())
	}
	c.unlockAndNotify(e, cause)
}

// The functions below need the lock. They are the writer's side of the protocols in slot.go and sieve.go.

// store puts e in the cache, and returns the entry that it displaced, if any.
func (c *Cache[K, V]) store(h table.Hash, e *entry[K, V]) (*entry[K, V], Cause) {
	c.supersedeLoad(e.key)
	if e.deadline < c.janitor.soonest {
		c.expectExpiry(e.deadline)
	}
	shard := c.shardOf(h.Position)
	t := c.shards[shard].Load()
	if cell, old := t.Find(h, e.key); old != nil {
		e.key = old.key // If it points at bytes, those are likelier to be in the processor's cache.
		if c.sieve != nil {
			e.ref, e.visited = old.ref, 1
			release.Pointer(cell, e)
			return old, Replaced
		}
		slot := old.ref.slot()
		state := c.states.of(slot)
		e.ref = newSlotRef(slot, state.Load(), uncommitted)
		release.Pointer(cell, e)
		c.commit(e.ref, state)
		return old, Replaced
	}

	c.shardLens[shard]++
	if t == c.emptyShard || !t.Fits(int(c.shardLens[shard])) {
		t = t.Doubled(func(e *entry[K, V]) *table.Place { return c.slots.place(e.ref.slot()) })
		c.shards[shard].Store(t)
	}
	if c.slots.inUse == c.slots.capacity {
		if c.sieve != nil {
			return c.evictSieve(t, h, e), Evicted
		}
		slot, seen := c.recency.oldest()
		return c.evictFor(t, h, e, slot, seen), Evicted
	}
	slot := c.allocateSlot()
	if c.sieve != nil {
		c.sieve.push(slot)
		e.ref = newSlotRef(slot, 0, occupant)
		*c.slots.place(slot) = t.Link(h, e)
		return nil, 0
	}
	state := c.states.of(slot)
	e.ref = newSlotRef(slot, state.Load(), uncommitted)
	*c.slots.place(slot) = t.Link(h, e)
	c.commit(e.ref, state)
	if slot%fanOut == fanOut-1 || int(slot) == c.slots.capacity-1 {
		c.recency.refresh(slot) // after each group of slots, so that the tree is ready when the cache is full
	}
	return nil, 0
}

// evictFor gives e the slot of the least recently used entry, and returns that entry. It starts from the
// slot that was the oldest a moment ago, and the state that was seen in it.
func (c *Cache[K, V]) evictFor(t *shard[K, V], h table.Hash, e *entry[K, V], slot uint32, seen uint64) *entry[K, V] {
	state := c.states.of(slot)
	e.ref = newSlotRef(slot, seen, absent)
	linked := t.Link(h, e)
	for !state.CompareAndSwap(seen, nextGeneration(seen)) {
		// A hit came first. Readers can see e, so another slot needs another entry.
		slot, seen = c.recency.oldest()
		if slot != e.ref.slot() {
			t.Unlink(linked)
			state = c.states.of(slot)
			e = &entry[K, V]{key: e.key, value: e.value, deadline: e.deadline, ref: newSlotRef(slot, seen, absent)}
			linked = t.Link(h, e)
		}
	}
	c.commit(e.ref, state)
	c.recency.refresh(slot)
	return c.replaceOccupant(slot, linked)
}

// replaceOccupant ends an eviction: it gives the slot to the entry that has been linked, and returns the victim.
func (c *Cache[K, V]) replaceOccupant(slot uint32, linked table.Place) *entry[K, V] {
	place := c.slots.place(slot)
	victim := c.unlink(*place)
	*place = linked
	c.writeStats.evictions++
	return victim
}

// commit returns once a slot's state has reached the generation of ref, by this goroutine's doing or a reader's.
func (c *Cache[K, V]) commit(ref slotRef, state *atomic.Uint64) {
	for seen := state.Load(); ref.aheadOf(seen) != occupant; seen = state.Load() {
		c.writeStats.stamps++
		c.tryCommit(ref.slot(), state, seen)
	}
}

func (c *Cache[K, V]) unlink(p table.Place) *entry[K, V] {
	shard := c.shardOf(p.Position)
	c.shardLens[shard]--
	return c.shards[shard].Load().Unlink(p)
}

// vacate removes a slot's entry and frees the slot. It leaves the state alone, so a hit that is
// under way succeeds, and counts as having come before the removal.
func (c *Cache[K, V]) vacate(slot uint32) {
	c.unlink(*c.slots.place(slot))
	c.slots.free(slot)
	if c.sieve != nil {
		c.sieve.remove(slot)
	}
}
