//go:build !(gc && !go1.28 && (amd64 || arm64) && (linux || darwin || windows))

package coverage

// counters is empty where nobody has checked how to find them. The fuzzer then sees all coverage, as it usually does.
func counters() []byte { return nil }
