package table

import (
	"fmt"
	"strings"
	"testing"
)

func TestEachByteOfAStringAndItsLengthCount(t *testing.T) {
	h, seen := NewHasher[string](), map[Hash]bool{}
	keys := 0
	for length := range 40 {
		key := strings.Repeat("a", length)
		seen[h.Of(key)], keys = true, keys+1
		if h.Of(key) != h.Of((key + "b")[:length]) {
			t.Errorf("a key of %d bytes depends on what lies behind it", length)
		}
		for i := range length {
			seen[h.Of(key[:i]+"b"+key[i+1:])], keys = true, keys+1
		}
	}
	if len(seen) < keys-1 { // Two of them collide in one run of a million.
		t.Errorf("%d keys have %d hashes", keys, len(seen))
	}
}

func TestNumberedStringsSpreadEvenly(t *testing.T) {
	const groups, perGroup = 256, 400 // with a standard deviation of 20
	for _, format := range []string{"%04d", "%08d", "user:%07d", "%06d/with/a/long/suffix", "a/long/%06d/in/the/middle"} {
		h := NewHasher[string]()
		var byBottom, byTop [groups]int
		for n := range groups * perGroup {
			position := h.Of(fmt.Sprintf(format, n)).Position
			byBottom[position%groups]++
			byTop[position>>24]++
		}
		for _, count := range append(byBottom[:], byTop[:]...) {
			if count < perGroup/2 || count > perGroup*3/2 {
				t.Fatalf("keys like %s: a group has %d, and the average is %d", format, count, perGroup)
			}
		}
	}
}

// A key shorter than a word lies beside whatever was on the stack before.
func TestShortKeysHashAlike(t *testing.T) {
	h := NewHasher[uint8]()
	var hashAt func(depth int) Hash
	hashAt = func(depth int) Hash {
		if depth == 0 {
			return h.Of(7)
		}
		h.Of(uint8(depth))
		return hashAt(depth - 1)
	}
	for depth := range 100 {
		if hashAt(depth) != h.Of(7) {
			t.Fatalf("the hash changed at depth %d", depth)
		}
	}
}
