package restcheck

import (
	"context"
	"slices"
	"time"

	"github.com/stormproof/stormproof/props/internal/cachesuite"
	"github.com/stormproof/stormproof/props/internal/engine"
)

// Under an unknown capacity, this key is set before all others. An LRU that still has it has evicted none of them.
const canary = "_canary"

var setCanary = step{Op: cachesuite.Set, Key: canary, Value: "alive"}

func (s *session) execute(c cacheCase) (h history, err error) {
	h.RealTime = true
	for _, next := range c.Steps {
		h.Calls = append(h.Calls, &cachesuite.Call{Step: next, OnThread: next.Thread})
	}
	keys := cachesuite.KeysOf(c)
	guarded := false
	if c.Setup.Capacity == 0 {
		keys = append(keys, canary)
		const tries = 5 // Other clients may evict it. But if the server keeps nothing at all, that is no eviction.
		for try := 0; try < tries && !guarded; try++ {
			guarded = s.hasCanary(setCanary)
		}
	}
	if err = engine.Play(new(engine.Clock), h.Calls, s.do); err == nil {
		h.canaryEvicted = guarded && !s.hasCanary()
		h.flawed = s.flawed
		h.Calls = slices.DeleteFunc(h.Calls, func(c *cachesuite.Call) bool { return slices.Contains(s.declined, c) })
	}
	if timedOut(err) { // and so would the deletes
		return h, err
	}
	if last, cleanErr := s.cleanUp(keys); err == nil && cleanErr != nil {
		h.Calls, err = append(h.Calls, last), cleanErr
	}
	return h, err
}

// hasCanary looks for it after some steps. A failure over it is left for the case itself to show.
func (s *session) hasCanary(after ...step) bool {
	look := &cachesuite.Call{Op: cachesuite.Get, Key: canary}
	err := engine.Guard(func() error {
		for _, first := range after {
			s.do(&cachesuite.Call{Step: first})
		}
		s.do(look)
		return nil
	})
	s.flawed = slices.DeleteFunc(s.flawed, func(x exchange) bool { return x.call.Key == canary })
	return err == nil && look.Hit
}

// cleanUp deletes keys, even after Ctrl-C. Any reply will do, and it stops at a call that gets none.
func (s *session) cleanUp(keys []string) (last *cachesuite.Call, err error) {
	if !s.api.remove.exists() {
		return nil, nil
	}
	const timeToCleanUp = time.Second
	ctx, cancel := context.WithCancel(context.WithoutCancel(s.ctx))
	defer cancel()
	defer context.AfterFunc(s.ctx, func() { time.AfterFunc(timeToCleanUp, cancel) })()
	err = engine.Guard(func() error {
		for _, key := range keys {
			last = &cachesuite.Call{Op: cachesuite.Delete, Key: key}
			last.Run(func() {
				_, err := s.roundTrip(ctx, s.requestFor(last.Step))
				engine.Abort(err)
			})
		}
		return nil
	})
	return last, err
}
