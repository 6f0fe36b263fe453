package idtest

import (
	"fmt"
	"slices"

	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/internal/engine"
)

// A loop is a step that makes its calls over and over: so many times on one thread, or on several
// until so many rounds have overlapped. It keeps only totals, so that nothing slows it down.
//
// In a cycle each thread releases the id that it has just been given. When threads compete, one that is
// refused also releases the id that it had last, which is now likely to be another thread's. A fill only allocates.

// A tally is what one thread of a loop saw.
type tally struct {
	balance  []int // for each id, the times that it was given less the times that it was released
	last     int   // the id that it had last, or -1
	refusals int
	strayed  bool // it has released an id after a refusal, so some thread has released one that was free
	// The first answers that are wrong in themselves, if there were any.
	outOfRange, unreleased *int
	_                      [64]byte // keeps the threads off each other's cache line
}

func (c *call) loop(subject Allocator, size int64, clock *engine.Clock) (err error) {
	c.tallies = make([]tally, max(1, c.Threads))
	for i := range c.tallies {
		c.tallies[i] = tally{balance: make([]int, size), last: -1}
	}
	round := func(thread int) bool { return c.tallies[thread].round(subject, c.Op) }
	if c.stresses() {
		c.overlaps, err = clock.Stress(c.Threads, c.Times, round)
		return err
	}
	for i := int64(0); i < c.Times && round(0); i++ {
		clock.Tick()
	}
	return nil
}

func (t *tally) round(subject Allocator, kind op) (more bool) {
	id, err := subject.Allocate()
	switch {
	case err != nil:
		t.refusals++
		if kind != compete || t.last < 0 {
			return kind != fill
		}
		t.strayed = true
	case id < 0 || id >= len(t.balance):
		t.outOfRange = new(id)
		return false
	default:
		t.balance[id]++
		t.last = id
	}
	if kind == fill {
		return true
	}
	if subject.Release(t.last) == nil {
		t.balance[t.last]--
	} else if kind == cycle {
		t.unreleased = new(t.last)
		return false
	}
	return true
}

// applyLoop takes in a loop's totals. A fill is as good as its allocations one after another, from the lowest id up.
// Any other right loop leaves the same ids in use, since each id that is given is then released by some thread.
func (r *callJudge) applyLoop(s *state, c *call) breach {
	if r.Waives(releases) && slices.ContainsFunc(c.tallies, func(t tally) bool { return t.strayed }) {
		s.unknown = true // such a release may do anything
		return breach{}
	}
	given, refusals := make([]int, len(c.tallies[0].balance)), 0
	for _, t := range c.tallies {
		switch {
		case t.outOfRange != nil && (s.Free() < len(c.tallies) || c.Op == fill): // so all may have been in use
			return r.unlessWaived(s, exhaustion, fmt.Sprintf("it gave %d, which is out of range", *t.outOfRange))
		case t.outOfRange != nil:
			return r.unlessWaived(s, unique, fmt.Sprintf("it gave %d, which is out of range", *t.outOfRange))
		case t.unreleased != nil:
			return r.unlessWaived(s, releases, fmt.Sprintf("release(%d) failed for the thread that had just been given it", *t.unreleased))
		case s.InUse(t.last):
			return r.unlessWaived(s, unique, fmt.Sprintf("it gave %d, which was in use", t.last))
		}
		refusals += t.refusals
		for id, n := range t.balance {
			given[id] += n
		}
	}
	for id, n := range given {
		switch {
		case n < 0:
			return r.unlessWaived(s, releases, fmt.Sprintf("%d was released more often than it was given", id))
		case n > 1 || n == 1 && c.Op != fill:
			return r.unlessWaived(s, unique, fmt.Sprintf("%d was given again before it was released", id))
		case n == 1:
			if b := r.first(s, s.Allocated(id)); b.why != "" {
				return b
			}
		}
	}
	if refusals > 0 && (s.Free() >= len(c.tallies) || c.Op == fill && s.Free() > 0) {
		return r.unlessWaived(s, exhaustion, "an allocation failed, though an id was free")
	}
	return breach{}
}

func (r *callJudge) unlessWaived(s *state, clause props.Clause, why string) breach {
	if s.unknown = r.Waives(clause); s.unknown {
		return breach{}
	}
	return breach{clause, why}
}

func (s step) loopText() string {
	text := "release(allocate())"
	switch s.Op {
	case compete:
		text += ", or if that is refused release(its last id)"
	case fill:
		text = "allocate()"
	}
	if s.stresses() {
		return fmt.Sprintf("%d threads, each over and over: %s", s.Threads, text)
	}
	return fmt.Sprintf("%d times: %s", s.Times, text)
}
