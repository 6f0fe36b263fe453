package oracle_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stormproof/stormproof/oracle"
)

// A freeCache uses every freedom that a contract gives it, at random.
type freeCache struct {
	oracle.CacheContract
	*rand.Rand
	entries []freeEntry     // the least recently used first
	timed   map[string]bool // has every key that was ever set
	now     time.Duration
}

type freeEntry struct {
	key, value    string
	ttl, deadline time.Duration
}

const endless = time.Duration(math.MaxInt32)

func (c *freeCache) coin() bool { return c.IntN(2) == 0 }

func (c *freeCache) deadline(key string, ttl time.Duration) time.Duration {
	switch {
	case c.AnyExpiry && c.timed[key]:
		return c.now + time.Duration(c.IntN(20))
	case ttl <= 0:
		return c.now
	}
	return c.now + ttl + time.Duration(c.Int64N(int64(2*c.Slack+2))) - c.Slack
}

func (c *freeCache) evict() {
	victim := 0
	if c.AnyVictim {
		victim = c.IntN(len(c.entries))
	}
	c.entries = slices.Delete(c.entries, victim, victim+1)
}

// next makes a random call, and returns it with its result.
func (c *freeCache) next(ops []oracle.CacheOp, value string) oracle.CacheCall {
	c.now += time.Duration(c.IntN(3) / 2)
	c.entries = slices.DeleteFunc(c.entries, func(e freeEntry) bool { return (e.deadline <= c.now || c.MayLose) && c.IntN(4) == 0 })
	if c.LateEviction && len(c.timed) > c.Capacity && len(c.entries) > 0 && c.IntN(4) == 0 {
		c.evict()
	}
	call := oracle.CacheCall{Op: ops[c.IntN(len(ops))], Key: strconv.Itoa(c.IntN(c.Capacity + 3)), Start: c.now, End: c.now}
	i := slices.IndexFunc(c.entries, func(e freeEntry) bool { return e.key == call.Key })
	live := i >= 0 && c.now < c.entries[i].deadline
	switch call.Op {
	case oracle.CacheLen:
		call.Count = len(c.entries)
	case oracle.CacheDelete:
		c.entries = slices.DeleteFunc(c.entries, func(e freeEntry) bool { return e.key == call.Key })
	case oracle.CacheGet:
		if live {
			e := c.entries[i]
			if c.SlidingTTL {
				e.deadline = c.deadline(e.key, e.ttl)
			}
			call.Hit, call.Value, c.entries = true, e.value, append(slices.Delete(c.entries, i, i+1), e)
		}
	default:
		call.Value, call.TTL = value, time.Duration(c.IntN(8)-1)
		c.set(call, i, live)
	}
	return call
}

func (c *freeCache) set(call oracle.CacheCall, i int, live bool) {
	e := freeEntry{key: call.Key, value: call.Value, ttl: call.TTL}
	if call.Op == oracle.CacheSet {
		e.ttl = endless
		if c.FixedTTL > 0 {
			e.ttl = c.FixedTTL
		}
	}
	c.timed[e.key] = c.timed[e.key] || e.ttl != endless
	e.deadline = c.deadline(e.key, e.ttl)
	if c.KeepsTTL && live && call.Op == oracle.CacheSet {
		e.ttl, e.deadline = c.entries[i].ttl, c.entries[i].deadline
	}
	if c.DropsWrites && c.coin() {
		return
	}
	if i >= 0 {
		c.entries = slices.Delete(c.entries, i, i+1)
	}
	if e.deadline > c.now || c.coin() {
		c.entries = append(c.entries, e)
	}
	if len(c.entries) > c.Capacity && !c.LateEviction {
		c.evict()
	}
}

var untimedOps = []oracle.CacheOp{oracle.CacheGet, oracle.CacheGet, oracle.CacheSet, oracle.CacheSet, oracle.CacheDelete, oracle.CacheLen}

func TestCacheContractAllowsEveryFreedomThatItGives(t *testing.T) {
	ops := append(slices.Clone(untimedOps), oracle.CacheSetWithTTL, oracle.CacheSetWithTTL)
	for seed := range uint64(10_000) {
		random := rand.New(rand.NewPCG(seed, 0))
		sometimes := func() bool { return random.IntN(4) == 0 }
		contract := oracle.CacheContract{
			Capacity: 1 + random.IntN(5), AnyVictim: random.IntN(2) == 0, LateEviction: sometimes(), MayLose: random.IntN(16) == 0,
			AnyExpiry: sometimes(), DropsWrites: sometimes(), SlidingTTL: sometimes(), KeepsTTL: sometimes(),
			FixedTTL: time.Duration(random.IntN(4) / 3 * 5), Slack: time.Duration(random.IntN(4) / 3),
		}
		cache := freeCache{CacheContract: contract, Rand: random, timed: map[string]bool{}}
		var state oracle.CacheState
		for i := range 60 {
			if call := cache.next(ops, strconv.Itoa(i)); !contract.Step(&state, call) {
				t.Fatalf("seed %d: %+v refuses call %d, %+v, in %v", seed, contract, i, call, &state)
			}
		}
	}
}

