package suite

import (
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stormproof/stormproof/internal/files"
)

const (
	// The climber has up to a quarter of a worker's time, a turn at a time.
	climbingOneIn, climbingTurn = 4, 5 * time.Millisecond
	// A neighbour that takes longer than this has the input to itself, so that no two cases add up to a hang.
	slowNeighbour = time.Second
)

// climb gives the climber a turn. The fuzzer knows nothing of that input, so the relay keeps it until it has passed.
func (z *fuzzTest[Subject, Setup, Step, History]) climb(t *testing.T) {
	tried := false
	try := func(neighbour []byte) []int32 {
		tried = true
		z.relay.noteNeighbour(neighbour)
		z.conclude(t, z.checkInput(t, neighbour))
		return z.filter.Taken()
	}
	began, took := time.Now(), time.Duration(0)
	turn := min(climbingTurn, began.Sub(z.began)/climbingOneIn-z.climbed)
	for more := true; more && took < turn; took = time.Since(began) {
		more = z.climber.Step(try)
	}
	if tried {
		z.relay.noteNeighbour(nil)
	}
	if z.climbed += took; took > slowNeighbour {
		t.Skip("too little time is left for this input")
	}
}

// keepNeighbours stores inputs of the climber as Go stores its own, and returns what to tell the user.
func keepNeighbours(f *testing.F, inputs []string) string {
	var message strings.Builder
	for _, quoted := range inputs {
		name := fmt.Sprintf("neighbour-%08x", crc32.ChecksumIEEE([]byte(quoted)))
		path := filepath.Join("testdata", "fuzz", f.Name(), name)
		err := os.MkdirAll(filepath.Dir(path), 0o777)
		if err == nil {
			err = files.Replace(path, []byte("go test fuzz v1\n[]byte("+quoted+")\n"))
		}
		if err != nil {
			f.Errorf("cannot store the input %s: %v", quoted, err)
		}
		fmt.Fprintf(&message, "A worker ended during an input that the suite had made, so the one that Go names may pass. To run it again:\ngo test -run=%s/%s\n", f.Name(), name)
	}
	return message.String()
}
