package suite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/internal/coverage"
	"github.com/stormproof/stormproof/props/internal/engine"
	"github.com/stormproof/stormproof/props/internal/hooks"
	"github.com/stormproof/stormproof/props/internal/schedule"
)

// goTest is a suite at work on one subject in one Go test. It keeps that test's saved cases.
type goTest[Subject, Setup, Step, History any] struct {
	Definition[Subject, Setup, Step, History]
	subject Subject
	options engine.Options
	system  engine.System[Setup, Step, History] // under those options
	store   engine.Store
	notes   []string
	// lastTarget serves again under KeepTarget.
	lastTarget engine.Target[Setup, Step, History]
	// Whether the subject has been tried for fake time, and the error if no clock can judge it.
	clockChosen  bool
	clockDoubt   error
	clockTrouble error // what the trial returned

	call         call
	interleaving *interleaving[Setup, Step, History] // nil without that option

	// The first complaint. rapid goes on to minimise its own input, through many more failures, which need
	// not each be reduced and saved.
	complaint string

	// Fuzz sets these.
	limited context.Context          // ends before the fuzzer's patience with the present input
	filter  *coverage.Filter         // records each run of a case
	fatal   func(*testing.T, string) // takes the place of t.Fatal
	// A case that hangs is saved only under -fuzz. Any other comes again by itself, from its seed.
	savesUnfinished bool
}

func (s suite[Subject, Setup, Step, History]) prepare(
	tb testing.TB, subject Subject, options []props.Option,
) *goTest[Subject, Setup, Step, History] {
	tb.Helper()
	test := &goTest[Subject, Setup, Step, History]{Definition: s.Definition, subject: subject, store: engine.StoreOf(tb.Name())}
	var err error
	if test.options, err = engine.Resolve(options); err != nil {
		tb.Fatalf("cannot check: %v", err)
	}
	test.fit(tb)
	if test.options.SaveFirst {
		tb.Cleanup(test.store.Prune)
	}
	test.call = newCall(tb, s.Definition.Name)
	if test.options.Interleave && !hooks.Enabled() {
		test.prepareInterleaving(tb)
	}
	return test
}

// fit makes the system match the options.
func (g *goTest[Subject, Setup, Step, History]) fit(tb testing.TB) {
	tb.Helper()
	var err error
	if g.system, err = g.System(g.options); err == nil {
		_, err = engine.NewChecker(g.system, nil, g.options)
	}
	if err != nil {
		tb.Fatalf("cannot check: %v", err)
	}
}

func (g *goTest[Subject, Setup, Step, History]) refuseDriver(tb testing.TB) {
	tb.Helper()
	if g.options.Driver != nil {
		tb.Fatal("cannot check: props.Drive is for Run and Check, as here the cases come from rapid or the fuzzer")
	}
}

func (g *goTest[Subject, Setup, Step, History]) checker(t *testing.T) *engine.Checker[Setup, Step, History] {
	if g.lastTarget == nil || !g.KeepTarget {
		g.lastTarget = g.target(t, g.options)
	}
	checker, _ := engine.NewChecker(g.system, g.lastTarget, g.options) // fit has seen it succeed
	return checker
}

func (g *goTest[Subject, Setup, Step, History]) context(t *testing.T) context.Context {
	if g.limited != nil {
		return g.limited
	}
	return t.Context()
}

// noteOverdue gives a report the real cause of its doubt, if the fuzzer's patience has run out.
func (g *goTest[Subject, Setup, Step, History]) noteOverdue(report props.Report) props.Report {
	if report.Verdict() == props.Inconclusive && g.limited != nil && g.limited.Err() != nil {
		report.Doubt = engine.Overdue(inputLimit)
	}
	return report
}

func (g *goTest[Subject, Setup, Step, History]) fatalf(t *testing.T, format string, args ...any) {
	t.Helper()
	if g.fatal != nil {
		g.fatal(t, fmt.Sprintf(format, args...))
	}
	t.Fatalf(format, args...)
}

func (g *goTest[Subject, Setup, Step, History]) target(t *testing.T, o engine.Options) engine.Target[Setup, Step, History] {
	target := g.Target(t, g.subject, o)
	if g.filter != nil {
		target = g.recorded(target)
	}
	if o.SaveFirst {
		return g.savingFirst(target)
	}
	return target
}

func (g *goTest[Subject, Setup, Step, History]) recorded(target engine.Target[Setup, Step, History]) engine.Target[Setup, Step, History] {
	return func(ctx context.Context, c engine.Case[Setup, Step]) (history History, err error) {
		g.filter.Record(func() { history, err = target(ctx, c) })
		return history, err
	}
}

func (g *goTest[Subject, Setup, Step, History]) savingFirst(target engine.Target[Setup, Step, History]) engine.Target[Setup, Step, History] {
	return func(ctx context.Context, c engine.Case[Setup, Step]) (history History, err error) {
		path, err := g.store.Create("crash", engine.Encode(engine.Header{System: g.system.Name, Settings: g.options.Settings}, c))
		if err != nil {
			return history, err
		}
		history, err = target(ctx, c)
		return history, errors.Join(err, os.Remove(path))
	}
}

