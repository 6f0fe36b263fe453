package faults

import (
	"container/list"
	"context"
	"slices"
	"sync"
	"time"
)

var bufferedFaults = []Fault{
	{"settle-keeps-expired", "leaves expired entries to its janitor even in a Settle", []string{"settle"}},
	{"drops-events", "drops the news of a write when its buffer is full, and so never evicts that entry", []string{"settle", "on-remove"}},
	{"update-loses-node", "gives an updated entry the place of the one before it, even if that has none yet", []string{"settle"}},
	{"evicts-by-key", "evicts whichever entry its victim's key has by then", []string{"settle", "on-remove"}},
	{"waiter-cancels-load", "cancels a shared load as soon as any of its callers gives up", []string{"load-cancel"}},
}

var bufferedRaces = []Fault{
	{"tells-policy-later", "changes its map under one lock, and queues the news of that under a second", []string{"settle", "atomic", "on-remove"}},
	{"hits-before-joining", "looks for the key under one lock, and for its load under a second", []string{"load-once", "write-wins"}},
}

// A BufferedCache writes to its map at once, and queues the news for its policy of eviction, which catches up in
// batches or in a Settle. A loader runs on a goroutine of its own, for as long as any caller wants it. The callback
// runs under the policy's lock, and not for replaced values.
type BufferedCache struct {
	fault    string
	capacity int
	stop     chan struct{}

	mu      sync.Mutex
	entries map[string]*bufferedEntry
	loads   map[string]*detachedLoad
	news    []policyNews

	policy   sync.Mutex // is taken before mu
	order    list.List  // of *bufferedEntry, the most recently used first
	timed    map[*bufferedEntry]bool
	callback func(key, value string)
}

type bufferedEntry struct {
	loadedItem
	place *list.Element // in the policy's order
	fresh bool          // It was replaced before the policy had heard of it.
}

// policyNews says that one entry has gone, or that another has come or been used, or both.
type policyNews struct {
	gone, current *bufferedEntry
	used          bool
}

type detachedLoad struct {
	sharedLoad
	callers int
	cancel  context.CancelFunc
}

// Buffered returns the constructor of a [BufferedCache].
func Buffered(fault string) func(capacity int) *BufferedCache {
	return func(capacity int) *BufferedCache {
		c := &BufferedCache{
			fault: fault, capacity: capacity, stop: make(chan struct{}), entries: map[string]*bufferedEntry{}, loads: map[string]*detachedLoad{},
			timed: map[*bufferedEntry]bool{},
		}
		go everyRound(c.stop, func() { c.catchUp(true) })
		return c
	}
}

// Close stops the janitor.
func (c *BufferedCache) Close() { close(c.stop) }

// OnRemove implements cachetest.Notifier.
func (c *BufferedCache) OnRemove(callback func(key, value string)) {
	c.policy.Lock()
	defer c.policy.Unlock()
	c.callback = callback
}

// Settle implements cachetest.Settler.
func (c *BufferedCache) Settle() { c.catchUp(c.fault != "settle-keeps-expired") }

const newsPerBatch = 64

func (c *BufferedCache) tell(news policyNews) {
	if c.fault == "tells-policy-later" {
		relock(&c.mu)
	}
	if len(c.news) < newsPerBatch || c.fault != "drops-events" {
		c.news = append(c.news, news)
	}
}

// unlock has its caller help out if the policy has fallen behind.
func (c *BufferedCache) unlock() {
	behind := len(c.news) > newsPerBatch
	if c.mu.Unlock(); behind {
		c.catchUp(false)
	}
}

func (c *BufferedCache) catchUp(sweep bool) {
	c.policy.Lock()
	defer c.policy.Unlock()
	c.mu.Lock()
	batch := c.news
	c.news = nil
	c.mu.Unlock()
	for _, news := range batch {
		c.apply(news)
		for c.order.Len() > c.capacity {
			c.evict(c.order.Back().Value.(*bufferedEntry))
		}
	}
	for e := range c.timed {
		if sweep && e.expired() {
			c.evict(e)
		}
	}
}

