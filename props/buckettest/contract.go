package buckettest

import (
	"math/big"
	"slices"

	"github.com/stormproof/stormproof/oracle"
	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/internal/engine"
)

var (
	neverEarly   = props.Clause{Name: "never-early", Promise: "no call is granted tokens that the bucket does not hold"}
	neverLate    = props.Clause{Name: "never-late", Promise: "a call is granted as soon as its turn has come and its tokens are there"}
	fifo         = props.Clause{Name: "fifo", Promise: "waiters are served in order of arrival, and nobody passes them"}
	noStarvation = props.Clause{Name: "no-starvation", Promise: "a large request finishes amid endless small ones"}
	cancels      = props.Clause{Name: "cancel", Promise: "a cancelled take returns the context's error, takes nothing and holds nobody up"}
	bounds       = props.Clause{Name: "bounds", Promise: "a request for 0 succeeds, one out of range fails, and neither changes anything"}
)

func (p profile) system() engine.System[setup, step, history] {
	return engine.System[setup, step, history]{
		Name:     "bucket",
		Clauses:  []props.Clause{engine.NoPanic, engine.NoDeadlock, neverEarly, neverLate, fifo, noStarvation, cancels, bounds, engine.Atomic},
		Cases:    4000,
		Generate: p.generate,
		Validate: p.validate,
		Judge:    p.judge,
		Narrate:  narrate,
		Numbers:  numbers,
		Simpler:  simpler,
		Tries:    tries,
	}
}

func (p profile) judge(c bucketCase, h history, j *engine.Judgement) {
	if !h.fakeTime {
		p.judgeTotal(c, h, j)
		return
	}
	m := model{most: c.Setup.level(), least: c.Setup.level(), capacity: c.Setup.Capacity, tolerance: p.tolerance, anyOrder: j.Waives(fifo)}
	for _, clause := range []props.Clause{engine.NoDeadlock, neverEarly, neverLate} {
		j.Checks(clause)
	}
	if engine.Overlap(h.calls) {
		if !j.Checks(engine.Atomic) || j.Waives(neverEarly) || j.Waives(neverLate) || j.Waives(bounds) {
			return
		}
		if culprit, timeline, _ := engine.Linearize(h.calls, m, func(m model, c *call) (model, bool) {
			objection := m.apply(c)
			return m, objection == nil
		}); culprit != nil {
			j.Break(engine.Atomic, slices.Index(h.calls, culprit)+1, engine.NoOrder)
			j.Illustrate(timeline)
		}
		return
	}
	for i, call := range h.calls {
		if o := m.apply(call); o != nil {
			j.Break(o.clause, i+1, o.why) // if that is waived, the model has lost track all the same
			return
		}
		if len(m.queue) > 0 && !p.oneAtATime {
			j.Checks(noStarvation)
		}
		if len(m.queue) > 1 {
			j.Checks(fifo)
		}
		if m.suspect != nil {
			j.Checks(*m.suspect)
		}
	}
}

// judgeTotal is all that real time allows, in which anything may be late: no more is granted than has come in.
func (p profile) judgeTotal(c bucketCase, h history, j *engine.Judgement) {
	if !j.Checks(neverEarly) || engine.Overlap(h.calls) {
		return
	}
	level := c.Setup.level()
	level.Capacity = new(big.Rat).SetFloat64(1e40)
	for i, call := range h.calls {
		// The subject's clock started a little before ours.
		level = level.Until(call.to + p.tolerance + realTimeSlack)
		if call.Op == put {
			level = level.Add(oracle.Whole(max(0, call.N)))
		} else if call.granted && call.N > 0 {
			level = level.Add(oracle.Whole(-call.N))
		}
		for _, e := range call.endings {
			if e.err == nil && e.take.N > 0 {
				level = level.Add(oracle.Whole(-e.take.N))
			}
		}
		if level.Tokens.Sign() < 0 {
			j.Break(neverEarly, i+1, "that is more than it has ever been given")
		}
	}
}
