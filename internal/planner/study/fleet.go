package study

import (
	"context"
	"math"
	"time"

	"github.com/stormproof/stormproof/impl/fleet"
	"github.com/stormproof/stormproof/internal/planner/library"
)

// fleetModel runs package fleet.
type fleetModel struct {
	bindings  []binding[draft]
	rules     []int              // the index of each caller's rule
	libraries []*library.Library // of each caller; nil where the study names none

	limits          []Limit         // They say how many of a herd may give up in a run that recovers.
	keys            map[string]bool // those that the study gives anywhere, for the assumptions
	asFirstReleased bool            // see [Study.AsFirstReleased]
}

// aftermath is how long after the outage steady traffic is measured, unless it takes longer to recover.
const aftermath = time.Minute

func (m *fleetModel) parameters() []*Parameter { return parametersOf(m.bindings) }

func (m *fleetModel) Setting(at Point) Setting {
	s := m.scenario(at)
	return Setting{seconds(s.OutageStart), seconds(s.OutageStart + s.Outage), seconds(s.Horizon), s.Capacity, s.Brownout != nil}
}

func metric(name, label string, unit Unit, cost bool) Metric {
	return Metric{Name: name, Label: label, Unit: unit, Cost: cost}
}

func (*fleetModel) metrics() []Metric {
	return []Metric{
		metric("recovery", "Time to recover", Duration, true),
		metric("requests", "Requests", Count, true),
		metric("peak", "Peak load after the outage", Rate, true),
		metric("gave_up", "Clients that gave up", Count, true),
		metric("gave_up_share", "Share that gave up", Share, true),
		metric("idle", "Server idle before recovery", Duration, true),
		metric("most_attempts", "Most attempts by one client", Count, true),
		metric("wait_p50", "Median wait", Duration, true),
		metric("wait_p90", "90th percentile of the wait", Duration, true),
		metric("wait_p99", "99th percentile of the wait", Duration, true),
		metric("peak_overall", "Peak load, the outage included", Rate, true),
		metric("answered", "Clients answered", Count, false),
		metric("waiting", "Clients still waiting", Count, false),
		metric("queue_trend", "Growth of the queue", Rate, false),
		{Quantity: quantity("amplification", "Amplification", Number), Cost: true, derived: true},
		{Quantity: quantity("success_share", "Share that succeed", Share), Benefit: true, derived: true},
	}
}

// The indexes of the metrics that [fleetModel.Derive] needs.
const (
	gaveUpIndex, gaveUpShareIndex = 3, 4
	answeredIndex, waitingIndex   = 11, 12
)

// Derive adds the amplification and the share that succeed. In a run that recovers, the few clients that are under way
// at its end are taken to succeed. In one that does not, only those that were answered are.
func (*fleetModel) Derive(v []float64) []float64 {
	clients := max(1, v[answeredIndex]+v[gaveUpIndex]+v[waitingIndex])
	success := 1 - v[gaveUpShareIndex]
	if math.IsNaN(v[Time]) {
		success = v[answeredIndex] / clients
	}
	return append(v, v[Requests]/clients, dropRoundingError(success))
}

func (m *fleetModel) Run(ctx context.Context, at Point, capacityFactor float64, seed uint64) ([]float64, error) {
	s := m.scenario(at)
	s.Seed, s.Capacity = seed, min(s.Capacity*capacityFactor, fleet.MaxRate)
	if !isValid(s) { // The study is valid, so only the weakening can be at fault.
		return noMetrics(m), nil
	}
	r, err := m.simulate(ctx, s)
	values := m.values(s, r, r.Settled)
	if !r.Recovered && TooManyGaveUp(m.limits, values) { // A herd that gives up has not finished early.
		values = m.values(s, r, false)
	}
	return values, err
}

