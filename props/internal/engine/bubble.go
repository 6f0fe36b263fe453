package engine

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// A leaker is a history that wants to know if the subject left goroutines blocked.
type leaker interface{ NoteLeak() }

// kept holds the subjects that left goroutines in their bubble, or that have a finalizer and no Close.
// Were one collected, its finalizer might touch a channel or timer of the dead bubble, which is fatal.
var kept sync.Map

// A host is the test in which bubbles run.
//
// When a bubble's function returns, package testing reports that to the test. If the test is over by then, the report
// is a data race, or a panic. Yet nobody waits for a case that has crashed or been given up, since it may never end.
// So a test ends only after the reports that are under way, and a bubble that comes later stays where it is for ever.
type host struct {
	t *testing.T
	// A bubble holds the read lock from just before its report until its end. The test takes the write lock, and keeps it.
	reporting sync.RWMutex
}

var hosts sync.Map // by their *testing.T, while that runs

func hostOf(t *testing.T) *host {
	stored, known := hosts.LoadOrStore(t, &host{t: t})
	h := stored.(*host)
	if !known {
		t.Cleanup(h.close)
	}
	return h
}

func (h *host) close() {
	// A report takes microseconds. A bubble that lasts this much longer has made it, and is kept open by the subject's goroutines.
	const patience = 500 * time.Millisecond
	hosts.Delete(h.t)
	if h.reporting.TryLock() {
		return
	}
	locked := make(chan struct{})
	go func() {
		h.reporting.Lock()
		close(locked)
	}()
	select {
	case <-locked:
	case <-time.After(patience):
	}
}

// inBubble returns what f does, whatever becomes of the bubble afterwards.
func inBubble[Subject, History any](test *host, subject *Subject, h *History, f func() error) error {
	returned, ended := make(chan error, 1), make(chan error, 1)
	var reporting, crashed atomic.Bool
	go func() {
		err := errGoexit // the race detector ends a bubble so
		defer func() {
			if value := recover(); value != nil {
				kept.Store(subject, nil)
				err = fmt.Errorf("synctest: %v", value)
				if strings.Contains(err.Error(), "all goroutines in bubble are blocked") {
					err = errDeadlock()
				} else if strings.Contains(err.Error(), "blocked goroutines remain") {
					if l, ok := any(h).(leaker); ok && !crashed.Load() {
						l.NoteLeak()
					}
					err = nil
				}
			}
			if reporting.Load() {
				test.reporting.RUnlock()
			}
			ended <- err
		}()
		synctest.Test(test.t, func(*testing.T) {
			var err error
			defer func() { // The subject may end this goroutine.
				test.reporting.RLock()
				reporting.Store(true)
				if err != nil {
					crashed.Store(true) // and from now on the history is the caller's
					returned <- err     // at once: after a panic, others may wait for its lock for ever
				}
			}()
			err = Guard(f)
		})
		err = nil
	}()
	select {
	case err := <-returned:
		return err
	case err := <-ended:
		if len(returned) > 0 {
			return <-returned
		}
		return err
	}
}
