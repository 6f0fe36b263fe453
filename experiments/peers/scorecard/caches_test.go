package scorecard

import (
	"sync"
	"testing"
	"time"

	"github.com/Yiling-J/theine-go"
	"github.com/bluele/gcache"
	"github.com/coocood/freecache"
	"github.com/dgraph-io/ristretto/v2"
	"github.com/elastic/go-freelru"
	pkgz "github.com/go-pkgz/expirable-cache/v3"
	goburrow "github.com/goburrow/cache"
	"github.com/hashicorp/golang-lru/v2/expirable"
	"github.com/jellydator/ttlcache/v3"
	"github.com/maypok86/otter/v2"
	gocache "github.com/patrickmn/go-cache"
	phuslu "github.com/phuslu/lru"
	"github.com/zeebo/xxh3"

	"github.com/stormproof/stormproof/internal/testkit/must"
	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/cachetest"
)

const fixedTTL = 10 * time.Second

var (
	hasFixedTTL   = cachetest.FixedTTL(fixedTTL)
	positiveTTLs  = cachetest.MinTTL(1)
	keepsTTL      = cachetest.KeepsTTL()
	ownOrder      = []string{"lru-order"}
	noCountedSize = []string{"capacity", "lru-order"}                      // it evicts in the background, by bytes, or never
	valuesOnly    = []string{"capacity", "lru-order", "retains", "atomic"} // any of its writes may be lost

	gcacheLostWrite = fault{name: "gcache-lost-write", clauses: []string{"expiry"}, direct: gcacheLosesWrite}
)

var caches = []library{
	{"expirable-cache", "github.com/go-pkgz/expirable-cache/v3", cache(newPkgz, positiveTTLs), nil, nil},
	{"freecache", "github.com/coocood/freecache", cache(newFreeCache, cachetest.CoarseTTL(time.Second)), noCountedSize, []fault{
		{name: "freecache-overflow", only: "v1.2.7", clauses: []string{"expiry"}, direct: freecacheOverflows},
	}},
	{"freelru", "github.com/elastic/go-freelru", cache(newFreeLRU, cachetest.CoarseTTL(time.Millisecond)), nil, nil},
	{"gcache-lru", "github.com/bluele/gcache", cache(newGCache(gcache.TYPE_LRU), positiveTTLs, keepsTTL), nil, []fault{gcacheLostWrite}},
	{"gcache-simple", "github.com/bluele/gcache", cache(newGCache(gcache.TYPE_SIMPLE), positiveTTLs, keepsTTL), ownOrder, []fault{
		gcacheLostWrite, {name: "gcache-overfull", clauses: []string{"capacity"}, direct: gcacheOverfills},
	}},
	{"go-cache", "github.com/patrickmn/go-cache", cache(newGoCache, positiveTTLs), noCountedSize, nil},
	{"goburrow", "github.com/goburrow/cache", cache(newBurrow, hasFixedTTL), []string{"capacity", "lru-order", "atomic"}, []fault{
		{name: "goburrow-lost-write", clauses: []string{"retains", "expiry"}, race: true, direct: burrowLosesWrite},
		{name: "goburrow-stale-write", clauses: []string{"last-write"}, race: true, direct: burrowUndoesWrite},
	}},
	// Where a set may be dropped, the lost writes do not hide the lost delete.
	{"goburrow-lossy", "github.com/goburrow/cache", cache(newBurrow, hasFixedTTL, cachetest.DropsWrites()), valuesOnly, []fault{
		{name: "goburrow-lost-delete", clauses: []string{"last-write"}, race: true, direct: burrowLosesDelete},
	}},
	{"golang-lru", "github.com/hashicorp/golang-lru/v2", cache(newLRU, hasFixedTTL), nil, []fault{
		{name: "golang-lru-empty-hit", only: "v2.0.6", clauses: []string{"last-write", "expiry", "atomic"}, direct: lruHitsOnExpired},
	}},
	{"otter-creating", "github.com/maypok86/otter/v2", cache(newOtter(otter.ExpiryCreating), hasFixedTTL, keepsTTL), noCountedSize, []fault{
		{name: "otter-lost-write", only: "v2.2.1", clauses: []string{"expiry", "atomic"}, direct: otterLosesWrite},
	}},
	{"otter-settling", "github.com/maypok86/otter/v2", cache(newSettlingOtter), ownOrder, []fault{
		{name: "otter-overfull", only: "v2.2.1 v2.3.0", clauses: []string{"settle"}, direct: otterOverfills},
	}},
	{"otter-writing", "github.com/maypok86/otter/v2", cache(newOtter(otter.ExpiryWriting), hasFixedTTL), noCountedSize, nil},
	{"phuslu", "github.com/phuslu/lru", cache(newPhuslu), nil, nil},
	{"ristretto", "github.com/dgraph-io/ristretto/v2", cache(newRistretto, positiveTTLs), ownOrder, []fault{
		{name: "ristretto-swept-write", clauses: []string{"expiry"}, race: true, direct: ristrettoSweepsFreshWrite},
		{name: "ristretto-set-in-delete", clauses: []string{"atomic"}, race: true, unpromised: true, direct: ristrettoDropsSetDuringDelete},
	}},
	{"ristretto-buffered", "github.com/dgraph-io/ristretto/v2", cache(newBufferedRistretto, cachetest.DropsWrites()), valuesOnly, []fault{
		{name: "ristretto-deleted-hit", clauses: []string{"last-write"}, race: true, direct: ristrettoHitsAfterDelete},
	}},
	{"theine", "github.com/Yiling-J/theine-go", cache(newTheine, positiveTTLs, keepsTTL), noCountedSize, []fault{
		{name: "theine-lost-write", clauses: []string{"expiry"}, direct: theineLosesWrite},
		{name: "theine-needless-eviction", clauses: []string{"atomic"}, race: true, unpromised: true, direct: theineEvictsWithRoom},
	}},
	{"ttlcache", "github.com/jellydator/ttlcache/v3", cache(newTTLCache, positiveTTLs, cachetest.SlidingTTL()), nil, []fault{
		{name: "ttlcache-overfull", only: "v3.1.0", clauses: []string{"capacity", "expiry", "retains", "lru-order", "atomic"}, direct: ttlcacheOverfills},
	}},
}

