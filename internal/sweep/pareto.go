package sweep

import (
	"cmp"
	"slices"
)

// Front returns the cells that always finish and that no other beats on both mean time and mean
// requests, from the fewest requests to the least time.
func Front(cells []Cell) []Cell {
	finished := slices.DeleteFunc(slices.Clone(cells), func(c Cell) bool { return c.Unfinished > 0 })
	slices.SortStableFunc(finished, func(a, b Cell) int {
		return cmp.Or(cmp.Compare(a.Requests.Mean, b.Requests.Mean), cmp.Compare(a.Time.Mean, b.Time.Mean))
	})
	var front []Cell
	for _, c := range finished {
		if len(front) == 0 || c.Time.Mean < front[len(front)-1].Time.Mean {
			front = append(front, c)
		}
	}
	return front
}
