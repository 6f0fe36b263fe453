package hooks

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
)

// The patches have been tested on these versions. On another they might apply and yet be wrong.
var knownVersions = []string{"go1.27"}

// These processors have frame pointers, by which a point finds its caller.
var knownProcessors = []string{"amd64", "arm64"}

// A Toolchain is what "go env" says of a Go installation.
type Toolchain struct{ GOROOT, GOVERSION, GOMODCACHE string }

// An Overlay is how to build a program in which the hooks are [Enabled].
type Overlay struct {
	Command  string   // the go command
	Flags    []string // for its build or test
	Env      []string // to add to its environment
	LinkFlag string   // to add to its -ldflags
}

// WriteOverlay puts the patched files into dir, and writes nowhere else. No other process may do so meanwhile.
func WriteOverlay(t Toolchain, dir string) (Overlay, error) {
	release, _, _ := strings.Cut(t.GOVERSION, " ") // experiments may follow
	if !slices.Contains(knownVersions, version.Lang(release)) {
		return Overlay{}, fmt.Errorf("this is %s, and the scheduler knows only %s", t.GOVERSION, strings.Join(knownVersions, " and "))
	}
	if !slices.Contains(knownProcessors, runtime.GOARCH) {
		return Overlay{}, fmt.Errorf("this is %s, and the scheduler knows only %s", runtime.GOARCH, strings.Join(knownProcessors, " and "))
	}
	goroot, err := outsideModuleCache(t, dir)
	if err != nil {
		return Overlay{}, err
	}
	files, err := patchLibrary(goroot)
	if err != nil {
		return Overlay{}, err
	}
	copies := map[string]string{}
	for name, text := range files {
		if copies[filepath.Join(goroot, "src", name)], err = keep(dir, filepath.Base(name), []byte(text)); err != nil {
			return Overlay{}, err
		}
	}
	index, _ := json.Marshal(struct{ Replace map[string]string }{copies}) // it is plain data
	indexPath, err := keep(dir, "overlay.json", index)
	return Overlay{
		Command:  filepath.Join(goroot, "bin", "go"),
		Env:      []string{"GOROOT=" + goroot, "GOTOOLCHAIN=local"},
		LinkFlag: "-checklinkname=0", // the runtime refers to the functions of sync/atomic by their new names
		Flags: []string{
			"-overlay=" + indexPath,
			"-trimpath=false", // a report quotes the source
			"-race=false", "-msan=false", "-asan=false", "-cover=false",
			// This makes the compiler report plain accesses, and call sync/atomic in place of using an instruction.
			// The later flags take it back for code whose accesses would only cost time.
			"-gcflags=all=-race -d=checkptr=0",
			"-gcflags=std=",
			"-gcflags=" + path.Dir(reflect.TypeFor[Site]().PkgPath()) + "/...=",
			"-gcflags=github.com/anishathalye/porcupine=",
		},
	}, err
}

// outsideModuleCache returns GOROOT, or else a link to it. The go command keeps the toolchains that it
// downloads in the module cache, and refuses to overlay any file there.
func outsideModuleCache(t Toolchain, dir string) (string, error) {
	if !strings.HasPrefix(t.GOROOT, t.GOMODCACHE+string(filepath.Separator)) {
		return t.GOROOT, nil
	}
	link := filepath.Join(dir, hashedName([]byte(t.GOROOT), "goroot"))
	if err := os.Symlink(t.GOROOT, link); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return link, nil
}

// keep returns the path of a file with this content. The path depends on nothing else, so that every
// project of the user's shares one compiled library.
func keep(dir, name string, content []byte) (string, error) {
	file := filepath.Join(dir, hashedName(content, name))
	if existing, _ := os.ReadFile(file); slices.Equal(existing, content) {
		return file, nil
	}
	return file, os.WriteFile(file, content, 0o666)
}

func hashedName(content []byte, name string) string {
	return fmt.Sprintf("%.8x-%s", sha256.Sum256(content), name)
}
