package engine

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/stormproof/stormproof/props/internal/schedule"
)

// The schedules that a candidate case is given. They aim at the lines where the best schedule so far switches,
// so a few are enough to drop most steps.
const briefSearch, thoroughSearch = 12, 100

// reduce returns ever simpler forms of a failure.
//
// A case may be stuck at a size that only several changes at once would lower. So while it is still long,
// the same race is looked for in small generated cases, and those are reduced too.
func (i *Interleaver[Setup, Step, History]) reduce(
	ctx context.Context, found *evidence[Setup, Step, History],
) []*evidence[Setup, Step, History] {
	const shortCase, freshCases, mostFreshStarts = 4, 200, 4
	deadline := time.Now().Add(i.options.ReduceFor)
	r := i.reducerFrom(ctx, found, deadline)
	i.descend(r, briefSearch)
	for n, starts := 0, 0; n < freshCases && starts < mostFreshStarts && len(r.best.kase.Steps) > shortCase && !r.stopped; n++ {
		choices := Seeded(i.options.Seed+1, n)
		choices.size, choices.scheduled = int64(n%(MaxSize/4)), true
		i.aim(r, briefSearch, false)
		if other := r.attempt(i.system.Generate(choices)); other != nil && other.clause == r.best.clause {
			starts++
			fresh := i.reducerFrom(ctx, other, deadline)
			if i.descend(fresh, briefSearch); isSimpler(fresh.best, r.best) {
				r.adopt(fresh.best)
			}
		}
	}
	i.descend(r, thoroughSearch)
	return r.forms
}

func isSimpler[Setup, Step, History any](a, b *evidence[Setup, Step, History]) bool {
	return cmp.Or(len(a.kase.Steps)-len(b.kase.Steps), a.reply.Failure.Switches-b.reply.Failure.Switches) < 0
}

func (i *Interleaver[Setup, Step, History]) reducerFrom(
	ctx context.Context, found *evidence[Setup, Step, History], deadline time.Time,
) *reducer[Setup, Step, History] {
	r := &reducer[Setup, Step, History]{Checker: i.Checker, ctx: ctx, deadline: deadline, stopped: !time.Now().Before(deadline)}
	r.setBest(found)
	return r
}

// descend reduces the steps, and before and after that the switches.
func (i *Interleaver[Setup, Step, History]) descend(r *reducer[Setup, Step, History], runs int) {
	i.system.Guesses = func(Case[Setup, Step], History, int) (guesses []Case[Setup, Step]) {
		for _, text := range r.best.reply.Guesses {
			if guess, err := i.system.Read(strings.NewReader(text)); err == nil {
				guesses = append(guesses, guess)
			}
		}
		return guesses
	}
	fewerSwitches := func() {
		const effort = 4 // times that for a candidate, as there is just one case to search
		i.aim(r, effort*runs, true)
		for simpler := true; simpler && r.best.reply.Failure.Switches > 0 && !r.stopped; {
			simpler = r.adopt(r.attempt(r.best.kase))
		}
	}
	fewerSwitches()
	i.aim(r, runs, false)
	r.descend(1, 0)
	fewerSwitches()
}

// aim has the cases to come searched near the reducer's best schedule, whichever that is by then.
func (i *Interleaver[Setup, Step, History]) aim(r *reducer[Setup, Step, History], runs int, fewer bool) {
	const pointsPerRun = 3000
	i.request = func() Request {
		search := schedule.Search{Seed: uint64(len(r.forms)), Runs: runs, Points: runs * pointsPerRun, Near: r.best.reply.Schedule, Fewer: fewer}
		return Request{Search: search}
	}
}

// conclude records the simplest form that fails again in a new process, and reports whether it recorded any.
func (i *Interleaver[Setup, Step, History]) conclude(ctx context.Context, forms []*evidence[Setup, Step, History], stepsBefore int) bool {
	best := i.repeat(ctx, forms[len(forms)-1])
	for n := len(forms) - 1; n > 0 && best.repeats == 0; {
		n /= 2
		if earlier := i.repeat(ctx, forms[n]); earlier.repeats > 0 {
			best = earlier
		}
	}
	if best.repeats == 0 && best.reply.Lethal { // earlier runs were to blame, as when one left a package's lock held
		return false
	}
	i.record(ctx, best, stepsBefore)
	f, told := &i.report.Failures[len(i.report.Failures)-1], best.reply.Failure
	f.Hint, f.Timeline, f.Waivable = told.Hint, told.Timeline, f.Waivable && told.Switches == 0
	i.lethal = i.lethal || best.reply.Lethal
	return true
}

// repeat runs a failure's case under its very schedule, and counts how often it fails. A replay mostly takes well
// under a millisecond. One that is long, or that needs a new process, is made only a few times.
func (i *Interleaver[Setup, Step, History]) repeat(ctx context.Context, e *evidence[Setup, Step, History]) *evidence[Setup, Step, History] {
	const fewestReruns, mostReruns, mostPoints = 3, 100, 1_000_000
	i.scheduler.Restart()
	exact := schedule.Search{Near: e.reply.Schedule}
	reruns, repeats, points := 0, 0, 0
	i.request = func() Request { return Request{Search: exact, Final: repeats == 0} }
	for cheap := true; reruns < fewestReruns || cheap && reruns < mostReruns; reruns++ {
		again, _ := i.runOnce(ctx, e.kase)
		if again != nil && again.clause == e.clause {
			if repeats++; repeats == 1 {
				e = again
			}
		}
		points += i.latest.Points
		cheap = points < mostPoints && i.latest.Schedules > 0 && !i.latest.Spent && !i.killed
	}
	e.reruns, e.repeats = reruns, repeats
	return e
}
