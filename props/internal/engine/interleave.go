package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/internal/schedule"
)

// A Scheduler answers requests in another process, the rebuilt test.
type Scheduler interface {
	// Ask returns a [*Crash] with the schedule that was under way, if the case killed that process.
	Ask(context.Context, Request) (Reply, error)
	// Restart has the next request go to a new process.
	Restart()
}

// How hard each case is tried. Points are about a tenth of a microsecond each.
var (
	// Most races show in one schedule of ten, given the right case. So many cases do better than many schedules.
	newCaseSearch = schedule.Search{Runs: 24, Points: 60_000}
	// A saved case has earned more, as its schedule may no longer fit the code.
	savedCaseSearch = schedule.Search{Runs: 1000, Points: 3_000_000}
)

const (
	// The schedules of generated cases that are tried whatever the time, and those that are tried if time allows.
	coreSchedules, plannedSchedules = 3_000, 40_000
	// The former also end after this much work, or so many cases.
	corePoints, coreCases = 10_000_000, 600
	// A race needs few steps, and longer cases are left to the ordinary check.
	mostInterleavedSteps = 150
)

// An Interleaver is a checker whose cases are run and judged by a [Scheduler], each under many schedules.
// It goes before the ordinary check, which a subject's crash would kill.
type Interleaver[Setup, Step, History any] struct {
	*Checker[Setup, Step, History]
	scheduler Scheduler
	request   func() Request // all but the case and the waivers
	latest    Reply
	killed    bool // whether the latest case ended the other process
	points    int
	lethal    bool
}

// NewInterleaver needs a system and options that [NewChecker] accepts.
func NewInterleaver[Setup, Step, History any](
	system System[Setup, Step, History], scheduler Scheduler, o Options,
) *Interleaver[Setup, Step, History] {
	// The first two need a history, which stays in the other process. Schedules take the place of tries.
	system.Guesses, system.Suggest, system.Tries = nil, nil, nil
	checker, _ := NewChecker(system, nil, o)
	i := &Interleaver[Setup, Step, History]{Checker: checker, scheduler: scheduler}
	checker.elsewhere = i.ask
	return i
}

// Decisive reports whether the ordinary check should be left out, because it has no more to find or could not survive.
func (i *Interleaver[Setup, Step, History]) Decisive() bool {
	return i.lethal || len(i.report.Failures) > 0 && i.options.FailFast
}

// ask runs a case in the other process.
func (i *Interleaver[Setup, Step, History]) ask(ctx context.Context, kase Case[Setup, Step]) (*evidence[Setup, Step, History], error) {
	request := i.request()
	request.Case, request.Waived = i.Encode(kase), i.waived
	reply, err := i.scheduler.Ask(ctx, request)
	if i.latest = reply; reply.Spent {
		i.scheduler.Restart()
	}
	var crash *Crash
	if crash, i.killed = errors.AsType[*Crash](err); i.killed {
		var account []props.Line // the history is lost, and so the case must stand for it
		for _, line := range strings.Split(strings.TrimSpace(request.Case), "\n")[1:] {
			account = append(account, props.Line{Call: line})
		}
		account = append(account, props.Line{Call: "in one of these calls"})
		reply.Failure = &props.Failure{System: i.system.Name, Clause: crash.Clause, Account: account, Culprit: len(account) - 1, Why: crash.Why, Detail: crash.Detail}
		if reply.Schedule != nil {
			reply.Failure.Switches = reply.Schedule.Preemptions()
		}
		if reply.Lethal, err = true, nil; i.waives(crash.Clause) {
			return nil, nil
		}
	}
	switch {
	case err != nil:
		return nil, err
	case reply.Refusal != "":
		return nil, errors.New(reply.Refusal)
	case reply.Failure == nil:
		return nil, nil
	}
	f := reply.Failure
	f.Case, f.Steps = Encode(Header{System: i.system.Name, Settings: i.options.Settings, Schedule: reply.Schedule}, kase), len(kase.Steps)
	return &evidence[Setup, Step, History]{kase: kase, clause: f.Clause, line: f.Culprit, reply: &reply}, nil
}

// search runs a case under some schedules, and counts them.
func (i *Interleaver[Setup, Step, History]) search(
	ctx context.Context, kase Case[Setup, Step], s schedule.Search,
) *evidence[Setup, Step, History] {
	s.Patient = true
	i.request = func() Request { return Request{Search: s} }
	found, err := i.runOnce(ctx, kase)
	if i.err = err; err != nil {
		return nil
	}
	i.report.Interleaved += min(1, i.latest.Schedules)
	i.report.Schedules, i.points = i.report.Schedules+i.latest.Schedules, i.points+i.latest.Points
	for _, s := range i.latest.Clauses {
		i.count(finding{clause: s.Name, tested: s.Tested, undecided: s.Undecided > 0})
	}
	return found
}

