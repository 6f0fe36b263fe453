package hooks

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stormproof/stormproof/internal/testkit/must"
)

// What the patches do is tested in package props, through Interleave.

func TestPatchesMoveNoLine(t *testing.T) {
	goroot := strings.TrimSpace(string(must.Get(exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output())))
	files := must.Get(patchLibrary(goroot))
	for _, p := range patches {
		original := strings.Split(string(must.Get(os.ReadFile(filepath.Join(goroot, "src", p.file)))), "\n")
		patched := strings.Split(files[p.file], "\n")
		for i, line := range original {
			if strings.HasPrefix(line, "// ") && patched[i] != line {
				t.Fatalf("%s:%d was %q, and is %q", p.file, i+1, line, patched[i])
			}
		}
	}
}

func TestUnknownGoIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	changed := t.TempDir()
	must.Do(os.MkdirAll(filepath.Join(changed, "src", "runtime"), 0o777))
	must.Do(os.WriteFile(filepath.Join(changed, "src", "runtime", "runtime2.go"), []byte("package runtime\n"), 0o666))
	for version, want := range map[string]string{
		"go1.99.0":            "the scheduler knows only go1.27",
		"devel go1.27-abcdef": "the scheduler knows only go1.27",
		"go1.27.1 X:arenas":   "runtime2.go of this Go is not as expected",
	} {
		dir := t.TempDir()
		_, err := WriteOverlay(Toolchain{GOROOT: changed, GOVERSION: version, GOMODCACHE: t.TempDir()}, dir)
		if err == nil || !strings.Contains(err.Error(), want) || len(must.Get(os.ReadDir(dir))) > 0 {
			t.Errorf("%s: got %v, want %q and no file", version, err, want)
		}
	}
}
