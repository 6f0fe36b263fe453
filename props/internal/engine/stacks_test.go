package engine

import (
	"os"
	"os/signal"
	"runtime"
	"slices"
	"testing"
)

// Goroutine 9 holds the mutex, and shows no bubble because it is helping the collector. Goroutine 5 is another test's.
const dumpDuringCollection = `goroutine 5 [runnable]:
example.com/lru.spin()
	/src/lru_test.go:9 +0x1
created by example.com/lru.TestOther in goroutine 4
	/src/lru_test.go:8 +0x1

goroutine 9 [GC assist wait]:
example.com/lru.(*Cache).Set(0x1)
	/src/lru.go:50 +0x1
created by example.com/lru.start in goroutine 7
	/src/lru.go:20 +0x1

goroutine 7 [chan receive (durable), synctest bubble 3]:
example.com/lru.start()
	/src/lru.go:22 +0x1

goroutine 8 [sync.Mutex.Lock, 2 minutes, synctest bubble 3 labels:{"a": "b"}]:
example.com/lru.(*Cache).Get(0x1)
	/src/lru.go:41 +0x1
created by example.com/lru.start in goroutine 7
	/src/lru.go:20 +0x1
`

func TestGoroutineThatHelpsTheCollectorKeepsItsBubbleBusy(t *testing.T) {
	var busy []bool
	for _, g := range readStacks(dumpDuringCollection, func(bubble int64) bool { return bubble == 3 }) {
		busy = append(busy, g.busy())
	}
	if want := []bool{true, false, false}; !slices.Equal(busy, want) {
		t.Errorf("busy: %v, want %v", busy, want)
	}
}

// Each worker of the fuzzer listens for Ctrl-C in this way.
func TestGoroutineThatWaitsForASignalIsNoTimekeeper(t *testing.T) {
	_, stop := signal.NotifyContext(t.Context(), os.Interrupt)
	defer stop()
	runtime.Gosched()
	if keeper := possibleTimekeeper(); keeper != "" {
		t.Errorf("%s is taken for one", keeper)
	}
}
