package oracle

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// CacheContract says which results a cache may give. With only a Capacity it describes an exact LRU
// cache. Each other field allows more, or describes another way to keep time.
//
// The contract leaves a cache some freedom. An expired entry may be removed at any moment, and that
// decides whether a later set has to evict. [CacheContract.Step] does not try each possibility. It
// keeps one list of the entries that may be there, and marks those that may have been evicted:
//
//	capacity 2           least recently used first
//	set(a)               a
//	set(x, ttl 1s)       a  x
//	sleep(2s)            a  x        x has expired, and may or may not have been removed
//	set(b)               a? x  b     a is at risk: it was evicted if x was still there
//	set(c)               b  c        two live entries are newer, so a and x are gone either way
//
// Limits: Step never refuses a history that the contract allows, but it accepts a few that no one
// cache could give, because it forgets how its doubts depend on each other. It learns nothing from
// Len; with AnyVictim it knows how many entries were evicted, but not by which set; and where it is
// unsure which set gave an entry its deadline, it allows any time between the two. For an LRU cache
// without deadlines it is exact.
type CacheContract struct {
	Capacity int

	AnyVictim    bool // a full cache may evict any one entry, the new one too
	LateEviction bool // it may exceed its capacity, and evict at any time once more keys than fit have been set
	MayLose      bool // any get may miss
	AnyExpiry    bool // a key that has ever been given a time to live may expire at any time, or never
	DropsWrites  bool // any set may be ignored

	FixedTTL   time.Duration // the time to live that Set gives, if any
	Slack      time.Duration // by which an entry may expire early or late
	SlidingTTL bool          // a hit starts the time to live again
	KeepsTTL   bool          // Set leaves the deadline of a live entry as it is

	// These are for a cache that has Settle. See cache_settle.go.
	Background  bool // until a Settle it may exceed its capacity; it needs AnyVictim
	LateWrites  bool // until a Settle a read need not show a write; it needs Background
	LooseSettle bool // a Settle need not bring it within its capacity, nor remove what has expired

	// These are for a cache that has GetOrLoad. See cache_loads.go.
	LoadsAgain  bool // concurrent misses need not share a load
	LoadMayWin  bool // a loaded value may be stored over a write that came during its load
	StrictLoads bool // a clear too wins over a load, and a loader that gives up ahead of its caller's deadline fails no other caller

	ReportsReplaced bool // the callback comes for a value that a set replaces, too. See cache_removals.go.
}

// CacheOp is a method of a cache.
type CacheOp int

// The methods. The zero CacheOp is none of them, and is always allowed.
const (
	CacheGet CacheOp = iota + 1
	CacheSet
	CacheSetWithTTL
	CacheDelete
	CacheLen
	CachePeek
	CacheClear
	CacheSettle
	// CacheGetOrLoad is not for Step. [CacheContract.Instants] takes it apart.
	CacheGetOrLoad

	// These are parts of calls that need not take effect at one instant.
	CacheClearBegins
	CacheClearEnds
	CacheLoadBegins // a miss, which starts a load
	CacheLoadEnds   // the loaded value is stored, unless a write has come since
	CacheMayUse     // a caller that got its value from another's call may have counted as a use
)

func (op CacheOp) sets() bool   { return op == CacheSet || op == CacheSetWithTTL }
func (op CacheOp) reads() bool  { return op == CacheGet || op == CachePeek }
func (op CacheOp) writes() bool { return op.sets() || op == CacheDelete || op == CacheClear }

// A CacheCall is one call and its result.
type CacheCall struct {
	Op         CacheOp
	Key        string
	Value      string // that was set, or that a get returned
	TTL        time.Duration
	Hit        bool
	Count      int           // that Len returned
	Start, End time.Duration // it took effect at some moment between these

	ID      int  // pairs the beginning of a load or a clear with its end
	MayDrop bool // something came about during the load for which a cache may drop its value
	Rival   bool // another load of the key may have been under way
}

