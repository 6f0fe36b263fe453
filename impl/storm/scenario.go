package storm

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/stormproof/stormproof/impl/backoff"
)

// The largest scenario that [Run] takes.
const (
	MaxClients = 100_000_000
	MaxWork    = 10_000_000_000
	MaxTicks   = 1_000_000_000 // for Horizon and Cap
)

// Scenario is one storm. Its text form is the line "n W A R D H rule seed base cap".
type Scenario struct {
	Clients     int64 // n: they all send a request at tick 0
	Work        int64 // W: units of work that the server has in each tick
	AnswerCost  int64 // A: the work that an answer takes
	RefusalCost int64 // R: the work that a refusal takes
	Outage      int64 // D: the server refuses everything before this tick
	Horizon     int64 // H: how many ticks are simulated
	Rule        backoff.Rule
	Seed        uint64
	Base, Cap   int64 // in ticks
}

const (
	layout     = "n W A R D H rule seed base cap"
	fieldCount = 10
	ruleColumn = 6
	seedColumn = 7
)

// field is a whole number of a scenario, with the range that the fields before it leave.
type field struct {
	name   string
	column int
	value  *int64
	lo, hi int64
	reason string
}

const numberCount = 8

func (s *Scenario) fields() [numberCount]field {
	return [...]field{
		{"n (clients)", 0, &s.Clients, 1, MaxClients, ""},
		{"W (work per tick)", 1, &s.Work, 1, MaxWork, ""},
		{"A (answer cost)", 2, &s.AnswerCost, 1, s.Work, " (at most W)"},
		{"R (refusal cost)", 3, &s.RefusalCost, 0, s.AnswerCost - 1, " (less than A)"},
		{"H (horizon)", 5, &s.Horizon, 1, MaxTicks, ""},
		{"D (outage)", 4, &s.Outage, 0, s.Horizon - 1, " (less than H)"},
		{"base", 8, &s.Base, 1, MaxTicks, ""},
		{"cap", 9, &s.Cap, s.Base, MaxTicks, " (at least base)"},
	}
}

func (f field) inRange() bool { return f.lo <= *f.value && *f.value <= f.hi }

func (f field) refuse(got string) error {
	return fmt.Errorf("%s is %s; want a whole number from %d to %d%s", f.name, got, f.lo, f.hi, f.reason)
}

func refuseRule(got string) error {
	return fmt.Errorf("rule is %s; want one of %v", got, backoff.Rules())
}

// quote shows the start of a word from the input, whatever bytes it holds.
func quote(word string) string {
	const most = 30
	if len(word) > most {
		return strconv.Quote(word[:most]) + "..."
	}
	return strconv.Quote(word)
}

// Validate returns an error that names the first field out of its range.
func (s Scenario) Validate() error {
	for _, f := range s.fields() {
		if !f.inRange() {
			return f.refuse(strconv.FormatInt(*f.value, 10))
		}
	}
	if s.Rule >= backoff.General {
		return refuseRule(s.Rule.String())
	}
	return nil
}

// Parse reads and validates a scenario line. Any white space separates the fields, and the rule
// may be in any letter case.
func Parse(line string) (Scenario, error) {
	words := strings.Fields(line)
	if len(words) != fieldCount {
		return Scenario{}, fmt.Errorf("want %d fields separated by spaces (%s), found %d", fieldCount, layout, len(words))
	}
	var s Scenario
	var err error
	for i := range numberCount {
		f := s.fields()[i]
		if *f.value, err = strconv.ParseInt(words[f.column], 10, 64); err != nil {
			return Scenario{}, f.refuse(quote(words[f.column]))
		}
		if !f.inRange() {
			return Scenario{}, f.refuse(strconv.FormatInt(*f.value, 10))
		}
	}
	if s.Rule, err = backoff.ParseRule(words[ruleColumn]); err != nil || s.Rule == backoff.General {
		return Scenario{}, refuseRule(quote(words[ruleColumn]))
	}
	if s.Seed, err = strconv.ParseUint(strings.TrimPrefix(words[seedColumn], "+"), 10, 64); err != nil {
		return Scenario{}, fmt.Errorf("seed is %s; want a whole number from 0 to %d", quote(words[seedColumn]), uint64(math.MaxUint64))
	}
	return s, nil
}

// String returns the line that [Parse] reads.
func (s Scenario) String() string {
	return fmt.Sprintf("%d %d %d %d %d %d %v %d %d %d",
		s.Clients, s.Work, s.AnswerCost, s.RefusalCost, s.Outage, s.Horizon, s.Rule, s.Seed, s.Base, s.Cap)
}
