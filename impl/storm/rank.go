package storm

import (
	"math"
	"math/bits"
)

// rankSet is a bitset that can say how many of its members are below a given one.
type rankSet struct {
	words  []uint64
	before []uint32 // members in all earlier words
}

func (r *rankSet) reset(words int64) {
	r.words, r.before = resize(r.words, words), resize(r.before, words)
	clear(r.words)
}

func (r *rankSet) fill() {
	for i := range r.words {
		r.words[i] = math.MaxUint64
	}
}

// seal prepares for ranking, and returns the number of members.
//
//go:noinline
func (r *rankSet) seal() int64 {
	total, before := 0, r.before[:len(r.words)]
	for i, word := range r.words {
		before[i] = uint32(total)
		total += bits.OnesCount64(word)
	}
	return int64(total)
}

func insert(words []uint64, member uint64) { words[member/64] |= 1 << (member % 64) }

func rank(words []uint64, before []uint32, member uint64) uint64 {
	return uint64(before[member/64]) + uint64(bits.OnesCount64(words[member/64]&(1<<(member%64)-1)))
}

//go:noinline
func (r *rankSet) insertClients(entries []entry) {
	words := r.words
	for _, e := range entries {
		insert(words, uint64(e.client))
	}
}

//go:noinline
func (r *rankSet) rankClients(entries []entry, ranks []uint64) {
	words, before, ranks := r.words, r.before[:len(r.words)], ranks[:len(entries)]
	for i, e := range entries {
		ranks[i] = rank(words, before, uint64(e.client))
	}
}

// areFew reports whether so few of n numbers are present that a pass over their bitset would cost
// more than a further round of rankFew.
func areFew(present, n int64) bool { return n/64 > 4*present }

// rankFew ranks a few of n clients: by their leading bits, then by that rank and the next six
// bits, and so on. Each round needs at most a word for each of them.
func (r *rankSet) rankFew(entries []entry, ranks []uint64, n int64) {
	if len(entries) <= 8 {
		for i, e := range entries {
			var below uint32
			for _, other := range entries {
				below += (other.client - e.client) >> 31
			}
			ranks[i] = uint64(below)
		}
		return
	}
	shift := 6
	for areFew(int64(len(entries)), n>>shift) {
		shift += 6
	}
	for i, e := range entries {
		ranks[i] = uint64(e.client) >> shift / 64
	}
	for groups := n>>shift/64 + 1; shift >= 0; shift -= 6 {
		r.reset(groups)
		for i, e := range entries {
			ranks[i] = ranks[i]*64 + uint64(e.client)>>(shift&63)%64
			insert(r.words, ranks[i])
		}
		groups = r.seal()
		for i, member := range ranks {
			ranks[i] = rank(r.words, r.before, member)
		}
	}
}
