// Package example lets an Example call what needs a test.
package example

import (
	"flag"
	"os"
	"sync"
	"testing"
)

// InTest runs f once as a test of its own. The testing package prints nothing about it, so that an Example's
// output is f's alone.
func InTest(f func(t *testing.T)) {
	stdout := os.Stdout
	os.Stdout = nil // the test's reporter keeps this, and its writes fail
	defer func() { os.Stdout = stdout }()
	skip := flag.Lookup("test.skip").Value // Every pattern matches below, and so would this one.
	defer func(pattern string) { _ = skip.Set(pattern) }(skip.String())
	_ = skip.Set("") // It takes any text.
	var once sync.Once
	testing.RunTests(func(string, string) (bool, error) { return true, nil }, []testing.InternalTest{{Name: "Example", F: func(t *testing.T) {
		os.Stdout = stdout
		defer func() { os.Stdout = nil }()
		once.Do(func() { f(t) })
	}}})
}
