package engine

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
	"unicode/utf8"
)

// An input of the fuzzer is a row of records: one for the setup, and then one for each step. A record has
// some choices, and then any number of literals. With | for stepMark and " for literalMark:
//
//	07 2a | 01 00 "bug "7 | 00 00 | 01 01
//	setup   set(bug, 7)     get(bug) set(b, 2)
//
// The fuzzer inserts, removes and overwrites a few bytes at a time. Since no step reads past its own record,
// that changes one step and leaves the others as they were. A literal is a key, a value or a number as it is, so
// that the fuzzer can get past a comparison byte by byte. Where there is none, the generator chooses as usual.
const (
	// UTF-8 has no use for these two, and they are in none of the round numbers that the fuzzer likes to try.
	stepMark, literalMark = 0xF5, 0xF6

	// The rest of an input is ignored, so that no case takes long.
	mostInputSteps, mostInputBytes = 64, 4096

	// So many bytes of choices make a step of nearly any kind.
	stepChoices = 3
)

// An input is what is left to read of one.
type input struct {
	later []byte // the records after this one
	more  bool   // there is one, though it may be empty
	steps int

	choices, literals []byte
	read, laps        int // of the choices

	texts    []string // that the literals have given so far
	threaded bool
}

func fromInput(data []byte) *Choices {
	in := &input{later: data[:min(len(data), mostInputBytes)]}
	in.nextRecord()
	return &Choices{input: in, upTo: in.upTo, size: sizeOf(in.nextByte())}
}

// sizeOf makes all but a few cases small, since a large one may cost as much as a thousand others.
func sizeOf(b byte) int64 {
	const firstLarge, largeBytes = 0xD0, 4 // which are none of the fuzzer's round numbers
	if large := int64(b - firstLarge); large < largeBytes {
		return MaxSize * (large + 1) / largeBytes
	}
	return int64(b) % (MaxSize / 4)
}

func (in *input) nextRecord() {
	var record []byte
	record, in.later, in.more = splitAt(in.later, stepMark)
	in.choices, in.literals, _ = splitAt(record, literalMark)
	in.read, in.laps = 0, 0
}

func splitAt(data []byte, mark byte) (before, after []byte, found bool) {
	if i := bytes.IndexByte(data, mark); i >= 0 {
		return data[:i], data[i+1:], true
	}
	return data, nil, false
}

// nextByte goes round and round the record's choices, so that a few bytes make a step of any kind. Each lap
// adds something else to them, or choices that share a byte would always agree.
func (in *input) nextByte() byte {
	const stride = 167 // odd, and far from any simple fraction of 256
	if len(in.choices) == 0 {
		return 0
	}
	if in.read == len(in.choices) {
		in.read, in.laps = 0, in.laps+1
	}
	in.read++
	b := in.choices[in.read-1]
	return bits.RotateLeft8(b, 3*in.laps) + byte(stride*in.laps)
}

func (in *input) upTo(most uint64) (n uint64) {
	for shift := 0; most>>shift > 0; shift += 8 {
		n |= uint64(in.nextByte()) << shift
	}
	if n > most {
		n %= most + 1
	}
	return n
}

// Fuzzed reports whether the choices are an input of the fuzzer.
func (c *Choices) Fuzzed() bool { return c.input != nil }

// NextStep moves on to the input's next record, if it has one. It is for System.Decode.
func (c *Choices) NextStep() bool {
	in := c.input
	if !in.more || in.steps == mostInputSteps {
		return false
	}
	in.steps++
	in.nextRecord()
	return true
}

// Literal takes the next literal of the present record. It is empty if there is none, and always if the
// choices are not the fuzzer's.
func (c *Choices) Literal() (literal []byte) {
	if c.input != nil {
		literal, c.input.literals, _ = splitAt(c.input.literals, literalMark)
	}
	return literal
}

// Text takes the next literal as text, and returns otherwise if there is none. A saved case can hold only
// UTF-8, so a byte that is no part of a character loses its top bit.
func (c *Choices) Text(otherwise string) string {
	literal := c.Literal()
	if len(literal) == 0 {
		return otherwise
	}
	text := bytes.Clone(literal)
	for rest := text; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		if r == utf8.RuneError && size == 1 {
			rest[0] &^= utf8.RuneSelf
		}
		rest = rest[size:]
	}
	c.input.texts = append(c.input.texts, string(text))
	return c.input.texts[len(c.input.texts)-1]
}

// LastTexts returns the last few that [Choices.Text] has taken. A case should end by using each in every way, since
// the fuzzer would otherwise have to get a byte right in just the step that cares.
func (c *Choices) LastTexts(most int) []string {
	return c.input.texts[max(0, len(c.input.texts)-most):]
}

// Number takes the next literal as a number from lo to hi, with the lowest byte first. One that is too
// large loses its high bits, and so keeps the low bytes that the fuzzer may have got right already.
func (c *Choices) Number(lo, hi int64) (n int64, given bool) {
	literal := c.Literal()
	if len(literal) == 0 {
		return 0, false
	}
	var word [8]byte
	copy(word[:], literal)
	span := uint64(hi - lo)
	mask := ^uint64(0) >> bits.LeadingZeros64(span)
	above := (binary.LittleEndian.Uint64(word[:]) - uint64(lo)) & mask
	if above > span {
		above &= mask >> 1
	}
	return lo + int64(above), true
}

// seedInputs returns the inputs that the fuzzer starts from. They are short, since a mutation seldom hits the
// right byte of a long one, and few, since it gives each a tenth of a second in turn. Their literals are plain
// letters, so that a test which is not fuzzing gives the subject no stranger keys than Run does.
func seedInputs(hasSteps bool) (seeds [][]byte) {
	const setupChoices, mostLiterals, longestLiteral = 6, 3, 5
	random := rand.New(rand.NewPCG(0, 0))
	record := func(seed []byte, choices, literals int) []byte {
		for range choices {
			seed = append(seed, byte(random.IntN(utf8.RuneSelf)))
		}
		for range literals {
			seed = append(seed, literalMark)
			for range 1 + max(random.IntN(longestLiteral), random.IntN(longestLiteral)) {
				seed = append(seed, byte('a'+random.IntN('z'-'a'+1)))
			}
		}
		return seed
	}
	for i, steps := range []int{1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 12} {
		if !hasSteps {
			seeds = append(seeds, record(nil, setupChoices+steps, i%(2*mostLiterals)))
			continue
		}
		seed := record(nil, setupChoices, i%2)
		for step := range steps {
			literals := 0
			if step < 2 { // The later steps mostly come back to what these have named.
				literals = 1 + random.IntN(mostLiterals)
			}
			seed = record(append(seed, stepMark), stepChoices, literals)
		}
		seeds = append(seeds, seed)
	}
	return seeds
}
