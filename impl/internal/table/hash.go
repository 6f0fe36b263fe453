package table

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"unsafe"
)

// A Hash picks a group with the bottom bits of its Position, and leaves the top ones to pick a shard.
type Hash struct {
	Position uint32
	tag      uint8 // seven more bits of the hash, and tagInUse
}

const (
	tagInUse    = 0x80               // set in every tag, so that none is zero
	goldenRatio = 0x9E3779B97F4A7C15 // 2^64 over the golden ratio, the usual multiplier for spreading bits
)

// A Hasher is seeded at random, so that nobody can prepare keys that collide.
type Hasher[K comparable] struct {
	seed    maphash.Seed
	secrets [4]uint64
	// Integers of 64 bits and short strings have a quicker hash than maphash's, which takes three calls to reach.
	integer, text bool
}

// NewHasher returns a Hasher with a new seed.
func NewHasher[K comparable]() Hasher[K] {
	key := reflect.Zero(reflect.TypeFor[K]())
	return Hasher[K]{
		seed: maphash.MakeSeed(), secrets: [4]uint64{rand.Uint64(), rand.Uint64(), rand.Uint64(), rand.Uint64()},
		integer: key.CanInt() || key.CanUint(), text: key.Kind() == reflect.String,
	}
}

// Of returns the hash of key.
func (h *Hasher[K]) Of(key K) Hash {
	if unsafe.Sizeof(key) == 8 && h.integer {
		n := *(*uint64)(unsafe.Pointer(&key))
		return split(fold(fold(n^h.secrets[0], n^h.secrets[1]), goldenRatio))
	}
	if unsafe.Sizeof(key) == unsafe.Sizeof("") && h.text {
		if text := *(*string)(unsafe.Pointer(&key)); len(text) >= 4 && len(text) <= 32 {
			return hashShort(&h.secrets, unsafe.Slice(unsafe.StringData(text), len(text)))
		}
	}
	return split(maphash.Comparable(h.seed, key))
}

// hashShort takes 4 to 32 bytes. Words from their two ends, which may overlap, cover them all.
func hashShort(secrets *[4]uint64, b []byte) Hash {
	var mixed uint64
	switch n, order := len(b), binary.LittleEndian; {
	case n < 8:
		mixed = fold(uint64(order.Uint32(b))^secrets[0], uint64(order.Uint32(b[n-4:]))^secrets[1])
	case n > 16:
		mixed = fold(order.Uint64(b[8:])^secrets[2], order.Uint64(b[n-16:])^secrets[3])
		fallthrough
	default:
		mixed ^= fold(order.Uint64(b)^secrets[0], order.Uint64(b[n-8:])^secrets[1])
	}
	return split(fold(mixed+uint64(len(b)), goldenRatio))
}

func split(sum uint64) Hash { return Hash{uint32(sum >> 32), uint8(sum) | tagInUse} }

// fold mixes two words by multiplying them and combining the halves of the product.
func fold(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a, b)
	return hi ^ lo
}
