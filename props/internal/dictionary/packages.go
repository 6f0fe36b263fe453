package dictionary

import (
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/stormproof/stormproof/props/internal/reach"
)

// linkedPackages returns the folder of each package in this program by its import path, but for the standard library
// and the suites. It asks the program's own table of functions: the go command could take seconds on a busy machine,
// and the fuzzer would take that for a hang. A package has further folders if it has inlined another's closures.
func linkedPackages() map[string][]string {
	const stride = 128 // bytes of machine code, which is less than a package worth reading has

	// The linker puts each package after those that it imports, and so the runtime before them all.
	first := reflect.ValueOf(runtime.NumCPU).Pointer()
	runtimeFile, _ := runtime.FuncForPC(first).FileLine(first)
	standard := path.Dir(path.Dir(runtimeFile)) + "/"

	folders := map[string][]string{}
	for pc := first; runtime.FuncForPC(pc) != nil; pc += stride {
		f := runtime.FuncForPC(pc)
		file, _ := f.FileLine(pc)
		pkg, folder := packageOf(f.Name()), path.Dir(file)
		foreign := !strings.HasPrefix(file, standard) && !reach.InSuite(runtime.Frame{Function: pkg + "/"})
		if foreign && path.Ext(file) == ".go" && !slices.Contains(folders[pkg], folder) {
			folders[pkg] = append(folders[pkg], folder)
		}
	}
	return folders
}

// packageOf takes a name such as gopkg.in/lru%2ev2.(*Cache[...]).Get, where the dots of the path's last part are escaped.
func packageOf(function string) string {
	parent, name := path.Split(function)
	name, _, _ = strings.Cut(name, ".")
	return parent + strings.ReplaceAll(name, "%2e", ".")
}
