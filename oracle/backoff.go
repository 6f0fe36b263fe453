package oracle

// Rules names the six backoff rules, simplest first.
func Rules() []string {
	return []string{"immediately", "constant", "exponential", "full", "equal", "decorrelated"}
}

// Backoff is one client's pauses under one of the [Rules]. Cap must be below 2^61.
type Backoff struct {
	Rule      string
	Base, Cap int64

	refusals, last int64
}

// Pause counts a refusal and returns the pause after it. between draws from an inclusive range.
func (b *Backoff) Pause(between func(lo, hi int64) int64) int64 {
	b.refusals++
	g := b.Base
	for k := int64(1); k < b.refusals && g < b.Cap; k++ {
		g *= 2
	}
	g = min(g, b.Cap)

	switch b.Rule {
	case "immediately":
		return 1
	case "constant":
		return b.Base
	case "exponential":
		return g
	case "full":
		return between(1, g)
	case "equal":
		return g - g/2 + between(0, g/2)
	case "decorrelated":
		if b.refusals == 1 {
			b.last = b.Base
		}
		b.last = min(b.Cap, between(b.Base, max(b.Base, 3*b.last)))
		return b.last
	}
	panic("oracle: unknown rule " + b.Rule)
}
