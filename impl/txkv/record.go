package txkv

import (
	"runtime"
	"sync/atomic"

	"github.com/stormproof/stormproof/impl/internal/release"
	"github.com/stormproof/stormproof/impl/internal/table"
)

// How the store locks
//
// Each key has a record, and the record's lock is one atomic word, so transactions on different keys
// share nothing:
//
//	bits 63-3: number of shared locks    bit 2: dead    bit 1: exclusive    bit 0: latched
//
// A lock lasts until its transaction ends, and nobody waits for one: whoever meets a conflicting lock aborts.
// The latch is a spin lock that lasts a few instructions. A writer holds it to change the record's fields, and
// so does a reader at a level that takes no locks, to read them.
//
// A write leaves the committed value alone, and puts a pending value beside it. A commit sets one flag in the
// transaction's lock set, and only then updates the records, one by one. For example, T moves 1 from a to b:
//
//	T                    a: value, pending   b: value, pending   a read-committed reader sees
//	Put(a, 4)            5, 4                0                   a=5  b=0
//	Put(b, 1)            5, 4                0, 1                a=5  b=0
//	sets its flag        5, 4                0, 1                a=4  b=1
//	unlocks a            4                   0, 1                a=4  b=1
//	unlocks b            4                   1                   a=4  b=1
//
// A key that is absent gets a record for as long as it is locked. Whoever frees its last lock marks it dead and
// removes it. A serializable scan locks no records, but its range: see ranges.go.
const (
	latched = 1 << iota
	exclusive
	dead   // the record is being removed, so the key must be looked up again
	reader // one shared lock
)

type version[V any] struct {
	value   V
	present bool
}

// A record is a key that is present or locked. With a value of one word it is one cache line.
type record[V any] struct {
	key                     string // first, as the table requires
	state                   atomic.Uint64
	value, pendingValue     V
	writer                  *lockSet[V] // the lock set of the transaction with the exclusive lock
	place                   table.Place
	present, pendingPresent bool
	inSortedIndex           bool // it has been locked for writing, so scans must see it
}

func (r *record[V]) committed() version[V] { return version[V]{r.value, r.present} }
func (r *record[V]) pending() version[V]   { return version[V]{r.pendingValue, r.pendingPresent} }

// unlatched returns the state once nobody holds the latch.
func (r *record[V]) unlatched() uint64 {
	for {
		if state := r.state.Load(); state&latched == 0 {
			return state
		}
		runtime.Gosched()
	}
}

func (r *record[V]) latch() {
	for {
		if state := r.unlatched(); r.state.CompareAndSwap(state, state|latched) {
			return
		}
	}
}

// view is what another transaction sees without a lock. A commit takes effect at one instant, before its records
// are brought up to date one by one.
func (r *record[V]) view(level Level) version[V] {
	r.latch()
	v := r.committed()
	if w := r.writer; w != nil && (level == ReadUncommitted || w.hasCommitted()) {
		v = r.pending()
	}
	r.state.Add(^uint64(latched - 1)) // Adding ^(n-1) subtracts n.
	return v
}

type lockResult uint8

const (
	granted lockResult = iota
	conflicts
	gone // the record is dead
)

func (r *record[V]) lock(mode uint64) lockResult {
	if mode == reader {
		return r.lockShared()
	}
	return r.lockAndLatch(0)
}

func (r *record[V]) lockShared() lockResult {
	for {
		switch state := r.state.Load(); {
		case state&dead != 0:
			return gone
		case state&exclusive != 0:
			return conflicts
		case r.state.CompareAndSwap(state, state+reader):
			return granted
		}
	}
}

// lockAndLatch takes the exclusive lock, and the latch. own is the mode of the lock that the transaction
// holds already, or 0. Anything else in the state is another transaction's lock.
func (r *record[V]) lockAndLatch(own uint64) lockResult {
	for {
		switch state := r.unlatched(); {
		case state&dead != 0:
			return gone
		case state != own:
			return conflicts
		case r.state.CompareAndSwap(state, exclusive|latched):
			return granted
		}
	}
}

// unlockShared reports whether the record has died: it is absent, and that was its last lock.
func (r *record[V]) unlockShared() (died bool) {
	if r.present {
		r.state.Add(^uint64(reader - 1))
		return false
	}
	for {
		state := r.unlatched()
		next := state - reader
		if next == 0 {
			next = dead
		}
		if r.state.CompareAndSwap(state, next) {
			return next == dead
		}
	}
}

// unlockExclusive applies or discards the pending version, and reports whether the record has died.
func (r *record[V]) unlockExclusive(commit bool) (died bool) {
	r.latch()
	if commit {
		r.value, r.present = r.pendingValue, r.pendingPresent
	}
	r.writer, r.pendingValue = nil, *new(V)
	if r.present {
		release.Uint64(&r.state, 0)
		return false
	}
	release.Uint64(&r.state, dead)
	return true
}
