package idalloc_test

import (
	"errors"
	"fmt"
	"log"
	"strings"
	"testing"

	"github.com/stormproof/stormproof/impl/idalloc"
)

func Example() {
	ids, err := idalloc.New(2)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(ids.Allocate())
	fmt.Println(ids.Allocate())
	fmt.Println(ids.Allocate())
	fmt.Println(ids.Release(0))
	fmt.Println(ids.Allocate())
	// Output:
	// 0 <nil>
	// 1 <nil>
	// 0 idalloc: every id is in use
	// <nil>
	// 0 <nil>
}

func TestSizes(t *testing.T) {
	if _, err := idalloc.New(0); err == nil || !strings.Contains(err.Error(), "size is 0") {
		t.Errorf("got error %v", err)
	}
	largest, err := idalloc.New(idalloc.MaxSize)
	if err != nil || !errors.Is(largest.Release(idalloc.MaxSize-1), idalloc.ErrNotInUse) {
		t.Errorf("the largest allocator: %v", err)
	}
}

// Beyond the oracle's reach: each side of where a fourth level begins.
func TestFillsInOrder(t *testing.T) {
	for _, size := range []int{1<<18 - 1, 1 << 18, 1<<18 + 1} {
		ids, _ := idalloc.New(size)
		for want := range size {
			if got, err := ids.Allocate(); got != want || err != nil {
				t.Fatalf("size %d: got %d, %v; want %d", size, got, err, want)
			}
		}
		_, exhausted := ids.Allocate()
		released := ids.Release(size - 1)
		if got, _ := ids.Allocate(); !errors.Is(exhausted, idalloc.ErrExhausted) || released != nil || got != size-1 {
			t.Errorf("size %d: when full, got %v, %v and %d", size, exhausted, released, got)
		}
	}
}
