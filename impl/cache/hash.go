package cache

import (
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"unsafe"
)

// hasher is seeded at random, so that nobody can prepare keys that collide.
type hasher[K comparable] struct {
	seed    maphash.Seed
	secrets [2]uint64
	integer bool // K is a 64-bit integer
}

func newHasher[K comparable]() hasher[K] {
	key := reflect.Zero(reflect.TypeFor[K]())
	return hasher[K]{maphash.MakeSeed(), [2]uint64{rand.Uint64(), rand.Uint64()}, key.CanInt() || key.CanUint()}
}

func (h *hasher[K]) hash(key K) hash {
	var sum uint64
	if unsafe.Sizeof(key) == 8 && h.integer {
		n := *(*uint64)(unsafe.Pointer(&key))
		sum = fold(fold(n^h.secrets[0], n^h.secrets[1]), 0x9E3779B97F4A7C15)
	} else {
		sum = maphash.Comparable(h.seed, key)
	}
	return hash{uint32(sum >> 32), uint8(sum) | 0x80}
}

func fold(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a, b)
	return hi ^ lo
}
