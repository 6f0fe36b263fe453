package crawltest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/stormproof/stormproof/props/internal/engine"
)

const (
	// A crawl that has had no fetch in flight for this long, in fake time, will never return.
	idleLimit = 30 * time.Second
	// After fake time has stalled, a slow fetch lasts until another starts, or this long.
	slowInRealTime = 300 * time.Millisecond
)

// An event is the start or the end of a fetch.
type event struct {
	url    string
	starts bool
	ok     bool // of an end: it gave the page's links
	at     time.Duration
}

type history struct {
	clock      engine.Clock
	events     []event
	returned   bool
	returnedAt time.Duration
	urls       []string
	err        error
	leaked     bool
}

// NoteLeak implements [engine.Leaker].
func (h *history) NoteLeak() { h.leaked = true }

// A site serves a graph's links, and logs each fetch.
type site struct {
	graph
	clock         engine.Clock
	start         time.Time
	cancel        func() // not called when the case ends: that would free goroutines that have leaked
	testsParallel bool
	budget        int // of fetches: a crawler that goes round in circles must still end

	mu       sync.Mutex
	events   []event
	inFlight int
	started  chan struct{} // closed by the next fetch
}

func (s *site) log(e event) (exhausted bool, next <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e.at = time.Since(s.start)
	s.events = append(s.events, e)
	if s.inFlight--; e.starts {
		s.inFlight += 2
		close(s.started)
		s.started = make(chan struct{})
	}
	return len(s.events) > 2*s.budget, s.started
}

// fetch ignores its context once it has begun, as a real one may.
func (s *site) fetch(ctx context.Context, url string) (links []string, err error) {
	exhausted, next := s.log(event{url: url, starts: true})
	defer func() { s.log(event{url: url, ok: err == nil}) }()
	if ctx.Err() != nil || exhausted {
		return nil, errors.Join(ctx.Err(), errors.New("the site is closed"))
	}
	switch latency := s.latency[url]; {
	case s.clock == engine.Fake:
		time.Sleep(latency)
	case latency == slow*time.Second && s.testsParallel:
		select {
		case <-next:
		case <-time.After(slowInRealTime):
		}
	case latency > 0:
		time.Sleep(100 * time.Microsecond)
	}
	if s.failing[url] {
		return nil, errors.New("500 Internal Server Error")
	}
	return slices.Clone(s.links[url]), nil
}

func (s *site) idle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.inFlight == 0 && (len(s.events) == 0 || time.Since(s.start)-s.events[len(s.events)-1].at >= idleLimit)
}

func (s setup) cancelAt() time.Duration { return time.Duration(s.CancelAt)*time.Second - time.Second/2 }

func (s setup) testsParallel(clock engine.Clock) bool {
	return s.Workers > 1 && s.CancelAt == 0 && clock != engine.Real
}

func execute(crawl Crawler, c crawlCase, h *history, clock engine.Clock) error {
	s := &site{graph: graphOf(c), clock: clock, testsParallel: c.Setup.testsParallel(clock), start: time.Now(), budget: 3*len(c.Steps) + 10, started: make(chan struct{})}
	var ctx context.Context
	ctx, s.cancel = context.WithCancel(context.Background())
	if c.Setup.CancelAt > 0 && clock == engine.Fake {
		time.AfterFunc(c.Setup.cancelAt(), s.cancel)
	}
	done := make(chan error, 1)
	var result history
	go func() {
		done <- engine.Guard(func() error {
			result.urls, result.err = crawl(ctx, urlOf(0), int(c.Setup.Workers), s.fetch)
			result.returned, result.returnedAt = true, time.Since(s.start)
			return nil
		})
	}()

	var crash error
	for waiting := true; waiting; {
		select {
		case crash = <-done:
			*h, waiting = result, false
		case <-time.After(idleLimit):
			waiting = clock != engine.Fake || !s.idle()
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	h.clock, h.events = clock, slices.Clone(s.events)
	return crash
}
