package cache

import (
	"math"
	"math/bits"
	"sync/atomic"
)

// An entry never changes once readers can see it. A Set of the same key makes a new one.
type entry[K comparable, V any] struct {
	key      K
	value    V
	deadline int64
	seat     seat
}

// A hash picks a shard with its top bits, and a group in that shard with its bottom ones.
type hash struct {
	position uint32
	tag      uint8 // seven more bits, and the top one set
}

const (
	groupSize = 7
	// A table grows when its groups hold this many entries on average.
	groupLoad = 5

	everyByte    = 0x0001010101010101
	overflowUnit = 1 << 56
	overflowFull = 0xFF * overflowUnit
)

// A group is one cache line. Its control word has a byte for each cell, which is its entry's tag or
// zero. The top byte counts the entries that found the group full and went on to a later one.
type group[K comparable, V any] struct {
	control atomic.Uint64
	cells   [groupSize]atomic.Pointer[entry[K, V]]
}

// matches sets the top bit of each cell's byte that holds the tag, and rarely of another.
func matches(control uint64, tag uint8) uint64 {
	differences := control ^ everyByte*uint64(tag)
	return (differences - everyByte) &^ differences & (everyByte << 7)
}

// A table is one shard's hash table, for any number of readers and one writer. An entry stays in
// its cell, so a reader cannot overlook one that is there throughout its search.
type table[K comparable, V any] struct {
	groups []group[K, V] // a power of two
}

func newTable[K comparable, V any](groups int) *table[K, V] {
	return &table[K, V]{make([]group[K, V], groups)}
}

func (t *table[K, V]) find(h hash, key K) (*atomic.Pointer[entry[K, V]], *entry[K, V]) {
	mask := uint32(len(t.groups) - 1)
	for i, left := h.position, mask; ; i, left = i+1, left-1 {
		g := &t.groups[i&mask]
		control := g.control.Load()
		for m := matches(control, h.tag); m != 0; m &= m - 1 {
			cell := &g.cells[bits.TrailingZeros64(m)/8]
			if e := cell.Load(); e != nil && e.key == key {
				return cell, e
			}
		}
		if control < overflowUnit || left == 0 {
			return nil, nil
		}
	}
}

// A place is where an entry is: its hash's position, and its group times 8 plus its cell.
type place struct{ position, index uint32 }

const nowhere = math.MaxUint32 // as an index

func (t *table[K, V]) cell(p place) *atomic.Pointer[entry[K, V]] {
	return &t.groups[p.index/8].cells[p.index%8]
}

// link stores the pointer last, so that the entry appears to all readers at one instant.
func (t *table[K, V]) link(h hash, e *entry[K, V]) place {
	mask := uint32(len(t.groups) - 1)
	for i := h.position & mask; ; i = (i + 1) & mask {
		g := &t.groups[i]
		control := g.control.Load()
		if vacant := ^control & (everyByte << 7); vacant != 0 {
			cell := uint32(bits.TrailingZeros64(vacant) / 8)
			g.control.Store(control | uint64(h.tag)<<(cell*8%64))
			g.cells[cell].Store(e)
			return place{h.position, i*8 + cell}
		}
		if control < overflowFull { // a count that has reached the top stays there
			g.control.Store(control + overflowUnit)
		}
	}
}

func (t *table[K, V]) unlink(p place) *entry[K, V] {
	e := t.cell(p).Swap(nil)
	g := &t.groups[p.index/8]
	g.control.Store(g.control.Load() &^ (0xFF << (p.index % 8 * 8)))
	mask := uint32(len(t.groups) - 1)
	for i := p.position & mask; i != p.index/8; i = (i + 1) & mask {
		if control := t.groups[i].control.Load(); control < overflowFull {
			t.groups[i].control.Store(control - overflowUnit)
		}
	}
	return e
}

// all yields each entry with its tag.
func (t *table[K, V]) all(yield func(*entry[K, V], uint8) bool) {
	for i := range t.groups {
		g := &t.groups[i]
		for j := range g.cells {
			if e := g.cells[j].Load(); e != nil && !yield(e, uint8(g.control.Load()>>(j*8))) {
				return
			}
		}
	}
}
