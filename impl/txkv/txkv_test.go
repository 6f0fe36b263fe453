package txkv

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// The properties against the oracle and the contract are in the props package.

func want(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got error %v, want %v", got, want)
	}
}

func holds(t *testing.T, db *DB[int], items ...Item[int]) {
	t.Helper()
	tx := db.Begin(Serializable)
	defer tx.Rollback()
	if got, err := tx.Scan("", "~"); err != nil || !slices.Equal(got, items) {
		t.Fatalf("the store holds %v, %v; want %v", got, err, items)
	}
}

func withA(t *testing.T) *DB[int] {
	db := New[int]()
	want(t, db.Update(t.Context(), Serializable, func(tx *Tx[int]) error { return tx.Put("a", 1) }), nil)
	return db
}

func read(tx *Tx[int], key string) error {
	_, _, err := tx.Get(key)
	return err
}

func TestWhoeverAsksForTheLockIsAborted(t *testing.T) {
	db := withA(t)
	t1, t2 := db.Begin(RepeatableRead), db.Begin(RepeatableRead)
	want(t, cmp.Or(read(t1, "a"), read(t2, "a")), nil)
	want(t, t1.Put("a", 2), ErrConflict)
	want(t, cmp.Or(t2.Put("a", 2), t2.Commit()), nil)
	want(t, t1.Commit(), ErrConflict)
	want(t, t2.Commit(), ErrDone)

	t1, t2 = db.Begin(RepeatableRead), db.Begin(RepeatableRead)
	want(t, cmp.Or(read(t1, "a"), t2.Put("b", 3)), nil)
	want(t, t2.Put("a", 3), ErrConflict)
	holds(t, db, Item[int]{"a", 2})
}

func TestUnknownLevel(t *testing.T) {
	err := New[int]().Update(t.Context(), 0, func(tx *Tx[int]) error { return tx.Put("a", 1) })
	if err == nil || !strings.Contains(err.Error(), "level") {
		t.Errorf("got error %v", err)
	}
}

func TestUpdateRollsBack(t *testing.T) {
	db := withA(t)
	want(t, db.Update(t.Context(), Serializable, func(tx *Tx[int]) error { return cmp.Or(tx.Put("a", 2), io.EOF) }), io.EOF)
	holds(t, db, Item[int]{"a", 1})

	defer func() {
		if value := recover(); value != "boom" {
			t.Errorf("recovered %v", value)
		}
		holds(t, db, Item[int]{"a", 1})
	}()
	_ = db.Update(t.Context(), Serializable, func(tx *Tx[int]) error {
		want(t, tx.Delete("a"), nil)
		panic("boom")
	})
}

func TestUpdateRetriesItsOwnConflictsAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := withA(t)
		holder := db.Begin(ReadCommitted)
		want(t, holder.Put("a", 10), nil)
		increment := func(tx *Tx[int]) error {
			value, found, _ := tx.Get("a")
			if !found {
				return errors.New("not found") // and the conflict is dropped
			}
			return tx.Put("a", value+1)
		}

		brief, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		err := db.Update(brief, Serializable, increment)
		want(t, err, context.DeadlineExceeded)
		want(t, err, ErrConflict)
		time.Sleep(time.Second)
		want(t, db.Update(brief, Serializable, nil), context.DeadlineExceeded)

		time.AfterFunc(time.Minute, func() { _ = holder.Commit() })
		want(t, db.Update(t.Context(), Serializable, increment), nil)
		holds(t, db, Item[int]{"a", 11})
		want(t, db.Update(t.Context(), Serializable, func(*Tx[int]) error { return ErrConflict }), ErrConflict)
	})
}

func (db *DB[V]) footprint() (n int) {
	for i := range db.index.shards {
		n += db.index.shards[i].records
	}
	return n + db.index.order.Len() + len(db.byID) + len(db.ranges.held)
}

// Money moves between accounts that come and go, while auditors scan them all.
func TestEveryUpdateFinishesAndNothingIsLeftBehind(t *testing.T) {
	const workers, each, accounts, total = 8, 2000, 10, 1000
	db := New[int]()
	want(t, db.Update(t.Context(), Serializable, func(tx *Tx[int]) error { return tx.Put("0", total) }), nil)
	transfer := func(tx *Tx[int]) error {
		from, to := strconv.Itoa(rand.IntN(accounts)), strconv.Itoa(rand.IntN(accounts))
		amount, _, _ := tx.Get(from)
		_ = tx.Delete(from)
		balance, _, _ := tx.Get(to)
		_, _, _ = tx.Get("absent" + strconv.FormatUint(tx.ID(), 10))
		return tx.Put(to, balance+amount)
	}
	audit := func(tx *Tx[int]) error {
		items, err := tx.Scan("0", ":")
		sum := 0
		for _, item := range items {
			sum += item.Value
		}
		if err == nil && sum != total {
			return errors.New("the sum is " + strconv.Itoa(sum))
		}
		return err
	}
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for range each {
				if err := db.Update(t.Context(), Serializable, []func(*Tx[int]) error{audit, transfer, transfer, transfer}[worker%4]); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	group.Wait()

	want(t, db.Update(t.Context(), ReadCommitted, func(tx *Tx[int]) (err error) {
		for account := range accounts {
			err = cmp.Or(err, tx.Delete(strconv.Itoa(account)))
		}
		return err
	}), nil)
	if n := db.footprint(); n != 0 {
		t.Errorf("an empty store keeps %d things", n)
	}
}

func TestOneTransactionFromManyGoroutines(t *testing.T) {
	const workers, each = 4, 5000
	db := New[int]()
	id := db.Begin(RepeatableRead).ID()
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			tx, _ := db.Lookup(id)
			for i := range each {
				if err := tx.Put(strconv.Itoa(worker*each+i), i); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	tx, _ := db.Lookup(id)
	want(t, tx.Commit(), nil)
	items, err := db.Begin(ReadCommitted).Scan("", "~")
	if _, open := db.Lookup(id); open || err != nil || len(items) != workers*each {
		t.Errorf("open: %t; %d items, %v", open, len(items), err)
	}
}
