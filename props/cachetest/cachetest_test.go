package cachetest_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stormproof/stormproof/internal/testkit/faults"
	"github.com/stormproof/stormproof/oracle"
	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/cachetest"
)

// variant is the oracle behind a lock, changed in ways that the contract or an option allows.
type variant struct {
	sync.Mutex
	model                   oracle.Cache
	before, afterSet, onHit func(v *variant, key string)
	ttl                     func(time.Duration) time.Duration
	drops                   func(key string, ttl time.Duration) bool
	ttls                    map[string]time.Duration
}

func (v *variant) enter(key string) {
	v.Lock()
	if v.before != nil {
		v.before(v, key)
	}
}

func (v *variant) Get(key string) (string, bool) {
	v.enter(key)
	defer v.Unlock()
	value, found := v.model.Get(key)
	if found && v.onHit != nil {
		v.onHit(v, key)
	}
	return value, found
}

// none is the time to live of a Set, and one that no case gives.
const none = 1<<63 - 12345

func (v *variant) Set(key, value string) { v.SetWithTTL(key, value, none) }

func (v *variant) SetWithTTL(key, value string, ttl time.Duration) {
	v.enter(key)
	defer v.Unlock()
	if v.ttl != nil {
		ttl = v.ttl(ttl)
	}
	if v.drops != nil && v.drops(key, ttl) {
		return
	}
	v.model.SetWithTTL(key, value, ttl)
	v.ttls[key] = ttl
	if v.afterSet != nil {
		v.afterSet(v, key)
	}
}

func (v *variant) Delete(key string) {
	v.enter(key)
	defer v.Unlock()
	v.model.Delete(key)
}

func (v *variant) Len() int {
	v.enter("")
	defer v.Unlock()
	return v.model.Len()
}

func build(change func(v *variant)) func(int) *variant {
	return func(capacity int) *variant {
		v := &variant{model: oracle.Cache{Capacity: capacity}, ttls: map[string]time.Duration{}}
		change(v)
		return v
	}
}

func (v *variant) dropOne(unless func(oracle.CacheEntry) bool) {
	if i := rand.IntN(len(v.model.Entries) + 1); i < len(v.model.Entries) && !unless(v.model.Entries[i]) {
		v.model.Entries = slices.Delete(v.model.Entries, i, i+1)
	}
}

func broken(r props.Report) (names []string) {
	for _, f := range r.Failures {
		names = append(names, f.Clause.Name)
	}
	return names
}

var (
	brief    = props.Budget(300 * time.Millisecond)
	coreOnly = props.Budget(time.Nanosecond)
	alone    = props.Waive("atomic") // which saves the time that threads take
)

