package cachesuite

import (
	"slices"
	"time"

	"github.com/stormproof/stormproof/props/internal/engine"
)

// This file has the fixed cases in which time passes.

func sleep(d time.Duration) Step {
	if d <= 0 {
		return Step{}
	}
	return Step{Op: Sleep, Duration: d}
}

func (p Profile) setFor(key string, ttl time.Duration) Step {
	return Step{Op: SetTTL, Key: key, Duration: p.Allowed(ttl)}
}

// timedCases are the core's. In real time they are few, and share their sleeps.
func (p Profile) timedCases() []Case {
	unit := p.unit()
	changes := [][]Step{
		nil, {one(Get, "")}, {one(Set, "")}, {p.setFor("", 2*unit)}, {p.setFor("", 5*unit)}, {one(Delete, ""), one(Set, "")},
	}
	if p.RealTime {
		const nine = 9 // expired entries: any number above a handful would do
		return slices.Concat([]Case{p.lives(changes...), p.expiredCases(nine)[0]}, p.fixedLife(), p.alreadyExpired())
	}
	cases := []Case{p.outlast(mostFakeUnits * unit)}
	for _, change := range changes {
		cases = append(cases, p.lives(change))
	}
	for _, expired := range []int64{1, 9, 65} {
		cases = append(cases, p.expiredCases(expired)...)
	}
	const staggeredCases = 3
	for i := range staggeredCases {
		cases = append(cases, p.newGenerator(engine.Seeded(^p.seed, i*engine.MaxSize/staggeredCases)).staggered())
	}
	return slices.Concat(cases, p.deadlineCases(), p.alreadyExpired(), []Case{p.longTTLs(30*day+time.Hour, 50*day, year)})
}

// lives tries every way to set an entry, change it early or late, and read it at some time after that. Each
// way has a key of its own, which is read only once, since a read may itself renew or remove an entry. Only
// if sets may be dropped is each read back at once, as without a hit no later miss could be called early.
//
//	units    0      1       1.5     2.5     3       4       7
//	         set    change  read    read    change  read    read
//
// The set has a time to live of 2 or 5 units, or none. So each deadline has a read on either side.
func (p Profile) lives(changes ...[]Step) Case {
	unit := p.unit()
	const last = 14 // Moments are counted in halves of a unit.
	var at [last + 1][]Step
	keys := 0
	for _, first := range []Step{p.setFor("", 2*unit), p.setFor("", 5*unit), one(Set, "")} {
		for _, change := range changes {
			for _, when := range []struct{ change, read int }{{2, 3}, {2, 5}, {2, 8}, {2, last}, {6, 8}, {6, last}} {
				add := func(moment int, steps ...Step) {
					for _, s := range steps {
						s.Key = engine.KeyName(keys)
						at[moment] = append(at[moment], s)
						if p.dropsWrites && s.Sets() {
							at[moment] = append(at[moment], one(Get, s.Key))
						}
					}
				}
				add(0, first)
				add(when.change, change...)
				add(when.read, one(Get, ""))
				keys++
			}
		}
	}
	steps := at[0]
	for _, due := range at[1:] {
		steps = append(append(steps, sleep(unit/2)), due...)
	}
	c := newCase(int64(keys), steps...)
	c.Steps = mergeSleeps(c.Steps)
	return c
}

// fixedLife waits out the subject's fixed time to live, which lives does not do in real time.
func (p Profile) fixedLife() []Case {
	if p.fixedTTL <= 2*p.unit() {
		return nil
	}
	half := sleep(p.fixedTTL / 2)
	return []Case{readBack(newCase(3, slices.Concat(
		onKeys(Set, "a", "b", "c"), []Step{half, one(Get, "b"), one(Set, "c"), half, sleep(p.unit())},
	)...))}
}

// expiredCases let n entries expire together, and then use the cache that they are in.
func (p Profile) expiredCases(n int64) (cases []Case) {
	unit := p.unit()
	expiring := p.setFor("x", unit)
	expiring.Keys = n
	// A janitor may not have come after the short wait, and most have after the long one.
	for _, wait := range []time.Duration{2 * unit, 60 * unit} {
		for _, then := range [][]Step{
			{one(Set, "a"), one(Set, "b"), each(Set, "k", n), one(Get, "a"), one(Set, "c")}, // The order still counts.
			{each(Set, "x", n), one(Set, "a"), one(Set, "b")},                               // Each new value takes its key's place.
			nil,
		} {
			cases = append(cases, readBack(newCase(n+2, append([]Step{expiring, sleep(wait)}, then...)...)))
		}
	}
	// A live entry is the oldest in a full cache, and no set of an expired key may evict it.
	return append(cases, readBack(newCase(n+1, p.setFor("a", 100*unit), expiring, sleep(2*unit), each(Get, "x", 1), each(Set, "x", n))))
}

