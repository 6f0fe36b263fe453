package report

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/stormproof/stormproof/impl/storm"
	"github.com/stormproof/stormproof/internal/chart"
	"github.com/stormproof/stormproof/internal/sweep"
)

func loadLegend(style chart.Style) []chart.Key {
	return []chart.Key{
		{Label: "arrived", Mark: chart.Boxes{Color: style.Tint()}},
		{Label: "answered", Mark: chart.Boxes{Color: style.Color}},
		{Label: "server down", Mark: chart.Boxes{Color: chart.Shade}},
	}
}

// loadPanel draws the first so many ticks of a storm, each of which is tickLength long on the axis.
func loadPanel(load sweep.Load, ticks int64, tickLength float64, xLabel, yLabel string) *plot.Plot {
	p := chart.Panel("", xLabel, yLabel)
	style := styleOf(load.Scenario.Rule)
	arrived, answered := chart.Boxes{Color: style.Tint()}, chart.Boxes{Color: style.Color}
	binLength := float64(load.BinTicks()) * tickLength
	for i, bin := range load.Bins {
		left, right := float64(i)*binLength, float64(i+1)*binLength
		arrived.Boxes = append(arrived.Boxes, chart.Box{Left: left, Right: right, Top: float64(bin.Arrivals)})
		answered.Boxes = append(answered.Boxes, chart.Box{Left: left, Right: right, Top: float64(bin.Answered)})
	}
	outage := chart.Box{Right: float64(load.Scenario.Outage) * tickLength, Top: math.Inf(1)}
	p.Add(chart.Boxes{Color: chart.Shade, Boxes: []chart.Box{outage}}, chart.Gridlines(), arrived, answered)
	p.X.Min, p.X.Max = -0.01*float64(ticks)*tickLength, float64(ticks)*tickLength // so that tick 0 is clear of the axis
	p.Y.Min, p.Y.Max = 0.8, float64(load.Scenario.Clients)*1.2
	chart.Log(&p.Y)
	return p
}

// Loads draws each storm's load over time, in ticks.
func Loads(loads []sweep.Load) chart.Figure {
	figure := chart.Figure{Legend: loadLegend(chart.Palette[0]), Columns: 1, PanelHeight: 2.2 * vg.Inch}
	if len(loads) == 1 {
		figure.Legend = loadLegend(styleOf(loads[0].Scenario.Rule))
	}
	for _, load := range loads {
		s, result := load.Scenario, load.Result
		ticks, ending := s.Horizon, fmt.Sprintf("%d of %d served", result.Served, s.Clients)
		if result.LastTick >= 0 {
			ticks, ending = min(s.Horizon, result.LastTick+result.LastTick/20+1), fmt.Sprint("all served by tick ", result.LastTick)
		}
		xLabel := "Time (ticks)"
		if load.BinTicks() > 1 {
			xLabel += fmt.Sprintf("; a bar shows the busiest of %d ticks", load.BinTicks())
		}
		p := loadPanel(load, max(ticks, 5), 1, xLabel, "Requests per tick (log scale)")
		p.Title.Text = fmt.Sprintf("%v\n%s; requests: %d", s, ending, result.Requests)
		figure.Panels = append(figure.Panels, p)
	}
	return figure
}

// loadByRule shows the reference storm under each rule.
func (r results) loadByRule(ctx context.Context) (chart.Exhibit, error) {
	loads := make([]sweep.Load, len(r.Rules))
	rows := [][]string{{"rule", "time_s", "arrived", "answered"}}
	for i, rule := range r.Rules {
		load := &loads[i]
		load.Scenario = r.Reference
		load.Scenario.Rule = rule
		var err error
		if load.Result, err = storm.Trace(ctx, load.Scenario, load.Observe); err != nil {
			return chart.Exhibit{}, err
		}
		for j, bin := range load.Bins {
			rows = append(rows, []string{rule.String(), r.seconds(int64(j) * load.BinTicks()), whole(bin.Arrivals), whole(bin.Answered)})
		}
	}
	return chart.Exhibit{Name: "load", Table: func() [][]string { return rows }, Figure: func() chart.Figure {
		figure := chart.Figure{
			Legend: loadLegend(chart.Palette[0]), Columns: 2, PanelHeight: 1.75 * vg.Inch,
			Caption: r.setting() + fmt.Sprintf("One run for each rule, with seed %d. The vertical scale is logarithmic.", r.Reference.Seed),
		}
		for _, load := range loads {
			p := loadPanel(load, r.Reference.Horizon, r.Seconds(1), "Time (s)", fmt.Sprintf("Requests per %d ms", r.Tick.Milliseconds()))
			p.Title.Text = fmt.Sprintf("%v: done at %g s", load.Scenario.Rule, r.Seconds(load.Result.LastTick))
			if load.Result.LastTick < 0 {
				p.Title.Text = fmt.Sprintf("%v: %d of %d served", load.Scenario.Rule, load.Result.Served, load.Scenario.Clients)
			}
			figure.Panels = append(figure.Panels, p)
		}
		return figure
	}}, nil
}
