// Package dictionary collects the strings and numbers that stand in the source of a subject, for the fuzzer to try.
//
// A comparison such as key == "admin" is one branch, so coverage cannot tell that "admit" was close. But what a
// program compares with is nearly always written somewhere in it.
package dictionary

import (
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	mostFiles, mostWords = 500, 2000
	// A larger file is a table or has been generated, and would take long to parse.
	largestFile = 256 << 10
)

// Words yields the new words of one file after another, and reads each only when it is asked to. It starts with the
// packages in some folders, tests included, and goes on to those that they import, the nearest first. It leaves out the
// standard library and the suites. A number is its bytes, the lowest first.
//
// The source may be missing or have changed since the build. That only makes for fewer words, and so is no error.
func Words(folders ...string) iter.Seq[[][]byte] {
	return func(yield func([][]byte) bool) {
		var files []string
		for _, folder := range folders {
			files = append(files, goFiles(folder)...)
		}
		unread, seen := linkedPackages(), map[string]bool{}
		for i := 0; i < min(len(files), mostFiles) && len(seen) < mostWords; i++ {
			imports, words := read(files[i])
			for _, path := range imports {
				for _, folder := range unread[path] {
					files = append(files, slices.DeleteFunc(goFiles(folder), isTest)...)
				}
				delete(unread, path)
			}
			var fresh [][]byte
			for _, word := range words {
				if !seen[word] && len(seen) < mostWords {
					seen[word], fresh = true, append(fresh, []byte(word))
				}
			}
			if !yield(fresh) {
				return
			}
		}
	}
}

func isTest(file string) bool { return strings.HasSuffix(file, "_test.go") }

func goFiles(folder string) (files []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == ".go" && info.Size() <= largestFile {
			files = append(files, filepath.Join(folder, entry.Name()))
		}
	}
	return files
}