// Step reports whether the call may come next. If so, it brings s up to date.
func (c CacheContract) Step(s *CacheState, call CacheCall) bool {
	i := s.index(call.Key)
	switch call.Op {
	case CacheGet, CachePeek:
		return c.read(s, i, call)
	case CacheSet, CacheSetWithTTL:
		if !c.DropsWrites {
			c.overtakeLoads(s, func(l pendingLoad) bool { return l.key == call.Key })
		}
		c.set(s, i, call)
	case CacheDelete:
		c.overtakeLoads(s, func(l pendingLoad) bool { return l.key == call.Key })
		s.settled = s.settled && !c.LateWrites
		if i >= 0 {
			c.unsettle(s, &s.entries[i])
			s.discard(i)
		}
	case CacheClear:
		call.ID = -1
		s.beginClear(call.ID)
		c.endClear(s, call.ID)
	case CacheClearBegins:
		s.beginClear(call.ID)
	case CacheClearEnds:
		c.endClear(s, call.ID)
	case CacheSettle:
		c.settle(s, call)
	case CacheLoadBegins:
		return c.beginLoad(s, i, call)
	case CacheLoadEnds:
		c.endLoad(s, i, call)
	case CacheMayUse:
		c.mayUse(s, i, call)
	case CacheLen:
		fewest, most := c.LenRange(s, call.End)
		return fewest <= call.Count && call.Count <= most
	}
	return true
}

// Next is Step for a search through many orders of calls. It leaves s as it is, and copies it only if the call changes it.
func (c CacheContract) Next(s *CacheState, call CacheCall) (*CacheState, bool) {
	if changesNothing := call.Op == 0 || call.Op == CacheLen || call.Op.reads() && s.index(call.Key) < 0; !changesNothing {
		s = s.Clone()
	}
	return s, c.Step(s, call)
}

// read judges a get or a peek. The key is that of entry i, or has none if i is negative.
func (c CacheContract) read(s *CacheState, i int, call CacheCall) bool {
	switch {
	case s.isUnsettled(call.Key):
		return !call.Hit || slices.Contains(s.unsettled, keyValue{call.Key, call.Value})
	case call.Hit:
		return i >= 0 && c.hit(s, i, call)
	}
	return i < 0 || c.miss(s, i, call)
}

// hit judges a read that found entry i.
func (c CacheContract) hit(s *CacheState, i int, call CacheCall) bool {
	e := s.entries[i]
	if e.value != call.Value && !slices.Contains(e.earlier, call.Value) || call.Start > e.life.latest {
		return false
	}
	// The hit proves that the entry has taken up room ever since its last use. That matters only if room was short.
	since := s.entries[i:]
	if s.crowded {
		for j := range since {
			if since[j].proven >= c.Capacity {
				return false
			}
		}
		for j := 0; j < len(since) && call.Op != CachePeek; j++ { // After a peek, the next hit would count the entry twice.
			since[j].proven++
		}
	}
	if !c.AnyVictim { // Eviction has not reached this entry, so it has reached no newer one.
		s.atRisk = min(s.atRisk, i)
	}
	if call.Op == CachePeek {
		return true
	}
	if !c.fitsOnceSettled(s, &e) {
		return false
	}
	if e.lastLife != nil && !slices.Contains(e.earlier, call.Value) { // Only the last set can have stored this value.
		e.life = *e.lastLife
	}
	e.value, e.earlier, e.lastLife, e.unconfirmed, e.life = call.Value, nil, nil, false, c.lifeAfterHit(s, &e, call)
	s.remove(i)
	s.push(e)
	return true
}

func (c CacheContract) lifeAfterHit(s *CacheState, e *cacheSlot, call CacheCall) lifetime {
	if !c.SlidingTTL || c.expiresAtWill(s, e.number) {
		return e.life
	}
	return c.lifetime(call, e.life.shortest).or(c.lifetime(call, e.life.longest))
}

