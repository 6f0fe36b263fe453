package storm

import "sync"

// crowd simulates a rule with jitter, under which every client has a schedule of its own.
//
// The model takes a tick's arrivals in order of client number, yet they are never sorted. Order
// decides only who is answered and who gets which random number, and the i-th output of splitmix64
// can be computed directly. So each client's rank among the arrivals is all that is needed, and
// counting bits gives that without a branch to mispredict.
type crowd struct {
	calendar
	arrived rankSet
	few     []entry
	ranks   []uint32
	random  uint64 // splitmix64's state before this tick
}

// Sweeps run thousands of small storms, whose garbage would keep the collector busy.
var crowds = sync.Pool{New: func() any { return new(crowd) }}

const golden = 0x9E3779B97F4A7C15

func runCrowd(s *server) error {
	c := crowds.Get().(*crowd)
	defer crowds.Put(c)
	c.reset(&s.Scenario)
	c.random = s.Seed
	for client := range uint32(s.Clients) {
		if err := s.worked(1); err != nil {
			return err
		}
		c.add(&c.slots[0], arrivalsAt(0), entry{client, uint32(s.Base)})
	}
	for len(c.agenda) > 0 {
		if a, entries := c.next(); a.isPage() {
			c.dealOut(entries)
		} else if err := c.runTick(s, a.tick(), entries); err != nil {
			return err
		}
	}
	return nil
}

func (c *crowd) runTick(s *server, tick uint32, entries slot) error {
	arrivals := c.count(entries)
	answered := int(s.serve(int64(tick), int64(arrivals)))
	switch words := int(s.Clients/64 + 1); {
	case answered == arrivals:
		for entries.end != 0 {
			entries = c.release(entries)
		}
	case words > wordsPerClient*arrivals:
		c.few = c.few[:0]
		for ; entries.end != 0; entries = c.release(entries) {
			c.few = append(c.few, c.newest(entries)...)
		}
		c.ranks = resize(c.ranks, int64(arrivals))
		c.arrived.rankFew(c.few, c.ranks, uint32(s.Clients))
		c.retry(s, tick, uint32(answered), c.few, c.ranks)
	default:
		c.arrived.reset(words)
		for rest := entries; rest.end != 0; rest = c.rest(rest) {
			c.arrived.insertClients(c.newest(rest))
		}
		c.arrived.seal()
		var ranks [chunkSize]uint32
		for ; entries.end != 0; entries = c.release(entries) {
			if err := s.worked(chunkSize); err != nil {
				return err
			}
			chunk := c.newest(entries)
			c.arrived.rankClients(chunk, ranks[:])
			c.retry(s, tick, uint32(answered), chunk, ranks[:])
		}
	}
	c.random += uint64(arrivals-answered) * golden
	return s.worked(arrivals)
}

// retry files again those of the entries whose rank is too high to be answered.
func (c *crowd) retry(s *server, tick, answered uint32, entries []entry, ranks []uint32) {
	left := s.Horizon - int64(tick)
	for i, e := range entries {
		if ranks[i] < answered {
			continue
		}
		scale := int64(e.value)
		lo, hi := s.Rule.Window(scale, s.Base)
		drawn := between(lo, hi, c.random+uint64(ranks[i]-answered+1)*golden)
		pause, scale := s.Rule.Settle(drawn, scale, s.Cap)
		e.value = uint32(scale)
		switch due := tick + uint32(pause); {
		case pause >= left:
		case pause < pageTicks:
			c.add(&c.slots[due&c.ringMask], arrivalsAt(due), e)
		default:
			c.addFar(due, e)
		}
	}
}

// between is the number from lo to hi that splitmix64 gives in state z.
func between(lo, hi int64, z uint64) int64 {
	z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
	z = (z ^ z>>27) * 0x94D049BB133111EB
	z ^= z >> 31
	return lo + int64(z>>11%uint64(hi-lo+1))
}
