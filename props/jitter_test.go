package props_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// The lock-free code meets its contract also when it is built on atomics that yield at random.
// On one processor, those yields alone decide how the threads interleave.
func TestLockFreeCodeUnderForcedInterleavings(t *testing.T) {
	sources, _ := filepath.Glob("../impl/cache/*.go")
	dir, replace := t.TempDir(), map[string]string{}
	write := func(name string, content []byte) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, content, 0o666); err != nil {
			t.Fatal(err)
		}
		return path
	}
	for _, source := range sources {
		code, err := os.ReadFile(source)
		if err != nil {
			t.Fatal(err)
		}
		code = bytes.Replace(code, []byte(`"sync/atomic"`), []byte(`atomic "github.com/stormproof/stormproof/internal/jitter"`), 1)
		replace[source] = write(filepath.Base(source), code)
	}
	overlay, _ := json.Marshal(map[string]map[string]string{"Replace": replace})
	out, err := exec.CommandContext(t.Context(), "go", "test", "-overlay", write("overlay.json", overlay),
		"-vet=off", "-cpu=1", "-v", "-run=^TestCacheMeetsContract(WithPeek)?$").CombinedOutput()
	if err != nil || bytes.Count(out, []byte("held       atomic")) != 2 {
		t.Errorf("%v\n%s", err, out)
	}
}
