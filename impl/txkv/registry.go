package txkv

import (
	"sync"
	"sync/atomic"
)

const (
	cacheLine = 64
	seats     = 64
)

// registry finds open transactions by id. Most end long before their seat comes round again; one
// that finds it taken goes in the map.
type registry[V any] struct {
	_      [cacheLine]byte
	lastID atomic.Uint64
	seats  [seats]struct {
		_  [cacheLine - 8]byte
		tx atomic.Pointer[Tx[V]]
	}
	_        [cacheLine]byte
	mu       sync.Mutex
	standing map[uint64]*Tx[V]
}

func (r *registry[V]) add(tx *Tx[V]) {
	tx.id = r.lastID.Add(1)
	if r.seats[tx.id%seats].tx.CompareAndSwap(nil, tx) {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.standing == nil {
		r.standing = map[uint64]*Tx[V]{}
	}
	r.standing[tx.id] = tx
}

func (r *registry[V]) remove(tx *Tx[V]) {
	if r.seats[tx.id%seats].tx.CompareAndSwap(tx, nil) {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.standing, tx.id)
}

func (r *registry[V]) find(id uint64) (*Tx[V], bool) {
	if tx := r.seats[id%seats].tx.Load(); tx != nil && tx.id == id {
		return tx, true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	tx, found := r.standing[id]
	return tx, found
}
