package txkv

import (
	"slices"
	"sync"
	"sync/atomic"
)

// An Item is a key with its value.
type Item[V any] struct {
	Key   string
	Value V
}

// Scan returns the items with from <= key < to, in order of key.
func (tx *Tx[V]) Scan(from, to string) ([]Item[V], error) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.err != nil || from >= to {
		return nil, tx.err
	}
	if tx.level == Serializable {
		tx.db.ranges.take(keyRange[V]{from, to, tx})
		tx.scanned = true
	}

	var items []Item[V]
	result := granted
	tx.db.orderMu.RLock()
	tx.db.order.Ascend(from, func(key string, r *record[V]) bool {
		if key >= to {
			return false
		}
		var v version[V]
		if v, result = tx.scanRecord(r); v.present {
			items = append(items, Item[V]{key, v.value})
		}
		return result != conflicts
	})
	tx.db.orderMu.RUnlock()
	if result == conflicts {
		return nil, tx.abort()
	}
	return items, nil
}

func (tx *Tx[V]) scanRecord(r *record[V]) (v version[V], result outcome) {
	// The range lock stands for a shared lock on each key: a later writer aborts before it changes this one.
	if tx.level == Serializable && r.state.Load()&exclusive == 0 {
		return r.committed, granted
	}
	if l := tx.locks.find(r.key); l != nil {
		return l.version(), granted
	}
	if tx.level == Serializable {
		return v, conflicts
	}
	if v = r.view(tx); tx.level < RepeatableRead || !v.present {
		return v, granted
	}
	if result = r.lockShared(); result != granted {
		return version[V]{}, result
	}
	tx.locks.add(lock[V]{r, reader})
	return r.committed, granted
}

type keyRange[V any] struct {
	from, to string
	holder   *Tx[V]
}

// rangeLocks is a plain list: a write costs one load while it is empty, and a pass over it otherwise.
type rangeLocks[V any] struct {
	count atomic.Int64
	mu    sync.Mutex
	held  []keyRange[V]
}

func (l *rangeLocks[V]) take(r keyRange[V]) {
	l.mu.Lock()
	defer l.mu.Unlock()
	// A transaction that repeats a scan, or pages through the keys, keeps one range.
	for i, old := range slices.Backward(l.held[max(0, len(l.held)-searchedLocks):]) {
		if old.holder == r.holder && old.from <= r.to && r.from <= old.to {
			l.held[max(0, len(l.held)-searchedLocks)+i] = keyRange[V]{min(old.from, r.from), max(old.to, r.to), r.holder}
			return
		}
	}
	l.held = append(l.held, r)
	l.count.Store(int64(len(l.held)))
}

func (l *rangeLocks[V]) release(holder *Tx[V]) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held = slices.DeleteFunc(l.held, func(r keyRange[V]) bool { return r.holder == holder })
	l.count.Store(int64(len(l.held)))
}

// cover reports whether a transaction other than writer has locked a range around key.
func (l *rangeLocks[V]) cover(key string, writer *Tx[V]) bool {
	if l.count.Load() == 0 {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.held, func(r keyRange[V]) bool { return r.holder != writer && r.from <= key && key < r.to })
}
