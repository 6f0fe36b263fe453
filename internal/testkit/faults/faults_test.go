package faults_test

import (
	"cmp"
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stormproof/stormproof/internal/testkit/faults"
	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/buckettest"
)

var (
	seeds  = flag.Uint64("seeds", 1, "how many seeds to try each design and each fault with")
	budget = flag.Duration("budget", time.Second/2, "for each check of a correct design; 0 is the suite's default")
	plain  = flag.Bool("plain", false, "check the correct designs without props.Interleave")
)

const ample = time.Minute // on any machine; the first failure ends it

var coreOnly = props.Budget(time.Nanosecond)

func TestCatalogueIsLargeAndAQuarterRaces(t *testing.T) {
	ids, total, races := map[string]bool{}, 0, 0
	for _, s := range faults.Catalogue() {
		if ids[s.ID()] {
			t.Errorf("%s is there twice", s.ID())
		}
		ids[s.ID()] = true
		if s.Name != faults.None {
			total++
		}
		if s.Race {
			races++
		}
	}
	if total < 80 || 4*races < total {
		t.Errorf("%d faults, of which %d are races", total, races)
	}
}

func TestCorrectDesignsPass(t *testing.T) {
	for _, s := range faults.Catalogue() {
		for seed := uint64(0); seed < *seeds && s.Name == faults.None; seed++ {
			t.Run(s.ID(), func(t *testing.T) {
				t.Parallel()
				options := []props.Option{props.Seed(seed), props.Budget(*budget)}
				if !*plain {
					options = append(options, props.Interleave())
				}
				if report := s.Check(t, options...); report.Verdict() != props.Pass {
					t.Error(report)
				} else {
					t.Log(report.Extent())
				}
			})
		}
	}
}

// The core alone must find each fault that is no race, so that the verdict does not depend on the machine's speed.
func TestEachFaultIsBlamedOnItsClause(t *testing.T) {
	for _, s := range faults.Catalogue() {
		for seed := uint64(0); seed < *seeds && s.Name != faults.None && !s.Race; seed++ {
			t.Run(s.ID(), func(t *testing.T) {
				t.Parallel()
				findInCore(t, s, seed)
			})
		}
	}
}

func findInCore(t *testing.T, s faults.Subject, seed uint64) {
	options := []props.Option{coreOnly, props.Seed(seed), props.FailFast(), props.ReduceFor(ample)}
	if s.OwnOracle { // a long case takes seconds to reduce
		options = append(options, props.ReduceFor(time.Second/4))
	}
	report := s.Check(t, options...)
	if len(report.Failures) == 0 || !slices.Contains(s.Clauses, report.Failures[0].Clause.Name) {
		t.Fatalf("it %s, so want one of %v broken; got\n%v", s.Mistake, s.Clauses, report)
	}
	t.Logf("%s: seed %d, case %d, %d steps\n%v", s.ID(), seed, report.Cases, report.Failures[0].Steps, report.Failures[0])
}

// The schedules of a seed are the same on every machine, and so is the one that finds a race.
func TestEachRaceIsFoundAndReduced(t *testing.T) {
	var mu sync.Mutex
	var steps, switches []int
	t.Run("all", func(t *testing.T) {
		for _, s := range faults.Catalogue() {
			for seed := uint64(0); seed < *seeds && s.Race; seed++ {
				t.Run(s.ID(), func(t *testing.T) {
					t.Parallel()
					f := findRace(t, s, seed)
					mu.Lock()
					defer mu.Unlock()
					steps, switches = append(steps, f.Steps), append(switches, f.Switches)
				})
			}
		}
	})
	if slices.Sort(steps); len(steps) > 0 {
		slices.Sort(switches)
		t.Logf("%d races; steps: median %d, most %d; switches: median %d, most %d",
			len(steps), steps[len(steps)/2], slices.Max(steps), switches[len(steps)/2], slices.Max(switches))
	}
}

func findRace(t *testing.T, s faults.Subject, seed uint64) props.Failure {
	const mostSteps, mostSwitches = 12, 3
	var began time.Time
	var took time.Duration
	report := s.Check(t, props.Interleave(), props.Seed(seed), props.AllCases(), props.FailFast(), props.ReduceFor(ample),
		props.OnCase(func() { began = cmp.Or(began, time.Now()) }),
		props.OnFailure(func(props.Failure) { took = cmp.Or(took, time.Since(began)) }))
	if len(report.Failures) == 0 || !s.Allows(report.Failures[0].Clause.Name) || report.Cases > 0 {
		t.Fatalf("it %s, so want one of %v broken under the scheduler; got\n%v", s.Mistake, s.Clauses, report)
	}
	f := report.Failures[0]
	t.Logf("%s: seed %d, %.2f s, %d schedules, %d steps, %d switches, %d replays of %d\n%v",
		s.ID(), seed, took.Seconds(), report.Schedules, f.Steps, f.Switches, f.Repeats, f.Reruns, f)
	if f.Steps > mostSteps || f.Switches > mostSwitches || f.Repeats < f.Reruns {
		t.Error("want it reduced, and to fail every time")
	}
	return f
}

// Go cancels many children of one context in the order of their addresses, which must not show in a run.
func TestSchedulesRepeatWithManyWaiters(t *testing.T) {
	var extents []string
	for range 4 {
		report := buckettest.Check(t, faults.AdjustableBucket(faults.None), buckettest.ZeroRate(), props.Interleave(), coreOnly)
		extents = append(extents, fmt.Sprint(report.Verdict(), " after ", report.Interleaved, " cases in ", report.Schedules, " schedules"))
	}
	if len(slices.Compact(slices.Clone(extents))) > 1 || !strings.HasPrefix(extents[0], "pass") {
		t.Errorf("one seed gave %q", extents)
	}
}

func TestBucketWithoutFIFO(t *testing.T) {
	buckettest.Run(t, faults.Bucket(faults.None), props.Waive("fifo"), props.Budget(time.Second))
	report := buckettest.Check(t, faults.Bucket("smallest-first"), props.Waive("fifo"), props.FailFast(), props.Budget(ample))
	if len(report.Failures) == 0 || report.Failures[0].Clause.Name != "no-starvation" {
		t.Error(report)
	}
}
