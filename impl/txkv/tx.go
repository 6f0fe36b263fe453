package txkv

import (
	"errors"
	"runtime"
	"sync/atomic"

	"github.com/stormproof/stormproof/impl/internal/release"
)

// A txState says whether a transaction is open and, if not, how it ended.
type txState uint8

const (
	open     txState = iota
	finished         // by Commit or Rollback
	aborted          // by a conflict
	badLevel         // it never began
)

var stateErrors = [...]error{
	finished: ErrDone, aborted: ErrConflict,
	badLevel: errors.New("txkv: the level is not one of the package's constants"),
}

func (s txState) err() error { return stateErrors[s] }

// A spinLock costs half as much as a mutex, which needs a second atomic instruction to find out whether anyone
// sleeps on it. It suits a transaction, since two goroutines seldom call one at once.
type spinLock struct{ held uint32 }

func (l *spinLock) Lock() {
	for !atomic.CompareAndSwapUint32(&l.held, 0, 1) {
		runtime.Gosched()
	}
}

func (l *spinLock) Unlock() { release.Uint32(&l.held, 0) }

// Tx is a transaction. It is kept small, as it is all that most transactions allocate.
type Tx[V any] struct {
	db    *DB[V]
	locks *lockSet[V] // nil once it has ended
	id    uint64      // 0 until it is asked for
	mu    spinLock
	level Level
	state txState
}

// ID returns the number by which [DB.Lookup] finds the transaction. No two have the same.
func (tx *Tx[V]) ID() uint64 {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if db := tx.db; tx.id == 0 {
		db.idMu.Lock()
		defer db.idMu.Unlock()
		db.lastID++
		tx.id = db.lastID
		if tx.state == open {
			db.byID[tx.id] = tx
		}
	}
	return tx.id
}

// Get returns the value of key.
func (tx *Tx[V]) Get(key string) (value V, found bool, err error) {
	tx.mu.Lock()
	v := tx.get(key)
	err = tx.state.err()
	tx.mu.Unlock()
	return v.value, v.present, err
}

// Put gives key a value.
func (tx *Tx[V]) Put(key string, value V) error { return tx.set(key, version[V]{value, true}) }

// Delete removes key. It is a write, and locks the key, even if that is absent.
func (tx *Tx[V]) Delete(key string) error { return tx.set(key, version[V]{}) }

func (tx *Tx[V]) set(key string, v version[V]) error {
	tx.mu.Lock()
	if tx.state == open && !tx.write(key, v) {
		tx.end(aborted)
	}
	err := tx.state.err()
	tx.mu.Unlock()
	return err
}

// Commit makes all of the writes visible at one instant, and frees the locks.
func (tx *Tx[V]) Commit() error {
	tx.mu.Lock()
	err := tx.state.err()
	if err == nil {
		release.Uint32(&tx.locks.committed, 1)
		tx.end(finished)
	}
	tx.mu.Unlock()
	return err
}

// Rollback undoes the writes and frees the locks. It does nothing to a transaction that has ended.
func (tx *Tx[V]) Rollback() { tx.rollback() }

func (tx *Tx[V]) rollback() txState {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.state == open {
		tx.end(finished)
	}
	return tx.state
}

// The functions below need tx.mu.

func (tx *Tx[V]) get(key string) (none version[V]) {
	if tx.state != open {
		return none
	}
	if l := tx.locks.find(key); l != nil {
		return l.version()
	}
	x := &tx.db.index
	if tx.level < RepeatableRead {
		if r := x.find(x.hasher.Of(key), key); r != nil {
			return r.view(tx.level)
		}
		return none
	}
	r := x.acquire(key, reader)
	if r == nil {
		tx.end(aborted)
		return none
	}
	tx.locks.add(lock[V]{r, reader})
	return r.committed()
}

// write locks key exclusively and gives it a pending version. It reports false on a conflict.
func (tx *Tx[V]) write(key string, v version[V]) bool {
	var r *record[V]
	if l := tx.locks.find(key); l == nil {
		r = tx.db.index.acquire(key, exclusive)
		if r == nil {
			return false
		}
		tx.locks.add(lock[V]{r, exclusive})
	} else if r = l.record; r.lockAndLatch(l.mode) == granted {
		l.mode = exclusive
	} else {
		return false
	}
	r.writer, r.pendingValue, r.pendingPresent = tx.locks, v.value, v.present
	release.Uint64(&r.state, exclusive) // which lets go of the latch; nobody else can change the state meanwhile

	// A scan locks its range, and then looks for writers in the sorted index. A write enters the sorted index,
	// and then looks for range locks. So if the two race, at least one of them sees the other.
	if !r.inSortedIndex {
		tx.db.index.sorted.add(r)
		r.inSortedIndex = true
	}
	return !tx.db.ranges.cover(key, tx.locks)
}

// end frees the locks, and applies the writes if the transaction has committed.
func (tx *Tx[V]) end(how txState) {
	db, locks := tx.db, tx.locks
	commit := locks.hasCommitted()
	for _, l := range locks.held {
		var died bool
		if l.mode == exclusive {
			died = l.unlockExclusive(commit)
		} else {
			died = l.unlockShared()
		}
		if died {
			db.index.remove(l.record)
		}
	}
	if locks.hasRange {
		db.ranges.release(locks)
	}
	if tx.id != 0 {
		db.idMu.Lock()
		delete(db.byID, tx.id)
		db.idMu.Unlock()
	}
	tx.state, tx.locks = how, nil
	if locks.reset() {
		db.spare.Put(locks)
	}
}
