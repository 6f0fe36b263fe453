package reach_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/buckettest"
	"github.com/stormproof/stormproof/props/cachetest"
)

var (
	thorough  = flag.Bool("thorough", false, "check each kind in full, through every entry point; that takes many minutes")
	childKind = flag.String("kind", "", "the kind of subject that this process is a child for")
)

// A mistake is fatal to the process, and much happens only once in a process, so each kind has children of its own.
// One starts with a suite. The other starts with an ordinary test, which has filled the pools and started the workers.
func TestKinds(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for name, kind := range kinds {
		for first, skip := range map[string]string{"suite-first": "ChildBefore", "used-before": "nothing"} {
			if slow := kind.want.verdict != props.Pass || kind.want == underMutex; slow && first == "used-before" && !*thorough {
				continue
			}
			t.Run(name+"/"+first, func(t *testing.T) {
				t.Parallel()
				child := exec.CommandContext(t.Context(), self, "-kind", name, "-test.run=Child", "-test.skip="+skip, "-test.v")
				if *thorough {
					child.Args = append(child.Args, "-thorough", "-test.count=2", "-rapid.checks=5")
				}
				child.Dir = t.TempDir()
				if output, err := child.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS: TestChildAfter") {
					t.Errorf("%v\n%.6000s", err, output)
				}
			})
		}
	}
}

// A subject hides which suite it is for.
type subject struct {
	check    func(*testing.T, ...props.Option) props.Report
	run      func(*testing.T)
	property func(*testing.T) func(*rapid.T)
	fuzz     func(*testing.F)
	use      func(*testing.T) // as an ordinary test would
}

func subjectOf[Subject any](suite props.Suite[Subject], s Subject, options []props.Option, use func(*testing.T)) subject {
	return subject{
		check: func(t *testing.T, more ...props.Option) props.Report {
			return suite.Check(t, s, append(more, options...)...)
		},
		run:      func(t *testing.T) { suite.Run(t, s, options...) },
		property: func(t *testing.T) func(*rapid.T) { return suite.Property(t, s, options...) },
		fuzz:     func(f *testing.F) { suite.Fuzz(f, s, options...) },
		use:      use,
	}
}

func cache(newCache func(int) cachetest.Cache, options ...props.Option) subject {
	return subjectOf(cachetest.Suite, newCache, options, func(*testing.T) {
		c := newCache(2)
		c.(cachetest.Expirer).SetWithTTL("a", "1", time.Millisecond)
		for _, found := c.Get("a"); found && chosen.want.verdict != props.Fail; _, found = c.Get("a") {
			time.Sleep(time.Millisecond) // for ever, if a check has left the package's clock in the future
		}
	})
}

func bucketOf(newBucket func(buckettest.Config) buckettest.Bucket, options ...props.Option) subject {
	return subjectOf(buckettest.Suite, newBucket, options, func(t *testing.T) {
		b := newBucket(buckettest.Config{Capacity: 1, Tokens: 1, Per: time.Millisecond})
		b.TryTake(1)
		if taker, ok := b.(buckettest.Taker); ok && taker.Take(t.Context(), 1) != nil {
			t.Error("a waiter was refused")
		}
	})
}

// What a child checks.
var chosen struct {
	kind
	subject
}

func TestMain(m *testing.M) {
	flag.Parse()
	if *childKind != "" {
		chosen.kind = kinds[*childKind]
		chosen.subject = chosen.build()
		go unrelatedWork()
	}
	os.Exit(m.Run())
}

// unrelatedWork stands for other tests of the package, and what they leak. It has a pool of timers and a worker.
func unrelatedWork() {
	var timers sync.Pool
	requests := make(chan chan struct{})
	go func() {
		for done := range requests {
			close(done)
		}
	}()
	for {
		timer, _ := timers.Get().(*time.Timer)
		if timer == nil {
			timer = time.NewTimer(0)
		}
		timer.Reset(time.Millisecond)
		<-timer.C
		timers.Put(timer)
		done := make(chan struct{})
		requests <- done
		<-done
	}
}

func onlyInChild(tb testing.TB) {
	if *childKind == "" {
		tb.Skip("only for TestKinds")
	}
}

func onlyIfThoroughAndPassing(tb testing.TB) {
	if onlyInChild(tb); !*thorough || chosen.want.verdict != props.Pass {
		tb.Skip("only for thorough runs of subjects that pass")
	}
}

func TestChildBefore(t *testing.T) {
	onlyInChild(t)
	chosen.use(t)
}

func TestChildCheck(t *testing.T) {
	onlyInChild(t)
	checkChosen(t, chosen.want)
}

func TestChildInParallel(t *testing.T) {
	onlyInChild(t)
	want := chosen.want
	// The ordinary test may refill a pool while the check watches it. The check must still choose real time,
	// but it then finds the sharing by other signs, and cannot say that it is a pool.
	if want == sharedPool {
		want = inRealTime
	}
	check := func(t *testing.T) { checkChosen(t, want) }
	for _, test := range []func(*testing.T){check, chosen.use, check} {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

func TestChildRunAndProperty(t *testing.T) {
	onlyIfThoroughAndPassing(t)
	chosen.run(t)
	rapid.Check(t, chosen.property(t))
}

func TestChildAfter(t *testing.T) {
	onlyInChild(t)
	runtime.GC() // for the finalizers
	chosen.use(t)
}

func FuzzChild(f *testing.F) {
	onlyIfThoroughAndPassing(f)
	chosen.fuzz(f)
}

func checkChosen(t *testing.T, want outcome) {
	options := []props.Option{props.FailFast(), props.ReduceFor(0)}
	brief := !*thorough && want.verdict == props.Pass && *childKind != "pauses-under-mutex" // the probe has no threads
	if !brief && !*thorough {
		options = append(options, props.Budget(time.Nanosecond))
	}
	if brief {
		options = append(options, props.Drive(fewCases))
	}
	report := chosen.check(t, options...)
	if brief && strings.HasPrefix(report.Doubt, "too little") {
		report.Doubt = ""
	}
	text := fmt.Sprint(report, report.Failures, report.Notes)
	if !strings.Contains(text, "checked in real time") {
		text += "\n" + inFakeTime.says
	}
	if report.Verdict() != want.verdict || !strings.Contains(text, want.says) {
		t.Errorf("want %v, got %s", want, text)
	}
}

// fewCases are enough to cross between bubbles. Real time has no bubbles, so there one case will do.
func fewCases(passes func(props.Input) bool) {
	count, size := 1, 8
	if chosen.want == inFakeTime {
		count, size = 30, 256
	}
	random := rand.NewChaCha8([32]byte{})
	for range count {
		data := make([]byte, size)
		_, _ = random.Read(data) // never fails
		if !passes(props.Input{Bytes: data}) {
			return
		}
	}
}
