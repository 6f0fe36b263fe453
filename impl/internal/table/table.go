// Package table is a hash table of pointers, for any number of readers, who take no lock, and one writer.
//
// The writer makes release stores, so its change is sure to be seen only once it has unlocked its mutex, or made any
// other atomic write.
package table

import (
	"math"
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/stormproof/stormproof/impl/internal/release"
)

const (
	// groupSize is the number of cells that fill a cache line together with their control word.
	groupSize = 7
	// A table is full when its groups hold this many entries on average.
	groupLoad = 5

	lowBitOfCells = 0x0001010101010101 // the lowest bit of each cell's byte in a control word
	topBitOfCells = lowBitOfCells << 7
	overflowUnit  = 1 << 56
	overflowFull  = 0xFF * overflowUnit
)

// A group is one cache line. Its control word lets a search test all of its cells at once:
//
//	byte 7: overflow count    bytes 6-0: the tag of each cell's entry, or zero if it has none
//
// The overflow count is the number of entries that found the group full and went on to a later one.
// A search ends at a group whose count is zero, so a removal need leave no tombstone.
type group[E any] struct {
	control atomic.Uint64
	cells   [groupSize]atomic.Pointer[E]
}

// matches returns a word with the top bit set in each cell's byte that holds the tag. Such a byte of
// differences is zero, so subtracting one sets its top bit. The borrow may mark the next byte too, which
// costs only a comparison of keys.
func matches(control uint64, tag uint8) uint64 {
	differences := control ^ lowBitOfCells*uint64(tag)
	return (differences - lowBitOfCells) &^ differences & topBitOfCells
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
	index    uint32 // its group times indexStride, plus its cell
}

const (
	indexStride = 8 // the power of two above groupSize, so that dividing by it is a shift
	nowhere     = math.MaxUint32
)

func (p Place) group() uint32 { return p.index / indexStride }
func (p Place) cell() uint32  { return p.index % indexStride }

// tagShift is where the tag of the place's cell lies in the control word.
func (p Place) tagShift() uint32 { return p.cell() * 8 }

// Nowhere returns a place that holds no entry, and whose Position is the caller's to use.
func Nowhere(position uint32) Place { return Place{position, nowhere} }

// IsNowhere reports whether p came from [Nowhere].
func (p Place) IsNowhere() bool { return p.index == nowhere }

// At returns the entry at p.
func (t *Table[K, E]) At(p Place) *E { return t.cell(p).Load() }

func (t *Table[K, E]) cell(p Place) *atomic.Pointer[E] {
	return &t.groups[p.group()].cells[p.cell()]
}

// Link adds an entry whose key is absent. It stores the pointer last, so that the entry appears to all
// readers at one instant.
func (t *Table[K, E]) Link(h Hash, e *E) Place {
	mask := uint32(len(t.groups) - 1)
	for i := h.Position & mask; ; i = (i + 1) & mask {
		g := &t.groups[i]
		control := g.control.Load()
		if vacant := ^control & topBitOfCells; vacant != 0 {
			cell := uint32(bits.TrailingZeros64(vacant) / 8)
			release.Uint64(&g.control, control|uint64(h.tag)<<(cell*8%64)) // the %64 only spares the compiler a check
			release.Pointer(&g.cells[cell], e)
			return Place{h.Position, i*indexStride + cell}
		}
		if control < overflowFull { // a count that has reached 255 is no longer exact, so it stays there
			release.Uint64(&g.control, control+overflowUnit)
		}
	}
}

// Unlink removes the entry at p.
func (t *Table[K, E]) Unlink(p Place) {
	release.Pointer(t.cell(p), nil)
	g := &t.groups[p.group()]
	release.Uint64(&g.control, g.control.Load()&^(0xFF<<p.tagShift()))
	mask := uint32(len(t.groups) - 1)
	for i := p.Position & mask; i != p.group(); i = (i + 1) & mask {
		if control := t.groups[i].control.Load(); control < overflowFull {
			release.Uint64(&t.groups[i].control, control-overflowUnit)
		}
	}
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
		*p = grown.Link(Hash{p.Position, uint8(t.groups[p.group()].control.Load() >> p.tagShift())}, e)
	}
	return grown
}