func (c *BufferedCache) apply(news policyNews) {
	switch e := news.current; {
	case news.used:
		if e.place != nil {
			c.order.MoveToFront(e.place)
		}
		return
	case e == nil:
		c.report(news.gone)
	case news.gone != nil && news.gone.fresh && c.fault == "update-loses-node":
	default:
		if e.place = c.order.PushFront(e); e.ttl < noTTL {
			c.timed[e] = true
		}
	}
	if news.gone != nil {
		c.forget(news.gone)
	}
}

func (c *BufferedCache) forget(e *bufferedEntry) {
	if e.place != nil {
		c.order.Remove(e.place)
	}
	e.place = nil
	delete(c.timed, e)
}

func (c *BufferedCache) report(e *bufferedEntry) {
	if c.callback != nil {
		c.callback(e.key, e.value)
	}
}

func (c *BufferedCache) evict(e *bufferedEntry) {
	c.forget(e)
	c.mu.Lock()
	current := c.entries[e.key] == e || c.fault == "evicts-by-key"
	if current {
		delete(c.entries, e.key)
	}
	if c.mu.Unlock(); current {
		c.report(e)
	}
}

func (c *BufferedCache) find(key string) (string, bool) {
	e := c.entries[key]
	if e == nil || e.expired() {
		return "", false
	}
	c.news = append(c.news, policyNews{current: e, used: true})
	return e.value, true
}

// write stores an entry, or deletes the key if that is nil.
func (c *BufferedCache) write(key string, e *bufferedEntry) {
	delete(c.loads, key)
	old := c.entries[key]
	if delete(c.entries, key); e != nil {
		c.entries[key] = e
	}
	if old != nil {
		old.fresh = slices.ContainsFunc(c.news, func(news policyNews) bool { return news.current == old && !news.used })
	}
	if old != nil || e != nil {
		c.tell(policyNews{gone: old, current: e})
	}
}

// Get implements cachetest.Cache.
func (c *BufferedCache) Get(key string) (string, bool) {
	c.mu.Lock()
	defer c.unlock()
	return c.find(key)
}

// Set implements cachetest.Cache.
func (c *BufferedCache) Set(key, value string) { c.SetWithTTL(key, value, noTTL) }

// SetWithTTL implements cachetest.Expirer.
func (c *BufferedCache) SetWithTTL(key, value string, ttl time.Duration) {
	c.mu.Lock()
	defer c.unlock()
	c.write(key, &bufferedEntry{loadedItem: loadedItem{key, value, time.Now(), ttl}})
}

// Delete implements cachetest.Cache.
func (c *BufferedCache) Delete(key string) {
	c.mu.Lock()
	defer c.unlock()
	c.write(key, nil)
}

// Len implements cachetest.Counter.
func (c *BufferedCache) Len() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.entries)
}

// GetOrLoad implements cachetest.Loader.
func (c *BufferedCache) GetOrLoad(ctx context.Context, key string, load func(context.Context, string) (string, error)) (string, error) {
	c.mu.Lock()
	if value, found := c.find(key); found {
		c.unlock()
		return value, nil
	}
	if c.fault == "hits-before-joining" {
		relock(&c.mu)
	}
	l := c.loads[key]
	if l == nil {
		shared, cancel := context.WithCancel(context.WithoutCancel(ctx))
		l = &detachedLoad{done: make(chan struct{}), cancel: cancel}
		c.loads[key] = l
		go c.run(shared, key, l, load)
	}
	l.callers++
	c.unlock()
	select {
	case <-l.done:
		return l.value, l.err
	case <-ctx.Done():
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if l.callers--; l.callers == 0 || c.fault == "waiter-cancels-load" {
		if l.cancel(); c.loads[key] == l {
			delete(c.loads, key)
		}
	}
	return "", ctx.Err()
}

func (c *BufferedCache) run(ctx context.Context, key string, l *detachedLoad, load func(context.Context, string) (string, error)) {
	defer close(l.done)
	defer l.cancel()
	l.value, l.err = load(ctx, key)
	c.mu.Lock()
	defer c.unlock()
	if c.loads[key] != l {
		return
	}
	if delete(c.loads, key); l.err == nil {
		c.write(key, &bufferedEntry{loadedItem: loadedItem{key, l.value, time.Now(), noTTL}})
	}
}
