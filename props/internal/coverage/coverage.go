// Package coverage decides what Go's fuzzer gets to see of an input's coverage.
//
// Under go test -fuzz, the compiler gives each branch of nearly every package a counter. The fuzzer keeps an input
// if it takes any counter to a new power of two, and gives each kept input a tenth of a second in turn. A suite has
// far more branches and loops than most subjects. So the fuzzer would keep thousands of inputs for what they do to
// the generator and the judge, and take minutes to come back to the one that got further in the subject.
//
// The counters are therefore cleared just before a case runs, read just after, and rewritten once it has been judged.
package coverage

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"time"
)

// A Filter serves one worker of the fuzzer.
type Filter struct {
	counts []byte
	taken  []int32 // the branches of the latest run
	took   time.Duration

	branches []branch
	learning bool
	inputs   int
	typical  time.Duration // close to the median of took
}

// NewFilter returns one that does nothing if the counters cannot be found.
func NewFilter() *Filter { return &Filter{counts: counters()} }

// firstInputs are enough to take in the seeds, and to learn how long a case takes.
const firstInputs = 100

type branch struct {
	seen bool
	hard bool // neither the core nor the first inputs took it
}

// Record notes the branches that run takes, in place of any earlier ones.
func (f *Filter) Record(run func()) {
	counts, began := f.counts, time.Now()
	clear(counts)
	run()
	f.taken, f.took = f.taken[:0], time.Since(began)
	f.note(counts, 0, largeBlock)
	if f.branches == nil {
		f.branches = make([]branch, len(counts))
	}
	if f.learning {
		for _, i := range f.taken {
			f.branches[i].seen = true
		}
	}
}

// Most counters are zero, and are passed over in blocks, by assembly that has no counters of its own.
const largeBlock, smallBlock, word = 512, 64, 8

var zeros [largeBlock]byte

func (f *Filter) note(counts []byte, offset, block int) {
	for start := 0; start < len(counts); start += block {
		part := counts[start:min(start+block, len(counts))]
		switch {
		case bytes.Equal(part, zeros[:len(part)]):
		case block == largeBlock:
			f.note(part, offset+start, smallBlock)
		default:
			f.noteBlock(part, offset+start)
		}
	}
}

func (f *Filter) noteBlock(counts []byte, offset int) {
	var block [smallBlock]byte
	copy(block[:], counts)
	for start := 0; start < smallBlock; start += word {
		for left := binary.LittleEndian.Uint64(block[start:]); left != 0; {
			i := bits.TrailingZeros64(left) / 8
			f.taken, left = append(f.taken, int32(offset+start+i)), left&^(0xFF<<(8*i))
		}
	}
}

// Learn takes every branch that is recorded during run for one that needs no fuzzer to reach it.
func (f *Filter) Learn(run func()) {
	f.learning = true
	defer func() { f.learning, f.taken = false, f.taken[:0] }()
	run()
}

// Taken returns the branches of the latest run, in ascending order. They are valid until the next.
func (f *Filter) Taken() []int32 { return f.taken }

// Slow reports whether the latest run took several times as long as most.
func (f *Filter) Slow() bool {
	const slowFactor = 4
	return f.inputs > firstInputs && f.took > slowFactor*f.typical
}

// Show leaves in the counters what the fuzzer is to see of the latest run.
//
//   - A branch counts as taken once, since how often says more about the length of a case than about the subject.
//   - A case that is slow, or costly by its kind, shows only its hard branches. It is worth keeping for no others.
func (f *Filter) Show(costly bool) {
	const medianStep = 16
	f.inputs++
	costly = costly || f.Slow()
	if step := max(f.typical/medianStep, time.Microsecond); f.took > f.typical {
		f.typical += step
	} else {
		f.typical = max(0, f.typical-step)
	}

	shown := f.taken[:0]
	for _, i := range f.taken {
		b := &f.branches[i]
		if !b.seen {
			*b = branch{seen: true, hard: f.inputs > firstInputs}
		}
		if b.hard || !costly {
			shown = append(shown, i)
		}
	}
	clear(f.counts)
	for _, i := range shown {
		f.counts[i] = 1
	}
	f.taken = f.taken[:0]
}
