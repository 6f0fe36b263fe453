package model_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/stormproof/stormproof/internal/testkit/faults"
	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/idtest"
	"github.com/stormproof/stormproof/props/model"
)

var coreOnly = props.Budget(time.Nanosecond)

func passes[T any](t *testing.T, oracle, subject func(int) T, options ...props.Option) props.Report {
	t.Helper()
	report := model.Check(t, oracle, subject, append([]props.Option{coreOnly, props.FailFast()}, options...)...)
	if report.Verdict() != props.Pass {
		t.Fatal(report)
	}
	t.Log(report)
	return report
}

// fails requires a failure whose text has each of the wanted parts.
func fails[T any](t *testing.T, oracle, subject func(int) T, wanted []string, options ...props.Option) props.Failure {
	t.Helper()
	report := model.Check(t, oracle, subject, append([]props.Option{coreOnly, props.FailFast(), props.ReduceFor(time.Minute)}, options...)...)
	if report.Verdict() != props.Fail {
		t.Fatal(report)
	}
	f := report.Failures[0]
	t.Log(f)
	for _, want := range wanted {
		if !strings.Contains(f.String(), want) {
			t.Errorf("want %q", want)
		}
	}
	return f
}

func isInconclusive[T any](t *testing.T, oracle, subject func(int) T, want string) {
	t.Helper()
	if report := model.Check(t, oracle, subject, coreOnly); report.Verdict() != props.Inconclusive || !strings.Contains(report.Doubt, want) {
		t.Errorf("want %q, got %v", want, report)
	}
}

func TestFindsEverySequentialFaultOfTheAllocator(t *testing.T) {
	var steps []int
	for name, subject := range faults.SequentialIDs() {
		if name == "16-bit-size" { // A model's sizes end at 1,025.
			continue
		}
		t.Run(name, func(t *testing.T) {
			steps = append(steps, fails(t, newNaiveIDs, subject, []string{"model breaks"}, props.ReduceFor(time.Second)).Steps)
		})
	}
	slices.Sort(steps)
	t.Log("steps:", steps)
	passes(t, newNaiveIDs, faults.IDs(faults.None))
}

type naiveIDs []bool

func newNaiveIDs(size int) idtest.Allocator { return make(naiveIDs, size) }

func (ids naiveIDs) Allocate() (int, error) {
	id := slices.Index(ids, false)
	if id < 0 {
		return 0, errors.New("none is free")
	}
	ids[id] = true
	return id, nil
}

func (ids naiveIDs) Release(id int) error {
	if id < 0 || id >= len(ids) || !ids[id] {
		return errors.New("it is not in use")
	}
	ids[id] = false
	return nil
}

// anyIDs accepts any free id.
type anyIDs struct{ naiveIDs }

func newAnyIDs(size int) idtest.Allocator { return anyIDs{make(naiveIDs, size)} }

func (a anyIDs) AcceptAllocate(id int, err error) bool {
	if err != nil {
		return !slices.Contains(a.naiveIDs, false)
	}
	free := 0 <= id && id < len(a.naiveIDs) && !a.naiveIDs[id]
	if free {
		a.naiveIDs[id] = true
	}
	return free
}

type misspelt struct{ naiveIDs }

func (misspelt) AcceptAllocate(int) bool { return true }

func TestOracleAcceptsOneOfSeveralRightAnswers(t *testing.T) {
	passes(t, newAnyIDs, faults.IDs("next-fit"))
	fails(t, newAnyIDs, faults.IDs("stale-hint"), []string{"AcceptAllocate refuses this"})
	isInconclusive(t, func(size int) idtest.Allocator { return misspelt{make(naiveIDs, size)} }, newNaiveIDs, "should be a func(int, error) bool")
}

// locked makes any queue safe for threads, unless it lets go of its lock in the middle of a push.
type locked struct {
	mu   sync.Mutex
	q    *naiveQueue
	racy bool
}

func (l *locked) Push(v int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.q.items) >= l.q.size {
		return false
	}
	if l.racy {
		l.mu.Unlock()
		runtime.Gosched()
		l.mu.Lock()
	}
	l.q.items = append(l.q.items, v)
	return true
}

func (l *locked) Pop() (int, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.q.Pop()
}

func newLocked(size int) Queue { return &locked{q: &naiveQueue{size: size}} }

