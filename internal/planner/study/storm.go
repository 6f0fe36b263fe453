package study

import (
	"context"
	"math"
	"time"

	"github.com/stormproof/stormproof/impl/backoff"
	"github.com/stormproof/stormproof/impl/storm"
	"github.com/stormproof/stormproof/internal/planner/library"
)

// stormModel takes its parameters in ticks, and gives its results in seconds.
type stormModel struct{ tick time.Duration }

var stormBindings = func() []binding[storm.Scenario] {
	type s = storm.Scenario
	required := func(name, label string, unit Unit, field string) Parameter {
		return Parameter{Name: name, Label: label, Unit: unit, field: field, required: true}
	}
	all := []binding[s]{
		{required("rule", "Rule", Choice, "rule"), func(s *s, x float64) { s.Rule, s.Base, s.Cap = rules[int(x)], 1, 1 }},
		{required("base", "Base", Duration, "base"), func(s *s, x float64) { s.Base, s.Cap = int64(x), int64(x) }},
		{required("cap", "Cap", Duration, "cap"), func(s *s, x float64) { s.Cap = int64(x) }},
		{required("clients", "Clients", Count, "n"), func(s *s, x float64) { s.Clients = int64(x) }},
		{required("work", "Work in a tick", Count, "W"), func(s *s, x float64) { s.Work = int64(x) }},
		{required("answer_cost", "Cost of an answer", Count, "A"), func(s *s, x float64) { s.AnswerCost = int64(x) }},
		{required("refusal_cost", "Cost of a refusal", Count, "R"), func(s *s, x float64) { s.RefusalCost = int64(x) }},
		{required("outage", "Outage", Duration, "D"), func(s *s, x float64) { s.Outage = int64(x) }},
		{required("horizon", "Horizon", Duration, "H"), func(s *s, x float64) { s.Horizon = int64(x) }},
	}
	all[ruleIndex].choices = ruleNames(backoff.Rules())
	return all
}()

func (m stormModel) parameters() []*Parameter {
	all := parametersOf(stormBindings)
	for i, p := range all {
		p.OfPolicy = i <= capIndex
		if p.Unit == Duration {
			p.tick = m.tick
		}
	}
	return all
}

func (stormModel) validate(at Point) error { return bind(stormBindings, at).Validate() }

func (m stormModel) length(ticks int64) time.Duration { return time.Duration(ticks) * m.tick }

func (m stormModel) Callers(at Point) []library.Caller {
	s := bind(stormBindings, at)
	if s.Rule == backoff.Immediately { // In a storm, that means at the next tick.
		s.Rule = backoff.Constant
	}
	return []library.Caller{{Policy: backoff.Policy{Rule: s.Rule, Base: m.length(s.Base), Cap: m.length(s.Cap)}}}
}

func (stormModel) Derive(stored []float64) []float64 { return stored }

func (m stormModel) perSecond(count int64) float64 {
	return dropRoundingError(float64(count) / seconds(m.tick))
}

func (m stormModel) Setting(at Point) Setting {
	s := bind(stormBindings, at)
	return Setting{OutageEnd: seconds(m.length(s.Outage)), Horizon: seconds(m.length(s.Horizon)), Capacity: m.perSecond(s.Work / s.AnswerCost)}
}

func (stormModel) metrics() []Metric {
	return []Metric{
		metric("time", "Time to the last answer", Duration, true),
		metric("requests", "Requests", Count, true),
		metric("peak", "Peak load after the outage", Rate, true),
		metric("served", "Clients served", Count, false),
	}
}

func (m stormModel) Run(ctx context.Context, at Point, capacityFactor float64, seed uint64) ([]float64, error) {
	s := bind(stormBindings, at)
	s.Seed, s.Work = seed, min(int64(math.Round(float64(s.Work)*capacityFactor)), storm.MaxWork)
	if s.Work < s.AnswerCost {
		return noMetrics(m), nil
	}
	return m.simulate(ctx, s)
}

// stormServed is the index of the metric "served".
const stormServed = Peak + 1

func (m stormModel) simulate(ctx context.Context, s storm.Scenario) ([]float64, error) {
	var peak int64
	r, err := storm.Trace(ctx, s, func(t storm.Tick) {
		if t.Tick >= s.Outage {
			peak = max(peak, t.Arrivals)
		}
	})
	last := math.NaN()
	if r.LastTick >= 0 {
		last = seconds(m.length(r.LastTick))
	}
	return []float64{last, float64(r.Requests), m.perSecond(peak), float64(r.Served)}, err
}

func (m stormModel) Trace(ctx context.Context, points []Point, seed uint64) (timelines []Timeline, err error) {
	for _, at := range points {
		load := Load{Scenario: bind(stormBindings, at)}
		load.Scenario.Seed = seed
		if _, err := storm.Trace(ctx, load.Scenario, load.Observe); err != nil {
			return nil, err
		}
		load.Observe(storm.Tick{Tick: load.Scenario.Horizon - 1}) // An empty last tick makes every timeline reach the horizon.
		t := load.Timeline(seconds(m.tick))
		t.Point = at
		timelines = append(timelines, t)
	}
	return timelines, nil
}

func (m stormModel) Assumptions() []string {
	return []string{
		"Time runs in ticks of " + m.tick.String() + ". All clients ask at tick 0, and each retries until it is answered. There is no other traffic.",
		"During the outage the server refuses everything. After it, it has a fixed amount of work in each tick, and answers as many of the tick's requests as leaves it enough to refuse the rest.",
		"There is no queue and no time-out, and nobody gives up.",
		"Time counts from the outage's start. Peak load is that of the busiest tick after the outage.",
	}
}