// beginClear starts a clear. Beside other calls it need not be atomic: many caches clear one shard or one key
// at a time. So while it lasts any entry may be gone, and at its end those must be that were set before it.
func (s *CacheState) beginClear(id int) {
	s.clears++
	for i := range s.entries {
		s.entries[i].doomedBy = cmp.Or(s.entries[i].doomedBy, id)
	}
	for i := range s.loads {
		s.loads[i].doomedBy = cmp.Or(s.loads[i].doomedBy, id)
	}
}

func (c CacheContract) endClear(s *CacheState, id int) {
	s.clears, s.settled = s.clears-1, false
	for i := range s.entries {
		c.unsettle(s, &s.entries[i])
	}
	s.discardAll(func(e *cacheSlot) bool { return e.doomedBy == id })
	s.doubtAll()
	s.fewest = 0
	c.overtakeLoads(s, func(l pendingLoad) bool { return c.StrictLoads && l.doomedBy == id })
}

// miss judges a read that did not find entry i.
func (c CacheContract) miss(s *CacheState, i int, call CacheCall) bool {
	switch e := &s.entries[i]; {
	case c.Background && s.settled && call.End < e.life.earliest && c.mayVanish(s, e, call.End):
		s.discard(i) // A settled cache has no use for its room.
		s.peak--
	case c.mayVanish(s, e, call.End):
		// It stays in the list, since an expired entry may keep its room.
	case !c.mayBeEvicted(s, i):
		return false
	case !c.AnyVictim:
		s.dropOldest(i + 1) // Every older entry was evicted before it.
	case len(s.entries) > s.fewest:
		s.remove(i)
	default:
		return false // Other misses have accounted for every eviction.
	}
	return true
}

// set stores a value. The key is that of entry i, or is new if i is negative.
func (c CacheContract) set(s *CacheState, i int, call CacheCall) {
	number := s.noteSet(call.Key, call.Op == CacheSetWithTTL || c.FixedTTL > 0)
	e := cacheSlot{key: call.Key, number: number, value: call.Value, life: c.lifetime(call, c.ttlOf(call)), unconfirmed: c.DropsWrites}

	c.unsettle(s, &e)
	if c.Background && (i < 0 || c.mayVanish(s, &s.entries[i], call.End)) {
		s.peak++
	}
	if i < 0 {
		s.fewest = min(s.fewest+1, c.Capacity)
	} else {
		old := &s.entries[i]
		c.unsettle(s, old)
		if c.KeepsTTL && call.Op == CacheSet && call.Start <= old.life.latest {
			if c.mayVanish(s, old, call.End) || c.mayBeEvicted(s, i) {
				e.life = e.life.or(old.life)
			} else {
				e.life = old.life
			}
		}
		if c.DropsWrites && call.Start <= old.life.latest {
			if !c.SlidingTTL && !c.LateWrites && !c.expiresAtWill(s, number) { // Otherwise its deadline may move before a hit comes.
				e.lastLife = new(e.life)
			}
			old.earlier = append(old.earlier, old.value)
			e.earlier, e.life = old.earlier, e.life.or(old.life)
		}
		s.remove(i)
	}
	if c.expiresAtWill(s, number) {
		e.life.earliest, e.life.latest = 0, noDeadline
	}
	s.push(e)
	c.makeRoom(s, call.End)
	s.crowded = s.crowded || len(s.entries) > c.Capacity && !c.evictsLate()
}

// ttlOf returns the time to live of the value that a call stores.
func (c CacheContract) ttlOf(call CacheCall) time.Duration {
	if call.Op == CacheSetWithTTL {
		return call.TTL
	}
	return cmp.Or(c.FixedTTL, noDeadline)
}

// makeRoom notes what a set may have evicted, and drops what it must have.
func (c CacheContract) makeRoom(s *CacheState, now time.Duration) {
	excess := len(s.entries) - c.Capacity
	if excess <= 0 || c.evictsLate() {
		return
	}
	if c.AnyVictim {
		s.atRisk = len(s.entries)
		return
	}
	s.atRisk = max(s.atRisk, excess)
	// An entry is gone once the cache can be filled with newer ones that only eviction could remove.
	newer := 0
	for i := len(s.entries) - 1; i > 0; i-- {
		if !c.mayVanish(s, &s.entries[i], now) {
			newer++
		}
		if newer == c.Capacity {
			s.dropOldest(i)
			return
		}
	}
}