// deadlineCases read as close to both sides of a deadline as the subject's clock allows. They start at times
// that are round and that are not, since a cache may round the time or the time to live. They also set
// an entry that has just expired, before a janitor can remove it, as nothing of it may pass to the new one.
func (p Profile) deadlineCases() (cases []Case) {
	unit, near := p.unit(), p.Slack(false)+1
	for _, start := range []time.Duration{0, unit * 3 / 10, unit - 1} {
		for _, ttl := range []time.Duration{unit, unit*3/2 + 1, unit / 1000, 1} {
			ttl = p.Allowed(max(ttl, 1))
			before := max(0, ttl-near)
			cases = append(cases, newCase(3,
				sleep(start), p.setFor("a", ttl), p.setFor("b", ttl), p.setFor("c", ttl),
				sleep(before), one(Get, "a"),
				sleep(ttl+near-before), one(Get, "b"), one(Set, "c"), one(Get, "c"),
			))
		}
	}
	return cases
}

// alreadyExpired sets a time to live of 0 or less, on a new key and on one that is there.
func (p Profile) alreadyExpired() (cases []Case) {
	for _, ttl := range []time.Duration{0, -p.unit()} {
		if p.Allowed(ttl) == ttl {
			cases = append(cases, readBack(newCase(3, one(Set, "a"), one(Set, "b"), p.setFor("b", ttl), p.setFor("c", ttl), sleep(2*p.Slack(p.RealTime)))))
		}
	}
	return cases
}

// longTTLs sets entries that must not expire soon. Such times overflow when they are added to the time, or are
// kept in 32 bits of some unit, and some servers take them for dates.
func (p Profile) longTTLs(ttls ...time.Duration) Case {
	var steps []Step
	for i, ttl := range ttls {
		steps = append(steps, p.setFor(engine.KeyName(i), ttl), one(Get, engine.KeyName(i)))
	}
	if !p.RealTime {
		steps = append(steps, sleep(10*p.unit()))
	}
	return readBack(newCase(int64(len(ttls)), steps...))
}

func (p Profile) extremeCases() []Case {
	return []Case{p.longTTLs(10*year, 50*year, 100*year, 150*year, 280*year, forever-1, forever), p.longTTLs(-100*year, -forever)}
}

// outlast sleeps once for a long while, over entries that must outlast it and one that must not.
func (p Profile) outlast(d time.Duration) Case {
	return readBack(newCase(3, one(Set, "a"), p.setFor("b", d/2), p.setFor("c", min(d, forever/2)/2*3), sleep(d)))
}

// longSleeps last from minutes to months, for janitors that wake seldom and for limits on the time to live.
func (p Profile) longSleeps() (fixed, generated []Case) {
	const generatedCases, longestGenerated = 4, 2 * day
	for span := 12 * time.Minute; span < year && !p.RealTime; span *= 6 {
		fixed = append(fixed, p.outlast(span))
		for i := 0; i < generatedCases && span < longestGenerated; i++ {
			g := p.newGenerator(engine.Seeded(p.seed+uint64(span), i))
			g.span = span
			generated = append(generated, g.sequence())
		}
	}
	return fixed, generated
}

// probe uses every operation, and shows with wide margins whether time passes for the subject.
func (p Profile) probe() Case {
	const short, usualWait, longestRealWait = 200 * time.Millisecond, time.Second, 3 * time.Second
	wait := max(usualWait, max(p.Allowed(short), p.fixedTTL)+p.Slack(p.RealTime)+short)
	if p.RealTime && wait > longestRealWait {
		wait = usualWait
	}
	c := readBack(newCase(4,
		p.setFor("a", short), p.setFor("b", time.Minute), one(Set, "c"), one(Set, "d"), one(Get, "a"), one(Delete, "d"), sleep(wait),
		one(Get, "a"), one(Get, "b"), one(Get, "c"), one(Set, "e"), one(Set, "f"), one(Set, "g"),
	))
	c.Steps = append(c.Steps, Step{Op: GetOrLoad, Key: "h", Value: "loaded"}, one(Peek, "h"), Step{Op: Clear})
	return c
}
