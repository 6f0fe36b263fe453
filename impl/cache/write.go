package cache

import (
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

// Clear removes every entry at one instant, and lets go of their memory.
func (c *Cache[K, V]) Clear() {
	c.lock()
	callback := c.onEvict
	var gone []*shard[K, V]
	c.clearing.Store(true)
	for i := range c.shards {
		if t := c.shards[i].Load(); t != c.emptyShard {
			gone = append(gone, t)
			c.shards[i].Store(c.emptyShard)
		}
	}
	c.clearing.Store(false)
	clear(c.shardLens)
	clear(c.loads)
	c.slots, c.order = slotAllocator{capacity: c.slots.capacity}, emptyOrder()
	c.unlock()
	for i := 0; callback != nil && i < len(gone); i++ {
		for e := range gone[i].All {
			c.notify(callback, new(e.snapshot()), Deleted)
		}
	}
}

// awaitClear makes a Clear look atomic under SIEVE. It empties the shards one by one, and a miss that it has caused must not
// return while another entry can still be hit.
func (c *Cache[K, V]) awaitClear() {
	if c.clearing.Load() {
		c.mu.Lock()
		defer c.mu.Unlock()
	}
}

func (c *Cache[K, V]) set(key K, value V, deadline int64) {
	h := c.hasher.Of(key)
	if release.Plain && c.log == nil && deadline == never && !c.observed.Load() && c.updateVisited(h, key, value) {
		return
	}
	var gone departure[K, V]
	c.lock()
	c.store(h, key, value, deadline, &gone)
	c.unlockAndNotify(&gone)
}

func (c *Cache[K, V]) remove(key K, cause Cause) {
	var gone departure[K, V]
	h := c.hasher.Of(key)
	c.lock()
	c.supersedeLoad(key)
	if _, e := c.shards[c.shardOf(h.Position)].Load().Find(h, key); e != nil {
		c.depart(&gone, e, cause)
		c.vacate(e.slot())
	}
	c.unlockAndNotify(&gone)
}

// The functions below need the lock. They are the writer's side of the protocols in readlog.go and sieve.go.

// store notes in gone the entry that it displaces, if any.
func (c *Cache[K, V]) store(h table.Hash, key K, value V, deadline int64, gone *departure[K, V]) {
	c.supersedeLoad(key)
	if deadline < c.janitor.soonest {
		c.expectExpiry(deadline)
	}
	shard := c.shardOf(h.Position)
	t := c.shards[shard].Load()
	if cell, old := t.Find(h, key); old != nil {
		c.depart(gone, old, Replaced)
		if c.log == nil {
			c.updateSieve(cell, value, deadline)
		} else {
			old.value, old.deadline = value, deadline
			c.order.renew(old.slot())
		}
		return
	}

	c.shardLens[shard]++
	if t == c.emptyShard || !t.Fits(int(c.shardLens[shard])) {
		t = t.Doubled(func(e *entry[K, V]) *table.Place { return c.slots.place(e.slot()) })
		c.shards[shard].Store(t)
	}
	if c.slots.inUse < c.slots.capacity {
		slot := c.allocateSlot()
		c.order.push(slot)
		*c.slots.place(slot) = t.Link(h, &entry[K, V]{key: key, value: value, deadline: deadline, slotWord: slot})
		return
	}

	slot := c.order.oldest
	if c.log == nil {
		slot = c.moveHand()
	}
	e, place := c.occupant(slot), c.slots.place(slot)
	c.depart(gone, e, Evicted)
	if c.log == nil {
		e = &entry[K, V]{slotWord: slot}
	}
	e.key, e.value, e.deadline = key, value, deadline
	linked := t.Link(h, e)
	c.unlink(*place)
	*place = linked
	c.order.renew(slot)
	c.stats.Evictions++
}

func (c *Cache[K, V]) unlink(p table.Place) {
	shard := c.shardOf(p.Position)
	c.shardLens[shard]--
	c.shards[shard].Load().Unlink(p)
}

// vacate removes a slot's entry and frees the slot.
func (c *Cache[K, V]) vacate(slot uint32) {
	c.unlink(*c.slots.place(slot))
	c.slots.free(slot)
	c.order.remove(slot)
}
