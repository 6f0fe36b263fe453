package suite

import (
	"os"
	"slices"
	"strconv"
	"testing"
)

func TestRelayKeepsOnlyTheNeighboursThatDidNotPass(t *testing.T) {
	const fatal = "short\n\xF5\"key"
	dir := t.TempDir()
	for _, inputs := range [][][]byte{{[]byte("one that passed"), nil}, {[]byte("a long one that passed"), []byte(fatal)}} {
		file, err := os.CreateTemp(dir, neighbourFiles)
		if err != nil {
			t.Fatal(err)
		}
		worker := &relay{dir: dir, worker: true, neighbour: file}
		for _, input := range inputs {
			worker.noteNeighbour(input)
		}
		if err := file.Close(); err != nil {
			t.Fatal(err)
		}
	}
	coordinator := &relay{dir: dir}
	if got := coordinator.during(func() {}).Neighbours; !slices.Equal(got, []string{strconv.Quote(fatal)}) {
		t.Errorf("the coordinator was told of %v", got)
	}
}
