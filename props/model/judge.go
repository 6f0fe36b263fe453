package model

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/internal/engine"
)

// The judge looks for a replay that explains the history. The oracle cannot be copied, so each replay starts
// from a new one. Say that two threads overlapped in the second round:
//
//	round 1   Push(1)
//	round 2   thread 1: Push(2)   thread 2: Push(3)
//	round 3   Pop() gave 1
//	round 4   Pop() gave 3
//
// The first replay decides for Push(2), Push(3), and differs in round 4. The second changes the last decision,
// and explains it all. Had neither done so, the one that came furthest would be shown.

// A path is the decisions of a replay. They count up like an odometer, from the last one back.
type path struct {
	taken, options []int
	next           int
}

func (p *path) choose(options int) int {
	if options == 1 {
		return 0
	}
	if p.next == len(p.taken) {
		p.taken, p.options = append(p.taken, 0), append(p.options, options)
	}
	p.next++
	return min(p.taken[p.next-1], options-1)
}

// advance moves to the next path that differs before the point at which the last replay ended.
func (p *path) advance() (more bool) {
	last := p.next - 1
	for last >= 0 && p.taken[last]+1 == p.options[last] {
		last--
	}
	if last >= 0 {
		p.taken[last]++
	}
	p.taken, p.options, p.next = p.taken[:last+1], p.options[:last+1], 0
	return last >= 0
}

// An explanation is the outcome of a search. With no mismatch, the history is either explained or undecided.
type explanation struct {
	mismatch  *mismatch
	undecided bool
	refused   bool // in some order, the oracle panicked or never returned
	unmatched map[error]bool
}

// search tries each path, up to a limit on the rounds that it plays in all.
func (p *profile) search(c modelCase, h history, earlier map[error]bool) (e explanation, _ error) {
	const mostRounds, fewestReplays = 20_000, 8
	decisions := &path{}
	for range max(fewestReplays, mostRounds/(len(h.rounds)+1)) {
		r := &replay{
			profile: p, inexactTime: !h.fakeTime, earlier: earlier, unmatched: map[error]bool{},
			history: h, path: decisions, answers: map[*call][]snapshot{}, atTheEnd: map[*operation]int{},
		}
		err := p.withOracle(c, h.began, func(oracle reflect.Value, _ *history, clock *engine.Clock) error {
			r.oracle, r.clock = oracle, clock
			return r.run()
		})
		_, refused := errors.AsType[*engine.Crash](err) // this order is outside the contract, and may have been the true one
		switch {
		case err == nil:
			return explanation{unmatched: r.unmatched}, nil
		case refused || r.unfair:
			e.undecided, e.refused = true, e.refused || refused
		case !errors.Is(err, errMismatch):
			return e, err
		case e.mismatch == nil || r.mismatch.round > e.mismatch.round:
			e.mismatch = r.mismatch
		}
		if !decisions.advance() {
			if e.undecided {
				e.mismatch = nil
			}
			return e, nil
		}
	}
	return explanation{undecided: true, refused: e.refused}, nil
}

// explain searches until it knows which of the oracle's errors are sentinels, and that the oracle is sure of itself.
func (p *profile) explain(c modelCase, h history) (explanation, error) {
	first, err := p.search(c, h, nil)
	earlier := first.unmatched
	if err == nil && len(earlier) > 0 {
		first, err = p.search(c, h, earlier)
	}
	// Calls that wake at one instant may run in any order within the oracle, so that it has several right answers.
	again := 1
	if len(h.everWaited) > 1 && !p.servesAnyOrder() {
		again = 8
	}
	for ; again > 0 && err == nil && first.mismatch != nil; again-- {
		var next explanation
		if next, err = p.search(c, h, earlier); err == nil && next.mismatch == nil {
			return next, nil
		}
		if m := first.mismatch; err == nil && m.why != next.mismatch.why && len(h.everWaited) <= 1 {
			return next, fmt.Errorf("%w: the oracle gives different answers to the same calls (%s; then %s). If it makes tokens, pass model.Opaque; "+
				"if several answers are right, give it an Accept method", engine.ErrSetup, m.why, next.mismatch.why)
		}
	}
	return first, err
}

