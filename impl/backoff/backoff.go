// Package backoff spaces out retries: six classic rules and a general one, and a [Retry] loop with
// an attempt limit, permanent errors, a server's Retry-After and a shared budget.
//
// The storm simulator calls the same formulas, so what is simulated is what ships.
// Everything here is safe for concurrent use.
package backoff

import (
	"fmt"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"time"
)

// Policy describes a client's delays. Under every rule they are positive and at most Cap.
type Policy struct {
	Rule      Rule
	Base, Cap time.Duration

	// These are for the General rule alone, whose k-th delay is Base * Multiplier^(k-1) times a
	// uniform factor from JitterMin to JitterMax. With both at zero there is no jitter. Growth
	// stops where the longest delay reaches Cap, so that clients at the cap stay spread out.
	Multiplier, JitterMin, JitterMax float64
}

func (p Policy) validate() error {
	switch {
	case p.Rule > General:
		return fmt.Errorf("backoff: Rule is %v; want one of the package's constants", p.Rule)
	case p.Base <= 0:
		return fmt.Errorf("backoff: Base is %v; want more than 0", p.Base)
	case p.Cap < p.Base:
		return fmt.Errorf("backoff: Cap is %v; want at least Base (%v)", p.Cap, p.Base)
	case p.Rule != General:
		if p.Multiplier != 0 || p.JitterMin != 0 || p.JitterMax != 0 {
			return fmt.Errorf("backoff: Multiplier, JitterMin and JitterMax need the general rule, not %v", p.Rule)
		}
	case !finiteFrom(1, p.Multiplier):
		return fmt.Errorf("backoff: Multiplier is %v; want a finite number, 1 or more", p.Multiplier)
	case !finiteFrom(0, p.JitterMin):
		return fmt.Errorf("backoff: JitterMin is %v; want a finite number, 0 or more", p.JitterMin)
	case !finiteFrom(p.JitterMin, p.JitterMax):
		return fmt.Errorf("backoff: JitterMax is %v; want a finite number, at least JitterMin (%v)", p.JitterMax, p.JitterMin)
	}
	return nil
}

func finiteFrom(lo, x float64) bool { return lo <= x && x <= math.MaxFloat64 }

// Backoff yields one client's successive delays.
type Backoff struct {
	policy Policy
	scale  atomic.Int64 // in nanoseconds; under General the bits of a float64, so that slow growth adds up
}

// New returns a Backoff before its first delay.
func New(p Policy) (*Backoff, error) {
	if err := p.validate(); err != nil {
		return nil, err
	}
	return start(p), nil
}

func start(p Policy) *Backoff {
	if p.JitterMax == 0 {
		p.JitterMin, p.JitterMax = 1, 1
	}
	b := &Backoff{policy: p}
	b.Reset()
	return b
}

// Reset goes back to the first delay, as after a success.
func (b *Backoff) Reset() {
	scale := int64(b.policy.Base)
	if b.policy.Rule == General {
		scale = int64(math.Float64bits(float64(scale)))
	}
	b.scale.Store(scale)
}

// Next counts a failure and returns how long to wait after it.
func (b *Backoff) Next() time.Duration {
	for {
		scale := b.scale.Load()
		delay, next := b.policy.step(scale)
		if next == scale || b.scale.CompareAndSwap(scale, next) {
			return time.Duration(delay)
		}
	}
}

func (p *Policy) step(scale int64) (delay, next int64) {
	if p.Rule == General {
		delay, next := p.generalStep(math.Float64frombits(uint64(scale)))
		return delay, int64(math.Float64bits(next))
	}
	drawn, hi := p.Rule.Window(scale, int64(p.Base))
	if drawn < hi {
		drawn += rand.Int64N(hi - drawn + 1)
	}
	return p.Rule.Settle(drawn, scale, int64(p.Cap))
}

func (p *Policy) generalStep(scale float64) (delay int64, next float64) {
	limit := float64(p.Cap)
	ceiling := limit / max(1, p.JitterMax)
	scale = min(scale, ceiling)
	next = min(scale*p.Multiplier, ceiling)
	exact := scale * (p.JitterMin + (p.JitterMax-p.JitterMin)*rand.Float64())
	if exact >= limit { // compared as floats: the largest Cap rounds to more than an int64 holds
		return int64(p.Cap), next
	}
	return max(1, int64(exact)), next
}
