package engine

import (
	"bytes"
	"math/rand/v2"
	"slices"
)

// records are an input of the fuzzer, taken apart so that a [Climber] can make its neighbours. No method changes them.
type records []record

// A record is its choices, and then its literals.
type record [][]byte

func parseRecords(input []byte) (r records) {
	for text := range bytes.SplitSeq(input, []byte{stepMark}) {
		if len(r) <= mostInputSteps {
			r = append(r, bytes.Split(text, []byte{literalMark}))
		}
	}
	return r
}

func (r records) bytes() []byte {
	texts := make([][]byte, len(r))
	for i, parts := range r {
		texts[i] = bytes.Join(parts, []byte{literalMark})
	}
	return bytes.Join(texts, []byte{stepMark})
}

// A place is a byte of a literal. An index of -1, or of the literal's length, stands for a further byte at that end.
type place struct{ record, part, index int }

func (p place) distanceTo(other place) int {
	if p.record != other.record || p.part != other.part {
		return mostInputBytes + p.index
	}
	return max(p.index-other.index, other.index-p.index)
}

func (r records) literalBytes() (places []place) {
	for i, parts := range r {
		for part := 1; part < len(parts); part++ {
			for index := range parts[part] {
				places = append(places, place{i, part, index})
			}
		}
	}
	return places
}

func (r records) at(p place) byte { return r[p.record][p.part][p.index] }

// with puts a value in a place. One of the two marks would move the bytes after it, and so gives way to a zero.
func (r records) with(p place, value byte) records {
	if value == stepMark || value == literalMark {
		value = 0
	}
	literal := r[p.record][p.part]
	r = slices.Clone(r)
	r[p.record] = slices.Clone(r[p.record])
	r[p.record][p.part] = slices.Concat(literal[:max(p.index, 0)], []byte{value}, literal[min(p.index+1, len(literal)):])
	return r
}

// varied may have another setup, other bytes in its literals, and further steps. Go's fuzzer never sees an input
// that the climber has made, and so cannot try such changes itself.
func (r records) varied(random *rand.Rand) records {
	if places := r.literalBytes(); len(places) > 0 && random.IntN(2) == 0 {
		r = r.with(places[random.IntN(len(places))], byte(random.IntN(1<<random.IntN(9)))) // Small values are the likeliest to matter.
	}
	if random.IntN(2) == 0 {
		setup := append(record{slices.Concat(randomStep(random)[0], randomStep(random)[0])}, r[0][1:]...)
		r = slices.Concat(records{setup}, r[1:])
	}
	if random.IntN(4) == 0 {
		return r
	}
	return r.extended(random)
}

// extended has a few more steps, anywhere after the setup. Some are copies, and some do something else with the same literals.
func (r records) extended(random *rand.Rand) records {
	const mostDoublings = 4
	longer := slices.Clone(r)
	for range 1 + random.IntN(1<<random.IntN(mostDoublings+1)) {
		added, model := randomStep(random), r[random.IntN(len(r))]
		switch random.IntN(4) {
		case 0:
			added = model
		case 1:
			added = append(added, model[1:]...)
		}
		at := len(longer)
		if random.IntN(2) == 0 {
			at = 1 + random.IntN(len(longer))
		}
		longer = slices.Insert(longer, at, added)
	}
	return longer
}

// withLiteral adds empty literals before that one, if the record has too few.
func (r records) withLiteral(i, part int, literal []byte) records {
	r = slices.Clone(r)
	r[i] = slices.Concat(r[i], make(record, max(0, part+1-len(r[i]))))
	r[i][part] = literal
	return r
}

// echoed ends with further steps that do something else with the literals of one.
func (r records) echoed(i, steps int, random *rand.Rand) records {
	longer := slices.Clip(r)
	for ; i > 0 && steps > 0; steps-- {
		longer = append(longer, append(randomStep(random), r[i][1:]...))
	}
	return longer
}

func randomStep(random *rand.Rand) record {
	choices := make([]byte, stepChoices)
	for i := range choices {
		choices[i] = byte(random.IntN(stepMark))
	}
	return record{choices}
}
