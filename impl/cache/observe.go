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
	c.observed.Store(true)
}

// A departure is what the callback is to be told of a write. It is empty if no entry left, or there is no callback.
type departure[K comparable, V any] struct {
	entry entry[K, V]
	cause Cause
}

// depart needs the lock.
func (c *Cache[K, V]) depart(d *departure[K, V], e *entry[K, V], cause Cause) {
	if c.onEvict != nil {
		d.entry, d.cause = e.snapshot(), cause
	}
}

// unlockAndNotify ends a write.
func (c *Cache[K, V]) unlockAndNotify(d *departure[K, V]) {
	callback := c.onEvict
	c.unlock()
	if d.cause != 0 {
		c.notify(callback, &d.entry, d.cause)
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

// Stats returns the counts.
func (c *Cache[K, V]) Stats() Stats {
	c.lock()
	defer c.unlock()
	stats := c.stats
	if c.log == nil {
		stats.Hits, stats.Misses = c.reads.sum(hit), c.reads.sum(miss)
	}
	return stats
}
