package oracle_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stormproof/stormproof/oracle"
)

// history reads words such as w1a5 (T1 writes a=5), r2a0 (T2 reads a as absent), s2a5 (the same in
// a scan), c1 (T1 commits) and x1 (it aborts). The value 0 is absence. T9 runs alone.
func history(text string) []*oracle.Transaction {
	all, byName := []*oracle.Transaction{{Name: "T0", Committed: true}}, map[byte]*oracle.Transaction{}
	for i, word := range strings.Fields(text) {
		now, t := int64(2*i+1), byName[word[1]]
		if t == nil {
			t = &oracle.Transaction{Name: "T" + word[1:2], Began: now, Alone: word[1] == '9'}
			all, byName[word[1]] = append(all, t), t
		}
		t.Ending, t.Ended, t.Committed = now, now+1, word[0] == 'c'
		if len(word) > 2 {
			value, _ := strconv.Atoi(word[3:])
			t.Accesses = append(t.Accesses, oracle.Access{
				Key: word[2:3], Value: value, Present: value != 0,
				Write: word[0] == 'w', Scanned: word[0] == 's', Called: now, Returned: now + 1,
			})
		}
	}
	return all
}

func TestEachAnomalyIsNamed(t *testing.T) {
	const none = -1
	for text, want := range map[string]oracle.Anomaly{
		"w1a1 r1a0 c1":                                   oracle.OwnWriteUnseen,
		"w1a1 x1 r9a1 c9":                                oracle.RollbackSeen,
		"w1a1 c1 w2a2 c2 r9a1 c9":                        oracle.CommitUnseen,
		"w1a1 w2a2 w2b3 w1b4 c1 c2 r9a2 r9b4 c9":         oracle.DirtyWrite,
		"w1a1 r2a1 x1 c2":                                oracle.AbortedRead,
		"w1a1 r2a1 w1a2 c1 c2":                           oracle.IntermediateRead,
		"w1a1 w2b2 r1b2 r2a1 c1 c2":                      oracle.CircularFlow,
		"w1a1 r2a1 r2b0 w1b2 c1 c2":                      oracle.VanishingWrite,
		"r1a0 r2a0 w1a1 c1 w2a2 c2":                      oracle.LostUpdate,
		"r1a0 w2a1 w2b2 c2 r1b2 c1":                      oracle.ReadSkew,
		"r1a0 w2a1 c2 r1a1 w1a2 c1":                      oracle.ReadSkew,
		"r1a0 w2a1 w2b2 c2 w1b3 c1 r9a1 r9b3 c9":         oracle.ReadSkew,
		"s1b0 w2b1 c2 w1b2 c1 r9b2 c9":                   oracle.Phantom,
		"r1a0 r2b0 w1b1 w2a2 c1 c2":                      oracle.WriteSkew,
		"r1a0 r1b0 w2b1 c2 r3a0 r3b1 c3 w1a2 c1":         oracle.WriteSkew, // Fekete's, with a transaction that only reads
		"s1a0 w2a1 c2 s1a1 c1":                           oracle.Phantom,
		"s1a0 s2b0 w1b1 w2a2 c1 c2":                      oracle.RangeSkew,
		"w1a1 r2a1 x1 x2":                                none, // the reader aborts too
		"w1a1 w2a2 c1 c2 r9a1 c9":                        none, // either may be the later
		"w1a1 w2a0 c1 c2 r9a1 c9":                        none,
		"r2b0 w1a1 w1b2 c1 w2a0 c2 r9a1 c9":              none, // T2's delete saw nothing, and did nothing
		"r3b0 w1a1 c1 w2a0 w2c2 c2 r3c2 r3a0 c3 r9a0 c9": none, // T3's absence is T2's, not the first
	} {
		got := oracle.Anomaly(none)
		if finding := judge(text).Forbidden; finding != nil {
			got = finding.Anomaly
		}
		if got != want {
			t.Errorf("%s: got anomaly %d, want %d", text, got, want)
		}
	}
}

func judge(text string, allowed ...oracle.Anomaly) oracle.IsolationVerdict {
	return oracle.JudgeIsolation(history(text), func(a oracle.Anomaly) bool { return !slices.Contains(allowed, a) })
}

func TestAnAllowedAnomalyDoesNotComeBackAsAnother(t *testing.T) {
	for text, allowed := range map[string]oracle.Anomaly{
		"w1a1 r2a1 r2b0 w1b2 c1 c2":                   oracle.VanishingWrite, // its cycle is that of a read skew
		"r1a0 r2b0 w2a1 c2 w3b2 c3 r1b2 w1a3 c1 r9a3": oracle.LostUpdate,     // it closes a longer cycle through T3
		"r2b0 w1a1 x1 r2a1 w2a2 c2 r9a2":              oracle.RollbackSeen,   // T2 reads what the abort left
		"r2c0 w1a1 w1b2 c1 r2b2 r2a0 w2a3 c2 r9a3":    oracle.CommitUnseen,   // T2 misses what the commit lost
	} {
		if judge(text).Forbidden == nil {
			t.Errorf("%s: passes with nothing allowed", text)
		}
		if got := judge(text, allowed); got.Forbidden != nil || got.Undecided {
			t.Errorf("%s: got %+v, %+v", text, got, got.Forbidden)
		}
	}
}

func TestTooManyExplanationsAreUndecided(t *testing.T) {
	// Each of T3's reads may have seen either delete or the empty store, and no choice mends T4's read.
	if got := judge("w1a0 w2a0 c1 c2 " + strings.Repeat("r3a0 ", 20) + "c3 w4b1 r4b0 c4"); !got.Undecided || got.Forbidden != nil {
		t.Errorf("got %+v", got)
	}
}

// The graph is a means. What it stands for is that some serial order gives every read its value.
func TestCleanHistoriesAreThoseWithASerialOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// All three transactions are open throughout, so that real time rules out no order.
		words, values := []string{"r1z0", "r2z0", "r3z0"}, map[string][]int{"a": {0}, "b": {0}}
		for i := range rapid.IntRange(1, 8).Draw(t, "accesses") {
			op, key := rapid.SampledFrom([]string{"r", "s", "w"}).Draw(t, "op"), rapid.SampledFrom([]string{"a", "b"}).Draw(t, "key")
			value := i + 1
			if op == "w" {
				values[key] = append(values[key], value)
			} else {
				value = rapid.SampledFrom(values[key]).Draw(t, "value")
			}
			words = append(words, fmt.Sprintf("%s%d%s%d", op, rapid.IntRange(1, 3).Draw(t, "tx"), key, value))
		}
		text := strings.Join(words, " ") + " c1 c2 c3"
		if got, want := judge(text).Forbidden, runsSerially(history(text), map[string]oracle.Cell{}); (got == nil) != want {
			t.Fatalf("%s: got %+v; a serial order exists: %t", text, got, want)
		}
	})
}

// runsSerially reports whether the transactions read what they did when run on store in some order.
func runsSerially(rest []*oracle.Transaction, store map[string]oracle.Cell) bool {
	for i, first := range rest {
		after, fits := maps.Clone(store), true
		for _, a := range first.Accesses {
			if a.Write {
				after[a.Key] = a.Cell
			}
			fits = fits && after[a.Key] == a.Cell
		}
		if fits && runsSerially(slices.Concat(rest[:i], rest[i+1:]), after) {
			return true
		}
	}
	return len(rest) == 0
}
