package buckettest

import (
	"sync"
	"time"

	"github.com/stormproof/stormproof/oracle"
	"github.com/stormproof/stormproof/props/internal/engine"
)

// A Take may not return, so it cannot share a thread with the calls after it. In a case with takes, each run of
// threaded steps therefore becomes a group: its calls start together on a goroutine each, and then all settle.
const group op = "group"

func groupRaces(actions []*action) (grouped []*action) {
	for len(actions) > 0 {
		n := 0
		for n < len(actions) && actions[n].threaded() {
			n++
		}
		if n > 1 {
			grouped = append(grouped, &action{Op: group, parts: actions[:n]})
		} else {
			n, actions[0].Thread, actions[0].OnThread = 1, 0, 0
			grouped = append(grouped, actions[0])
		}
		actions = actions[n:]
	}
	return grouped
}

// race makes the calls of a group. Each is recorded as if it had lasted as long as all of them.
func (s *session) race(a *action) {
	barrier := engine.NewBarrier(len(a.parts))
	for _, part := range a.parts {
		if part.waits() {
			go s.prepareTake(a, part.step)(barrier.Release)
		}
	}
	var others sync.WaitGroup
	calls := make([]*oracle.BucketCall, len(a.parts))
	for i, part := range a.parts {
		if part.Op == cancel {
			s.ledger.endContext(a, part.Waiter, s.now())
		}
		if part.waits() {
			continue
		}
		others.Go(func() {
			barrier.Release()
			_ = s.guard(func() error { // The session keeps a crash.
				if part.Op == cancel {
					s.cancel(part.Waiter)
				} else {
					calls[i] = s.call(part.step)
				}
				return nil
			})
		})
	}
	others.Wait()
	a.recordOverlapping(calls, a.from, s.now())
	s.letJoin()
	s.settle(a)
	// Takes that started together and still wait are known to have overlapped each other.
	waiting := 0
	for _, part := range a.parts {
		if part.waits() && s.ledger.open[part.Waiter] != nil {
			waiting++
		}
	}
	a.overlaps = max(0, waiting-1)
}

// recordOverlapping records the calls that are not nil, all of which began before any returned.
func (a *action) recordOverlapping(calls []*oracle.BucketCall, from, to time.Duration) {
	for _, call := range calls {
		if call != nil {
			a.record(oracle.BucketCalled, from, call)
		}
	}
	for _, call := range calls {
		if call != nil {
			a.record(oracle.BucketReturned, to, call)
		}
	}
}
