package backoff

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// A Rule decides the pause after a client's k-th failure, where g = min(cap, base * 2^(k-1)).
// The zero Rule is Full.
type Rule uint8

// The rules. A unit is a nanosecond on real durations and a tick in a storm.
const (
	Full         Rule = iota // uniform from one unit to g
	Equal                    // uniform from g/2 to g
	Decorrelated             // uniform from base to three times the last pause, at most cap
	Immediately              // one unit
	Constant                 // base
	Exponential              // g
	General                  // any growth and jitter: see Policy
)

var ruleNames = []string{"full", "equal", "decorrelated", "immediately", "constant", "exponential", "general"}

// Rules returns the six rules that need only a base and a cap, simplest first.
func Rules() []Rule { return []Rule{Immediately, Constant, Exponential, Full, Equal, Decorrelated} }

// ParseRule returns the rule with the given name, in any letter case.
func ParseRule(name string) (Rule, error) {
	i := slices.Index(ruleNames, strings.ToLower(name))
	if i < 0 {
		return 0, fmt.Errorf("rule is %q; want one of %s", name, strings.Join(ruleNames, ", "))
	}
	return Rule(i), nil
}

func (r Rule) String() string {
	if r > General {
		return fmt.Sprintf("Rule(%d)", uint8(r))
	}
	return ruleNames[r]
}

// Jittered reports whether r is one of the three [Rules] that draw their pauses at random.
func (r Rule) Jittered() bool { return r <= Decorrelated }

// Window is the first half of the formula of the six [Rules], for simulators that keep their own
// clients and random numbers. A client's whole state is its scale, which starts at base.
// Draw a number from lo to hi, both included, and pass it to [Rule.Settle].
func (r Rule) Window(scale, base int64) (lo, hi int64) {
	switch r {
	case Full:
		return 1, scale
	case Equal:
		return scale - scale>>1, scale
	case Decorrelated:
		return base, max(base, 3*min(scale, math.MaxInt64/3))
	case Immediately:
		return 1, 1
	default:
		return scale, scale
	}
}

// Settle turns a number drawn from [Rule.Window] into the pause and the client's next scale.
func (r Rule) Settle(drawn, scale, limit int64) (pause, next int64) {
	switch r {
	case Decorrelated:
		pause = min(drawn, limit)
		return pause, pause
	case Immediately, Constant:
		return drawn, scale
	default:
		return drawn, scale + min(scale, limit-scale) // doubles without overflowing
	}
}