// LenRange returns the least and the most that Len may return.
func (c CacheContract) LenRange(s *CacheState, now time.Duration) (fewest, most int) {
	if c.Background && !s.settled {
		return 0, math.MaxInt
	}
	certain, vanishing := 0, 0
	for i := range s.entries {
		if c.mayVanish(s, &s.entries[i], now) {
			vanishing++
		} else if !c.mayBeEvicted(s, i) {
			certain++
		}
	}
	if c.AnyVictim {
		certain = max(certain, s.fewest-vanishing)
	}
	if c.evictsLate() && (!s.settled || c.LooseSettle) {
		return certain, math.MaxInt
	}
	return certain, min(len(s.entries), c.Capacity)
}

// mayVanish reports whether e may be absent for some reason other than a set that made room.
func (c CacheContract) mayVanish(s *CacheState, e *cacheSlot, now time.Duration) bool {
	return now >= e.life.earliest || c.MayLose || e.unconfirmed || s.clears > 0 || c.AnyVictim && c.evictsAtWill(s)
}

func (c CacheContract) mayBeEvicted(s *CacheState, i int) bool {
	return i < s.atRisk || c.evictsAtWill(s)
}

// A cache that evicts late may act on a count that is out of date, even after a delete has made room.
func (c CacheContract) evictsAtWill(s *CacheState) bool {
	return c.LateEviction && s.keysSet > c.Capacity || c.Background && s.peak > c.Capacity
}

func (c CacheContract) evictsLate() bool { return c.LateEviction || c.Background }

func (c CacheContract) expiresAtWill(s *CacheState, keyNumber int) bool {
	return c.AnyExpiry && s.keys[keyNumber].timed
}

// noDeadline is a time that does not come, and a time to live that does not end.
const noDeadline = time.Duration(math.MaxInt64)

// A lifetime says when an entry expires.
type lifetime struct {
	earliest, latest  time.Duration // the first moment at which it may miss, and the last at which it may hit
	shortest, longest time.Duration // the time to live that it may have, for a hit to start again
}

// lifetime is that of an entry whose time to live starts during the call.
func (c CacheContract) lifetime(call CacheCall, ttl time.Duration) lifetime {
	if ttl <= 0 { // It has already passed, so not even a get at the same instant may hit.
		return lifetime{0, call.End + c.Slack - 1, ttl, ttl}
	}
	after := func(t time.Duration) time.Duration { return t + min(ttl, noDeadline-max(t, 0)) } // without overflow
	return lifetime{after(call.Start - c.Slack), after(call.End + c.Slack), ttl, ttl}
}

// or allows whatever either lifetime allows.
func (a lifetime) or(b lifetime) lifetime {
	return lifetime{min(a.earliest, b.earliest), max(a.latest, b.latest), min(a.shortest, b.shortest), max(a.longest, b.longest)}
}

// A CacheOutlook is what the calls so far say about one key.
type CacheOutlook struct {
	MayHold          bool          // If not, the key was never set, or was deleted or evicted, and the rest is zero.
	MustHit          bool          // Nothing could have removed it.
	AtRisk           bool          // It may have been evicted.
	Value            string        // The value last set.
	TTL              time.Duration // The time to live that it was given.
	Earliest, Latest time.Duration // The first moment at which it may miss, and the last at which it may hit.
}

// Outlook says what a get of the key may find at a given time.
func (c CacheContract) Outlook(s *CacheState, key string, now time.Duration) CacheOutlook {
	i := s.index(key)
	if i < 0 {
		return CacheOutlook{}
	}
	e, atRisk := &s.entries[i], c.mayBeEvicted(s, i)
	return CacheOutlook{true, !atRisk && !c.mayVanish(s, e, now), atRisk, e.value, e.life.longest, e.life.earliest, e.life.latest}
}
