package report

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/stormproof/stormproof/internal/chart"
	"github.com/stormproof/stormproof/internal/sweep"
)

func (r results) timeMap() chart.Exhibit {
	return r.heatMap("time", "Mean time to the last answer, in seconds", " s", "in how many (x for all)",
		func(c sweep.Cell) float64 { return c.Time.Mean },
		func(c sweep.Cell) string {
			if c.Unfinished == len(c.Runs) {
				return "x" // gonum garbles all but ASCII in a PDF
			}
			return fmt.Sprintf("%d/%d", c.Unfinished, len(c.Runs))
		})
}

func (r results) requestsMap() chart.Exhibit {
	return r.heatMap("requests", "Mean number of requests", "", "the requests until then",
		func(c sweep.Cell) float64 { return c.Requests.Mean },
		func(c sweep.Cell) string { return chart.Number(c.Requests.Mean) })
}

// heatMap draws value over base and cap, a panel for each rule, on one scale of colours.
// A cell with an unfinished run is grey, and shows instead what greyText says and greyMeans explains.
func (r results) heatMap(name, title, unit, greyMeans string, value func(sweep.Cell) float64, greyText func(sweep.Cell) string) chart.Exhibit {
	cells := r.varying(base, limit)
	heat := chart.Heat{Min: math.Inf(1)}
	for _, c := range cells {
		if c.Unfinished == 0 {
			heat.Min, heat.Max = min(heat.Min, value(c)), max(heat.Max, value(c))
		}
	}
	names := func(ticks []int64) (names []string) {
		for _, t := range ticks {
			names = append(names, r.seconds(t))
		}
		return names
	}
	return r.exhibit(name+"-map", cells, func() chart.Figure {
		figure := chart.Figure{
			Legend:  append(heat.Legend(unit), chart.Key{Label: "not done", Mark: chart.Boxes{Color: chart.Shade}}),
			Columns: 3, PanelHeight: 2.1 * vg.Inch,
			Caption: fmt.Sprintf("%s, over %d seeds. %sGrey: clients were still waiting at %g s in at least one run, and the cell shows %s. "+
				"Blank: the base exceeds the cap.", title, r.Seeds, r.setting(base, limit), r.Seconds(r.Reference.Horizon), greyMeans),
		}
		for _, rule := range r.Rules {
			p := chart.Panel(rule.String(), base.label, limit.label)
			chart.Categories(&p.X, names(r.Bases)...)
			chart.Categories(&p.Y, names(r.Caps)...)
			for _, c := range cells {
				switch column, row := slices.Index(r.Bases, c.Base), slices.Index(r.Caps, c.Cap); {
				case c.Rule != rule:
				case c.Unfinished > 0:
					p.Add(chart.Cell(column, row, greyText(c), chart.Shade, color.Gray{Y: 110})...)
				default:
					p.Add(heat.Cell(column, row, value(c))...)
				}
			}
			figure.Panels = append(figure.Panels, p)
		}
		return figure
	})
}
