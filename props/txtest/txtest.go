// Package txtest checks a transactional key-value store against an isolation level, or finds the
// strongest level that it meets. docs/txkv.md has the contract.
//
// It judges outcomes and not mechanisms: a store may block, in Begin too, abort early or abort at
// commit. It runs in real time, and uses each transaction from a single goroutine.
package txtest

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/internal/engine"
)

// Store is what the suite needs of a subject. It ends each case with Close() or Close() error if
// there is one.
type Store interface{ Begin() Tx }

// Tx is a transaction. After any error the suite calls Rollback, and expects no effect to remain.
// It also uses [Deleter] and [Scanner] if the transaction has them.
type Tx interface {
	Get(key string) (value int, found bool, err error)
	Put(key string, value int) error
	Commit() error
	Rollback()
}

// Deleter is a transaction that can delete. Deleting a key that it cannot see may do nothing.
type Deleter interface{ Delete(key string) error }

// Scanner is a transaction that can read the keys with from <= key < to.
type Scanner interface {
	Scan(from, to string) (map[string]int, error)
}

// GeneratedOnly leaves out the classic scenario for each anomaly, which otherwise come first.
func GeneratedOnly() props.Option { return props.Set("generated-only", "true") }

// Run checks the empty stores that newStore makes, and fails t with a reduced case if one allows
// what the level forbids.
func Run[S Store](t *testing.T, level Level, newStore func() S, options ...props.Option) {
	t.Helper()
	suite(level, newStore).Run(t, options)
}

// Fuzz is [Run] on cases made from the fuzzer's bytes.
func Fuzz[S Store](f *testing.F, level Level, newStore func() S, options ...props.Option) {
	f.Helper()
	suite(level, newStore).Fuzz(f, options)
}

// Property is [Run] as a property for [rapid.Check].
func Property[S Store](t *testing.T, level Level, newStore func() S, options ...props.Option) func(*rapid.T) {
	t.Helper()
	return suite(level, newStore).Property(t, options)
}

// Check reports on every clause of the level. It saves nothing, and fails t only over wrong options.
func Check[S Store](t *testing.T, level Level, newStore func() S, options ...props.Option) props.Report {
	t.Helper()
	return suite(level, newStore).Check(t, options)
}

func suite[S Store](level Level, newStore func() S) engine.Suite[setup, step, history] {
	return func(o props.Options) (engine.System[setup, step, history], func(*testing.T) engine.Target[setup, step, history], error) {
		system := level.system()
		var generatedOnly bool
		err := engine.ReadSettings(o.Settings, map[string]func(string) error{"generated-only": engine.Flag(&generatedOnly)})
		if generatedOnly {
			system.Classics = nil
		}
		if level < ReadUncommitted || level > Serializable {
			err = fmt.Errorf("the level is %v; want one of txtest's constants", level)
		}
		return system, func(*testing.T) engine.Target[setup, step, history] {
			return engine.InProcess(func(c txCase, h *history) error { return execute(newStore(), c, h) }, o.Watchdog)
		}, err
	}
}
