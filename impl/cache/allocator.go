package cache

import "github.com/stormproof/stormproof/impl/internal/table"

// The cache has a numbered slot for each entry that it can hold. What it keeps for each is allocated a page at a time, as
// the slots are first used. A page takes 64 kB, which is quick to allocate within one call.
const pageSlots = 4096

// A slotAllocator hands out the slots, and knows where in the table each one's entry is. It belongs to the writer.
type slotAllocator struct {
	capacity  int
	inUse     int
	everUsed  int    // the slots from here on have never been used
	firstFree uint32 // the head of a list of the free slots below everUsed
	// places holds the slots' places by page. That of a free slot is nowhere, and its Position is the next free slot.
	places [][]table.Place
}

func (a *slotAllocator) place(slot uint32) *table.Place {
	return &a.places[slot/pageSlots][slot%pageSlots]
}

// occupant returns the entry in a slot that is in use.
func (c *Cache[K, V]) occupant(slot uint32) *entry[K, V] {
	place := *c.slots.place(slot)
	return c.shards[c.shardOf(place.Position)].Load().At(place)
}

// allocateSlot returns a free slot, of which there must be one.
func (c *Cache[K, V]) allocateSlot() (slot uint32) {
	a := &c.slots
	a.inUse++
	if a.inUse <= a.everUsed {
		slot, a.firstFree = a.firstFree, a.place(a.firstFree).Position
		return slot
	}
	if a.everUsed%pageSlots == 0 {
		size := min(pageSlots, a.capacity-a.everUsed)
		a.places = append(a.places, make([]table.Place, size))
		c.order.links = append(c.order.links, make([]link, size))
	}
	a.everUsed++
	return uint32(a.everUsed - 1)
}

func (a *slotAllocator) free(slot uint32) {
	a.inUse--
	*a.place(slot), a.firstFree = table.Nowhere(a.firstFree), slot
}
