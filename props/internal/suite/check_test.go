package suite_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stormproof/stormproof/props"
)

func (subject toySubject) check(t *testing.T, options ...props.Option) props.Report {
	return toySuite.Check(t, subject, options...)
}

func statuses(r props.Report) string {
	text := string(r.Verdict())
	for _, c := range r.Clauses {
		text += fmt.Sprintf(", %s %s", c.Name, c.Status)
	}
	return text
}

func TestReducesToKnownMinimalCases(t *testing.T) {
	pair := func(related func(a, b int64) bool) func([]int64) bool {
		return func(numbers []int64) bool {
			for i, a := range numbers {
				if slices.ContainsFunc(numbers[i+1:], func(b int64) bool { return related(a, b) }) {
					return true
				}
			}
			return false
		}
	}
	for want, bad := range map[string]func([]int64) bool{
		"limit 617 [617]":   hasAtLeast(617),
		"limit 40 [-40]":    func(n []int64) bool { return len(n) > 0 && slices.Min(n) <= -40 },
		"limit 0 [0 0 0 0]": func(n []int64) bool { return len(n) >= 4 },
		"limit 10 [10 10]":  pair(func(a, b int64) bool { return a >= 10 && a == b }),
		"limit 11 [10 11]":  pair(func(a, b int64) bool { return a >= 10 && a+1 == b }),
	} {
		for seed := range uint64(20) {
			report := breaksFirstIf(bad).check(t, props.Seed(seed), props.FailFast())
			if len(report.Failures) != 1 {
				t.Fatalf("%s, seed %d: %v", want, seed, report)
			}
			if line := report.Failures[0].Account[0]; line.Call+" "+line.Result != want {
				t.Errorf("seed %d: reduced to %v, want %s", seed, line, want)
			}
		}
	}
}

func TestRaceIsReducedAndNamedAfterItsMostBasicClause(t *testing.T) {
	racy := toy
	racy.Tries = func(toyCase) int { return 100 }
	chances := 0
	report := suiteOf(racy).Check(t, func(numbers []int64) []string {
		if hasAtLeast(700)(numbers) {
			chances++
			if chances == 1 {
				return []string{"second"} // as what it leaves behind may look
			} else if chances%10 == 0 {
				return []string{"first"}
			}
		}
		return nil
	}, props.FailFast(), props.ReduceFor(time.Minute))
	if got := report.Failures[0]; got.Clause != first || got.Account[0].Result != "[700]" || !strings.Contains(got.String(), "now and then") || got.Waivable {
		t.Error(got)
	}
}

// The control of a long case may pass by accident, as when it moves the instants at which later steps were aimed.
func TestControlOfTheReducedCaseCanClearAClause(t *testing.T) {
	controlled := toy
	controlled.Control = func(c toyCase, suspect props.Clause) (toyCase, bool) {
		c = c.Clone()
		c.Setup.Limit = 1000
		for i := range c.Steps {
			c.Steps[i].N = 999
		}
		return c, suspect == second
	}
	report := suiteOf(controlled).Check(t, func(numbers []int64) []string {
		if slices.Equal(numbers, []int64{999}) {
			return []string{"first"}
		} else if len(numbers) > 0 && slices.Min(numbers) <= -700 {
			return []string{"second"}
		}
		return nil
	}, props.FailFast())
	if len(report.Failures) != 1 || report.Failures[0].Clause != first {
		t.Error(report)
	}
}

func TestShortCaseThatAlwaysFailsIsNotTradedForOneThatNeedsLuck(t *testing.T) {
	racy := toy
	racy.Tries = func(toyCase) int { return 100 }
	chances := 0
	report := suiteOf(racy).Check(t, breaksFirstIf(func(numbers []int64) bool {
		if len(numbers) == 2 {
			chances++
			return chances%4 == 1
		}
		return len(numbers) > 2
	}), props.FailFast(), props.ReduceFor(time.Minute))
	if got := report.Failures[0]; got.Account[0].Result != "[0 0 0]" || got.Repeats != got.Reruns || !got.Waivable {
		t.Error(got)
	}
}

func TestReportCoversEveryClause(t *testing.T) {
	both := toySubject(func([]int64) []string { return []string{"first", "second"} })
	for want, report := range map[string]props.Report{
		"pass, first held, second held, unused unchecked, no-panic held":                        toySubjects["correct"].check(t),
		"fail, first broken, second held, unused unchecked, no-panic held":                      toySubjects["over-700"].check(t),
		"pass, first unchecked, second held, unused unchecked, no-panic held":                   toySubjects["over-700"].check(t, props.Waive("first")),
		"fail, first broken, second broken, unused unchecked, no-panic held":                    both.check(t),
		"fail, first unchecked, second broken, unused unchecked, no-panic held":                 both.check(t, props.Waive("first")),
		"fail, first held, second held, unused unchecked, no-panic broken":                      toySubjects["panics"].check(t),
		"inconclusive, first unchecked, second unchecked, unused unchecked, no-panic unchecked": both.check(t, props.Waive("first", "second", "no-panic")),
	} {
		if got := statuses(report); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestPanicIsReducedAndLocated(t *testing.T) {
	got := toySubjects["panics"].check(t).Failures[0].String()
	if !strings.Contains(got, "[5]    <- panic: too much") || !strings.Contains(got, "toy_test.go") || strings.Contains(got, "inprocess.go") {
		t.Error(got)
	}
}

func TestUnfinishedCaseBlamesNobody(t *testing.T) {
	exits := toySubject(func([]int64) []string { runtime.Goexit(); return nil })
	for want, report := range map[string]props.Report{
		"toy_test.go":         toySubjects["stalls"].check(t, props.Watchdog(100*time.Millisecond)),
		"ended its goroutine": exits.check(t),
	} {
		if report.Verdict() != props.Inconclusive || !strings.Contains(report.Doubt, want) {
			t.Errorf("want an inconclusive report with %q, got %v", want, report)
		}
	}
}

func TestSeedDecidesTheCases(t *testing.T) {
	cases := func(seed uint64) (seen []string) {
		toySubject(func(numbers []int64) []string { seen = append(seen, fmt.Sprint(numbers)); return nil }).check(t, props.Seed(seed))
		return seen
	}
	one := cases(1)
	if !slices.Equal(one, cases(1)) {
		t.Error("one seed gave different cases")
	}
	if all := slices.Sorted(slices.Values(append(one, cases(2)...))); len(slices.Compact(all)) != 2*toy.Cases+1 { // they share the core
		t.Error("adjacent seeds share cases")
	}
}

func TestBudgetReplacesTheCaseCount(t *testing.T) {
	if report := toySubjects["correct"].check(t, props.Budget(1)); report.Cases >= toy.Cases || report.Verdict() != props.Pass {
		t.Errorf("with no time: %v", report)
	}
	calls := 0
	late := breaksFirstIf(func([]int64) bool { calls++; return calls > 2*toy.Cases })
	if report := late.check(t, props.Budget(time.Hour), props.FailFast()); report.Cases != 2*toy.Cases+1 {
		t.Errorf("with plenty of time: %v", report)
	}
}
