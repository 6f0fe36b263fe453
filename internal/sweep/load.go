package sweep

import "github.com/stormproof/stormproof/impl/storm"

const maxBins = 1024

// Load is a storm's traffic over time, in bounded memory. Pass its Observe to [storm.Trace].
type Load struct {
	Scenario storm.Scenario
	Result   storm.Result
	Bins     []Bin
	shift    int
}

// A Bin holds the busiest tick's figures among BinTicks ticks.
type Bin struct{ Arrivals, Answered int64 }

func (b Bin) merge(other Bin) Bin {
	return Bin{max(b.Arrivals, other.Arrivals), max(b.Answered, other.Answered)}
}

// BinTicks is how many ticks share a bin. It doubles whenever the bins run out.
func (l *Load) BinTicks() int64 { return 1 << l.shift }

// Observe records a tick. Ticks must come in order.
func (l *Load) Observe(t storm.Tick) {
	for t.Tick>>l.shift >= maxBins {
		merged := make([]Bin, (len(l.Bins)+1)/2)
		for i, bin := range l.Bins {
			merged[i/2] = merged[i/2].merge(bin)
		}
		l.Bins = merged
		l.shift++
	}
	i := int(t.Tick >> l.shift)
	l.Bins = append(l.Bins, make([]Bin, i+1-len(l.Bins))...)
	l.Bins[i] = l.Bins[i].merge(Bin{t.Arrivals, t.Answered})
}