func (p *profile) judge(c modelCase, h history, j *engine.Judgement) {
	if h.crashed != nil { // and so might the oracle have
		j.Undecided(results)
		return
	}
	overlaps := overlapsUpTo(h, len(h.rounds))
	if h.fakeTime {
		j.Tested(engine.NoDeadlock, 1)
	}
	if !slices.ContainsFunc(p.operations, (*operation).mayWait) && h.slowCalls == 0 {
		j.Skip(waits, "no method takes a context")
	}
	if overlaps > 0 && j.Waives(engine.Atomic) {
		return
	}
	e, err := p.explain(c, h)
	switch {
	case err != nil:
		j.Abort(err)
	case e.undecided && overlaps > 0:
		j.Undecided(engine.Atomic)
	case e.undecided:
		j.Undecided(results)
	case e.mismatch != nil:
		p.blame(h, e.mismatch, j)
	default:
		j.Tested(results, p.count(h))
		j.Tested(waits, len(h.everWaited))
		j.Tested(engine.Atomic, overlaps)
	}
}

func (p *profile) blame(h history, m *mismatch, j *engine.Judgement) {
	clause, why := m.clause, m.why
	if j.Waives(clause) {
		return
	}
	if overlapsUpTo(h, m.round) > 0 {
		clause, why = engine.Atomic, engine.NoOrder+"; in the closest order, "+why
	}
	_, line := account(h, m)
	if h.fakeTime {
		j.Break(clause, line+1, why) // after the setup's line
	} else {
		j.BreakIfRepeated(clause, line+1, why)
	}
}

// overlapsUpTo counts, in so many rounds, the calls that were made while another of their burst was under way.
func overlapsUpTo(h history, rounds int) (count int) {
	for _, r := range h.rounds[:rounds] {
		for _, c := range r.calls {
			if len(r.calls) > 1 && slices.ContainsFunc(r.calls, func(other *call) bool {
				underWay := other.endedIn != other.madeIn || other.Op == cancel || c.Op == cancel || c.Called < other.Returned
				return other.Called < c.Called && underWay
			}) {
				count++
			}
		}
	}
	return count
}

// suggest proposes that a named type in which results differ is a token, or that waiters have no order.
func (p *profile) suggest(c modelCase, h history) (suggestions []engine.Suggestion) {
	e, _ := p.explain(c, h)
	if m := e.mismatch; m != nil && m.clause == results && m.in != nil && m.in.PkgPath() != "" && m.in != durationType && p.taken[m.in] {
		var o engine.Options
		addTo("opaque", append(slices.Clip(p.opaque), m.in.String())...)(&o)
		suggestions = append(suggestions, engine.Suggestion{Name: "opaque", Value: o.Settings["opaque"], Option: "model.Opaque[" + m.in.Name() + "]()"})
	}
	if len(h.everWaited) > 0 {
		suggestions = append(suggestions, engine.Suggestion{Name: "any-order", Value: "true", Option: "model.AnyOrder()"})
	}
	return suggestions
}

var (
	results = props.Clause{
		Name: "results", Promise: "each call returns what the oracle's does",
		Situation: "answers unlike their method's last", Universal: true,
	}
	waits = props.Clause{Name: "waits", Promise: "a call waits as long as the oracle's does, and no longer", Situation: "calls that waited"}
)

const systemName = "model"

func (l *oracleRunner) system(o engine.Options) (engine.System[setup, step, history], error) {
	p, err := l.profile(o)
	if err != nil {
		return engine.System[setup, step, history]{}, err
	}
	return engine.System[setup, step, history]{
		Name:       systemName,
		Clauses:    []props.Clause{engine.NoPanic, engine.NoDeadlock, results, waits, engine.Atomic},
		Essential:  []props.Clause{results},
		Settings:   p.settings(),
		Core:       p.core,
		Long:       p.long,
		Generate:   p.generate,
		Decode:     p.decode,
		Texts:      texts,
		Cases:      3000,
		BeforeLong: 1000,
		Extreme:    p.extreme,
		Probe:      &l.probe,
		Validate:   p.validate,
		Judge:      p.judge,
		Narrate:    narrate,
		Notes:      p.notes,
		Numbers:    numbers,
		Simpler:    p.simpler,
		Tries:      p.tries,
		Suggest:    p.suggest,
		Refit:      l.system,
	}, nil
}
