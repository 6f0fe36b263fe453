package cache

import "github.com/stormproof/stormproof/impl/internal/table"

// Get returns the value of key, and counts as a use of it.
func (c *Cache[K, V]) Get(key K) (V, bool) {
	if c.sieve != nil {
		return c.readSieve(key, true)
	}
	return c.readLRU(key, true)
}

// Peek is Get without the use: it changes neither the order of eviction nor the statistics.
func (c *Cache[K, V]) Peek(key K) (V, bool) {
	if c.sieve != nil {
		return c.readSieve(key, false)
	}
	return c.readLRU(key, false)
}

// live returns the entry of key, unless it has expired. It needs the lock.
func (c *Cache[K, V]) live(h table.Hash, key K) *entry[K, V] {
	if _, e := c.shards[c.shardOf(h.Position)].Load().Find(h, key); e != nil && !c.expired(e) {
		return e
	}
	return nil
}

// readLRU is the reader's side of the protocol in slot.go. It goes round again only when another goroutine
// has made progress.
func (c *Cache[K, V]) readLRU(key K, use bool) (value V, found bool) {
	h := c.hasher.Of(key)
	shard := &c.shards[c.shardOf(h.Position)]
	for {
		t := shard.Load()
		cell, e := t.Find(h, key)
		if e == nil {
			break
		}
		state := c.states.of(e.ref.slot())
		seen := state.Load()
		if cell.Load() != e || shard.Load() != t {
			continue // the entry may have left the table, and then the state may be a later occupant's
		}
		if ahead := e.ref.aheadOf(seen); ahead == absent {
			break
		} else if ahead != occupant {
			c.tryCommit(e.ref.slot(), state, seen)
			c.lostStamps.Add(1)
			continue
		}

		// The stamp is the instant of a hit, so the deadline is checked after it is taken.
		var stamp uint64
		if use {
			stamp = c.stamps.Add(stampUnit)
		}
		expired := c.expired(e)
		if !expired && (!use || state.CompareAndSwap(seen, stamp|seen&belowStamp)) {
			return e.value, true
		}
		if use {
			c.lostStamps.Add(1)
		}
		// An expired entry means a miss only if it is still there. A Set may have replaced it before its deadline.
		if expired && cell.Load() == e && shard.Load() == t {
			break
		}
	}
	c.awaitClear()
	if use {
		c.reads.add(miss)
	}
	return value, false
}
