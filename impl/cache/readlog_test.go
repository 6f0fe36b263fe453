package cache

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

// Only a busy machine holds a reader up for long enough, so this test plays the reader itself. It does not wake the
// writer, who must find out that the line is written even so.
func TestWriterSleepsUntilASlowReaderIsDoneAndHeedsItsHit(t *testing.T) {
	c, _ := New[string, int](Options{Capacity: 2})
	c.Set("old", 1)
	c.Set("young", 2)
	ticket := c.log.tickets.Add(1) - 1

	var writer sync.WaitGroup
	var written atomic.Bool
	writer.Go(func() {
		c.Set("new", 3)
		written.Store(true)
	})
	for c.log.sleeper.Load() == nil {
		if runtime.Gosched(); written.Load() {
			t.Fatal("the write did not wait")
		}
	}
	atomic.StoreUint32(&c.log.lines[ticket], hitSlotZero)
	writer.Wait()
	if _, found := c.Peek("old"); !found {
		t.Error("the entry that was hit is evicted")
	}
}
