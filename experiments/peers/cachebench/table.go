package main

import (
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"
)

// lead is how many times faster than the fastest of the chosen peers ours is, which comes first.
func (c cell) lead(chosen func(result) bool) float64 {
	fastest := math.Inf(1)
	for _, r := range c.results[1:] {
		if chosen(r) {
			fastest = min(fastest, r.nanoseconds)
		}
	}
	return fastest / c.results[0].nanoseconds
}

func anyPeer(result) bool { return true }

func meanLead(cells []*cell, chosen func(result) bool) float64 {
	var logs float64
	for _, c := range cells {
		logs += math.Log(c.lead(chosen))
	}
	return math.Exp(logs / float64(len(cells)))
}

func printTable(out io.Writer, cells []*cell) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	row := func(first string, each func(result) string, results []result, last string) {
		columns := []string{first}
		for _, r := range results {
			columns = append(columns, each(r))
		}
		fmt.Fprintln(table, strings.Join(append(columns, last, ""), "\t"))
	}
	row("ns/op", func(r result) string { return r.library }, cells[0].results, "lead")
	behind := 0
	for _, c := range cells {
		row(c.String(), func(r result) string { return fmt.Sprintf("%.1f", r.nanoseconds) }, c.results, fmt.Sprintf("%.2fx", c.lead(anyPeer)))
		if c.lead(anyPeer) < 1 {
			behind++
		}
	}
	row("geometric mean of our lead", func(of result) string {
		if of.library == cells[0].results[0].library {
			return ""
		}
		return fmt.Sprintf("%.2fx", meanLead(cells, func(r result) bool { return r.library == of.library }))
	}, cells[0].results, fmt.Sprintf("%.2fx", meanLead(cells, anyPeer)))
	fmt.Fprintf(table, "\nOver the faster exact peer of each cell: %.2fx. Behind some peer in %d of %d cells.\n",
		meanLead(cells, func(r result) bool { return r.exact }), behind, len(cells))
	return table.Flush()
}
