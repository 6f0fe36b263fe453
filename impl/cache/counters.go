package cache

import (
	"math/bits"
	"runtime"
	"sync/atomic"
	_ "unsafe" // for go:linkname
)

// readCounts counts hits and misses apart for each of Go's processors. A count then needs no atomic instruction,
// which would take a third of a hit's time, and keep the core from fetching the next key's memory meanwhile.
type readCounts struct {
	stripes []stripe
	// shared is for processors that were added after New, and for machines that cannot store 64 bits at once.
	shared *[outcomes]atomic.Uint64
}

const (
	hit = iota
	miss
	outcomes
)

type stripe struct {
	counts [outcomes]uint64
	_      [cacheLine - 8*outcomes]byte
}

// Between these two calls a goroutine has its processor to itself. sync.Pool is built on them, and the runtime
// promises to keep them for other packages.
//
//go:linkname procPin runtime.procPin
func procPin() (processor int)

//go:linkname procUnpin runtime.procUnpin
func procUnpin()

func newReadCounts() readCounts {
	r := readCounts{shared: new([outcomes]atomic.Uint64)}
	if bits.UintSize == 64 {
		r.stripes = make([]stripe, runtime.GOMAXPROCS(0))
	}
	return r
}

// The race detector cannot see that goroutines take turns on a processor.
//
//go:norace
func (r *readCounts) add(outcome int) {
	processor := procPin()
	if processor >= len(r.stripes) {
		procUnpin()
		r.shared[outcome].Add(1)
		return
	}
	r.stripes[processor].counts[outcome]++
	procUnpin()
}

func (r *readCounts) sum(outcome int) uint64 {
	total := r.shared[outcome].Load()
	for i := range r.stripes {
		total += atomic.LoadUint64(&r.stripes[i].counts[outcome])
	}
	return total
}
