package report

import (
	"strconv"

	"github.com/stormproof/stormproof/internal/chart"
	"github.com/stormproof/stormproof/internal/sweep"
)

func whole(n int64) string { return strconv.FormatInt(n, 10) }

func (r results) seconds(ticks int64) string {
	return strconv.FormatFloat(r.Seconds(ticks), 'f', -1, 64)
}

func (r results) keyColumns(c sweep.Cell, rest ...string) []string {
	return append([]string{c.Rule.String(), whole(c.Clients), r.seconds(c.Base), r.seconds(c.Cap)}, rest...)
}

// runsTable has a row for each run. One that did not finish has no time.
func (r results) runsTable() [][]string {
	rows := [][]string{{"rule", "clients", "base_s", "cap_s", "seed", "finished", "time_s", "served", "requests"}}
	for _, c := range r.cells {
		for i, run := range c.Runs {
			time := ""
			if run.LastTick >= 0 {
				time = r.seconds(run.LastTick)
			}
			rows = append(rows, r.keyColumns(c,
				strconv.FormatUint(c.Seed+uint64(i), 10), strconv.FormatBool(time != ""), time, whole(run.Served), whole(run.Requests)))
		}
	}
	return rows
}

// exhibit pairs a figure with a row for each of the cells that it shows.
func (r results) exhibit(name string, cells []sweep.Cell, figure func() chart.Figure) chart.Exhibit {
	columns := func(e sweep.Estimate) []string {
		format := func(x float64) string { return strconv.FormatFloat(x, 'f', 2, 64) }
		return []string{format(e.Mean), format(e.Low), format(e.High)}
	}
	return chart.Exhibit{Name: name, Figure: figure, Table: func() [][]string {
		rows := [][]string{{
			"rule", "clients", "base_s", "cap_s", "runs", "unfinished",
			"time_s", "time_s_low", "time_s_high", "requests", "requests_low", "requests_high",
		}}
		for _, c := range cells {
			time := make([]string, 3)
			if c.Unfinished == 0 {
				time = columns(c.Time)
			}
			row := r.keyColumns(c, strconv.Itoa(len(c.Runs)), strconv.Itoa(c.Unfinished))
			rows = append(rows, append(append(row, time...), columns(c.Requests)...))
		}
		return rows
	}}
}
