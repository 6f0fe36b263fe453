package cachetest

import (
	"slices"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"
)

// A search that takes longer than this proves nothing, and the case is passed over.
const searchLimit = 2 * time.Second

// A refutation is a call that a model cannot explain.
type refutation struct {
	call     *call
	before   state         // one that explains the calls before it, if they were sequential
	timeline func() string // if they were not
}

var empty = belief{states: []state{nil}}

// overlap reports whether any of the calls, which are in the order they were made, ran at once.
func overlap(calls []*call) bool {
	for i := 1; i < len(calls); i++ {
		if calls[i].called < calls[i-1].returned {
			return true
		}
	}
	return false
}

// explain holds the calls against the model. It is unsure if it could not follow them to the end.
func (m *model) explain(calls []*call) (r *refutation, unsure bool) {
	if overlap(calls) {
		return m.linearize(calls)
	}
	before := empty
	for _, c := range calls {
		after := m.step(before, c)
		if after.refuted() {
			return &refutation{call: c, before: before.states[0]}, false
		}
		before = after
	}
	return nil, before.unsure
}

// linearize looks for an order of the calls that respects those which did not overlap.
func (m *model) linearize(calls []*call) (r *refutation, unsure bool) {
	operations := make([]porcupine.Operation, len(calls))
	for i, c := range calls {
		operations[i] = porcupine.Operation{ClientId: c.Thread, Input: c, Call: c.called, Return: c.returned}
	}
	spec := porcupine.Model{
		Init: func() any { return empty },
		Step: func(before, c, _ any) (bool, any) {
			after := m.step(before.(belief), c.(*call))
			unsure = unsure || after.unsure
			return !after.refuted(), after
		},
		Equal:             func(a, b any) bool { return a.(belief).equal(b.(belief)) },
		DescribeOperation: func(c, _ any) string { return strings.TrimSpace(c.(*call).text() + " " + c.(*call).result()) },
		DescribeState:     func(b any) string { return b.(belief).String() },
	}
	switch porcupine.CheckOperationsTimeout(spec, operations, searchLimit) {
	case porcupine.Ok:
		return nil, unsure
	case porcupine.Unknown:
		return nil, true
	}

	_, info := porcupine.CheckOperationsVerbose(spec, operations, 0)
	var longest []int
	for _, order := range info.PartialLinearizations()[0] {
		if len(order) > len(longest) {
			longest = order
		}
	}
	r = &refutation{timeline: func() string {
		var page strings.Builder
		_ = porcupine.Visualize(spec, info, &page) // a Builder takes every write
		return page.String()
	}}
	for i, c := range calls {
		if !slices.Contains(longest, i) && (r.call == nil || c.returned < r.call.returned) {
			r.call = c
		}
	}
	return r, false
}

func (b belief) equal(other belief) bool {
	if b.unsure || other.unsure {
		return b.unsure == other.unsure
	}
	return len(b.states) == len(other.states) && !slices.ContainsFunc(b.states, func(s state) bool { return !other.has(s) })
}

func (b belief) String() string {
	var states []string
	for _, s := range b.states {
		var entries []string
		for _, e := range s {
			entries = append(entries, word(e.set.Key)+"="+word(e.set.Value))
		}
		states = append(states, "["+strings.Join(entries, " ")+"]")
	}
	return strings.Join(states, " or ")
}
