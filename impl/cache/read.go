package cache

// Get returns the value of key, and makes it the most recently used.
func (c *Cache[K, V]) Get(key K) (V, bool) { return c.read(key, true) }

// Peek is Get without the use: it changes neither the order of eviction nor the statistics.
func (c *Cache[K, V]) Peek(key K) (V, bool) { return c.read(key, false) }

func (c *Cache[K, V]) read(key K, use bool) (value V, found bool) {
	h := c.hasher.Of(key)
	shard := &c.shards[c.shardOf(h.Position)]
	for {
		t := shard.Load()
		cell, e := t.Find(h, key)
		if e == nil {
			break
		}
		mark := &c.marks[e.seat.slot()]
		seen := mark.Load()
		if cell.Load() != e || shard.Load() != t {
			continue // the mark may be that of a later occupant
		}
		if lead := e.seat.lead(seen); lead == absent {
			break
		} else if lead != occupant {
			c.step(e.seat.slot(), seen)
			c.lostStamps.Add(1)
			continue
		}

		// The stamp is the instant of a hit, so the deadline is checked after it is taken.
		var stamp uint64
		if use {
			stamp = c.stamps.Add(stampUnit)
		}
		expired := c.expired(e)
		if !expired && (!use || mark.CompareAndSwap(seen, stamp|seen&lowBits)) {
			return e.value, true
		}
		if use {
			c.lostStamps.Add(1)
		}
		if expired && cell.Load() == e && shard.Load() == t { // and was not replaced in time
			break
		}
	}
	if use {
		c.misses.Add(1)
	}
	return value, false
}
