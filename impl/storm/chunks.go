package storm

import (
	"math/bits"
	"slices"
)

// An entry is a waiting client, with its backoff scale or, in a page, the tick at which it is due.
type entry struct{ client, value uint32 }

// A slot is an unordered bag of entries: a chain of chunks of which only the newest may be partly
// filled. Its value is the index in the pool just past the newest entry.
type slot uint32

const empty slot = 0

// chunks is the memory of all slots, allocated once.
type chunks struct {
	size   slot    // entries in a chunk: a power of two
	shift  uint    // its logarithm
	pool   []entry // chunk i is pool[i*size:][:size]; chunk 0 is never used
	older  []slot  // for each chunk, what is left of its slot, or of free, without it
	free   slot
	unused slot // the first chunk that has never been handed out
}

func resize[T entry | slot | uint32 | uint64](s []T, n int64) []T {
	return slices.Grow(s[:0], int(n))[:n]
}

func (c *chunks) reset(entries, slots int64) {
	// Long chunks let the processor prefetch, but each occupied slot may waste one.
	occupied := min(entries, slots)
	size := min(max(entries/4, 1<<17)/occupied, entries/8, 1024)
	c.shift = uint(bits.Len64(uint64(max(size, 64))) - 1)
	c.size = 1 << c.shift

	n := entries>>c.shift + occupied + 3 // with two for the slot being emptied, and chunk 0
	c.pool, c.older = resize(c.pool, n<<c.shift), resize(c.older, n)
	c.free, c.unused = empty, 1
}

func (c *chunks) newestChunk(s slot) slot { return (s - 1) >> (c.shift & 31) }

// extend adds a chunk to s, which is empty or full. The caller must put an entry in it.
func (c *chunks) extend(s slot) slot {
	chunk := c.unused
	if c.free == empty {
		c.unused++
	} else {
		chunk, c.free = c.newestChunk(c.free), c.rest(c.free)
	}
	c.older[chunk] = s
	return chunk * c.size
}

// newest returns the entries in the newest chunk of a slot that is not empty.
func (c *chunks) newest(s slot) []entry { return c.pool[(s-1)&-c.size : s] }

// rest returns s without its newest chunk.
func (c *chunks) rest(s slot) slot { return c.older[c.newestChunk(s)] }

// release is rest, and frees the chunk.
func (c *chunks) release(s slot) slot {
	rest := c.rest(s)
	c.older[c.newestChunk(s)], c.free = c.free, s
	return rest
}

func (c *chunks) count(s slot) (n int64) {
	for ; s != empty; s = c.rest(s) {
		n += int64(len(c.newest(s)))
	}
	return n
}
