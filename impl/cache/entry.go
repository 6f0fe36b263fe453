package cache

import (
	"runtime"
	"sync/atomic"

	"github.com/stormproof/stormproof/impl/internal/release"
)

// An entry is changed in place. Under LRU that happens while readers are kept out. Under SIEVE they are not, and so
// its version makes a sequence lock: a writer makes that odd, changes the entry, and makes it even again. A reader
// copies what it needs, and throws the copy away unless the version was even and has stayed the same.
//
// That works only where [release.Plain] holds. Elsewhere SIEVE replaces the entry, whose version thus stays 0.
type entry[K comparable, V any] struct {
	key      K // first, as the table requires
	value    V
	deadline int64  // Only the holder of the cache's lock changes this,
	slotWord uint32 // or this, which is the entry's slot and SIEVE's visitedBit.
	version  uint32
}

const visitedBit = 1 << 31

func (e *entry[K, V]) slot() uint32  { return e.slotWord &^ visitedBit }
func (e *entry[K, V]) visited() bool { return atomic.LoadUint32(&e.slotWord)&visitedBit != 0 }
func (e *entry[K, V]) mark()         { release.Uint32(&e.slotWord, e.slotWord|visitedBit) }
func (e *entry[K, V]) unmark()       { release.Uint32(&e.slotWord, e.slot()) }

// unchanged reports whether what has been read of the entry since it had this version is whole.
func (e *entry[K, V]) unchanged(version uint32) bool {
	return atomic.LoadUint32(&e.version) == version&^1
}

func (e *entry[K, V]) tryLatch() bool {
	even := atomic.LoadUint32(&e.version) &^ 1
	return atomic.CompareAndSwapUint32(&e.version, even, even+1)
}

// latch needs the cache's lock. So it waits only for updateVisited, which holds a latch for one assignment.
func (e *entry[K, V]) latch() {
	for !e.tryLatch() {
		runtime.Gosched()
	}
}

func (e *entry[K, V]) unlatch() { release.Uint32(&e.version, e.version+1) }

// snapshot returns a whole copy. It needs the cache's lock, unless the entry has left the cache.
func (e *entry[K, V]) snapshot() entry[K, V] {
	version := atomic.LoadUint32(&e.version)
	copied := *e
	if !e.unchanged(version) {
		e.latch()
		copied = *e
		e.unlatch()
	}
	return copied
}
