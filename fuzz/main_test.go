package fuzz_test

import (
	"flag"
	"log"
	"testing"
)

// By default Go spends up to a minute on minimising each new input, and runs no other meanwhile. The suites turn that
// off for themselves. The targets that are written by hand keep a little of it, for their failures. That is a count, since Go
// restarts the worker whenever a time runs out. The command line is read later, so a flag that is given there wins.
func TestMain(m *testing.M) {
	if err := flag.Lookup("test.fuzzminimizetime").Value.Set("100x"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}
