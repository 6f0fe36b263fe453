package coverage

import "testing"

func TestAnOrdinaryBuildHasNoCounters(t *testing.T) {
	if n := len(counters()); n > 0 {
		t.Errorf("%d bytes would be taken for counters, and cleared", n)
	}
}

func TestWhatTheFuzzerSees(t *testing.T) {
	const easy, hard, judge = 3, 700, 1029 // in different blocks
	f := &Filter{counts: make([]byte, judge+1)}
	try := func(costly bool, branches ...int) [3]byte {
		f.Record(func() {
			for _, i := range branches {
				f.counts[i] += 5
			}
		})
		f.counts[judge], f.took = 1, 0 // so that no run is slow, on any machine
		f.Show(costly)
		return [3]byte{f.counts[easy], f.counts[hard], f.counts[judge]}
	}
	f.Learn(func() { f.Record(func() { f.counts[easy]++ }) })
	for range 2 * firstInputs {
		try(false)
	}
	for i, c := range []struct {
		costly bool
		want   [3]byte
	}{
		{true, [3]byte{0, 1, 0}},
		{false, [3]byte{1, 1, 0}},
	} {
		if got := try(c.costly, easy, hard); got != c.want {
			t.Errorf("input %d shows %v; want %v", i, got, c.want)
		}
	}
}
