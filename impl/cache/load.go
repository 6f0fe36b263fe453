package cache

import (
	"context"
	"errors"
	"time"
)

// A load is one call of a loader, which other callers wait for.
type load[V any] struct {
	done   chan struct{}
	value  V
	err    error
	shared bool // the waiters may use the result: the loader did not panic, nor fail because its own caller gave up
}

// GetOrLoad returns the value of key. On a miss it calls loader and sets the result, unless that is
// an error. Concurrent misses on one key share one call, and its error.
//
// A Set or Delete of the key, or a Clear, during the load wins: the loaded value goes to those already
// waiting, and is not stored. Each caller waits only as long as its own context lasts. The loader runs
// on the first caller's goroutine. The next takes over if it panics, or fails once that caller's context
// has ended, or fails with context.DeadlineExceeded while that context has a deadline.
func (c *Cache[K, V]) GetOrLoad(ctx context.Context, key K, loader func(context.Context, K) (V, error)) (V, error) {
	return c.GetOrLoadWithTTL(ctx, key, never, loader)
}

// GetOrLoadWithTTL is GetOrLoad for a value that expires ttl after it has been loaded.
func (c *Cache[K, V]) GetOrLoadWithTTL(
	ctx context.Context, key K, ttl time.Duration, loader func(context.Context, K) (V, error),
) (V, error) {
	for {
		value, found := c.Get(key)
		if found {
			return value, nil
		}
		if err := ctx.Err(); err != nil {
			return value, err
		}
		l, first := c.joinLoad(key)
		if first {
			defer c.finishLoad(key, ttl, l)
			l.value, l.err = loader(ctx, key)
			l.shared = l.err == nil || !failedForCaller(ctx, l.err)
			return l.value, l.err
		}
		if l == nil {
			continue
		}
		select {
		case <-ctx.Done():
			return value, ctx.Err()
		case <-l.done:
			if l.shared {
				return l.value, l.err
			}
		}
	}
}

// failedForCaller reports whether a loader's error may be due to its caller's context, and so says nothing of the key.
// A loader need not wait for the deadline to give up on it: backoff.Retry does so as soon as a delay would pass it.
func failedForCaller(ctx context.Context, err error) bool {
	deadline, hasDeadline := ctx.Deadline()
	return ctx.Err() != nil || hasDeadline && (errors.Is(err, context.DeadlineExceeded) || !time.Now().Before(deadline))
}

// joinLoad returns the key's load, which it starts if there is none, or nil if the key has just been set.
func (c *Cache[K, V]) joinLoad(key K) (l *load[V], first bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.live(c.hasher.Of(key), key) != nil {
		return nil, false
	}
	if l := c.loads[key]; l != nil {
		return l, false
	}
	if c.loads == nil {
		c.loads = map[K]*load[V]{}
	}
	l = &load[V]{done: make(chan struct{})}
	if same := key; same == key { // a NaN could never be deleted from the map
		c.loads[key] = l
	}
	c.stats.Loads++
	return l, true
}

func (c *Cache[K, V]) finishLoad(key K, ttl time.Duration, l *load[V]) {
	var gone departure[K, V]
	c.lock()
	if c.loads[key] == l {
		delete(c.loads, key)
		if l.shared && l.err == nil && ttl > 0 {
			c.store(c.hasher.Of(key), key, l.value, c.after(ttl), &gone)
		}
	}
	close(l.done)
	c.unlockAndNotify(&gone)
}

// supersedeLoad keeps a load that is under way from storing its value over a newer write. It needs the lock.
func (c *Cache[K, V]) supersedeLoad(key K) {
	if len(c.loads) > 0 {
		delete(c.loads, key)
	}
}