// check gives a new checker to work. If the subject turns out to need real time, it does so once more in that.
func (g *goTest[Subject, Setup, Step, History]) check(t *testing.T, work func(*engine.Checker[Setup, Step, History]) props.Report) props.Report {
	t.Helper()
	if g.Enter != nil {
		g.Enter(t, g.options)
	}
	g.chooseClock(t)
	checker := g.checker(t)
	if g.clockDoubt != nil {
		report := checker.Report()
		report.Doubt = g.clockDoubt.Error()
		return report
	}
	report := work(checker)
	if g.changesToRealTime(t, checker.Err()) {
		report = work(g.checker(t))
	}
	report.Notes = append(report.Notes, g.notes...)
	return report
}

// chooseClock tries the subject for fake time, once in a test and before its first case.
func (g *goTest[Subject, Setup, Step, History]) chooseClock(t *testing.T) {
	t.Helper()
	if g.clockChosen || g.options.RealTime {
		return
	}
	g.clockChosen = true
	target := func(o engine.Options) engine.Target[Setup, Step, History] { return g.target(t, o) }
	if g.clockTrouble = engine.TryFakeTime(g.context(t), g.System, target, &g.options); !g.changesToRealTime(t, g.clockTrouble) {
		g.clockDoubt = g.clockTrouble
	}
}

// changesToRealTime does so if err asks for it.
func (g *goTest[Subject, Setup, Step, History]) changesToRealTime(t *testing.T, err error) bool {
	t.Helper()
	need, ok := errors.AsType[*engine.NeedsRealTime](err)
	if ok {
		g.options.RealTime = true
		g.notes = append(g.notes, "checked in real time, because "+need.Reason)
		g.fit(t)
	}
	return ok
}

func (g *goTest[Subject, Setup, Step, History]) explore(t *testing.T) props.Report {
	t.Helper()
	if g.options.Driver != nil {
		return g.drive(t)
	}
	return g.checkBoth(t,
		func(i *engine.Interleaver[Setup, Step, History]) { i.Explore(t.Context()) },
		func(c *engine.Checker[Setup, Step, History]) props.Report { return c.Explore(t.Context()) })
}

// start is what comes before the cases of rapid: the saved ones, and a guard against an empty pass.
func (g *goTest[Subject, Setup, Step, History]) start(t *testing.T) {
	t.Helper()
	g.options.FailFast = true
	g.replaySaved(t)
	if report := g.screen(t); report.Verdict() != props.Pass {
		t.Fatal(g.explain(report))
	}
}

func (g *goTest[Subject, Setup, Step, History]) screen(t *testing.T) props.Report {
	t.Helper()
	return g.check(t, func(c *engine.Checker[Setup, Step, History]) props.Report { return c.Screen(g.context(t)) })
}

func (g *goTest[Subject, Setup, Step, History]) replaySaved(t *testing.T) {
	t.Helper()
	paths, err := g.store.Paths()
	if err != nil {
		g.fatalf(t, "cannot read the saved cases: %v", err)
	}
	for _, path := range paths {
		report := g.checkBoth(t, func(i *engine.Interleaver[Setup, Step, History]) {
			t.Helper()
			if saved, under, ok := g.load(t, g.interleaving.system, path); ok {
				i.Rerun(g.context(t), saved, under)
			}
		}, func(c *engine.Checker[Setup, Step, History]) props.Report {
			t.Helper()
			if saved, _, ok := g.load(t, g.system, path); ok {
				c.Rerun(g.context(t), saved)
			}
			return c.Report()
		})
		if report.Verdict() != props.Pass {
			g.fatalf(t, "%s", explainReplayed(g.noteOverdue(report), path))
		}
	}
}

// load reads a saved case, and reports whether it is one to replay.
func (g *goTest[Subject, Setup, Step, History]) load(
	t *testing.T, system engine.System[Setup, Step, History], path string,
) (saved engine.Case[Setup, Step], under *schedule.Schedule, ok bool) {
	t.Helper()
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		saved, under, err = system.ReadScheduled(file)
	}
	switch {
	case errors.Is(err, engine.ErrOtherSystem) || errors.Is(err, engine.ErrNotApplicable):
		t.Logf("skipping %s: %v", path, err)
	case err != nil:
		g.fatalf(t, "cannot replay %s: %v", path, err)
	case g.options.NoExtremes && system.IsExtreme(saved):
		t.Logf("skipping %s: it is an extreme case", path)
	default:
		ok = true
	}
	return saved, under, ok
}

// examine runs the case that next returns, and returns what to fail the test with, if anything.
func (g *goTest[Subject, Setup, Step, History]) examine(t *testing.T, next func(*engine.Checker[Setup, Step, History]) engine.Case[Setup, Step]) string {
	report := g.checkOne(t, next)
	if report.Verdict() == props.Pass {
		return ""
	}
	if g.complaint == "" {
		g.complaint, g.options.ReduceFor = g.explain(report), 0
	}
	return g.complaint
}

// drive judges each of the driver's cases afresh, as the driver may shrink a failing one and must see it
// fail again. The report has the sum of what they tested, and the last that did not pass.
func (g *goTest[Subject, Setup, Step, History]) drive(t *testing.T) props.Report {
	t.Helper()
	total := g.checker(t)
	g.options.Driver(func(in props.Input) bool {
		report := g.checkOne(t, func(c *engine.Checker[Setup, Step, History]) engine.Case[Setup, Step] {
			if in.Case == "" {
				return c.FromChoices(engine.FromBytes(in.Bytes))
			}
			given, err := g.system.Read(strings.NewReader(in.Case))
			if err != nil {
				t.Fatalf("cannot check this case: %v\n%s", err, in.Case)
			}
			return given
		})
		total.Absorb(report)
		return report.Verdict() == props.Pass
	})
	return total.Conclusion()
}
