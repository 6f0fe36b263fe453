package table

import (
	"math/rand/v2"
	"slices"
	"testing"
)

type entry struct {
	key   int
	place Place
}

// filled is a table beside a map of what it should hold. Its hashes collide as no real ones would.
type filled struct {
	*Table[int, entry]
	want map[int]*entry
	hash func(key int) Hash
}

func (f *filled) toggle(t *testing.T, key int) {
	if e := f.want[key]; e != nil {
		delete(f.want, key)
		before := f.At(e.place)
		if f.Unlink(e.place); before != e || f.At(e.place) != nil || e.place.IsNowhere() || !Nowhere(0).IsNowhere() {
			t.Fatalf("%d did not leave its place", key)
		}
		return
	}
	if !f.Fits(len(f.want) + 1) {
		f.Table = f.Doubled(func(e *entry) *Place { return &e.place })
	}
	e := &entry{key: key}
	f.want[key], e.place = e, f.Link(f.hash(key), e)
}

func (f *filled) compare(t *testing.T, keys int) {
	for key := range keys {
		if _, got := f.Find(f.hash(key), key); got != f.want[key] {
			t.Fatalf("%d: found %v, want %v", key, got, f.want[key])
		}
	}
	if got := len(slices.Collect(f.All)); got != len(f.want) {
		t.Fatalf("it lists %d entries, want %d", got, len(f.want))
	}
}

func TestMatchesAMapWhenHashesCollide(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		keys, positions := 1+random.IntN(60), 1+random.IntN(8)
		f := filled{New[int, entry](), map[int]*entry{}, func(key int) Hash { return Hash{uint32(key % positions), 0x80 | uint8(key%3)} }}
		for range 5 * keys {
			f.toggle(t, random.IntN(keys))
			f.compare(t, keys)
		}
		for key := range f.want {
			f.toggle(t, key)
		}
		for i := range f.groups {
			if control := f.groups[i].control.Load(); control != 0 {
				t.Fatalf("an empty table has the control word %#x, which lengthens searches", control)
			}
		}
	}
}

func TestMoreOverflowsThanAGroupCanCount(t *testing.T) {
	const keys = 300
	f := filled{New[int, entry](), map[int]*entry{}, func(int) Hash { return Hash{0, 0x80} }}
	for step := range 2 * keys { // all come, then go in the same order
		f.toggle(t, step%keys)
		if _, last := f.Find(f.hash(0), min(step, keys-1)); last != f.want[min(step, keys-1)] {
			t.Fatalf("step %d hid the last entry", step)
		}
	}
}

func TestSearchEndsWhenEveryGroupHasOverflowed(t *testing.T) {
	table := &Table[int, entry]{make([]group[entry], 4)}
	for i := range table.groups {
		table.groups[i].control.Store(overflowUnit)
	}
	last, h := &entry{key: 1}, Hash{3, 0x80}
	table.Link(h, last)
	for key, want := range map[int]*entry{1: last, 2: nil} {
		if _, got := table.Find(Hash{0, h.tag}, key); got != want {
			t.Errorf("%d: found %v, want %v", key, got, want)
		}
	}
}
