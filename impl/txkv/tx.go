package txkv

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Tx is a transaction.
type Tx[V any] struct {
	db        *DB[V]
	id        uint64
	level     Level
	scanned   bool // it holds a range lock
	committed atomic.Bool

	mu    sync.Mutex
	err   error // what every call now returns
	locks lockSet[V]
}

// ID returns the number by which [DB.Lookup] finds the transaction. No two have the same.
func (tx *Tx[V]) ID() uint64 { return tx.id }

// Get returns the value of key.
func (tx *Tx[V]) Get(key string) (value V, found bool, err error) {
	tx.mu.Lock()
	v, err := tx.get(key)
	tx.mu.Unlock()
	return v.value, v.present, err
}

// Put gives key a value.
func (tx *Tx[V]) Put(key string, value V) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	return tx.write(key, version[V]{value, true})
}

// Delete removes key. It is a write, and locks the key, even if that is absent.
func (tx *Tx[V]) Delete(key string) error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	return tx.write(key, version[V]{})
}

// Commit makes all of the writes visible at one instant, and frees the locks.
func (tx *Tx[V]) Commit() error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.err != nil {
		return tx.err
	}
	tx.committed.Store(true)
	tx.end(ErrDone)
	return nil
}

// Rollback undoes the writes and frees the locks. It does nothing to a transaction that has ended.
func (tx *Tx[V]) Rollback() { _ = tx.rollback() }

// rollback returns how the transaction ended.
func (tx *Tx[V]) rollback() error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.err == nil {
		tx.end(ErrDone)
	}
	return tx.err
}

// The functions below need tx.mu.

func (tx *Tx[V]) get(key string) (none version[V], err error) {
	if tx.err != nil {
		return none, tx.err
	}
	if l := tx.locks.find(key); l != nil {
		return l.version(), nil
	}
	if tx.level < RepeatableRead {
		if r, found := tx.db.records.Load(key); found {
			return r.view(tx), nil
		}
		return none, nil
	}
	r := tx.db.acquire(key, (*record[V]).lockShared)
	if r == nil {
		return none, tx.abort()
	}
	tx.locks.add(lock[V]{r, reader})
	return r.committed, nil
}

func (tx *Tx[V]) write(key string, v version[V]) error {
	if tx.err != nil {
		return tx.err
	}
	var r *record[V]
	if l := tx.locks.find(key); l == nil {
		if r = tx.db.acquire(key, func(r *record[V]) outcome { return r.lockAndLatch(0) }); r != nil {
			tx.locks.add(lock[V]{r, exclusive})
		}
	} else if l.lockAndLatch(l.mode) == granted {
		r, l.mode = l.record, exclusive
	}
	if r == nil {
		return tx.abort()
	}
	r.writer, r.pending = tx, v
	r.unlatch()

	// A scan takes its range and then looks for writers; a write does the reverse. One sees the other.
	if !r.ordered {
		tx.db.orderMu.Lock()
		tx.db.order.Set(r.key, r)
		tx.db.orderMu.Unlock()
		r.ordered = true
	}
	if tx.db.ranges.cover(key, tx) {
		return tx.abort()
	}
	return nil
}

func (tx *Tx[V]) abort() error {
	tx.end(ErrConflict)
	return ErrConflict
}

func (tx *Tx[V]) end(err error) {
	commit := tx.committed.Load()
	for _, l := range tx.locks.held {
		if l.mode == exclusive && l.unlockExclusive(commit) || l.mode == reader && l.unlockShared() {
			tx.db.remove(l.record)
		}
	}
	if tx.scanned {
		tx.db.ranges.release(tx)
	}
	tx.db.open.remove(tx)
	tx.err, tx.locks = err, lockSet[V]{}
}

// acquire applies lock to the record of key, which it makes if need be. It returns nil on a conflict.
func (db *DB[V]) acquire(key string, lock func(*record[V]) outcome) *record[V] {
	for {
		r, found := db.records.Load(key)
		if !found {
			// It is locked before others can see it: only a holder ever removes a record.
			made := &record[V]{key: key}
			lock(made)
			if r, found = db.records.LoadOrStore(key, made); !found {
				return made
			}
		}
		switch lock(r) {
		case granted:
			return r
		case conflicts:
			return nil
		case gone:
			runtime.Gosched()
		}
	}
}

// remove takes a dead record out of the tree first, as its key can have no new one until it has left the map.
func (db *DB[V]) remove(r *record[V]) {
	if r.ordered {
		db.orderMu.Lock()
		db.order.Delete(r.key)
		db.orderMu.Unlock()
	}
	db.records.Delete(r.key)
}
