package sweep

import (
	"math"
	"slices"
	"testing"

	"github.com/stormproof/stormproof/impl/storm"
)

func TestEstimate(t *testing.T) {
	// Student's t with 4 degrees of freedom is 2.776 at 97.5%, and the standard error is 0.7071.
	got := estimate([]float64{1, 2, 3, 4, 5})
	if got.Mean != 3 || math.Abs(got.High-4.963) > 1e-3 || math.Abs(got.Low-1.037) > 1e-3 {
		t.Errorf("got %+v", got)
	}
}

func TestFront(t *testing.T) {
	cell := func(requests, time float64, unfinished int) Cell {
		return Cell{Requests: Estimate{Mean: requests}, Time: Estimate{Mean: time}, Unfinished: unfinished}
	}
	var got [][2]float64
	for _, c := range Front([]Cell{cell(30, 1, 0), cell(1, 0, 1), cell(10, 6, 0), cell(10, 5, 0), cell(20, 5, 0), cell(25, 2, 0)}) {
		got = append(got, [2]float64{c.Requests.Mean, c.Time.Mean})
	}
	if want := [][2]float64{{10, 5}, {25, 2}, {30, 1}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLoadKeepsPeaksInBoundedMemory(t *testing.T) {
	var load Load
	for _, tick := range []storm.Tick{{Tick: 0, Arrivals: 5}, {Tick: 1, Arrivals: 9, Answered: 1}, {Tick: 5, Arrivals: 3, Answered: 2}, {Tick: 999_999_999, Arrivals: 7}} {
		load.Observe(tick)
	}
	last := len(load.Bins) - 1
	if last >= maxBins || int64(last) != 999_999_999/load.BinTicks() || load.Bins[0] != (Bin{9, 2}) || load.Bins[last] != (Bin{7, 0}) {
		t.Errorf("%d bins of %d ticks, from %v to %v", last+1, load.BinTicks(), load.Bins[0], load.Bins[last])
	}
}
