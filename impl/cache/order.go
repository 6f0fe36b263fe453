package cache

import "math"

// An order is the slots that are in use, as a doubly linked list. Under LRU they stand in the order of their last
// use, and under SIEVE in that in which their keys came. It belongs to the writer.
type order struct {
	links          [][]link // by page
	oldest, newest uint32
	hand           uint32 // the next slot that SIEVE looks at; at noSlot, it starts from the oldest
}

type link struct{ older, newer uint32 }

const noSlot = math.MaxUint32

func emptyOrder() order { return order{oldest: noSlot, newest: noSlot, hand: noSlot} }

func (o *order) link(slot uint32) *link { return &o.links[slot/pageSlots][slot%pageSlots] }

func (o *order) push(slot uint32) {
	*o.link(slot) = link{older: o.newest, newer: noSlot}
	if o.newest == noSlot {
		o.oldest = slot
	} else {
		o.link(o.newest).newer = slot
	}
	o.newest = slot
}

func (o *order) remove(slot uint32) {
	l := *o.link(slot)
	if l.older == noSlot {
		o.oldest = l.newer
	} else {
		o.link(l.older).newer = l.newer
	}
	if l.newer == noSlot {
		o.newest = l.older
	} else {
		o.link(l.newer).older = l.older
	}
	if o.hand == slot {
		o.hand = l.newer
	}
}

// renew makes a slot the newest. It is remove and push, without the cases that cannot arise, as every hit costs one.
func (o *order) renew(slot uint32) {
	l := o.link(slot)
	older, newer := l.older, l.newer
	if newer == noSlot {
		return
	}
	o.link(newer).older = older
	if older == noSlot {
		o.oldest = newer
	} else {
		o.link(older).newer = newer
	}
	o.link(o.newest).newer = slot
	*l, o.newest = link{older: o.newest, newer: noSlot}, slot
}