// Each variant passes with its option. Without it, it is caught, and a setting is given as the hint.
func TestCachesThatPromiseLess(t *testing.T) {
	for name, test := range map[string]struct {
		option props.Option
		hint   string
		change func(*variant)
	}{
		"random eviction": {props.Waive("lru-order"), "", func(v *variant) {
			v.before = func(v *variant, _ string) {
				rand.Shuffle(len(v.model.Entries), func(i, j int) { v.model.Entries[i], v.model.Entries[j] = v.model.Entries[j], v.model.Entries[i] })
			}
		}},
		"late eviction": {props.Waive("capacity"), "", func(v *variant) {
			capacity := v.model.Capacity
			v.model.Capacity = -1
			v.before = func(v *variant, _ string) {
				if over := len(v.model.Entries) - capacity; over > 0 && rand.IntN(3) == 0 {
					v.model.Entries = v.model.Entries[over:]
				}
			}
		}},
		"loses entries": {props.Waive("retains"), "", func(v *variant) {
			v.afterSet = func(v *variant, _ string) { v.dropOne(func(oracle.CacheEntry) bool { return false }) }
		}},
		"dropped writes": {cachetest.DropsWrites(), "cachetest.DropsWrites()", func(v *variant) {
			v.drops = func(string, time.Duration) bool { return rand.IntN(4) == 0 }
		}},
		// The miss that follows a dropped set with a time to live looks like an early expiry.
		"dropped writes with a ttl": {cachetest.DropsWrites(), "cachetest.DropsWrites()", func(v *variant) {
			newKeys := 0
			v.drops = func(key string, ttl time.Duration) bool {
				if _, known := v.ttls[key]; known || ttl == none {
					return false
				}
				newKeys++
				return newKeys%3 == 0
			}
		}},
		"fixed ttl": {cachetest.FixedTTL(time.Minute), "cachetest.FixedTTL(time.Minute)", func(v *variant) {
			v.ttl = func(ttl time.Duration) time.Duration {
				if ttl == none {
					return time.Minute
				}
				return ttl
			}
		}},
		"coarse ttl": {cachetest.CoarseTTL(time.Second), "cachetest.CoarseTTL(time.Second)", func(v *variant) {
			v.ttl = func(ttl time.Duration) time.Duration { return ttl - time.Duration(time.Now().Nanosecond()) }
		}},
		"sliding ttl": {cachetest.SlidingTTL(), "cachetest.SlidingTTL()", func(v *variant) {
			v.onHit = func(v *variant, key string) { v.model.Entries[v.model.Len()-1].Deadline = time.Now().Add(v.ttls[key]) }
		}},
		"keeps ttl": {cachetest.KeepsTTL(), "cachetest.KeepsTTL()", func(v *variant) {
			var live oracle.CacheEntry
			v.before = func(v *variant, key string) {
				v.model.Sweep()
				live = oracle.CacheEntry{}
				if i := slices.IndexFunc(v.model.Entries, func(e oracle.CacheEntry) bool { return e.Key == key }); i >= 0 {
					live = v.model.Entries[i]
				}
			}
			v.afterSet = func(v *variant, key string) {
				if v.ttls[key] == none {
					v.model.Entries[v.model.Len()-1].Deadline = live.Deadline
				}
			}
		}},
		"zero means never": {cachetest.MinTTL(1), "cachetest.MinTTL(time.Nanosecond)", func(v *variant) {
			v.ttl = func(ttl time.Duration) time.Duration {
				if ttl == 0 {
					return none
				}
				return ttl
			}
		}},
		"shortest ttl": {cachetest.MinTTL(time.Second), "cachetest.MinTTL(time.Second)", func(v *variant) {
			v.ttl = func(ttl time.Duration) time.Duration { return max(ttl, time.Second) }
		}},
		"longest ttl": {cachetest.MaxTTL(time.Minute), "cachetest.MaxTTL(time.Minute)", func(v *variant) {
			v.ttl = func(ttl time.Duration) time.Duration {
				if ttl == none {
					return ttl
				}
				return min(ttl, time.Minute)
			}
		}},
		"ignores ttl": {props.Waive("expiry"), "", func(v *variant) { v.ttl = func(time.Duration) time.Duration { return none } }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if report := cachetest.Check(t, build(test.change), brief, test.option); report.Verdict() != props.Pass {
				t.Errorf("with its option: %v", report)
			}
			report := cachetest.Check(t, build(test.change), alone, coreOnly, props.FailFast(), props.ReduceFor(time.Minute))
			if report.Verdict() != props.Fail {
				t.Fatalf("without its option: %v", report)
			}
			if got := report.Failures[0].Hint.Option; got != test.hint {
				t.Errorf("the hint is %q, want %q: %v", got, test.hint, report)
			}
		})
	}
}

func TestExpiredEntriesMayGoAtAnyMoment(t *testing.T) {
	for name, before := range map[string]func(*variant, string){
		"never":     nil,
		"at once":   func(v *variant, _ string) { v.model.Sweep() },
		"at random": func(v *variant, _ string) { v.dropOne(func(e oracle.CacheEntry) bool { return !e.Expired() }) },
	} {
		t.Run(name, func(t *testing.T) { cachetest.Run(t, build(func(v *variant) { v.before = before }), alone, brief) })
	}
}

// With a waiver in force, a mistake against another clause is still found, and no waived clause is blamed.
func TestOtherClausesAreStillChecked(t *testing.T) {
	for fault, waived := range map[string][]string{
		"one-too-many": {"lru-order", "retains"}, "evicts-on-update": {"lru-order", "expiry"}, "fifo": {"capacity", "expiry"},
		"expired-hits": {"lru-order", "retains", "capacity"}, "update-keeps-value": {"lru-order", "retains", "capacity", "expiry"},
	} {
		report := cachetest.Check(t, faults.Cache(fault), props.Waive(waived...), alone, coreOnly, props.FailFast())
		i := slices.IndexFunc(faults.Catalogue(), func(s faults.Subject) bool { return s.ID() == "cache/"+fault })
		if !slices.Equal(broken(report), faults.Catalogue()[i].Clauses) {
			t.Errorf("%s, without %v: %v", fault, waived, report)
		}
	}
}

