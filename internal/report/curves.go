package report

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/stormproof/stormproof/internal/chart"
	"github.com/stormproof/stormproof/internal/sweep"
)

const (
	timeLabel     = "Time to the last answer (s)"
	requestsLabel = "Requests (log scale)"
)

func (r results) legend() []chart.Key {
	var keys []chart.Key
	for _, rule := range r.Rules {
		keys = append(keys, chart.Key{Label: rule.String(), Mark: chart.Series{Style: styleOf(rule)}})
	}
	return keys
}

// timePanel plots time to the last answer against x. A cell with an unfinished run has no time, and
// goes in a band above the horizon, where each rule has a row.
func (r results) timePanel(cells []sweep.Cell, xLabel string, x func(sweep.Cell) float64, joined bool) *plot.Plot {
	outage, horizon := r.Seconds(r.Reference.Outage), r.Seconds(r.Reference.Horizon)
	rowHeight := (horizon - outage) / 20
	top := horizon + rowHeight*float64(len(r.Rules)+1)

	p := chart.Panel("", xLabel, timeLabel)
	p.Add(chart.Gridlines(), chart.Boxes{Color: chart.Shade, Boxes: []chart.Box{
		{Left: math.Inf(-1), Right: math.Inf(1), Bottom: horizon, Top: top},
	}})
	var series []chart.Series
	for row, rule := range r.Rules {
		finished, unfinished := chart.Series{Style: styleOf(rule), Joined: joined}, chart.Series{Style: styleOf(rule)}
		for _, c := range cells {
			if c.Rule != rule {
				continue
			}
			point := chart.Point{X: x(c), Y: c.Time.Mean, Low: c.Time.Low, High: c.Time.High}
			if c.Unfinished > 0 {
				point.Y = math.NaN()
				above := chart.Exact(point.X, top-rowHeight*float64(row+1))
				above.Hollow = true
				unfinished.Points = append(unfinished.Points, above)
				if joined && c.Unfinished < len(c.Runs) {
					p.Add(chart.Label{X: above.X, Y: above.Y, Text: fmt.Sprintf("%d/%d", c.Unfinished, len(c.Runs)), Color: color.Black, Side: chart.Left})
				}
			}
			finished.Points = append(finished.Points, point)
		}
		series = append(series, finished, unfinished)
	}
	chart.AddSeries(p, series...)
	p.Y.Min, p.Y.Max = outage-rowHeight, top
	p.Y.Tick.Marker = plot.ConstantTicks(append(p.Y.Tick.Marker.Ticks(outage, horizon), plot.Tick{Value: (horizon + top) / 2, Label: "not\ndone"}))
	return p
}

func (r results) requestsPanel(cells []sweep.Cell, xLabel string, x func(sweep.Cell) float64) *plot.Plot {
	p := chart.Panel("", xLabel, requestsLabel)
	p.Add(chart.Gridlines())
	var all []chart.Series
	for _, rule := range r.Rules {
		series := chart.Series{Style: styleOf(rule), Joined: true}
		for _, c := range cells {
			if c.Rule == rule {
				series.Points = append(series.Points, chart.Point{
					X: x(c), Y: c.Requests.Mean, Low: c.Requests.Low, High: c.Requests.High, Hollow: c.Unfinished > 0,
				})
			}
		}
		all = append(all, series)
	}
	chart.AddSeries(p, all...)
	chart.Log(&p.Y)
	return p
}

// curves draws time and requests side by side, over an axis that scale completes.
func (r results) curves(name, xLabel string, x func(sweep.Cell) float64, scale func(*plot.Axis), free ...*parameter) chart.Exhibit {
	cells := r.varying(free...)
	return r.exhibit("by-"+name, cells, func() chart.Figure {
		panels := []*plot.Plot{r.timePanel(cells, xLabel, x, true), r.requestsPanel(cells, xLabel, x)}
		for _, p := range panels {
			scale(&p.X)
		}
		return chart.Figure{
			Legend: r.legend(), Panels: panels, Columns: 2, PanelHeight: 2.7 * vg.Inch,
			Caption: r.setting(free...) + fmt.Sprintf("Means of %d seeds with 95%% confidence bands, most of them thinner than the line. "+
				"Hollow: clients were still waiting at %g s in every run, or in as many as marked; requests are counted until then.",
				r.Seeds, r.Seconds(r.Reference.Horizon)),
		}
	})
}

func (r results) against(p *parameter) chart.Exhibit {
	x := func(c sweep.Cell) float64 { return r.value(p, c.Scenario) }
	var values []float64
	for _, c := range r.varying(p) {
		values = append(values, x(c))
	}
	slices.Sort(values)
	return r.curves(p.name, p.label+", log scale", x, func(axis *plot.Axis) {
		chart.Log(axis)
		axis.Tick.Marker = chart.Ticks(slices.Compact(slices.Clone(values))...)
	}, p)
}

func (r results) byRule() chart.Exhibit {
	var names []string
	for _, rule := range r.Rules {
		names = append(names, rule.String())
	}
	x := func(c sweep.Cell) float64 { return float64(slices.Index(r.Rules, c.Rule)) }
	return r.curves("rule", "Rule", x, func(axis *plot.Axis) {
		chart.Categories(axis, names...)
		axis.Tick.Label.Font.Size = 6
	})
}
