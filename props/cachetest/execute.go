package cachetest

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/stormproof/stormproof/props/internal/engine"
)

// A call is a step as it was carried out: without a TTL if the subject has none, and with its result.
type call struct {
	step
	got      string // of a get
	hit      bool
	count    int           // of a len
	from, to time.Duration // on the subject's clock
	// The order of calls and returns. Fake time stands still, so it cannot tell.
	called, returned int64
	engine.Phase
}

type history struct {
	calls    []*call // in the order they were made or, after a crash, of the steps
	closing  bool
	realTime bool
}

// A session is one case under way.
type session struct {
	Cache
	expirer Expirer
	counter Counter
	clock   engine.Clock
	start   time.Time
	order   atomic.Int64
}

func (p profile) execute(subject Cache, c cacheCase, h *history, clock engine.Clock) error {
	h.realTime = clock != engine.Fake
	expirer, expirerErr := engine.Optional[Expirer](subject)
	counter, counterErr := engine.Optional[Counter](subject)
	closeSubject, closeErr := engine.Closer(subject)
	if err := cmp.Or(expirerErr, counterErr, closeErr); err != nil {
		return err
	}

	calls, threads := make([]call, len(c.Steps)), 1
	for i, s := range c.Steps {
		if s.Op == setTTL && expirer == nil {
			s.Op, s.Duration = set, 0
		}
		idle := s.Op == sleep && h.realTime && expirer == nil && p.fixedTTL == 0
		if calls[i].step = s; !idle && (s.Op != length || counter != nil) {
			h.calls = append(h.calls, &calls[i])
		}
		threads = max(threads, s.Thread)
	}
	s := session{Cache: subject, expirer: expirer, counter: counter, clock: clock, start: time.Now()}
	if err := engine.Together(threads, func(crew *engine.Crew, i int) { s.play(h.calls, crew, i+1) }); err != nil {
		return err
	}
	slices.SortFunc(h.calls, func(a, b *call) int { return cmp.Compare(a.called, b.called) })
	h.closing = true
	closeSubject()
	h.closing = false
	return nil
}

// play makes one thread's calls. The first thread also makes those that run alone.
func (s *session) play(calls []*call, crew *engine.Crew, thread int) {
	inBurst := false
	for _, c := range calls {
		if c.threaded() && !inBurst {
			crew.Start()
		} else if !c.threaded() && inBurst {
			crew.Meet()
		}
		if inBurst = c.threaded(); max(c.Thread, 1) == thread {
			c.Run(func() { s.do(c) })
		}
	}
}

func (s *session) do(c *call) {
	c.from = time.Since(s.start)
	c.called = s.order.Add(1)
	switch c.Op {
	case get:
		c.got, c.hit = s.Get(c.Key)
	case set:
		s.Set(c.Key, c.Value)
	case setTTL:
		s.expirer.SetWithTTL(c.Key, c.Value, c.Duration)
	case del:
		s.Delete(c.Key)
	case length:
		c.count = s.counter.Len()
	case sleep:
		s.clock.Sleep(c.Duration) // and no waiting for a janitor that woke too: the next call races it
	}
	c.returned = s.order.Add(1)
	c.to = time.Since(s.start)
}