// measuresIncident is true if a run that settles is measured over a period that the horizon does not set.
// A herd alone needs none, as nothing happens once it has left.
func (m *fleetModel) measuresIncident(s fleet.Scenario) bool { return s.Rate > 0 && !m.asFirstReleased }

func (m *fleetModel) simulate(ctx context.Context, s fleet.Scenario) (fleet.Result, error) {
	if m.measuresIncident(s) {
		return fleet.RunIncident(ctx, s, aftermath)
	}
	return fleet.Run(ctx, s)
}

// values lists a result in the order of the metrics. A run that did not recover has no times, not
// even waiting times, as those would cover only the lucky few who were answered.
func (m *fleetModel) values(s fleet.Scenario, r fleet.Result, recovered bool) []float64 {
	timeIf := func(known bool, d time.Duration) float64 {
		if !known {
			return math.NaN()
		}
		return seconds(d.Round(time.Microsecond))
	}
	clients := float64(r.Answered + r.GaveUp + r.Waiting)
	if r.Settled && m.measuresIncident(s) { // The period is the same for every policy, so that a slow recovery does not dilute a loss.
		clients = float64(s.Herd) + s.Rate*seconds(s.OutageStart+s.Outage+aftermath)
	}
	hasWaits := recovered && r.Answered > 0
	return m.Derive([]float64{
		timeIf(recovered, r.Recovery), float64(r.Requests), float64(r.PeakAfter),
		float64(r.GaveUp), dropRoundingError(min(1, float64(r.GaveUp)/max(1, clients))),
		timeIf(recovered, r.Idle), float64(r.MostAttempts),
		timeIf(hasWaits, r.Wait.P50), timeIf(hasWaits, r.Wait.P90), timeIf(hasWaits, r.Wait.P99),
		float64(r.Peak), float64(r.Answered), float64(r.Waiting), dropRoundingError(r.QueueTrend),
	})
}

// roundStep is the shortest step, among 1, 2, 5, 10, 20, 50 ns and so on, that covers a span in few enough steps to draw.
func roundStep(span time.Duration) time.Duration {
	const mostSteps = 600
	step := time.Duration(1)
	for i := 0; span/step > mostSteps; i++ {
		step = time.Duration(float64(step) * []float64{2, 2.5, 2}[i%3])
	}
	return step
}

// Trace runs each point twice: once to learn when it recovers, and once to record it until a little after the last of those recoveries.
func (m *fleetModel) Trace(ctx context.Context, points []Point, seed uint64) ([]Timeline, error) {
	var scenarios []fleet.Scenario
	var span time.Duration
	for _, at := range points {
		s := m.scenario(at)
		s.Seed = seed
		r, err := fleet.Run(ctx, s)
		if err != nil {
			return nil, err
		}
		end := s.Horizon
		if r.Settled {
			recovered := max(time.Second, s.OutageStart+max(s.Spread, s.Outage+r.Recovery))
			end = min(end, recovered+recovered/10) // The extra tenth shows the calm that follows.
		}
		scenarios, span = append(scenarios, s), max(span, end)
	}
	step := roundStep(span)

	timelines := make([]Timeline, len(points))
	for i, s := range scenarios {
		t := &timelines[i]
		t.Point, t.Seed, t.Step = points[i], seed, seconds(step)
		s.Horizon = min(s.Horizon, span)
		var last fleet.Sample
		if _, err := fleet.Trace(ctx, s, step, func(now fleet.Sample) {
			if now.At-last.At == step { // A shorter last step would be noisier than the rest.
				t.Requests = append(t.Requests, dropRoundingError(float64(now.Requests-last.Requests)/t.Step))
				t.Answered = append(t.Answered, dropRoundingError(float64(now.Answered-last.Answered)/t.Step))
				t.Queue, t.Waiting = append(t.Queue, float64(now.Queue)), append(t.Waiting, float64(now.Waiting))
				last = now
			}
		}); err != nil {
			return nil, err
		}
	}
	return timelines, nil
}