func cache[C cachetest.Cache](newCache func(int) C, described ...props.Option) check {
	return func(t *testing.T, options ...props.Option) props.Report {
		if !*full {
			options = append(options, props.Waive("atomic"))
		}
		return cachetest.Check(t, newCache, append(options, described...)...)
	}
}

type lruCache struct{ *expirable.LRU[string, string] }

func newLRU(capacity int) lruCache {
	return lruCache{expirable.NewLRU[string, string](capacity, nil, fixedTTL)}
}
func (c lruCache) Set(key, value string) { c.Add(key, value) }
func (c lruCache) Delete(key string)     { c.Remove(key) }

type freeLRU struct {
	*freelru.SyncedLRU[string, string]
}

func newFreeLRU(capacity int) freeLRU {
	return freeLRU{must.Get(freelru.NewSynced[string, string](uint32(capacity), func(key string) uint32 { return uint32(xxh3.HashString(key)) }))}
}
func (c freeLRU) Set(key, value string)                           { c.Add(key, value) }
func (c freeLRU) SetWithTTL(key, value string, ttl time.Duration) { c.AddWithLifetime(key, value, ttl) }
func (c freeLRU) Delete(key string)                               { c.Remove(key) }

// Its TTL cache has one clock for the process, which fake time cannot drive.
type phusluCache struct {
	*phuslu.LRUCache[string, string]
}

func newPhuslu(capacity int) phusluCache {
	return phusluCache{phuslu.NewLRUCache(capacity, phuslu.WithShards[string, string](1))}
}
func (c phusluCache) Set(key, value string) { c.LRUCache.Set(key, value) }
func (c phusluCache) Delete(key string)     { c.LRUCache.Delete(key) }

type otterCache struct{ *otter.Cache[string, string] }

func newOtter(expiry func(time.Duration) otter.ExpiryCalculator[string, string]) func(int) otterCache {
	return func(capacity int) otterCache {
		return otterCache{otter.Must(&otter.Options[string, string]{MaximumSize: capacity, ExpiryCalculator: expiry(fixedTTL)})}
	}
}
func (c otterCache) Get(key string) (string, bool) { return c.GetIfPresent(key) }
func (c otterCache) Set(key, value string)         { c.Cache.Set(key, value) }
func (c otterCache) Delete(key string)             { c.Invalidate(key) }

// With Settle, it need not waive its capacity.
type settlingOtter struct{ otterCache }

func newSettlingOtter(capacity int) settlingOtter {
	return settlingOtter{otterCache{otter.Must(&otter.Options[string, string]{MaximumSize: capacity})}}
}
func (c settlingOtter) Settle()  { c.CleanUp() }
func (c settlingOtter) Len() int { return c.EstimatedSize() }

type theineCache struct{ *theine.Cache[string, string] }

func newTheine(capacity int) theineCache {
	return theineCache{must.Get(theine.NewBuilder[string, string](int64(capacity)).Build())}
}
func (c theineCache) Set(key, value string) { c.Cache.Set(key, value, 1) }
func (c theineCache) SetWithTTL(key, value string, ttl time.Duration) {
	c.Cache.SetWithTTL(key, value, 1, ttl)
}

// Its writes are buffered, and Wait is its way to make them visible.
type ristrettoCache struct {
	*ristretto.Cache[string, string]
}

