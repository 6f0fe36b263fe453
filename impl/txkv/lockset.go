package txkv

import "sync/atomic"

// A lock is held on a record, in the mode reader or exclusive.
type lock[V any] struct {
	*record[V]
	mode uint64
}

// version is what the holder sees.
func (l *lock[V]) version() version[V] {
	if l.mode == exclusive {
		return l.pending()
	}
	return l.committed()
}

const (
	// Up to this many locks, a linear search is quicker than a map.
	maxLinearSearch = 16
	// A set that has grown past this many locks and scanned records is not reused, so that one huge
	// transaction does not hold on to its memory.
	maxReusedSize = 4096
)

// lockSet is the locks of one transaction, and is reused by later ones.
type lockSet[V any] struct {
	held      []lock[V]
	index     map[string]int // where each key is in held, for those past the first maxLinearSearch
	hasRange  bool
	ranges    rangeSet     // if it has any
	rangeList int          // which of the store's lists its range locks go into
	committed uint32       // setting it to 1 is the instant of the commit
	scratch   []*record[V] // for scans
}

func (s *lockSet[V]) hasCommitted() bool { return atomic.LoadUint32(&s.committed) != 0 }

func (s *lockSet[V]) find(key string) *lock[V] {
	for i := range s.held[:min(len(s.held), maxLinearSearch)] {
		if s.held[i].key == key {
			return &s.held[i]
		}
	}
	if s.index != nil {
		if i, found := s.index[key]; found {
			return &s.held[i]
		}
	}
	return nil
}

func (s *lockSet[V]) add(l lock[V]) {
	if len(s.held) >= maxLinearSearch {
		if s.index == nil {
			s.index = map[string]int{}
		}
		s.index[l.key] = len(s.held)
	}
	s.held = append(s.held, l)
}

// reset empties the set, and reports whether it is small enough to be worth keeping.
func (s *lockSet[V]) reset() bool {
	clear(s.held)
	// No record points here any more, so nobody else reads the flag.
	*s = lockSet[V]{held: s.held[:0], scratch: s.scratch, rangeList: s.rangeList}
	return cap(s.held)+cap(s.scratch) <= maxReusedSize
}
