package impltest_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/stormproof/stormproof/impl/cache"
	"github.com/stormproof/stormproof/internal/testkit/subjects"
	"github.com/stormproof/stormproof/oracle"
	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/cachetest"
	"github.com/stormproof/stormproof/props/model"
)

// cacheMachine gives each call to our cache and to the oracle.
type cacheMachine struct {
	ours       *cache.Cache[string, string]
	model      oracle.Cache
	departures []oracle.Departure
	keys       *rapid.Generator[string]
	values     int
	loads      uint64
	start      time.Time
}

const sweepEvery = 10 * time.Second

var anyTTL = rapid.SampledFrom([]time.Duration{time.Second, 7 * time.Second, sweepEvery, 1, 0, -1, 48 * time.Hour, math.MaxInt64})

var policies = map[cache.Policy]func(int) *cache.Cache[string, string]{cache.LRU: subjects.Cache, cache.SIEVE: subjects.Sieve}

func TestCacheMatchesOracle(t *testing.T) {
	for policy := range policies {
		t.Run(policy.String(), func(t *testing.T) { matchCacheOracle(t, policy) })
	}
}

func matchCacheOracle(t *testing.T, policy cache.Policy) {
	rapid.Check(t, func(t *rapid.T) {
		capacity := rapid.IntRange(1, 100).Draw(t, "capacity")
		rapid.SyncTest(t, func(t *rapid.T) {
			m := &cacheMachine{
				ours: policies[policy](capacity), model: oracle.Cache{Capacity: capacity, Sieve: policy == cache.SIEVE}, start: time.Now(),
				keys: rapid.Map(rapid.IntRange(0, 2*capacity), strconv.Itoa),
			}
			defer m.ours.Close()
			m.ours.OnEvict(func(key, value string, cause cache.Cause) {
				m.departures = append(m.departures, oracle.Departure{Key: key, Value: value, Cause: cause.String()})
			})
			t.Repeat(rapid.StateMachineActions(m))
		})
	})
}

func (m *cacheMachine) newValue() string {
	m.values++
	return strconv.Itoa(m.values)
}

func (m *cacheMachine) read(t *rapid.T, ours, model func(string) (string, bool)) {
	key := m.keys.Draw(t, "key")
	got, found := ours(key)
	if want, wantFound := model(key); got != want || found != wantFound {
		t.Fatalf("got %q, %t; want %q, %t", got, found, want, wantFound)
	}
}

func (m *cacheMachine) Get(t *rapid.T)  { m.read(t, m.ours.Get, m.model.Get) }
func (m *cacheMachine) Peek(t *rapid.T) { m.read(t, m.ours.Peek, m.model.Peek) }

func (m *cacheMachine) Set(t *rapid.T) {
	for _, key := range rapid.SliceOfN(m.keys, 1, m.model.Capacity).Draw(t, "keys") {
		value := m.newValue()
		m.ours.Set(key, value)
		m.model.Set(key, value)
	}
}

func (m *cacheMachine) SetWithTTL(t *rapid.T) {
	key, value, ttl := m.keys.Draw(t, "key"), m.newValue(), anyTTL.Draw(t, "ttl")
	m.ours.SetWithTTL(key, value, ttl)
	m.model.SetWithTTL(key, value, ttl)
}

func (m *cacheMachine) Delete(t *rapid.T) {
	key := m.keys.Draw(t, "key")
	m.ours.Delete(key)
	m.model.Delete(key)
}

func (m *cacheMachine) Clear(*rapid.T) {
	m.ours.Clear()
	m.model.Clear()
	m.sortDepartures()
}

// sortDepartures is for a sweep and a clear, which keep to no order.
func (m *cacheMachine) sortDepartures() {
	byValue := func(a, b oracle.Departure) int {
		return cmp.Or(cmp.Compare(a.Value, b.Value), cmp.Compare(a.Key, b.Key))
	}
	slices.SortFunc(m.departures, byValue)
	slices.SortFunc(m.model.Departures, byValue)
}

