//go:build gc && !go1.28 && (amd64 || arm64) && (linux || darwin || windows)

package coverage

import "unsafe"

// This file is all that depends on Go's internals, and its build constraint names the releases that are known to
// suit it. In a program that is built for fuzzing, the linker puts the counters side by side, and gives the two
// ends of that row these names. In any other they are variables of no size, which share one address.
// Package internal/fuzz finds the counters in the same way.

//go:linkname start runtime.__start___sancov_cntrs
var start [0]byte

//go:linkname stop runtime.__stop___sancov_cntrs
var stop [0]byte

// counters is empty unless the program was built for fuzzing.
func counters() []byte {
	first, end := unsafe.Pointer(&start), unsafe.Pointer(&stop)
	if uintptr(end) <= uintptr(first) {
		return nil
	}
	return unsafe.Slice((*byte)(first), uintptr(end)-uintptr(first))
}
