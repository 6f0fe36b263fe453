package suite

import (
	"context"
	"flag"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/internal/coverage"
	"github.com/stormproof/stormproof/props/internal/dictionary"
	"github.com/stormproof/stormproof/props/internal/engine"
	"github.com/stormproof/stormproof/props/internal/hooks"
)

const (
	// Go ends a worker without a word once an input has taken ten seconds.
	inputLimit = 8 * time.Second
	// coreBudget is how long after its start a worker may still begin a core case. All of that is within one input.
	coreBudget = 2 * time.Second
)

// A fuzzTest is a goTest under Fuzz. Plain go test runs only its seeds. With -fuzz, the test's own process
// runs nothing: it is the coordinator, which hands out inputs to copies of itself, the workers.
type fuzzTest[Subject, Setup, Step, History any] struct {
	*goTest[Subject, Setup, Step, History]
	site   string // the file and line of the user's test
	worker bool
	relay  *relay

	climber *engine.Climber // a worker's
	began   time.Time
	climbed time.Duration // since then
	failed  bool
	costly  bool // the present case has threads, and no scheduler
}

func (s suite[Subject, Setup, Step, History]) Fuzz(f *testing.F, subject Subject, options ...props.Option) {
	f.Helper()
	file, line := callSite()
	z := &fuzzTest[Subject, Setup, Step, History]{site: fmt.Sprintf("%s:%d", filepath.Base(file), line), worker: flagValue("test.fuzzworker") == "true"}
	z.relay = newRelay(f, z.worker)
	fit := s.System
	s.System = func(o engine.Options) (engine.System[Setup, Step, History], error) {
		system, err := fit(o)
		return system.WithShorterTexts(), err
	}
	z.goTest = s.prepare(f, subject, append(slices.Clip(options), props.FailFast(), z.relay.noteFailures))
	z.refuseDriver(f)
	z.fatal, z.savesUnfinished = z.fail, flagValue("test.fuzz") != ""
	if z.worker {
		words := dictionary.Words(filepath.Dir(file), ".") // Under -trimpath, only the second leads to the test's folder.
		z.filter, z.climber = coverage.NewFilter(), engine.NewClimber(rand.Uint64(), z.system.Seeds(), words)
		defer z.climber.Stop()
		defer runtime.KeepAlive(engine.Ballast())
	}
	for _, seed := range z.system.Seeds() {
		f.Add(seed)
	}
	defer turnOffMinimising()()
	news := z.relay.during(func() { f.Fuzz(z.run) })
	switch {
	case news.Complaint != "":
		f.Fatal(news.Complaint)
	case news.Claimed != nil:
		f.Fatal(z.explain(*news.Claimed))
	case f.Failed() && news.Neighbours != nil:
		f.Fatal(keepNeighbours(f, news.Neighbours))
	case news.Refusal != "":
		z.interleaving.refusal = news.Refusal
	}
}

// run is the fuzz target.
func (z *fuzzTest[Subject, Setup, Step, History]) run(t *testing.T, data []byte) {
	if hooks.Enabled() {
		z.standIn(t)
		t.SkipNow()
	}
	if z.worker {
		defer func() { z.filter.Show(z.costly) }()
		var cancel func()
		z.limited, cancel = context.WithTimeout(context.Background(), inputLimit)
		defer cancel()
	}
	if z.failed {
		t.Skip("an earlier input has failed")
	}
	if z.began.IsZero() { // That needs a T, and only an input has one.
		z.began = time.Now()
		z.start(t)
	} else if z.worker {
		z.climb(t)
	}
	z.conclude(t, z.checkInput(t, data))
	if z.worker && !z.costly && !z.filter.Slow() {
		z.climber.Note(data, z.filter.Taken())
	}
	if z.interleaving != nil {
		z.relay.tellRefusal(z.interleaving.refusal)
	}
}

// start replays the saved cases, and guards against an empty pass. A worker goes on to the rest of the core.
func (z *fuzzTest[Subject, Setup, Step, History]) start(t *testing.T) {
	z.replaySaved(t)
	z.conclude(t, z.screen(t))
	if z.worker {
		left := coreBudget - time.Since(z.began)
		z.filter.Learn(func() {
			z.conclude(t, z.check(t, func(c *engine.Checker[Setup, Step, History]) props.Report { return c.Skim(z.limited, left) }))
		})
	}
}

func (z *fuzzTest[Subject, Setup, Step, History]) checkInput(t *testing.T, data []byte) props.Report {
	if z.interleaving != nil { // The seed picks the schedules.
		z.interleaving.options.Seed = uint64(crc32.ChecksumIEEE(data))
	}
	var kase *engine.Case[Setup, Step]
	var realTime bool
	return z.checkOne(t, func(*engine.Checker[Setup, Step, History]) engine.Case[Setup, Step] {
		// A case that has stalled fake time may be a hang, so real time gets the same one if it can take it.
		if kase == nil || realTime != z.options.RealTime && z.system.Validate(*kase) != nil {
			decoded, threaded := z.system.FromInput(data, z.options)
			kase, realTime, z.costly = &decoded, z.options.RealTime, threaded && z.interleaving == nil
		}
		return *kase
	})
}

// conclude ends the input unless the report is a pass.
func (z *fuzzTest[Subject, Setup, Step, History]) conclude(t *testing.T, report props.Report) {
	verdict := report.Verdict()
	if verdict == props.Pass {
		return
	}
	report = z.noteOverdue(report)
	if hasCase := verdict == props.Fail || report.Unfinished != ""; !hasCase || !z.relay.isOpen() {
		z.fail(t, z.explain(report))
	}
	z.failed = true
	if z.relay.claim(report) {
		if complaint := z.explain(report); z.relay.tellComplaint(complaint) != nil {
			z.fail(t, complaint)
		}
	}
	t.SkipNow()
}

// fail is t.Fatal at the user's line. No call of t.Helper leads there, since Go calls a fuzz target by reflection.
func (z *fuzzTest[Subject, Setup, Step, History]) fail(t *testing.T, complaint string) {
	z.failed = true
	_, _ = fmt.Fprintf(t.Output(), "%s: %s\n", z.site, strings.ReplaceAll(complaint, "\n", "\n    "))
	t.FailNow()
}

// callSite returns the line of the user's fuzz test that has led here. Package testing has called that function.
func callSite() (file string, line int) {
	const deepest = 64
	callers := make([]uintptr, deepest)
	frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers)])
	for frame, more := frames.Next(); more && !strings.HasPrefix(frame.Function, "testing."); frame, more = frames.Next() {
		file, line = frame.File, frame.Line
	}
	return file, line
}

func flagValue(name string) string {
	if f := flag.Lookup(name); f != nil {
		return f.Value.String()
	}
	return ""
}

// turnOffMinimising keeps the fuzzer from spending up to a minute on each new input, during which it runs no
// other. The suite reduces failures itself. A flag that the user has given stands, and the default comes back
// for the package's other targets.
func turnOffMinimising() (restore func()) {
	minimise := flag.Lookup("test.fuzzminimizetime")
	given := minimise == nil
	flag.Visit(func(f *flag.Flag) { given = given || f == minimise })
	if given {
		return func() {}
	}
	// The flag's own Set will not do: it accepts a zero only until it has been called once, as by an earlier target.
	setting := reflect.ValueOf(minimise.Value).Elem()
	before := reflect.ValueOf(setting.Interface())
	setting.SetZero()
	return func() { setting.Set(before) }
}
