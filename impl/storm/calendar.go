package storm

import (
	"math/bits"
	"slices"
)

const (
	chunkSize = 32
	pageBits  = 15
	pageTicks = 1 << pageBits
)

// An entry is a waiting client, with its backoff scale or, in a page, the tick at which it is due.
type entry struct{ client, value uint32 }

// A slot is an unordered bag of entries, kept in a chain of chunks of which only the newest
// may be partly filled.
type slot struct {
	end uint32 // index in the pool just past the newest entry; 0 when empty
}

// calendar files clients under the tick at which they return.
//
// Ticks less than a page ahead have a slot each, in a ring. Later ones share a slot per page,
// which is dealt out to the ring when the page begins. That bounds the number of slots, and with
// it the room lost to partly filled chunks, whatever the cap.
type calendar struct {
	slots    []slot // the ring, then the pages
	ringMask uint32
	pool     []entry  // chunk i is pool[i*chunkSize:][:chunkSize]; chunk 0 is never used
	older    []uint32 // for each chunk, the one before it in its slot or the free list; 0 ends a chain
	free     uint32
	unused   uint32 // the first chunk that has never been handed out
	agenda   agenda
	parked   []uint32 // the scales of clients that are in a page
}

func resize[T entry | slot | uint32 | uint64](s []T, n int64) []T {
	return slices.Grow(s[:0], int(n))[:n]
}

func (c *calendar) reset(s *Scenario) {
	longest := min(s.Cap, s.Horizon-1)
	ring := int64(1) << min(pageBits, bits.Len64(uint64(longest)))
	slots := ring
	if longest >= ring {
		slots += s.Horizon>>pageBits + 1
		c.parked = resize(c.parked, s.Clients)
	}
	c.ringMask = uint32(ring - 1)
	c.slots = resize(c.slots, slots)
	clear(c.slots)

	// Beside the full chunks: one per occupied slot, the one being emptied, and chunk 0.
	chunks := s.Clients/chunkSize + min(s.Clients, slots) + 3
	c.pool = resize(c.pool, chunks*chunkSize)
	c.older = resize(c.older, chunks)
	c.free, c.unused = 0, 1
	c.agenda = c.agenda[:0]
}

// An appointment is a tick with arrivals or the start of an occupied page, which sorts first.
type appointment uint32

func arrivalsAt(tick uint32) appointment { return appointment(tick<<1 | 1) }
func pageOf(tick uint32) appointment     { return appointment(tick &^ (pageTicks - 1) << 1) }
func (a appointment) tick() uint32       { return uint32(a >> 1) }
func (a appointment) isPage() bool       { return a&1 == 0 }

func (c *calendar) slotOf(a appointment) *slot {
	if a.isPage() {
		return &c.slots[pageTicks+a.tick()>>pageBits]
	}
	return &c.slots[a.tick()&c.ringMask]
}

// add files e in s, the slot of a.
func (c *calendar) add(s *slot, a appointment, e entry) {
	if s.end%chunkSize == 0 {
		c.extend(s, a)
	}
	c.pool[s.end] = e
	s.end++
}

func (c *calendar) extend(s *slot, a appointment) {
	chunk := c.free
	if chunk == 0 {
		chunk = c.unused
		c.unused++
	} else {
		c.free = c.older[chunk]
	}
	if s.end == 0 {
		c.agenda.push(a)
		c.older[chunk] = 0
	} else {
		c.older[chunk] = s.end/chunkSize - 1
	}
	s.end = chunk * chunkSize
}

// addFar files a client that is due a page or more ahead.
func (c *calendar) addFar(due uint32, e entry) {
	c.parked[e.client] = e.value
	c.add(c.slotOf(pageOf(due)), pageOf(due), entry{e.client, due})
}

// dealOut moves a page's entries to the ring.
func (c *calendar) dealOut(page slot) {
	for page.end != 0 {
		for _, e := range c.newest(page) {
			c.add(&c.slots[e.value&c.ringMask], arrivalsAt(e.value), entry{e.client, c.parked[e.client]})
		}
		page = c.release(page)
	}
}

// next removes the earliest appointment and returns it with its entries.
func (c *calendar) next() (appointment, slot) {
	a := c.agenda.pop()
	s := c.slotOf(a)
	taken := *s
	*s = slot{}
	return a, taken
}

// newest returns the entries in the newest chunk of a slot that is not empty.
func (c *calendar) newest(s slot) []entry { return c.pool[(s.end-1)&^(chunkSize-1) : s.end] }

// rest returns s without its newest chunk.
func (c *calendar) rest(s slot) slot {
	if chunk := c.older[(s.end-1)/chunkSize]; chunk != 0 {
		return slot{(chunk + 1) * chunkSize}
	}
	return slot{}
}

// release is rest, and frees the chunk.
func (c *calendar) release(s slot) slot {
	rest, chunk := c.rest(s), (s.end-1)/chunkSize
	c.older[chunk], c.free = c.free, chunk
	return rest
}

func (c *calendar) count(s slot) (n int) {
	for ; s.end != 0; s = c.rest(s) {
		n += len(c.newest(s))
	}
	return n
}
