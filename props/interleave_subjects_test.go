package props_test

import (
	"errors"
	"iter"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stormproof/stormproof/oracle"
	"github.com/stormproof/stormproof/props/buckettest"
	"github.com/stormproof/stormproof/props/idtest"
	"github.com/stormproof/stormproof/props/txtest"
)

// guarded is a correct allocator, but for the guard that it puts around each call.
type guarded struct {
	ids   oracle.IDs
	guard guard
}

type guard func(allocates bool, call func())

func guardedBy(newGuard func() guard) func(int) idtest.Allocator {
	return func(size int) idtest.Allocator { return &guarded{make(oracle.IDs, size), newGuard()} }
}

var errRefused = errors.New("refused")

func (g *guarded) Allocate() (id int, err error) {
	g.guard(true, func() {
		var ok bool
		if id, ok = g.ids.Allocate(); !ok {
			err = errRefused
		}
	})
	return id, err
}

func (g *guarded) Release(id int) (err error) {
	g.guard(false, func() {
		if !g.ids.Release(id) {
			err = errRefused
		}
	})
	return err
}

func locked(mu sync.Locker, call func()) {
	mu.Lock()
	defer mu.Unlock()
	call()
}

// onCollision is a correct guard that calls bad when two calls are under way at once.
func onCollision(bad func()) func() guard {
	return func() guard {
		var mu sync.Mutex
		var inside atomic.Int32
		return func(_ bool, call func()) {
			if inside.Add(1) > 1 {
				bad()
			}
			locked(&mu, call)
			inside.Add(-1)
		}
	}
}

func checksThenSets() guard {
	var busy atomic.Bool
	return func(_ bool, call func()) {
		for busy.Load() {
			runtime.Gosched()
		}
		busy.Store(true)
		call()
		busy.Store(false)
	}
}

func locksInEitherOrder(a, b *sync.Mutex) guard {
	return func(allocates bool, call func()) {
		first, second := a, b
		if allocates {
			first, second = b, a
		}
		first.Lock()
		second.Lock()
		call()
		second.Unlock()
		first.Unlock()
	}
}

var packageLocks [2]sync.Mutex

var brokenGuards = map[string]struct {
	guard  func() guard
	clause string
	shows  string // in the report
}{
	"no lock":                 {func() guard { return func(_ bool, call func()) { call() } }, "atomic", "idalloc.go:"},
	"checks and sets":         {checksThenSets, "atomic", "busy.Store"},
	"lock order":              {func() guard { return locksInEitherOrder(new(sync.Mutex), new(sync.Mutex)) }, "no-deadlock", "second.Lock"},
	"lock order in a package": {func() guard { return locksInEitherOrder(&packageLocks[0], &packageLocks[1]) }, "no-deadlock", "second.Lock"},
	"livelock": {onCollision(func() {
		for never := new(atomic.Bool); !never.Load(); {
			runtime.Gosched()
		}
	}), "no-deadlock", "never.Load"},
	"panic of its own goroutine": {onCollision(func() { go panic("boom") }), "no-panic", "crashes    <- panic: boom"},
	"fatal error":                {onCollision(func() { new(sync.Mutex).Unlock() }), "no-panic", "fatal error: sync: unlock of unlocked mutex"},
	"exit":                       {onCollision(func() { os.Exit(3) }), "no-panic", "ends the process"},
	"unguarded map": {func() guard {
		var mu sync.Mutex
		seen := map[bool]bool{}
		return func(allocates bool, call func()) {
			seen[allocates] = true
			locked(&mu, call)
		}
	}, "no-panic", "concurrent map writes"},
}

// These wait in ways that a scheduler could take for a deadlock or a livelock.
var correctGuards = map[string]func() guard{
	"spin lock": func() guard {
		var busy atomic.Bool
		return func(_ bool, call func()) {
			for !busy.CompareAndSwap(false, true) { //nolint:revive // it spins
			}
			call()
			busy.Store(false)
		}
	},
	"backs off politely": func() guard {
		var a, b sync.Mutex
		return func(allocates bool, call func()) {
			first, second := &a, &b
			if allocates {
				first, second = second, first
			}
			for first.Lock(); !second.TryLock(); first.Lock() {
				first.Unlock()
				runtime.Gosched()
			}
			call()
			second.Unlock()
			first.Unlock()
		}
	},
	"goroutine and coroutine": func() guard {
		turn := make(chan struct{}, 1)
		return func(_ bool, call func()) {
			var done sync.WaitGroup
			done.Go(func() {
				next, stop := iter.Pull(func(yield func(bool) bool) {
					turn <- struct{}{}
					yield(true)
					<-turn
				})
				defer stop()
				next()
				call()
			})
			done.Wait()
		}
	},
}

// staleClock reads the time before it takes the lock, and so may set its clock back and gain tokens twice.
type staleClock struct {
	buckettest.Config
	mu     sync.Mutex
	last   time.Time
	tokens float64
}

func (b *staleClock) TryTake(n int64) bool {
	now := time.Now()
	b.mu.Lock()
	defer b.mu.Unlock()
	gained := float64(max(0, now.Sub(b.last))) * float64(b.Tokens) / float64(b.Per)
	b.last, b.tokens = now, min(float64(b.Capacity), b.tokens+gained)
	granted := 0 <= n && float64(n) <= b.tokens
	if granted {
		b.tokens -= float64(n)
	}
	return granted
}

// keyLocks is a store that locks each key until the transaction ends, and has no answer to a cycle of waits.
type keyLocks struct{ cells sync.Map }

type lockedCell struct {
	sync.Mutex
	oracle.Cell
}

type lockingTx struct {
	*keyLocks
	before map[*lockedCell]oracle.Cell
}

func (s *keyLocks) Begin() txtest.Tx { return &lockingTx{s, map[*lockedCell]oracle.Cell{}} }

func (tx *lockingTx) cell(key string) *lockedCell {
	found, _ := tx.cells.LoadOrStore(key, new(lockedCell))
	c := found.(*lockedCell)
	if _, held := tx.before[c]; !held {
		c.Lock()
		tx.before[c] = c.Cell
	}
	return c
}

func (tx *lockingTx) Get(key string) (int, bool, error) {
	c := tx.cell(key)
	return c.Value, c.Present, nil
}

func (tx *lockingTx) Put(key string, value int) error {
	tx.cell(key).Cell = oracle.Cell{Value: value, Present: true}
	return nil
}

func (tx *lockingTx) Commit() error {
	for c := range tx.before {
		c.Unlock()
	}
	return nil
}

func (tx *lockingTx) Rollback() {
	for c, before := range tx.before {
		c.Cell = before
		c.Unlock()
	}
}

type counter interface{ Next() int }

type plainCounter struct{ n int }

func (c *plainCounter) Next() int { c.n++; return c.n }

// splitCounter loads and stores where it should add.
type splitCounter struct{ n int64 } //nolint:modernize // the functions of sync/atomic must be points too

func (c *splitCounter) Next() int {
	n := atomic.LoadInt64(&c.n) + 1
	atomic.StoreInt64(&c.n, n)
	return int(n)
}
