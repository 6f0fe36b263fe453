package txtest

import (
	"slices"
	"time"

	"github.com/stormproof/stormproof/oracle"
	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/internal/engine"
)

var progress = props.Clause{Name: "progress", Promise: "a small transaction that runs alone commits", Situation: "small transactions that ran alone"}

var clauseOf = [...]props.Clause{
	oracle.OwnWriteUnseen:   {Name: "own-writes", Promise: "a transaction reads what it wrote", Situation: "reads of a transaction's own write"},
	oracle.CommitUnseen:     {Name: "commit", Promise: "later transactions see all that was committed", Situation: "later reads of a committed write"},
	oracle.RollbackSeen:     {Name: "rollback", Promise: "an aborted transaction leaves nothing", Situation: "later reads of a key whose write was undone"},
	oracle.DirtyWrite:       isolation("dirty-write", "the writes of two transactions do not interleave (G0)"),
	oracle.AbortedRead:      isolation("aborted-read", "nobody commits having read a write that is rolled back (G1a)"),
	oracle.IntermediateRead: isolation("intermediate-read", "nobody commits having read a write that was not its writer's last (G1b)"),
	oracle.CircularFlow:     isolation("circular-flow", "transactions do not each depend on the other's writes (G1c)"),
	oracle.VanishingWrite:   isolation("vanishing-write", "whoever has seen one write of a transaction sees its others (OTV)"),
	oracle.LostUpdate:       isolation("lost-update", "nobody overwrites a value newer than the one it read (P4)"),
	oracle.ReadSkew:         isolation("read-skew", "nobody sees the store both before and after another transaction (G-single)"),
	oracle.WriteSkew:        isolation("write-skew", "transactions do not each miss the other's write to a key that they read (G2-item)"),
	oracle.Phantom:          isolation("phantom", "no scan misses a key from a transaction that is otherwise seen (PMP)"),
	oracle.RangeSkew:        isolation("range-skew", "some serial order explains every committed transaction, its scans included (G2)"),
}

const anomalies = oracle.Anomaly(len(clauseOf))

func isolation(name, promise string) props.Clause {
	return props.Clause{Name: name, Promise: promise, Situation: "interleavings that invited it"}
}

// essential lists the clauses that a pass must rest on: that the store stores, and what sets each level apart.
func (l Level) essential() (clauses []props.Clause) {
	for _, a := range []oracle.Anomaly{oracle.CommitUnseen, oracle.DirtyWrite, oracle.CircularFlow, oracle.LostUpdate, oracle.WriteSkew} {
		if l.forbids(a) {
			clauses = append(clauses, clauseOf[a])
		}
	}
	return clauses
}

// usualBudget is enough for all the cases on a store that never blocks. One that does is waited for in real time, and
// gains little from more. The stress always runs, and is not charged to it.
const usualBudget = 1500 * time.Millisecond

func newSystem(o engine.Options) (engine.System[setup, step, history], error) {
	level, generatedOnly := Serializable, false
	settings := []engine.Setting{
		{Name: "level", Example: "snapshot", Meaning: "the isolation level that the store promises", Read: level.read},
		{Name: "generated-only", Example: "true", Meaning: "leave out the fixed cases", Read: engine.Flag(&generatedOnly)},
	}
	err := engine.ReadSettings(o.Settings, settings)
	system := engine.System[setup, step, history]{
		Name:       "txkv",
		Clauses:    slices.Concat([]props.Clause{engine.NoPanic, progress}, clauseOf[:]),
		Essential:  level.essential(),
		Settings:   settings,
		Generate:   generate,
		Decode:     decode,
		Cases:      10_000,
		BeforeLong: 3000,
		Budget:     usualBudget,
		Validate:   validate,
		Judge:      level.judge,
		Narrate:    narrate,
		Numbers:    numbers,
		Texts:      texts,
		Guesses:    guesses,
		Simpler:    simpler,
		Tries:      tries,
		Suggest:    suggestLevels,
		Refit:      newSystem,
	}
	if o.Interleave { // in real time, a deadlock cannot be told from a long wait
		system.Clauses = slices.Insert(system.Clauses, 1, engine.NoDeadlock)
	}
	if generatedOnly {
		// Few generated cases invite any one anomaly, so that to insist on each would tie the verdict to the machine's speed.
		system.Essential = []props.Clause{clauseOf[oracle.CommitUnseen]}
		return system, err
	}
	system.Core, system.Long, system.Last = core, long, level.stressCases
	if o.Budget > usualBudget {
		system.Generate = generateWithStress
	}
	return system, err
}