func TestConcurrentCallsAreHeldToAtomic(t *testing.T) {
	racy := func(size int) Queue { return &locked{q: &naiveQueue{size: size}, racy: true} }
	f := fails(t, NewNaiveQueue, racy, []string{`"atomic"`}, props.Budget(time.Minute), props.ReduceFor(time.Second))
	if f.Waivable {
		t.Error("it offers to waive a race")
	}
	// Which numbers the threads have depends on how far the reducer gets in its second.
	pushers := map[string]bool{}
	for _, line := range f.Account {
		if strings.HasPrefix(line.Call, line.Thread+": Push") {
			pushers[line.Thread] = true
		}
	}
	if len(pushers) < 2 {
		t.Errorf("want pushes by two threads or more, got %v", pushers)
	}
	passes(t, NewNaiveQueue, racy, props.Waive("atomic"))
	passes(t, NewNaiveQueue, newLocked, props.Budget(time.Second))
}

func TestUnderRapid(t *testing.T) { rapid.Check(t, model.Property(t, NewNaiveQueue, newLocked)) }

func FuzzQueue(f *testing.F) { model.Fuzz(f, NewNaiveQueue, newLocked) }

// slow takes fake time for each call, before or after it looks at its clock.
type slowStore struct{ Store }

func (s slowStore) Put(key string, r Record, ttl time.Duration) {
	s.Store.Put(key, r, ttl)
	time.Sleep(2 * time.Millisecond)
}

func (s slowStore) Get(keys ...string) map[string]Record {
	time.Sleep(2 * time.Millisecond)
	return s.Store.Get(keys...)
}

type Record struct {
	Count uint8
	Tags  []string
	Ratio float64
	Seen  bool
}

type Store interface {
	Put(key string, r Record, ttl time.Duration)
	Get(keys ...string) map[string]Record
}

type store struct {
	mu      sync.Mutex
	records map[string]Record
	ends    map[string]time.Time
	late    time.Duration
}

func newStore(late time.Duration) func(int) Store {
	return func(int) Store { return &store{records: map[string]Record{}, ends: map[string]time.Time{}, late: late} }
}

func (s *store) Put(key string, r Record, ttl time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.records[key], s.ends[key] = r, time.Now().Add(ttl)
	if ttl >= time.Second {
		s.ends[key] = s.ends[key].Add(s.late)
	}
}

func (s *store) Get(keys ...string) map[string]Record {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := map[string]Record{}
	for _, key := range keys {
		if time.Now().Before(s.ends[key]) {
			found[key] = s.records[key]
		}
	}
	return found
}

func TestSleepsEndOnTheDeadlinesAmongTheArguments(t *testing.T) {
	fails(t, newStore(0), newStore(1), []string{`Put("a", {Count: 0, Tags: [], Ratio: 0, Seen: false}, 1s)`, "sleep(1s)", "<- want {}"})
	passes(t, newStore(0), func(size int) Store { return slowStore{newStore(0)(size)} })
	passes(t, newStore(0), newStore(0), props.RealTime())
}

type Breaker interface {
	Allow() error
	Record(outcome error)
}

var errOpen = errors.New("open")

type breaker struct {
	mu              sync.Mutex
	limit, failures int
	opened          time.Time
	cooling         time.Duration
	refusal         func() error
}

func newBreaker(cooling time.Duration, refusal func() error) func(int) Breaker {
	return func(size int) Breaker { return &breaker{limit: size, cooling: cooling, refusal: refusal} }
}

func (b *breaker) Allow() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.failures >= b.limit && time.Since(b.opened) < b.cooling {
		return b.refusal()
	}
	return nil
}

func (b *breaker) Record(outcome error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if outcome == nil {
		b.failures = 0
	} else if b.failures++; b.failures >= b.limit {
		b.opened = time.Now()
	}
}

func sentinel() error { return errOpen }
func fresh() error    { return errors.New("not now") }

func TestSleepsEndOnADeadlineThatOnlyTheOracleKnows(t *testing.T) {
	const cooling = 37*time.Minute + 11*time.Millisecond
	fails(t, newBreaker(cooling, sentinel), newBreaker(cooling+1, sentinel), []string{"sleep(37m0.011s)", "<- want ok"})
}

func TestOnlyASentinelOfTheOraclesMustMatch(t *testing.T) {
	passes(t, newBreaker(time.Second, fresh), newBreaker(time.Second, sentinel))
	passes(t, newBreaker(time.Second, sentinel), newBreaker(time.Second, func() error { return fmt.Errorf("sorry: %w", errOpen) }))
	fails(t, newBreaker(time.Second, sentinel), newBreaker(time.Second, fresh), []string{`own error "open", by errors.Is`})
	fails(t, newBreaker(time.Second, func() error { return fmt.Errorf("%w", errOpen) }), newBreaker(time.Second, func() error { return io.EOF }), []string{`"open"`})
}

type Token string

type Lease interface {
	Acquire() (Token, bool)
	Release(Token) bool
}

type lease struct {
	mu      sync.Mutex
	holder  Token
	next    func() Token
	lenient bool
}

func (l *lease) Acquire() (Token, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.holder != "" {
		return "", false
	}
	l.holder = l.next()
	return l.holder, true
}

