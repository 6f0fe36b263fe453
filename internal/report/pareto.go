package report

import (
	"fmt"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/stormproof/stormproof/internal/chart"
	"github.com/stormproof/stormproof/internal/sweep"
)

func meanRequests(c sweep.Cell) float64 { return c.Requests.Mean }

// pareto sets time against requests for every policy, and beside that for the best ones alone.
func (r results) pareto() chart.Exhibit {
	cells := r.varying(base, limit)
	front := sweep.Front(cells)
	line := chart.Series{Style: chart.Palette[0], Joined: true, Unmarked: true}
	for _, c := range front {
		line.Points = append(line.Points, chart.Exact(c.Requests.Mean, c.Time.Mean))
	}
	return r.exhibit("pareto", cells, func() chart.Figure {
		all := r.timePanel(cells, requestsLabel, meanRequests, false)
		all.Title.Text = "All policies"
		all.Add(line)
		chart.Log(&all.X)
		return chart.Figure{
			Legend: append(r.legend(), chart.Key{Label: "Pareto front", Mark: line}),
			Panels: []*plot.Plot{all, r.frontPanel(front, line)}, Columns: 2, PanelHeight: 3.3 * vg.Inch,
			Caption: r.setting(base, limit) + fmt.Sprintf("Each point is one base and cap: the mean of %d seeds, with a 95%% confidence "+
				"interval for time. Hollow: clients were still waiting at %g s in at least one run.", r.Seeds, r.Seconds(r.Reference.Horizon)),
		}
	})
}

// frontPanel labels the points above and below the line in turn, where nothing else can be.
func (r results) frontPanel(front []sweep.Cell, line chart.Series) *plot.Plot {
	p := chart.Panel("The front, with base / cap in seconds", "Requests", timeLabel)
	p.Add(chart.Gridlines(), line)
	for i, c := range front {
		point := chart.Point{X: c.Requests.Mean, Y: c.Time.Mean, Low: c.Time.Low, High: c.Time.High}
		p.Add(chart.Series{Style: styleOf(c.Rule), Points: []chart.Point{point}}, chart.Label{
			X: point.X, Y: point.Y, Color: styleOf(c.Rule).Color, Side: []chart.Side{chart.AboveRight, chart.BelowLeft}[i%2],
			Text: fmt.Sprintf("%g / %g", r.Seconds(c.Base), r.Seconds(c.Cap)),
		})
	}
	chart.Pad(&p.X, 0.12)
	chart.Pad(&p.Y, 0.08)
	return p
}