// A dropped set would explain the miss by which these faults are found, but not a miss after a hit.
func TestDroppedWritesDoNotExcuseEarlyExpiry(t *testing.T) {
	for _, fault := range []string{"stale-timer", "set-keeps-deadline"} {
		report := cachetest.Check(t, faults.Cache(fault), alone, coreOnly, props.FailFast(), cachetest.DropsWrites(), props.ReduceFor(0))
		if !slices.Equal(broken(report), []string{"expiry"}) {
			t.Errorf("%s, with DropsWrites: %v", fault, report)
		}
		report = cachetest.Check(t, faults.Cache(fault), alone, coreOnly, props.FailFast(), props.ReduceFor(time.Minute))
		if len(report.Failures) == 0 || strings.Contains(report.Failures[0].Hint.Option, "DropsWrites") {
			t.Errorf("%s: %v", fault, report)
		}
	}
}

// These faults inherit from an entry that has expired, so they show only until the janitor has removed it.
func TestSetOverAnEntryThatHasJustExpired(t *testing.T) {
	for fault, test := range map[string]struct {
		setting props.Option
		why     string
	}{
		"set-keeps-deadline": {cachetest.KeepsTTL(), "want 2: it cannot have been evicted, and it has no deadline"},
		"update-keeps-value": {cachetest.DropsWrites(), "want 2 or a miss: the earlier value has expired"},
	} {
		only := []props.Option{alone, coreOnly, props.FailFast(), props.ReduceFor(time.Minute)}
		report := cachetest.Check(t, faults.Cache(fault), append(only, test.setting, cachetest.MinTTL(time.Minute))...)
		if !slices.Equal(broken(report), []string{"expiry"}) || report.Failures[0].Why != test.why {
			t.Errorf("%s, with long times to live: %v", fault, report)
		}
		report = cachetest.Check(t, faults.Cache(fault), only...)
		if len(report.Failures) == 0 || strings.Contains(report.Failures[0].Hint.Option, "MinTTL") {
			t.Errorf("%s: %v", fault, report)
		}
	}
}

func TestMistakesThatNeedSizeOrTime(t *testing.T) {
	for name, change := range map[string]func(*variant){
		"a janitor that wakes after an hour, and takes all": func(v *variant) {
			time.AfterFunc(time.Hour, func() {
				v.Lock()
				defer v.Unlock()
				v.model.Entries = nil
			})
		},
		"a large cache that evicts in batches": func(v *variant) {
			v.afterSet = func(v *variant, _ string) {
				if v.model.Evictions == 1 && v.model.Len() == v.model.Capacity {
					v.model.Entries = v.model.Entries[v.model.Capacity/200:]
				}
			}
		},
		"keys that are cut short": func(v *variant) {
			v.before = func(v *variant, key string) {
				for i, e := range v.model.Entries {
					if len(e.Key) > 250 && len(key) > 250 {
						v.model.Entries[i].Key = key
					}
				}
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report := cachetest.Check(t, build(change), props.Waive("atomic", "lru-order"), props.FailFast(), coreOnly, props.AllCases(), props.ReduceFor(0))
			if report.Verdict() != props.Fail {
				t.Error(report)
			}
		})
	}
}

// A check waives each clause that it finds broken, and that clause must not come back under another name.
func TestOneMistakeBreaksOneClause(t *testing.T) {
	for fault, want := range map[string]string{
		"fifo": "lru-order", "evicts-newest": "lru-order", "one-too-many": "capacity", "one-too-few": "retains",
		"set-keeps-deadline": "expiry", "expired-hits": "expiry", "stale-timer": "expiry", "update-keeps-value": "last-write",
	} {
		if report := cachetest.Check(t, faults.Cache(fault), alone, coreOnly, props.ReduceFor(0)); !slices.Equal(broken(report), []string{want}) {
			t.Errorf("%s: %v", fault, report)
		}
	}
}

