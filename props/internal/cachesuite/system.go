// Package cachesuite makes, runs and judges the cases of the cache contract. Package cachetest offers it
// to Go tests, and package restcheck applies it to HTTP servers.
//
//	core.go, generate.go   make a Case: a capacity, and steps
//	execute.go             turns the steps into calls, makes them, and returns a History
//	judge.go               asks oracle.CacheContract whether the History is allowed, and whom to blame if not
//	evidence.go            counts what an allowed History has put to the test
//	simplify.go, guess.go  help the engine to reduce a failure
//
// All that is particular to one operation is in operations.go. The optional methods that have clauses of their own
// are found by abilities.go, and have their cases and their judge in the files that end in _methods.go. Loads are
// made by play_loads.go and callers.go, and removals.go watches the callback.
package cachesuite

import (
	"reflect"
	"testing"
	"time"

	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/internal/engine"
)

// The clauses of docs/cache.md.
var (
	LastWrite = props.Clause{
		Name: "last-write", Promise: "a hit returns the value last set, and a deleted key misses",
		Situation: "hits",
	}
	Capacity = props.Clause{
		Name: "capacity", Promise: "it holds no more than its capacity, and counts no more than it holds",
		Situation: "evictions that a get observed",
	}
	Retains = props.Clause{
		Name: "retains", Promise: "an entry stays until it is deleted, expires, or makes room for a new key",
		Situation: "hits on entries that had to be there",
	}
	Expiry = props.Clause{
		Name: "expiry", Promise: "an entry misses after the deadline of its last set, and not before",
		Situation: "expiries that a get observed",
	}
	LRUOrder = props.Clause{
		Name: "lru-order", Promise: "a full cache evicts the least recently used key",
		Situation: "observed evictions in which the order of use mattered",
	}
)

// The clauses of the optional methods.
var (
	PeekClause = props.Clause{
		Name: "peek", Promise: "a peek finds what a get would, and is no use of the entry",
		Situation: "peeks at keys that had been set",
	}
	ClearClause = props.Clause{
		Name: "clear", Promise: "after a clear it is as good as new",
		Situation: "misses that only a clear explains",
	}
	SettleClause = props.Clause{
		Name: "settle", Promise: "once settled it is within its capacity, with its writes done and its expired entries gone",
		Situation: "reads after a settle that had writes to finish",
	}
	Load = props.Clause{
		Name: "load", Promise: "a get_or_load is a get on a hit, and otherwise returns and stores what a loader gave",
		Situation: "hits on loaded values",
	}
	LoadError = props.Clause{
		Name: "load-error", Promise: "a loader's error reaches its caller, and is not cached",
		Situation: "loads after one that failed",
	}
	LoadOnce = props.Clause{
		Name: "load-once", Promise: "concurrent misses of a key share one load, and its error",
		Situation: "callers that came during a load",
	}
	WriteWins = props.Clause{
		Name: "write-wins", Promise: "a set or a delete during a load wins over it",
		Situation: "reads after a load that a write had overtaken",
	}
	LoadCancel = props.Clause{
		Name: "load-cancel", Promise: "one caller's cancellation does not fail another",
		Situation: "callers that were waiting when another gave up",
	}
	OnRemove = props.Clause{
		Name: "on-remove", Promise: "the callback comes exactly once for each value that leaves",
		Situation: "values that left",
	}
)

// NewSystem returns the contract for a Go value.
func NewSystem(o engine.Options) (engine.System[Setup, Step, History], error) {
	return newSystem(o, goValue)
}

// NewTarget runs cases on the caches that newCache makes, under options that [NewSystem] has accepted.
func NewTarget(t *testing.T, newCache func(capacity int) Cache, o engine.Options) engine.Target[Setup, Step, History] {
	p, _ := ReadProfile(o, nil)
	class := &subjectClass{Profile: p, newCache: newCache, lacks: map[reflect.Type]lacking{}, harmless: map[stepKind]bool{}}
	return engine.Timed(t, func(s Setup) Cache { return newCache(int(s.Capacity)) }, class.execute, o)
}

func newSystem(o engine.Options, kind subjectKind) (engine.System[Setup, Step, History], error) {
	p, err := ReadProfile(o, nil)
	p.kind = kind
	p.sequential = p.sequential || kind == program
	return engine.System[Setup, Step, History]{
		Name: "cache",
		Clauses: []props.Clause{
			engine.NoPanic, engine.NoDeadlock, LastWrite, Capacity, Retains, Expiry, LRUOrder,
			PeekClause, ClearClause, SettleClause, Load, LoadError, LoadOnce, WriteWins, LoadCancel, OnRemove, engine.Atomic,
		},
		Essential: []props.Clause{LastWrite},
		// A cache may pick its victims or its shards at random, and may evict in the background.
		Policies: []props.Clause{Capacity, Retains, LRUOrder},
		Settings: append(p.Settings(), p.methodSettings()...),

		Core:     p.Core,
		Long:     p.long,
		Last:     p.last,
		Generate: p.Generate,
		Decode:   p.decode,
		Cases:    3000,
		Extreme:  p.Extreme,
		Probe:    new(p.probe()),

		LongestStall: p.longestStall,

		Validate: p.Validate,
		Judge:    p.Judge,
		Narrate:  Narrate,

		Numbers: p.Numbers,
		Texts:   texts,
		Simpler: p.Simpler,
		Guesses: Guesses,
		Control: Control,
		Tries:   p.Tries,

		Suggest: p.Suggest,
		Refit:   func(o engine.Options) (engine.System[Setup, Step, History], error) { return newSystem(o, kind) },
	}, err
}

// longestStall lets an entry expire in the middle of a call.
func (p Profile) longestStall(c Case) time.Duration {
	longest := p.fixedTTL
	for _, s := range c.Steps {
		if s.Op == SetTTL {
			longest = max(longest, s.Duration)
		}
	}
	return min(longest, time.Hour)
}
