package cache

import "fmt"

// Cause is why an entry left the cache.
type Cause uint8

// The causes.
const (
	Evicted  Cause = iota + 1 // to make room
	Expired                   // its deadline had passed, whatever then removed it
	Deleted                   // by Delete or Clear
	Replaced                  // by a Set of its key
)

func (c Cause) String() string {
	if c < Evicted || c > Replaced {
		return fmt.Sprintf("Cause(%d)", uint8(c))
	}
	return [...]string{"evicted", "expired", "deleted", "replaced"}[c-Evicted]
}

// OnEvict sets the function that is called once for each value that leaves the cache from now on.
//
// It runs after the change, on the goroutine that made it and under no lock. So it may call the
// cache, and may run on several goroutines at once.
func (c *Cache[K, V]) OnEvict(callback func(key K, value V, cause Cause)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.onEvict = callback
}

// unlockAndNotify ends a write that removed an entry, or none if gone is nil.
func (c *Cache[K, V]) unlockAndNotify(gone *entry[K, V], cause Cause) {
	callback := c.onEvict
	c.mu.Unlock()
	if callback != nil && gone != nil {
		c.notify(callback, gone, cause)
	}
}

func (c *Cache[K, V]) notify(callback func(K, V, Cause), gone *entry[K, V], cause Cause) {
	if c.expired(gone) {
		cause = Expired
	}
	callback(gone.key, gone.value, cause)
}

// Stats counts events since New.
type Stats struct {
	Hits        uint64 `json:"hits"`
	Misses      uint64 `json:"misses"`
	Evictions   uint64 `json:"evictions"`   // entries removed to make room
	Expirations uint64 `json:"expirations"` // entries removed by the janitor
	Loads       uint64 `json:"loads"`       // calls of a loader
}

type writeStats struct{ stamps, evictions, expirations, loads uint64 }

// Stats returns the counts. A Get that is under way may show as a hit before it turns out a miss.
func (c *Cache[K, V]) Stats() Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	// Under LRU, hits need no counter of their own. Each takes one stamp, and the stamps taken for anything else are counted.
	others := c.writeStats.stamps + c.lostStamps.Load()
	return Stats{
		Hits: c.reads.sum(hit) + c.stamps.Load()/stampUnit - others, Misses: c.reads.sum(miss),
		Evictions: c.writeStats.evictions, Expirations: c.writeStats.expirations, Loads: c.writeStats.loads,
	}
}