func TestFailureReadsWell(t *testing.T) {
	const want = `cache breaks "capacity": it holds no more than its capacity, and counts no more than it holds
  new(capacity 1)
  set(a, 1)
  set(b, 2)
  len()    2    <- want at most 1`
	if got := cachetest.Check(t, faults.Cache("one-too-many"), props.FailFast(), props.Waive("atomic")).Failures[0]; got.String() != want {
		t.Errorf("got\n%v", got)
	}
}

// gap lets go of its lock in the middle of a Set, for long enough that any machine shows it.
type gap struct{ *variant }

func (g gap) Set(key, value string) {
	g.Delete(key)
	time.Sleep(time.Nanosecond)
	g.variant.Set(key, value)
}

// touchy has a Len that is not safe beside a Set.
type touchy struct {
	*variant
	setting *atomic.Int32
}

func (c touchy) Set(key, value string) {
	c.setting.Add(1)
	defer c.setting.Add(-1)
	time.Sleep(2 * time.Nanosecond)
	c.variant.Set(key, value)
}

func (c touchy) Len() int {
	time.Sleep(time.Nanosecond)
	if c.setting.Load() > 0 {
		panic("counting during a set")
	}
	return c.variant.Len()
}

func TestLenRacesOtherCalls(t *testing.T) {
	newCache := func(capacity int) touchy { return touchy{build(func(*variant) {})(capacity), new(atomic.Int32)} }
	if report := cachetest.Check(t, newCache, props.FailFast(), props.Budget(time.Minute), props.ReduceFor(0)); !slices.Equal(broken(report), []string{"no-panic"}) {
		t.Error(report)
	}
}

func TestRaceComesWithATimeline(t *testing.T) {
	report := cachetest.Check(t, func(capacity int) gap { return gap{build(func(*variant) {})(capacity)} }, props.FailFast(), props.Budget(time.Minute))
	if !slices.Equal(broken(report), []string{"atomic"}) || !strings.Contains(report.Failures[0].Timeline, "set(") {
		t.Fatal(report)
	}
}

func TestSleepingUnderALockIsNoFailure(t *testing.T) {
	sleepy := build(func(v *variant) { v.before = func(*variant, string) { time.Sleep(time.Nanosecond) } })
	report := cachetest.Check(t, sleepy, props.Watchdog(15*time.Second), props.Budget(1500*time.Millisecond))
	if report.Verdict() != props.Pass {
		t.Error(report)
	}
}

type wrongLen struct{ cachetest.Cache }

func (wrongLen) Len() int64 { return 0 }

type byValue struct{ cachetest.Cache }

func (*byValue) Close() {}

func TestMethodThatWouldBeSkippedIsAnError(t *testing.T) {
	for want, subject := range map[string]cachetest.Cache{
		"has Len as func() int64, and the suite wants func() int": wrongLen{},
		"Close is a method of *cachetest_test.byValue":            byValue{},
	} {
		report := cachetest.Check(t, func(int) cachetest.Cache { return subject })
		if report.Verdict() != props.Inconclusive || !strings.Contains(report.Doubt, want) {
			t.Errorf("want %q, got %v", want, report)
		}
	}
}

type leaky struct{ cachetest.Cache }

func TestLeakedGoroutineHidesNoVerdict(t *testing.T) {
	for fault, want := range map[string]props.Verdict{faults.None: props.Pass, "update-keeps-value": props.Fail} {
		withoutClose := func(capacity int) leaky { return leaky{faults.Cache(fault)(capacity)} }
		if report := cachetest.Check(t, withoutClose, alone, coreOnly, props.FailFast()); report.Verdict() != want {
			t.Error(report)
		}
	}
}

type brittle struct{ cachetest.Cache }

func (brittle) Close() { panic("boom") }

func TestPanicInCloseIsBlamedOnClose(t *testing.T) {
	report := cachetest.Check(t, func(capacity int) brittle { return brittle{build(func(*variant) {})(capacity)} }, props.FailFast())
	if !strings.Contains(report.String(), "close()    <- panic: boom") {
		t.Error(report)
	}
}
