package engine

import (
	"math/rand/v2"
	"slices"
	"time"
)

// reduceRace is for a case that needs luck, or threads.
func (r *reducer[Setup, Step, History]) reduceRace() {
	const margin = 4 // on the most tries that any failure has taken so far
	if r.findMoreBasicClause() && r.reduceReliable() {
		return
	}
	r.descend(margin*r.cutAtRandom(), 0)
}

// findMoreBasicClause reports whether one of the next generated cases breaks a more basic clause. What a race
// leaves behind can look like another mistake, and a plain mistake that shows among threads looks like a race.
func (r *reducer[Setup, Step, History]) findMoreBasicClause() bool {
	const cases, shareOfTime = 300, 8
	clause, until := r.best.clause, time.Now().Add(r.options.ReduceFor/shareOfTime)
	for i := 0; i < cases && r.best.clause == clause && !r.stopped && time.Now().Before(until); i++ {
		r.adopt(r.attempt(r.nth(r.report.Cases + i)))
	}
	return r.best.clause != clause
}

// cutAtRandom gives shorter cases one try each, until none has failed for a long while. It returns
// the most tries that a failure took.
//
// A race comes about so many times a second, however long the case, so each time must buy a large cut.
func (r *reducer[Setup, Step, History]) cutAtRandom() (longestWait int) {
	const (
		// It gives up after so many times the longest wait so far. A case that is still long is
		// worth more effort: so many times the tries that a replay would give it.
		patienceInWaits, patienceInReplays = 20, 100
		firstWait                          = 6 // assumed until a longer one is seen
	)
	for longestWait = firstWait; ; {
		before, next := r.best, r.randomCandidates()
		patience := patienceInWaits * longestWait
		if len(before.kase.Steps) > shortCase {
			patience = max(patience, patienceInReplays*r.system.tries(before.kase))
		}
		for waited := 1; r.best == before; waited++ {
			if r.stopped || waited > patience {
				return longestWait
			}
			if c := next(); len(c.Steps) < len(before.kase.Steps) && r.admits(c) && r.adopt(r.attempt(c)) {
				longestWait = max(longestWait, waited)
			}
		}
	}
}

// randomCandidates returns a source of cases that might fail as the best one does.
func (r *reducer[Setup, Step, History]) randomCandidates() func() Case[Setup, Step] {
	const mostSimpler = 64
	best := r.best.kase
	guesses, simpler := append(r.guesses(), best), []Case[Setup, Step]{best}
	if r.system.Simpler != nil {
		for c := range r.system.Simpler(best) {
			simpler = append(simpler, c)
			if len(simpler) == mostSimpler {
				break
			}
		}
	}
	guess := func() Case[Setup, Step] { return guesses[rand.IntN(len(guesses))] }
	cutBest := func() Case[Setup, Step] { return cut(best) }
	sources := []func() Case[Setup, Step]{ // one that stands twice is used twice as often
		cutBest, cutBest, cutBest,
		guess, guess,
		func() Case[Setup, Step] { return cut(guess()) },
		func() Case[Setup, Step] { return simpler[rand.IntN(len(simpler))] },
		r.smallGeneratedCase,
	}
	return func() Case[Setup, Step] { return sources[rand.IntN(len(sources))]() }
}

// smallGeneratedCase returns a fresh case, mostly of a small size. It may have the same race in fewer steps.
func (r *reducer[Setup, Step, History]) smallGeneratedCase() Case[Setup, Step] {
	const sizeBits = 6
	choices := Seeded(rand.Uint64(), 0)
	choices.size = rand.Int64N(1 << rand.IntN(sizeBits+1))
	return r.system.Generate(choices)
}

// cut drops a random run of steps.
func cut[Setup, Step any](c Case[Setup, Step]) Case[Setup, Step] {
	a, b := rand.IntN(len(c.Steps)+1), rand.IntN(len(c.Steps)+1)
	c.Steps = slices.Concat(c.Steps[:min(a, b)], c.Steps[max(a, b):])
	return c
}
