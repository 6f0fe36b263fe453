package cache_test

import (
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stormproof/stormproof/impl/cache"
)

// Once one key has missed during a Clear, no other may hit. The largest cache has the most shards, and so takes longest.
func TestClearLooksAtomic(t *testing.T) {
	const rounds, keys = 20, 2000
	for _, policy := range []cache.Policy{cache.LRU, cache.SIEVE} {
		c, _ := cache.New[int, int](cache.Options{Capacity: cache.MaxCapacity, Policy: policy})
		for range rounds {
			for key := range 2 * keys { // the second time marks it, so that SIEVE reads it without the lock
				c.Set(key%keys, key)
			}
			go c.Clear()
			for key, found := 0, true; found; key = (key + 1) % keys {
				_, found = c.Peek(key)
			}
			for key := range keys {
				if _, found := c.Peek(key); found {
					t.Fatalf("%v: %d hits after another key has missed", policy, key)
				}
			}
		}
	}
}

func TestClearLetsGoOfMemory(t *testing.T) {
	const entries = 200_000
	before, c := heap(), newCache[int, int](t, entries)
	for key := range entries {
		c.Set(key, key)
	}
	c.Clear()
	if grown := heap() - before; grown > 1<<20 {
		t.Errorf("%d entries hold %d bytes", c.Len(), grown)
	}
	runtime.KeepAlive(c)
}

func TestClearDuringASweep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const entries = 20_000
		c, _ := cache.New[int, int](cache.Options{Capacity: entries, SweepEvery: time.Second})
		for key := range entries {
			c.SetWithTTL(key, 0, time.Second)
		}
		time.Sleep(time.Second + time.Microsecond)
		if left := c.Len(); left == 0 || left == entries {
			t.Fatalf("with %d entries left, no sweep is under way", left)
		}
		c.Clear()
		c.SetWithTTL(1, 0, time.Second)
		c.Set(2, 0)
		time.Sleep(time.Minute)
		if _, kept := c.Peek(2); !kept || c.Len() != 1 {
			t.Errorf("Len is %d, and the entry without a deadline was kept: %t", c.Len(), kept)
		}
	})
}
