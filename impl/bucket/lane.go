package bucket

import (
	"math"
	"sync/atomic"
	"time"
)

const (
	mostUnits = 1 << 61 // so that no sum of two overflows
	closed    = math.MinInt64
)

// A lane lets TryTake go without the lock. Its whole state is one word, the moment at which the bucket
// would have been empty, in units since the lane opened. A grant is one compare-and-swap, and a refusal
// writes nothing. Before the word can overflow, a call takes the lock and opens a new lane.
type lane struct {
	opened, lasts time.Duration
	emptyAt       atomic.Int64
}

// openLane needs the lock.
func (b *Bucket) openLane() {
	lasts := time.Duration(mostUnits / b.unitsPerTick)
	if uint64(b.capacity) <= mostUnits/b.unitsPerToken && lasts >= time.Millisecond {
		l := &lane{opened: b.level.at, lasts: lasts}
		l.emptyAt.Store(-(b.level.whole*int64(b.unitsPerToken) + int64(b.level.fraction)))
		b.lane.Store(l)
	}
}

// closeLane needs the lock. It gives the level as of a moment after every grant that the lane made.
func (b *Bucket) closeLane() {
	l := b.lane.Swap(nil)
	if l == nil {
		return
	}
	emptyAt := l.emptyAt.Swap(closed)
	elapsed := min(b.now()-l.opened, l.lasts)
	units := uint64(int64(elapsed)*int64(b.unitsPerTick) - emptyAt)
	b.level = b.add(level{at: l.opened + elapsed}, units/b.unitsPerToken, units%b.unitsPerToken)
}

func (b *Bucket) tryLane(n int64) (granted, decided bool) {
	for l := b.lane.Load(); l != nil; {
		seen := l.emptyAt.Load()
		elapsed := b.now() - l.opened
		if seen == closed || elapsed > l.lasts {
			break
		}
		now := int64(elapsed) * int64(b.unitsPerTick)
		// After a rival's grant this reading of the clock is still good for a grant, but not for a refusal.
		for emptyAt := l.emptyAt.Load(); emptyAt != closed; emptyAt = l.emptyAt.Load() {
			next := max(emptyAt, now-b.capacity*int64(b.unitsPerToken)) + n*int64(b.unitsPerToken)
			if next > now && emptyAt == seen {
				return false, true
			}
			if next > now {
				break
			}
			if l.emptyAt.CompareAndSwap(emptyAt, next) {
				return true, true
			}
		}
	}
	return false, false
}
