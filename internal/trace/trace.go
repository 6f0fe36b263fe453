// Package trace supplies sequences of cache keys, with each key as a number.
package trace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"

	"github.com/stormproof/stormproof/internal/lines"
)

// MaxRequests is the length of the longest trace.
const MaxRequests = 100_000_000

// Zipf draws keys from 0 to keys-1, key k with a weight of (k+1)^-exponent. The exponent must be over 1.
func Zipf(seed uint64, exponent float64, keys, requests int) []uint32 {
	zipf := rand.NewZipf(rand.New(rand.NewPCG(seed, 0)), exponent, 1, uint64(keys-1))
	trace := make([]uint32, requests)
	for i := range trace {
		trace[i] = uint32(zipf.Uint64())
	}
	return trace
}

// Read takes each line that is not blank as a key, and numbers the keys from 0 as they first appear.
func Read(ctx context.Context, r io.Reader) ([]uint32, error) {
	var trace []uint32
	numbers := map[string]uint32{}
	err := lines.Each(r, func(key string) error {
		number, known := numbers[key]
		if !known {
			number = uint32(len(numbers))
			numbers[key] = number
		}
		if len(trace) == MaxRequests {
			return fmt.Errorf("more than %d requests", MaxRequests)
		}
		trace = append(trace, number)
		return ctx.Err()
	})
	if err == nil && len(trace) == 0 {
		err = errors.New("no keys: want one on each line")
	}
	return trace, err
}
