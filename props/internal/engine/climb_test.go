package engine

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

// climbFrom returns how many neighbours the climber tries before one gets so far, or before it has no more to try.
// The subject says how far an input gets, and each degree of that is a branch.
func climbFrom(input string, far int, subject func(*Choices) (depth int), words ...[]byte) (tried int, reached bool) {
	const patience = 20_000
	run := func(input []byte) (taken []int32) {
		for depth := range subject(fromInput(input)) + 1 {
			taken = append(taken, int32(depth))
		}
		reached = reached || len(taken) > far
		return taken
	}
	c := NewClimber(1, seedInputs(true), slices.Chunk(words, len(words)+1))
	defer c.Stop()
	c.inputs = commonInputs
	c.Note([]byte(input), run([]byte(input)))
	for !reached && tried < patience && c.Step(run) {
		tried++
	}
	return tried, reached
}

// matching is a subject that compares the literal of each step with want, byte by byte.
func matching(want string, arrange func([]byte)) func(*Choices) int {
	return func(c *Choices) (depth int) {
		for c.NextStep() {
			literal, same := bytes.Clone(c.Literal()), 0
			for arrange(literal); same < min(len(literal), len(want)) && literal[same] == want[same]; {
				same++
			}
			depth = max(depth, same)
		}
		return depth
	}
}

func TestClimberGetsPastAGuard(t *testing.T) {
	const guard, triesPerByte = "tmp/\x00\xC3\xA9", 600
	for name, c := range map[string]struct {
		literal string
		arrange func([]byte)
	}{
		"at the start":            {"txyzabcdefgh", func([]byte) {}},
		"that needs a longer key": {"t", func([]byte) {}},
		"at the end":              {"xyt", slices.Reverse[[]byte]},
	} {
		input := "setup\xF5one\xF6other\xF5two\xF6" + c.literal + "\xF5three"
		if tried, reached := climbFrom(input, len(guard), matching(guard, c.arrange)); !reached || tried > triesPerByte*len(guard) {
			t.Errorf("a guard %s: reached is %t after %d inputs", name, reached, tried)
		}
	}
}

func TestClimberGetsThroughAStateMachine(t *testing.T) {
	calls := []int64{2, 0, 1, 1, 2, 0, 0, 2, 1, 2, 2, 0, 1, 0, 2, 2}
	tried, reached := climbFrom("setup\xF5\x02", len(calls), func(c *Choices) (depth int) {
		for stage := 0; stage < len(calls) && c.NextStep(); depth = max(depth, stage) {
			if stage++; c.Uniform(0, 2) != calls[stage-1] {
				stage = 0
			}
		}
		return depth
	})
	if !reached {
		t.Errorf("it gave up after %d inputs", tried)
	}
}

func TestClimberPutsTwoWordsOfItsDictionaryTogether(t *testing.T) {
	words := bytes.Fields([]byte("one two three four five six seven role admin: eight"))
	tried, reached := climbFrom("setup", 2, func(c *Choices) (depth int) {
		for c.NextStep() {
			if key, value := c.Text(""), c.Text(""); key == "role" {
				if depth = max(depth, 1); strings.HasPrefix(value, "admin:") && value != "admin:" {
					depth = 2
				}
			}
		}
		return depth
	}, words...)
	if !reached {
		t.Errorf("it gave up after %d inputs", tried)
	}
}

func TestClimberSpendsLittleOnAThreshold(t *testing.T) {
	tried, _ := climbFrom("setup\xF5step\xF6ab", 2, func(c *Choices) int {
		c.NextStep()
		if n, _ := c.Number(0, 1<<16); n >= 'b'<<8 {
			return 1
		}
		return 0
	})
	if tried >= 256 {
		t.Errorf("it tried %d inputs, as if for a guard", tried)
	}
}
