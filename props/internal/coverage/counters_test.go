//go:build gc && (amd64 || arm64) && (linux || darwin || windows)

package coverage

import (
	"flag"
	"os/exec"
	"testing"
)

// Without the counters fuzzing still works, only far worse. So nothing else would fail on a release of Go that counters.go does not name.
func TestABuildForFuzzingHasCounters(t *testing.T) {
	fuzz := exec.CommandContext(t.Context(), "go", "test", "-run=^$", "-fuzz=FuzzCounters", "-fuzztime=1x")
	if output, err := fuzz.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

func FuzzCounters(f *testing.F) {
	if flag.Lookup("test.fuzz").Value.String() == "" {
		f.Skip("needs -fuzz")
	}
	filter := NewFilter()
	filter.Record(func() { NewFilter() })
	if len(filter.Taken()) == 0 {
		f.Fatal("no branch was seen: check that counters.go suits this release of Go, and name it in the build constraints")
	}
	f.Fuzz(func(*testing.T, byte) {})
}
