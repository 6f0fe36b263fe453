package txkv

import (
	"runtime"
	"sync/atomic"
)

// A record's state is its lock. Changing it is all that a transaction needs from others.
const (
	// latched is held for a few instructions: to change the record's fields, or to read them without a lock.
	latched = 1 << iota
	exclusive
	dead   // removed from the store; look the key up again
	reader // and above: the number of shared locks
)

type version[V any] struct {
	value   V
	present bool
}

// A record is a key that is present or locked.
type record[V any] struct {
	state     atomic.Uint64
	key       string
	committed version[V]
	writer    *Tx[V] // who holds the exclusive lock
	pending   version[V]
	ordered   bool // it is in the tree
}

// unlatched returns the state once nobody holds the latch.
func (r *record[V]) unlatched() uint64 {
	for {
		if state := r.state.Load(); state&latched == 0 {
			return state
		}
		runtime.Gosched()
	}
}

func (r *record[V]) latch() (state uint64) {
	for {
		if state = r.unlatched(); r.state.CompareAndSwap(state, state|latched) {
			return state
		}
	}
}

func (r *record[V]) unlatch() { r.state.Add(^uint64(latched - 1)) }

// view is what tx sees without a lock. A commit takes effect at one instant, before its records
// are brought up to date one by one.
func (r *record[V]) view(tx *Tx[V]) version[V] {
	r.latch()
	v := r.committed
	if w := r.writer; w == tx || w != nil && (tx.level == ReadUncommitted || w.committed.Load()) {
		v = r.pending
	}
	r.unlatch()
	return v
}

type outcome uint8

const (
	granted outcome = iota
	conflicts
	gone
)

func (r *record[V]) lockShared() outcome {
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

// lockAndLatch takes the exclusive lock, for a transaction whose own part of the state is own.
func (r *record[V]) lockAndLatch(own uint64) outcome {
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
	if r.committed.present {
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

func (r *record[V]) unlockExclusive(commit bool) (died bool) {
	r.latch()
	if commit {
		r.committed = r.pending
	}
	r.writer, r.pending = nil, version[V]{}
	if r.committed.present {
		r.state.Store(0)
		return false
	}
	r.state.Store(dead)
	return true
}
