package cache

import "github.com/stormproof/stormproof/impl/internal/table"

// Get returns the value of key, and counts as a use of it.
func (c *Cache[K, V]) Get(key K) (V, bool) {
	if c.log == nil {
		return c.readSieve(key, true)
	}
	return c.readLRU(key, true)
}

// Peek is Get without the use: it changes neither the order of eviction nor the statistics.
func (c *Cache[K, V]) Peek(key K) (V, bool) {
	if c.log == nil {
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
