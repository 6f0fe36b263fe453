// Package release has atomic stores that are cheaper than those of sync/atomic, and promise less.
//
// Whoever loads the stored value also sees all that the storing goroutine wrote before. But that goroutine's
// own later loads may be served before others can see the store. So a release store can publish data or end a
// lock, and it cannot serve where two goroutines each store one thing and then look for the other's.
package release

import (
	"sync/atomic"
	"unsafe"
)

// Uint32 stores v in x.
func Uint32(x *uint32, v uint32) {
	if Plain {
		*x = v
	} else {
		atomic.StoreUint32(x, v)
	}
}

// Uint64 stores v in x.
func Uint64(x *atomic.Uint64, v uint64) {
	if Plain {
		*(*uint64)(unsafe.Pointer(x)) = v
	} else {
		x.Store(v)
	}
}

// Pointer stores v in x.
func Pointer[T any](x *atomic.Pointer[T], v *T) {
	if Plain {
		*(**T)(unsafe.Pointer(x)) = v
	} else {
		x.Store(v)
	}
}
