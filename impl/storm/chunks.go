package storm

import "slices"

const chunkSize = 64

// An entry is a waiting client, with its backoff scale or, in a page, the tick at which it is due.
type entry struct{ client, value uint32 }

// A slot is an unordered bag of entries: a chain of chunks of which only the newest may be partly
// filled. Its value is the index in the pool just past the newest entry.
type slot uint32

const empty slot = 0

func (s slot) newestChunk() uint32 { return uint32(s-1) / chunkSize }

// chunks is the memory of all slots, allocated once.
type chunks struct {
	pool   []entry // chunk i is pool[i*chunkSize:][:chunkSize]; chunk 0 is never used
	older  []slot  // for each chunk, what is left of its slot, or of free, without it
	free   slot
	unused uint32 // the first chunk that has never been handed out
}

func resize[T entry | slot | uint32 | uint64](s []T, n int64) []T {
	return slices.Grow(s[:0], int(n))[:n]
}

func (c *chunks) reset(entries, slots int64) {
	// Beside the full chunks: one for each occupied slot, two of the slot being emptied, and chunk 0.
	n := entries/chunkSize + min(entries, slots) + 3
	c.pool, c.older = resize(c.pool, n*chunkSize), resize(c.older, n)
	c.free, c.unused = empty, 1
}

// extend adds a chunk to s, which is empty or full. The caller must put an entry in it.
func (c *chunks) extend(s slot) slot {
	chunk := c.unused
	if c.free == empty {
		c.unused++
	} else {
		chunk, c.free = c.free.newestChunk(), c.rest(c.free)
	}
	c.older[chunk] = s
	return slot(chunk * chunkSize)
}

// newest returns the entries in the newest chunk of a slot that is not empty.
func (c *chunks) newest(s slot) []entry { return c.pool[s.newestChunk()*chunkSize : s] }

// rest returns s without its newest chunk.
func (c *chunks) rest(s slot) slot { return c.older[s.newestChunk()] }

// release is rest, and frees the chunk.
func (c *chunks) release(s slot) slot {
	rest := c.rest(s)
	c.older[s.newestChunk()], c.free = c.free, s
	return rest
}

func (c *chunks) count(s slot) int64 {
	n := int64(len(c.newest(s)))
	for s = c.rest(s); s != empty; s = c.rest(s) {
		n += chunkSize
	}
	return n
}
