package cache_test

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/stormproof/stormproof/impl/cache"
)

// The properties against the oracle and the contract are in the props package.

func newCache[K comparable, V any](tb testing.TB, capacity int) *cache.Cache[K, V] {
	c, err := cache.New[K, V](cache.Options{Capacity: capacity})
	if err != nil {
		tb.Fatal(err)
	}
	return c
}

func TestBadOptionsNameTheField(t *testing.T) {
	for want, o := range map[string]cache.Options{
		"Capacity is 0": {}, "Capacity is 268435457": {Capacity: cache.MaxCapacity + 1}, "SweepEvery is -1ns": {Capacity: cache.MaxCapacity, SweepEvery: -1},
		"Policy is Policy(2)": {Capacity: 1, Policy: 2},
	} {
		if _, err := cache.New[int, int](o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}

func TestKeysCompareAsInAMap(t *testing.T) {
	c := newCache[float64, int](t, 3)
	c.Set(0, 1)
	if _, found := c.Get(math.Copysign(0, -1)); !found {
		t.Error("-0 is not 0")
	}
	for range 10 {
		c.Set(math.NaN(), 2)
	}
	if _, found := c.Get(math.NaN()); found || c.Len() != 3 {
		t.Errorf("NaN was found (%t), or was not evicted: Len is %d", found, c.Len())
	}
}

func TestGetAllocatesNothing(t *testing.T) {
	c := newCache[string, string](t, 10)
	defer c.Close()
	c.SetWithTTL("present", "value", time.Hour)
	if n := testing.AllocsPerRun(100, func() { c.Get("present"); c.Get("absent"); c.Peek("present") }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestRemovedValuesAreReleased(t *testing.T) {
	c := newCache[int, *[100]byte](t, 2)
	var values []weak.Pointer[[100]byte]
	for _, key := range []int{1, 1, 2, 3} { // replaced, evicted, deleted, kept
		value := new([100]byte)
		values = append(values, weak.Make(value))
		c.Set(key, value)
	}
	c.Delete(2)
	runtime.GC()
	for i, value := range values {
		if held := value.Value() != nil; held != (i == 3) {
			t.Errorf("value %d held: %t", i, held)
		}
	}
	runtime.KeepAlive(c)
}

func heap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestMemoryFollowsUse(t *testing.T) {
	before, c := heap(), newCache[int, int](t, cache.MaxCapacity)
	for _, entries := range []int{0, 1000, 300_000} {
		for key := range entries {
			c.Set(key, key)
		}
		if grown := heap() - before; grown > 4<<20+entries*300 {
			t.Errorf("%d entries hold %d bytes", entries, grown)
		}
	}
	runtime.KeepAlive(c)
}

// Slots come in pages of 4,096.
func TestEvictionIsExactAcrossPages(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, capacity := range []int{4095, 4096, 4097, 4096 + 9, 2 * 4096, 9*4096 + 65} {
		c := newCache[int, int](t, capacity)
		for key := range capacity {
			c.Set(key, 0)
		}
		for key := 0; key < capacity; key += 3 {
			c.Delete(key)
		}
		want := random.Perm(capacity)
		for _, key := range want {
			if _, found := c.Get(key); !found {
				c.Set(key, 0)
			}
		}
		var evicted []int
		c.OnEvict(func(key, _ int, _ cache.Cause) { evicted = append(evicted, key) })
		for key := capacity; key < 3*capacity; key++ {
			c.Set(key, 0)
			want = append(want, key)
		}
		if !slices.Equal(evicted, want[:2*capacity]) {
			t.Errorf("capacity %d: entries were not evicted in the order of their last use", capacity)
		}
	}
}

func TestSieveSparesWhatWasUsedAcrossPages(t *testing.T) {
	const capacity = 3*4096 + 2
	c, _ := cache.New[int, int](cache.Options{Capacity: capacity, Policy: cache.SIEVE})
	var evicted, unused []int
	c.OnEvict(func(key, _ int, _ cache.Cause) { evicted = append(evicted, key) })
	for key := range capacity {
		if c.Set(key, 0); key%3 == 0 {
			c.Get(key)
		} else {
			unused = append(unused, key)
		}
	}
	for key := range unused {
		c.Set(capacity+key, 0)
	}
	if !slices.Equal(evicted, unused) {
		t.Error("the unused entries were not evicted in the order in which they came")
	}
}

func TestStatsCountReadsOnProcessorsAddedLater(t *testing.T) {
	const threads, reads = 8, 5000
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	c, _ := cache.New[int, int](cache.Options{Capacity: 1, Policy: cache.SIEVE})
	c.Set(0, 0)
	runtime.GOMAXPROCS(threads)
	var readers sync.WaitGroup
	for range threads {
		readers.Go(func() {
			for i := range 3 * reads {
				c.Get(i % 3)
			}
		})
	}
	readers.Wait()
	if got := c.Stats(); got.Hits != threads*reads || got.Misses != 2*threads*reads {
		t.Errorf("%+v", got)
	}
}

// Readers must find each new page of slots, and each shard's first table, while the writer adds more.
func TestReadersFollowAGrowingCache(t *testing.T) {
	const entries = 40_000
	c := newCache[int, int](t, cache.MaxCapacity)
	var group sync.WaitGroup
	defer group.Wait()
	group.Go(func() {
		for key := range entries {
			c.Set(key, -key)
		}
	})
	for key := 0; key < entries; runtime.Gosched() {
		if value, found := c.Get(key); found && value != -key {
			t.Fatalf("%d has the value %d", key, value)
		} else if found {
			key++
		}
	}
}

func TestSweepOfAHugeCacheFollowsUse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, _ := cache.New[int, int](cache.Options{Capacity: cache.MaxCapacity, SweepEvery: time.Second})
		for key := range 100 {
			c.SetWithTTL(key, 0, time.Second)
		}
		time.Sleep(time.Second + time.Millisecond)
		if c.Len() != 0 {
			t.Errorf("%d entries are left", c.Len())
		}
	})
}

func TestEvictionLeavesNothingBehind(t *testing.T) {
	before, c := heap(), newCache[int, int](t, 10)
	for key := range 200_000 {
		c.Set(key, key)
	}
	if grown := heap() - before; grown > 1<<20 {
		t.Errorf("%d entries hold %d bytes", c.Len(), grown)
	}
	runtime.KeepAlive(c)
}

func TestJanitor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const entries = 20_000
		c, _ := cache.New[int, int](cache.Options{Capacity: entries, SweepEvery: time.Minute})
		c.SetWithTTL(-1, 0, 1000*time.Hour)
		for key := range entries - 1 {
			c.SetWithTTL(key, 0, time.Duration(1+key%2*100)*time.Second)
		}
		expect := func(after time.Duration, want int) {
			t.Helper()
			synctest.Sleep(after)
			if c.Len() != want {
				t.Errorf("Len is %d, want %d", c.Len(), want)
			}
		}
		expect(time.Minute-1, entries)
		expect(time.Second, entries/2)
		expect(time.Minute, 1)
		expect(1000*time.Hour, 0)

		c.SetWithTTL(1, 0, 1)
		c.Close()
		c.SetWithTTL(2, 0, 1)
		expect(time.Hour, 2)
	})
}