func (l *lease) Release(token Token) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	holds := l.holder != "" && (token == l.holder || l.lenient && len(token) == len(l.holder))
	if holds {
		l.holder = ""
	}
	return holds
}

func countingLease(lenient bool) func(int) Lease {
	return func(int) Lease {
		n := 0
		return &lease{lenient: lenient, next: func() Token { n++; return Token(fmt.Sprintf("token-%06d", n)) }}
	}
}

func randomLease(lenient bool) func(int) Lease {
	return func(int) Lease { return &lease{lenient: lenient, next: func() Token { return Token(rand.Text()) }} }
}

func TestEarlierResultsComeBackAsArguments(t *testing.T) {
	fails(t, countingLease(false), countingLease(true), []string{`Release("token-000001")    true    <- want false`})
	if f := fails(t, countingLease(false), randomLease(false), nil); f.Hint.Option != "model.Opaque[Token]()" {
		t.Errorf("the hint is %v", f.Hint)
	}
	passes(t, countingLease(false), randomLease(false), model.Opaque[Token]())
	fails(t, randomLease(false), randomLease(true), []string{"<- want false"}, model.Opaque[Token]())
	isInconclusive(t, randomLease(false), randomLease(false), "the oracle gives different answers")
}

type Pool interface {
	Run(job func() int) int
	Check(name string) bool
}

type pool struct{ refused string }

func (pool) Run(job func() int) int   { return job() }
func (p pool) Check(name string) bool { return name != p.refused && len(name)%2 == 0 }

func TestOptionsGiveAnArgumentAGeneratorOrLeaveAMethodOut(t *testing.T) {
	right, wrong := func(int) Pool { return pool{} }, func(int) Pool { return pool{refused: "secret"} }
	jobs := rapid.Map(rapid.IntRange(0, 9), func(n int) func() int { return func() int { return n } })
	passes(t, right, right, model.Argument("Run", 0, jobs))
	names := rapid.SampledFrom([]string{"x", "secret", "public"})
	fails(t, right, wrong, []string{`Check("secret")`}, model.Omit("Run"), model.Argument("Check", 0, names))
}

type Labeller interface {
	Labels(padded bool) map[string]string
}

type labeller struct{ padding string }

func (l labeller) Labels(padded bool) map[string]string {
	if padded {
		return map[string]string{"name" + l.padding: l.padding}
	}
	return nil
}

func TestStringsAmongTheResultsAreShownInQuotes(t *testing.T) {
	right, wrong := func(int) Labeller { return labeller{} }, func(int) Labeller { return labeller{"\n"} }
	fails(t, right, wrong, []string{`"name\n": "\n"`, `"name": ""`})
}

type Silent interface {
	Tell(n int)
	Ready() bool
}

type silent struct{}

func (silent) Tell(int)    {}
func (silent) Ready() bool { return true }

func TestAnswersThatNeverChangeMakeNoPass(t *testing.T) {
	newSilent := func(int) Silent { return silent{} }
	isInconclusive(t, newSilent, newSilent, `"results" is unchecked`)
}

type Repeater interface {
	Repeat(ctx context.Context, n int) int
}

type repeater struct{}

func (repeater) Repeat(_ context.Context, n int) (sum int) {
	for i := range n {
		sum ^= i
	}
	return sum
}

func TestOracleThatLoopsOverItsArgumentIsGivenNoHugeOne(t *testing.T) {
	newRepeater := func(int) Repeater { return repeater{} }
	passes(t, newRepeater, newRepeater)
}

type Scales interface {
	Left(heavy bool)
	Right(heavy bool)
	Rest()
}

type scales struct{ left, right atomic.Bool }

func (s *scales) Left(heavy bool)  { s.left.Store(heavy) }
func (s *scales) Right(heavy bool) { s.right.Store(heavy) }

func (s *scales) Rest() {
	if s.left.Load() != s.right.Load() {
		panic("out of balance")
	}
}

// The last call is allowed if the same thread wins both bursts, as in the dry runs. The scheduler mixes them.
func TestPanicThatTheOracleSharesIsNoFault(t *testing.T) {
	const saved = `{"stormproof":1,"system":"model"}
{"op":"new","size":1}
{"op":"Left","args":[false],"thread":1}
{"op":"Left","args":[true],"thread":2}
{"op":"sleep","ns":1}
{"op":"Right","args":[false],"thread":1}
{"op":"Right","args":[true],"thread":2}
{"op":"Rest"}
`
	newScales := func(int) Scales { return &scales{} }
	report := model.Check(t, newScales, newScales, props.Interleave(), props.Drive(func(passes func(props.Input) bool) { passes(props.Input{Case: saved}) }))
	if len(report.Failures) > 0 || report.Schedules == 0 {
		t.Error(report)
	}
}
