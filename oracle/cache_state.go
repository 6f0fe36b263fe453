package oracle

import (
	"slices"
	"sort"
	"strings"
)

// A CacheState is what a [CacheContract] knows after some calls. The zero value is an empty cache.
type CacheState struct {
	entries []cacheSlot // those that may be in the cache, the least recently used first
	atRisk  int         // so many of the first entries may have been evicted
	fewest  int         // with AnyVictim, so many of the entries have not been
	crowded bool        // there have been more entries than fit, for want of knowing which were evicted

	clears int           // how many are under way beside other calls
	loads  []pendingLoad // those under way that no write has overtaken
	background

	numbers *keyNumbers
	keys    []cacheKey // by number
	keysSet int        // how many keys have ever been set
	uses    int
}

// keyNumbers numbers keys in the order in which they are first set. A state shares it with its clones, which
// so copy a slice and not a map.
type keyNumbers struct {
	of map[string]int // one more than the number, so that 0 is none
	// A call looks its key up several times, so the last answer is kept.
	lastKey    string
	lastNumber int
}

// A cacheSlot is an entry that may be in the cache.
type cacheSlot struct {
	key         string
	number      int // of the key
	value       string
	earlier     []string  // the values that it may still have, if sets have been dropped
	life        lifetime  // whichever value it has
	lastLife    *lifetime // if set, the narrower one that it has if it has none of the earlier values
	unconfirmed bool      // it may be absent, as when its set may have been dropped, and no hit has shown it since
	doomedBy    int       // the ID of a clear that is under way, and began after the set
	use         int       // the number of its last use, by which the entries are sorted

	// proven is the most entries that later hits have shown to be in the cache together, at any
	// moment from the last use of this entry to that of the next.
	proven int
}

type cacheKey struct {
	use   int // of its entry, if it still has one
	set   bool
	timed bool // it has been given a time to live
}

// KeyNumber returns a small number that stands for a key from its first set on, and -1 before that.
func (s *CacheState) KeyNumber(key string) int {
	n := s.numbers
	if n == nil {
		return -1
	}
	if key != n.lastKey {
		n.lastKey, n.lastNumber = key, n.of[key]-1
	}
	return n.lastNumber
}

// index returns the position of the key's entry, or -1.
func (s *CacheState) index(key string) int {
	number := s.KeyNumber(key)
	if number < 0 || number >= len(s.keys) {
		return -1
	}
	use := s.keys[number].use
	if len(s.entries) == 0 || use < s.entries[0].use {
		return -1
	}
	if i := sort.Search(len(s.entries), func(i int) bool { return s.entries[i].use >= use }); i < len(s.entries) && s.entries[i].use == use {
		return i
	}
	return -1
}

// noteSet returns the key's number.
func (s *CacheState) noteSet(key string, timed bool) int {
	number := s.KeyNumber(key)
	if number < 0 {
		if s.numbers == nil {
			s.numbers = &keyNumbers{of: map[string]int{}}
		}
		n := s.numbers
		number = len(n.of)
		n.of[key], n.lastKey, n.lastNumber = number+1, key, number
	}
	for len(s.keys) <= number {
		s.keys = append(s.keys, cacheKey{})
	}
	k := &s.keys[number]
	if !k.set {
		s.keysSet++
	}
	k.set, k.timed = true, k.timed || timed
	return number
}

// A list of so many entries is quicker to move than a new array is to allocate.
const shortList = 8

// push adds e as the most recently used.
func (s *CacheState) push(e cacheSlot) {
	s.uses++
	e.use, e.proven = s.uses, 0
	s.keys[e.number].use, s.soonest = s.uses, min(s.soonest, e.life.latest)
	if len(s.entries) == cap(s.entries) { // A long list moves along its array, and append would leave it little way to go.
		s.entries = slices.Grow(s.entries, len(s.entries)+shortList)
	}
	s.entries = append(s.entries, e)
}

func (s *CacheState) remove(i int) {
	if i == 0 {
		s.dropOldest(1)
		return
	}
	// The entry before it takes over its stretch of time.
	s.entries[i-1].proven = max(s.entries[i-1].proven, s.entries[i].proven)
	s.entries = slices.Delete(s.entries, i, i+1)
	if i < s.atRisk {
		s.atRisk--
	}
}

// discard removes an entry that the cache has let go for some reason other than room.
func (s *CacheState) discard(i int) {
	s.remove(i)
	s.fewest = max(0, s.fewest-1)
}

func (s *CacheState) discardAll(gone func(*cacheSlot) bool) {
	for i := len(s.entries) - 1; i >= 0; i-- {
		if gone(&s.entries[i]) {
			s.discard(i)
		}
	}
}

// doubtAll notes that any of the entries may be gone.
func (s *CacheState) doubtAll() {
	for i := range s.entries {
		s.entries[i].unconfirmed = true
	}
}

func (s *CacheState) dropOldest(n int) {
	if len(s.entries) <= shortList {
		s.entries = slices.Delete(s.entries, 0, n)
	} else {
		s.entries = s.entries[n:]
	}
	s.atRisk = max(0, s.atRisk-n)
}

// Clone returns a copy that can take other steps than s does, though not at the same time.
func (s *CacheState) Clone() *CacheState {
	clone := *s
	clone.entries, clone.keys = append(make([]cacheSlot, 0, len(s.entries)+1), s.entries...), slices.Clone(s.keys)
	clone.loads, clone.unsettled = slices.Clone(s.loads), slices.Clip(s.unsettled)
	for i := range clone.entries {
		clone.entries[i].earlier = slices.Clip(clone.entries[i].earlier)
	}
	return &clone
}

// Equal reports whether two orders of the same calls have led to the same state.
func (s *CacheState) Equal(other *CacheState) bool {
	sameCounts := s.atRisk == other.atRisk && s.fewest == other.fewest && s.crowded == other.crowded
	sameWork := slices.Equal(s.loads, other.loads) && s.equal(&other.background)
	return sameCounts && sameWork && slices.EqualFunc(s.entries, other.entries, func(a, b cacheSlot) bool {
		sameLastLife := a.lastLife == b.lastLife || a.lastLife != nil && b.lastLife != nil && *a.lastLife == *b.lastLife
		return a.key == b.key && a.value == b.value && slices.Equal(a.earlier, b.earlier) && sameLastLife &&
			a.life == b.life && a.unconfirmed == b.unconfirmed && a.proven == b.proven && a.doomedBy == b.doomedBy
	})
}

// String lists the entries, the least recently used first. A question mark follows each that may have been evicted.
func (s *CacheState) String() string {
	entries := make([]string, len(s.entries))
	for i, e := range s.entries {
		entries[i] = e.key + "=" + strings.Join(append(slices.Clip(e.earlier), e.value), "|")
		if i < s.atRisk {
			entries[i] += "?"
		}
	}
	return "[" + strings.Join(entries, " ") + "]"
}
