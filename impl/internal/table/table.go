// Package table is a hash table of pointers, for any number of readers, who take no lock, and one writer.
package table

import (
	"math"
	"math/bits"
	"sync/atomic"
	"unsafe"
)

const (
	groupSize = 7
	// A table is full when its groups hold this many entries on average.
	groupLoad = 5

	everyByte    = 0x0001010101010101
	overflowUnit = 1 << 56
	overflowFull = 0xFF * overflowUnit
)

// A group is one cache line. Its control word has a byte for each cell, which is its entry's tag or
// zero. The top byte counts the entries that found the group full and went on to a later one.
type group[E any] struct {
	control atomic.Uint64
	cells   [groupSize]atomic.Pointer[E]
}

// matches sets the top bit of each cell's byte that holds the tag, and rarely of another.
func matches(control uint64, tag uint8) uint64 {
	differences := control ^ everyByte*uint64(tag)
	return (differences - everyByte) &^ differences & (everyByte << 7)
}

// A Table holds entries of type E, a struct whose first field is its key, of type K. An entry stays in
// its cell, so a reader cannot overlook one that is there throughout its search.
type Table[K comparable, E any] struct {
	groups []group[E] // a power of two
}

// New returns the smallest table.
func New[K comparable, E any]() *Table[K, E] { return &Table[K, E]{make([]group[E], 1)} }

// Fits reports whether the table is large enough for so many entries.
func (t *Table[K, E]) Fits(entries int) bool { return entries <= groupLoad*len(t.groups) }

// Find returns the entry of key and the cell that it was in, or nil.
func (t *Table[K, E]) Find(h Hash, key K) (*atomic.Pointer[E], *E) {
	mask := uint32(len(t.groups) - 1)
	for i, left := h.Position, mask; ; i, left = i+1, left-1 {
		g := &t.groups[i&mask]
		control := g.control.Load()
		for m := matches(control, h.tag); m != 0; m &= m - 1 {
			cell := &g.cells[bits.TrailingZeros64(m)/8]
			if e := cell.Load(); e != nil && *(*K)(unsafe.Pointer(e)) == key {
				return cell, e
			}
		}
		if control < overflowUnit || left == 0 {
			return nil, nil
		}
	}
}

// A Place is where an entry is.
type Place struct {
	Position uint32 // of its hash
	index    uint32 // its group times 8, plus its cell
}

const nowhere = math.MaxUint32

// Nowhere returns a place that holds no entry, and whose Position is the caller's to use.
func Nowhere(position uint32) Place { return Place{position, nowhere} }

// Holds reports whether e is at p.
func (t *Table[K, E]) Holds(p Place, e *E) bool { return p.index != nowhere && t.cell(p).Load() == e }

func (t *Table[K, E]) cell(p Place) *atomic.Pointer[E] {
	return &t.groups[p.index/8].cells[p.index%8]
}

// Link adds an entry whose key is absent. It stores the pointer last, so that the entry appears to all readers at one instant.
func (t *Table[K, E]) Link(h Hash, e *E) Place {
	mask := uint32(len(t.groups) - 1)
	for i := h.Position & mask; ; i = (i + 1) & mask {
		g := &t.groups[i]
		control := g.control.Load()
		if vacant := ^control & (everyByte << 7); vacant != 0 {
			cell := uint32(bits.TrailingZeros64(vacant) / 8)
			g.control.Store(control | uint64(h.tag)<<(cell*8%64))
			g.cells[cell].Store(e)
			return Place{h.Position, i*8 + cell}
		}
		if control < overflowFull { // a count that has reached the top stays there
			g.control.Store(control + overflowUnit)
		}
	}
}

// Unlink removes the entry at p, and returns it.
func (t *Table[K, E]) Unlink(p Place) *E {
	e := t.cell(p).Swap(nil)
	g := &t.groups[p.index/8]
	g.control.Store(g.control.Load() &^ (0xFF << (p.index % 8 * 8)))
	mask := uint32(len(t.groups) - 1)
	for i := p.Position & mask; i != p.index/8; i = (i + 1) & mask {
		if control := t.groups[i].control.Load(); control < overflowFull {
			t.groups[i].control.Store(control - overflowUnit)
		}
	}
	return e
}

// All yields each entry.
func (t *Table[K, E]) All(yield func(*E) bool) {
	for i := range t.groups {
		for j := range t.groups[i].cells {
			if e := t.groups[i].cells[j].Load(); e != nil && !yield(e) {
				return
			}
		}
	}
}

// Doubled returns a table of twice the size with the same entries, whose places it updates.
func (t *Table[K, E]) Doubled(placeOf func(*E) *Place) *Table[K, E] {
	grown := &Table[K, E]{make([]group[E], 2*len(t.groups))}
	for e := range t.All {
		p := placeOf(e)
		*p = grown.Link(Hash{p.Position, uint8(t.groups[p.index/8].control.Load() >> (p.index % 8 * 8))}, e)
	}
	return grown
}
