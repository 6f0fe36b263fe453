package cache

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/stormproof/stormproof/impl/internal/release"
)

// How reads share the cache under LRU
//
// A hit has to move its entry to the end of the list. It leaves that to the next writer, and only notes the slot in
// a log. The log is also a lock, which any number of readers hold at once:
//
//	a reader                                  a writer, who holds mu
//	1. takes the next ticket                  1. closes the log, so that it gives no more tickets
//	2. looks up its key                       2. waits until each ticket's line is written, and replays it
//	3. writes the line of its ticket          3. changes the cache, which it now has to itself
//	                                          4. empties the log and opens it
//
// So every read takes effect in the order of the tickets, between two writes. It costs one atomic instruction,
// where a mutex costs two. And since no reader is under way during a write, that can change an entry in place.
// A reader who finds the log closed waits for mu, and one who finds it full replays it as a writer would.

// logLines is large enough that few reads replay the log, and small enough that doing so takes about a microsecond.
const logLines = 256

type readLog struct {
	sleeper atomic.Pointer[chan struct{}] // wakes a writer who has tired of waiting for a line
	_       [cacheLine]byte
	// tickets counts those asked for since the log was opened. From logLines on they are void, and so need not be
	// remembered: closing sets it to that number, and opening to zero.
	tickets atomic.Uint64
	_       [cacheLine]byte
	lines   [logLines]uint32
}

// What a line of the log says.
const (
	unwritten = iota
	peeked
	missed
	hitSlotZero // and so on for the other slots
)

// readLRU is Get or Peek.
func (c *Cache[K, V]) readLRU(key K, use bool) (value V, found bool) {
	h := c.hasher.Of(key)
	ticket := c.log.tickets.Add(1) - 1
	if ticket >= logLines {
		ticket = c.awaitTicket()
	}
	line := uint32(missed)
	if _, e := c.shards[c.shardOf(h.Position)].Load().Find(h, key); e != nil && !c.expired(e) {
		value, found, line = e.value, true, hitSlotZero+e.slot()
	}
	if !use {
		line = peeked
	}
	release.Uint32(&c.log.lines[ticket], line)
	if sleeper := c.log.sleeper.Load(); sleeper != nil {
		wake(*sleeper)
	}
	return value, found
}

// awaitTicket takes one while it holds mu, so that writers cannot keep a reader out for ever.
func (c *Cache[K, V]) awaitTicket() uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	if ticket := c.log.tickets.Add(1) - 1; ticket < logLines {
		return ticket
	}
	c.closeLog()
	release.Uint64(&c.log.tickets, 1)
	return 0
}

// lock is for a caller that changes entries, or needs their order.
func (c *Cache[K, V]) lock() {
	c.mu.Lock()
	if c.log != nil {
		c.closeLog()
	}
}

func (c *Cache[K, V]) unlock() {
	if c.log != nil {
		release.Uint64(&c.log.tickets, 0)
	}
	c.mu.Unlock()
}

func (c *Cache[K, V]) closeLog() {
	lines := c.log.lines[:min(c.log.tickets.Swap(logLines), logLines)]
	for i := range lines {
		line := atomic.LoadUint32(&lines[i])
		if line == unwritten {
			line = c.log.awaitLine(&lines[i])
		}
		release.Uint32(&lines[i], unwritten)
		if line >= hitSlotZero {
			c.stats.Hits++
			c.order.renew(line - hitSlotZero)
		} else if line == missed {
			c.stats.Misses++
		}
	}
}

// awaitLine waits for a reader who is under way. That takes nanoseconds, unless the reader has lost its core, and
// then spinning could keep it from getting that back.
func (l *readLog) awaitLine(line *uint32) uint32 {
	const rounds, loadsPerRound = 20, 250 // some microseconds in all
	for range rounds {
		for range loadsPerRound {
			if written := atomic.LoadUint32(line); written != unwritten {
				return written
			}
		}
		runtime.Gosched()
	}
	woken := make(chan struct{}, 1)
	l.sleeper.Store(&woken)
	defer l.sleeper.Store(nil)
	// A reader may look for a sleeper just before its line can be seen here, so the sleep must also end by itself.
	for pause := 50 * time.Microsecond; atomic.LoadUint32(line) == unwritten; pause = min(2*pause, time.Second) {
		select {
		case <-woken:
		case <-time.After(pause):
		}
	}
	return atomic.LoadUint32(line)
}

func wake(sleeper chan<- struct{}) {
	select {
	case sleeper <- struct{}{}:
	default:
	}
}