func TestCacheContractIsExactWithoutDeadlines(t *testing.T) {
	for seed := range uint64(300) {
		contract := oracle.CacheContract{Capacity: 1 + int(seed%5)}
		cache := freeCache{CacheContract: contract, Rand: rand.New(rand.NewPCG(seed, 0)), timed: map[string]bool{}}
		var state oracle.CacheState
		for i := range 60 {
			call := cache.next(untimedOps, strconv.Itoa(i))
			var wrong []oracle.CacheCall
			if call.Op == oracle.CacheLen {
				wrong = []oracle.CacheCall{{Op: call.Op, Count: call.Count - 1}, {Op: call.Op, Count: call.Count + 1}}
			}
			for earlier := 0; call.Op == oracle.CacheGet && earlier < i; earlier++ {
				value := strconv.Itoa(earlier)
				wrong = append(wrong, oracle.CacheCall{Op: call.Op, Key: call.Key, Value: value, Hit: value != call.Value})
			}
			for _, other := range wrong {
				if contract.Step(state.Clone(), other) {
					t.Fatalf("seed %d: allows %+v in %v", seed, other, &state)
				}
			}
			contract.Step(&state, call)
		}
	}
}

func TestCacheContractRefusesTheLastCall(t *testing.T) {
	type calls = []oracle.CacheCall
	const later = time.Minute
	set := func(keys ...string) (sets calls) {
		for _, key := range keys {
			sets = append(sets, oracle.CacheCall{Op: oracle.CacheSet, Key: key, Start: later, End: later})
		}
		return sets
	}
	get := func(key string, hit bool) calls {
		return calls{{Op: oracle.CacheGet, Key: key, Hit: hit, Start: later, End: later}}
	}
	hit, miss := func(key string) calls { return get(key, true) }, func(key string) calls { return get(key, false) }
	expired := func(n int) (sets calls) {
		for i := range n {
			sets = append(sets, oracle.CacheCall{Op: oracle.CacheSetWithTTL, Key: fmt.Sprint("x", i), TTL: 0})
		}
		return sets
	}
	// overwritten sets a key twice, and shows by a hit that the second set was not dropped.
	overwritten := func(firstTTL, secondTTL time.Duration) calls {
		return calls{
			{Op: oracle.CacheSetWithTTL, Key: "a", Value: "first", TTL: firstTTL},
			{Op: oracle.CacheSetWithTTL, Key: "a", TTL: secondTTL},
			{Op: oracle.CacheGet, Key: "a", Hit: true},
		}
	}
	for name, test := range map[string]struct {
		contract oracle.CacheContract
		history  []calls
	}{
		"a wrong victim among 900 expired entries": {oracle.CacheContract{Capacity: 902}, []calls{expired(900), set("a", "b"), hit("a"), set("c"), miss("a")}},
		"an older entry outlives a victim":         {oracle.CacheContract{Capacity: 3}, []calls{set("a", "b"), expired(2), set("c"), miss("b"), hit("a")}},
		"a victim newer than a survivor":           {oracle.CacheContract{Capacity: 3}, []calls{set("a", "b"), expired(2), set("c"), hit("a"), miss("b")}},
		"a hit after the deadline":                 {oracle.CacheContract{Capacity: 1, MayLose: true}, []calls{expired(1), hit("x0")}},
		"three at once in room for two":            {oracle.CacheContract{Capacity: 2, MayLose: true}, []calls{set("a", "b", "c"), hit("b"), hit("c"), hit("a")}},
		"two victims of one set":                   {oracle.CacheContract{Capacity: 2, AnyVictim: true}, []calls{set("a", "b", "c"), miss("c"), miss("a")}},
		"a victim that comes back":                 {oracle.CacheContract{Capacity: 2, AnyVictim: true}, []calls{set("a", "b", "c"), miss("b"), hit("b")}},
		"a late eviction out of order":             {oracle.CacheContract{Capacity: 2, LateEviction: true}, []calls{set("a", "b", "c"), miss("b"), hit("a")}},
		"a late eviction with room to spare":       {oracle.CacheContract{Capacity: 2, LateEviction: true}, []calls{set("a", "b"), miss("a")}},
		"a loss after a hit showed the write":      {oracle.CacheContract{Capacity: 2, DropsWrites: true}, []calls{set("a"), hit("a"), miss("a")}},
		"an earlier value's short life":            {oracle.CacheContract{Capacity: 2, DropsWrites: true}, []calls{overwritten(later/2, 2*later), miss("a")}},
		"an earlier value's long life":             {oracle.CacheContract{Capacity: 2, DropsWrites: true}, []calls{overwritten(2*later, later/2), hit("a")}},
	} {
		var state oracle.CacheState
		history := slices.Concat(test.history...)
		refused := slices.IndexFunc(history, func(call oracle.CacheCall) bool { return !test.contract.Step(&state, call) })
		if refused != len(history)-1 {
			t.Errorf("%s: refused call %d of %d", name, refused+1, len(history))
		}
	}
}
