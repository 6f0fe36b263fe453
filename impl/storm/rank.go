package storm

import "math/bits"

// rankSet is a bitset that can say how many of its members are below a given one.
type rankSet struct {
	words  []uint64
	before []uint32 // members in all earlier words
}

func (r *rankSet) reset(words int) {
	r.words, r.before = resize(r.words, int64(words)), resize(r.before, int64(words))
	clear(r.words)
}

func (r *rankSet) insertClients(entries []entry) {
	words := r.words
	for _, e := range entries {
		words[e.client/64] |= 1 << (e.client % 64)
	}
}

// seal prepares for rank, and returns the number of members.
func (r *rankSet) seal() int {
	total, before := 0, r.before[:len(r.words)]
	for i, word := range r.words {
		before[i] = uint32(total)
		total += bits.OnesCount64(word)
	}
	return total
}

func (r *rankSet) rank(member uint32) uint32 {
	return r.before[member/64] + uint32(bits.OnesCount64(r.words[member/64]&(1<<(member%64)-1)))
}

func (r *rankSet) rankClients(entries []entry, ranks []uint32) {
	for i, e := range entries {
		ranks[i] = r.rank(e.client)
	}
}

// rankFew ranks clients that are too few to pay for a pass over a bitset of all n. It ranks them
// by their leading bits, then by that rank and the next six bits, and so on: each round needs at
// most a word per client.
func (r *rankSet) rankFew(entries []entry, ranks []uint32, n uint32) {
	if len(entries) <= 8 {
		for i, e := range entries {
			var below uint32
			for _, other := range entries {
				below += (other.client - e.client) >> 31
			}
			ranks[i] = below
		}
		return
	}
	shift := 6
	for int(n>>shift>>6) > wordsPerClient*len(entries) {
		shift += 6
	}
	for i, e := range entries {
		ranks[i] = e.client >> shift >> 6
	}
	for groups := int(n>>shift>>6) + 1; shift >= 0; shift -= 6 {
		r.reset(groups)
		for i, e := range entries {
			member := ranks[i]*64 + e.client>>(shift&31)%64
			r.words[member/64] |= 1 << (member % 64)
			ranks[i] = member
		}
		groups = r.seal()
		for i, member := range ranks {
			ranks[i] = r.rank(member)
		}
	}
}

// wordsPerClient is where scanning a bitset costs about as much as a further round of rankFew.
const wordsPerClient = 4
