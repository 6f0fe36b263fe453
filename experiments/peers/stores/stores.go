// Package stores puts published transactional stores, and ours, behind one interface, for both the
// suite and the benchmark.
package stores

import (
	"context"
	"encoding/binary"
	"errors"
	"strings"

	"github.com/dgraph-io/badger/v4"

	"github.com/stormproof/stormproof/impl/txkv"
	"github.com/stormproof/stormproof/props/txtest"
)

// DB is an open store.
type DB interface {
	Begin(writable bool) Tx
	Close() error
}

// Tx is a transaction of a [DB].
type Tx interface {
	txtest.Tx
	txtest.Deleter
	// Each visits the keys with from <= key < to, in order. It may reuse what it passes.
	Each(from, to string, visit func(key string, value int)) error
}

// Subject gives a store to the suite.
type Subject struct{ DB }

// Begin implements txtest.Store.
func (s Subject) Begin() txtest.Tx { return scanner{s.DB.Begin(true)} }

type scanner struct{ Tx }

func (s scanner) Scan(from, to string) (map[string]int, error) {
	found := map[string]int{}
	return found, s.Each(from, to, func(key string, value int) { found[strings.Clone(key)] = value })
}

// Update runs f in a transaction until that commits, in the way that the store recommends.
func Update(db DB, writable bool, f func(Tx) error) error {
	if ours, ok := db.(oursDB); ok {
		return ours.Update(context.Background(), txkv.Serializable, func(tx *txkv.Tx[int]) error { return f(oursTx{tx}) })
	}
	for {
		tx := db.Begin(writable)
		err := f(tx)
		if err == nil && writable {
			err = tx.Commit()
		}
		if tx.Rollback(); !errors.Is(err, badger.ErrConflict) {
			return err
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func encode(value int) []byte { return binary.LittleEndian.AppendUint64(nil, uint64(value)) }
func decode(b []byte) int     { return int(binary.LittleEndian.Uint64(b)) }

// Ours is impl/txkv at serializable.
func Ours() DB { return oursDB{txkv.New[int]()} }

type oursDB struct{ *txkv.DB[int] }

func (db oursDB) Begin(bool) Tx { return oursTx{db.DB.Begin(txkv.Serializable)} }
func (oursDB) Close() error     { return nil }

type oursTx struct{ *txkv.Tx[int] }

func (tx oursTx) Each(from, to string, visit func(string, int)) error {
	items, err := tx.AppendScan(make([]txkv.Item[int], 0, 128), from, to)
	for _, item := range items {
		visit(item.Key, item.Value)
	}
	return err
}
