package oracle

import (
	"fmt"
	"slices"
	"strings"
)

// The reasons for which one transaction must come before another, from the most to the least direct.
type reason int

const (
	overwritten   reason = iota // the second wrote the next version
	readFrom                    // the second read the first's version
	lostTo                      // as readBefore, and the first went on to write that key
	readBefore                  // the first read a version that the second replaced
	scannedAfter                // the second's scan lacked a key that the first deleted
	scannedBefore               // the first's scan lacked a key that the second added
)

var reasonTexts = []string{
	"%[2]s overwrote %[1]s's %[3]s", "%[2]s read %[1]s's %[3]s", "%[1]s read %[3]s before %[2]s wrote it", "%[1]s read %[3]s before %[2]s wrote it",
	"%[2]s scanned after %[1]s deleted %[3]s", "%[1]s scanned before %[2]s wrote %[3]s",
}

type edge struct {
	from, to *Transaction
	reason   reason
	key      string
}

// edges is Adya's serialization graph, with the most direct reason for each pair.
func (e explanation) edges(reads []read) (edges []edge) {
	add := func(from, to *Transaction, why reason, key string) {
		i := slices.IndexFunc(edges, func(old edge) bool { return old.from == from && old.to == to })
		switch {
		case from == nil || from == to:
		case i < 0:
			edges = append(edges, edge{from, to, why, key})
		case why < edges[i].reason:
			edges[i] = edge{from, to, why, key}
		}
	}
	for _, t := range e.order {
		for _, a := range t.Accesses {
			if next := e.after(t, a.Key); a.Write && next != nil {
				add(t, next[0], overwritten, a.Key)
			}
		}
	}
	for i, r := range reads {
		seen, missed := readFrom, readBefore
		readAgain := slices.ContainsFunc(reads[i+1:], func(later read) bool { return later.reader == r.reader && later.Key == r.Key && later.saw != r.saw })
		if r.unreturned() {
			seen, missed = scannedAfter, scannedBefore
		} else if r.reader.installs(r.Key) != nil && !readAgain {
			missed = lostTo
		}
		add(r.writer, r.reader, seen, r.Key)
		if next := e.after(r.writer, r.Key); next != nil {
			add(r.reader, next[0], missed, r.Key)
		}
	}
	return edges
}

// cycles names each simple cycle of the graph.
func (e explanation) cycles(reads []read) (found []Finding) {
	edges := e.edges(reads)
	var walk func(path []edge)
	walk = func(path []edge) {
		at := path[len(path)-1].to
		if at == path[0].from {
			found = append(found, nameCycle(path))
			return
		}
		for _, next := range edges {
			if next.from == at && !slices.ContainsFunc(path, func(taken edge) bool { return taken.to == next.to }) {
				walk(append(slices.Clip(path), next))
			}
		}
	}
	for _, first := range edges {
		walk([]edge{first})
	}
	slices.SortStableFunc(found, func(a, b Finding) int { return len(a.Why) - len(b.Why) })
	return found
}

func nameCycle(cycle []edge) Finding {
	count := map[reason]int{}
	var steps []string
	for _, e := range cycle {
		count[e.reason]++
		steps = append(steps, fmt.Sprintf(reasonTexts[e.reason], e.from.Name, e.to.Name, e.key))
	}
	f := Finding{Why: strings.Join(steps, ", and ")}
	switch anti, scans := count[lostTo]+count[readBefore]+count[scannedBefore], count[scannedAfter]+count[scannedBefore]; {
	case scans > 0 && anti > 1:
		f.Anomaly = RangeSkew
	case scans > 0:
		f.Anomaly = Phantom
	case anti > 1:
		f.Anomaly = WriteSkew
	case count[lostTo] == 1:
		f.Anomaly = LostUpdate
	case anti == 1:
		f.Anomaly = ReadSkew
	default:
		f.Anomaly = CircularFlow
	}
	return f
}
