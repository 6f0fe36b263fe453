// Package cache is an exact LRU or SIEVE cache with a time to live for each entry.
//
// It always evicts the entry that its policy names in the whole cache, never drops a write, and never
// returns an entry past its deadline. Concurrent calls are linearizable. docs/cache.md has the
// design. The protocols between readers and the writer are in readlog.go for LRU, and in sieve.go.
package cache

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"math/bits"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stormproof/stormproof/impl/internal/table"
)

// MaxCapacity is the largest capacity. Memory follows the most entries that a cache has held since it was cleared, not its capacity.
const MaxCapacity = 1 << 28

const (
	never = math.MaxInt64 // the deadline of an entry that does not expire
	// shardSize is about the most entries in a shard. They are few enough to move in one call when its table grows.
	shardSize = 4096
	// cacheLine is the padding that keeps what one core writes away from what the others read.
	cacheLine         = 64
	defaultSweepEvery = 10 * time.Second
)

// Options configures a cache.
type Options struct {
	// Capacity is the most entries that it holds.
	Capacity int
	// Policy is LRU by default.
	Policy Policy
	// SweepEvery is how often the janitor removes expired entries; by default every 10 seconds.
	// They miss from their deadline on, whether removed or not.
	SweepEvery time.Duration
}

type shard[K comparable, V any] = table.Table[K, entry[K, V]]

// Cache maps keys to values. It is safe for concurrent use.
type Cache[K comparable, V any] struct {
	// These fields do not change after New,
	hasher   table.Hasher[K]
	shards   []atomic.Pointer[shard[K, V]]
	log      *readLog   // nil under SIEVE
	reads    readCounts // for SIEVE
	epoch    time.Time
	clearing atomic.Bool // apart from this, which is set during a Clear,
	observed atomic.Bool // and this, which is set for good by OnEvict
	_        [cacheLine]byte

	// These belong to the writer, which is whoever holds mu.
	mu         sync.Mutex
	order      order
	slots      slotAllocator
	shardLens  []int32      // the number of entries in each shard
	emptyShard *shard[K, V] // stands in for every shard that has had no entry since New or Clear
	stats      Stats        // without the reads of SIEVE
	janitor    janitor
	loads      map[K]*load[V]
	onEvict    func(K, V, Cause)
}

// Generic code is compiled in the package that uses it, and Go inlines there only those functions of our internal
// packages that it has had to inline here. This makes it do so, and saves several calls in each operation.
var _ = New[string, int]

// New returns an empty cache.
func New[K comparable, V any](o Options) (*Cache[K, V], error) {
	if o.Capacity < 1 || o.Capacity > MaxCapacity {
		return nil, fmt.Errorf("cache: Capacity is %d; want 1 to %d", o.Capacity, MaxCapacity)
	}
	if o.SweepEvery < 0 {
		return nil, fmt.Errorf("cache: SweepEvery is %v; want more than 0", o.SweepEvery)
	}
	if o.Policy > SIEVE {
		return nil, fmt.Errorf("cache: Policy is %v; want LRU or SIEVE", o.Policy)
	}
	shards := 1 << bits.Len(uint(o.Capacity-1)/shardSize)
	c := &Cache[K, V]{
		hasher:     table.NewHasher[K](),
		shards:     make([]atomic.Pointer[shard[K, V]], shards),
		epoch:      time.Now(),
		order:      emptyOrder(),
		slots:      slotAllocator{capacity: o.Capacity},
		shardLens:  make([]int32, shards),
		emptyShard: table.New[K, entry[K, V]](),
		janitor:    janitor{every: cmp.Or(o.SweepEvery, defaultSweepEvery), soonest: never, due: never},
	}
	if o.Policy == SIEVE {
		c.reads = newReadCounts()
	} else {
		c.log = new(readLog)
	}
	for i := range c.shards {
		c.shards[i].Store(c.emptyShard)
	}
	return c, nil
}

// shardOf picks a shard by the top bits of a position, and leaves the bottom ones to the table.
func (c *Cache[K, V]) shardOf(position uint32) uint64 {
	return uint64(position) * uint64(len(c.shards)) >> 32
}

// now is the monotonic clock, from 0 at New.
func (c *Cache[K, V]) now() int64 { return int64(time.Since(c.epoch)) }

// after is the time d from now, or never if that is too late to represent.
func (c *Cache[K, V]) after(d time.Duration) int64 {
	now := c.now()
	return now + min(int64(d), never-now)
}

func (c *Cache[K, V]) expired(e *entry[K, V]) bool {
	return e.deadline != never && c.now() >= e.deadline
}

// Len returns the number of entries, those included that have expired and are not yet removed.
func (c *Cache[K, V]) Len() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.slots.inUse
}

// All yields the entries that have not expired, in no order, and uses none of them. The loop may
// call the cache. Each key comes at most once, and exactly once if it stays in the cache throughout.
func (c *Cache[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		var entries []entry[K, V]
		for i := range c.shards {
			entries = entries[:0]
			c.mu.Lock()
			for e := range c.shards[i].Load().All {
				entries = append(entries, e.snapshot())
			}
			c.mu.Unlock()
			for _, e := range entries {
				if !c.expired(&e) && !yield(e.key, e.value) {
					return
				}
			}
		}
	}
}
