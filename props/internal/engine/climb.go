package engine

import (
	"bytes"
	"cmp"
	"iter"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// A Climber follows up the inputs that take rare branches, by trying their neighbours in order.
//
// Go's fuzzer changes any byte to any value, so it needs tens of thousands of inputs for each byte of a guard such
// as key[0] == 't' && key[1] == 'm' && key[2] == 'p'. Say that it has come upon the key "txy". The climber then:
//
//  1. drops the steps that the new branch does not need;
//  2. changes each byte of each literal, and sees that the branch is lost only when the t changes;
//  3. tries every value in the bytes next to that one, and so comes to "tmy" within 256 inputs;
//  4. starts again from there, since that input takes a new branch too.
//
// It also tries further steps after each input that takes a new branch, which gets it through a state machine. And it
// tries the words of a dictionary, which gets it past a comparison of whole strings: see climb_words.go.
type Climber struct {
	branches []branchState
	leads    []lead    // still to be followed, from the last one back
	guarded  []records // inputs that got past a comparison, and may need other changes to show a fault
	inputs   int       // of the fuzzer's
	random   *rand.Rand
	vocabulary

	// The climb is a coroutine, so that it can be spread over any number of the fuzzer's inputs.
	next  func() ([]byte, bool)
	stop  func()
	yield func([]byte) bool
	ended bool
	taken []int32 // by the latest neighbour
	tried int
}

type branchState struct {
	leads    int  // how often it has been the goal of one
	compared bool // it is known to depend on a byte, whose neighbours have been tried
}

// A lead is an input, and the rare branches that it takes.
type lead struct {
	input []byte
	goal  []int32
	isNew bool // no input had taken one of them
}

const (
	// A branch gets several chances, since the generator's own choices may take it before a literal does.
	leadsPerBranch = 16
	mostLeads      = 256
	// The first inputs take hundreds of branches that any case would, and further steps add nothing to those.
	commonInputs = 100
	// Branches are followed up again after so many inputs, and whenever that number has doubled.
	firstRetry = 1 << 13
)

// NewClimber returns one that must be stopped. It puts the dictionary's words, which come a few at a time, into the seeds.
func NewClimber(seed uint64, seeds [][]byte, dictionary iter.Seq[[][]byte]) *Climber {
	c := &Climber{random: rand.New(rand.NewPCG(seed, 0))}
	for _, input := range seeds {
		c.seeds = append(c.seeds, parseRecords(input))
	}
	c.moreWords, c.closeDictionary = iter.Pull(dictionary)
	c.next, c.stop = iter.Pull(c.run)
	return c
}

// Stop ends the climb.
func (c *Climber) Stop() {
	c.stop()
	c.closeDictionary()
}

// Note tells the climber of an input of the fuzzer's, and the branches that it took, in ascending order.
func (c *Climber) Note(input []byte, taken []int32) {
	if c.inputs++; c.inputs >= firstRetry && bits.OnesCount(uint(c.inputs)) == 1 {
		c.retryBranches()
	}
	if l := c.leadOf(input, taken, leadsPerBranch); l.goal != nil {
		c.leads = append(c.leads[max(0, len(c.leads)+1-mostLeads):], l)
	}
}

// retryBranches lets other inputs lead to the branches that have been followed up. The first may have had no way
// on, as when its bucket was too small for the number that the next comparison wants.
func (c *Climber) retryBranches() {
	for i := range c.branches {
		c.branches[i] = branchState{leads: min(1, c.branches[i].leads)}
	}
}

// Step calls try with the next neighbour, and reports whether there was one. That returns the branches which it took,
// in ascending order.
func (c *Climber) Step(try func(input []byte) (taken []int32)) bool {
	input, _ := c.next()
	if input != nil {
		c.taken = append(c.taken[:0], try(input)...)
		c.tried++
	}
	return input != nil
}

// leadOf has as its goal the branches that have been the goal of fewer than so many leads.
func (c *Climber) leadOf(input []byte, taken []int32, chances int) (l lead) {
	for _, b := range taken {
		if state := c.branch(b); state.leads < chances && !state.compared {
			state.leads++
			l.goal, l.isNew = append(l.goal, b), l.isNew || state.leads == 1 && c.inputs > commonInputs
		}
	}
	if l.goal != nil {
		l.input = bytes.Clone(input[:min(len(input), mostInputBytes)])
	}
	return l
}

func (c *Climber) branch(b int32) *branchState {
	if missing := int(b) + 1 - len(c.branches); missing > 0 {
		c.branches = append(c.branches, make([]branchState, missing)...)
	}
	return &c.branches[b]
}

func (c *Climber) run(yield func([]byte) bool) {
	const guardedOneIn, wordOneIn = 4, 32 // when there is nothing else to do
	for c.yield = yield; !c.ended; {
		switch last := len(c.leads) - 1; {
		case !c.readAll && (last < 0 || c.spentOnWords <= c.tried/2):
			c.tryNextWord()
		case last >= 0:
			l := c.leads[last]
			c.leads = c.leads[:last]
			c.follow(l)
		case len(c.guarded) > 0 && c.random.IntN(guardedOneIn) == 0:
			c.explore(c.guarded[c.random.IntN(len(c.guarded))].varied(c.random))
		case len(c.words) > 0 && c.random.IntN(wordOneIn) == 0:
			c.tryAnyWord()
		default:
			c.offer(nil)
		}
	}
}

// offer hands an input to Step, and returns once it has run.
func (c *Climber) offer(input []byte) { c.ended = c.ended || !c.yield(input) }

// try runs an input, and returns the branches of the goal that it misses.
func (c *Climber) try(r records, goal []int32) (missed []int32) {
	c.offer(r.bytes())
	return without(goal, c.taken)
}

// explore runs an input, and follows it up at once if it takes a new branch.
func (c *Climber) explore(r records) {
	input := r.bytes()
	if c.offer(input); c.ended {
		return
	}
	if l := c.leadOf(input, c.taken, 1); l.goal != nil {
		c.follow(l)
	}
}

func (c *Climber) follow(l lead) {
	const furtherCases = 200
	const tries, mostSteps = 48, 3
	r := parseRecords(l.input)
	goal := slices.DeleteFunc(l.goal, func(b int32) bool { return c.branch(b).compared })
	if !l.isNew {
		goal = c.lostByChanging(r, r.literalBytes(), goal)
	}
	if len(goal) > 0 { // A branch that comes and goes by chance says nothing of the input.
		goal = without(goal, c.try(r, goal))
	}
	if len(goal) == 0 {
		return
	}
	r = c.trimmed(r, goal)
	if compared := c.comparedBytes(r, goal); compared != nil {
		c.guarded = append(c.guarded, r)
		c.tryNearbyWords(r, compared[0])
		c.sweep(r, compared)
		for range furtherCases {
			c.explore(r.varied(c.random))
		}
	}
	for i := 0; l.isNew && i < tries; i++ {
		longer := slices.Clip(r)
		for range 1 + i%mostSteps {
			longer = append(longer, randomStep(c.random))
		}
		c.explore(longer)
	}
}

// trimmed drops the steps that the goal does not need, from the last one back.
func (c *Climber) trimmed(r records, goal []int32) records {
	for i := len(r) - 1; i > 0; i-- {
		if shorter := slices.Concat(r[:i], r[i+1:]); len(c.try(shorter, goal)) == 0 {
			r = shorter
		}
	}
	return r
}

// lostByChanging returns the branches of the goal that are missed both when some bytes are raised and when they are
// lowered. A test for equality is lost both ways, whereas n < limit is lost at most one way, and needs no climbing.
func (c *Climber) lostByChanging(r records, places []place, goal []int32) []int32 {
	const change = 24 // out of a range such as the digits, and with the same remainder modulo 8
	for _, by := range []byte{change, 256 - change} {
		if len(goal) == 0 || len(places) == 0 {
			return nil
		}
		changed := r
		for _, p := range places {
			changed = changed.with(p, r.at(p)+by)
		}
		goal = c.try(changed, goal)
	}
	return goal
}

// comparedBytes returns the bytes of literals on which some branch of the goal depends.
func (c *Climber) comparedBytes(r records, goal []int32) (compared []place) {
	const mostBytes = 64
	all := r.literalBytes()
	goal = c.lostByChanging(r, all, goal)
	for _, p := range all[:min(len(all), mostBytes)] {
		for _, b := range c.lostByChanging(r, []place{p}, goal) {
			c.branch(b).compared = true
			compared = append(compared, p)
		}
	}
	return slices.Compact(compared)
}

// sweep tries every value in the bytes that are likeliest to be compared next: those nearest to one that is compared.
func (c *Climber) sweep(r records, compared []place) {
	const mostPlaces = 8
	places := r.literalBytes()
	for _, p := range compared {
		literal := r[p.record][p.part]
		places = append(places, place{p.record, p.part, len(literal)}, place{p.record, p.part, -1})
	}
	places = slices.DeleteFunc(places, func(p place) bool { return slices.Contains(compared, p) })
	distance := func(p place) int {
		return p.distanceTo(slices.MinFunc(compared, func(a, b place) int { return p.distanceTo(a) - p.distanceTo(b) }))
	}
	slices.SortFunc(places, func(a, b place) int {
		return cmp.Or(distance(a)-distance(b), a.record-b.record, a.part-b.part, b.index-a.index)
	})
	places = slices.Compact(places)
	for _, p := range places[:min(len(places), mostPlaces)] {
		for value := range 256 {
			c.explore(r.with(p, byte(value+' '))) // The printable characters come first.
		}
	}
}

// without returns the numbers that are not among others. Both are in ascending order.
func without(numbers, others []int32) []int32 {
	return slices.DeleteFunc(slices.Clone(numbers), func(n int32) bool {
		_, found := slices.BinarySearch(others, n)
		return found
	})
}
