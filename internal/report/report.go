// Package report turns a sweep into tables and figures.
package report

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/stormproof/stormproof/impl/backoff"
	"github.com/stormproof/stormproof/impl/storm"
	"github.com/stormproof/stormproof/internal/chart"
	"github.com/stormproof/stormproof/internal/sweep"
)

// results is a study that has been run.
type results struct {
	sweep.Study
	cells []sweep.Cell
}

// Sweep runs a study, writes its tables and figures into dir, and prints the best policies to out.
func Sweep(ctx context.Context, study sweep.Study, dir string, out io.Writer) error {
	if err := os.MkdirAll(dir, 0o777); err != nil { // better to fail before the work than after
		return err
	}
	cells, err := study.Run(ctx)
	if err != nil {
		return err
	}
	r := results{study, cells}
	load, err := r.loadByRule(ctx)
	if err != nil {
		return err
	}
	exhibits := []chart.Exhibit{
		{Name: "runs", Table: r.runsTable},
		r.exhibit("summary", cells, nil),
		r.timeMap(), r.requestsMap(), load, r.pareto(),
		r.byRule(), r.against(base), r.against(limit), r.against(clients),
	}
	for i := range exhibits {
		exhibits[i].Name = "backoff-" + exhibits[i].Name
	}
	if err := chart.Write(ctx, dir, exhibits...); err != nil {
		return err
	}
	return r.printFront(out, dir)
}

func (r results) printFront(out io.Writer, dir string) error {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "%d runs; tables and figures are in %s\n", len(r.cells)*r.Seeds, dir)
	fmt.Fprintf(table, "With %d clients, no policy beats these on both time and requests:\n\n", r.Reference.Clients)
	fmt.Fprintln(table, "rule\tbase\tcap\tlast answer\trequests")
	for _, c := range sweep.Front(r.varying(base, limit)) {
		fmt.Fprintf(table, "%v\t%g s\t%g s\t%.1f s\t%.0f\n", c.Rule, r.Seconds(c.Base), r.Seconds(c.Cap), c.Time.Mean, c.Requests.Mean)
	}
	return table.Flush()
}

// A parameter is one of the numbers that a study varies.
type parameter struct {
	name, label string
	inTicks     bool
	of          func(*storm.Scenario) *int64
}

var (
	base    = &parameter{"base", "Base (s)", true, func(s *storm.Scenario) *int64 { return &s.Base }}
	limit   = &parameter{"cap", "Cap (s)", true, func(s *storm.Scenario) *int64 { return &s.Cap }}
	clients = &parameter{"clients", "Clients", false, func(s *storm.Scenario) *int64 { return &s.Clients }}
)

// value is p in the units of its label.
func (r results) value(p *parameter, s storm.Scenario) float64 {
	if p.inTicks {
		return r.Seconds(*p.of(&s))
	}
	return float64(*p.of(&s))
}

// varying returns the cells that differ from the reference only in the rule and the free parameters.
func (r results) varying(free ...*parameter) []sweep.Cell {
	return slices.DeleteFunc(slices.Clone(r.cells), func(c sweep.Cell) bool {
		c.Rule = r.Reference.Rule
		for _, p := range free {
			*p.of(&c.Scenario) = *p.of(&r.Reference)
		}
		return c.Scenario != r.Reference
	})
}

// setting describes the storm for a caption, but for the free parameters.
func (r results) setting(free ...*parameter) string {
	s := r.Reference
	parts := []string{fmt.Sprintf("A %g s outage of a server that answers %g requests a second",
		r.Seconds(s.Outage), float64(s.Work/s.AnswerCost)/r.Seconds(1))}
	for _, p := range []*parameter{clients, base, limit} {
		switch {
		case slices.Contains(free, p):
		case p.inTicks:
			parts = append(parts, fmt.Sprintf("%s %g s", p.name, r.value(p, s)))
		default:
			parts = append(parts, fmt.Sprintf("%g %s", r.value(p, s), p.name))
		}
	}
	return strings.Join(parts, "; ") + ". "
}

func styleOf(rule backoff.Rule) chart.Style {
	return chart.Palette[slices.Index(backoff.Rules(), rule)]
}
