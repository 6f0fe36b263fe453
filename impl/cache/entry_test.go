package cache_test

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stormproof/stormproof/impl/cache"
)

// A wide value spans many cache lines, and is whole if all its numbers are the same.
type wide [256]int

func wideOf(n int) (w wide) {
	for i := range w {
		w[i] = n
	}
	return w
}

func TestNobodySeesHalfOfAnUpdate(t *testing.T) {
	// A reader that sees many changes has run beside the writer. On one core it never will, so there is a limit.
	const changes, limit = 20_000, 500 * time.Millisecond
	values := []wide{wideOf(1), wideOf(2), wideOf(3)}
	for _, ttl := range []time.Duration{math.MaxInt64, time.Hour} { // Only the second kind of update takes the lock.
		c, _ := cache.New[int, wide](cache.Options{Capacity: 1, Policy: cache.SIEVE})
		c.Set(0, values[0])
		var stop atomic.Bool
		var writer sync.WaitGroup
		writer.Go(func() {
			for n := 0; !stop.Load(); n++ {
				c.SetWithTTL(0, values[n%len(values)], ttl)
			}
		})
		seen, last, torn := 0, 0, 0
		check := func(w wide) {
			if !slices.Contains(values, w) {
				torn++
			} else if w[0] != last {
				seen, last = seen+1, w[0]
			}
		}
		for began := time.Now(); seen < changes && time.Since(began) < limit; {
			w, _ := c.Get(0)
			check(w)
			for _, w := range c.All() {
				check(w)
			}
		}
		stop.Store(true)
		writer.Wait()
		if torn > 0 {
			t.Errorf("ttl %v: %d reads saw parts of two values", ttl, torn)
		}
	}
}

func TestCallbackThatComesLateHearsOfEveryLaterUpdate(t *testing.T) {
	c, _ := cache.New[int, int](cache.Options{Capacity: 1, Policy: cache.SIEVE})
	var replaced []int
	for n := range 6 {
		if n == 3 {
			c.OnEvict(func(_, value int, _ cache.Cause) { replaced = append(replaced, value) })
		}
		c.Set(0, n)
	}
	if want := []int{2, 3, 4}; !slices.Equal(replaced, want) {
		t.Errorf("replaced %v, want %v", replaced, want)
	}
}

func TestSetTakesTheDeadlineFromAVisitedEntry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, _ := cache.New[int, int](cache.Options{Capacity: 1, Policy: cache.SIEVE})
		defer c.Close()
		c.SetWithTTL(0, 1, time.Second)
		c.Get(0)
		c.Set(0, 2)
		time.Sleep(time.Hour)
		if value, found := c.Get(0); value != 2 || !found {
			t.Errorf("got %d, %t", value, found)
		}
	})
}
