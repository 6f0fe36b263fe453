package engine

import (
	"context"
	"slices"
	"time"
)

// A reducer looks for the simplest case that still breaks the same clause, or a more basic one.
//
// It works on cases, not on the choices that made them. In each round it tries the system's guesses, drops
// runs of steps, tries what the system offers as simpler, and lowers numbers. It adopts every candidate
// that still fails, and ends when a whole round adopts none. For a cache that evicts in order of insertion:
//
//	found     capacity 3: set a, set b, delete b, set c, set d, get a, set e, get a, get c
//	drop      capacity 3: set a, set c, set d, get a, set e, get a
//	simpler   capacity 2: set a, set c, get a, set e, get a    (a key and a slot fewer, in one move)
//	simpler   capacity 2: set a, set b, get a, set c, get a    (the first keys of the alphabet)
//
// A case that needs luck cannot be treated so, as one pass proves nothing: see reduceRace.
type reducer[Setup, Step, History any] struct {
	*Checker[Setup, Step, History]
	ctx       context.Context
	best      *evidence[Setup, Step, History]
	forms     []*evidence[Setup, Step, History] // each that has been the best, in order
	tried     map[string]bool                   // by the saved form
	deadline  time.Time
	stopped   bool
	mostTries int // in which a candidate must fail
	repeats   int // how many times in a row it must then fail again, if it could have needed luck
}

func (c *Checker[Setup, Step, History]) reduce(
	ctx context.Context, found *evidence[Setup, Step, History],
) *evidence[Setup, Step, History] {
	r := reducer[Setup, Step, History]{Checker: c, ctx: ctx, deadline: time.Now().Add(c.options.ReduceFor)}
	r.setBest(found)
	if found.final || c.options.ReduceFor <= 0 {
		return found
	}
	if !r.reduceReliable() || r.best.clause == Atomic {
		r.reduceRace()
	}
	return c.confirm(ctx, r.forms)
}

// reduceReliable reduces a case that fails without luck, and reports whether that has left nothing for reduceRace to do.
//
// A shorter form often fails too, but only when goroutines happen to start in an unusual order. That is a poor trade
// for a case which always fails and is short already, since on another machine it may never fail at all.
func (r *reducer[Setup, Step, History]) reduceReliable() bool {
	if !r.reliable() {
		return false
	}
	const repeats = 3
	r.descend(1, repeats)
	return r.short() && !r.best.race || r.reliable()
}

const shortCase, shortAccount = 6, 20 // in steps, and in lines

// short reports whether the best case can be read at a glance. One step may stand for many lines.
func (r *reducer[Setup, Step, History]) short() bool {
	return len(r.best.kase.Steps) <= shortCase && len(r.failure(r.best).Account) <= shortAccount
}

func (r *reducer[Setup, Step, History]) reliable() bool {
	const runs = 6 // a case that fails every other time passes for reliable once in 64
	return r.failsAgain(r.best.kase, runs)
}

// failsAgain reports whether a case that has failed does so this many more times in a row.
func (r *reducer[Setup, Step, History]) failsAgain(kase Case[Setup, Step], runs int) bool {
	for i := 0; i < runs && r.system.tries(kase) > 1; i++ {
		if found, err := r.try(r.ctx, kase, 1); err != nil || found != nil && found.final {
			r.stopped = true
			break
		} else if found == nil {
			return false
		}
	}
	return true
}

func (r *reducer[Setup, Step, History]) guesses() []Case[Setup, Step] {
	if r.system.Guesses == nil {
		return nil
	}
	return r.system.Guesses(r.best.kase, r.best.history, r.best.line)
}

func (r *reducer[Setup, Step, History]) setBest(e *evidence[Setup, Step, History]) {
	r.best, r.forms = e, append(r.forms, e)
	if r.options.OnFailure != nil {
		r.options.OnFailure(r.failure(e))
	}
}

// attempt runs a case once.
func (r *reducer[Setup, Step, History]) attempt(kase Case[Setup, Step]) *evidence[Setup, Step, History] {
	found, err := r.try(r.ctx, kase, 1)
	r.stopped = err != nil || found != nil && found.final || time.Now().After(r.deadline)
	return found
}

// descend goes on until no change leaves a case that fails within so many tries, and then repeats.
func (r *reducer[Setup, Step, History]) descend(tries, repeats int) {
	r.mostTries, r.repeats, r.tried = tries, repeats, map[string]bool{r.Encode(r.best.kase): true}
	for !r.stopped {
		before := r.best
		for _, c := range r.guesses() {
			if len(c.Steps) <= len(before.kase.Steps) && r.accept(c) {
				break
			}
		}
		r.dropSteps()
		r.simplify()
		r.lowerNeighbours()
		for i := range r.numbers() {
			r.lower(i)
		}
		if r.best == before {
			r.lowerTogether()
		}
		if r.best == before {
			r.retryControl()
		}
		if r.best == before {
			return
		}
	}
}

// retryControl gives the control case another chance to clear the clause. That of a long case may have passed by
// accident, or for want of the right schedule.
func (r *reducer[Setup, Step, History]) retryControl() {
	if r.system.Control == nil {
		return
	}
	if kase, ok := r.system.Control(r.best.kase, r.best.clause); ok {
		r.accept(kase)
	}
}

// admits reports whether a candidate is valid, and does not turn an everyday failure into an extreme one.
func (r *reducer[Setup, Step, History]) admits(candidate Case[Setup, Step]) bool {
	return r.system.Validate(candidate) == nil && (!r.system.IsExtreme(candidate) || r.system.IsExtreme(r.best.kase))
}

// accept makes candidate the best case if it is new, valid and still fails.
func (r *reducer[Setup, Step, History]) accept(candidate Case[Setup, Step]) bool {
	if r.stopped || !r.admits(candidate) {
		return false
	}
	text := r.Encode(candidate)
	if r.tried[text] {
		return false
	}
	r.tried[text] = true
	var found *evidence[Setup, Step, History]
	for left := min(r.mostTries, r.system.tries(candidate)); found == nil && !r.stopped && left > 0; left-- {
		found = r.attempt(candidate)
	}
	return r.improves(found) && r.failsAgain(candidate, r.repeats) && r.adopt(found)
}

func (r *reducer[Setup, Step, History]) improves(found *evidence[Setup, Step, History]) bool {
	if found == nil || found.final {
		return false
	}
	now, before := r.position(found.clause.Name), r.position(r.best.clause.Name)
	moreBasic := now < before // which is worth a longer case
	return moreBasic || now == before && len(found.kase.Steps) <= len(r.best.kase.Steps)
}

func (r *reducer[Setup, Step, History]) adopt(found *evidence[Setup, Step, History]) bool {
	better := r.improves(found)
	if better {
		r.setBest(found)
	}
	return better
}

// dropSteps removes runs of steps, long ones first, and from the end, where those after the breach are.
func (r *reducer[Setup, Step, History]) dropSteps() {
	for run := len(r.best.kase.Steps); run > 0 && !r.stopped; run /= 2 {
		stride := run
		if run <= 2 {
			stride = 1
		}
		for end := len(r.best.kase.Steps); end >= run && !r.stopped; end -= stride {
			candidate := r.best.kase.Clone()
			candidate.Steps = slices.Delete(candidate.Steps, end-run, end)
			if r.accept(candidate) {
				end -= run - stride
			}
		}
	}
}

func (r *reducer[Setup, Step, History]) simplify() {
	for again := r.system.Simpler != nil; again; {
		again = false
		for candidate := range r.system.Simpler(r.best.kase) {
			again = r.accept(candidate)
			if again || r.stopped {
				break
			}
		}
	}
}