func TestJanitorLetsTheCacheBeCollected(t *testing.T) {
	c := newCache[int, int](t, 1)
	func(c *cache.Cache[int, int]) { c.OnEvict(func(key, _ int, _ cache.Cause) { c.Delete(key) }) }(c)
	c.SetWithTTL(1, 1, time.Hour)
	dropped := weak.Make(c)
	runtime.GC()
	if dropped.Value() != nil {
		t.Error("the cache is still reachable")
	}
}

func TestCallbackMayCallTheCache(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCache[int, int](t, 2)
		c.OnEvict(func(key, _ int, cause cache.Cause) {
			if cause == cache.Expired {
				c.Set(key+1, c.Len())
				c.Close()
			}
		})
		c.SetWithTTL(1, 9, time.Second)
		time.Sleep(time.Minute)
		if value, found := c.Get(2); !found || value != 0 {
			t.Errorf("got %d, %t", value, found)
		}
	})
}

// Under load, across shards that grow, and with the janitor at work: a key in constant use is never
// lost, and each value leaves exactly once.
func TestBooksBalanceUnderLoad(t *testing.T) {
	for _, policy := range []cache.Policy{cache.LRU, cache.SIEVE} {
		t.Run(policy.String(), func(t *testing.T) { balanceBooks(t, policy) })
	}
}

func balanceBooks(t *testing.T, policy cache.Policy) {
	const capacity, writers, each, pinned = 20_000, 3, 60_000, -1
	c, _ := cache.New[int, int](cache.Options{Capacity: capacity, Policy: policy, SweepEvery: time.Millisecond})
	departures := make([]atomic.Int32, writers*each)
	c.OnEvict(func(key, value int, _ cache.Cause) {
		if key != pinned {
			departures[value].Add(1)
		}
	})
	c.Set(pinned, 0)
	var group sync.WaitGroup
	for writer := range writers {
		group.Go(func() {
			for value := writer * each; value < (writer+1)*each; value++ {
				switch key := value * 7919 % (2 * capacity); value % 8 {
				case 0:
					c.Delete(key + 1)
					fallthrough
				case 1:
					c.SetWithTTL(key, value, time.Millisecond)
				default:
					c.Set(key, value)
				}
				if _, found := c.Get(pinned); !found {
					t.Error("lost a key in constant use")
					return
				}
			}
		})
	}
	group.Wait()
	for key := range 2*capacity + 1 {
		c.Delete(key)
	}
	if stats := c.Stats(); c.Len() != 1 || stats.Hits != writers*each || stats.Misses != 0 {
		t.Errorf("Len is %d, and Stats %+v", c.Len(), stats)
	}
	for value := range departures {
		for waited := 0; departures[value].Load() == 0 && waited < 30_000; waited++ {
			time.Sleep(time.Millisecond) // the janitor may still be calling back
		}
		if n := departures[value].Load(); n != 1 {
			t.Fatalf("value %d left %d times", value, n)
		}
	}
}

func TestWriterIsNotStarvedByHits(t *testing.T) {
	for capacity := 1; capacity <= 3; capacity++ {
		c := newCache[int, int](t, capacity)
		var done atomic.Bool
		var readers sync.WaitGroup
		readers.Go(func() {
			for key := 0; !done.Load(); key++ {
				c.Get(key % (capacity + 1))
			}
		})
		for i := range 50_000 {
			c.Set(i%(capacity+1), i)
		}
		done.Store(true)
		readers.Wait()
		if c.Len() != capacity {
			t.Errorf("Len is %d, want %d", c.Len(), capacity)
		}
	}
}
