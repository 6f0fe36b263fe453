// Package faults is a catalogue of seeded faults: plain, correct implementations, each of which can
// be built with one named mistake. It shows that the suites catch mistakes, and only mistakes.
package faults

import (
	"sync"
	"time"
)

// A Fault is one mistake.
type Fault struct {
	Name    string
	Mistake string
	Clauses []string // a report should blame one of these
}

// None builds the correct implementation.
const None = ""

// Gap is how long a race stays open. With none it is open for nanoseconds, and shows only where two
// cores are idle, which a test cannot count on.
var Gap = time.Microsecond

// relock is the mistake behind each race.
func relock(lock sync.Locker) {
	lock.Unlock()
	time.Sleep(Gap)
	lock.Lock()
}