// SurvivesProbe reports whether the subject can be run in this process, as far as one short case shows.
func (i *Interleaver[Setup, Step, History]) SurvivesProbe(ctx context.Context) bool {
	if i.system.Probe == nil {
		return true
	}
	found := i.search(ctx, *i.system.Probe, schedule.Search{})
	return found == nil || !found.reply.Lethal || found.clause != NoPanic
}

// Examine runs a new case. If that breaks a clause, it reduces and records the failure, and returns true.
func (i *Interleaver[Setup, Step, History]) Examine(ctx context.Context, kase Case[Setup, Step]) bool {
	return i.examineWith(ctx, kase, newCaseSearch.Runs)
}

func (i *Interleaver[Setup, Step, History]) examineWith(ctx context.Context, kase Case[Setup, Step], runs int) bool {
	s := newCaseSearch
	s.Runs = runs
	s.Seed = uint64(Seeded(i.options.Seed, i.report.Schedules).Uniform(0, 1<<31))
	found := i.search(ctx, kase, s)
	return found != nil && i.conclude(ctx, i.reduce(ctx, i.control(ctx, found)), len(kase.Steps))
}

// Rerun runs a saved case under its schedule, if it has one, and then under others like it. It does not reduce the case.
func (i *Interleaver[Setup, Step, History]) Rerun(ctx context.Context, kase Case[Setup, Step], saved *schedule.Schedule) {
	s := savedCaseSearch
	s.Seed, s.Near = i.options.Seed, saved
	if found := i.search(ctx, kase, s); found != nil {
		i.conclude(ctx, []*evidence[Setup, Step, History]{found}, len(kase.Steps))
	}
}

// Explore runs the system's short core cases, and then generated ones. Only a part of those depends on the time.
func (i *Interleaver[Setup, Step, History]) Explore(ctx context.Context) {
	began, budget := time.Now(), cmp.Or(i.options.Budget, defaultBudget)
	runs := newCaseSearch.Runs
	run := func(kase Case[Setup, Step]) {
		if len(kase.Steps) > mostInterleavedSteps {
			return
		}
		i.options.OnCase()
		for spent := time.Since(began); !i.finished() && i.examineWith(ctx, kase, runs); {
			began = time.Now().Add(-spent)
		}
	}
	if i.system.Probe != nil {
		run(*i.system.Probe)
	}
	generated := 0
	for ; generated < coreCases && i.report.Schedules < coreSchedules && i.points < corePoints && !i.finished(); generated++ {
		run(i.small(generated))
	}
	core, _ := i.split(i.system.Core)
	runs = min(runs, max(2, coreSchedules/max(1, len(core))))
	for _, kase := range core {
		run(kase)
	}
	runs = newCaseSearch.Runs
	for ; !i.finished(); generated++ {
		planned := generated < i.system.Cases && i.report.Schedules < plannedSchedules
		inTime := time.Since(began) < budget
		if i.options.Budget > 0 && !inTime || i.options.Budget == 0 && (!planned || !inTime && !i.options.AllCases) {
			break
		}
		run(i.small(generated))
	}
	if i.report.Schedules == 0 && i.err == nil {
		i.err = errors.New("no case came to an end under the scheduler")
	}
}

// small returns one of the seed's generated cases, which are mostly small.
func (i *Interleaver[Setup, Step, History]) small(index int) Case[Setup, Step] {
	const sizeStride = 37 // which has no factor in common with the number of sizes
	choices := Seeded(i.options.Seed, -1-index)
	size := int64(index * sizeStride % (MaxSize + 1))
	choices.size, choices.scheduled = size*size/MaxSize, true
	return i.system.Generate(choices)
}

// SuitsScheduler reports whether a subject for which [TryFakeTime] returned err can be interleaved.
// The scheduler lets time pass while a goroutine waits for a mutex.
func SuitsScheduler(err error) bool {
	_, stalled := errors.AsType[*lockStall](err)
	return err == nil || stalled || errors.Is(err, errWaitsUnderMutex)
}

// Continue starts a check from what an [Interleaver] has found.
func (c *Checker[Setup, Step, History]) Continue(r props.Report) {
	c.Absorb(r)
	c.report.Failures = slices.Clone(r.Failures)
	for _, f := range r.Failures {
		c.waived = append(c.waived, f.Clause.Name)
	}
}
