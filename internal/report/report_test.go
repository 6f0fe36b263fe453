package report_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stormproof/stormproof/internal/report"
	"github.com/stormproof/stormproof/internal/sweep"
)

// smallStudy's horizon is such that, under full jitter, only some seeds finish.
func smallStudy() sweep.Study {
	s := sweep.Backoff()
	s.Reference.Horizon = 296
	s.Clients, s.Bases, s.Caps, s.Seeds = []int64{250, 2000}, []int64{1, 50}, []int64{20, 200}, 4
	return s
}

func files(t *testing.T, cores int) map[string]string {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	dir := filepath.Join(t.TempDir(), "new folder")
	if err := report.Sweep(t.Context(), smallStudy(), dir, io.Discard); err != nil {
		t.Fatal(err)
	}
	entries, _ := os.ReadDir(dir)
	contents := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			t.Fatal(err)
		}
		contents[entry.Name()] = string(content)
	}
	return contents
}

func TestSweep(t *testing.T) {
	one, four := files(t, 1), files(t, 4)
	if len(one) != 2+8*4 {
		t.Errorf("wrote %d files, want two tables, and eight figures in three formats with a table each", len(one))
	}
	for name := range one {
		if one[name] != four[name] {
			t.Errorf("%s depends on the number of cores", name)
		}
	}
	for name, wants := range map[string][]string{
		"backoff-runs.csv": {
			"\nequal,2000,0.1,20,2015,true,23.2,2000,17313\n", // as in the worked cases
			"\nimmediately,2000,0.1,20,2015,false,,0,592000\n",
		},
		"backoff-by-rule.csv": {"\nfull,2000,0.1,20,4,2,,,,"},
		"backoff-by-rule.svg": {">2/4<"},
	} {
		for _, want := range wants {
			if !strings.Contains(one[name], want) {
				t.Errorf("%s lacks %q:\n%.600s", name, want, one[name])
			}
		}
	}
}

func TestInterruptedSweepWritesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	dir := t.TempDir()
	err := report.Sweep(ctx, smallStudy(), dir, io.Discard)
	if entries, _ := os.ReadDir(dir); !errors.Is(err, context.Canceled) || len(entries) > 0 {
		t.Errorf("got error %v and files %v", err, entries)
	}
}
