package cache_test

import (
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/stormproof/stormproof/impl/cache"
)

// The comparison with other libraries is in experiments/peers.

// BenchmarkSlowestCall times every call on a cache of a million entries. The collector is off, so
// that what is left is the cache's own work and the machine's noise. To tell those apart, each round
// makes the same calls, and "worst" is the least of the rounds' slowest calls.
func BenchmarkSlowestCall(b *testing.B) {
	for _, policy := range []cache.Policy{cache.LRU, cache.SIEVE} {
		b.Run(policy.String(), func(b *testing.B) { timeEachCall(b, policy) })
	}
}

func timeEachCall(b *testing.B, policy cache.Policy) {
	const capacity = 1_000_000
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	worst, tail := map[string][]time.Duration{}, map[string][]time.Duration{}
	for range 5 * b.N {
		runtime.GC()
		c, _ := cache.New[int, int](cache.Options{Capacity: capacity, Policy: policy, SweepEvery: 100 * time.Millisecond})
		phase := func(name string, calls int, call func(i int)) {
			times := make([]time.Duration, calls)
			for i := range times {
				start := time.Now()
				call(i)
				times[i] = time.Since(start)
			}
			slices.Sort(times)
			worst[name], tail[name] = append(worst[name], times[calls-1]), append(tail[name], times[calls-1-calls/10_000])
		}
		phase("filling", capacity, func(i int) { c.Set(i, i) })
		for _, key := range rand.Perm(capacity) {
			c.Get(key)
		}
		phase("evicting-after-all-were-hit", 1000, func(i int) { c.Set(-1-i, i) })
		random := rand.New(rand.NewPCG(1, 1))
		phase("evicting-and-expiring", 3*capacity, func(i int) {
			key := random.IntN(3 * capacity)
			if _, found := c.Get(key); !found && i%4 == 0 {
				c.SetWithTTL(key, i, 50*time.Millisecond)
			} else if !found {
				c.Set(key, i)
			}
		})
		if stats := c.Stats(); stats.Evictions < capacity/2 || stats.Expirations == 0 {
			b.Fatalf("too little happened: %+v", stats)
		}
		c.Close()
	}
	for name := range worst {
		b.ReportMetric(float64(slices.Min(worst[name]).Microseconds()), "worst-µs/"+name)
		b.ReportMetric(float64(slices.Min(tail[name]).Microseconds()), "p99.99-µs/"+name)
	}
}