func newRistretto(capacity int) ristrettoCache {
	return ristrettoCache{must.Get(ristretto.NewCache(&ristretto.Config[string, string]{
		NumCounters: 10 * int64(capacity), MaxCost: int64(capacity), BufferItems: 64, IgnoreInternalCost: true,
	}))}
}
func (c ristrettoCache) Set(key, value string) { c.SetWithTTL(key, value, 0) }
func (c ristrettoCache) Delete(key string)     { c.Del(key); c.Wait() }
func (c ristrettoCache) SetWithTTL(key, value string, ttl time.Duration) {
	c.Cache.SetWithTTL(key, value, 1, ttl)
	c.Wait()
}

// Without a Wait after each write, it is as services use it.
type bufferedRistretto struct {
	cache *ristretto.Cache[string, string]
}

func newBufferedRistretto(capacity int) bufferedRistretto {
	return bufferedRistretto{newRistretto(capacity).Cache}
}
func (c bufferedRistretto) Get(key string) (string, bool) { return c.cache.Get(key) }
func (c bufferedRistretto) Set(key, value string)         { c.cache.Set(key, value, 1) }
func (c bufferedRistretto) Delete(key string)             { c.cache.Del(key) }
func (c bufferedRistretto) Close()                        { c.cache.Close() }

// Its Get returns an item that a later Set changes in place. The lock makes one call of the get and the item's Value.
type ttlCache struct {
	*ttlcache.Cache[string, string]
	reading *sync.RWMutex
}

func newTTLCache(capacity int) ttlCache {
	return ttlCache{ttlcache.New(ttlcache.WithCapacity[string, string](uint64(capacity))), new(sync.RWMutex)}
}
func (c ttlCache) Set(key, value string) { c.SetWithTTL(key, value, ttlcache.NoTTL) }
func (c ttlCache) SetWithTTL(key, value string, ttl time.Duration) {
	c.reading.Lock()
	defer c.reading.Unlock()
	c.Cache.Set(key, value, ttl)
}
func (c ttlCache) Get(key string) (string, bool) {
	c.reading.RLock()
	defer c.reading.RUnlock()
	if item := c.Cache.Get(key); item != nil {
		return item.Value(), true
	}
	return "", false
}

func text(value any, found bool) (string, bool) {
	s, _ := value.(string)
	return s, found
}

type goCache struct{ *gocache.Cache }

func newGoCache(int) goCache                                      { return goCache{gocache.New(gocache.NoExpiration, 0)} }
func (c goCache) Get(key string) (string, bool)                   { return text(c.Cache.Get(key)) }
func (c goCache) Set(key, value string)                           { c.SetDefault(key, value) }
func (c goCache) SetWithTTL(key, value string, ttl time.Duration) { c.Cache.Set(key, value, ttl) }

type gCache struct{ gcache.Cache }

func newGCache(policy string) func(int) gCache {
	return func(capacity int) gCache { return gCache{gcache.New(capacity).EvictType(policy).Build()} }
}
func (c gCache) Set(key, value string) { must.Do(c.Cache.Set(key, value)) }
func (c gCache) SetWithTTL(key, value string, ttl time.Duration) {
	must.Do(c.SetWithExpire(key, value, ttl))
}
func (c gCache) Delete(key string) { c.Remove(key) }
func (c gCache) Len() int          { return c.Cache.Len(false) }
func (c gCache) Get(key string) (string, bool) {
	value, err := c.Cache.Get(key)
	return text(value, err == nil)
}

type burrowCache struct{ goburrow.Cache }

func newBurrow(capacity int) burrowCache {
	return burrowCache{goburrow.New(goburrow.WithMaximumSize(capacity), goburrow.WithExpireAfterWrite(fixedTTL))}
}
func (c burrowCache) Get(key string) (string, bool) { return text(c.GetIfPresent(key)) }
func (c burrowCache) Set(key, value string)         { c.Put(key, value) }
func (c burrowCache) Delete(key string)             { c.Invalidate(key) }

type pkgzCache struct{ pkgz.Cache[string, string] }

func newPkgz(capacity int) pkgzCache {
	return pkgzCache{pkgz.NewCache[string, string]().WithLRU().WithMaxKeys(capacity)}
}
func (c pkgzCache) Set(key, value string)                           { c.Add(key, value) }
func (c pkgzCache) SetWithTTL(key, value string, ttl time.Duration) { c.Cache.Set(key, value, ttl) }
func (c pkgzCache) Delete(key string)                               { c.Remove(key) }

// Its size is in bytes, and the least that it takes holds every case.
type freeCache struct{ *freecache.Cache }

func newFreeCache(int) freeCache          { return freeCache{freecache.NewCache(0)} }
func (c freeCache) Set(key, value string) { c.SetWithTTL(key, value, 0) }
func (c freeCache) Delete(key string)     { c.Del([]byte(key)) }
func (c freeCache) SetWithTTL(key, value string, ttl time.Duration) {
	must.Do(c.Cache.Set([]byte(key), []byte(value), int(ttl/time.Second)))
}
func (c freeCache) Get(key string) (string, bool) {
	value, err := c.Cache.Get([]byte(key))
	return string(value), err == nil
}
