// Package sweep runs a storm over a grid of parameters and seeds, and sums up each point.
package sweep

import (
	"context"
	"math"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/stormproof/stormproof/impl/backoff"
	"github.com/stormproof/stormproof/impl/storm"
	"github.com/stormproof/stormproof/internal/progress"
)

// A Study varies a reference storm. Each list must hold the reference's own value, and ascend.
type Study struct {
	Reference            storm.Scenario
	Tick                 time.Duration
	Rules                []backoff.Rule
	Clients, Bases, Caps []int64
	Seeds                int // at least 2, counted up from the reference's
}

// Backoff is the study of experiments/backoff: 2,000 clients meet a 10 s outage of a server that
// answers 500 requests a second.
func Backoff() Study {
	return Study{
		Reference: storm.Scenario{
			Clients: 2000, Work: 500, AnswerCost: 10, RefusalCost: 1, Outage: 100, Horizon: 600,
			Rule: backoff.Full, Seed: 2015, Base: 1, Cap: 200,
		},
		Tick:    100 * time.Millisecond,
		Rules:   backoff.Rules(),
		Clients: []int64{250, 500, 1000, 2000, 4000, 8000},
		Bases:   []int64{1, 2, 5, 10, 20, 50},
		Caps:    []int64{5, 10, 20, 50, 100, 200, 500},
		Seeds:   30,
	}
}

// Seconds is the length of so many ticks.
func (s Study) Seconds(ticks int64) float64 { return (time.Duration(ticks) * s.Tick).Seconds() }

// A Cell is one combination of parameters, run with every seed.
type Cell struct {
	storm.Scenario                // with the first seed
	Runs           []storm.Result // by seed
	Unfinished     int            // runs in which some client was still waiting at the horizon

	// Time is the seconds until the last answer, and means nothing unless every run finished:
	// a mean over the lucky runs alone would flatter the policy.
	Time Estimate
	// Requests counts those before the horizon, so it is a lower bound if a run did not finish.
	Requests Estimate
}

// An Estimate is a mean with its 95% confidence interval.
type Estimate struct{ Mean, Low, High float64 }

func (s Study) cells() (cells []Cell) {
	scenario := s.Reference
	for _, scenario.Rule = range s.Rules {
		for _, scenario.Clients = range s.Clients {
			for _, scenario.Base = range s.Bases {
				for _, scenario.Cap = range s.Caps {
					if scenario.Base <= scenario.Cap {
						cells = append(cells, Cell{Scenario: scenario})
					}
				}
			}
		}
	}
	return cells
}

// Run runs the study on every core. The cells come in the same order however many there are.
func (s Study) Run(ctx context.Context) ([]Cell, error) {
	cells := s.cells()
	bar := progress.Start("simulating", int64(len(cells)*s.Seeds))
	defer bar.Stop()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range cells {
		group.Go(func() error {
			defer bar.Add(int64(s.Seeds))
			return s.runCell(ctx, &cells[i])
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return cells, nil
}

func (s Study) runCell(ctx context.Context, c *Cell) error {
	var times, requests []float64
	for scenario := c.Scenario; len(c.Runs) < s.Seeds; scenario.Seed++ {
		run, err := storm.Run(ctx, scenario)
		if err != nil {
			return err
		}
		if run.LastTick < 0 {
			c.Unfinished++
		}
		c.Runs = append(c.Runs, run)
		times, requests = append(times, s.Seconds(run.LastTick)), append(requests, float64(run.Requests))
	}
	c.Requests = estimate(requests)
	if c.Unfinished == 0 {
		c.Time = estimate(times)
	}
	return nil
}

func estimate(sample []float64) Estimate {
	n := float64(len(sample))
	mean, deviation := stat.MeanStdDev(sample, nil)
	margin := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * deviation / math.Sqrt(n)
	return Estimate{mean, mean - margin, mean + margin}
}