// GetOrLoad may fail, or see the key written while it loads.
func (m *cacheMachine) GetOrLoad(t *rapid.T) {
	key, ttl := m.keys.Draw(t, "key"), anyTTL.Filter(func(d time.Duration) bool { return d > 0 }).Draw(t, "ttl")
	meanwhile := rapid.SampledFrom([]string{"nothing", "set", "delete", "clear", "error"}).Draw(t, "meanwhile")
	want, found := m.model.Get(key)
	var wantErr error
	if !found {
		m.loads++
		want = m.newValue()
	}
	got, err := m.ours.GetOrLoadWithTTL(context.Background(), key, ttl, func(context.Context, string) (string, error) {
		switch meanwhile {
		case "nothing":
			m.model.SetWithTTL(key, want, ttl)
		case "set":
			m.ours.Set(key, "newer")
			m.model.Set(key, "newer")
		case "delete":
			m.ours.Delete(key)
			m.model.Delete(key)
		case "clear":
			m.Clear(t)
		case "error":
			wantErr = io.EOF
		}
		return want, wantErr
	})
	if got != want || !errors.Is(err, wantErr) {
		t.Fatalf("got %q, %v; want %q, %v", got, err, want, wantErr)
	}
}

// Sleep goes no further than the janitor's next round, where the oracle sweeps too.
func (m *cacheMachine) Sleep(t *rapid.T) {
	untilSweep := sweepEvery - time.Since(m.start)%sweepEvery
	d := min(untilSweep, rapid.SampledFrom([]time.Duration{time.Second, time.Second - 1, 1, sweepEvery}).Draw(t, "for"))
	synctest.Sleep(d)
	if d == untilSweep {
		m.model.Sweep()
		m.sortDepartures()
	}
}

func (m *cacheMachine) Check(t *rapid.T) {
	if !slices.Equal(m.departures, m.model.Departures) {
		t.Fatalf("OnEvict saw %v, want %v", m.departures, m.model.Departures)
	}
	m.departures, m.model.Departures = nil, nil

	live := map[string]string{}
	for _, e := range m.model.Entries {
		if !e.Expired() {
			live[e.Key] = e.Value
		}
	}
	if all := maps.Collect(m.ours.All()); !maps.Equal(all, live) || m.ours.Len() != m.model.Len() {
		t.Fatalf("holds %v with Len %d; want %v with %d", all, m.ours.Len(), live, m.model.Len())
	}
	want := cache.Stats{Hits: m.model.Hits, Misses: m.model.Misses, Evictions: m.model.Evictions, Expirations: m.model.Expirations, Loads: m.loads}
	if got := m.ours.Stats(); got != want {
		t.Fatalf("Stats are %+v, want %+v", got, want)
	}
}

func TestCacheMeetsContract(t *testing.T) {
	report := cachetest.Check(t, subjects.NotifyingCache, props.Interleave(), props.FailFast(), cachetest.StrictLoads(), cachetest.ReportsReplaced())
	unheld := func(s props.ClauseStatus) bool { return s.Status != props.Held && s.Name != "settle" } // It leaves no work for a Settle.
	if report.Verdict() != props.Pass || slices.ContainsFunc(report.Clauses, unheld) {
		t.Error(report)
	}
}

func TestSieveMeetsContractButForItsOrder(t *testing.T) {
	newCache := func(capacity int) subjects.Notifying { return subjects.Notifying{Cache: subjects.Sieve(capacity)} }
	cachetest.Run(t, newCache, props.Waive("lru-order"), props.Interleave(), cachetest.StrictLoads(), cachetest.ReportsReplaced(), brief)
}

// plainCache is the calls on which the order of eviction depends.
type plainCache interface {
	Get(key string) (string, bool)
	Peek(key string) (string, bool)
	Set(key, value string)
	Delete(key string)
}

// The suite knows no order but LRU's, so this holds concurrent calls to SIEVE's.
func TestSieveIsLinearizable(t *testing.T) {
	naive := func(size int) plainCache { return &oracle.Cache{Capacity: size, Sieve: true} }
	model.Run(t, naive, func(size int) plainCache { return subjects.Sieve(size) }, props.Interleave(), brief)
}

func TestCacheMeetsContractUnderRapid(t *testing.T) {
	rapid.Check(t, cachetest.Property(t, subjects.Cache))
}

// peeking reads with Peek, which is no use, so that its order of eviction is not the suite's.
type peeking struct{ *cache.Cache[string, string] }

func (p peeking) Get(key string) (string, bool) { return p.Peek(key) }

func TestCacheMeetsContractWithPeek(t *testing.T) {
	cachetest.Run(t, func(capacity int) peeking { return peeking{subjects.Cache(capacity)} }, props.Waive("lru-order"), props.Interleave(), brief)
}

func TestCacheMeetsContractInRealTime(t *testing.T) {
	cachetest.Run(t, subjects.Cache, props.RealTime(), brief)
}
