package chart

import (
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Key is an entry in a legend.
type Key struct {
	Label     string
	Mark      plot.Thumbnailer
	StartsRow bool
}

// A key's layout, in points.
const (
	markWidth  = 14
	markHeight = 7
	markGap    = 3  // between a mark and its label
	keySpacing = 11 // between a label and the next mark
)

func legendWidth(keys []Key) vg.Length {
	total := vg.Length(-keySpacing)
	for _, key := range keys {
		total += markWidth + markGap + textStyle(labelSize, nil).Width(key.Label) + keySpacing
	}
	return total
}

// legendRows breaks the legend where it would be wider than the page.
func (f Figure) legendRows() (rows [][]Key) {
	for _, key := range f.Legend {
		if last := len(rows) - 1; last >= 0 && !key.StartsRow && legendWidth(append(rows[last], key)) <= f.unscaledWidth()-2*margin {
			rows[last] = append(rows[last], key)
		} else {
			rows = append(rows, []Key{key})
		}
	}
	return rows
}

func (f Figure) drawLegend(c draw.Canvas) {
	style := textStyle(labelSize, color.Black)
	style.YAlign = draw.YCenter
	for row, keys := range f.legendRows() {
		at := vg.Point{X: (c.Max.X - legendWidth(keys)) / 2, Y: c.Max.Y - margin - markHeight/2 - vg.Length(row*lineHeight)}
		for _, key := range keys {
			key.Mark.Thumbnail(&draw.Canvas{Canvas: c.Canvas,
				Min: vg.Point{X: at.X, Y: at.Y - markHeight/2}, Max: vg.Point{X: at.X + markWidth, Y: at.Y + markHeight/2}})
			at.X += markWidth + markGap
			c.FillText(style, vg.Point{X: at.X, Y: at.Y + 1}, key.Label)
			at.X += style.Width(key.Label) + keySpacing
		}
	}
}
