// Package faults is a catalogue of seeded faults: plain, correct implementations, each of which can
// be built with one named mistake. It shows that the suites catch mistakes, and only mistakes.
package faults

// A Fault is one mistake.
type Fault struct {
	Name    string
	Mistake string
	Clauses []string // a report should blame one of these
}

// None builds the correct implementation.
const None = ""
