// Package txkv is an ordered, transactional key-value store in memory, with four isolation levels.
//
// It uses two-phase locking that never waits: a transaction that asks for a lock in conflict is
// aborted at once with [ErrConflict], so there are no deadlocks. [DB.Update] retries for you.
// Transactions on different keys run in parallel. Everything here is safe for concurrent use.
package txkv

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/stormproof/stormproof/impl/backoff"
	"github.com/stormproof/stormproof/impl/internal/table"
)

// Level is how far a transaction is kept apart from others. At every level a write locks its key
// exclusively until the transaction ends.
type Level uint8

// The levels.
const (
	ReadUncommitted Level = iota + 1 // reads take no lock, and see others' pending writes
	ReadCommitted                    // reads take no lock, and see the last committed value
	RepeatableRead                   // reads hold a shared lock to the end, on an absent key too
	Serializable                     // scans lock their whole range as well
)

func (l Level) String() string {
	if l < ReadUncommitted || l > Serializable {
		return fmt.Sprintf("Level(%d)", uint8(l))
	}
	return [...]string{"read uncommitted", "read committed", "repeatable read", "serializable"}[l-ReadUncommitted]
}

var (
	// ErrConflict is returned by the call that asked for a lock in conflict, and by all later calls.
	// The transaction's writes have been undone and its locks freed.
	ErrConflict = errors.New("txkv: transaction aborted by a lock conflict")
	// ErrDone is returned by calls after Commit or Rollback.
	ErrDone = errors.New("txkv: transaction has already ended")
)

// DB is a store. Values are copied as by assignment, so do not change what a stored one points to.
type DB[V any] struct {
	index  index[V]
	ranges rangeLocks[V]
	spare  sync.Pool // of *lockSet[V]

	idMu   sync.Mutex
	lastID uint64
	byID   map[uint64]*Tx[V] // the open transactions whose id has been asked for
}

// As in package cache, this lets Go inline our internal packages in the code of a user.
var _ = New[int]

// New returns an empty store.
func New[V any]() *DB[V] {
	db := &DB[V]{byID: map[uint64]*Tx[V]{}}
	db.index.hasher = table.NewHasher[string]()
	db.index.sorted.publish("", new(leaf[V]))
	return db
}

// Begin starts a transaction, which holds its locks until Commit or Rollback. With a level that
// does not exist, every call on it fails.
func (db *DB[V]) Begin(level Level) *Tx[V] {
	if level < ReadUncommitted || level > Serializable {
		return &Tx[V]{db: db, state: badLevel}
	}
	locks, _ := db.spare.Get().(*lockSet[V])
	if locks == nil {
		locks = &lockSet[V]{rangeList: rand.IntN(rangeListCount)}
	}
	return &Tx[V]{db: db, level: level, locks: locks}
}

// Lookup returns the transaction with the given id, if it is still open.
func (db *DB[V]) Lookup(id uint64) (*Tx[V], bool) {
	db.idMu.Lock()
	defer db.idMu.Unlock()
	tx, found := db.byID[id]
	return tx, found
}

// Locks are held for microseconds, so waits start short.
var conflictRetries = backoff.RetryOptions{
	Policy:   backoff.Policy{Rule: backoff.Full, Base: 20 * time.Microsecond, Cap: 20 * time.Millisecond},
	Attempts: backoff.Unlimited,
}

// Update runs f in a transaction and commits it. After a conflict it runs f again, at once and then
// with jittered backoff, until the context ends. If f returns another error or panics, the transaction is rolled back.
func (db *DB[V]) Update(ctx context.Context, level Level, f func(*Tx[V]) error) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	conflict, err := db.attempt(level, f)
	if !conflict {
		return err
	}
	gaveUp := backoff.Retry(ctx, conflictRetries, func(context.Context) error {
		conflict, err = db.attempt(level, f)
		if conflict {
			return ErrConflict
		}
		return nil
	})
	if gaveUp != nil {
		return gaveUp
	}
	return err
}

// attempt asks the transaction whether it met a conflict, since f may have dropped or replaced the error.
func (db *DB[V]) attempt(level Level, f func(*Tx[V]) error) (conflict bool, err error) {
	tx := db.Begin(level)
	committed := false
	defer func() {
		if !committed {
			conflict = tx.rollback() == aborted
		}
	}()
	if err = f(tx); err == nil {
		err = tx.Commit()
		committed = err == nil
	}
	return false, err
}
