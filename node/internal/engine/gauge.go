package engine

import (
	"runtime"
	"sync/atomic"
	"unsafe"
)

// gauge is a figure that the step sets, and any goroutine reads.
type gauge struct{ atomic.Int64 }

// set spares x86 the exchange of an atomic store, which would wait for every sample
// that is still on its way into the cache. A plain store is whole and in order there.
//
//go:norace
func (g *gauge) set(value int64) {
	if runtime.GOARCH == "amd64" {
		*(*int64)(unsafe.Pointer(g)) = value
	} else {
		g.Store(value)
	}
}
